import picomatch from "picomatch";
import { folderOf } from "./paths.js";

export const isExclusion = (glob: string): boolean => glob.startsWith("!");

export const fromRoot = (glob: string): string => glob.replace(/^!?(?:\.?\/)?/, "").replace(/\/$/, "");
const withContents = (glob: string): string[] => [glob, `${glob}/**`];

/**
 * Globs of the settings: they start at the root, and one with `!` excludes.
 * @param selects With `folders`, a folder selects everything in it. In an exclusion it always does.
 */
export function matcher(globs: readonly string[], selects: "folders" | "files" = "folders"): (path: string) => boolean {
  const patterns = (excluding: boolean): string[] =>
    globs.flatMap((glob) => (isExclusion(glob) === excluding && fromRoot(glob)) || []);
  const included = selects === "folders" ? patterns(false).flatMap(withContents) : patterns(false);
  const isMatch = picomatch(included, { dot: true, ignore: patterns(true).flatMap(withContents) });
  return (path) => path !== "" && isMatch(path);
}

const PLAIN_START = /^(?:\.?[\w-][\w.-]*(?:\/|$))*/;

/** The files and folders that contain all that `matcher` selects with these globs. The root is `""`. */
export function rootsOf(globs: readonly string[]): string[] {
  const included = globs.filter((glob) => !isExclusion(glob)).map(fromRoot);
  return included.map((glob) => (glob.includes("|") ? "" : (PLAIN_START.exec(glob)?.[0] ?? "").replace(/\/$/, "")));
}

const MAX_WILDCARDS = 8;

/** A glob that the repository supplies. One with so many wildcards that matching could be slow matches nothing. */
export function globTest(glob: string, starCrossesFolders = false): (path: string) => boolean {
  const alternatives = glob.split(",");
  const isTame = glob.length < 2000 && alternatives.every((part) => (part.match(/\*+/g)?.length ?? 0) <= MAX_WILDCARDS);
  if (glob === "" || !isTame) return () => false;
  const options = { dot: true, noextglob: true, nonegate: true };
  // picomatch reads `{a}` and parentheses differently from the glob libraries of Go.
  const plain = glob.replace(/\{([^{},]*)\}/g, "$1").replace(/[()|]/g, "\\$&");
  const flat = (text: string): string => (starCrossesFolders ? text.replaceAll("/", "\u0001") : text);
  const isMatch = picomatch(flat(plain || glob), options);
  return (path) => isMatch(flat(path));
}

/** The folder that contains all that a glob can match. */
export const fixedFolderOf = (glob: string): string => folderOf(glob.split(/[*?[{]/, 1).join(""));
