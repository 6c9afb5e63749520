// Kueue's configuration file: on its own, in a ConfigMap, or in its chart's values.
import type { Place } from "../../data/place.js";
import { childOf, isMap, type Path, type Value } from "../../data/value.js";
import { YamlDocument } from "../../yaml/document.js";
import type { OperatorSettings } from "./settle.js";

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
