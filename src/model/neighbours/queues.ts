// From a resource's queue name to the quota that Kueue can ever give it.
import { at, type Ref } from "../../data/ref.js";
import { type BuiltPod, builtPodsOf, partsOf, type PodPart } from "../kuberay/built-pods.js";
import { annotationOf, labelOf } from "../kuberay/metadata.js";
import { SUBMITTER_CONTAINER } from "../kuberay/pod-additions.js";
import { isClusterBuilt, type ResourceView } from "../kuberay/views.js";
import { type Nanos, ONE, parseQuantity } from "../kubernetes/quantity.js";
import { totalRequest } from "../kubernetes/requests.js";
import { known } from "../kubernetes/unknown.js";
import { hasWebhook, queueRef } from "../schedulers/kueue-management.js";
import { hasSubmitterPodSet } from "../schedulers/kueue-pod-sets.js";
import { hasChange, isKueueGateEnabled, type Kueue, podSetCount, QUEUE_NAME } from "../schedulers/kueue.js";
import { LimitRanges } from "./limit-ranges.js";
import { findIn, type Neighbours } from "./lookup.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";
import { meets, nodeChoicesOf, type NodeRequirement, tolerationOf, untolerated } from "./selectors.js";

export interface Queueing {
  /** The label that names the queue, or the resource's name where the namespace's default queue applies. */
  ref: Ref;
  name: string;
  isDefault: boolean;
  local?: Neighbour;
  cluster?: Neighbour;
}

export const DEFAULT_QUEUE = "default";

/** Undefined where Kueue doesn't queue the resource. */
export function queueingOf(view: ResourceView, neighbours: Neighbours): Queueing | undefined {
  const { resource, kueue } = view;
  if (!hasWebhook(view) || !isClusterBuilt(view)) return undefined;
  const ref = queueRef(view);
  if (!ref && !isKueueGateEnabled("LocalQueueDefaulting", kueue)) return undefined;
  const name = ref ? (labelOf(resource, QUEUE_NAME) ?? annotationOf(resource, QUEUE_NAME) ?? "") : DEFAULT_QUEUE;
  const local = findIn(neighbours, "LocalQueue", name);
  if (!ref && !local) return undefined;
  const cluster = local && findIn(neighbours, "ClusterQueue", fieldOf(local, "spec", "clusterQueue").text);
  return { ref: ref ?? at(resource, "metadata", "name"), name, isDefault: !ref, local, cluster };
}

export const resourceGroupsOf = (queue: Neighbour): Field[] => fieldOf(queue, "spec", "resourceGroups").items;

/** The pods of one template, as Kueue counts them. */
export interface CountedPods {
  pod: BuiltPod;
  count: number;
  /** Of all of them together. */
  requests: Map<string, Nanos>;
}

function isCounted({ written, name }: PodPart, { role }: BuiltPod, { version }: Kueue): boolean {
  if (written || role === "submitter") return true;
  if (name === SUBMITTER_CONTAINER) return hasChange(version, "0.17.7", "0.18.3");
  return name === "autoscaler" && version.atLeast("0.19");
}

/** Whether Kueue's configuration may keep it from counting a resource under that name. */
function isUncounted(resource: string, neighbours: Neighbours): boolean {
  return neighbours
    .all("KueueConfiguration")
    .some((config) => fieldOf(config, "prefixes").texts.some((prefix) => resource.startsWith(prefix)));
}

/** Kueue takes a LimitRange's default request before the container's own limit, unlike the API server. */
export function countedPodsOf(view: ResourceView, neighbours: Neighbours): CountedPods[] {
  const ranges = new LimitRanges(neighbours.all("LimitRange"));
  const pods = builtPodsOf(view).filter(({ group }) => group ?? hasSubmitterPodSet(view));
  return pods.flatMap((pod) => {
    const count = pod.group?.role === "worker" ? podSetCount(pod.group.spec, view.kueue.version) : 1;
    const counted = (parts: PodPart[]): PodPart[] => parts.filter((part) => isCounted(part, pod, view.kueue));
    const parts = { containers: counted(pod.containers), initContainers: counted(pod.initContainers) };
    const names = partsOf(parts).flatMap(({ resources }) =>
      Object.keys({ ...resources?.limits, ...resources?.requests }),
    );
    const requests = new Map([["pods", ONE * BigInt(count)]]);
    for (const name of new Set(names.filter((own) => !isUncounted(own, neighbours)))) {
      const requestOf = ({ resources }: PodPart): Nanos =>
        parseQuantity(resources?.requests?.[name]) ??
        ranges.defaultOf("requests", name)?.nanos ??
        parseQuantity(resources?.limits?.[name]) ??
        0n;
      const overhead = (): Nanos | undefined => {
        const runtime = findIn(neighbours, "RuntimeClass", pod.spec.runtimeClassName);
        return runtime && fieldOf(runtime, "overhead", "podFixed", name).quantity;
      };
      const amount = known(() => totalRequest(parts, requestOf) + (overhead() ?? 0n));
      if (amount && !pod.spec.resources) requests.set(name, amount * BigInt(count));
    }
    return count > 0 ? { pod, count, requests } : [];
  });
}

/** One flavor of a resource group. */
export interface Flavor {
  name: string;
  entry: Field;
  object?: Neighbour;
}

export function flavorsOf(group: Field, neighbours: Neighbours): Flavor[] {
  return group.at("flavors").items.map((entry) => {
    const name = entry.at("name").text ?? "";
    return { name, entry, object: findIn(neighbours, "ResourceFlavor", name) };
  });
}

/** Why a flavor is not for a pod: the flavor's field, and the pod's requirement that contradicts it, if that is why. */
export interface Mismatch {
  field: Field;
  requirement?: NodeRequirement;
}

export function mismatchOf(
  { spec }: BuiltPod,
  { object }: Flavor,
  all: readonly Flavor[],
  { version }: Kueue,
): Mismatch | undefined {
  if (!object) return undefined;
  const added = version.atLeast("0.10") ? fieldOf(object, "spec", "tolerations").items.map(tolerationOf) : [];
  const taint = untolerated(fieldOf(object, "spec", "nodeTaints"), [...(spec.tolerations ?? []), ...added]);
  if (taint) return { field: taint };
  const labelsOf = (flavor: Neighbour): Field => fieldOf(flavor, "spec", "nodeLabels");
  const compared = hasChange(version, "0.17.6", "0.18.2") ? [object] : all.flatMap((flavor) => flavor.object ?? []);
  const keys = new Set(compared.flatMap((flavor) => labelsOf(flavor).keys));
  const unmet = nodeChoicesOf(spec).map((choice) =>
    choice.find((own) => keys.has(own.key) && !meets(own, labelsOf(object).at(own.key).text ?? null)),
  );
  const [requirement] = unmet;
  return requirement && unmet.every(Boolean) ? { field: labelsOf(object).at(requirement.key), requirement } : undefined;
}

export function cohortOf(queue: Neighbour): string | undefined {
  return fieldOf(queue, "spec", "cohortName").text || fieldOf(queue, "spec", "cohort").text || undefined;
}

/**
 * The most that a queue can ever hold. Undefined in a cohort without a borrowing limit, since any queue can join one
 * and lend to it.
 */
export function mostOf(
  queue: Neighbour,
  { entry }: Flavor,
  resource: string,
): { most: Nanos; quota: Field } | undefined {
  const own = entry.at("resources").items.find((item) => item.at("name").text === resource);
  const nominal = own?.at("nominalQuota").quantity;
  const borrowed = cohortOf(queue) === undefined ? 0n : own?.at("borrowingLimit").quantity;
  if (!own || nominal === undefined || borrowed === undefined) return undefined;
  return { most: nominal + borrowed, quota: own.at("nominalQuota") };
}

const MAX_ASSIGNMENTS = 10_000;

/** Whether each pod set can take one of its flavors, within their quotas. Past a limit, it is taken that they can. */
export function canBeAssigned(
  queue: Neighbour,
  choices: readonly { set: CountedPods; flavors: readonly Flavor[] }[],
  resources: readonly string[],
): boolean {
  let tries = 0;
  const assign = (index: number, taken: readonly [Flavor, CountedPods][]): boolean => {
    const choice = choices[index];
    if (!choice || ++tries > MAX_ASSIGNMENTS) return true;
    return choice.flavors.some((flavor) => {
      const next = [...taken, [flavor, choice.set] as [Flavor, CountedPods]];
      const sharing = next.flatMap(([other, set]) => (other === flavor ? set : []));
      const fits = (name: string): boolean => {
        const bound = mostOf(queue, flavor, name);
        return !bound || requestedBy(sharing, name) <= bound.most;
      };
      return resources.every(fits) && assign(index + 1, next);
    });
  };
  return assign(0, []);
}

export const requestedBy = (sets: readonly CountedPods[], resource: string): Nanos =>
  sets.reduce((sum, { requests }) => sum + (requests.get(resource) ?? 0n), 0n);
