import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { RateLimited } from "./errors.js";

// GitHub's secondary limits, with some room left for other replicas.
const POINTS_A_MINUTE = 800;
const POINTS_OF_A_WRITE = 5;
const REVIEWS_A_MINUTE = 70;
const REQUESTS_AT_ONCE = 20;

const MINUTE = 60_000;
const LONGEST_WAIT_IN_PLACE = 10_000;

/** Allows a minute's worth at once, and refills evenly. */
class Bucket {
  private emptyAt = 0;

  constructor(private readonly perMinute: number) {}

  /** Takes an amount, and gives how long to wait before using it. */
  take(amount: number): number {
    const now = Date.now();
    this.emptyAt = Math.max(this.emptyAt, now - MINUTE) + (amount * MINUTE) / this.perMinute;
    return Math.max(0, this.emptyAt - now);
  }
}

export type Cost = "read" | "write" | "content";

/** What one installation may ask of GitHub. */
export class Budget {
  /** The part of the hourly quota that was left at the last answer. */
  quotaLeft = 1;
  private pausedUntil = 0;
  /** Set while GitHub rejects new content. */
  private contentPausedUntil?: number;
  private readonly points: Bucket;
  private readonly content: Bucket;
  private readonly limit = pLimit(REQUESTS_AT_ONCE);

  /** @param scale A multiple of GitHub.com's limits, for a server that has other ones. */
  constructor(scale = 1) {
    this.points = new Bucket(POINTS_A_MINUTE * scale);
    this.content = new Bucket(REVIEWS_A_MINUTE * scale);
  }

  /** The limit on content can hold for an hour. From its second refusal on, content waits longer, so that checks get through. */
  pauseUntil(time: number, cost: Cost): void {
    const isRepeated = this.contentPausedUntil !== undefined && this.pausedUntil <= Date.now();
    const isLong = time - Date.now() > LONGEST_WAIT_IN_PLACE;
    if (cost === "content" && isLong)
      this.contentPausedUntil = isRepeated ? time + MINUTE : (this.contentPausedUntil ?? 0);
    this.pausedUntil = Math.max(this.pausedUntil, time);
  }

  succeeded(cost: Cost): void {
    if (cost === "content") this.contentPausedUntil = undefined;
  }

  async spend<Result>(cost: Cost, request: () => Promise<Result>): Promise<Result> {
    const held = cost === "content" ? (this.contentPausedUntil ?? 0) : 0;
    if (held > Date.now()) throw new RateLimited(held);
    const wait = Math.max(
      this.points.take(cost === "read" ? 1 : POINTS_OF_A_WRITE),
      cost === "content" ? this.content.take(1) : 0,
    );
    if (wait > 0) await sleep(wait);
    return this.limit(async () => {
      for (let pause; (pause = this.pausedUntil - Date.now()) > 0;) {
        if (pause > LONGEST_WAIT_IN_PLACE) throw new RateLimited(this.pausedUntil);
        await sleep(pause);
      }
      return request();
    });
  }
}
