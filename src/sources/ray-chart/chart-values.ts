import { type Change, retarget } from "../../data/change.js";
import { groupBy } from "../../data/collections.js";
import type { Place } from "../../data/place.js";
import { firstListOn, isMap, type Path, startsWith, type Value, valueAt, type ValueMap } from "../../data/value.js";
import type { Edit, Location } from "../../repo/origin.js";
import type { ValuesLayer } from "../deployers.js";
import { assign, copyOf } from "../values/assignments.js";
import { mergeLayers, overDefaults, writerOf } from "../values/merge.js";

/** A list of the defaults with a change made in it. Values can only replace such a list whole. */
function changedList(list: Value[], change: Change): Value[] | undefined {
  const copy = list.map(copyOf);
  const [parent, key] = [valueAt(copy, change.at.slice(0, -1)), change.at.at(-1)];
  if (change.op === "set") assign(copy, change.at, change.value);
  else if (change.op === "remove" && Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (change.op === "remove" && isMap(parent)) Reflect.deleteProperty(parent, String(key));
  else return undefined;
  return copy;
}

/** A release's values over the chart's defaults. Paths here are keys of the values, not fields of the resource. */
export class ChartValues {
  readonly written: ValueMap;
  readonly merged: ValueMap;

  /** @param fallback Where a finding goes if the release has no values at all. */
  constructor(
    readonly layers: readonly ValuesLayer[],
    readonly defaults: ValueMap,
    private readonly fallback: Place,
  ) {
    this.written = mergeLayers(layers);
    this.merged = overDefaults(defaults, this.written);
  }

  isWritten(key: Path): boolean {
    return writerOf(this.layers, key)?.decides ?? false;
  }

  isAssigned(key: Path): boolean {
    const writer = writerOf(this.layers, key);
    return writer?.decides === true && writer.layer.isAssignments === true;
  }

  /** Where a key is written, or else where it would go. */
  locate(key: Path, isAboutKey?: boolean): Location {
    const writer = writerOf(this.layers, key);
    return (
      writer?.layer.origin.locate(writer.depth > 0 ? key : [], isAboutKey) ?? { place: this.fallback, exact: false }
    );
  }

  edit(changes: readonly Change[]): Edit | undefined {
    const translated = this.againstDefaults(changes);
    if (!translated) return undefined;
    const edits: Edit["edits"] = [];
    for (const [layer, own] of groupBy(translated, ({ at }) => writerOf(this.layers, at)?.layer)) {
      const edit = layer?.origin.edit(own);
      if (!edit) return undefined;
      edits.push(...edit.edits);
    }
    return { edits };
  }

  private againstDefaults(changes: readonly Change[]): Change[] | undefined {
    const translated: Change[] = [];
    for (const change of changes) {
      const { at } = change;
      const listKey = firstListOn(at);
      if (listKey && !this.isWritten(listKey)) {
        const earlier = translated.findLast((other) => startsWith(listKey, other.at));
        const list = earlier?.op === "set" ? earlier.value : valueAt(this.merged, listKey);
        const inList = retarget(change, (path) => path.slice(listKey.length));
        const value = changedList(Array.isArray(list) ? list : [], inList);
        if (!value) return undefined;
        translated.push({ op: "set", at: listKey, value });
      } else if (change.op === "remove" && !this.isWritten(at)) translated.push({ op: "set", at, value: null });
      else translated.push(change);
    }
    return translated;
  }
}
