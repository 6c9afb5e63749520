import { getOrCreate } from "../data/collections.js";
import { type Job, jobKey } from "./job.js";
import { localLock } from "./local-lock.js";
import { MAX_ATTEMPTS, type Queue, type QueueOptions, resumeTime } from "./queue.js";

interface Entry {
  job: Job;
  attempt: number;
}

/** The queue of a single process. Installations take turns, and none may fill every slot. */
export class MemoryQueue implements Queue {
  readonly lock = localLock();
  /** In the order of the installations' turns. */
  private readonly lanes = new Map<number, Map<string, Entry>>();
  private readonly running = new Map<string, { installation: number; done: Promise<void> }>();
  private readonly delayed = new Set<NodeJS.Timeout>();
  private isDraining = false;

  constructor(private readonly options: QueueOptions) {}

  add(job: Job, attempt = 0): Promise<void> {
    const lane = getOrCreate(this.lanes, job.installation, () => new Map<string, Entry>());
    const key = jobKey(job);
    if (attempt === 0 || !lane.has(key)) lane.set(key, { job, attempt });
    this.startJobs();
    return Promise.resolve();
  }

  waiting(): Promise<number> {
    return Promise.resolve([...this.lanes.values()].reduce((sum, lane) => sum + lane.size, this.delayed.size));
  }

  isReady(): Promise<boolean> {
    return Promise.resolve(!this.isDraining);
  }

  /** Jobs that wait for another try are left to the next start's sweep. */
  async drain(): Promise<void> {
    this.isDraining = true;
    while (this.running.size > 0) await Promise.all([...this.running.values()].map(({ done }) => done));
    for (const timer of this.delayed) clearTimeout(timer);
  }

  private takeNext(): [string, Entry] | undefined {
    const share = Math.max(1, this.options.concurrency - 1);
    for (const [installation, lane] of this.lanes) {
      if ([...this.running.values()].filter((other) => other.installation === installation).length >= share) continue;
      for (const [key, entry] of lane) {
        if (this.running.has(key)) continue;
        lane.delete(key);
        this.lanes.delete(installation);
        if (lane.size > 0) this.lanes.set(installation, lane);
        return [key, entry];
      }
    }
    return undefined;
  }

  private startJobs(): void {
    for (let next; this.running.size < this.options.concurrency && (next = this.takeNext());) {
      const [key, entry] = next;
      const done = this.options
        .work(entry.job, entry.attempt)
        .catch((error: unknown) => this.retry(entry, error))
        .finally(() => {
          this.running.delete(key);
          this.startJobs();
        });
      this.running.set(key, { installation: entry.job.installation, done });
    }
  }

  private retry({ job, attempt }: Entry, error: unknown): void {
    const resume = resumeTime(error);
    if (resume === undefined && attempt + 1 >= MAX_ATTEMPTS) return;
    const timer = setTimeout(
      () => {
        this.delayed.delete(timer);
        void this.add(job, resume === undefined ? attempt + 1 : attempt);
      },
      resume === undefined ? this.options.retryMs * 2 ** attempt : resume - Date.now(),
    );
    this.delayed.add(timer);
  }
}
