// What a change must make of a document's value. Text has too many corners to trust an edit without reading it back.
import type { Change } from "../data/change.js";
import {
  childOf,
  isMap,
  type Path,
  put,
  startsWith,
  Unknown,
  type Value,
  valueAt,
  type ValueMap,
} from "../data/value.js";

function isSame(a: Value | undefined, b: Value | undefined): boolean {
  if (b instanceof Unknown) return a === (b.text ?? "");
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (!isMap(a) || !isMap(b)) return a === b || Object.is(a, b);
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame(a[key], childOf(b, key)));
}

/** A copy with another value at a path, or with none. */
function replaced(root: Value | undefined, [key, ...rest]: Path, value: Value | undefined): Value | undefined {
  if (key === undefined) return value;
  const child = replaced(childOf(root, key), rest, value);
  if (typeof key === "number" && !isMap(root))
    return (Array.isArray(root) ? root : []).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const copy: ValueMap = isMap(root) ? { ...root } : {};
  if (child === undefined) Reflect.deleteProperty(copy, key);
  else put(copy, key, child);
  return copy;
}

export function differsOnlyAt(before: Value, after: Value, path: Path): boolean {
  return isSame(after, replaced(before, path, valueAt(after, path)));
}

/** @param isShared The edit is under an anchor, so that it rightly shows at the anchor's other uses too. */
export function isOutcomeOf(change: Change, before: Value, after: Value, isShared: boolean): boolean {
  const { at } = change;
  const parent = at.slice(0, -1);
  const gives = (expected: Value | undefined, scope: Path): boolean =>
    isShared ? isSame(valueAt(after, scope), valueAt(expected, scope)) : isSame(after, expected);
  const movedTo = (to: Path): Value | undefined => {
    const value = valueAt(before, at);
    if (startsWith(to, at)) return replaced(replaced(before, at, {}), to, value);
    return startsWith(at, to) ? replaced(before, to, value) : replaced(replaced(before, to, value), at, undefined);
  };
  switch (change.op) {
    case "set":
      return gives(replaced(before, at, change.value), at);
    case "remove":
      return gives(replaced(before, at, undefined), parent);
    case "rename":
      return gives(movedTo([...parent, change.key]), parent);
    case "move":
      return gives(movedTo(change.to), change.to);
    case "quote":
      return typeof valueAt(after, at) === "string" && (isShared || differsOnlyAt(before, after, at));
  }
}
