import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { SETTINGS_PATH } from "../config/settings.js";
import { listWorkTree } from "./git.js";
import { WorkTree } from "./work-tree.js";

export interface LocatedTree {
  tree: WorkTree;
  /** What was asked for, from the tree's root. A folder ends in `/`, and the whole tree is `""`. */
  paths: string[];
}

interface Target {
  path: string;
  isFolder: boolean;
}

const SKIPPED_FOLDERS = new Set([".git", "node_modules"]);
/** The traits of files that need no other. */
const STANDS_ALONE = /^(?:ray|wrapped-ray|pin|large-crds|yunikorn-pod|makes-objects|object:.*)$/;

const fromRoot = (root: string, path: string): string => relative(root, path).split(sep).join("/");

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

function targetOf(argument: string): Target {
  const stats = existsSync(argument) ? statSync(argument) : undefined;
  if (!stats) throw new Error(`There is no file or folder "${argument}".`);
  if (!stats.isDirectory() && !stats.isFile())
    throw new Error(`"${argument}" is not a regular file. To read a pipe, pass "-" and send it to standard input.`);
  const path = resolve(argument);
  return stats.isDirectory()
    ? { path: realpathSync(path), isFolder: true }
    : { path: join(realpathSync(dirname(path)), basename(path)), isFolder: false };
}

function commonFolder(targets: readonly Target[]): string {
  let [folder = process.cwd()] = targets.map(({ path, isFolder }) => (isFolder ? path : dirname(path)));
  while (!targets.every(({ path }) => isInside(folder, path)) && dirname(folder) !== folder) folder = dirname(folder);
  return folder;
}

export function repositoryAround(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git")) || existsSync(join(folder, SETTINGS_PATH))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

function walk(root: string, prefix: string, found: Set<string>): void {
  for (const entry of readdirSync(join(root, prefix), { withFileTypes: true })) {
    if (!entry.isDirectory()) found.add(prefix + entry.name);
    else if (!SKIPPED_FOLDERS.has(entry.name)) walk(root, `${prefix}${entry.name}/`, found);
  }
}

/**
 * Finds the tree that the arguments lie in. That is their whole repository, since a pin, an overlay or an Application
 * elsewhere decides how they are checked. Outside one it is only what they name, unless that refers to other files.
 */
export async function locateTree(args: readonly string[]): Promise<LocatedTree> {
  const targets = args.map(targetOf);
  const [common, cwd] = [commonFolder(targets), process.cwd()];
  const repository = repositoryAround(common);
  const root = repository ?? (isInside(cwd, common) && dirname(cwd) !== cwd ? cwd : common);
  const paths = targets.map(({ path, isFolder }) =>
    isFolder ? `${fromRoot(root, path)}/`.replace(/^\/$/, "") : fromRoot(root, path),
  );
  const named = new Set(paths.filter((_path, index) => !targets[index]?.isFolder));

  const treeOf = (folders: readonly string[], listed: readonly string[] = []): WorkTree => {
    const all = new Set([...listed, ...named, SETTINGS_PATH]);
    // A folder that Git lists nothing in is ignored or a submodule, and was named all the same.
    for (const folder of folders)
      if (!listed.some((path) => path.startsWith(folder) && path !== folder)) walk(root, folder, all);
    return new WorkTree(root, all, named);
  };
  const folders = paths.filter((path) => !named.has(path));
  if (repository) {
    const listed = listWorkTree(root);
    return { tree: listed ? treeOf(folders, listed) : treeOf([""]), paths };
  }
  const tree = treeOf(folders);
  const refersOutside =
    !paths.includes("") &&
    [...(await tree.index()).values()].some((traits) => traits.some((trait) => !STANDS_ALONE.test(trait)));
  return { tree: refersOutside ? treeOf([""]) : tree, paths };
}
