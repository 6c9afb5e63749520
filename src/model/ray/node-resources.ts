// The resources that each group's nodes offer to Ray's scheduler, as the operator derives them for `ray start`.
import { getOrCreate } from "../../data/collections.js";
import type { Version } from "../formats/version.js";
import { type Cluster, type Group, isOverwritten, rayContainerOf } from "../kuberay/views.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { has, known } from "../kubernetes/unknown.js";

export interface Amount {
  /** Infinity where the files don't bound it. */
  most: number;
  /** False where nothing offers the resource, but Ray would pick up any such device that the container can see. */
  isCertain: boolean;
}

export interface NodeOffer {
  group: Group;
  /** By Ray's name for the resource: `CPU`, `GPU`, `memory` or a custom one. */
  amount: (resource: string) => Amount;
  /** The custom resources that the group names. */
  declared: string[];
}

const UNBOUNDED: Amount = { most: Infinity, isCertain: false };
const MIG = /nvidia\.com\/mig-\d{1,9}g\.\d{1,9}gb$/;
const ACCELERATORS: Readonly<Record<string, string>> = {
  "google.com/tpu": "TPU",
  "aws.amazon.com/neuroncore": "neuron_cores",
};
const DEVICES = new Set(["GPU", "TPU", "neuron_cores", "HPU", "NPU", "RBLN"]);
/** Ray names these itself, after the node or its devices. */
const IMPLICIT = /^(?:node:|object_store_memory$)/;
const OF_DEVICES = /^(?:accelerator_type:|TPU-)/;

const isGpuKey = (name: string): boolean => name.endsWith("gpu") || MIG.test(name);
const exactly = (most: number | undefined): Amount => (most === undefined ? UNBOUNDED : { most, isCertain: true });
const roundedUp = (amount: number | undefined): number | undefined => amount && Math.ceil(amount);

/** Resources and their amounts from a JSON object. Undefined for any other text. */
export function parseResources(json: string): Map<string, number> | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(json);
  } catch {
    return undefined;
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) return undefined;
  const entries = Object.entries(parsed);
  return entries.every(([, amount]) => typeof amount === "number") ? new Map<string, number>(entries) : undefined;
}

/** The `resources` parameter is quoted for the shell, in either kind of quotes. */
function customParameter(text: string): Map<string, number> | undefined {
  const quoted = text.trim();
  if (quoted.startsWith("'")) return parseResources(quoted.slice(1, -1));
  return quoted.startsWith('"') ? parseResources(quoted.slice(1, -1).replaceAll('\\"', '"')) : undefined;
}

function startsRayItself(group: Group, { command = [], args = [], env = [] }: Container): boolean {
  if (env.some(({ name }) => name === "RAY_OVERRIDE_RESOURCES")) return true;
  const line = [...command, ...args].join(" ");
  return line.includes("ray start") || (isOverwritten(group) && !line.includes("KUBERAY_GEN_RAY_START_CMD"));
}

/** The group's own `resources`, by Ray's names. */
function statedResources({ spec }: Group): Map<string, number | undefined> {
  return new Map(
    Object.entries(spec.resources ?? {}).map(([name, quantity]) => {
      const lower = name.toLowerCase();
      const builtIn = lower === "cpu" ? "CPU" : lower === "memory" ? "memory" : isGpuKey(lower) ? "GPU" : undefined;
      return builtIn ? [builtIn, roundedUp(amountOf(quantity))] : [name, amountOf(quantity)];
    }),
  );
}

function amountIn(group: Group, resource: string, kuberay: Version, custom: Map<string, number> | undefined): Amount {
  const container = rayContainerOf(group.spec);
  if (!container || IMPLICIT.test(resource) || startsRayItself(group, container)) return UNBOUNDED;
  const stated = statedResources(group);
  if (stated.has(resource)) return exactly(stated.get(resource));

  const flag = resource === "CPU" ? "num-cpus" : resource === "GPU" ? "num-gpus" : resource === "memory" && "memory";
  const parameter = flag ? group.spec.rayStartParams?.[flag] : undefined;
  if (parameter !== undefined) return exactly(/^\d+$/.test(parameter) ? Number(parameter) : undefined);
  const { limits = {}, requests = {} } = container.resources ?? {};
  if (resource === "memory") return exactly(amountOf(limits.memory) || undefined);
  if (resource === "CPU") {
    const cores = amountOf(limits.cpu) || (kuberay.atLeast("1.3") ? amountOf(requests.cpu) : undefined);
    return exactly(roundedUp(cores) || undefined);
  }

  if (resource !== "GPU" && !custom) return UNBOUNDED;
  if (custom?.has(resource)) return exactly(custom.get(resource));
  const devices = Object.keys({ ...requests, ...limits })
    .filter((name) => name.includes("/") && amountOf(limits[name] ?? requests[name]) !== 0)
    .sort();
  const derived = devices.find((name) =>
    resource === "GPU"
      ? name.endsWith("gpu") || (kuberay.atLeast("1.4") && MIG.test(name))
      : kuberay.atLeast("1.3") && ACCELERATORS[name] === resource,
  );
  if (derived) return exactly(roundedUp(amountOf(limits[derived])));
  const isDevice = DEVICES.has(resource) || OF_DEVICES.test(resource);
  const hasUnreadDevices =
    has(container.resources, "claims") ||
    devices.some((name) => OF_DEVICES.test(resource) || resource === "GPU" || !isGpuKey(name));
  if (isDevice && hasUnreadDevices) return UNBOUNDED;
  // Ray also names a resource after each TPU slice, which only the node knows.
  return { most: 0, isCertain: !isDevice && !has(limits, "google.com/tpu") };
}

function offerOf(group: Group, kuberay: Version): NodeOffer {
  const custom = known(() => {
    const parameter = group.spec.rayStartParams?.resources;
    return parameter === undefined ? new Map<string, number>() : customParameter(parameter);
  });
  const amounts = new Map<string, Amount>();
  return {
    group,
    declared: [...(custom?.keys() ?? []), ...(known(() => Object.keys(group.spec.resources ?? {})) ?? [])],
    amount: (resource) =>
      getOrCreate(amounts, resource, () => known(() => amountIn(group, resource, kuberay, custom)) ?? UNBOUNDED),
  };
}

/** Undefined where a group is unknown, since it might offer anything. */
export function nodeOffersOf(cluster: Cluster, kuberay: Version): NodeOffer[] | undefined {
  const groupCount = known(() => 1 + (cluster.spec.workerGroupSpecs?.length ?? 0));
  return cluster.groups.length === groupCount ? cluster.groups.map((group) => offerOf(group, kuberay)) : undefined;
}
