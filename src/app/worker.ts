// The entry point of a worker thread. It runs the engine, and asks the main thread for files.
import { parentPort } from "node:worker_threads";
import { review } from "../engine/review.js";
import type { Content, Snapshot } from "../repo/snapshot.js";
import type { FromWorker, Outline, SideName, ToWorker } from "./worker-messages.js";

const awaited = new Map<number, (contents: Content[]) => void>();
let lastId = 0;

const send = (message: FromWorker): void => parentPort?.postMessage(message);

function snapshotOf(side: SideName, { files, links, index }: Outline): Snapshot {
  return {
    files,
    links,
    index: () => Promise.resolve(index),
    read: (paths) =>
      new Promise((resolve) => {
        awaited.set(++lastId, resolve);
        send({ type: "read", id: lastId, side, paths });
      }),
  };
}

parentPort?.on("message", (message: ToWorker) => {
  if (message.type === "contents") {
    awaited.get(message.id)?.(message.contents);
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
