import { posix } from "node:path";

/** A path as the tree spells it. One that starts with `/` is taken from the root. Undefined where it leaves the tree. */
export function resolvePath(folder: string, path: string): string | undefined {
  const joined = posix.join(".", path.startsWith("/") ? "" : folder, path).replace(/\/$/, "");
  return joined === "." ? "" : joined === ".." || joined.startsWith("../") ? undefined : joined;
}

export const inFolder = (folder: string, name: string): string => (folder === "" ? name : `${folder}/${name}`);
/** The path of a file in a folder, from that folder. */
export const pathFrom = (folder: string, path: string): string => path.slice(inFolder(folder, "").length);

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const lastPartOf = (path: string): string => posix.basename(path);

/** The folders that a path is in, from its own to the root. */
export function foldersAbove(path: string): string[] {
  const folders = [folderOf(path)];
  for (let folder = folders[0]; folder;) folders.push((folder = folderOf(folder)));
  return folders;
}

const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 2048;

/** A URL, an scp-style Git address, or the short form of a GitHub one. */
const REMOTE = /^(?:[a-z][a-z\d+.-]*:|[a-z][a-z\d-]*@|github\.com[/:])/i;

export const isRemote = (reference: string): boolean => REMOTE.test(reference);

/** The path in the tree that a reference from a folder leads to. Undefined where it is remote or leaves the tree. */
export function resolveInTree(folder: string, reference: string): string | undefined {
  return isRemote(reference) || reference.startsWith("/") ? undefined : resolvePath(folder, reference);
}

/** Whether a path, written under a folder, certainly names a file inside it. A tree's paths are a stranger's too. */
export function isPlainPath(path: string): boolean {
  const isPlainName = (name: string): boolean =>
    !/^\.{0,2}$|[\\\p{Cc}]/u.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
  return Buffer.byteLength(path) <= MAX_PATH_BYTES && path.split("/").every(isPlainName);
}
