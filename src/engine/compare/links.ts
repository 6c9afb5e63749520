import { startOf } from "../../data/place.js";
import type { Snapshot } from "../../repo/snapshot.js";
import { isYamlFile } from "../../repo/traits.js";
import { nothingLoaded, type Target } from "../../sources/source.js";

/** Stands for each changed symbolic link or submodule that may hold manifests, so that it is listed as not checked. */
export function changedLinks(base: Snapshot, head: Snapshot, baseTargets: readonly Target[]): Target[] {
  const changed = [...(head.links ?? [])]
    .filter(([path, hash]) => base.links?.get(path) !== hash)
    .map(([path]) => path);
  return changed.flatMap((path) => {
    // One that takes the place of a manifest, or of a folder of them, goes on under their ids.
    const replaced = baseTargets.filter(({ root }) => root === path || root.startsWith(`${path}/`));
    const isFolder = !/\.[^/]+$/.test(path);
    const ids = replaced.length > 0 ? replaced.map(({ id }) => id) : isYamlFile(path) || isFolder ? [path] : [];
    const unchecked = [
      { place: startOf(path), reason: "it is a symbolic link or a submodule, and those are not followed" },
    ];
    return ids.map((id) => ({
      id,
      root: path,
      inputs: [path],
      load: () => Promise.resolve({ ...nothingLoaded(), unchecked }),
    }));
  });
}
