// A chart in the repository: one that depends on a component's, or a copy of a component's own.
import { posix } from "node:path";
import { valueAt } from "../../data/value.js";
import type { Values } from "../deployers.js";
import { combineValues, layersUnder, mergeLayers, noValues } from "../values/index.js";
import { releasePins, valuesFile, type WrittenVersion } from "./release.js";
import { type Field, firstObjectIn, type PinCandidate, type Search } from "./search.js";
import { publishedChart, versionOf } from "./upstream.js";

const MAX_VALUES_FILES = 20;

/** Only the files that name a component are looked at. */
export function isLocalChart({ files }: Search, folder: string): boolean {
  const path = posix.join(folder, "Chart.yaml");
  return files.some((file) => file.path === path);
}

async function dependencyVersion({ tree }: Search, folder: string, dependency: Field): Promise<WrittenVersion> {
  const [name, version] = [dependency.at("name"), dependency.at("version")];
  // The number of a chart that the team keeps itself is the team's own.
  if (dependency.at("repository").text?.startsWith("file:")) return { text: undefined, place: name.place };
  if (versionOf(version.text)) return version;
  const lock = await firstObjectIn(tree, posix.join(folder, "Chart.lock"));
  const locked = lock?.at("dependencies").items.find((item) => item.at("name").text === name.text);
  return locked?.at("version") ?? version;
}

function isSwitchedOff(dependency: Field, { layers }: Values): boolean {
  const merged = mergeLayers(layers);
  const states = (dependency.at("condition").text ?? "")
    .split(",")
    .map((path) => valueAt(merged, path.trim().split(".")));
  return states.find((state) => typeof state === "boolean") === false;
}

/** @param overrides What a release sets over the chart's own `values.yaml`. */
export async function localChartPins(search: Search, folder: string, overrides: Values): Promise<PinCandidate[]> {
  const path = posix.join(folder, "Chart.yaml");
  const chart = await firstObjectIn(search.tree, path);
  if (!chart) return [];
  const dependencies = chart.at("dependencies").items.flatMap((dependency) => {
    const component = publishedChart(dependency.at("name").text)?.component;
    return component ? [{ dependency, component }] : [];
  });
  const own = publishedChart(chart.at("name").text)?.component;
  if (dependencies.length === 0 && !own) return [];

  search.claimed.add(path);
  const defaults = posix.join(folder, "values.yaml");
  const values = combineValues([
    search.tree.has(defaults) ? await valuesFile(search, defaults) : noValues(),
    overrides,
  ]);
  if (own && dependencies.length === 0) {
    // A chart of this name may hold only queues or clusters. A copy of upstream's names its image in its values.
    const imagePath = own === "kueue" ? ["controllerManager", "manager", "image"] : ["image"];
    if (valueAt(mergeLayers(values.layers), imagePath) === undefined) return [];
    const version = own === "kueue" ? chart.at("appVersion") : { text: undefined, place: chart.at("name").place };
    return releasePins(own, version, values);
  }
  const pins: PinCandidate[] = [];
  for (const { dependency, component } of dependencies) {
    if (isSwitchedOff(dependency, values)) continue;
    const layers = layersUnder(values.layers, dependency.at("alias").text ?? dependency.at("name").text ?? "");
    pins.push(...releasePins(component, await dependencyVersion(search, folder, dependency), { ...values, layers }));
  }
  return pins;
}

/** Where nothing says which values a chart is deployed with, each values file beside it may be the one. */
export async function unclaimedChartPins(search: Search): Promise<PinCandidate[]> {
  const { tree, files, claimed } = search;
  const pins: PinCandidate[] = [];
  for (const { path } of files.filter(
    (file) => posix.basename(file.path) === "Chart.yaml" && !claimed.has(file.path),
  )) {
    const folder = posix.dirname(path);
    pins.push(...(await localChartPins(search, folder, noValues())));
    if (!claimed.has(path)) continue;
    const others = tree
      .under(folder)
      .filter((other) => /^values(?:[-._/][^/]+)\.ya?ml$/.test(posix.relative(folder, other)))
      .slice(0, MAX_VALUES_FILES);
    await tree.read(others);
    for (const other of others) pins.push(...(await localChartPins(search, folder, await valuesFile(search, other))));
  }
  return pins;
}
