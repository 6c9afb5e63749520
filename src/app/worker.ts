// The entry point of a worker thread. It runs the engine, and asks the main thread for files and processes.
import { parentPort } from "node:worker_threads";
import { review } from "../engine/review.js";
import type { Snapshot } from "../repo/snapshot.js";
import { startProcessesWith } from "../sources/sandbox/run.js";
import type { FromWorker, Outline, Request, SideName, ToWorker } from "./worker-messages.js";

const awaited = new Map<number, (answer: unknown) => void>();
let lastId = 0;

const send = (message: FromWorker): void => parentPort?.postMessage(message);

function ask<Answer>(request: Request): Promise<Answer> {
  return new Promise((resolve) => {
    awaited.set(++lastId, (answer) => resolve(answer as Answer));
    send({ ...request, id: lastId });
  });
}

startProcessesWith((command) => ask({ type: "run", command }));

function snapshotOf(side: SideName, { files, links, index }: Outline): Snapshot {
  return {
    files,
    links,
    index: () => Promise.resolve(index),
    read: (paths) => ask({ type: "read", side, paths }),
  };
}

parentPort?.on("message", (message: ToWorker) => {
  if (message.type === "answer") {
    awaited.get(message.id)?.(message.answer);
    awaited.delete(message.id);
    return;
  }
  const { options, head, base, tip } = message;
  // A rejection ends the worker, and reaches the main thread as its error.
  void review({
    ...options,
    head: snapshotOf("head", head),
    base: base && snapshotOf("base", base),
    tip: tip && snapshotOf("tip", tip),
  }).then((result) => send({ type: "result", result }));
});
