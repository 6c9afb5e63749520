import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { Caches } from "../github/cache.js";
import { ruleUrlUnder } from "../report/rule-pages.js";
import { type CommitOutcome, reviewCommit } from "../review/commit.js";
import type { Log, ReviewContext } from "../review/context.js";
import { type CheckEnforcement, readEnforcement } from "../review/enforcement.js";
import { sameLabel } from "../review/override.js";
import type { Installations } from "./installations.js";
import type { Job } from "./job.js";
import type { Metrics } from "./metrics.js";
import type { AppOptions } from "./options.js";
import type { Queue } from "./queue.js";

interface Parts {
  options: AppOptions;
  installations: Installations;
  engine: ReviewContext["engine"];
  queue: () => Queue;
  metrics: Metrics;
  log: Logger;
}

const MAX_REMEMBERED = 10_000;
const ATTEMPTS_FOR_A_LAGGING_API = 2;

/** GitHub's API can lag behind its webhooks: a new pull request is not found, or a changed one is as it was. */
function lagsBehind(
  { pulls, headSha, baseRef, previousSha, updatedAt, labelled }: Job,
  outcome: CommitOutcome,
): boolean {
  if (updatedAt === undefined) return false;
  const pull = outcome.found.find(({ number }) => number === pulls[0]);
  if (!pull) return outcome.output === undefined;
  // Times are whole seconds, so a push may leave that of the last change as it was.
  const age = Date.parse(updatedAt) - Date.parse(pull.updatedAt);
  if (age >= 0 && pull.headSha === previousSha) return true;
  return age > 0 && (!pull.isOpen || pull.headSha !== headSha || pull.baseRef !== baseRef || labelled !== undefined);
}

/** Does one job. */
export class Reviewer {
  private readonly caches = new Caches();
  private readonly knownEnforcements = new LRUCache<string, CheckEnforcement>({ max: MAX_REMEMBERED });
  /** Commits that several pull requests have as their head. A sweep finds the ones that this replica never saw. */
  private readonly sharedHeads = new LRUCache<string, true>({ max: MAX_REMEMBERED });

  constructor(private readonly parts: Parts) {}

  readonly work = async (job: Job, attempt: number): Promise<void> => {
    const { metrics } = this.parts;
    const { delivery, installation, owner, repo, pulls, headSha } = job;
    const log = this.parts.log.child({
      delivery,
      installation,
      repository: `${owner}/${repo}`,
      pull: pulls[0],
      headSha,
    });
    const stopTimer = metrics.duration.startTimer();
    metrics.running.inc();
    try {
      const { output, outcomes = [] } = (await this.review(job, attempt, log)) ?? {};
      const outcome = outcomes.some(({ error }) => error !== undefined)
        ? "internal_error"
        : (output?.conclusion ?? "skipped");
      metrics.reviews.inc({ outcome });
      log.info({ outcome, title: output?.title, seconds: stopTimer() }, "Job finished");
    } catch (error) {
      metrics.reviews.inc({ outcome: "retried" });
      log.warn({ err: error, attempt, seconds: stopTimer() }, "Job did not finish");
      throw error;
    } finally {
      metrics.running.dec();
    }
  };

  async contextOf(
    { installation, owner, repo }: Pick<Job, "installation" | "owner" | "repo">,
    log: Log,
  ): Promise<ReviewContext> {
    const { options, installations, engine, queue } = this.parts;
    return {
      repository: {
        octokit: (await installations.get(installation)).octokit,
        name: { owner, repo },
        timing: options.timing,
      },
      cache: this.caches.of(installation),
      engine,
      requiresTools: true,
      author: installations.authorFor(installation),
      appId: options.appId,
      ruleUrl: ruleUrlUnder(options.docsUrl),
      lock: queue().lock,
      log,
      knownEnforcements: this.knownEnforcements,
    };
  }

  private async review(job: Job, attempt: number, log: Logger): Promise<CommitOutcome | undefined> {
    const context = await this.contextOf(job, log);
    const { labelled, baseRef, previousSha } = job;
    if (labelled && baseRef) {
      // Where the settings cannot be read, any label may be the way out.
      const enforcement = await readEnforcement(context.repository, baseRef).catch(() => undefined);
      if (enforcement && !sameLabel(labelled.label, enforcement.overrideLabel)) return undefined;
    }

    const outcome = await reviewCommit(context, job);
    const { v, installation, owner, repo, delivery, commentsFrom } = job;
    const follow = (headSha: string, pulls: number[], hints?: Partial<Job>): Promise<void> =>
      this.parts.queue().add({ v, installation, owner, repo, delivery, commentsFrom, headSha, pulls, ...hints });
    if (outcome.members.length > 1) this.sharedHeads.set(`${installation} ${job.headSha}`, true);
    if (previousSha && this.sharedHeads.delete(`${installation} ${previousSha}`)) await follow(previousSha, []);
    if (attempt < ATTEMPTS_FOR_A_LAGGING_API && lagsBehind(job, outcome))
      throw new Error("GitHub still shows the pull request as it was before the event");
    for (const { headSha, number } of outcome.moved)
      await follow(headSha, [number], { previousSha, labelled: labelled && { headSha: job.headSha, ...labelled } });
    for (const [index, { headSha, number }] of outcome.members.entries())
      if (outcome.outcomes[index]?.isSuperseded) await follow(headSha, [number]);
    return outcome;
  }
}
