import { posix } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { groupBy } from "../data/collections.js";
import { type Content, decode, type Snapshot } from "../repo/snapshot.js";
import type { Trait } from "../repo/traits.js";
import { isCandidate, traitsOf } from "../sources/index.js";
import type { Cache, Listing } from "./cache.js";
import type { Repository } from "./client.js";
import { downloadArchive, downloadBlob, streamBlob } from "./download.js";
import { RateLimited } from "./errors.js";
import { listTree } from "./listing.js";

/** For more files than this, one archive is cheaper than a request each. */
const MOST_SINGLE_READS = 12;
/** Past this many, a failed archive is an error rather than a reason to spend the installation's quota. */
const MOST_READS_WITHOUT_ARCHIVE = 1000;
const LARGEST_UNRELATED_FILE_KEPT = 256 * 1024;
const CHUNK_OVERLAP = 4096;

/** A commit on GitHub, read by blob hash, so that it also works for a fork's commit in the base repository. */
export class CommitSnapshot implements Snapshot {
  readonly files: ReadonlyMap<string, string>;
  readonly links: ReadonlyMap<string, string>;
  private indexed?: Promise<Map<string, readonly Trait[]>>;

  private constructor(
    private readonly repository: Repository,
    private readonly cache: Cache,
    private readonly commit: string,
    private readonly listing: Listing,
  ) {
    this.files = listing.files;
    this.links = listing.links;
  }

  static async open(repository: Repository, cache: Cache, commit: string): Promise<CommitSnapshot> {
    return new CommitSnapshot(repository, cache, commit, await listTree(repository, cache, commit));
  }

  async read(paths: readonly string[]): Promise<Content[]> {
    const found = new Map(
      paths.map((path) => [path, this.listing.oversized.has(path) ? null : this.cache.contents.get(this.hashOf(path))]),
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
    return this.files.get(path) ?? "";
  }

  private async buildIndex(): Promise<Map<string, readonly Trait[]>> {
    const index = new Map<string, readonly Trait[]>();
    // Traits depend on a file's name as well as its content.
    const keyOf = (path: string): string => `${this.hashOf(path)} ${posix.basename(path)}`;
    const record = (path: string, traits: readonly Trait[]): void => {
      this.cache.traits.set(keyOf(path), traits);
      if (traits.length > 0) index.set(path, traits);
    };
    const unseen: string[] = [];
    for (const path of this.files.keys()) {
      const traits = isCandidate(path) ? this.cache.traits.get(keyOf(path)) : [];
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
    );
    for (const path of unseen.filter((name) => oversized.has(name))) record(path, await this.traitsOfOversized(path));
    return index;
  }

  private async traitsOfOversized(path: string): Promise<Trait[]> {
    const traits = new Set<Trait>();
    let tail = "";
    for await (const chunk of await streamBlob(this.repository, this.hashOf(path))) {
      const text = tail + Buffer.from(chunk).toString("latin1").replaceAll("\0", "");
      for (const trait of traitsOf(path, text)) traits.add(trait);
      tail = text.slice(-CHUNK_OVERLAP);
      await nextTurn();
    }
    return [...traits];
  }

  private async download(paths: readonly string[], take: (path: string, bytes: Uint8Array) => void): Promise<void> {
    const missing = new Map(paths.map((path) => [path, this.hashOf(path)]));
    if (missing.size > MOST_SINGLE_READS) {
      await downloadArchive(this.repository, this.commit, missing, (path, bytes) => {
        missing.delete(path);
        take(path, bytes);
      }).catch((error: unknown) => {
        if (error instanceof RateLimited || missing.size > MOST_READS_WITHOUT_ARCHIVE) throw error;
      });
    }
    await Promise.all(
      [...groupBy(missing, ([, hash]) => hash)].map(async ([hash, sharing]) => {
        const bytes = await downloadBlob(this.repository, hash);
        for (const [path] of sharing) take(path, bytes);
      }),
    );
  }
}
