import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export interface Caps {
  seconds: number;
  memoryBytes: number;
  outputBytes: number;
}

export interface Command {
  program: string;
  args: readonly string[];
  folder: string;
  caps: Caps;
}

/** `status` is null where the supervisor itself was killed, or could not be started. */
export type Exit = { status: number | null; stdout: string; stderr: string } | { over: "time" | "output" };

const MAX_STDERR_BYTES = 64 * 1024;
export const FOLDER_GONE = 125;
const TOLD_TO_STOP = 124;

/**
 * On SIGTERM the shell kills the tool and waits for it, so that no zombie is left to a container's first process. It
 * removes the folder and limits the tool's CPU time, since this process may be gone before the tool is.
 *
 * Linux lets one mapping over reserved addresses pass the limit on data, whatever its size, and that is how Go's heap
 * grows. The limit on addresses bounds that mapping, and leaves 2 GiB for what Go reserves without using it.
 */
const SUPERVISOR = `
folder=$1 seconds=$2 kibibytes=$3; shift 3
ulimit -c 0; ulimit -t "$((seconds * 3))"
ulimit -d "$kibibytes" 2>/dev/null; ulimit -v "$((kibibytes + 2 * 1024 * 1024))" 2>/dev/null
trap 'stop=1' TERM
"$@" & job=$!
[ -n "$stop" ] || wait "$job"; status=$?
if [ -n "$stop" ]; then kill -s KILL "$job"; wait "$job"; status=${TOLD_TO_STOP}; fi 2>/dev/null
[ -d "$folder" ] || status=${FOLDER_GONE}
PATH=/usr/bin:/bin rm -rf "$folder"
exit "$status"`;

/** A relative entry of PATH is passed over: it would name a file of whichever repository is being checked. */
export function findOnPath(tool: string): string | undefined {
  const candidates = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return candidates
    .map((folder) => join(folder, tool))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      } catch {
        return false;
      }
    });
}

/** Runs a program in `folder`, in a process group of its own, with nothing of this process's environment. */
export function runCapped({ program, args, folder, caps }: Command, signal?: AbortSignal): Promise<Exit> {
  // Both tools look for plugins and settings under HOME, and kustomize for git on PATH. Neither folder exists.
  const nowhere = join(folder, "nowhere");
  const limits = [String(caps.seconds), String(caps.memoryBytes / 1024)];
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", folder, ...limits, program, ...args], {
    cwd: folder,
    env: {
      HOME: nowhere,
      PATH: nowhere,
      HELM_NO_PLUGINS: "1",
      // Each thread reserves addresses, so their number must not grow with the machine's cores.
      GOMAXPROCS: "2",
      // Collecting garbage is a fifth of a usual run, which needs only a small part of its cap.
      GOGC: "400",
      GOMEMLIMIT: String(Math.floor(caps.memoryBytes / 2)),
    },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  let [outputBytes, errorBytes] = [0, 0];
  // Closing the pipes ends a writer at once, and leaves the shell to reap it.
  const count = (chunk: Buffer): void => {
    outputBytes += chunk.length;
    if (outputBytes > caps.outputBytes) for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  child.stdout.on("data", (chunk: Buffer) => {
    stdout.push(chunk);
    count(chunk);
  });
  child.stderr.on("data", (chunk: Buffer) => {
    if (errorBytes < MAX_STDERR_BYTES) stderr.push(chunk);
    errorBytes += chunk.length;
    count(chunk);
  });
  let isLate = false;
  const stop = (): void => void child.kill("SIGTERM");
  const timer = setTimeout(() => {
    isLate = true;
    stop();
  }, caps.seconds * 1000);
  signal?.addEventListener("abort", stop);
  child.on("exit", (status) => {
    if (status === null || status === TOLD_TO_STOP) killGroup(child.pid);
  });
  return new Promise<Exit>((resolve) => {
    child.on("error", (error) => resolve({ status: null, stdout: "", stderr: error.message }));
    child.on("close", (status) => {
      if (outputBytes > caps.outputBytes) resolve({ over: "output" });
      else if (isLate && status === TOLD_TO_STOP) resolve({ over: "time" });
      else {
        const [out, error] = [Buffer.concat(stdout).toString(), Buffer.concat(stderr).toString()];
        resolve({ status: status === TOLD_TO_STOP ? null : status, stdout: out, stderr: error });
      }
    });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  });
}

/** What the tool started would otherwise keep the pipes open. */
function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, "SIGKILL");
  } catch {
    // Usually nothing is left of it.
  }
}
