import { code } from "../../data/words.js";
import type { Tree } from "../../repo/tree.js";
import { isRayChartName, RAY_CLUSTER } from "../catalog.js";
import type { HelmRelease } from "../deployers.js";
import { type Loaded, nothingLoaded } from "../source.js";

/** Renders a release of a chart that is not in the tree. Only `ray-cluster` can be, and only Ray charts are listed. */
export async function renderChart(release: HelmRelease, tree: Tree): Promise<Loaded> {
  const { chart, place } = release;
  if (!("name" in chart) || !(release.isListed ?? isRayChartName(chart.name))) return nothingLoaded();
  if (chart.name === RAY_CLUSTER) return (await import("./render.js")).renderRayCluster(release, chart.version, tree);
  if ((await release.values(tree)).isDisabled) return nothingLoaded();
  const reason = `the chart ${code(chart.name)} is not in this repository, and charts are never downloaded`;
  return { ...nothingLoaded(), unchecked: [{ place, reason }] };
}
