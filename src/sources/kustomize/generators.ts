// What makes objects in a kustomization: ConfigMaps, Secrets and charts.
import { isMap, stringAt, Unknown, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Delivery } from "../../model/environment.js";
import { inFolder, isRemote, lastPartOf, resolveInTree } from "../../repo/paths.js";
import type { HelmRelease, Values } from "../deployers.js";
import { quoted } from "../sandbox/run.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { combineValues, fileValues, inlineValues, uncheckedValues } from "../values/index.js";
import type { ChartRenderer } from "./index.js";
import { child, items, type LayerReader, textOf } from "./layer-reader.js";
import type { Written } from "./model.js";
import { chartFolderOf, sourceOfFile } from "./references.js";
import { inlineOrFile } from "./steps.js";

const GENERATOR_KEYS = ["name", "namespace", "behavior", "literals", "options", "type"];
const BUILT_IN = new Map([
  ["ConfigMapGenerator", "configMapGenerator"],
  ["SecretGenerator", "secretGenerator"],
]);

/** Secrets and settings are often kept out of Git, and no rule reads them. */
async function dataFile(reader: LayerReader, entry: Written, reference: string): Promise<string> {
  const path = resolveInTree(reader.folder, reference);
  const [content] = path === undefined ? [] : await reader.tree.read([path]);
  reader.plan.isPartial ||= content === null || content === undefined;
  return reader.write(content ?? "", entry);
}

async function generator(reader: LayerReader, entry: Written, handled: string[] = []): Promise<ValueMap> {
  const [files, envs]: [string[], string[]] = [[], []];
  for (const file of items(entry, "files")) {
    const text = textOf(file) ?? "";
    const key = text.includes("=") ? text.slice(0, text.indexOf("=")) : lastPartOf(text);
    files.push(`${key}=${await dataFile(reader, file, sourceOfFile(text))}`);
  }
  for (const env of [...items(entry, "envs"), child(entry, "env")].filter(textOf))
    envs.push(await dataFile(reader, env, textOf(env) ?? ""));
  return { ...reader.only(entry, GENERATOR_KEYS, ["files", "envs", "env", ...handled]), files, envs };
}

/** The kustomization's `configMapGenerator` and `secretGenerator`, with those that `generators` configures. */
export async function readGenerators(reader: LayerReader, kustomization: Written): Promise<ValueMap> {
  const lists: Record<string, ValueMap[]> = {};
  for (const key of BUILT_IN.values())
    for (const entry of items(kustomization, key)) (lists[key] ??= []).push(await generator(reader, entry));
  for (const entry of items(kustomization, "generators")) {
    for (const config of await inlineOrFile(reader, entry, true)) {
      const kind = stringAt(config.value, ["kind"]) ?? "";
      const key = stringAt(config.value, ["apiVersion"]) === "builtin" ? BUILT_IN.get(kind) : undefined;
      if (key === undefined) {
        reader.refuse(entry, `what the generator ${code(kind)} makes is unknown, as plugins are never run`, true);
        continue;
      }
      const named = reader.only(child(config, "metadata"), ["name", "namespace"], ["labels", "annotations"]);
      (lists[key] ??= []).push({ ...named, ...(await generator(reader, config, ["apiVersion", "kind", "metadata"])) });
    }
  }
  return lists;
}

async function valuesOf({ tree, folder }: LayerReader, entry: Written): Promise<Values> {
  const fromFile = async (named: Written): Promise<Values> => {
    const [reference, { place }] = [textOf(named) ?? "", named.origin.locate([])];
    const path = resolveInTree(folder, reference);
    if (path !== undefined) return fileValues(tree, path, place);
    return uncheckedValues({
      place,
      reason: `the values file ${quoted(reference)} ${isRemote(reference) ? "is remote, and nothing is fetched" : "lies outside the repository"}`,
    });
  };
  const inline = child(entry, "valuesInline");
  const own = isMap(inline.value) ? [inlineValues(inline.value, inline.origin)] : [];
  const file = await Promise.all([child(entry, "valuesFile")].filter(textOf).map(fromFile));
  const merge = textOf(child(entry, "valuesMerge"));
  const main = merge === "merge" ? [...own, ...file] : merge === "replace" && own.length > 0 ? own : [...file, ...own];
  return combineValues([...main, ...(await Promise.all(items(entry, "additionalValuesFiles").map(fromFile)))]);
}

export interface ChartContext {
  renderChart: ChartRenderer;
  delivery?: Delivery;
}

/** An entry of `helmCharts`. kustomize is never allowed to run helm, which would download the chart. */
export async function readChartEntry(
  reader: LayerReader,
  kustomization: Written,
  entry: Written,
  { renderChart, delivery }: ChartContext,
): Promise<Loaded> {
  const { tree } = reader;
  const folder = resolveInTree(reader.folder, chartFolderOf(kustomization.value, entry.value));
  const isOwn = folder !== undefined && tree.has(inFolder(folder, "Chart.yaml"));
  const [version, releaseName, { place }] = [
    child(entry, "version").value,
    child(entry, "releaseName"),
    entry.origin.locate(["name"]),
  ];
  const release: HelmRelease = {
    id: place.file,
    root: place.file,
    place,
    chart: isOwn
      ? { folder }
      : { name: textOf(child(entry, "name")) ?? "", version: typeof version === "string" ? version : undefined },
    name: textOf(releaseName) ?? new Unknown(),
    namePlace: releaseName.origin.locate([]).place,
    namespace: textOf(child(entry, "namespace")),
    delivery,
    inputs: [],
    values: () => valuesOf(reader, entry),
  };
  if (!isOwn) return renderChart(release, tree);
  const holdsRay = (await tree.withTrait("ray")).some((path) => path.startsWith(inFolder(folder, "")));
  return holdsRay ? (await import("../helm/load.js")).loadChart(tree, folder, release, true) : nothingLoaded();
}
