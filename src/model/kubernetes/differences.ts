import type { Path } from "../../data/value.js";
import { itemKey, NAME_KEYS } from "./list-items.js";
import { parseQuantity } from "./quantity.js";
import { isHidden, knownField } from "./unknown.js";

export interface Difference {
  /** In the later value. For a removed list item, the list. */
  path: Path;
  type: "changed" | "added" | "removed" | "reordered";
}

const QUANTITY_MAPS = new Set<unknown>(["limits", "requests", "overhead"]);
const QUANTITY_FIELDS = new Set<unknown>(["size", "sizeLimit"]);

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

function isSameQuantity(before: unknown, after: unknown, path: Path): boolean {
  if (!QUANTITY_MAPS.has(path.at(-2)) && !QUANTITY_FIELDS.has(path.at(-1))) return false;
  const amount = parseQuantity(String(before));
  return amount !== undefined && amount === parseQuantity(String(after));
}

/** Each item's index by its name, if every item has a unique name. */
function indexByName(list: readonly unknown[]): Map<unknown, number> | undefined {
  const indexes = new Map<unknown, number>();
  for (const index of list.keys()) {
    const name = itemKey(knownField(list, index), NAME_KEYS)?.value;
    if (name === undefined || indexes.has(name)) return undefined;
    indexes.set(name, index);
  }
  return indexes;
}

function* betweenFields(
  before: object,
  earlierKey: string | number,
  after: object,
  key: string | number,
  path: Path,
): Generator<Difference> {
  if (isHidden(before, earlierKey) || isHidden(after, key)) return;
  yield* between(knownField(before, earlierKey), knownField(after, key), [...path, key]);
}

function* betweenLists(before: readonly unknown[], after: readonly unknown[], path: Path): Generator<Difference> {
  const [earlier, later] = [indexByName(before), indexByName(after)];
  if (earlier && later) {
    let [kept, previous, isReordered] = [0, -1, false];
    for (const [name, index] of later) {
      const earlierIndex = earlier.get(name);
      if (earlierIndex === undefined) yield { path: [...path, index], type: "added" };
      else {
        yield* betweenFields(before, earlierIndex, after, index, path);
        isReordered ||= earlierIndex < previous;
        [kept, previous] = [kept + 1, earlierIndex];
      }
    }
    if (kept < earlier.size) yield { path, type: "removed" };
    if (isReordered) yield { path, type: "reordered" };
  } else if (before.length === after.length) {
    for (const index of after.keys()) yield* betweenFields(before, index, after, index, path);
  } else if (before.length > after.length) yield { path, type: "removed" };
  else {
    const isNew = (index: number): boolean =>
      index === before.length || !betweenFields(before, index, after, index, path).next().done;
    yield { path: [...path, [...after.keys()].findIndex(isNew)], type: "added" };
  }
}

function* between(before: unknown, after: unknown, path: Path): Generator<Difference> {
  if (before === after) return;
  if (Array.isArray(before) || Array.isArray(after)) {
    yield* betweenLists(Array.isArray(before) ? before : [], Array.isArray(after) ? after : [], path);
  } else if (isObject(before) || isObject(after)) {
    const [earlier, later] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
    for (const key of new Set([...Object.keys(later), ...Object.keys(earlier)]))
      yield* betweenFields(earlier, key, later, key, path);
  } else if (before === undefined || after === undefined) {
    yield { path, type: after === undefined ? "removed" : "added" };
  } else if (!isSameQuantity(before, after, path)) yield { path, type: "changed" };
}

/**
 * How two admitted values differ, in the later one's order. As for the operator, an empty map or list is the same as
 * none, and `1000m` the same as `1`. A value that is unknown on either side is taken to be unchanged.
 */
export function differences(before: unknown, after: unknown): Difference[] {
  return [...between(before, after, [])];
}

/** Whether a path begins with a pattern, in which `*` matches any one key. */
export function isUnder(path: Path, pattern: string): boolean {
  return pattern.split(".").every((key, depth) => depth < path.length && (key === "*" || key === String(path[depth])));
}
