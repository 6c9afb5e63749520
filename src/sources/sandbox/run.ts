import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { MachineFault } from "../../data/machine-fault.js";
import { code } from "../../data/words.js";
import { isPlainPath } from "../../repo/paths.js";
import { type Caps, type Command, type Exit, findOnPath, FOLDER_GONE, runCapped } from "./process.js";

export type Tool = "helm" | "kustomize";
export type Files = ReadonlyMap<string, string | Uint8Array>;

export type ToolResult =
  | { type: "done"; stdout: string }
  /** The tool rejected its input. `error` is a stranger's text, and so is whatever it printed before. */
  | { type: "failed"; stdout: string; error: string }
  /** The tool is missing, or the input is too much for it. `reason` completes "Not checked:". */
  | { type: "stopped"; reason: string; needs?: Tool };

const MIB = 2 ** 20;
const MAX_FILES = 5000;
const MAX_INPUT_BYTES = 64 * MIB;
export const CAPS: Caps = { seconds: 20, memoryBytes: 1024 * MIB, outputBytes: 16 * MIB };

/** The two sides of a change, and the tracing of each finding, ask for many of the same renderings. */
const outcomes = new LRUCache<string, ToolResult>({
  maxSize: 16 * MIB,
  sizeCalculation: (outcome) => 1024 + (outcome.type === "stopped" ? 0 : outcome.stdout.length),
});

/** It could not be started, or a hang-up, an interrupt, a kill or a termination from outside ended it. */
const NOT_ITS_OWN_END = new Set([FOLDER_GONE, 126, 127, 129, 130, 137, 143, null]);
const MACHINE_TROUBLE =
  /^(?!execution error|template: ).*(?:no space left on device|too many open files|input\/output error|context canceled)$/m;
/** The files' own names cause these: two that differ only in case, or too many arguments. */
const INPUT_TROUBLE = new Set(["EEXIST", "ENOTDIR", "EISDIR", "ENAMETOOLONG", "E2BIG"]);

let start: (command: Command) => Promise<Exit> = runCapped;

/** For a worker thread: it may be terminated at any time, and nothing would then wait for its children. */
export function startProcessesWith(other: typeof start): void {
  start = other;
}

const stopped = (reason: string): ToolResult => ({ type: "stopped", reason });

function whyNotWritable(files: Files): string | undefined {
  const odd = [...files.keys()].find((path) => !isPlainPath(path));
  if (odd !== undefined) return `the file name ${code(odd)} is not one that can be written safely`;
  const bytes = [...files.values()].reduce((sum, content) => sum + Buffer.byteLength(content), 0);
  return files.size > MAX_FILES || bytes > MAX_INPUT_BYTES
    ? `it needs more than the limit of ${MAX_FILES} files or ${MAX_INPUT_BYTES / MIB} MiB`
    : undefined;
}

function keyOf(command: readonly string[], files: Files): string {
  const hash = createHash("sha256").update(JSON.stringify(command));
  for (const [path, content] of files) hash.update(`${path}\0${Buffer.byteLength(content)}\0`).update(content);
  return hash.digest("hex");
}

async function runInFolder(
  tool: Tool,
  program: string,
  args: readonly string[],
  files: Files,
  caps: Caps,
): Promise<ToolResult> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ray-review-")));
  try {
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { flag: "wx", mode: 0o600 });
    }
    const exit = await start({ program, args, folder, caps });
    if ("over" in exit) {
      const limit = exit.over === "time" ? `${caps.seconds} s` : `${caps.outputBytes / MIB} MiB of output`;
      return stopped(`${code(tool)} went over the limit of ${limit}`);
    }
    const { status, stdout } = exit;
    if (status === 0) return { type: "done", stdout };
    const stderr = exit.stderr.replaceAll(`${folder}/`, "").replaceAll(folder, ".");
    const [, error] = /^Error: ([^]*)/m.exec(stderr) ?? [];
    if (NOT_ITS_OWN_END.has(status) || MACHINE_TROUBLE.test(error ?? ""))
      throw new MachineFault(`${tool} was killed or could not work on this machine (status ${status ?? "none"})`, tool);
    if (status === 1 && error !== undefined) return { type: "failed", stdout, error };
    if (/out of memory|cannot allocate memory|stack overflow/.test(stderr))
      return stopped(`${code(tool)} went over the limit of ${caps.memoryBytes / MIB} MiB of memory`);
    return stopped(`${code(tool)} ended with status ${String(status)}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs a tool in a fresh folder that contains only `files`. The caller vets whatever those files refer to. */
export async function runTool(tool: Tool, args: readonly string[], files: Files, caps = CAPS): Promise<ToolResult> {
  const program = findOnPath(tool);
  if (program === undefined)
    return { type: "stopped", reason: `rendering it needs ${code(tool)}, which is not on PATH`, needs: tool };
  const problem = whyNotWritable(files);
  if (problem !== undefined) return stopped(problem);
  const key = keyOf([program, ...args], files);
  try {
    const outcome = outcomes.get(key) ?? (await runInFolder(tool, program, args, files, caps));
    if (outcome.type !== "stopped") outcomes.set(key, outcome);
    return outcome;
  } catch (error) {
    if (typeof error !== "object" || error === null || !("syscall" in error && "code" in error)) throw error;
    if (error.syscall !== "mkdtemp" && INPUT_TROUBLE.has(String(error.code)))
      return stopped(`${code(tool)} could not be run in a temporary folder (${String(error.code)})`);
    throw new MachineFault(`The temporary folder cannot be used to run ${tool} (${String(error.code)})`);
  }
}

/** A stranger's text for a message: one line, without what a URL may contain of credentials. */
export function quoted(text: string): string {
  const [line = ""] = text.trim().slice(0, 1000).split("\n", 1);
  return code(line.replace(/\/\/[^/\s]*@/g, "//").replace(/(:\/\/[^\s?]*)\?\S*/g, "$1"));
}
