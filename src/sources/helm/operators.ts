// The releases of the operators' charts that the repository's own charts and values files make.
import { posix } from "node:path";
import { startOf } from "../../data/place.js";
import { valueAt } from "../../data/value.js";
import { folderOf, inFolder } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { declarationsIn, installerFiles } from "../declarations.js";
import { type HelmRelease, plainRelease } from "../deployers.js";
import { componentOfImage, IMAGE_PATHS, NAMES_A_COMPONENT, publishedChart, versionOfTag } from "../pins/upstream.js";
import { combineValues, fileValues } from "../values/layers.js";
import { mergeLayers } from "../values/merge.js";
import { CHART_FILE, ownValuesOf, VALUES_FILE } from "./charts.js";
import { dependencyReleases } from "./dependencies.js";

const MAX_VALUES_FILES = 20;

/** Each values file next to a chart that no release reads may be the one that it is deployed with. */
function possibleReleases(tree: Tree, folder: string, releases: readonly HelmRelease[]): HelmRelease[] {
  const known = releases.filter(({ chart }) => "folder" in chart && chart.folder === folder);
  const release = plainRelease(startOf(inFolder(folder, CHART_FILE)), { folder });
  const withValues = tree
    .under(folder)
    .filter((path) => /^values(?:[-._/][^/]+)\.ya?ml$/.test(posix.relative(folder, path)))
    .filter((path) => !known.some(({ inputs }) => inputs.includes(path)))
    .slice(0, MAX_VALUES_FILES)
    .map((path) => ({ ...release, inputs: [path], values: () => fileValues(tree, path) }));
  return known.length > 0 ? withValues : [release, ...withValues];
}

/** A release of a copy of an operator's own chart. */
async function ofCopy(release: HelmRelease, folder: string, tree: Tree): Promise<HelmRelease[]> {
  const metadata = await tree.node(inFolder(folder, CHART_FILE));
  const component = publishedChart(metadata.at("name").text)?.component;
  const isWrapper = metadata.at("dependencies").items.some((item) => publishedChart(item.at("name").text));
  if (!component || isWrapper) return [];
  const values = combineValues([await ownValuesOf(tree, folder), await release.values(tree)]);
  // A chart of this name may contain only queues or clusters. A copy of upstream's names its image in its values.
  if (valueAt(mergeLayers(values.layers), IMAGE_PATHS[component]) === undefined) return [];
  const { text, place } = metadata.at(component === "kueue" ? "appVersion" : "name");
  const chart = { component, version: component === "kueue" ? text : undefined, place };
  const inputs = [inFolder(folder, VALUES_FILE), ...release.inputs];
  return [{ ...release, chart, inputs, values: () => Promise.resolve(values) }];
}

/** Values that no release reads, and that name an operator's image with its version. */
async function ofUnclaimedValues(tree: Tree, claimed: ReadonlySet<string>): Promise<HelmRelease[]> {
  const files = (await installerFiles(tree)).filter(({ path }) => !claimed.has(path));
  return declarationsIn(files, /^image:/m, NAMES_A_COMPONENT).flatMap((own): HelmRelease[] => {
    const repository = own.at("image", "repository");
    const component = componentOfImage(repository.text);
    if (!component || !versionOfTag(component, own.at(...IMAGE_PATHS[component], "tag").string)) return [];
    const release = plainRelease(repository.place, { component, place: repository.place });
    return [{ ...release, values: () => own.valuesIn(tree, (current) => current.valuesAt(current)) }];
  });
}

/** Those of `releases` that install an operator, and those that do so through a chart in the repository. */
export async function operatorReleases(
  tree: Tree,
  releases: readonly HelmRelease[],
  catalog: ChartCatalog,
): Promise<HelmRelease[]> {
  const ofFolders = releases.filter(({ chart }) => "folder" in chart);
  const named = (await tree.yamlWithTrait("chart")).filter(({ text }) => NAMES_A_COMPONENT.test(text));
  const folders = new Set(named.map(({ path }) => folderOf(path)));
  const local = [...ofFolders, ...[...folders].flatMap((own) => possibleReleases(tree, own, ofFolders))];
  const copies = local.flatMap((release) =>
    "folder" in release.chart && folders.has(release.chart.folder) ? ofCopy(release, release.chart.folder, tree) : [],
  );
  const found = [
    ...releases.filter(({ chart }) => "component" in chart),
    ...(await dependencyReleases(tree, local, catalog, "operators")),
    ...(await Promise.all(copies)).flat(),
  ];
  return [...found, ...(await ofUnclaimedValues(tree, new Set(found.flatMap(({ inputs }) => inputs))))];
}
