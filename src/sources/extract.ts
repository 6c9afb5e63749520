import { perTree, type Tree } from "../repo/tree.js";
import { ChartCatalog } from "./catalog.js";
import { SOURCES } from "./index.js";
import { narrowedToRay } from "./prefilter.js";
import { combineExtractions, type Extraction } from "./source.js";

export interface Extracted extends Extraction {
  /** Without the files that the prefilter ruled out. */
  tree: Tree;
  charts: ChartCatalog;
}

/** What all sources find in a tree. Its pins and its targets are both made from this. */
export const extract = perTree(async (whole): Promise<Extracted> => {
  const narrowed = SOURCES.flatMap(({ prefiltered = [] }) => prefiltered);
  const tree = await narrowedToRay(whole, narrowed);
  const charts = await ChartCatalog.of(tree);
  const found = await Promise.all(SOURCES.flatMap((source) => source.extract?.(tree, charts) ?? []));
  return { ...combineExtractions(found), tree, charts };
});
