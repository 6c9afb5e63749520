// Which Applications, Flux objects and kustomizations can lead to Ray or to an operator, going by their words alone.
// In a large repository few do, and the others are never parsed. This may keep too many, never too few.
import { groupBy } from "../data/collections.js";
import { folderOf, foldersAbove, inFolder, resolvePath } from "../repo/paths.js";
import type { Trait } from "../repo/traits.js";
import type { Tree } from "../repo/tree.js";

export const NAMES_RAY = /(?<![a-z])ray/i;
/** It finds its chart or its files in a way that its words don't show. */
const IS_INDIRECT = /chartRef|\{\{|\*[\w./*-]{0,80}\.ya?ml/;
/** Other Flux objects name it, or it covers the whole tree, or it patches them. */
const SERVES_OTHERS = /source\.toolkit\.fluxcd\.io|kustomize\.toolkit\.fluxcd\.io|postBuild/;
const WORD = /[^\s"',:=[\]{}#]+/g;
const WORDS_WITH_SPACES = /(?<=[:-] ["']?)[^\s"',:=[\]{}#]+(?: [^\s"',:=[\]{}#]+){1,20}/g;
const LEADING_STEPS = /^(?:\$[\w-]+\/|\.{0,2}\/){1,50}/;

interface Mention {
  by: string;
  /** A file or folder of the tree. */
  path: string;
}

/** A values file is named from its chart's folder, so only the end of its path is certain. */
function endingsOf(path: string): { ending: string; path: string }[] {
  return path.split("/").map((_name, index, names) => ({ ending: names.slice(index).join("/"), path }));
}

function mentionsIn(by: string, text: string, isRelative: boolean, pathsNamed: (word: string) => string[]): Mention[] {
  const words = new Set([...(text.match(WORD) ?? []), ...(text.match(WORDS_WITH_SPACES) ?? [])]);
  const folder = isRelative ? folderOf(by) : "";
  return [...words].flatMap((word) => {
    const isPlain = !/^\.|\/[./]|^\/|\/$/.test(word);
    const path = isPlain ? inFolder(folder, word) : resolvePath(folder, word.replace(/^\/\//, ""));
    const paths = [...(path === undefined ? [] : [path]), ...(isRelative ? [] : pathsNamed(word))];
    return paths.map((to) => ({ by, path: to }));
  });
}

/**
 * The same tree, in which only the files that may matter keep the `narrowed` traits.
 * @param wanted The files that matter, in place of Ray's and the operators'.
 */
export async function narrowedTo(tree: Tree, narrowed: readonly Trait[], wanted?: readonly string[]): Promise<Tree> {
  const [paths, rayFiles, kustomizations, charts, pins] = await Promise.all([
    tree.withTrait(...narrowed, "chart"),
    wanted ?? tree.withTrait("ray", "yunikorn-pod", "ray-values"),
    tree.withTrait("kustomization"),
    tree.withTrait("chart"),
    wanted ? [] : tree.withTrait("pin"),
  ]);
  const texts = new Map((await tree.texts(paths)).map((text, index) => [paths[index], text]));
  const matching = (pattern: RegExp): string[] => paths.filter((path) => pattern.test(texts.get(path) ?? ""));
  const relevant = new Set([
    ...rayFiles,
    ...(wanted ? [] : matching(NAMES_RAY)),
    ...pins.filter((path) => texts.has(path)),
  ]);
  if (relevant.size + pins.length === 0) return tree.withoutTraits(narrowed, () => true);

  const byEnding = groupBy(rayFiles.flatMap(endingsOf), ({ ending }) => ending);
  const pathsNamed = (word: string): string[] => {
    const ending = word.replace(LEADING_STEPS, "");
    return word.includes(".") ? [ending, ...(byEnding.get(ending)?.slice(0, 1) ?? []).map(({ path }) => path)] : [];
  };
  const owners = new Set([...kustomizations, ...charts]);
  const known = new Set(tree.under("").flatMap((path) => [path, folderOf(path)]));
  for (const path of known) known.add(folderOf(path));
  const mentions = paths.flatMap((by) => {
    const text = texts.get(by) ?? "";
    // A file that is named like a kustomization may be Flux's, whose paths start at the root.
    const bases = owners.has(by) ? [true, ...(text.includes("fluxcd.io") ? [false] : [])] : [false];
    return [
      ...bases.flatMap((isRelative) => mentionsIn(by, text, isRelative, pathsNamed)),
      ...(owners.has(by) ? [{ by, path: folderOf(by) }] : []),
    ].filter(({ path }) => known.has(path));
  });

  const mentionsOf = groupBy(mentions, ({ path }) => path);
  const leadsToRay = new Set<string>();
  for (const path of matching(IS_INDIRECT)) relevant.add(path);
  for (const file of relevant) {
    for (const path of [file, ...foldersAbove(file)].filter((own) => !leadsToRay.has(own))) {
      leadsToRay.add(path);
      for (const { by } of mentionsOf.get(path) ?? []) relevant.add(by);
    }
  }

  // An overlay is built with all of its bases and components, and a values file is shared with whoever else names it.
  const mentionsBy = groupBy(mentions, ({ by }) => by);
  const kustomizationsIn = groupBy(kustomizations, folderOf);
  const [sharers, followed] = [new Set(matching(SERVES_OTHERS)), new Set<string>()];
  for (const file of relevant) {
    for (const { path } of (mentionsBy.get(file) ?? []).filter((mention) => !followed.has(mention.path))) {
      followed.add(path);
      for (const base of kustomizationsIn.get(path) ?? []) relevant.add(base);
      for (const { by } of tree.has(path) ? (mentionsOf.get(path) ?? []) : []) sharers.add(by);
    }
  }
  return tree.withoutTraits(narrowed, (path) => !relevant.has(path) && !sharers.has(path));
}
