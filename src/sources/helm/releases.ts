// The releases of the deployers and of the settings, as one list.
import { getOrCreate } from "../../data/collections.js";
import { Tree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import { VALUES_OR_TEMPLATE } from "./unclaimed-values.js";

const valuesFilesOf = ({ valuesFiles, inputs, root }: HelmRelease): string[] =>
  valuesFiles ?? inputs.filter((path) => path !== root && VALUES_OR_TEMPLATE.test(path));

/** Where both name a file, the settings' entry stands unless the other release shows what the file is layered with. */
function withoutRepeats(declared: readonly HelmRelease[], stated: readonly HelmRelease[], tree: Tree): HelmRelease[] {
  const filesOf = (release: HelmRelease): string[] => valuesFilesOf(release).filter((path) => tree.has(path));
  const layered = new Set(declared.map(filesOf).flatMap((files) => (files.length > 1 ? files : [])));
  const kept = stated.filter(({ root }) => !layered.has(root));
  const roots = new Set(kept.map(({ root }) => root));
  const isRepeat = (release: HelmRelease): boolean =>
    !release.delivery && filesOf(release).some((path) => roots.has(path));
  return [...declared.filter((release) => !isRepeat(release)), ...kept];
}

export function releasesToRender(
  declared: readonly HelmRelease[],
  stated: readonly HelmRelease[],
  tree: Tree,
): HelmRelease[] {
  const all = withoutRepeats(declared, stated, tree);
  const readers = new Map<string, Set<string>>();
  for (const release of all)
    for (const path of valuesFilesOf(release))
      getOrCreate(readers, path, () => new Set()).add(release.family ?? release.id);
  const isOwn = (path: string): boolean => readers.get(path)?.size === 1 && tree.has(path);
  return all.map((release) => ({ ...release, ownFiles: valuesFilesOf(release).filter(isOwn) }));
}
