import picomatch from "picomatch";

export const isExclusion = (glob: string): boolean => glob.startsWith("!");

const bare = (glob: string): string => glob.replace(/^!?(?:\.?\/)?/, "").replace(/\/$/, "");
const withContents = (glob: string): string[] => [glob, `${glob}/**`];

/**
 * Globs of the settings: they start at the root, and one with `!` excludes.
 * @param selects With `folders`, a folder stands for everything in it. In an exclusion it always does.
 */
export function matcher(globs: readonly string[], selects: "folders" | "files" = "folders"): (path: string) => boolean {
  const patterns = (excluding: boolean): string[] =>
    globs.flatMap((glob) => (isExclusion(glob) === excluding && bare(glob)) || []);
  const included = selects === "folders" ? patterns(false).flatMap(withContents) : patterns(false);
  const isMatch = picomatch(included, { dot: true, ignore: patterns(true).flatMap(withContents) });
  return (path) => path !== "" && isMatch(path);
}
