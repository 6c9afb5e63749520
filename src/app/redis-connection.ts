import { Cluster, Redis, type RedisOptions } from "ioredis";
import { isIP } from "node:net";

export type Connection = Redis | Cluster;

const SEND_AGAIN = 2;

export function optionsFor({ protocol, hostname }: URL): RedisOptions {
  return {
    maxRetriesPerRequest: null,
    // After a failover the old primary is a replica, and the address leads to the new one.
    reconnectOnError: ({ message }) => message.startsWith("READONLY") && SEND_AGAIN,
    ...(protocol === "rediss:" && !isIP(hostname.replace(/^\[|\]$/g, "")) && { tls: { servername: hostname } }),
  };
}

/**
 * Waits until Redis answers, and asks it whether it is a cluster or a proxy for one.
 * @param name What all keys start with. It stays as it is on a single Redis, which may hold an earlier release's jobs.
 */
export function connect(
  url: string,
  name: string,
  report: (error: Error) => void,
): { first: Redis; ready: Promise<{ redis: Connection; prefix: string }> } {
  const address = new URL(url);
  const options = optionsFor(address);
  const first = new Redis(url, options).on("error", report);
  const errorOf = (answer: Promise<unknown>): Promise<string> => answer.then(() => "", String);
  const ready = (async () => {
    // The two keys lie in different slots.
    if (!(await errorOf(first.exists("{a}", "{b}"))).includes("CROSSSLOT")) return { redis: first, prefix: name };
    const prefix = `{${name}}`;
    if ((await errorOf(first.cluster("SLOTS"))) !== "") return { redis: first, prefix };
    const { host, port, username, password } = first.options;
    first.disconnect();
    const redis = new Cluster([{ host, port }], {
      redisOptions: { ...options, username, password, tls: first.options.tls },
      // A certificate is for the node's name, not for its address.
      dnsLookup: (hostname, done) => done(null, hostname),
    });
    return { redis: redis.on("error", report), prefix };
  })();
  return { first, ready };
}
