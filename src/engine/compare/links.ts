import { startOf } from "../../data/place.js";
import { folderOf, foldersAbove, inFolder, pathFrom, resolveInTree } from "../../repo/paths.js";
import { decode, type Snapshot } from "../../repo/snapshot.js";
import { isYamlFile } from "../../repo/traits.js";
import { nothingLoaded, type Target } from "../../sources/source.js";

/** Each may cost a request. */
const MAX_LINKS_READ = 50;

/** The paths that a target reads through a symbolic link, where the change touches what the link points to. */
export async function changedBehindLinks(
  head: Snapshot,
  targets: readonly Target[],
  changed: ReadonlySet<string>,
): Promise<string[]> {
  if (!head.links?.size || changed.size === 0) return [];
  const inputs = new Set(targets.flatMap((target) => target.inputs));
  const onTheWay = new Set([...inputs].flatMap((input) => [input, ...foldersAbove(input)]));
  const links = [...head.links.keys()].filter(
    (link) => onTheWay.has(link) || foldersAbove(link).some((folder) => inputs.has(inFolder(folder, ""))),
  );
  const destinations = await head.read(links.slice(0, MAX_LINKS_READ));
  return links.flatMap((link, index) => {
    if (index >= MAX_LINKS_READ) return link;
    const written = destinations[index];
    const to = written ? resolveInTree(folderOf(link), decode(written)) : undefined;
    if (to === undefined) return [];
    const behind = [...changed].filter((path) => path === to || path.startsWith(inFolder(to, "")));
    return behind.flatMap((path) => [link, path === to ? link : `${link}/${pathFrom(to, path)}`]);
  });
}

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
