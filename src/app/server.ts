import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type Logger, pino } from "pino";
import { messageOf } from "../data/words.js";
import { listen } from "./events.js";
import { createProbot, Installations } from "./installations.js";
import type { Job } from "./job.js";
import { MemoryQueue } from "./memory-queue.js";
import { Metrics } from "./metrics.js";
import type { AppOptions } from "./options.js";
import type { Queue } from "./queue.js";
import { Readiness } from "./readiness.js";
import { Reviewer } from "./reviewer.js";
import { Sweep } from "./sweep.js";
import { WorkerPool } from "./worker-pool.js";

const WORKER = new URL("./worker.js", import.meta.url);

export interface RunningApp {
  port: number;
  metricsPort?: number;
  /** Stops taking webhooks, and finishes the work in hand. */
  stop(): Promise<void>;
}

/** A webhook is answered even while Redis is slow. The job is still added once it answers. */
const LONGEST_ENQUEUE_MS = 100;
/** The most that GitHub sends. */
const MAX_WEBHOOK_BYTES = 25 * 2 ** 20;
const JOB_RETRY_FACTOR = 8;
const SWEEP_RETRY_FACTOR = 40;

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

function createLog(level: string): Logger {
  // An Octokit error carries its whole request and response, which can hold a user's file.
  const err = (error: unknown): object => {
    const { name, stack, status } = error as { name?: string; stack?: string; status?: number };
    return { type: name, message: messageOf(error), status, stack };
  };
  return pino({ level, serializers: { err }, formatters: { level: (label) => ({ level: label }) } });
}

async function serve(host: string, port: number, setting: string, log: Logger, handle: Handler): Promise<Server> {
  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      log.error({ err: error }, "A request failed");
      if (!response.headersSent) response.writeHead(500);
      response.end();
    });
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new Error(`Cannot listen on ${host}:${port} (${messageOf(error)}). Set HOST or ${setting}.`);
  });
  return server;
}

/** Undefined for a body over the limit, of which nothing is kept. Probot would hold any size before it checks the signature. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_WEBHOOK_BYTES) chunks.length = 0;
    else chunks.push(chunk);
  }
  return size > MAX_WEBHOOK_BYTES ? undefined : Buffer.concat(chunks).toString();
}

async function keepSweeping(
  sweep: Sweep,
  { sweepSeconds, timing }: AppOptions,
  metrics: Metrics,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (sweepSeconds > 0 && !signal.aborted) {
    let pause = sweepSeconds * 1000;
    try {
      await sweep.run();
      metrics.lastSweep.setToCurrentTime();
    } catch (error) {
      log.warn({ err: error }, "A sweep failed");
      pause = Math.min(pause, timing.backoffMs * SWEEP_RETRY_FACTOR);
    }
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}

export async function startApp(
  options: AppOptions,
  openWorkers = (): Pick<WorkerPool, "review" | "close"> => new WorkerPool(WORKER, options.workerLimits),
): Promise<RunningApp> {
  const log = createLog(options.logLevel);
  const metrics = new Metrics();
  const probot = await createProbot(options, log).ready();
  const installations = new Installations(probot, options, metrics);
  const workers = openWorkers();
  const readiness = new Readiness(() => queue);
  const engine: typeof workers.review = (input) =>
    workers.review({ ...input, onlyNewFixes: true }).catch(readiness.noting);
  const reviewer = new Reviewer({ options, installations, engine, queue: () => queue, metrics, log });
  const sweep = new Sweep(
    installations,
    options,
    (job) => reviewer.contextOf(job, log),
    (job) => enqueue("sweep", job),
    log,
  );
  const work = (job: Job, attempt: number): Promise<void> =>
    reviewer.work(job, attempt).finally(() => job.delivery && sweep.lookAgain(job));
  const queueOptions = { work, concurrency: options.concurrency, retryMs: options.timing.backoffMs * JOB_RETRY_FACTOR };
  const queue: Queue = options.redisUrl
    ? new (await import("./redis-queue.js")).RedisQueue(options.redisUrl, options.appId, queueOptions, log)
    : new MemoryQueue(queueOptions);
  const enqueue = (origin: string, job: Job): Promise<void> => {
    metrics.enqueued.inc({ origin });
    return queue
      .add(job)
      .catch((error: unknown) => log.error({ err: error, delivery: job.delivery }, "A job could not be queued"));
  };
  listen(probot, (job) => Promise.race([enqueue("webhook", job), sleep(LONGEST_ENQUEUE_MS)]));

  const webhooks = await probot.getNodeMiddleware();
  const servers = [
    await serve(options.host, options.port, "PORT", log, async (request, response) => {
      const path = request.url?.split("?", 1)[0];
      if (path === "/ping") response.end("PONG");
      else if (path === "/ready") {
        const { isReady, text } = await readiness.report();
        response.writeHead(isReady ? 200 : 503, { "content-type": "text/plain" }).end(text);
      } else {
        const body = await readBody(request);
        if (body === undefined) response.writeHead(413).end();
        else if (!(await webhooks(Object.assign(request, { body }), response))) response.writeHead(404).end();
      }
    }),
  ];
  if (options.metricsPort !== undefined) {
    metrics.observe(async () => ((await queue.isReady()) ? queue.waiting() : NaN));
    const { registry } = metrics;
    servers.push(
      await serve(options.host, options.metricsPort, "METRICS_PORT", log, async (_request, response) =>
        response.setHeader("content-type", registry.contentType).end(await registry.metrics()),
      ),
    );
  }
  const [port = 0, metricsPort] = servers.map((server) => (server.address() as AddressInfo).port);
  log.info({ host: options.host, port, metricsPort, queue: options.redisUrl ? "redis" : "memory" }, "Listening");

  const stopping = new AbortController();
  void keepSweeping(sweep, options, metrics, log, stopping.signal);
  return {
    port,
    metricsPort,
    async stop() {
      log.info("Draining");
      stopping.abort();
      sweep.stop();
      const closed = servers.map((server) => new Promise((resolve) => server.close(resolve)));
      // A connection that is kept alive would otherwise hold the server open.
      const closer = setInterval(() => servers.forEach((server) => server.closeIdleConnections()), LONGEST_ENQUEUE_MS);
      await Promise.all(closed).finally(() => clearInterval(closer));
      await queue.drain();
      await workers.close();
      log.info("Stopped");
    },
  };
}
