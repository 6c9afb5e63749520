import { setMaxListeners } from "node:events";
import { Worker } from "node:worker_threads";
import type { Review, ReviewInput } from "../engine/review.js";
import type { Snapshot } from "../repo/snapshot.js";
import { runCapped } from "../sources/sandbox/process.js";
import type { FromWorker, Outline, ToWorker } from "./worker-messages.js";

export interface WorkerLimits {
  seconds: number;
  megabytes: number;
}

const MAX_IDLE_WORKERS = 2;

async function outlineOf(snapshot: Snapshot): Promise<Outline> {
  return { files: snapshot.files, links: snapshot.links, index: await snapshot.index() };
}

/** Runs the engine off the thread that answers webhooks. Each running review has a worker of its own. */
export class WorkerPool {
  private readonly idle = new Set<Worker>();

  constructor(
    private readonly script: URL,
    private readonly limits: WorkerLimits,
  ) {
    this.idle.add(this.spawn());
  }

  readonly review = async (input: ReviewInput): Promise<Review> => {
    const { head, base, tip, onProgress, ...options } = input;
    const task: ToWorker = {
      type: "review",
      options,
      head: await outlineOf(head),
      base: base && (await outlineOf(base)),
      tip: tip && (await outlineOf(tip)),
    };
    const [worker = this.spawn()] = this.idle;
    this.idle.delete(worker);
    let isReusable = false;
    try {
      const result = await this.run(worker, task, input);
      isReusable = this.idle.size < MAX_IDLE_WORKERS;
      return result;
    } finally {
      if (isReusable) this.idle.add(worker);
      else void worker.terminate();
    }
  };

  async close(): Promise<void> {
    await Promise.all([...this.idle].map((worker) => worker.terminate()));
  }

  private spawn(): Worker {
    // A worker gets no secrets: only what it needs to find the renderers.
    const { PATH, TMPDIR } = process.env;
    const worker = new Worker(this.script, {
      resourceLimits: { maxOldGenerationSizeMb: this.limits.megabytes },
      env: { PATH, ...(TMPDIR && { TMPDIR }) },
    });
    const forget = (): void => void this.idle.delete(worker);
    return worker.on("error", forget).on("exit", forget);
  }

  private async run(worker: Worker, task: ToWorker, input: ReviewInput): Promise<Review> {
    const { seconds, megabytes } = this.limits;
    const send = (message: ToWorker): void => worker.postMessage(message);
    const [ended, processes] = [new AbortController(), new Set<Promise<unknown>>()];
    setMaxListeners(0, ended.signal);
    let stopListening = (): void => undefined;
    return new Promise<Review>((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`Checking took longer than the limit of ${seconds} seconds`)),
        seconds * 1000,
      );
      const onError = (error: NodeJS.ErrnoException): void =>
        reject(
          error.code === "ERR_WORKER_OUT_OF_MEMORY"
            ? new Error(`Checking needed more than the limit of ${megabytes} MB of memory`)
            : error,
        );
      const onMessage = (message: FromWorker): void => {
        if (message.type === "result") return resolve(message.result);
        const answered =
          message.type === "read"
            ? input[message.side]?.read(message.paths)
            : Promise.resolve().then(() => runCapped(message.command, ended.signal));
        const sent = answered?.then((answer) => send({ type: "answer", id: message.id, answer }), reject);
        if (sent && message.type === "run") processes.add(sent);
      };
      worker.on("error", onError).on("message", onMessage);
      stopListening = () => {
        clearTimeout(timer);
        worker.off("error", onError).off("message", onMessage);
      };
      send(task);
    }).finally(async () => {
      stopListening();
      ended.abort();
      await Promise.all(processes);
    });
  }
}
