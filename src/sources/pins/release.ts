// A release of a component's own chart, whichever tool makes it.
import type { Place } from "../../data/place.js";
import { childOf, type Path, stringAt, Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import type { Component } from "../../model/releases.js";
import type { Tree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import { mergeLayers, writerOf } from "../values/merge.js";
import { kueueSettings } from "./kueue-config.js";
import { amended, type OperatorSettings, type PinCandidate, withAmendment } from "./settle.js";
import { IMAGE_PATHS, versionOf, versionOfTag } from "./upstream.js";

const KUEUE_CONFIG = ["managerConfig", "controllerManagerConfigYaml"];
const GATE_PATHS: Path[] = [["featureGates"], ["controllerManager", "featureGates"], ["managerConfig"]];
/** The chart in Kueue's repository kept this number through many releases. */
const UNNUMBERED_KUEUE_CHART = "0.1.0";

function listedGates(list: Value | undefined, place: () => Place): OperatorSettings {
  if (!Array.isArray(list)) return list instanceof Unknown ? { incomplete: true } : {};
  const states = list.flatMap((gate) => {
    const [name, enabled] = [stringAt(gate, ["name"]), childOf(gate, "enabled")];
    // The chart prints the state, so text does as well as a boolean.
    const isOn = enabled === true || enabled === "true";
    return name !== undefined && (isOn || enabled === false || enabled === "false") ? [[name, isOn] as const] : [];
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

function watchedBy({ namespace }: HelmRelease, values: ValueMap, placeOf: (path: Path) => Place): OperatorSettings {
  const { watchNamespace: written = null, singleNamespaceInstall } = values;
  const names = (Array.isArray(written) ? written : [written]).filter((name) => name !== null && name !== "");
  const value = names.flatMap((name) => (typeof name === "string" ? name.split(",") : "<unknown>"));
  if (value.length > 0) return { watches: { value, place: placeOf(["watchNamespace"]) } };
  return singleNamespaceInstall === true
    ? { watches: { value: [namespace ?? "<unknown>"], place: placeOf(["singleNamespaceInstall"]) } }
    : {};
}

/** None for a release of another chart. */
export async function releasePins(release: HelmRelease, tree: Tree): Promise<PinCandidate[]> {
  const { chart, evidence, isScripted } = release;
  if (!("component" in chart)) return [];
  const { component, place, amendment } = chart;
  const values = await release.values(tree);
  if (values.isDisabled) return [];
  const layers = values.layers.filter(({ value }) => !Object.hasOwn(value, Unknown.KEY));
  const merged = mergeLayers(layers);
  const placeOf = (path: Path): Place => writerOf(layers, path)?.layer.origin.locate(path).place ?? place;
  // Which objects a patch selects is only approximated, so a gate that it switches must not block.
  const isPatched = layers.some(({ value, isPatch }) => isPatch && GATE_PATHS.some((path) => valueAt(value, path)));
  const isUnread = values.unchecked.length > 0 || layers.length < values.layers.length;
  const incomplete = isPatched || isUnread || values.incomplete === true || values.isUncertain === true;
  const number = versionOf(chart.version);
  const version = component === "kueue" && number === UNNUMBERED_KUEUE_CHART ? undefined : number;
  const pin = amended(
    {
      component,
      version,
      place,
      evidence,
      home: release.root,
      destination: release.delivery?.destination,
      ...(isScripted && { isScripted }),
      ...settingsOf(component, merged, placeOf),
      ...(component === "kuberay" && { namespace: release.namespace, ...watchedBy(release, merged, placeOf) }),
    },
    { incomplete },
  );
  const tagPath = [...IMAGE_PATHS[component], "tag"];
  const pins = withAmendment(pin, {
    version: versionOfTag(component, stringAt(merged, tagPath)),
    place: placeOf(tagPath),
  });
  return amendment ? pins.flatMap((own) => withAmendment(own, amendment)) : pins;
}
