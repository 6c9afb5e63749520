import type { Octokit as RestOctokit } from "@octokit/rest";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../data/words.js";
import type { Budget, Cost } from "./budget.js";
import { isTransient, RateLimited, statusOf } from "./errors.js";

/** What Probot's client and @octokit/rest's have in common. */
export type Octokit = Pick<RestOctokit, "rest" | "paginate" | "graphql" | "hook">;

export interface Timing {
  /** For an answer to begin. */
  timeoutMs: number;
  /** The first pause after a failure. Each further one is twice as long. */
  backoffMs: number;
}

/** GitHub itself gives up on a request after 10 seconds. */
export const DEFAULT_TIMING: Timing = { timeoutMs: 15_000, backoffMs: 250 };

export interface Repository {
  octokit: Octokit;
  /** Spread into each request. */
  name: { owner: string; repo: string };
  timing: Timing;
}

type Headers = Partial<Record<string, string | number>>;

const NO_CONTENT = 204;
const BAD_GATEWAY = 502;
const RETRIES = 3;
const DOWNLOAD_TIMEOUTS = 8;
const PAUSE_WITHOUT_ADVICE = 60_000;

function parseAnswer(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // The parser's own message quotes the body.
    throw Object.assign(new Error("GitHub's answer is not valid JSON"), { status: BAD_GATEWAY });
  }
}

/** Node's own `fetch` ignores the proxy variables. */
export async function fetchThroughProxy(): Promise<typeof fetch | undefined> {
  if (!["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"].some((name) => process.env[name])) return undefined;
  const undici = await import("undici");
  const dispatcher = new undici.EnvHttpProxyAgent();
  return (url, init) =>
    (undici.fetch as unknown as typeof fetch)(url, { ...init, dispatcher } as unknown as RequestInit);
}

/** GitHub Enterprise Server has its API under a path, and ghe.com on a host of its own. */
export function apiUrlOf(host: string, protocol = "https"): string {
  return /\.ghe\.com$/i.test(host)
    ? `${protocol}://api.${host.replace(/^api\./i, "")}`
    : `${protocol}://${host}/api/v3`;
}

/**
 * Gives each request a deadline. A download gets longer for its body than for its start. JSON is read and tried here,
 * because Octokit passes on a body that breaks off or doesn't parse, which then looks like an empty list or a missing file.
 */
export function fetchWithin({ timeoutMs }: Timing): typeof fetch {
  const transport = fetchThroughProxy();
  return async (url, init) => {
    const controller = new AbortController();
    const abortAfter = (ms: number): NodeJS.Timeout =>
      setTimeout(() => controller.abort(new Error("GitHub did not answer in time")), ms).unref();
    const timer = abortAfter(timeoutMs);
    const response = await ((await transport) ?? fetch)(url, { ...init, signal: controller.signal }).finally(() =>
      clearTimeout(timer),
    );
    if (!response.headers.get("content-type")?.startsWith("application/json")) {
      abortAfter(timeoutMs * DOWNLOAD_TIMEOUTS);
      return response;
    }
    const bodyTimer = abortAfter(timeoutMs);
    const body = await response.text().finally(() => clearTimeout(bodyTimer));
    const { status, statusText, headers } = response;
    if (response.ok && status !== NO_CONTENT) parseAnswer(body);
    const whole = new Response(body || null, { status, statusText, headers });
    return Object.defineProperty(whole, "url", { value: response.url });
  };
}

/** When a request that met a rate limit may be sent again. Undefined for any other failure. */
function limitEnd(error: unknown): number | undefined {
  const status = statusOf(error);
  if (status !== 403 && status !== 429) return undefined;
  const headers = (error as { response?: { headers?: Headers } }).response?.headers ?? {};
  const advised = Number(headers["retry-after"]);
  if (advised >= 0) return Date.now() + advised * 1000;
  if (String(headers["x-ratelimit-remaining"]) === "0")
    return Math.max(Number(headers["x-ratelimit-reset"]) * 1000 || 0, Date.now() + 1000);
  return status === 429 || /rate limit|abuse/i.test(messageOf(error)) ? Date.now() + PAUSE_WITHOUT_ADVICE : undefined;
}

function costOf({ method, url, query }: { method: string; url: string; query?: unknown }): Cost {
  if (method === "GET" || (typeof query === "string" && query.startsWith("query"))) return "read";
  return method === "POST" && /\/(?:pulls|issues)\//.test(url) ? "content" : "write";
}

/**
 * Parses answers in Octokit's place. On Node 20 its parser holds up the webhooks' thread, and on a string of some
 * megabytes, such as a large file's, it overflows and hands back the text.
 */
function parseNatively(octokit: Octokit): void {
  octokit.hook.wrap("request", async (request, options) => {
    if (options.request.parseSuccessResponseBody === false) return request(options);
    // Inner hooks are bound to this very object, so a copy would not reach them.
    const given = options.request;
    options.request = { ...given, parseSuccessResponseBody: false };
    try {
      const response = await request(options);
      const body = await new Response(response.data as ReadableStream | string | null).text();
      return { ...response, data: body && parseAnswer(body) };
    } finally {
      options.request = given;
    }
  });
}

/**
 * Puts a client under a budget. A read is retried after a passing failure. A write is sent again only after a rate
 * limit, which GitHub applies before it acts; after anything else the caller must look at what happened.
 */
export function withRateLimit<Client extends Octokit>(
  octokit: Client,
  budget: Budget,
  { backoffMs }: Timing,
  onRequest?: (status: number | undefined) => void,
): Client {
  parseNatively(octokit);
  octokit.hook.wrap("request", async (request, options) => {
    const cost = costOf(options);
    for (let attempt = 0; ; attempt++) {
      try {
        const response = await budget.spend(cost, async () => request({ ...options, headers: { ...options.headers } }));
        const { "x-ratelimit-remaining": left, "x-ratelimit-limit": quota } = response.headers;
        if (quota && !options.url.endsWith("/graphql")) budget.quotaLeft = Number(left) / Number(quota);
        budget.succeeded(cost);
        onRequest?.(response.status);
        return response;
      } catch (error) {
        if (error instanceof RateLimited) throw error;
        onRequest?.(statusOf(error));
        const until = limitEnd(error);
        if (until !== undefined) budget.pauseUntil(until, cost);
        if (attempt === RETRIES) throw until === undefined ? error : new RateLimited(until);
        if (until !== undefined) continue;
        if (cost !== "read" || !isTransient(error)) throw error;
        await sleep(backoffMs * 2 ** attempt);
      }
    }
  });
  return octokit;
}

/** Repeats a reconciliation, which reads before it writes, while it fails by chance. */
export async function reconciling<Result>(
  { timing }: Repository,
  reconcile: (attempt: number) => Promise<Result>,
): Promise<Result> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await reconcile(attempt);
    } catch (error) {
      if (attempt === RETRIES || statusOf(error) === undefined || !isTransient(error)) throw error;
      // A write that timed out may still land, so it gets time to show.
      await sleep(timing.backoffMs * 2 ** (attempt + 1));
    }
  }
}
