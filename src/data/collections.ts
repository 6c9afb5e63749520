export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** As `groupBy`, for items that have several keys. */
export function indexBy<Item, Key>(items: Iterable<Item>, keysOf: (item: Item) => readonly Key[]): Map<Key, Item[]> {
  const index = new Map<Key, Item[]>();
  for (const item of items) for (const key of new Set(keysOf(item))) getOrCreate(index, key, () => []).push(item);
  return index;
}

export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): Item[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

interface Store<Key, Item> {
  get(key: Key): Item | undefined;
  set(key: Key, item: Item): unknown;
}

export function getOrCreate<Key, Item>(store: Store<Key, Item>, key: Key, create: () => Item): Item {
  let item = store.get(key);
  if (item === undefined) store.set(key, (item = create()));
  return item;
}

/** Computes something once for each object, and keeps it for as long as the object lives. */
export function perObject<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => getOrCreate(results, key, () => compute(key));
}

export function chunked<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

const MAX_MEMOIZED = 2000;
const LONGEST_MEMOIZED = 200;

/** For a pure function of the short texts that manifests repeat. It forgets everything once it is full. */
export function memoized<Result>(compute: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, { result: Result }>();
  return (text) => {
    if (text.length > LONGEST_MEMOIZED) return compute(text);
    let entry = results.get(text);
    if (!entry) {
      if (results.size >= MAX_MEMOIZED) results.clear();
      results.set(text, (entry = { result: compute(text) }));
    }
    return entry.result;
  };
}
