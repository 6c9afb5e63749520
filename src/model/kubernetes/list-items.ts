// What tells the items of a list apart, so that one can be followed when the list is reordered.
import { isDeepStrictEqual } from "node:util";
import { childOf, isScalar, type Value } from "../../data/value.js";
import { knownField } from "./unknown.js";

export const NAME_KEYS = ["groupName", "name"];

/** Fingerprints are made with these, so neither they nor their order may change. */
const ITEM_KEYS = [...NAME_KEYS, "key", "containerPort"];

/** Those by which an item is found in another version of its list. */
export const FOLLOWED_KEYS = [...ITEM_KEYS, "mountPath"];

/** The field that identifies a list item: the first of `keys` that it has. */
export function itemKey(item: unknown, keys = ITEM_KEYS): { key: string; value: unknown } | undefined {
  if (typeof item !== "object" || item === null) return undefined;
  return keys.map((key) => ({ key, value: knownField(item, key) ?? null })).find(({ value }) => value !== null);
}

/** Where an item of one version of a list is in another. Undefined where the other doesn't have it. */
export function counterpartOf(list: readonly Value[], index: number, other: readonly Value[]): number | undefined {
  const item = list[index];
  const scalarKeys = FOLLOWED_KEYS.filter((key) => isScalar(childOf(item, key)));
  const identity = itemKey(item, scalarKeys);
  const isSameItem = (candidate: Value | undefined): boolean =>
    identity ? childOf(candidate, identity.key) === identity.value : isDeepStrictEqual(candidate, item);
  if (isSameItem(other[index])) return index;
  const found = other.findIndex(isSameItem);
  const isTaken = found !== -1 && isSameItem(list[found]);
  if (found !== -1 && !isTaken) return found;
  return list.length === other.length ? index : undefined;
}
