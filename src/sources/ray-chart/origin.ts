import type { Change } from "../../data/change.js";
import { firstListOn, type Path, samePath, valueAt } from "../../data/value.js";
import type { Edit, Location, Origin } from "../../repo/origin.js";
import type { HelmRelease } from "../deployers.js";
import { NAME_FIELD } from "./cluster.js";
import { type Binding, keyName, type Rendering } from "./rendering.js";

interface Source extends Binding {
  /** The chart has no key for the field itself; `key` is only the nearest. */
  isUnreachable: boolean;
}

/** Leads the fields of the chart's RayCluster back to the keys of the values. */
export class ChartOrigin implements Origin {
  constructor(
    private readonly rendering: Rendering,
    private readonly release: HelmRelease,
  ) {}

  locate(path: Path, isAboutKey?: boolean): Location {
    const { values, object } = this.rendering;
    const source = this.sourceOf(path);
    if (samePath(path, NAME_FIELD) && source.key[0] === "nameOverride") return this.locateName();
    if (source.isUnreachable) {
      const isMissing = valueAt(object, path) === undefined;
      const note = isMissing ? "The `ray-cluster` chart has no value that sets this field." : undefined;
      return { ...values.locate(source.key), exact: false, note, ...this.defaultMark(source.key) };
    }
    const parts = source.isImage ? ["tag", "repository"].map((part) => [...source.key, part]) : [];
    const key = parts.find((part) => values.isWritten(part)) ?? parts[0] ?? source.key;
    const location = values.locate(key, isAboutKey);
    if (values.isWritten(key)) return location;
    if (source.isComposed) return { ...location, ...this.defaultMark(key) };
    const name = keyName(firstListOn(key) ?? key);
    const note =
      (valueAt(object, path) ?? null) === null
        ? `In the chart's values, this is ${name}.`
        : `The values do not set ${name}, so the chart's default applies.`;
    return { ...location, note, ...this.defaultMark(key) };
  }

  edit(changes: readonly Change[]): Edit | undefined {
    const translated = changes.map((change) => this.inValues(change));
    return translated.every((own) => own !== undefined) ? this.rendering.values.edit(translated.flat()) : undefined;
  }

  /** A group that the values add has no defaults, so the author is responsible for what is missing. */
  private defaultMark(key: Path): Pick<Location, "byDefault"> {
    const { values } = this.rendering;
    const isInOwnGroup = key[0] === "additionalWorkerGroups" && valueAt(values.defaults, key.slice(0, 2)) === undefined;
    return isInOwnGroup || (key.length > 0 && values.isWritten(key)) ? {} : { byDefault: true };
  }

  private locateName(): Location {
    const { values } = this.rendering;
    const note =
      "The chart builds this name from the release name and `nameOverride`. Set `fullnameOverride` to replace it.";
    const release = { place: this.release.namePlace ?? this.release.place, exact: false };
    if (!values.isWritten(["nameOverride"])) return { ...release, note };
    const related = [{ ...release.place, message: "The release name" }];
    return { ...values.locate(["nameOverride"]), exact: false, related, note };
  }

  private sourceOf(path: Path): Source {
    for (let depth = path.length; depth > 0; depth--) {
      const binding = this.rendering.bindings.get(JSON.stringify(path.slice(0, depth)));
      if (!binding) continue;
      const [first, ...others] = path.slice(depth);
      if (first === undefined) return { ...binding, isUnreachable: false };
      if (binding.isComposed || binding.isImage) return { key: binding.key, isUnreachable: true };
      const index = typeof first === "number" ? first - (binding.offset ?? 0) : first;
      return { key: [...binding.key, index, ...others], isUnreachable: false };
    }
    return { key: [], isUnreachable: true };
  }

  private inValues(change: Change): Change[] | undefined {
    const source = this.sourceOf(change.at);
    const { key, offset = 0 } = source;
    if (source.isUnreachable || source.isComposed || offset > 0) return undefined;
    if (source.isImage) {
      if (change.op !== "set" || typeof change.value !== "string") return undefined;
      const colon = change.value.lastIndexOf(":");
      const parts = { repository: change.value.slice(0, colon), tag: change.value.slice(colon + 1) };
      if (colon === -1 || parts.tag.includes("/")) return undefined;
      return Object.entries(parts)
        .filter(([part, value]) => this.rendering.textOf([...key, part]) !== value)
        .map(([part, value]) => ({ op: "set", at: [...key, part], value }));
    }
    if (change.op !== "move") return [{ ...change, at: key }];
    const target = this.sourceOf(change.to);
    return target.isUnreachable || target.isComposed ? undefined : [{ op: "move", at: key, to: target.key }];
  }
}
