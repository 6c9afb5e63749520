import { groupBy } from "../data/collections.js";
import type { Repository } from "./client.js";
import { downloadArchive, downloadBlob } from "./download.js";
import { RateLimited } from "./errors.js";

/** Files' hashes by their paths. */
export type Wanted = ReadonlyMap<string, string>;
type Take = (path: string, bytes: Uint8Array) => void;

/** For more files than this, one archive is cheaper than a request each. */
const MOST_SINGLE_READS = 12;
/** Of the files that an archive lacks, one review fetches this many to search them, and this many more that it needs. */
const MOST_SEARCHED_SINGLY = 100;
const MOST_NEEDED_SINGLY = 400;
const LIKELY_FIRST = [/ray/i, /(?:^|\/)(?:kustomization|Chart)\.ya?ml$|argo|flux|kueue/i, /\.ya?ml$/];

const rankOf = (path: string): number => [...LIKELY_FIRST, /$/].findIndex((pattern) => pattern.test(path));

/** One review's downloads, under one allowance of requests. `export-ignore` keeps files out of GitHub's archives. */
export class Downloads {
  /** The files that were not searched: a path for each hash. */
  readonly skipped = new Map<string, string>();
  /** Why an archive could not be downloaded. */
  archiveError?: unknown;
  /** Hashes that another archive would lack too. */
  private readonly unarchived = new Set<string>();
  private searchesLeft = MOST_SEARCHED_SINGLY;
  private neededLeft = MOST_NEEDED_SINGLY;

  constructor(readonly repository: Repository) {}

  /** @param isNeeded Of the others, only the likeliest are fetched where the archive lacks many. */
  async fetch(
    commit: string,
    wanted: Wanted,
    take: Take,
    isNeeded: (path: string) => boolean = () => true,
  ): Promise<void> {
    const missing = await this.leftByArchive(commit, wanted, take);
    const singles = [...groupBy(missing, ([, hash]) => hash)].sort(([, [[a]]], [, [[b]]]) => rankOf(a) - rankOf(b));
    const allowed = singles.filter(([hash, sharing]) => {
      if (!this.unarchived.has(hash)) return true;
      if (sharing.some(([path]) => isNeeded(path))) {
        this.neededLeft--;
        return true;
      }
      if (!this.skipped.has(hash) && this.searchesLeft-- > 0) return true;
      this.skipped.set(hash, sharing[0][0]);
      return false;
    });
    if (this.neededLeft < 0)
      throw new Error(`More than ${MOST_NEEDED_SINGLY} files that the review needs are missing from GitHub's archive`, {
        cause: this.archiveError,
      });
    await Promise.all(
      allowed.map(async ([hash, sharing]) => {
        const bytes = await downloadBlob(this.repository, hash);
        for (const [path] of sharing) take(path, bytes);
      }),
    );
  }

  private async leftByArchive(commit: string, wanted: Wanted, take: Take): Promise<Wanted> {
    const missing = new Map(wanted);
    if ([...wanted.values()].filter((hash) => !this.unarchived.has(hash)).length <= MOST_SINGLE_READS) return missing;
    await downloadArchive(this.repository, commit, missing, (path, bytes) => {
      missing.delete(path);
      take(path, bytes);
    }).catch((error: unknown) => {
      if (error instanceof RateLimited) throw error;
      this.archiveError = error;
    });
    for (const hash of missing.values()) this.unarchived.add(hash);
    return missing;
  }
}
