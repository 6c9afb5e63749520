import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../data/words.js";
import { type Content, decode, type Snapshot, withinLimit } from "../repo/snapshot.js";
import type { Trait } from "../repo/traits.js";
import { isCandidate, traitsOf } from "../sources/index.js";

/** Past this a file is not even looked at for signs of Ray. */
const LARGEST_READABLE_BYTES = 256 * 2 ** 20;
const LARGEST_KEPT_BYTES = 256 * 1024;

/** Files on disk, with room for texts that are not: standard input, and fixes before they are written. */
export class WorkTree implements Snapshot {
  readonly files = new Map<string, string>();
  readonly links = new Map<string, string>();
  private readonly texts = new Map<string, string>();
  /** Saves reading a file again that the index has read. */
  private readonly indexed = new Map<string, Buffer>();
  private readonly traits = new Map<string, Trait[]>();
  private readonly unreadable = new Set<string>();

  /** @param named Files that the user named, which are read whatever they are called, and also through a link. */
  constructor(
    readonly root: string,
    paths: Iterable<string>,
    private readonly named: ReadonlySet<string>,
  ) {
    for (const path of paths) {
      const stats = named.has(path) ? undefined : lstatSync(join(root, path), { throwIfNoEntry: false });
      if (stats?.isSymbolicLink()) this.links.set(path, readlinkSync(join(root, path)));
      if (stats?.isFile() || named.has(path)) this.files.set(path, `on disk: ${path}`);
      if (stats && stats.size > LARGEST_READABLE_BYTES) this.unreadable.add(path);
    }
  }

  /** Gives the files that are as a commit has them that commit's hashes, so that they compare as equal. */
  adoptHashes(base: Snapshot, changed: ReadonlySet<string>): void {
    for (const [own, earlier] of [
      [this.files, base.files],
      [this.links, base.links],
    ] as const) {
      for (const [path, hash] of earlier ?? []) if (own.has(path) && !changed.has(path)) own.set(path, hash);
    }
  }

  setText(path: string, text: string): void {
    this.files.set(path, text);
    this.texts.set(path, text);
    this.traits.set(path, traitsOf(path, text));
  }

  bytesOf(path: string): Buffer {
    try {
      return this.indexed.get(path) ?? readFileSync(join(this.root, path));
    } catch (error) {
      throw new Error(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
    }
  }

  textOf(path: string): string {
    return this.texts.get(path) ?? decode(this.bytesOf(path));
  }

  /** For a UTF-8 file that is to be written back: with its byte order mark. */
  exactTextOf(path: string): string {
    return this.texts.get(path) ?? this.bytesOf(path).toString();
  }

  read(paths: readonly string[]): Promise<Content[]> {
    const contentOf = (path: string): Content => {
      if (this.links.has(path)) return readlinkSync(join(this.root, path));
      return this.unreadable.has(path) ? null : withinLimit(this.texts.get(path) ?? this.bytesOf(path));
    };
    return Promise.resolve(paths.map(contentOf));
  }

  index(): Promise<Map<string, Trait[]>> {
    const index = new Map<string, Trait[]>();
    for (const path of this.files.keys()) {
      if (!this.traits.has(path) && (isCandidate(path) || this.named.has(path)) && !this.unreadable.has(path)) {
        const bytes = this.bytesOf(path);
        const traits = traitsOf(path, decode(bytes));
        this.traits.set(path, traits);
        if (traits.length > 0 && bytes.length <= LARGEST_KEPT_BYTES) this.indexed.set(path, bytes);
      }
      const traits = this.traits.get(path);
      if (traits?.length) index.set(path, traits);
    }
    return Promise.resolve(index);
  }
}
