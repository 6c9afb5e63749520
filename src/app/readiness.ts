import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isMachineFault } from "../data/machine-fault.js";
import { findOnPath } from "../sources/sandbox/process.js";
import type { Queue } from "./queue.js";

/** A tool that was killed may run the next time, so that is only told, and for this long. */
const RECENT_MS = 5 * 60_000;

export async function temporaryFolderProblem(): Promise<string | undefined> {
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), "ray-review-"));
    await writeFile(join(folder, "probe"), "probe");
    return undefined;
  } catch (error) {
    return `The temporary folder cannot be written (${(error as NodeJS.ErrnoException).code ?? "unknown"}).`;
  } finally {
    if (folder !== undefined) await rm(folder, { recursive: true, force: true });
  }
}

/** What `/ready` answers. It names no repository, as anyone may ask. */
export class Readiness {
  /** When each tool last failed a review. An App that no change asks for a tool is ready without it. */
  private readonly failedAt = new Map<string, number>();

  constructor(private readonly queue: () => Queue) {}

  readonly noting = (error: unknown): never => {
    if (isMachineFault(error) && error.tool !== undefined) this.failedAt.set(error.tool, Date.now());
    throw error;
  };

  async report(): Promise<{ isReady: boolean; text: string }> {
    const tools = [...this.failedAt.keys()];
    const missing = tools.filter((tool) => findOnPath(tool) === undefined);
    const problems = [
      (await this.queue().isReady()) ? undefined : "Jobs cannot be queued.",
      await temporaryFolderProblem(),
      ...missing.map((tool) => `A review needed ${tool}, which is not on PATH.`),
    ].filter((problem) => problem !== undefined);
    const recent = tools
      .filter((tool) => !missing.includes(tool) && Date.now() - (this.failedAt.get(tool) ?? 0) < RECENT_MS)
      .map((tool) => `${tool} could not run to its end in a recent review. See the log.`);
    return { isReady: problems.length === 0, text: [...problems, ...recent].map((line) => `${line}\n`).join("") };
  }
}
