// The repository's charts, and which of them hold which.
import { getOrCreate, groupBy } from "../../data/collections.js";
import { isMap, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { fileFaultOf, invalidYaml, type Unchecked } from "../../repo/diagnostics.js";
import type { Node } from "../../repo/node.js";
import { folderOf, inFolder, lastPartOf, resolveInTree } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import { perTree, type Tree } from "../../repo/tree.js";
import type { Values } from "../deployers.js";
import { fileValues, noValues } from "../values/layers.js";

export const CHART_FILE = "Chart.yaml";
export const VALUES_FILE = "values.yaml";
export const SCHEMA_FILE = "values.schema.json";
/** Where charts of `apiVersion: v1` list their dependencies. */
export const REQUIREMENTS_FILE = "requirements.yaml";

export const CHART_VERSION = /^v?\d+(?:\.\d+){0,2}(?:[-+][\w.+-]+)?$/;

export interface Dependency {
  name: string;
  /** Its key in the parent's values: the alias, or else the name. */
  key: string;
  /** Undefined for a chart that is under `charts/` without being listed. */
  declared?: Node;
  /** Where it is unpacked in the tree. */
  folder?: string;
  archive?: string;
}

export interface Chart {
  folder: string;
  name: string;
  metadata: ValueMap;
  dependencies: Dependency[];
}

async function metadataOf(tree: Tree, folder: string): Promise<{ name: string; metadata: ValueMap }> {
  const metadata = await tree.node(inFolder(folder, CHART_FILE));
  return {
    name: metadata.at("name").string ?? lastPartOf(folder),
    metadata: isMap(metadata.value) ? metadata.value : {},
  };
}

const chartsOf = perTree(() => new Map<string, Promise<Chart>>());

export function readChart(tree: Tree, folder: string): Promise<Chart> {
  return getOrCreate(chartsOf(tree), folder, () => parseChart(tree, folder));
}

async function parseChart(tree: Tree, folder: string): Promise<Chart> {
  const { name, metadata } = await metadataOf(tree, folder);
  const home = inFolder(folder, "charts");
  const vendored = tree.under(home);
  const archives = vendored.filter((path) => folderOf(path) === home && path.endsWith(".tgz"));
  const unpacked = await Promise.all(
    vendored
      .filter((path) => lastPartOf(path) === CHART_FILE && folderOf(folderOf(path)) === home)
      .map(async (path) => ({ name: (await metadataOf(tree, folderOf(path))).name, folder: folderOf(path) })),
  );
  const unpackedByName = groupBy(unpacked, (chart) => chart.name);
  const archivesByName = groupBy(archives, (path) => lastPartOf(path).replace(/(?:-v?\d+\.\d.*)?\.tgz$/, ""));

  const file =
    (await tree.yaml(inFolder(folder, REQUIREMENTS_FILE))) ?? (await tree.yaml(inFolder(folder, CHART_FILE)));
  const dependencies = (file?.node.at("dependencies").items ?? []).flatMap((entry): Dependency[] => {
    const own = entry.at("name").string;
    if (own === undefined) return [];
    const reference = /^file:\/\/(.*)/.exec(entry.at("repository").string ?? "")?.[1];
    const linked = reference === undefined ? undefined : resolveInTree(folder, reference);
    const isLinked = linked !== undefined && tree.has(inFolder(linked, CHART_FILE));
    const found = {
      folder: isLinked ? linked : unpackedByName.get(own)?.[0].folder,
      archive: archivesByName.get(own)?.[0],
    };
    return [{ name: own, key: entry.at("alias").string ?? own, declared: entry, ...found }];
  });
  const listed = new Set(dependencies.map((dependency) => dependency.name));
  const unlisted = [...unpacked, ...[...archivesByName].map(([own, [archive]]) => ({ name: own, archive }))]
    .filter((chart) => !listed.has(chart.name))
    .map((chart) => ({ ...chart, key: chart.name }));
  return { folder, name, metadata, dependencies: [...dependencies, ...unlisted] };
}

/** Why Helm cannot load a chart. Helm is given a rewritten `Chart.yaml`, so it cannot say so itself. */
export async function chartFaultOf(tree: Tree, path: string): Promise<Unchecked | undefined> {
  const file = await tree.yaml(path);
  if (!file) return undefined;
  const { first, node } = file;
  const fault = first?.error ? invalidYaml(path, first, first.error) : fileFaultOf(file);
  const lacking = ["name", "version"].find((key) => node.at(key).text === undefined);
  const { text: version = "", place } = node.at("version");
  if (
    !fault &&
    lacking === undefined &&
    /^v?\d/.test(version) &&
    !CHART_VERSION.test(version) &&
    !isPlaceholder(version)
  ) {
    const reason = `${code(version)} is not a semantic version, so Helm cannot load the chart. Write it like \`1.2.3\``;
    return { place, reason, fault: { rule: "helm/broken-template", offending: version } };
  }
  if (fault || lacking === undefined) return fault;
  return {
    place: node.place,
    reason: `the chart has no \`${lacking}\`, so Helm cannot load it. Add one`,
    fault: { rule: "helm/broken-template", offending: lacking },
  };
}

export async function ownValuesOf(tree: Tree, folder: string): Promise<Values> {
  const path = inFolder(folder, VALUES_FILE);
  return tree.has(path) ? fileValues(tree, path) : noValues();
}

/** A chart, then the charts in the tree that it depends on at any depth, each once. */
export async function withSubcharts(tree: Tree, folder: string): Promise<Chart[]> {
  const [folders, charts] = [new Set([folder]), [] as Chart[]];
  for (const next of folders) {
    const chart = await readChart(tree, next);
    charts.push(chart);
    for (const dependency of chart.dependencies) if (dependency.folder !== undefined) folders.add(dependency.folder);
  }
  return charts;
}

/** A chart's defaults and templates. */
export function coreFilesOf(tree: Tree, folder: string): string[] {
  return [inFolder(folder, VALUES_FILE), ...tree.under(inFolder(folder, "templates"))];
}

/** The files outside `templates/` are only worth reading for a chart whose templates ask for files. */
export async function readsFiles(tree: Tree, folder: string): Promise<boolean> {
  return (await tree.texts(coreFilesOf(tree, folder))).some((text) => text.includes(".Files"));
}

/** The files and folders that a rendering of these charts reads. */
export async function inputsOf(tree: Tree, family: readonly Chart[]): Promise<string[]> {
  const own = [CHART_FILE, VALUES_FILE, SCHEMA_FILE, REQUIREMENTS_FILE, ".helmignore", "templates/", "charts/"];
  const inputs = await Promise.all(
    family.map(async ({ folder }) =>
      ((await readsFiles(tree, folder)) ? [""] : own).map((name) => inFolder(folder, name)),
    ),
  );
  return inputs.flat();
}
