import { RateLimited } from "../github/errors.js";
import type { Lock } from "../review/context.js";
import type { Job } from "./job.js";

export interface Queue {
  add(job: Job): Promise<void>;
  /** Holds across all replicas that share the queue. */
  lock: Lock;
  waiting(): Promise<number>;
  /** Whether a job could be added now. */
  isReady(): Promise<boolean>;
  /** Finishes the work that would otherwise be lost, and stops. */
  drain(): Promise<void>;
}

export interface QueueOptions {
  /** `attempt` counts from 0. */
  work: (job: Job, attempt: number) => Promise<void>;
  concurrency: number;
  /** The pause before a failed job's second attempt. Each further one is twice as long. */
  retryMs: number;
}

/** After these the sweep takes over. */
export const MAX_ATTEMPTS = 5;

/** When a job that met a rate limit goes on. Waiting for one is not a failed attempt. */
export function resumeTime(error: unknown): number | undefined {
  return error instanceof RateLimited ? error.until : undefined;
}
