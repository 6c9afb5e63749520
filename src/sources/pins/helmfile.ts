import type { Values } from "../deployers.js";
import { combineValues } from "../values/index.js";
import { isLocalChart, localChartPins } from "./chart.js";
import { chartPins, hiddenValues, parametersIn, valuesFile, withParameters, writtenValues } from "./release.js";
import { beside, type Field, objectsLike, type PinCandidate, type Search } from "./search.js";

const KEYS_THAT_HIDE_VALUES = ["secrets", "inherit", "valuesTemplate", "setTemplate"];

async function valuesOf(search: Search, release: Field): Promise<Values> {
  const all = KEYS_THAT_HIDE_VALUES.some((key) => release.at(key).value !== undefined) ? [hiddenValues()] : [];
  for (const item of release.at("values").items)
    all.push(
      item.text === undefined ? writtenValues(item) : await valuesFile(search, beside(release.file.path, item.text)),
    );
  return withParameters(combineValues(all), parametersIn(release.at("set")));
}

export async function helmfilePins(search: Search): Promise<PinCandidate[]> {
  const pins: PinCandidate[] = [];
  for (const release of objectsLike(search, /^releases:/m).flatMap((helmfile) => helmfile.at("releases").items)) {
    const chart = release.at("chart");
    if (chart.text === undefined || release.at("installed").value === false) continue;
    const folder = beside(release.file.path, chart.text);
    pins.push(
      ...(isLocalChart(search, folder)
        ? await localChartPins(search, folder, await valuesOf(search, release))
        : await chartPins(chart, release.at("version"), () => valuesOf(search, release))),
    );
  }
  return pins;
}
