// The resources that a node offers to Ray's scheduler.
import { at, type Ref } from "../../data/ref.js";
import { derived } from "../derived.js";
import { jsonObject, pythonInt } from "../formats/python.js";
import { envNamesOf, isAboveLimit, limitOf } from "../kubernetes/containers.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { has, known } from "../kubernetes/unknown.js";
import { deviceCount, isGpu, TPU } from "./devices.js";
import { RESOURCE_FLAGS } from "./flags.js";
import { argumentText, resourceKey } from "./params.js";
import type { StartCommand } from "./start.js";

export interface Amount {
  /** Infinity where the files don't bound it. */
  most: number;
  /** False where nothing offers the resource, but Ray would pick up any such device that the container can see. */
  isCertain: boolean;
}

export const MIB = 2 ** 20;
/** Below this a size has lost its unit: no container starts in so little. */
export const SMALLEST_SIZE = MIB;

const UNBOUNDED: Amount = { most: Infinity, isCertain: false };
const DEVICES = new Set(["GPU", "TPU", "neuron_cores", "HPU", "NPU", "RBLN"]);
/** Ray names these itself, after the node or its devices. */
const IMPLICIT = /^(?:node:|object_store_memory$)/;
const OF_DEVICES = /^(?:accelerator_type:|TPU-)/;

const exactly = (most = -1): Amount => (most < 0 ? UNBOUNDED : { most, isCertain: true });

/** Resources and their amounts from a JSON object. Undefined for any other text. */
export function parseResources(json: string | undefined): Map<string, number> | undefined {
  const parsed = jsonObject(json);
  const entries = parsed && Object.entries(parsed);
  return entries?.every((entry): entry is [string, number] => typeof entry[1] === "number")
    ? new Map(entries)
    : undefined;
}

/** What Ray finds by itself where no flag sets the resource. */
function detectedAmount({ group, container }: StartCommand, resource: string): Amount {
  if (resource === "CPU" || resource === "memory") return UNBOUNDED;
  const count = deviceCount(container, resource, group.cluster.kuberay.version);
  if (count) return exactly(Math.ceil(count));
  const { limits = {}, requests = {} } = container.resources ?? {};
  const devices = Object.keys({ ...requests, ...limits }).filter(
    (name) => name.includes("/") && amountOf(limits[name] ?? requests[name]) !== 0,
  );
  const isDevice = DEVICES.has(resource) || OF_DEVICES.test(resource);
  const hasUnreadDevices =
    has(container.resources, "claims") ||
    devices.some((name) => OF_DEVICES.test(resource) || resource === "GPU" || !isGpu(name));
  if (isDevice && hasUnreadDevices) return UNBOUNDED;
  // Ray also names a resource after each TPU slice, which only the node knows.
  return { most: 0, isCertain: !isDevice && !has(limits, TPU) };
}

export function nodeAmount(start: StartCommand, resource: string): Amount {
  const read = (): Amount => {
    const isGenerated = start.line === "parsed" || start.line === "expanded";
    if (!isGenerated || IMPLICIT.test(resource) || envNamesOf(start.container).has("RAY_OVERRIDE_RESOURCES"))
      return UNBOUNDED;
    const name = RESOURCE_FLAGS.get(resource);
    const argument = start.flag(name ?? "resources");
    if (!argument) return detectedAmount(start, resource);
    if (name) return exactly(pythonInt(argumentText(argument)));
    const custom = parseResources(argumentText(argument));
    return custom?.has(resource) === false ? detectedAmount(start, resource) : exactly(custom?.get(resource));
  };
  return known(read) ?? UNBOUNDED;
}

/** The resources that a group names itself. */
export const declaredResources = derived((start: StartCommand): string[] => {
  const custom = known(() => parseResources(start.paramText("resources")));
  return [...(custom?.keys() ?? []), ...(known(() => Object.keys(start.group.spec.resources ?? {})) ?? [])];
});

/** The field that tells Ray of a built-in resource instead of the container's limit. */
export function statedResource(start: StartCommand, resource: string): { amount?: number; ref: Ref } | undefined {
  const { spec } = start.group;
  const [key, flag = ""] = [resourceKey(start.group, resource), RESOURCE_FLAGS.get(resource)];
  if (key) return { amount: amountOf(spec.resources?.[key]), ref: at(spec, "resources", key) };
  return start.hasParam(flag) ? { amount: pythonInt(start.paramText(flag)), ref: start.paramRef(flag) } : undefined;
}

/** Undefined also where the limit has clearly lost its unit, or is below the request. */
export function memoryLimitOf(container: Container): number | undefined {
  const limit = limitOf(container, "memory") ?? 0;
  return limit >= SMALLEST_SIZE && !isAboveLimit(container.resources, "memory") ? limit : undefined;
}
