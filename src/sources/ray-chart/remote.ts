import { code } from "../../data/words.js";
import type { Tree } from "../../repo/tree.js";
import { isRayChartName, RAY_CLUSTER } from "../catalog.js";
import type { HelmRelease } from "../deployers.js";
import { type Loaded, nothingLoaded } from "../source.js";

/** Renders a release of a chart that is not in the tree. Only `ray-cluster` can be, and only Ray charts are listed. */
export async function renderChart(release: HelmRelease, tree: Tree): Promise<Loaded> {
  const { chart, place } = release;
  if (!("name" in chart) || !(release.isListed ?? isRayChartName(chart.name))) return nothingLoaded();
  const { name, version = "", workingCopy } = chart;
  if (name === RAY_CLUSTER && workingCopy === undefined)
    return (await import("./render.js")).renderRayCluster(release, chart.version, tree);
  const values = await release.values(tree);
  if (values.isDisabled) return nothingLoaded();
  if (workingCopy !== undefined) {
    const reason = `it installs the published chart ${code(name)} at ${code(version)}, and ${code(workingCopy || ".")} contains another version`;
    // A values file that cannot be read fails with any version of the chart.
    const faults = values.unchecked.filter(({ fault }) => fault);
    return { ...nothingLoaded(), unchecked: faults.length > 0 ? faults : [{ place, reason, isExpected: true }] };
  }
  const reason = `the chart ${code(name)} is not in this repository, and charts are never downloaded`;
  return { ...nothingLoaded(), unchecked: [{ place, reason }] };
}
