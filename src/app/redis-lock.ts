import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lock } from "../review/context.js";
import { localLock } from "./local-lock.js";
import type { Connection } from "./redis-connection.js";

const POLL_MS = 100;
const IF_MINE = 'if redis.call("get", KEYS[1]) ~= ARGV[1] then return 0 end return redis.call';

/**
 * A lease that its holder keeps renewing, so that it lapses soon after the holder dies.
 *
 * A Redis that restarts empty forgets it, and another replica may then do the same work alongside. All work under a lock
 * reconciles, so work that finds its lease gone is done once more, which removes whatever was written twice.
 */
export function redisLock(redis: Connection, prefix: string, leaseMs: number): Lock {
  const local = localLock();
  async function holding<Result>(name: string, work: () => Promise<Result>, isRepeat: boolean): Promise<Result> {
    const [key, holder] = [`${prefix}:lock:${name}`, randomUUID()];
    while ((await redis.set(key, holder, "PX", leaseMs, "NX")) === null) await sleep(POLL_MS);
    // A renewal or release that fails only lets the lease lapse.
    const ifMine = (command: string): Promise<unknown> =>
      redis.eval(`${IF_MINE}(${command})`, 1, key, holder, leaseMs).catch(() => undefined);
    const renewal = setInterval(() => void ifMine('"pexpire", KEYS[1], ARGV[2]'), leaseMs / 4);
    let result: Result;
    let released: unknown;
    try {
      result = await work();
    } finally {
      clearInterval(renewal);
      released = await ifMine('"del", KEYS[1]');
    }
    return released === 1 || isRepeat ? result : holding(name, work, true);
  }
  return (name, work) => local(name, () => holding(name, work, false));
}
