import { startOf } from "../../data/place.js";
import { Unknown } from "../../data/value.js";
import { fromRoot } from "../../repo/globs.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import type { HelmRelease, HelmSetting } from "../deployers.js";
import { fileValues } from "../values/layers.js";

export function releasesOfSettings(tree: Tree, settings: readonly HelmSetting[], charts: ChartCatalog): HelmRelease[] {
  return settings.flatMap(({ chart: reference, version, releaseName, values, place }) => {
    const chart = charts.local(reference) ?? charts.named(reference, version) ?? { name: reference, version };
    const missing = place ? values.filter((glob) => !/[*?[{!]/.test(glob) && !tree.has(fromRoot(glob))) : [];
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
