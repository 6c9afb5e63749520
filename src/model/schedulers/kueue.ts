// What Kueue defines, by release. Its patch releases move rules, and often in several minors at once.
import type { Environment } from "../environment.js";
import { Version } from "../formats/version.js";
import { annotationOf } from "../kuberay/metadata.js";
import { podsPerReplica } from "../kuberay/replicas.js";
import type { WorkerGroupSpec } from "../kuberay/schema/cluster-spec.js";
import type { ResourceView } from "../kuberay/views.js";

export type Kueue = Environment["kueue"];

export const QUEUE_NAME = "kueue.x-k8s.io/queue-name";
export const ELASTIC_JOB = "kueue.x-k8s.io/elastic-job";
export const PRIORITY_CLASS = "kueue.x-k8s.io/priority-class";
export const MAX_EXEC_TIME = "kueue.x-k8s.io/max-exec-time-seconds";
export const PREBUILT_WORKLOAD = "kueue.x-k8s.io/prebuilt-workload-name";
export const ADMISSION_GATED_BY = "kueue.x-k8s.io/admission-gated-by";
export const MULTIKUEUE = "kueue.x-k8s.io/multikueue";

/** Annotations of a pod template. */
export const TOPOLOGY = {
  required: "kueue.x-k8s.io/podset-required-topology",
  preferred: "kueue.x-k8s.io/podset-preferred-topology",
  unconstrained: "kueue.x-k8s.io/podset-unconstrained-topology",
  slice: "kueue.x-k8s.io/podset-slice-required-topology",
  sliceSize: "kueue.x-k8s.io/podset-slice-size",
  layers: "kueue.x-k8s.io/podset-slice-required-topology-constraints",
  group: "kueue.x-k8s.io/podset-group-name",
};

/** Whether a release has a change that was backported: `firsts` gives the first patch with it in each minor, oldest first. */
export function hasChange(version: Version, ...firsts: string[]): boolean {
  return firsts.some(
    (first, index) =>
      version.atLeast(first) && (index === firsts.length - 1 || version.minorOnly === Version.of(first).minorOnly),
  );
}

const GATES = {
  TopologyAwareScheduling: { since: ["0.9"], enabledByDefaultFrom: "0.14" },
  LocalQueueDefaulting: { since: ["0.10"], enabledByDefaultFrom: "0.12" },
  ElasticJobsViaWorkloadSlices: { since: ["0.13"], enabledByDefaultFrom: "0.18" },
  AdmissionGatedBy: { since: ["0.17"], enabledByDefaultFrom: "0.19" },
  TASMultiLayerTopology: { since: ["0.17"], enabledByDefaultFrom: "0.19" },
  WorkloadIdentifierAnnotations: { since: ["0.17.4"], enabledByDefaultFrom: "0.18" },
  ValidateRayAndSparkJobUpdates: { since: ["0.18.6", "0.19.2"], enabledByDefaultFrom: "0.18.6" },
  RayServiceValidateUpgradeStrategy: { since: ["0.20"], enabledByDefaultFrom: "0.20" },
};

export function isKueueGateEnabled(gate: keyof typeof GATES, { version, featureGates }: Kueue): boolean {
  const { since, enabledByDefaultFrom } = GATES[gate];
  return hasChange(version, ...since) && (featureGates[gate] ?? version.atLeast(enabledByDefaultFrom));
}

/** A Workload allows this many pod sets: one for the head, one for each worker group, and one for a job's submitter. */
export function maxPodSets(version: Version): number {
  return version.atLeast("0.19") ? 18 : version.atLeast("0.18") ? 10 : 8;
}

/** The pods that Kueue reserves quota for. Unlike KubeRay, it doesn't clamp `replicas` to its bounds. */
export function podSetCount(group: WorkerGroupSpec, version: Version): number {
  return group.replicas * (version.atLeast("0.8.3") ? podsPerReplica(group) : 1);
}

export function admissionGatesOf({ resource }: ResourceView): string[] {
  const annotation = annotationOf(resource, ADMISSION_GATED_BY) ?? "";
  return annotation.trim() === "" ? [] : annotation.split(",").map((gate) => gate.trim());
}
