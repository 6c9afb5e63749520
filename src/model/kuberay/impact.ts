// What a resource asks of the cluster, and what the operator does with an edit of it.
import type { Footprint, Range } from "../../data/result.js";
import type { Version } from "../formats/version.js";
import type { Container, PodSpec, ResourceRequirements } from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { has, known } from "../kubernetes/unknown.js";
import { QUEUE_NAME } from "../schedulers/kueue.js";
import { neverUpgrades, rolloutOf } from "./rollout.js";
import type { ClusterSpec, WorkerGroupSpec } from "./schema/cluster-spec.js";
import type { RayResource } from "./schema/kinds.js";
import { annotationOf, clusterSpecOf, hasSelector, jobOf } from "./views.js";

const DEFAULT_MAX_REPLICAS = 2 ** 31 - 1;

const MEASURES: Record<keyof Footprint, (resourceName: string) => boolean> = {
  cpus: (name) => name === "cpu",
  memory: (name) => name === "memory",
  gpus: (name) => /gpu$|^nvidia\.com\/(?:mig-|gpu\.shared$)|^gpu\.intel\.com\/(?:i915|xe)$/.test(name),
};
type Measure = (typeof MEASURES)[keyof Footprint];

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);

function requested(resources: ResourceRequirements | undefined, counts: Measure): number {
  const names = new Set([...Object.keys(resources?.requests ?? {}), ...Object.keys(resources?.limits ?? {})]);
  return sum(
    [...names].filter(counts).map((name) => amountOf(resources?.requests?.[name] ?? resources?.limits?.[name]) ?? 0),
  );
}

/** As the scheduler counts: an init container only matters where it needs more than those that run together. */
function requestedByPod(pod: PodSpec | undefined, counts: Measure): number {
  if (!pod) return 0;
  const amountIn = ({ resources }: Container): number => requested(resources, counts);
  let [sidecars, startUp] = [0, 0];
  for (const container of pod.initContainers ?? []) {
    if (container.restartPolicy === "Always") sidecars += amountIn(container);
    else startUp = Math.max(startUp, sidecars + amountIn(container));
  }
  return requested(pod.resources, counts) || Math.max(startUp, sidecars + sum(pod.containers.map(amountIn)));
}

/** The replicas that the operator starts a group with. */
export function desiredReplicas({ suspend, replicas, minReplicas, maxReplicas }: WorkerGroupSpec): number {
  return suspend ? 0 : Math.max(0, Math.min(Math.max(replicas, minReplicas), maxReplicas));
}

function podCounts(group: WorkerGroupSpec, cluster: ClusterSpec): [min: number, max: number] {
  const hosts = Math.max(1, group.numOfHosts ?? 1);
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

/** Kueue sets and clears `suspend` on the live object, so under a queue the file's value says nothing. */
export function isQueued({ metadata }: RayResource): boolean {
  return has(metadata.labels, QUEUE_NAME);
}

/** Whether the file itself keeps the resource from having pods. */
export function isSuspended(resource: RayResource): boolean {
  return resource.spec.suspend === true && !isQueued(resource);
}

/** What the head and workers request. A job counts as it is while it runs, and adds nothing to a selected cluster. */
export function footprintOf(resource: RayResource): Footprint {
  const footprint: Footprint = {};
  for (const key of Object.keys(MEASURES) as (keyof Footprint)[]) {
    known(() => {
      const job = jobOf(resource);
      if (hasSelector(job)) {
        footprint[key] = { min: 0, max: 0 };
        return;
      }
      const cluster = clusterSpecOf(resource);
      const total = cluster && totalOf(cluster, MEASURES[key]);
      // Pods that request no GPU get none, but those that request no CPU or memory still use some.
      if (!total || (total.max === 0 && key !== "gpus")) return;
      footprint[key] = !job && isSuspended(resource) ? { min: 0, max: 0 } : total;
    });
  }
  return footprint;
}

/** Whether each apply makes a new object, so that there is no live one to edit. */
export function isAlwaysNew(resource: RayResource): boolean {
  const { annotations } = resource.metadata;
  const syncOptions = known(() => annotationOf(resource, "argocd.argoproj.io/sync-options")) ?? "";
  return (
    !has(resource.metadata, "name") ||
    has(annotations, "argocd.argoproj.io/hook") ||
    has(annotations, "helm.sh/hook") ||
    (syncOptions.includes("Replace=true") && syncOptions.includes("Force=true"))
  );
}

export function effectOfEdit(
  before: RayResource,
  after: RayResource,
  kuberay: Version,
  gates: Readonly<Record<string, boolean>> = {},
): "updated" | "second-cluster" {
  if (before.kind !== "RayService" || after.kind !== "RayService") return "updated";
  const isHeldBack = known(
    () => neverUpgrades(after.spec, kuberay, gates) || isSuspended(before) || isSuspended(after),
  );
  return !isHeldBack && known(() => rolloutOf(before.spec, after.spec, kuberay).action) === "new-cluster"
    ? "second-cluster"
    : "updated";
}
