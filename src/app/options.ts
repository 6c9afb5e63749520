import { getPrivateKey } from "@probot/get-private-key";
import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { messageOf } from "../data/words.js";
import { apiUrlOf, DEFAULT_TIMING, type Timing } from "../github/client.js";
import type { WorkerLimits } from "./worker-pool.js";

export interface AppOptions {
  appId: number;
  privateKey: string;
  secret: string;
  host: string;
  port: number;
  metricsPort?: number;
  baseUrl?: string;
  redisUrl?: string;
  docsUrl?: string;
  logLevel: string;
  concurrency: number;
  /** 0 turns the sweep off. */
  sweepSeconds: number;
  sweepRequests: number;
  drainSeconds: number;
  rateScale: number;
  workerLimits: WorkerLimits;
  timing: Timing;
}

type Environment = Readonly<Record<string, string | undefined>>;

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];
const MAX_PORT = 65535;
/** A timer holds at most 2^31 milliseconds. */
const MAX_NUMBER = 2_000_000;

export class InvalidOptions extends Error {
  constructor(readonly faults: readonly string[]) {
    const advice = "To register a new App, run: ray-review serve --setup PUBLIC_URL";
    super(["The App cannot start.", ...faults.map((fault) => `- ${fault}`), advice].join("\n"));
  }
}

function readKey({ PRIVATE_KEY, PRIVATE_KEY_PATH }: Environment): string {
  if (!PRIVATE_KEY && !PRIVATE_KEY_PATH)
    throw new Error("Set PRIVATE_KEY to the App's private key, or PRIVATE_KEY_PATH to its file.");
  const source = PRIVATE_KEY ? "PRIVATE_KEY" : `PRIVATE_KEY_PATH (${PRIVATE_KEY_PATH ?? ""})`;
  let written = PRIVATE_KEY;
  try {
    written ||= readFileSync(PRIVATE_KEY_PATH ?? "", "utf8");
  } catch (error) {
    throw new Error(`${source} cannot be read: ${messageOf(error)}. Set it to the .pem file from the App's settings.`, {
      cause: error,
    });
  }
  try {
    const key = getPrivateKey({ env: { PRIVATE_KEY: written } }) ?? "";
    if (createPrivateKey(key).asymmetricKeyType === "rsa") return key;
  } catch {
    // The library's message could quote the key.
  }
  throw new Error(
    `${source} does not contain an RSA private key. Set it to the .pem file from the App's settings, as it is or in base64.`,
  );
}

/** Unlike in Probot, the real environment wins over the file. */
export const readEnvironment = (): NodeJS.ProcessEnv => ({
  ...(existsSync(".env") && parseEnv(readFileSync(".env", "utf8"))),
  ...process.env,
});

/** Reads the App's environment. Throws one error that names everything to set. */
export function readOptions(env: Environment): AppOptions {
  const faults: string[] = [];
  const number = (name: string, fallback: number, least: number, most = MAX_NUMBER): number => {
    const value = env[name] ? Number(env[name]) : fallback;
    if (!Number.isInteger(value) || value < least || value > most)
      faults.push(`Set ${name} to a whole number from ${least} to ${most}.`);
    return value;
  };
  const url = (name: string, value: string | undefined, protocols: string[]): string | undefined => {
    if (value && !(URL.canParse(value) && protocols.includes(new URL(value).protocol)))
      faults.push(`${name} must be an address that starts with ${protocols.join("// or ")}//.`);
    return value || undefined;
  };

  if (!/^[1-9]\d*$/.test(env.APP_ID ?? "")) faults.push("Set APP_ID to the App's numeric id.");
  if (!env.WEBHOOK_SECRET)
    faults.push("Set WEBHOOK_SECRET to the App's webhook secret. Without one, anyone could forge events.");
  if (!LOG_LEVELS.includes(env.LOG_LEVEL || "info")) faults.push(`Set LOG_LEVEL to one of ${LOG_LEVELS.join(", ")}.`);
  if (env.GHE_HOST?.includes("/")) faults.push("Set GHE_HOST to a host name alone, and GHE_PROTOCOL to its protocol.");
  let privateKey = "";
  try {
    privateKey = readKey(env);
  } catch (error) {
    faults.push(messageOf(error));
  }
  const options: AppOptions = {
    appId: Number(env.APP_ID),
    privateKey,
    secret: env.WEBHOOK_SECRET ?? "",
    host: env.HOST || "localhost",
    port: number("PORT", 3000, 0, MAX_PORT),
    metricsPort: env.METRICS_PORT ? number("METRICS_PORT", 0, 0, MAX_PORT) : undefined,
    baseUrl: url("GHE_PROTOCOL and GHE_HOST", env.GHE_HOST && apiUrlOf(env.GHE_HOST, env.GHE_PROTOCOL || undefined), [
      "https:",
      "http:",
    ]),
    redisUrl: url("REDIS_URL", env.REDIS_URL, ["redis:", "rediss:"]),
    docsUrl: url("DOCS_URL", env.DOCS_URL, ["https:", "http:"]),
    logLevel: env.LOG_LEVEL || "info",
    concurrency: number("CONCURRENCY", 6, 1, 100),
    sweepSeconds: number("SWEEP_SECONDS", 300, 0),
    sweepRequests: number("SWEEP_REQUESTS", 500, 10),
    drainSeconds: number("DRAIN_SECONDS", 25, 1),
    rateScale: number("RATE_LIMIT_SCALE", 1, 1),
    workerLimits: { seconds: number("REVIEW_SECONDS", 120, 1), megabytes: number("REVIEW_MEGABYTES", 1024, 16) },
    timing: {
      timeoutMs: number("REQUEST_TIMEOUT_MS", DEFAULT_TIMING.timeoutMs, 1),
      backoffMs: number("RETRY_BACKOFF_MS", DEFAULT_TIMING.backoffMs, 1),
    },
  };
  if (faults.length > 0) throw new InvalidOptions(faults);
  return options;
}
