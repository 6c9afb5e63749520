// The pod sets of the Workload that Kueue creates for a resource, and the edits after which it no longer matches.
import { at, type Ref } from "../../data/ref.js";
import { liveEditOf } from "../kuberay/edits.js";
import type { ClusterSpec, WorkerGroupSpec } from "../kuberay/schema/cluster-spec.js";
import { isClusterBuilt, type ResourceView } from "../kuberay/views.js";
import { differences } from "../kubernetes/differences.js";
import type { PodSpec, PodTemplateSpec } from "../kubernetes/generated/kubernetes-types.js";
import { known } from "../kubernetes/unknown.js";
import { hasWebhook, isElastic, isManaged } from "./kueue-management.js";
import { type Kueue, podSetCount } from "./kueue.js";

export function hasSubmitterPodSet({ job, kueue }: ResourceView): boolean {
  return job !== undefined && (job.submissionMode ?? "K8sJobMode") === "K8sJobMode" && kueue.version.atLeast("0.10");
}

export interface PodSet {
  /** Undefined for the operator's own submitter. */
  template?: PodTemplateSpec;
  /** Throws where it is unknown, so only the checks that need it ask. */
  podCount: () => number;
}

/** In the Workload's order. Any that is unknown makes all of them unknown. */
export function podSetsOf(spec: ClusterSpec, view: ResourceView): PodSet[] {
  const single = (template?: PodTemplateSpec): PodSet => ({ template, podCount: () => 1 });
  const workers = (spec.workerGroupSpecs ?? []).map((group) => ({
    template: group.template,
    podCount: () => podSetCount(group, view.kueue.version),
  }));
  const submitter = hasSubmitterPodSet(view) ? [single(view.job?.submitterPodTemplate)] : [];
  return [single(spec.headGroupSpec.template), ...workers, ...submitter];
}

function changedContainers(before: PodSpec | undefined, after: PodSpec | undefined): Ref | undefined {
  const compared = (pod: PodSpec | undefined): object => ({
    containers: pod?.containers,
    initContainers: pod?.initContainers,
  });
  const [change] = differences(compared(before), compared(after));
  return change && after && at(after, ...change.path);
}

function changedCount(before: WorkerGroupSpec, after: WorkerGroupSpec, { version }: Kueue): Ref | undefined {
  if (podSetCount(before, version) === podSetCount(after, version)) return undefined;
  return at(after, before.replicas === after.replicas ? "numOfHosts" : "replicas");
}

function addedOrRemovedGroup(before: ClusterSpec, after: ClusterSpec): Ref | undefined {
  const earlier = new Set(before.workerGroupSpecs?.map(({ groupName }) => groupName));
  const groups = after.workerGroupSpecs ?? [];
  const added = groups.find(({ groupName }) => !earlier.has(groupName));
  return added ? at(added, "groupName") : groups.length < earlier.size ? at(after, "workerGroupSpecs") : undefined;
}

/** Kueue compares pod sets by position, whatever their names. */
function changedPodSet(before: ClusterSpec, after: ClusterSpec, kueue: Kueue): Ref | undefined {
  const [earlier, groups] = [before.workerGroupSpecs ?? [], after.workerGroupSpecs ?? []];
  if (earlier.length !== groups.length) return addedOrRemovedGroup(before, after);
  let change = known(() => changedContainers(before.headGroupSpec.template.spec, after.headGroupSpec.template.spec));
  for (const [index, old] of earlier.entries()) {
    const group = groups[index] ?? old;
    change ??=
      known(() => changedCount(old, group, kueue)) ??
      known(() => changedContainers(old.template.spec, group.template.spec));
  }
  return change;
}

function changedSubmitter(before: ResourceView, view: ResourceView): Ref | undefined {
  const [{ job }, hasOne] = [view, hasSubmitterPodSet(view)];
  if (job && hasOne !== hasSubmitterPodSet(before)) return at(job, "submissionMode");
  if (!hasOne) return undefined;
  return changedContainers(before.job?.submitterPodTemplate?.spec, job?.submitterPodTemplate?.spec);
}

/** The first change after which the resource no longer matches its Workload. */
export function requeuingChange(view: ResourceView): Ref | undefined {
  const { before, cluster, kueue } = view;
  if (!before?.cluster || !cluster || !hasWebhook(view) || !isManaged(before) || !isManaged(view)) return undefined;
  if (!isClusterBuilt(view) || liveEditOf(view)?.rejected.length !== 0) return undefined;
  // An elastic job's Workload follows any change that keeps the names of its pod sets.
  if (isElastic(view)) return addedOrRemovedGroup(before.cluster.spec, cluster.spec);
  return changedPodSet(before.cluster.spec, cluster.spec, kueue) ?? changedSubmitter(before, view);
}

/** Whether Kueue responds to the edit by stopping all the resource's pods and queueing it again. */
export function requeuesOnEdit(view: ResourceView): boolean {
  return known(() => requeuingChange(view)) !== undefined;
}
