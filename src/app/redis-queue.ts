import { DelayedError, type Job as BullJob, Queue as BullQueue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { shortHash } from "../github/markers.js";
import type { Lock, Log } from "../review/context.js";
import { type Job, jobDefinition, jobKey } from "./job.js";
import { MAX_ATTEMPTS, type Queue, type QueueOptions, resumeTime } from "./queue.js";
import { redisLock } from "./redis-lock.js";

/** How long a dead replica's jobs and locks stay its own. */
const LEASE_MS = 10_000;
const LOAD_WINDOW_SECONDS = 60;
const LOWEST_PRIORITY = 2 ** 21 - 1;
const NEWER_FORMAT_DELAY_MS = 30_000;

/** The queue that replicas share. */
export class RedisQueue implements Queue {
  readonly lock: Lock;
  private readonly redis: Redis;
  private readonly queue: BullQueue<Job>;
  private readonly worker: Worker<unknown>;
  private readonly prefix: string;

  constructor(
    url: string,
    appId: number,
    private readonly options: QueueOptions,
    log: Log,
  ) {
    this.prefix = `ray-review-${appId}`;
    this.redis = new Redis(url, { maxRetriesPerRequest: null });
    this.lock = redisLock(this.redis, this.prefix, LEASE_MS);
    const shared = { connection: this.redis, prefix: this.prefix };
    this.queue = new BullQueue("reviews", shared);
    this.worker = new Worker("reviews", (job, token) => this.process(job, token), {
      ...shared,
      concurrency: options.concurrency,
      lockDuration: LEASE_MS,
      stalledInterval: LEASE_MS / 2,
      maxStalledCount: MAX_ATTEMPTS,
    });
    const report = (error: Error): void => log.error({ err: error }, "Redis failed");
    this.redis.on("error", report);
    this.queue.on("error", report);
    this.worker.on("error", report);
  }

  /** An installation's job ranks lower for each that it added lately, so that a quiet one goes first. */
  async add(job: Job): Promise<void> {
    const loadKey = `${this.prefix}:load:${job.installation}:${Math.floor(Date.now() / 1000 / LOAD_WINDOW_SECONDS)}`;
    const [load] = await Promise.all([this.redis.incr(loadKey), this.redis.expire(loadKey, LOAD_WINDOW_SECONDS)]);
    await this.queue.add("review", job, {
      priority: Math.min(load, LOWEST_PRIORITY),
      deduplication: { id: shortHash([jobKey(job), job.headSha], 32), keepLastIfActive: true },
      attempts: MAX_ATTEMPTS,
      backoff: { type: "exponential", delay: this.options.retryMs },
      removeOnComplete: true,
      removeOnFail: true,
    });
  }

  waiting(): Promise<number> {
    return this.queue.count();
  }

  isReady(): boolean {
    return this.redis.status === "ready" && !this.worker.closing;
  }

  /** Waiting jobs stay in Redis for the other replicas. */
  async drain(): Promise<void> {
    await this.worker.close();
    await this.queue.close();
    this.redis.disconnect();
  }

  private async process(queued: BullJob<unknown>, token: string | undefined): Promise<void> {
    const postpone = async (until: number): Promise<never> => {
      await queued.moveToDelayed(until, token);
      throw new DelayedError();
    };
    // During a rolling upgrade, a job in a later format is left for a replica that reads it.
    if (Number((queued.data as { v?: unknown } | null)?.v) > 1) return postpone(Date.now() + NEWER_FORMAT_DELAY_MS);
    try {
      await this.options.work(jobDefinition.parse(queued.data), queued.attemptsMade);
    } catch (error) {
      const resume = resumeTime(error);
      if (resume === undefined) throw error;
      await postpone(resume);
    }
  }
}
