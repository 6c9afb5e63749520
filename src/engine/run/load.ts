import { chunked } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import type { Tree } from "../../repo/tree.js";
import { type Loaded, loadOnce, LOADS_AT_ONCE, nothingLoaded, type Target } from "../../sources/source.js";
import { nameOf, type TargetResource } from "../compare/pairing.js";
import { withRepeatedNames } from "./duplicate-resources.js";

export interface LoadedTree {
  loaded: Map<Target, Loaded>;
  resources: TargetResource[];
}

function overLimit({ root }: Target, tree: Tree, limit: number): Loaded {
  const fault = { rule: "source/over-limit", offending: tree.snapshot.files.get(root) ?? "" } as const;
  return {
    ...nothingLoaded(),
    unchecked: [{ place: startOf(root), reason: `the review is over the limit of ${limit} resources`, fault }],
  };
}

export async function loadAll(
  tree: Tree,
  targets: readonly Target[],
  maxResources = Infinity,
  onProgress?: (done: number) => void,
): Promise<LoadedTree> {
  const all: LoadedTree = { loaded: new Map(), resources: [] };
  await tree.read(targets.map(({ root }) => root));
  let isFull = false;
  for (const batch of chunked(targets, LOADS_AT_ONCE)) {
    onProgress?.(all.loaded.size);
    const results = await Promise.all(
      batch.map(async (target) => ({
        target,
        loaded: isFull ? undefined : await withRepeatedNames(await loadOnce(target, tree)),
      })),
    );
    for (const { target, loaded } of results) {
      isFull ||= all.resources.length + (loaded?.resources.length ?? 0) > maxResources;
      const kept = loaded && !isFull ? loaded : overLimit(target, tree, maxResources);
      all.loaded.set(target, kept);
      for (const resource of kept.resources) all.resources.push({ target, name: nameOf(resource.value), ...resource });
    }
  }
  return all;
}
