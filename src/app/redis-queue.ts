import { setTimeout as sleep } from "node:timers/promises";
import { DelayedError, type Job as BullJob, Queue as BullQueue, Worker } from "bullmq";
import { shortHash } from "../github/markers.js";
import type { Lock, Log } from "../review/context.js";
import { type Job, jobDefinition, jobKey } from "./job.js";
import { MAX_ATTEMPTS, type Queue, type QueueOptions, resumeTime } from "./queue.js";
import { connect, type Connection } from "./redis-connection.js";
import { redisLock } from "./redis-lock.js";

/** How long a dead replica's jobs and locks stay its own. */
const LEASE_MS = 10_000;
const LOAD_WINDOW_SECONDS = 60;
const LOWEST_PRIORITY = 2 ** 21 - 1;
const NEWER_FORMAT_DELAY_MS = 30_000;
const PROBE_MS = 800;

interface Connected {
  redis: Connection;
  prefix: string;
  lock: Lock;
  queue: BullQueue<Job>;
  worker: Worker<unknown>;
}

/** The queue that replicas share. */
export class RedisQueue implements Queue {
  private readonly first: Connection;
  private readonly connecting: Promise<Connected>;
  private connected?: Connected;
  private probe?: Promise<boolean>;

  constructor(
    url: string,
    appId: number,
    private readonly options: QueueOptions,
    log: Log,
  ) {
    const report = (error: Error): void => log.error({ err: error }, "Redis failed");
    const { first, ready } = connect(url, `ray-review-${appId}`, report);
    this.first = first;
    this.connecting = ready.then(({ redis, prefix }) => {
      const shared = { connection: redis, prefix };
      const queue = new BullQueue<Job>("reviews", shared).on("error", report);
      const worker = new Worker<unknown>("reviews", (job, token) => this.process(job, token), {
        ...shared,
        concurrency: options.concurrency,
        lockDuration: LEASE_MS,
        stalledInterval: LEASE_MS / 2,
        maxStalledCount: MAX_ATTEMPTS,
      }).on("error", report);
      return (this.connected = { redis, prefix, queue, worker, lock: redisLock(redis, prefix, LEASE_MS) });
    });
  }

  readonly lock: Lock = async (key, work) => (await this.connecting).lock(key, work);

  /** An installation's job ranks lower for each that it added lately, so that a quiet one goes first. */
  async add(job: Job): Promise<void> {
    const { redis, prefix, queue } = await this.connecting;
    const loadKey = `${prefix}:load:${job.installation}:${Math.floor(Date.now() / 1000 / LOAD_WINDOW_SECONDS)}`;
    const [load] = await Promise.all([redis.incr(loadKey), redis.expire(loadKey, LOAD_WINDOW_SECONDS)]);
    await queue.add("review", job, {
      priority: Math.min(load, LOWEST_PRIORITY),
      deduplication: { id: shortHash([jobKey(job), job.headSha], 32), keepLastIfActive: true },
      attempts: MAX_ATTEMPTS,
      backoff: { type: "exponential", delay: this.options.retryMs },
      removeOnComplete: true,
      removeOnFail: true,
    });
  }

  async waiting(): Promise<number> {
    return (await this.connecting).queue.count();
  }

  /** A replica, a full Redis and one that allows no scripts all answer a ping, so this writes as a job would. */
  async isReady(): Promise<boolean> {
    const { redis, prefix = "", worker } = this.connected ?? {};
    if (redis?.status !== "ready" || worker?.closing) return false;
    this.probe ??= redis
      .eval('return redis.call("set", KEYS[1], 1, "PX", 1000)', 1, `${prefix}:ready`)
      .then(
        () => true,
        () => false,
      )
      .finally(() => (this.probe = undefined));
    return Promise.race([this.probe, sleep(PROBE_MS, false, { ref: false })]);
  }

  /** Waiting jobs stay in Redis for the other replicas. */
  async drain(): Promise<void> {
    await this.connected?.worker.close();
    await this.connected?.queue.close();
    (this.connected?.redis ?? this.first).disconnect();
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
