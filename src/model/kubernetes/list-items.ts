// What both renderers do with the values that they hand to a tool and get back from it.

import { isDeepStrictEqual } from "node:util";
import { childOf, isScalar, type Value } from "../../data/value.js";

const NAMING_KEYS = ["groupName", "name", "containerPort", "mountPath", "key"];

/** Where an item of one version of a list is in another. Undefined where the other doesn't have it. */
export function counterpartOf(list: readonly Value[], index: number, other: readonly Value[]): number | undefined {
  const item = list[index];
  const key = NAMING_KEYS.find((name) => childOf(item, name) !== undefined && isScalar(childOf(item, name)));
  const isNamesake = (candidate: Value | undefined): boolean =>
    key === undefined ? isDeepStrictEqual(candidate, item) : childOf(candidate, key) === childOf(item, key);
  if (isNamesake(other[index])) return index;
  const found = other.findIndex(isNamesake);
  const isTaken = found !== -1 && isNamesake(list[found]);
  if (found !== -1 && !isTaken) return found;
  return list.length === other.length ? index : undefined;
}
