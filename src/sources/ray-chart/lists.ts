// The template prints most lists level with their key, where only a list is still that key's value.
import { isMap, type Path, Unknown, type Value } from "../../data/value.js";
import type { Version } from "../../model/formats/version.js";
import type { Role } from "./keys.js";
import { keyName, type Rendering, valueFix } from "./rendering.js";

const LEVEL_IN_ALL_GROUPS = ["initContainers", "command", "args", "envFrom", "ports", "topologySpreadConstraints"];
const LEVEL_IN_WORKERS = ["imagePullSecrets", "volumes", "tolerations"];

export function isPrintedLevel(name: string, role: Role, version: Version): boolean {
  if (name === "volumeMounts") return true;
  const isListed = LEVEL_IN_ALL_GROUPS.includes(name) || (role !== "head" && LEVEL_IN_WORKERS.includes(name));
  return isListed && version.atLeast("1.4");
}

function itemOf(name: Path[number] | undefined, value: Value): Value | undefined {
  if (name === "command" || name === "args") return typeof value === "string" && !/\s/.test(value) ? value : undefined;
  if (name === "imagePullSecrets" && typeof value === "string") return { name: value };
  return isMap(value) ? value : undefined;
}

/** The field's value, given one that is set. Text of several lines is printed as a block, which stays with its key. */
export function levelList(rendering: Rendering, key: Path, value: Value): Value {
  if (Array.isArray(value) || value instanceof Unknown || (typeof value === "string" && value.includes("\n")))
    return value;
  const item = itemOf(key.at(-1), value);
  const fix =
    item === undefined ? undefined : valueFix("Wrap it in a list", false, { op: "set", at: key, value: [item] });
  const advice = "Start each item with `-`.";
  if (!isMap(value)) return rendering.failOnType(key, "a list", advice, fix);
  const message = `${keyName(key)} must be a list, but is a map. The chart prints its keys as fields of the container or the pod, and the API server rejects or drops them. ${advice}`;
  rendering.diagnostics.push({ rule: "chart/map-for-list", key, message, fix });
  return new Unknown();
}
