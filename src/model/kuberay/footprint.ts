// What a resource requests from the cluster.
import type { Footprint, Range } from "../../data/result.js";
import type { PodSpec, ResourceRequirements } from "../kubernetes/generated/kubernetes-types.js";
import { fromNanos, type Nanos, parseQuantity } from "../kubernetes/quantity.js";
import { requestIn, totalRequest } from "../kubernetes/requests.js";
import { known } from "../kubernetes/unknown.js";
import { isAnyGpu } from "../ray/devices.js";
import { isSuspended } from "./edits.js";
import { desiredReplicas, podsPerReplica } from "./replicas.js";
import type { ClusterSpec, WorkerGroupSpec } from "./schema/cluster-spec.js";
import { clusterSpecOf, hasSelector, jobOf, type ResourceView } from "./views.js";

const DEFAULT_MAX_REPLICAS = 2 ** 31 - 1;

const MEASURES: Record<keyof Footprint, (resourceName: string) => boolean> = {
  cpus: (name) => name === "cpu",
  memory: (name) => name === "memory",
  gpus: isAnyGpu,
};
type Measure = (typeof MEASURES)[keyof Footprint];

function requested(resources: ResourceRequirements | undefined, counts: Measure): Nanos {
  const names = new Set([...Object.keys(resources?.requests ?? {}), ...Object.keys(resources?.limits ?? {})]);
  return [...names]
    .filter(counts)
    .reduce((sum, name) => sum + (parseQuantity(requestIn(resources, name) ?? 0) ?? 0n), 0n);
}

function requestedByPod(pod: PodSpec | undefined, counts: Measure): number {
  if (!pod) return 0;
  const total = totalRequest(pod, ({ resources }) => requested(resources, counts));
  return fromNanos(requested(pod.resources, counts) || total);
}

export function podCounts(group: WorkerGroupSpec, cluster: ClusterSpec): [min: number, max: number] {
  const hosts = podsPerReplica(group);
  if (group.suspend || !cluster.enableInTreeAutoscaling)
    return [desiredReplicas(group) * hosts, desiredReplicas(group) * hosts];
  const max = group.maxReplicas >= DEFAULT_MAX_REPLICAS ? Infinity : Math.max(0, group.maxReplicas);
  return [Math.max(0, Math.min(group.minReplicas, max)) * hosts, max * hosts];
}

function totalOf(cluster: ClusterSpec, counts: Measure): Range {
  const head = requestedByPod(cluster.headGroupSpec.template.spec, counts);
  let [min, max] = [head, head];
  for (const group of cluster.workerGroupSpecs ?? []) {
    const perPod = requestedByPod(group.template.spec, counts);
    if (perPod === 0) continue;
    const [fewest, most] = podCounts(group, cluster);
    [min, max] = [min + perPod * fewest, max + perPod * most];
  }
  const inThousandths = (amount: number): number => Number(amount.toFixed(3));
  return { min: inThousandths(min), max: max === Infinity ? null : inThousandths(max) };
}

/** What the head and workers request. A job counts as it is while it runs, and adds nothing to a selected cluster. */
export function footprintOf(view: ResourceView): Footprint {
  const footprint: Footprint = {};
  for (const key of Object.keys(MEASURES) as (keyof Footprint)[]) {
    known(() => {
      const job = jobOf(view.resource);
      if (hasSelector(job)) {
        footprint[key] = { min: 0, max: 0 };
        return;
      }
      const cluster = clusterSpecOf(view.resource);
      const total = cluster && totalOf(cluster, MEASURES[key]);
      // Pods that request no GPU get none, but those that request no CPU or memory still use some.
      if (!total || (total.max === 0 && key !== "gpus")) return;
      footprint[key] = !job && isSuspended(view) ? { min: 0, max: 0 } : total;
    });
  }
  return footprint;
}
