// Values files that only the settings tie to a chart, and those that nothing does.
import { type Place, startOf } from "../data/place.js";
import { Unknown } from "../data/value.js";
import { code } from "../data/words.js";
import { folderOf, lastPartOf } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import { type ChartCatalog, RAY_CLUSTER } from "./charts.js";
import type { HelmRelease, HelmSetting } from "./deployers.js";
import { nothingLoaded, type Target } from "./source.js";
import { fileValues } from "./values/layers.js";

const INLINE_VALUES =
  "the values that this file writes for `ray-cluster` are not read; to have them checked, keep them in a values file and name it under `helm` in `.github/ray-review.yml`";

export function releasesOfSettings(tree: Tree, settings: readonly HelmSetting[], charts: ChartCatalog): HelmRelease[] {
  return settings.flatMap(({ chart: reference, version, releaseName, values, place }) => {
    const chart = charts.local(reference) ?? charts.named(reference, version) ?? { name: reference, version };
    const missing = place ? values.filter((glob) => !/[*?[{!]/.test(glob) && tree.matching([glob]).length === 0) : [];
    return [...tree.matching(values), ...missing].map((path): HelmRelease => ({
      id: `${path}#${reference}`,
      root: path,
      place: place ?? startOf(path),
      chart,
      isListed: true,
      name: releaseName ?? new Unknown(),
      inputs: place ? [path, place.file] : [path],
      values: (current) => fileValues(current, path, place),
    }));
  });
}

function listed(place: Place, reason: string): Target {
  return {
    id: `${place.file}#unclaimed`,
    root: place.file,
    inputs: [place.file],
    onlyWhenChanged: true,
    isListedInFull: true,
    load: () => Promise.resolve({ ...nothingLoaded(), unchecked: [{ place, reason }] }),
  };
}

function unclaimed(path: string, chart: string): Target {
  const entry = `helm: [{chart: ${chart}, values: [${path}]}]`.replaceAll("`", "'");
  const reason = `nothing in the repository ties these values to a chart; if they are for ${code(chart)}, add \`${entry}\` to \`.github/ray-review.yml\``;
  return listed(startOf(path), reason);
}

/** Terraform, helmfile, k3s, Fleet and the like. */
async function otherInstallers(tree: Tree): Promise<string[]> {
  const understood = new Set(await tree.withTrait("argo", "flux", "kustomization"));
  return (await tree.withTrait("ray-release")).filter((path) => !understood.has(path) && !path.startsWith(".github/"));
}

/**
 * The files that look like values of the `ray-cluster` chart, or lie in a chart that depends on it, and that nothing reads.
 * @param parents The folders of the charts that depend on it.
 */
export async function unclaimedValues(
  tree: Tree,
  parents: ReadonlySet<string>,
  isRead: (path: string) => boolean,
): Promise<Target[]> {
  const beside = [...parents].flatMap((folder) =>
    tree.under(folder).filter((path) => folderOf(path) === folder && /values.*\.ya?ml$/.test(lastPartOf(path))),
  );
  const charts = new Set((await tree.withTrait("chart")).map(folderOf));
  const alone = (await tree.withTrait("ray-values")).filter((path) => !charts.has(folderOf(path)));
  return [
    ...beside.filter((path) => !isRead(path)).map((path) => unclaimed(path, folderOf(path) || ".")),
    ...alone.filter((path) => !isRead(path)).map((path) => unclaimed(path, RAY_CLUSTER)),
    ...(await otherInstallers(tree))
      .filter((path) => !isRead(path))
      .map((path) => listed(startOf(path), INLINE_VALUES)),
  ];
}
