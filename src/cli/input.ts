import { readFileSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../data/words.js";
import type { ReviewInput } from "../engine/review.js";
import { decode } from "../repo/snapshot.js";
import { locateTree } from "./locate-tree.js";
import { WorkTree } from "./work-tree.js";

export const STDIN_PATH = "(standard input).yaml";

export function readConfig(root: string, path: string | undefined): ReviewInput["config"] {
  if (path === undefined) return undefined;
  try {
    const way = relative(root, resolve(path));
    return {
      path: way.startsWith("..") || isAbsolute(way) ? resolve(path) : way.split(sep).join("/"),
      text: decode(readFileSync(path)),
    };
  } catch (error) {
    throw new Error(`--config ${path} cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

export interface LocalInput {
  tree: WorkTree;
  input: ReviewInput;
  /** A path of the tree as the user would write it. */
  shown: (file: string) => string;
}

/** What a command's paths stand for: by default the current folder, and `-` for standard input. */
export async function localInput(positionals: readonly string[], config?: string): Promise<LocalInput> {
  const readsStdin = positionals.includes("-");
  const { tree, paths } = await locateTree(positionals.length > 0 ? positionals.filter((path) => path !== "-") : ["."]);
  if (readsStdin) tree.setText(STDIN_PATH, decode(await buffer(process.stdin)));
  return {
    tree,
    input: {
      head: tree,
      paths: readsStdin ? [...paths, STDIN_PATH] : paths,
      config: readConfig(tree.root, config),
    },
    shown: (file) => (file === STDIN_PATH ? "<stdin>" : relative(".", resolve(tree.root, file))),
  };
}
