import { startOf } from "../../data/place.js";
import { isMap } from "../../data/value.js";
import { folderOf, foldersAbove, inFolder, pathFrom } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type Loaded, nothingLoaded, type Target } from "../source.js";
import { type Chart, CHART_FILE, REQUIREMENTS_FILE, VALUES_FILE } from "./charts.js";

export const NAMED_AS_VALUES = /values|(?:^|[/._-])overrides?[/._-]/i;
export const VALUES_OR_TEMPLATE = /\.ya?ml(?:\.(?:tpl|tmpl|template|tftpl|gotmpl|j2|envsubst|in))?$/;
const CHART_PARTS = /^(?:templates|crds|tests?|ci|files|\.github)\//;
const OWN_FILES = new Set([CHART_FILE, VALUES_FILE, REQUIREMENTS_FILE]);

/** Nearly every chart has these, so they tie a file to none. */
const COMMON_KEYS = new Set(
  "image imagePullSecrets nameOverride fullnameOverride namespace name global resources service serviceAccount ingress env labels annotations nodeSelector tolerations affinity replicaCount replicas".split(
    " ",
  ),
);

async function keysOf(tree: Tree, path: string): Promise<string[]> {
  const file = await tree.yaml(path);
  const value = file?.node.value;
  // A template, or a file that is broken, still shows its keys.
  const keys = isMap(value) ? Object.keys(value) : file?.first?.error ? (file.text.match(/^[\w-]+(?=:)/gm) ?? []) : [];
  return keys.includes("apiVersion") && keys.includes("kind") ? [] : keys;
}

/** The folder of the chart whose defaults have most of these keys. A tie goes to the earlier one. */
async function bestFit(tree: Tree, keys: readonly string[], folders: readonly string[]): Promise<string | undefined> {
  let best: { folder?: string; count: number } = { count: -1 };
  await tree.read(folders.map((folder) => inFolder(folder, VALUES_FILE)));
  for (const folder of folders) {
    const defaults = new Set(await keysOf(tree, inFolder(folder, VALUES_FILE)));
    const count = keys.filter((key) => defaults.has(key)).length;
    if (count > best.count) best = { folder, count };
  }
  return best.folder;
}

/** @param rivals The folders of the charts without Ray, whose values these may as well be. */
async function listIfValues(
  tree: Tree,
  path: string,
  charts: readonly Chart[],
  isInChart: boolean,
  rivals: readonly string[],
): Promise<Loaded> {
  const keys = await keysOf(tree, path);
  const fitting: string[] = [];
  for (const { folder, dependencies } of keys.length > 0 ? charts : []) {
    const defaults = new Set([
      ...(await keysOf(tree, inFolder(folder, VALUES_FILE))),
      ...dependencies.map(({ key }) => key),
    ]);
    const shared = keys.filter((key) => defaults.has(key));
    const fits = isInChart
      ? shared.length > 0 || NAMED_AS_VALUES.test(path.slice(folder.length))
      : shared.length * 2 > keys.length && shared.some((key) => !COMMON_KEYS.has(key));
    if (fits) fitting.push(folder);
  }
  const folder = fitting.length > 0 ? await bestFit(tree, keys, [...fitting, ...rivals]) : undefined;
  if (folder === undefined || !fitting.includes(folder)) return nothingLoaded();
  const entry = `helm: [{chart: ${folder || "."}, values: [${path}]}]`.replaceAll("`", "'");
  const reason = `nothing in the repository ties this values file to a chart; to have it checked, add \`${entry}\` to \`.github/ray-review.yml\``;
  return { ...nothingLoaded(), unchecked: [{ place: startOf(path), reason }] };
}

/** Files that may be values of a chart with Ray in it, and that no release names. Each is only read once it changes. */
export async function unclaimedChartValues(
  tree: Tree,
  rayCharts: readonly Chart[],
  chartFolders: ReadonlySet<string>,
  claimed: ReadonlySet<string>,
): Promise<Target[]> {
  // Values of KubeRay's own chart are listed by its model.
  const others = new Set(await tree.withTrait("argo", "flux", "kustomization", "ray-values"));
  const byFolder = new Map(rayCharts.map((chart) => [chart.folder, chart]));
  const dependencies = new Set(rayCharts.flatMap((chart) => chart.dependencies.map(({ folder }) => folder)));
  const rivals = [...chartFolders].filter((folder) => !byFolder.has(folder) && !dependencies.has(folder));
  return (rayCharts.length > 0 ? tree.under("") : []).flatMap((path): Target[] => {
    if (!VALUES_OR_TEMPLATE.test(path) || claimed.has(path)) return [];
    const home = foldersAbove(path).find((folder) => chartFolders.has(folder));
    const chart = home === undefined ? undefined : byFolder.get(home);
    const name = pathFrom(home ?? "", path);
    const isCandidate =
      home === undefined
        ? !path.startsWith(".") && !others.has(path)
        : chart && !CHART_PARTS.test(name) && !OWN_FILES.has(name);
    if (!isCandidate) return [];
    // Below a chart at the root lies the whole repository.
    const isInChart = chart !== undefined && (home !== "" || folderOf(path) === "");
    const load = (current: Tree): Promise<Loaded> =>
      listIfValues(current, path, chart ? [chart] : rayCharts, isInChart, chart ? [] : rivals);
    return [
      { id: `values:${path}`, root: path, inputs: [path], onlyWhenChanged: true, isListedInFull: isInChart, load },
    ];
  });
}
