import { groupBy } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { folderOf, foldersAbove, inFolder, pathFrom } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type HelmRelease, plainRelease } from "../deployers.js";
import { allRewritten } from "../gitops/rewrites.js";
import { usedByHelmCharts } from "../kustomize/references.js";
import type { Loaded, PolicyGap, Target } from "../source.js";
import {
  type Chart,
  CHART_FILE,
  coreFilesOf,
  inputsOf,
  readChart,
  readsFiles,
  REQUIREMENTS_FILE,
  VALUES_FILE,
  withSubcharts,
} from "./charts.js";
import { unclaimedChartValues } from "./unclaimed-values.js";

const NEVER_RENDERED = /^(?:crds|charts|tests?|ci|examples?|samples?|docs?)\//;

/** @param chartInputs The files of its chart, where that is in the tree. */
export function releaseTarget(
  release: HelmRelease,
  chartInputs: readonly string[],
  render: (release: HelmRelease, tree: Tree) => Promise<Loaded>,
): Target {
  const { id, root, label, ownFiles, delivery, rewrites } = release;
  const inputs = [...release.inputs, ...chartInputs];
  const load = async (tree: Tree): Promise<Loaded> => allRewritten(await render(release, tree), rewrites);
  const placement = { namespace: release.namespace, namespaceMetadata: release.namespaceMetadata };
  return { id, root, label, ownFiles, delivery, placement, isRelease: true, inputs, load };
}

export function ownChartTarget(release: HelmRelease, folder: string, inputs: string[], isDeployed: boolean): Target {
  const target = releaseTarget(release, inputs, async (own, tree) =>
    (await import("./load.js")).loadChart(tree, folder, own, isDeployed),
  );
  return { ...target, isOpen: !isDeployed };
}

/** The files with Ray in them that a chart renders, by the chart's folder. */
async function renderedRayFiles(
  tree: Tree,
  folders: ReadonlySet<string>,
  paths: readonly string[],
): Promise<Map<string, string[]>> {
  const rendered = new Map<string, string[]>();
  for (const [folder, own] of groupBy(paths, (path) => foldersAbove(path).find((above) => folders.has(above)))) {
    if (folder === undefined) continue;
    const nameOf = (path: string): string => pathFrom(folder, path);
    const isCore = (path: string): boolean => nameOf(path).startsWith("templates/") || nameOf(path) === VALUES_FILE;
    const others = own.filter((path) => !isCore(path) && !NEVER_RENDERED.test(nameOf(path)));
    const embedded =
      others.length > 0 && (await readsFiles(tree, folder)) ? await namedByTemplates(tree, folder, others) : [];
    const files = [...own.filter(isCore), ...embedded];
    if (files.length > 0) rendered.set(folder, files);
  }
  return rendered;
}

/** Those whose name, or whose first folder in the chart, stands in a string of a template or of the defaults. */
async function namedByTemplates(tree: Tree, folder: string, paths: readonly string[]): Promise<string[]> {
  const texts = await tree.texts(coreFilesOf(tree, folder));
  const named = new Set(texts.flatMap((text) => text.match(/(?<=["' ])[\w.-]{1,100}(?:\/|\.ya?ml)/g) ?? []));
  return paths.filter((path) => named.has(/^[^/]*\/?/.exec(pathFrom(folder, path))?.[0] ?? ""));
}

/** The repository's own charts that contain Ray: each release of one, or else its defaults. */
export async function findCharts(
  tree: Tree,
  releases: readonly HelmRelease[],
  gapBetween: PolicyGap,
): Promise<{ targets: Target[]; claimed: string[] }> {
  const folders = new Set((await tree.withTrait("chart")).map(folderOf));
  if (folders.size === 0) return { targets: [], claimed: [] };
  const rayPaths = await tree.withTrait("ray", "yunikorn-pod");
  const rayFiles = await renderedRayFiles(tree, folders, rayPaths);
  const withRay = new Set(rayPaths);
  const releasesOf = groupBy(releases, ({ chart }) => ("folder" in chart ? chart.folder : undefined));

  await tree.read(
    [...folders].flatMap((folder) => [CHART_FILE, REQUIREMENTS_FILE].map((name) => inFolder(folder, name))),
  );
  const all = rayFiles.size > 0 ? await Promise.all([...folders].map((folder) => readChart(tree, folder))) : [];
  const hides = (user: string, folder: string): boolean => gapBetween(user, inFolder(folder, CHART_FILE)) === "ignored";
  const subcharts = new Set(
    all.flatMap(({ folder: parent, dependencies }) =>
      dependencies.flatMap(({ folder }) =>
        folder === undefined || hides(inFolder(parent, CHART_FILE), folder) ? [] : folder,
      ),
    ),
  );

  const ofOverlays = new Set(rayFiles.size > 0 ? await usedByHelmCharts(tree) : []);

  const targets: Target[] = [];
  const rayCharts: Chart[] = [];
  for (const folder of folders) {
    const own = releasesOf.get(folder) ?? [];
    if (rayFiles.size === 0 && own.length === 0) continue;
    const family = await withSubcharts(tree, folder);
    const containsRay = family.some((chart) => rayFiles.has(chart.folder));
    // A generic chart renders whatever objects its values hold.
    const wanted = own.filter(({ inputs }) => containsRay || inputs.some((path) => withRay.has(path)));
    const [chart] = family;
    if (!chart || chart.metadata.type === "library" || (!containsRay && wanted.length === 0)) continue;
    const inputs = await inputsOf(tree, family);
    targets.push(...wanted.map((release) => ownChartTarget(release, folder, inputs, true)));
    if (
      own.every(({ root }) => containsRay && hides(root, folder)) &&
      !subcharts.has(folder) &&
      !ofOverlays.has(folder)
    )
      targets.push(
        ownChartTarget(plainRelease(startOf(inFolder(folder, CHART_FILE)), { folder }), folder, inputs, false),
      );
    if (containsRay) rayCharts.push(chart);
  }

  const named = new Set([...releases.flatMap(({ inputs }) => inputs), ...ofOverlays]);
  const unclaimed = await unclaimedChartValues(tree, rayCharts, folders, named);
  return {
    targets: [...targets, ...unclaimed],
    claimed: [...[...folders].map((folder) => inFolder(folder, "templates/")), ...[...rayFiles.values()].flat()],
  };
}
