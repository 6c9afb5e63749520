// Kueue's configuration file: on its own, in a ConfigMap, or in its chart's values.
import type { Place } from "../../data/place.js";
import { childOf, isMap, type Path, type Value } from "../../data/value.js";
import { YamlDocument } from "../../yaml/document.js";
import type { OperatorSettings } from "./flags.js";
import { objectsLike, type PinCandidate, type Search } from "./search.js";

export function kueueSettings(written: Value | undefined, placeOf: (path: Path) => Place): OperatorSettings {
  const config = typeof written === "string" ? new YamlDocument(written).value : written;
  const [manages, gates] = [childOf(config, "manageJobsWithoutQueueName"), childOf(config, "featureGates")];
  const states = Object.entries(isMap(gates) ? gates : {}).flatMap(([name, state]) =>
    typeof state === "boolean" ? [[name, state] as const] : [],
  );
  return {
    ...(typeof manages === "boolean" && {
      manageJobsWithoutQueueName: { value: manages, place: placeOf(["manageJobsWithoutQueueName"]) },
    }),
    ...(states.length > 0 && { featureGates: { value: Object.fromEntries(states), place: placeOf(["featureGates"]) } }),
    ...(written !== undefined && !isMap(config) && { incomplete: true }),
  };
}

export function kueueConfigPins(search: Search): PinCandidate[] {
  return objectsLike(search, /config\.kueue\.x-k8s\.io\//).flatMap((object): PinCandidate[] => {
    const kind = object.at("kind").text;
    if (kind !== "Configuration" && kind !== "ConfigMap") return [];
    const config = kind === "ConfigMap" ? object.at("data", "controller_manager_config.yaml") : object;
    const settings = kueueSettings(config.value, (path) => config.at(...path).place);
    return Object.keys(settings).length > 0
      ? [{ component: "kueue", role: "amendment", place: config.place, ...settings }]
      : [];
  });
}
