// How the operator builds the flags of its generated line: from `rayStartParams`, the group and the container.
import type { ValueMap } from "../../data/value.js";
import { jsonObject, pythonBool } from "../formats/python.js";
import { readScript } from "../formats/shell.js";
import { hasAutoscaler } from "../kuberay/pod-additions.js";
import type { Group } from "../kuberay/views.js";
import { limitOf } from "../kubernetes/containers.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { has, known } from "../kubernetes/unknown.js";
import { ACCELERATORS, deviceCount, isGpu } from "./devices.js";
import { defaultPortOf, RESOURCE_FLAGS } from "./flags.js";
import type { StartCommand } from "./start.js";

/** What `ray start` receives for a flag. */
export type Argument =
  | { is: "text"; text: string }
  | { is: "bare" }
  /** It depends on the pod's environment, or adds further flags. */
  | { is: "unknown" }
  | { is: "broken"; by: "space" | "operator" | "parenthesis" | "line-break" | "unclosed" | "braces" };

export const argumentText = (argument: Argument | undefined): string | undefined =>
  argument?.is === "text" ? argument.text : undefined;

/** What the shell leaves of a value that is pasted into the line, or that comes out of a variable. */
export function argumentOf({ line }: StartCommand, written: string): Exclude<Argument, { is: "bare" }> {
  // Quotes in an expanded line have their own rule.
  if (line === "expanded") return /["'\s]|^\$[A-Z]/.test(written) ? { is: "unknown" } : { is: "text", text: written };
  const { commands, stop } = readScript(`=${written}`);
  const [word, extra] = commands[0]?.words ?? [];
  if (stop === "unclosed") return { is: "broken", by: "unclosed" };
  if (!extra && /[()]/.test(commands[0]?.end ?? "") && commands[0]?.redirections.length === 0)
    return { is: "broken", by: "parenthesis" };
  if (!word || word.expansions.length > 0 || extra?.text.startsWith("-")) return { is: "unknown" };
  if (extra) return extra.expansions.length > 0 ? { is: "unknown" } : { is: "broken", by: "space" };
  if (commands[0]?.end === "\n") return { is: "broken", by: "line-break" };
  if (stop || commands.length > 1 || commands[0]?.redirections.length) return { is: "broken", by: "operator" };
  return word.hasBraceList ? { is: "broken", by: "braces" } : { is: "text", text: word.text.slice(1) };
}

const KEEP_VALUE = ["log-color", "include-dashboard"];

/** The operator turns `true` into the bare flag and drops one that is `false`, except for a few that keep their value. */
export function switchValue({ cluster }: Group, key: string, value = ""): boolean | undefined {
  const keepsValue = key === "include-log-monitor" ? cluster.kuberay.version.atLeast("1.7") : KEEP_VALUE.includes(key);
  return keepsValue || !isBoolean(value) ? undefined : pythonBool(value);
}

export const isBoolean = (value = ""): boolean => /^(?:true|false)$/i.test(value);

export const isForced = (group: Group, key: string): boolean =>
  key === "block" || (key === "no-monitor" && hasAutoscaler(group));

/** Ray's name for a key of a group's `resources`. Undefined for a custom resource. */
export function builtInResource(key: string): "CPU" | "GPU" | "memory" | undefined {
  const lower = key.toLowerCase();
  return lower === "cpu" ? "CPU" : lower === "memory" ? lower : isGpu(lower) ? "GPU" : undefined;
}

/** The key of a group's `resources` for a built-in resource. */
export const resourceKey = ({ spec }: Group, resource: string): string | undefined =>
  Object.keys(spec.resources ?? {}).find((key) => builtInResource(key) === resource);

/** The `resources` parameter as the operator reads it: it trims quotes from both ends, and undoes no escapes. */
export function operatorReading(written = "{}"): ValueMap | undefined {
  const [from, to] = [written.indexOf("{"), written.lastIndexOf("}") + 1];
  return /^['"` ]*$/.test(written.slice(0, from) + written.slice(to)) ? jsonObject(written.slice(from, to)) : undefined;
}

/** The limit for which the operator rewrites `resources`, with its Ray name. */
export function addedAccelerator(written: string | undefined, container: Container): [string, string] | undefined {
  const resources = operatorReading(written);
  if (!resources || [...ACCELERATORS.values()].some((name) => has(resources, name))) return undefined;
  return [...ACCELERATORS].find(([name]) => limitOf(container, name));
}

/** The one spelling that the shell, the operator and the autoscaler all read. */
export function quotedJson(value: object | undefined): string | undefined {
  const json = value && JSON.stringify(value);
  return json === undefined || json.includes("'") ? undefined : `'${json}'`;
}

function customResources({ group: { spec, cluster }, container }: StartCommand): string | undefined {
  const stated = Object.entries(spec.resources ?? {}).flatMap(([key, quantity]) =>
    builtInResource(key) ? [] : [[key, amountOf(quantity)] as const],
  );
  const written = stated.length > 0 ? quotedJson(Object.fromEntries(stated)) : spec.rayStartParams?.resources;
  const added = cluster.kuberay.version.atLeast("1.3") && addedAccelerator(written, container);
  return added ? quotedJson({ ...operatorReading(written), [added[1]]: limitOf(container, added[0]) }) : written;
}

function amountInContainer({ group, container }: StartCommand, resource: string): number | undefined {
  const { kuberay } = group.cluster;
  const isNewer = kuberay.version.atLeast("1.3");
  if (resource === "memory") return limitOf(container, "memory");
  if (resource === "CPU")
    return limitOf(container, "cpu") || (isNewer ? amountOf(container.resources?.requests?.cpu) : undefined);
  // The operator gives up on devices where it cannot read `resources`.
  const givesUp = isNewer && known(() => !operatorReading(group.spec.rayStartParams?.resources));
  return givesUp ? undefined : deviceCount(container, resource, kuberay.version);
}

/** An entry of `rayStartParams` once the operator has overridden or filled it in. */
export function completedParam(start: StartCommand, key: string): string | undefined {
  const { group } = start;
  const { role, spec } = group;
  if (isForced(group, key) || (key === "head" && role === "head")) return "true";
  if (key === "resources") return customResources(start);
  const labels = key === "labels" ? Object.entries(spec.labels ?? {}).map((pair) => pair.join("=")) : [];
  if (labels.length > 0) return labels.sort().join();
  const resource = ["CPU", "GPU", "memory"].find((name) => RESOURCE_FLAGS.get(name) === key);
  const stated = resource && resourceKey(group, resource);
  if (stated) return String(Math.ceil(amountOf(spec.resources?.[stated]) ?? NaN));
  const written = start.param(key);
  if (written !== undefined) return written;
  const amount = resource && amountInContainer(start, resource);
  if (amount) return String(Math.ceil(amount));
  if (key === "metrics-export-port" || key === "dashboard-agent-listen-port") return String(defaultPortOf(key));
  // The operator writes out the address, and sets this variable to the same.
  if (role === "worker") return key === "address" ? "$RAY_ADDRESS" : undefined;
  return key === "dashboard-host" ? "0.0.0.0" : undefined;
}
