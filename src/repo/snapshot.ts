import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { MAX_FILE_BYTES } from "../data/limits.js";
import type { Trait } from "./traits.js";

/** `null` for a file over the size limit. */
export type Content = string | Uint8Array | null;

/** A whole tree of files, read lazily. */
export interface Snapshot {
  /** Each regular file, with a hash that differs exactly where the content does. */
  readonly files: ReadonlyMap<string, string>;
  /** Symbolic links and submodules, which are never followed, with their hashes. */
  readonly links?: ReadonlyMap<string, string>;
  /** In the order of `paths`, which must all be in `files` or `links`. A link gives where it points, a submodule `null`. */
  read(paths: readonly string[]): Promise<Content[]>;
  /** The files that have any trait. */
  index(): Promise<ReadonlyMap<string, readonly Trait[]>>;
}

/** As in kubectl, a byte order mark says which of UTF-8 and UTF-16 it is. */
export const decode = (content: string | Uint8Array): string =>
  typeof content === "string" ? content : legacyHookDecode(content);

export function withinLimit(content: string | Uint8Array): Content {
  return Buffer.byteLength(content) > MAX_FILE_BYTES ? null : content;
}

/** @param traitsOf Gives none for a file that is not searched. */
export function memorySnapshot(
  texts: Readonly<Record<string, string>>,
  traitsOf: (path: string, text: string) => Trait[],
): Snapshot {
  const files = new Map(Object.entries(texts));
  const index = (): [string, Trait[]][] => [...files].map(([path, text]) => [path, traitsOf(path, text)]);
  return {
    files,
    read: (paths) => Promise.resolve(paths.map((path) => withinLimit(files.get(path) ?? ""))),
    index: () => Promise.resolve(new Map(index().filter(([, traits]) => traits.length > 0))),
  };
}

export function changedPaths(base: Snapshot, head: Snapshot): Set<string> {
  const changed = new Set<string>();
  for (const [path, hash] of head.files) if (base.files.get(path) !== hash) changed.add(path);
  for (const path of base.files.keys()) if (!head.files.has(path)) changed.add(path);
  return changed;
}
