// Where, in a patch or a transformer, a field that it set is written.
import { isDeepStrictEqual } from "node:util";
import { type Change, retarget } from "../../data/change.js";
import {
  childOf,
  existingPart,
  firstListOn,
  isMap,
  type Path,
  startsWith,
  stringAt,
  type Value,
  valueAt,
} from "../../data/value.js";
import { counterpartOf, FOLLOWED_KEYS } from "../../model/kubernetes/list-items.js";
import type { Node } from "../../repo/node.js";
import type { Location, Origin } from "../../repo/origin.js";
import type { Step } from "./model.js";

/** The place of one field. */
export interface PatchSite {
  locate(): Location | Promise<Location>;
  origin?: Origin;
  /** The same change in the terms of `origin`, where it can be made there. */
  translate?(change: Change): Change | undefined;
}

/** The same field in another version of an object. Undefined where a list item on the way has no counterpart. */
export function pathIn(other: Value | undefined, own: Value | undefined, path: Path): Path | undefined {
  const mapped: (string | number)[] = [];
  let [here, there] = [own, other];
  for (const key of path) {
    const isItem = typeof key === "number" && Array.isArray(here) && Array.isArray(there) && key < here.length;
    const otherKey = isItem ? counterpartOf(here as Value[], key, there as Value[]) : key;
    if (otherKey === undefined) return undefined;
    mapped.push(otherKey);
    [here, there] = [childOf(here, key), childOf(there, otherKey)];
  }
  return mapped;
}

export function siteOf(origin: Origin, path: Path, map: (path: Path) => Path | undefined): PatchSite {
  return {
    origin,
    locate: () => origin.locate(map(path) ?? path),
    translate(change) {
      const isMapped = map(change.at) !== undefined && (change.op !== "move" || map(change.to) !== undefined);
      return isMapped ? retarget(change, (own) => map(own) ?? own) : undefined;
    },
  };
}

export function near({ origin }: Node, path: Path = [], note?: string): PatchSite {
  return { locate: () => ({ ...origin.locate(path), exact: false, note }) };
}

/** The list on the way to a field that a merge patch replaced. */
export function replacedList(patch: Value, before: Value, after: Value, path: Path): Path | undefined {
  const list = firstListOn(path) ?? [];
  const own = valueAt(patch, list);
  const result = valueAt(after, list);
  if (!Array.isArray(own) || !Array.isArray(result) || !Array.isArray(valueAt(before, list))) return undefined;
  // kustomize drops nulls from a patch, and reads `yes` as a string.
  const keysOf = (item: Value): string[] =>
    isMap(item) ? Object.keys(item).filter((key) => item[key] !== null && key !== "$patch") : [];
  const outline = (items: Value[]): string[][] => items.map((item) => keysOf(item).sort());
  return isDeepStrictEqual(outline(own), outline(result)) ? list : undefined;
}

/** These say which object a patch is for. */
const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

/** Undefined where the patch doesn't write the field, and doesn't replace a list that contains it. */
export function inMergePatch(patch: Node, before: Value, after: Value, path: Path): PatchSite | undefined {
  if (IDENTITY.some((field) => startsWith(path, field))) return undefined;
  const map = (own: Path): Path | undefined => pathIn(patch.value, after, own);
  const written = map(path);
  if (!written) return undefined;
  const [own, reached] = [valueAt(patch.value, written), valueAt(patch.value, existingPart(patch.value, written))];
  const writesIt = own === undefined ? typeof reached === "string" : !isMap(own);
  return writesIt || replacedList(patch.value, before, after, path) ? siteOf(patch.origin, path, map) : undefined;
}

export function pointerOf(operation: Value): string[] {
  const tokens = (stringAt(operation, ["path"]) ?? "").split("/").slice(1);
  return tokens.map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** Whether a patch certainly leaves an existing field as it is and where it is, going by what the patch names alone. */
export function leavesAlone(patch: Value, path: Path): boolean {
  if (!Array.isArray(patch)) {
    const reached = existingPart(patch, path);
    const holders = [...reached.keys(), reached.length].map((depth) => valueAt(patch, path.slice(0, depth)));
    return reached.length < path.length && holders.every((holder) => isMap(holder) && !("$patch" in holder));
  }
  return patch.every((operation) => {
    const pointer = pointerOf(operation);
    const fork = pointer.findIndex((token, depth) => typeof path[depth] === "string" && token !== path[depth]);
    // A list item is followed by its key.
    const isBeside = fork !== -1 && !FOLLOWED_KEYS.includes(pointer[fork] ?? "");
    return isBeside && ["add", "replace", "remove"].includes(stringAt(operation, ["op"]) ?? "");
  });
}

const pointerTo = (tokens: readonly string[]): string =>
  tokens.map((token) => `/${token.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

function inOperation(patch: Node, index: number, pointer: readonly string[], path: Path): PatchSite {
  const [operation, target] = [childOf(patch.value, index), path.slice(0, pointer.length)];
  if (childOf(operation, "value") === undefined) return near(patch, [index, "path"]);
  const site = siteOf(patch.origin, path, (own) =>
    startsWith(own, target) ? [index, "value", ...own.slice(target.length)] : undefined,
  );
  return {
    ...site,
    translate(change) {
      if (change.at.length !== target.length || !startsWith(change.at, target)) return site.translate?.(change);
      if (change.op === "rename")
        return { op: "set", at: [index, "path"], value: pointerTo([...pointer.slice(0, -1), change.key]) };
      if (change.op === "move") return { op: "set", at: [index, "path"], value: pointerTo(change.to.map(String)) };
      return change.op === "remove" ? { op: "remove", at: [index] } : site.translate?.(change);
    },
  };
}

/** The last operation that writes or removes the field. Later operations may have moved list items about. */
export function inJsonPatch(patch: Node, after: Value, path: Path, isUnknownField: boolean): PatchSite | undefined {
  const operations = Array.isArray(patch.value) ? patch.value : [];
  const isMatch = (operation: Value, isStrict: boolean): boolean => {
    const pointer = pointerOf(operation);
    if (childOf(operation, "op") === "test" || pointer.length > path.length) return false;
    const written = childOf(operation, "value");
    const isSameValue =
      written !== undefined && isDeepStrictEqual(written, valueAt(after, path.slice(0, pointer.length)));
    if (isStrict)
      return (
        pointer.every((token, depth) => token === String(path[depth])) &&
        (isSameValue || typeof path[pointer.length - 1] !== "number")
      );
    return isSameValue && pointer.every((token, depth) => token === path[depth] || typeof path[depth] === "number");
  };
  const lastOf = (test: (operation: Value) => boolean): number => operations.findLastIndex(test);
  const index = [
    lastOf((operation) => isMatch(operation, true)),
    lastOf((operation) => isMatch(operation, false)),
    lastOf(
      (operation) =>
        childOf(operation, "value") !== undefined &&
        childOf(operation, "op") === "replace" &&
        startsWith(path.map(String), pointerOf(operation)),
    ),
  ].find((found) => found !== -1);
  if (index === undefined) return undefined;
  const pointer = pointerOf(operations[index] ?? null);
  const site = inOperation(patch, index, pointer, path);
  return isUnknownField && pointer.length === path.length
    ? { ...site, locate: () => patch.origin.locate([index, "path"]) }
    : site;
}

/** For a step other than a patch, which is known to have changed the field. */
export function inTransformer({ effect, entry, key }: Step, path: Path): PatchSite {
  const own = (...keys: string[]): Path => keys.filter((name) => childOf(entry.value, name) !== undefined).slice(0, 1);
  switch (effect) {
    case "labels":
    case "annotations": {
      const holder = key.startsWith("common") ? [] : own("pairs", effect);
      const parent = path.slice(0, path.lastIndexOf(effect) + 1);
      return siteOf(entry.origin, path, (field) =>
        startsWith(field, parent) ? [...holder, ...field.slice(parent.length)] : undefined,
      );
    }
    case "namespace":
      return key === "namespace"
        ? siteOf(entry.origin, path, (field) => (isDeepStrictEqual(field, path) ? [] : undefined))
        : near(entry, own("namespace", "metadata"));
    case "name": {
      const part = own("prefix", "suffix");
      return near(entry, part, `This ${key === "nameSuffix" ? "suffix" : (part[0] ?? "prefix")} is part of the name.`);
    }
    case "images":
      return near(entry, own("newTag", "digest", "newName", "imageTag"));
    default:
      return near(
        entry,
        own("sourceValue", "source"),
        key === "replicas" ? undefined : "This replacement sets the field.",
      );
  }
}
