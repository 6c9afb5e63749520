// Reading a field whose value is unknown, or already has a schema finding, throws. That ends the rule's look at its
// subject, so no rule fires on what it cannot know and none has to test for it.
import { getOrCreate } from "../../data/collections.js";

/** Allocated once: it is a signal, and a stack trace would only cost time. */
const UNKNOWN_READ = new Error("A rule read an unknown value outside `known`");

export function throwUnknown(): never {
  throw UNKNOWN_READ;
}

const placeholders = new WeakMap<object, Map<string, string>>();

export function hide(owner: object, key: string | number, placeholder?: string): void {
  if (placeholder !== undefined)
    getOrCreate(placeholders, owner, () => new Map<string, string>()).set(String(key), placeholder);
  Object.defineProperty(owner, key, { get: throwUnknown, enumerable: true, configurable: true });
}

/** The text of a hidden placeholder, by which a change of it can be seen. */
export function placeholderAt(owner: object, key: string | number): string | undefined {
  return placeholders.get(owner)?.get(String(key));
}

export function isHidden(owner: object, key: string | number): boolean {
  const descriptor: { get?: unknown } | undefined = Object.getOwnPropertyDescriptor(owner, key);
  return descriptor?.get === throwUnknown;
}

const openMaps = new WeakSet();

/** Records that a template or a placeholder may give a map more keys. */
export function markUnknownKeys(owner: object): void {
  openMaps.add(owner);
}

export const hasUnknownKeys = (owner: object): boolean => openMaps.has(owner);

/** The result, or undefined where working it out needs an unknown value. */
export function known<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error === UNKNOWN_READ) return undefined;
    throw error;
  }
}

/** Visits each item on its own, so that an unknown value in one doesn't hide the errors of the others. */
export function each<Item>(items: readonly Item[] | undefined, visit: (item: Item, index: number) => void): void {
  // Not through `known`: this runs every hook, and a closure for each call slows a large check.
  for (let index = 0; items && index < items.length; index++) {
    try {
      visit(items[index] as Item, index);
    } catch (error) {
      if (error !== UNKNOWN_READ) throw error;
    }
  }
}

/** The same for a map. */
export function eachEntry<Item>(
  map: Readonly<Record<string, Item>> | undefined,
  visit: (key: string, item: Item) => void,
): void {
  if (map) each(Object.keys(map), (key) => visit(key, map[key] as Item));
}

/** Whether a key is there, even if its value is unknown. */
export function has(owner: object | undefined, key: string): boolean {
  return owner !== undefined && Object.hasOwn(owner, key);
}

/** The first known match. Only where there is none does an unknown item, which might be one, end the rule. */
export function findKnown<Item>(items: readonly Item[] | undefined, test: (item: Item) => boolean): Item | undefined {
  let found: Item | undefined;
  each(items, (item) => {
    if (found === undefined && test(item)) found = item;
  });
  return found ?? items?.find(test);
}

/** A field's value, or undefined where it is absent or unknown. */
export function knownField(owner: object | undefined, key: string | number): unknown {
  return owner && Object.hasOwn(owner, key) ? known((): unknown => Reflect.get(owner, key)) : undefined;
}
