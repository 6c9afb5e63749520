import { LRUCache } from "lru-cache";
import type { Trait } from "../repo/traits.js";

export interface Listing {
  files: Map<string, string>;
  links: Map<string, string>;
  /** Those of `links` that are no blobs. */
  submodules: Set<string>;
  /** The files over the size limit. */
  oversized: Set<string>;
}

const MAX_CONTENT_BYTES = 128 * 2 ** 20;
const MAX_TRAIT_ENTRIES = 500_000;
const MAX_LISTED_FILES = 500_000;

interface Store<Item> {
  get(key: string): Item | undefined;
  set(key: string, item: Item): unknown;
}

/** What one installation has read of Git's immutable objects. */
export interface Cache {
  contents: Store<Uint8Array>;
  traits: Store<readonly Trait[]>;
  listings: Store<Listing>;
}

/** One allowance of memory for the process. Each installation sees only its own entries. */
export class Caches {
  private readonly contents = new LRUCache<string, Uint8Array>({
    maxSize: MAX_CONTENT_BYTES,
    sizeCalculation: (bytes) => bytes.length + 200,
  });
  private readonly traits = new LRUCache<string, readonly Trait[]>({
    maxSize: MAX_TRAIT_ENTRIES,
    sizeCalculation: () => 1,
  });
  private readonly listings = new LRUCache<string, Listing>({
    maxSize: MAX_LISTED_FILES,
    sizeCalculation: ({ files }) => files.size + 1,
  });

  of(installation: number): Cache {
    const scoped = <Item>(store: Store<Item>): Store<Item> => ({
      get: (key) => store.get(`${installation} ${key}`),
      set: (key, item) => store.set(`${installation} ${key}`, item),
    });
    return {
      contents: scoped<Uint8Array>(this.contents),
      traits: scoped<readonly Trait[]>(this.traits),
      listings: scoped<Listing>(this.listings),
    };
  }
}
