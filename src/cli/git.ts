import { spawnSync } from "node:child_process";
import { chunked } from "../data/collections.js";
import { decode, type Snapshot, withinLimit } from "../repo/snapshot.js";
import type { Trait } from "../repo/traits.js";
import { isCandidate, traitsOf } from "../sources/index.js";

const SYMLINK_MODE = "120000";
const BLOBS_AT_ONCE = 200;

function git(root: string, args: string[], input?: string): Buffer {
  const { error, status, stdout, stderr } = spawnSync("git", ["-C", root, ...args], { input, maxBuffer: Infinity });
  if (error) throw new Error(`git could not be run: ${error.message}`);
  if (status !== 0) throw new Error(stderr.toString().trim() || `git ${args[0] ?? ""} failed`);
  return stdout;
}

const records = (output: Buffer): string[] => output.toString().split("\0").filter(Boolean);

/** Tracked and untracked files, without the ignored ones. Undefined where Git cannot say. */
export function listWorkTree(root: string): string[] | undefined {
  try {
    return records(git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
  } catch {
    return undefined;
  }
}

export function resolveBase(root: string, ref: string): { tip: string; mergeBase: string } {
  const attempt = (args: string[], advice: string): string => {
    try {
      return git(root, args).toString().trim();
    } catch (error) {
      throw new Error(`--base ${ref}: ${advice}`, { cause: error });
    }
  };
  attempt(["rev-parse", "--git-dir"], `it requires Git, and ${root} must be in a repository.`);
  const tip = attempt(
    ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`],
    "Git cannot find this commit. Fetch it first.",
  );
  return {
    tip,
    mergeBase: attempt(
      ["merge-base", tip, "HEAD"],
      "it shares no history with HEAD. In a shallow clone, fetch more of it.",
    ),
  };
}

/** The tracked files that differ between a commit and the work tree, with the earlier path of each moved one. */
export function changesSince(root: string, commit: string): { changed: Set<string>; renames: Map<string, string> } {
  const [changed, renames] = [new Set<string>(), new Map<string, string>()];
  const fields = records(
    git(root, ["diff", "--name-status", "-z", "--find-renames", "--relative", commit, "--"]),
  ).reverse();
  for (let status; (status = fields.pop());) {
    const from = /^[RC]/.test(status) ? fields.pop() : undefined;
    const path = fields.pop() ?? "";
    changed.add(path);
    if (from && status.startsWith("R")) renames.set(path, from);
  }
  return { changed, renames };
}

function readBlobs(root: string, hashes: readonly string[]): Buffer[] {
  const output = hashes.length > 0 ? git(root, ["cat-file", "--batch"], `${hashes.join("\n")}\n`) : Buffer.alloc(0);
  let offset = 0;
  return hashes.map((hash) => {
    const start = output.indexOf("\n", offset) + 1;
    const size = Number(output.toString("latin1", offset, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new Error(`Git cannot find the object ${hash}. Fetch the base's files first.`);
    offset = start + size + 1;
    return output.subarray(start, start + size);
  });
}

/** @param onDisk A file with the hash that it has there is read and searched there, and not again. */
export function commitSnapshot(root: string, commit: string, onDisk?: Snapshot): Snapshot {
  const [files, links] = [new Map<string, string>(), new Map<string, string>()];
  const submodules = new Set<string>();
  for (const record of records(git(root, ["ls-tree", "-r", "-z", commit]))) {
    const tab = record.indexOf("\t");
    const [mode, type, hash = ""] = record.slice(0, tab).split(" ");
    if (type === "commit") submodules.add(record.slice(tab + 1));
    (type === "blob" && mode !== SYMLINK_MODE ? files : links).set(record.slice(tab + 1), hash);
  }
  const read = (paths: readonly string[]): Buffer[] =>
    readBlobs(
      root,
      paths.map((path) => files.get(path) ?? links.get(path) ?? ""),
    );
  const isOnDisk = (path: string): boolean => files.has(path) && onDisk?.files.get(path) === files.get(path);
  return {
    files,
    links,
    async read(paths) {
      const stored = read(paths.filter((path) => !submodules.has(path) && !isOnDisk(path))).reverse();
      const same = (await onDisk?.read(paths.filter(isOnDisk)))?.reverse();
      return paths.map((path) =>
        submodules.has(path) ? null : isOnDisk(path) ? (same?.pop() ?? null) : withinLimit(stored.pop() ?? ""),
      );
    },
    async index() {
      const candidates = [...files.keys()].filter(isCandidate);
      const found = new Map(await onDisk?.index());
      for (const paths of chunked(
        candidates.filter((path) => !isOnDisk(path)),
        BLOBS_AT_ONCE,
      ))
        for (const [index, bytes] of read(paths).entries())
          found.set(paths[index] ?? "", traitsOf(paths[index] ?? "", decode(bytes)));
      const entries = candidates.map((path): [string, readonly Trait[]] => [path, found.get(path) ?? []]);
      return new Map(entries.filter(([, traits]) => traits.length > 0));
    },
  };
}
