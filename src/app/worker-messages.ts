import type { Review, ReviewInput } from "../engine/review.js";
import type { Content, Snapshot } from "../repo/snapshot.js";
import type { Command, Exit } from "../sources/sandbox/process.js";

export type SideName = "head" | "base" | "tip";

/** A snapshot without its contents, which the worker asks for as it needs them. */
export type Outline = Pick<Snapshot, "files" | "links"> & { index: Awaited<ReturnType<Snapshot["index"]>> };

export type ToWorker =
  | {
      type: "review";
      options: Omit<ReviewInput, SideName | "onProgress">;
      head: Outline;
      base?: Outline;
      tip?: Outline;
    }
  | { type: "answer"; id: number; answer: Content[] | Exit };

/** What a worker asks of the main thread. */
export type Request = { type: "read"; side: SideName; paths: readonly string[] } | { type: "run"; command: Command };

export type FromWorker = (Request & { id: number }) | { type: "result"; result: Review };
