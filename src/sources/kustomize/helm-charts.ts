// The entries of `helmCharts`. kustomize is never allowed to run helm, which would download the chart.
import { Unknown } from "../../data/value.js";
import type { Delivery } from "../../model/environment.js";
import type { Node } from "../../repo/node.js";
import { inFolder, isRemote, resolveInTree } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { renderChart } from "../ray-chart/remote.js";
import { quoted } from "../sandbox/run.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { combineValues, deployedValues, inlineValues, uncheckedValues } from "../values/layers.js";
import { chartFolderOf } from "./references.js";

async function valuesOf(entry: Node, folder: string, tree: Tree): Promise<Values> {
  const fromFile = async ({ string: reference = "", place }: Node): Promise<Values> => {
    const path = resolveInTree(folder, reference);
    if (path !== undefined) return deployedValues(tree, path, place, false);
    return uncheckedValues({
      place,
      reason: `the values file ${quoted(reference)} ${isRemote(reference) ? "is remote, and nothing is fetched" : "lies outside the repository"}`,
    });
  };
  const inline = entry.at("valuesInline");
  const own = inline.exists ? [inlineValues(inline.value, inline.origin)] : [];
  const file = entry.at("valuesFile").string ? [await fromFile(entry.at("valuesFile"))] : [];
  const merge = entry.at("valuesMerge").string;
  const main = merge === "merge" ? [...own, ...file] : merge === "replace" && own.length > 0 ? own : [...file, ...own];
  const values = combineValues([
    ...main,
    ...(await Promise.all(entry.at("additionalValuesFiles").items.map(fromFile))),
  ]);
  return entry.root.isTemplate ? { ...values, incomplete: true } : values;
}

/** @param folder The kustomization's. */
export function releaseOfEntry(entry: Node, folder: string, chart: HelmRelease["chart"]): HelmRelease {
  const files = [entry.at("valuesFile"), ...entry.at("additionalValuesFiles").items];
  return {
    ...plainRelease(entry.at("name").place, chart),
    name: entry.at("releaseName").string ?? new Unknown(),
    namePlace: entry.at("releaseName").place,
    namespace: entry.at("namespace").string,
    inputs: files.flatMap(({ string }) => (string && resolveInTree(folder, string)) ?? []),
    values: (tree) => valuesOf(entry, folder, tree),
  };
}

export async function loadChartEntry(
  { tree, folder: from }: { tree: Tree; folder: string },
  kustomization: Node,
  entry: Node,
  delivery: Delivery | undefined,
): Promise<Loaded> {
  const folder = resolveInTree(from, chartFolderOf(kustomization, entry));
  const isOwn = folder !== undefined && tree.has(inFolder(folder, "Chart.yaml"));
  const chart = isOwn ? { folder } : { name: entry.at("name").string ?? "", version: entry.at("version").string };
  const release = { ...releaseOfEntry(entry, from, chart), delivery };
  if (!isOwn) return renderChart(release, tree);
  const containsRay = (await tree.withTrait("ray")).some((path) => path.startsWith(inFolder(folder, "")));
  return containsRay ? (await import("../helm/load.js")).loadChart(tree, folder, release, true) : nothingLoaded();
}
