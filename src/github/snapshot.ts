import { posix } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { changedPaths, type Content, decode, type Snapshot } from "../repo/snapshot.js";
import type { Trait } from "../repo/traits.js";
import { isCandidate, isSignOfRay, traitsOf } from "../sources/index.js";
import type { Cache, Listing } from "./cache.js";
import { streamBlob } from "./download.js";
import type { Downloads } from "./downloads.js";
import { listTree } from "./listing.js";

const LARGEST_UNRELATED_FILE_KEPT = 256 * 1024;
const CHUNK_OVERLAP = 4096;

/** A commit on GitHub, read by blob hash, so that it also works for a fork's commit in the base repository. */
export class CommitSnapshot implements Snapshot {
  readonly files: ReadonlyMap<string, string>;
  readonly links: ReadonlyMap<string, string>;
  private indexed?: Promise<Map<string, readonly Trait[]>>;

  private constructor(
    private readonly downloads: Downloads,
    private readonly cache: Cache,
    private readonly commit: string,
    private readonly listing: Listing,
  ) {
    this.files = listing.files;
    this.links = listing.links;
  }

  static async open(downloads: Downloads, cache: Cache, commit: string): Promise<CommitSnapshot> {
    return new CommitSnapshot(downloads, cache, commit, await listTree(downloads.repository, cache, commit));
  }

  /** The base comes first: the others then differ from what is cached by only a few files. */
  static async indexAll(base: CommitSnapshot, head: CommitSnapshot, tip?: CommitSnapshot): Promise<void> {
    const changed = changedPaths(base, head);
    const indexOf = (own: CommitSnapshot) => (own.indexed ??= own.buildIndex((path) => changed.has(path)));
    const indexes = [await indexOf(base), ...(await Promise.all([head, ...(tip ? [tip] : [])].map(indexOf)))];
    const { archiveError, skipped } = base.downloads;
    const hasRay = indexes.some((index) => [...index.values()].some((traits) => traits.some(isSignOfRay)));
    // An archive that failed may come on the next try. One that leaves files out never will.
    if (archiveError !== undefined && skipped.size > 0 && hasRay) throw archiveError as Error;
  }

  async read(paths: readonly string[]): Promise<Content[]> {
    const { oversized, submodules } = this.listing;
    const found = new Map(
      paths.map((path) => [
        path,
        oversized.has(path) || submodules.has(path) ? null : this.cache.contents.get(this.hashOf(path)),
      ]),
    );
    await this.download(
      paths.filter((path) => found.get(path) === undefined),
      (path, bytes) => {
        found.set(path, bytes);
        this.cache.contents.set(this.hashOf(path), bytes);
      },
    );
    return paths.map((path) => found.get(path) ?? null);
  }

  index(): Promise<Map<string, readonly Trait[]>> {
    return (this.indexed ??= this.buildIndex());
  }

  private hashOf(path: string): string {
    return this.files.get(path) ?? this.links.get(path) ?? "";
  }

  private async buildIndex(isNeeded?: (path: string) => boolean): Promise<Map<string, readonly Trait[]>> {
    const index = new Map<string, readonly Trait[]>();
    // Traits depend on a file's name as well as its content.
    const keyOf = (path: string): string => `${this.hashOf(path)} ${posix.basename(path)}`;
    const record = (path: string, traits: readonly Trait[]): void => {
      this.cache.traits.set(keyOf(path), traits);
      if (traits.length > 0) index.set(path, traits);
    };
    const unseen: string[] = [];
    for (const path of this.files.keys()) {
      // A file that another side went without would look new on this one.
      const isSkipped = this.downloads.skipped.has(this.hashOf(path)) && !isNeeded?.(path);
      const traits = isCandidate(path) && !isSkipped ? this.cache.traits.get(keyOf(path)) : [];
      if (!traits) unseen.push(path);
      else if (traits.length > 0) index.set(path, traits);
    }

    const { oversized } = this.listing;
    await this.download(
      unseen.filter((path) => !oversized.has(path)),
      (path, bytes) => {
        const traits = traitsOf(path, decode(bytes));
        record(path, traits);
        if (traits.length > 0 || bytes.length <= LARGEST_UNRELATED_FILE_KEPT)
          this.cache.contents.set(this.hashOf(path), bytes);
      },
      isNeeded,
    );
    for (const path of unseen.filter((name) => oversized.has(name))) record(path, await this.traitsOfOversized(path));
    return index;
  }

  private async traitsOfOversized(path: string): Promise<Trait[]> {
    const traits = new Set<Trait>();
    let tail = "";
    for await (const chunk of await streamBlob(this.downloads.repository, this.hashOf(path))) {
      const text = tail + Buffer.from(chunk).toString("latin1").replaceAll("\0", "");
      for (const trait of traitsOf(path, text)) traits.add(trait);
      tail = text.slice(-CHUNK_OVERLAP);
      await nextTurn();
    }
    return [...traits];
  }

  private download(
    paths: readonly string[],
    take: (path: string, bytes: Uint8Array) => void,
    isNeeded?: (path: string) => boolean,
  ): Promise<void> {
    return this.downloads.fetch(this.commit, new Map(paths.map((path) => [path, this.hashOf(path)])), take, isNeeded);
  }
}
