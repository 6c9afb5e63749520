import type { CheckResult } from "../data/result.js";
import type { ReviewInput } from "../engine/review.js";
import type { Content, Snapshot } from "../repo/snapshot.js";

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
  | { type: "contents"; id: number; contents: Content[] };

export type FromWorker =
  { type: "read"; id: number; side: SideName; paths: readonly string[] } | { type: "result"; result: CheckResult };
