// A release of a component's own chart, whichever tool makes it.
import type { Place } from "../../data/place.js";
import { childOf, type Path, stringAt, Unknown, type Value, valueAt } from "../../data/value.js";
import { Version } from "../../model/formats/version.js";
import type { Component } from "../../model/releases.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import type { Values } from "../deployers.js";
import { assignedLayer, parseAssignedValue, parseValuePath } from "../values/assignments.js";
import { combineValues, fileValues, inlineValues, mergeLayers, noValues, writerOf } from "../values/index.js";
import { amended, type OperatorSettings } from "./flags.js";
import { kueueSettings } from "./kueue-config.js";
import { type Field, LARGEST_PARSED, type PinCandidate, type Search } from "./search.js";
import { publishedChart, versionOf, versionOfTag } from "./upstream.js";

export interface WrittenVersion {
  readonly text: string | undefined;
  readonly place: Place;
}

const TAG_PATHS: Record<Component, Path> = {
  kuberay: ["image", "tag"],
  kueue: ["controllerManager", "manager", "image", "tag"],
  yunikorn: ["image", "tag"],
};
const KUEUE_CONFIG = ["managerConfig", "controllerManagerConfigYaml"];
/** The chart in Kueue's repository kept this number through many releases. */
const UNNUMBERED_KUEUE_CHART = "0.1.0";

export const hiddenValues = (): Values => ({ ...noValues(), incomplete: true });

export function writtenValues(field: Field): Values {
  const values = field.value === undefined ? noValues() : inlineValues(field.value, field.origin);
  return field.isTemplate ? { ...values, incomplete: true } : values;
}

export async function valuesFile({ tree, claimed }: Search, path: string): Promise<Values> {
  claimed.add(path);
  const text = await tree.text(path);
  return text === undefined || text.length > LARGEST_PARSED ? hiddenValues() : fileValues(tree, path);
}

export interface Parameter {
  name: string | undefined;
  value: Value | undefined;
  origin: WrittenOrigin;
}

export function parametersIn(list: Field): Parameter[] {
  return list.items.map((item) => ({
    name: item.at("name").text,
    value: item.at("value").value,
    origin: item.at("value").origin,
  }));
}

/** As with Helm's `--set`. */
export function withParameters(values: Values, parameters: readonly Parameter[]): Values {
  const assignments = parameters.flatMap(({ name = "", value = new Unknown(), origin }) => {
    const path = parseValuePath(name);
    return path ? [{ path, value: typeof value === "string" ? parseAssignedValue(value) : value, origin }] : [];
  });
  const incomplete = assignments.length < parameters.length;
  return combineValues([values, { ...noValues(), layers: assignedLayer(assignments, values.layers), incomplete }]);
}

function listedGates(list: Value | undefined, place: () => Place): OperatorSettings {
  if (!Array.isArray(list)) return list instanceof Unknown ? { incomplete: true } : {};
  const states = list.flatMap((gate) => {
    const [name, enabled] = [stringAt(gate, ["name"]), childOf(gate, "enabled")];
    return name !== undefined && typeof enabled === "boolean" ? [[name, enabled] as const] : [];
  });
  return {
    ...(states.length > 0 && { featureGates: { value: Object.fromEntries(states), place: place() } }),
    ...(states.length < list.length && { incomplete: true }),
  };
}

function settingsOf(component: Component, values: Value, placeOf: (path: Path) => Place): OperatorSettings {
  const gatesAt = (...path: Path): OperatorSettings => listedGates(valueAt(values, path), () => placeOf(path));
  if (component === "yunikorn") return {};
  if (component === "kueue") {
    const config = kueueSettings(valueAt(values, KUEUE_CONFIG), (path) => placeOf([...KUEUE_CONFIG, ...path]));
    return amended(config, gatesAt("controllerManager", "featureGates"));
  }
  const name = stringAt(values, ["batchScheduler", "name"]);
  const batchScheduler = name
    ? { value: name, place: placeOf(["batchScheduler", "name"]) }
    : valueAt(values, ["batchScheduler", "enabled"]) === true
      ? { value: "volcano", place: placeOf(["batchScheduler", "enabled"]) }
      : undefined;
  return amended(gatesAt("featureGates"), { batchScheduler });
}

/** The CRDs come from the chart or base and the operator from the image, so where their minors differ, both count. */
export function withImage(pin: PinCandidate, version: string | undefined, place: () => Place): PinCandidate[] {
  if (version === undefined || version === pin.version) return [pin];
  const image = { ...pin, version, place: place() };
  return pin.version === undefined || Version.parse(pin.version)?.minorOnly === Version.parse(version)?.minorOnly
    ? [image]
    : [pin, image];
}

/** @param version Where the chart's version is written, or else the line that names the chart. */
export function releasePins(component: Component, version: WrittenVersion, values: Values): PinCandidate[] {
  const layers = values.layers.filter(({ value }) => !Object.hasOwn(value, Unknown.KEY));
  const merged = mergeLayers(layers);
  const placeOf = (path: Path): Place => writerOf(layers, path)?.layer.origin.locate(path).place ?? version.place;
  const incomplete = values.incomplete === true || values.unchecked.length > 0 || layers.length < values.layers.length;
  const number = versionOf(version.text);
  const pin = amended<PinCandidate>(
    {
      component,
      version: component === "kueue" && number === UNNUMBERED_KUEUE_CHART ? undefined : number,
      place: version.place,
      ...settingsOf(component, merged, placeOf),
    },
    { incomplete },
  );
  const tagPath = TAG_PATHS[component];
  return withImage(pin, versionOfTag(component, stringAt(merged, tagPath)), () => placeOf(tagPath));
}

/** Nothing for another chart, whose values are then never read. */
export async function chartPins(
  chart: WrittenVersion,
  version: WrittenVersion | undefined,
  values: () => Values | Promise<Values>,
): Promise<PinCandidate[]> {
  const published = publishedChart(chart.text);
  if (!published) return [];
  const stated = published.version === undefined && version?.text !== undefined;
  return releasePins(
    published.component,
    stated ? version : { text: published.version, place: chart.place },
    await values(),
  );
}
