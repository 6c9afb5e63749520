import { startOf } from "../../data/place.js";
import { Unknown } from "../../data/value.js";
import { fromRoot, isExclusion } from "../../repo/globs.js";
import { Tree } from "../../repo/tree.js";
import { ChartCatalog } from "../catalog.js";
import type { HelmRelease, HelmSetting } from "../deployers.js";
import { combineValues, fileValues } from "../values/layers.js";

export function releasesOfSettings(tree: Tree, settings: readonly HelmSetting[], charts: ChartCatalog): HelmRelease[] {
  return settings.flatMap(({ chart: reference, version, releaseName, common = [], values, place }) => {
    const chart = charts.local(reference) ?? charts.named(reference, version) ?? { name: reference, version };
    const missingOf = (globs: readonly string[]): string[] =>
      place ? globs.filter((glob) => !/[*?[{!\0]/.test(glob) && !tree.has(fromRoot(glob))) : [];
    const excluded = common.filter(isExclusion);
    const below = [...new Set(common.flatMap((glob) => [...tree.matching([glob, ...excluded]), ...missingOf([glob])]))];
    return [...tree.matching(values), ...missingOf(values)]
      .filter((path) => !below.includes(path))
      .map((path): HelmRelease => ({
        id: `${path}#${reference}`,
        root: path,
        place: place ?? startOf(path),
        chart,
        isListed: true,
        name: releaseName ?? new Unknown(),
        valuesFiles: below,
        inputs: [...below, path, ...(place ? [place.file] : [])],
        values: async (current) =>
          combineValues(await Promise.all([...below, path].map((own) => fileValues(current, own, place)))),
      }));
  });
}
