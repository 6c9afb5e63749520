import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Lock } from "../review/context.js";

const POLL_MS = 100;
const IF_MINE = 'if redis.call("get", KEYS[1]) ~= ARGV[1] then return 0 end return redis.call';

/** A lease that its holder keeps renewing, so that it lapses soon after the holder dies. */
export function redisLock(redis: Redis, prefix: string, leaseMs: number): Lock {
  return async (name, work) => {
    const [key, holder] = [`${prefix}:lock:${name}`, randomUUID()];
    while ((await redis.set(key, holder, "PX", leaseMs, "NX")) === null) await sleep(POLL_MS);
    // A renewal or release that fails only lets the lease lapse.
    const ifMine = (command: string): Promise<unknown> =>
      redis.eval(`${IF_MINE}(${command})`, 1, key, holder, leaseMs).catch(() => undefined);
    const renewal = setInterval(() => void ifMine('"pexpire", KEYS[1], ARGV[2]'), leaseMs / 4);
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      await ifMine('"del", KEYS[1]');
    }
  };
}
