import { LRUCache } from "lru-cache";
import { groupBy } from "../data/collections.js";
import { listRuns } from "../github/check-run.js";
import type { Repository } from "../github/client.js";
import { RateLimited } from "../github/errors.js";
import { listQueued, type MergeGroup } from "../github/merge-queue.js";
import { listOpenPulls, type Pull } from "../github/pulls.js";
import { MAX_RETRIES } from "../review/commit.js";
import type { Log, ReviewContext } from "../review/context.js";
import { inputsHash } from "../review/inputs.js";
import { NOTHING_WATCHED } from "../review/watch.js";
import { type Basis, BaseMoves } from "./base-moves.js";
import type { Installations } from "./installations.js";
import type { Job } from "./job.js";
import type { AppOptions } from "./options.js";

const PAGE_SIZE = 100;
/** A sweep leaves this part of an installation's hourly quota to the reviews that people are waiting for. */
const RESERVED_QUOTA = 0.4;
const MAX_REVIEWS_A_SWEEP = 100;
const MAX_SETTLED_HEADS = 100_000;

interface Allowance {
  requests: number;
  reviews: number;
}

/** A commit that needs a check: the head of open pull requests, or a merge queue's. */
interface Head {
  headSha: string;
  pulls: readonly Pull[];
  group?: MergeGroup;
}

const headKey = ({ owner, repo }: Repository["name"], headSha: string): string => `${owner}/${repo} ${headSha}`;

/** A merge queue's come first, as it waits only so long. */
async function headsOf(repository: Repository, left: Allowance): Promise<Head[]> {
  const pulls = await listOpenPulls(repository);
  left.requests -= Math.ceil(pulls.length / PAGE_SIZE) + 1;
  const byHead = groupBy(pulls, (pull) => pull.headSha);
  const queued = (pulls.length > 0 ? await listQueued(repository) : []).filter(
    ({ headSha, group }) =>
      !byHead.has(headSha) && pulls.some(({ number, baseRef }) => number === group.pull && baseRef === group.baseRef),
  );
  return [
    ...queued.map((head) => ({ ...head, pulls: [] })),
    ...[...byHead].map(([headSha, sharing]) => ({ headSha, pulls: sharing })),
  ];
}

/** Finds commits whose check is missing, unfinished, failed internally or out of date, and queues them. */
export class Sweep {
  /** Heads that need no second look while their pull requests stay as they were. */
  private readonly settled = new LRUCache<string, { seen: string; basis?: Basis }>({ max: MAX_SETTLED_HEADS });
  /** The repository at which each installation's budget last ran out. */
  private readonly resumeAt = new Map<number, number>();
  private isStopped = false;

  constructor(
    private readonly installations: Installations,
    private readonly options: AppOptions,
    private readonly contextOf: (job: Pick<Job, "installation" | "owner" | "repo">) => Promise<ReviewContext>,
    private readonly enqueue: (job: Job) => Promise<void>,
    private readonly log: Log,
  ) {}

  stop(): void {
    this.isStopped = true;
  }

  /** A re-run changes nothing that a sweep compares, yet may leave the check failed or unfinished. */
  lookAgain(job: Job): void {
    this.settled.delete(headKey(job, job.headSha));
  }

  async run(): Promise<void> {
    const app = await this.installations.app();
    for (const { id, created_at: installedAt, suspended_at: suspendedAt } of await app.paginate(
      app.rest.apps.listInstallations,
      { per_page: PAGE_SIZE },
    )) {
      if (suspendedAt || this.isStopped) continue;
      await this.sweepInstallation(id, installedAt).catch((error: unknown) =>
        this.log.warn({ err: error, installation: id }, "An installation could not be swept"),
      );
    }
  }

  private async sweepInstallation(installation: number, installedAt: string): Promise<void> {
    const { octokit, budget } = await this.installations.get(installation);
    const all = await octokit.paginate(octokit.rest.apps.listReposAccessibleToInstallation, { per_page: PAGE_SIZE });
    const repositories = all.filter(({ archived, disabled }) => !archived && !disabled);
    const left: Allowance = {
      requests: this.options.sweepRequests - Math.ceil(all.length / PAGE_SIZE),
      reviews: MAX_REVIEWS_A_SWEEP,
    };
    const isSpent = (): boolean =>
      left.requests <= 0 || left.reviews <= 0 || budget.quotaLeft < RESERVED_QUOTA || this.isStopped;
    const start = Math.max(
      0,
      repositories.findIndex(({ id }) => id === this.resumeAt.get(installation)),
    );
    this.resumeAt.delete(installation);

    for (const { id, owner, name } of [...repositories.slice(start), ...repositories.slice(0, start)]) {
      const repository: Repository = { octokit, name: { owner: owner.login, repo: name }, timing: this.options.timing };
      try {
        const moves = new BaseMoves(await this.contextOf({ installation, ...repository.name }), left);
        for (const { headSha, pulls, group } of isSpent() ? [] : await headsOf(repository, left)) {
          if (isSpent()) break;
          const need =
            (await this.needOf(repository, headSha, pulls, left)) ??
            (await this.needAfter(moves, repository, headSha, pulls));
          if (!need) continue;
          left.reviews--;
          await this.enqueue({
            v: 1,
            installation,
            ...repository.name,
            headSha,
            pulls: pulls.map(({ number }) => number),
            group,
            baseRef: pulls[0]?.baseRef,
            commentsFrom: installedAt,
            isRetry: need === "retry",
          });
        }
      } catch (error) {
        if (error instanceof RateLimited) left.requests = 0;
        this.log.warn(
          { err: error, installation, repository: `${owner.login}/${name}` },
          "A repository could not be swept",
        );
      }
      if (isSpent()) return void this.resumeAt.set(installation, id);
    }
  }

  private async needOf(
    repository: Repository,
    headSha: string,
    pulls: readonly Pull[],
    left: Allowance,
  ): Promise<"review" | "retry" | undefined> {
    const key = headKey(repository.name, headSha);
    const seen = JSON.stringify(
      pulls.map(({ number, baseRef, labels, updatedAt }) => [number, baseRef, labels, updatedAt]),
    );
    if (this.settled.get(key)?.seen === seen) return undefined;
    left.requests--;
    const runs = await listRuns(repository, headSha, this.options.appId);
    // Where GitHub won't list the runs, one review must do.
    if (!runs) this.settled.set(key, { seen });
    const latest = runs?.[0];
    const state = latest?.state;
    // A review may be running. If that fails, this one must not start its count anew.
    if (!latest?.isFinished) return "retry";
    // A result without inputs was a failed review's, or given while the commit was no pull request's head.
    const isComparable = state && pulls.length > 0 && (state.inputs !== undefined || state.failures === 0);
    if (isComparable && state.inputs !== inputsHash(pulls, state.label)) return "review";
    if (state && state.failures > 0 && state.failures <= MAX_RETRIES) return "retry";
    const isWatched = state && pulls.length > 0 && state.watch !== NOTHING_WATCHED;
    const basis = isWatched
      ? { tips: state.tips ?? pulls.map(({ baseSha }) => baseSha), watch: state.watch }
      : undefined;
    this.settled.set(key, { seen, basis });
    return undefined;
  }

  /** A settled result goes stale when its base branch changes something that it rests on. */
  private async needAfter(
    moves: BaseMoves,
    { name }: Repository,
    headSha: string,
    pulls: readonly Pull[],
  ): Promise<"review" | undefined> {
    const settled = this.settled.get(headKey(name, headSha));
    if (!settled?.basis) return undefined;
    settled.basis = await moves.advance(settled.basis, pulls);
    if (settled.basis) return undefined;
    this.settled.delete(headKey(name, headSha));
    return "review";
  }
}
