import { perTree, type Tree } from "../repo/tree.js";
import { ChartCatalog } from "./catalog.js";
import { SOURCES } from "./index.js";
import { narrowedTo } from "./prefilter.js";
import { combineExtractions, type Extraction, type Source } from "./source.js";

export interface Extracted extends Extraction {
  /** Without the files that the prefilter ruled out. */
  tree: Tree;
  charts: ChartCatalog;
}

export const PREFILTERED = SOURCES.flatMap(({ prefiltered = [] }) => prefiltered);

async function extractWith(sources: readonly Source[], tree: Tree): Promise<Extracted> {
  const charts = await ChartCatalog.of(tree);
  const found = await Promise.all(sources.flatMap((source) => source.extract?.(tree, charts) ?? []));
  return { ...combineExtractions(found), tree, charts };
}

/** What all sources find in a tree. Its pins and its targets are both made from this. */
export const extract = perTree(async (whole) => extractWith(SOURCES, await narrowedTo(whole, PREFILTERED)));

/** What the sources that are prefiltered find on the way to some other files. */
export async function extractAround(whole: Tree, files: readonly string[]): Promise<Extracted> {
  const sources = SOURCES.filter(({ prefiltered }) => prefiltered);
  return extractWith(sources, await narrowedTo(whole, PREFILTERED, files));
}
