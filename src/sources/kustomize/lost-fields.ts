// A merge patch that replaces a list can leave a valid object that has silently lost something.
import { childOf, firstListOn, isMap, listAt, type Path, stringAt, type Value, valueAt } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Builder } from "./build.js";
import type { ResourceFile, Step } from "./model.js";
import { replacementNote, transitionsOf } from "./origin.js";
import { pathIn } from "./sites.js";

const MAX_NAMED = 5;

/** The items of the lists under `key` in a patch. */
function* itemsUnder(value: Value | undefined, key: string, path: Path = []): Generator<{ item: Value; path: Path }> {
  const entries = Array.isArray(value) ? value.entries() : Object.entries(isMap(value) ? value : {});
  for (const [own, item] of entries) {
    if (path.at(-1) === key && typeof own === "number") yield { item, path: [...path, own] };
    else yield* itemsUnder(item, key, [...path, own]);
  }
}

/** A container without an image is rejected, and that is already reported. */
const bareContainers = (patch: Value): Path[] =>
  [...itemsUnder(patch, "containers")]
    .filter(({ item }) => childOf(item, "image") !== undefined && childOf(item, "resources") === undefined)
    .map(({ path }) => path);

function groupListOf(patch: Value): Path | undefined {
  const groups = [...itemsUnder(patch, "workerGroupSpecs")];
  return groups.every(({ item }) => childOf(item, "template") !== undefined) ? groups[0]?.path.slice(0, -1) : undefined;
}

export async function lostFields(builder: Builder, source: ResourceFile, built: Value): Promise<SourceDiagnostic[]> {
  const isSuspect = ({ patch }: Step): boolean =>
    isMap(patch?.value) && (bareContainers(patch.value).length > 0 || groupListOf(patch.value) !== undefined);
  const diagnostics: SourceDiagnostic[] = [];
  const owner = stringAt(source.value, ["metadata", "name"]) ?? "";
  for await (const { step, before, after } of transitionsOf(builder, source, isSuspect)) {
    const { patch } = step;
    if (!patch || !before || !after) continue;
    for (const path of bareContainers(patch.value)) {
      const [earlier, final] = [before, built].map((object) =>
        valueAt(object, pathIn(object, patch.value, path) ?? ["(none)"]),
      );
      const name = stringAt(patch.value, [...path, "name"]);
      if (name === undefined || !isMap(earlier) || !isMap(final) || earlier.name !== name) continue;
      const lost = Object.keys(earlier).filter((key) => !Object.hasOwn(final, key));
      if (!lost.includes("resources")) continue;
      diagnostics.push({
        rule: "kustomize/list-replaced",
        place: patch.origin.locate(path).place,
        subject: `${owner} ${path.join(".")}`,
        message: `The container ${code(name)} loses its ${listed(lost.slice(0, MAX_NAMED).map(code))}. ${replacementNote(firstListOn(path) ?? path)}`,
      });
    }
    const list = groupListOf(patch.value);
    const namesIn = (object: Value): string[] =>
      (list ? listAt(object, list) : []).flatMap((group) => stringAt(group, ["groupName"]) ?? []);
    const [kept, earlier] = [new Set([...namesIn(after), ...namesIn(built)]), namesIn(before)];
    const dropped = earlier.filter((name) => !kept.has(name));
    // A patch that names none of the base's groups clearly means to replace them.
    if (!list || dropped.length === 0 || dropped.length === earlier.length) continue;
    diagnostics.push({
      rule: "kustomize/list-replaced",
      severity: "notice",
      place: patch.origin.locate(list).place,
      subject: `${owner} workerGroupSpecs`,
      offending: dropped.join(),
      message: `This patch removes the worker ${dropped.length === 1 ? "group" : "groups"} ${listed(dropped.slice(0, MAX_NAMED).map(code))}. ${replacementNote(list)}`,
    });
  }
  return diagnostics;
}
