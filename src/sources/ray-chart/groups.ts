import { childOf, isMap, type Path, Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import { resourcesOf } from "./defaults.js";
import { writeEnv, writeImage, writeLabels, writeStartParams, writeText } from "./fields.js";
import { isSet, readBack } from "./go-text.js";
import { type Role, type Slot, slotsOf } from "./keys.js";
import { isPrintedLevel, levelList } from "./lists.js";
import { keyName, type Rendering, valueFix } from "./rendering.js";

const NO_MAXIMUM = 2147483647;

export interface ChartGroup {
  role: Role;
  key: Path;
}

function writeSlot(rendering: Rendering, slot: Slot, role: Role, field: Path, key: Path): void {
  const given = rendering.get(key);
  const isLevel = isSet(given) && isPrintedLevel(slot.key, role, rendering.version);
  const value = isLevel ? levelList(rendering, key, given) : given;
  if (slot.nullBefore && rendering.version.before(slot.nullBefore)) {
    rendering.write(field, key, value ?? null);
    if (value === undefined && !rendering.values.isWritten(key))
      rendering.nulls.push({ field, fix: [{ key, value: slot.empty ?? {} }] });
  } else if (!isSet(value)) rendering.write(field, key, undefined);
  else if (!slot.isPrinted) rendering.write(field, key, value);
  else if (slot.key === "priority") rendering.write(field, key, rendering.printed(key));
  else writeText(rendering, field, key);
}

function sidecarsOf(rendering: Rendering, key: Path): Value[] {
  const sidecars = rendering.get(key);
  if (Array.isArray(sidecars)) return sidecars;
  if (!isSet(sidecars)) return [];
  if (isMap(sidecars) && rendering.version.atLeast("1.4")) return [levelList(rendering, key, sidecars)];
  return [
    sidecars instanceof Unknown ? sidecars : rendering.failOnType(key, "a list", "Start each container with `-`."),
  ];
}

/** Writes what the head and the worker groups have in common. */
export function writeGroup(rendering: Rendering, field: Path, { role, key }: ChartGroup, chartLabels: ValueMap): void {
  const { version } = rendering;
  const metadata = [...field, "template", "metadata"];
  const pod = [...field, "template", "spec"];
  const container = [...pod, "containers", 0];
  const parents = { metadata, pod, container };
  rendering.bind(field, { key, isComposed: true });
  writeStartParams(rendering, [...field, "rayStartParams"], key);
  writeLabels(rendering, [...metadata, "labels"], [...key, "labels"], chartLabels);

  const sidecarsKey = [...key, "sidecarContainers"];
  const own = { name: role === "head" ? "ray-head" : "ray-worker" };
  rendering.write([...pod, "containers"], sidecarsKey, [own, ...sidecarsOf(rendering, sidecarsKey)], { offset: 1 });
  rendering.bind(container, { key, isComposed: true });
  writeImage(rendering, container, key);
  writeEnv(rendering, [...container, "env"], key, role);

  for (const slot of slotsOf(role, version)) {
    if (!slot.since || version.atLeast(slot.since))
      writeSlot(rendering, slot, role, [...parents[slot.in], slot.field ?? slot.key], [...key, slot.key]);
  }
  const secrets: Slot = { key: "imagePullSecrets", in: "pod", nullBefore: "1.4", empty: [] };
  writeSlot(rendering, secrets, role, [...pod, secrets.key], [secrets.key]);

  const resourcesKey = [...key, "resources"];
  if (role === "additional" && version.atLeast("1.6") && !isSet(rendering.get(resourcesKey)))
    rendering.write([...container, "resources"], resourcesKey, resourcesOf("1", "1Gi"));
  if (role === "head" && version.minorOnly === "1.3") {
    const spreadKey = [...key, "topologySpreadConstraints"];
    const spread = valueAt(rendering.values.written, spreadKey);
    if (spread !== undefined && !isMap(spread) && !(spread instanceof Unknown))
      rendering.fail(
        spreadKey,
        `The template expects ${keyName(spreadKey)} to be a map`,
        "Remove the key, or use chart 1.4 or later.",
      );
    else if (isMap(spread) && isSet(spread.enabled))
      rendering.write([...pod, "topologySpreadConstraints"], spreadKey, spread);
  }
}

function isEnabled(rendering: Rendering, { role, key }: ChartGroup): boolean {
  const switchKey = [...key, "disabled"];
  const disabled = rendering.get(switchKey);
  // A group that the repository configures is meant to run somewhere.
  if (disabled instanceof Unknown) return role === "worker" || isMap(valueAt(rendering.values.written, key));
  if (rendering.version.atLeast("1.4") || typeof disabled === "boolean") return !isSet(disabled);
  if (role === "worker" ? isSet(disabled) : disabled !== undefined && disabled !== null)
    rendering.failOnType(switchKey, "a boolean", "Use `true` or `false`, without quotes.");
  return true;
}

export function workerGroupsOf(rendering: Rendering): ChartGroup[] {
  const key = ["additionalWorkerGroups"];
  const given = rendering.get(key);
  const advice = "Use a map with the group names as keys.";
  if (Array.isArray(given) && given.every(isMap)) {
    const message = `${keyName(key)} is a list. The chart then uses each index, a number, as the group name, so the release cannot be installed. ${advice}`;
    if (given.some(({ disabled }) => !isSet(disabled)))
      rendering.diagnostics.push({ rule: "chart/render-fails", key, message });
  } else if (given !== undefined && given !== null && !isMap(given) && !(given instanceof Unknown))
    rendering.failOnType(key, "a map", advice);
  const names = isMap(given) ? Object.keys(given).filter((name) => name !== Unknown.KEY) : [];
  const additional = names.sort().map((name): ChartGroup => ({ role: "additional", key: [...key, name] }));
  const worker: ChartGroup = { role: "worker", key: ["worker"] };
  const groups = rendering.version.before("1.4") ? [...additional, worker] : [worker, ...additional];
  return groups.filter((group) => isEnabled(rendering, group));
}

export function writeWorkerGroup(rendering: Rendering, field: Path, group: ChartGroup, chartLabels: ValueMap): void {
  const { role, key } = group;
  const nameField = [...field, "groupName"];
  if (role === "worker") writeText(rendering, nameField, [...key, "groupName"]);
  else {
    const name = readBack(String(key.at(-1))) ?? rendering.failOnText(key);
    rendering.write(nameField, key, name, { isComposed: true });
  }
  rendering.write([...field, "replicas"], [...key, "replicas"], rendering.printed([...key, "replicas"]));
  for (const [name, fallback] of Object.entries({ minReplicas: 0, maxReplicas: NO_MAXIMUM, numOfHosts: 1 })) {
    const own = [...key, name];
    rendering.write([...field, name], own, isSet(rendering.get(own)) ? rendering.printed(own) : fallback);
  }
  if (childOf(rendering.get(key), "maxReplicas") === 0)
    rendering.diagnostics.push({
      rule: "chart/zero-max-replicas",
      key: [...key, "maxReplicas"],
      message: `The chart treats \`maxReplicas: 0\` as unset and renders ${NO_MAXIMUM}, so the group has no limit. Use \`"0"\`, in quotes, to keep it at zero.`,
      fix: valueFix("Quote the zero", false, { op: "set", at: [...key, "maxReplicas"], value: "0" }),
    });
  writeGroup(rendering, field, group, chartLabels);
}
