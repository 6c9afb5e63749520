// Whether Kueue manages a resource, and what its webhook then checks.
import type { Ref } from "../../data/ref.js";
import { parseGoInteger } from "../formats/go-text.js";
import {
  annotationOf,
  annotationRef,
  clusterAnnotation,
  dropsMetadata,
  labelOf,
  labelRef,
  metadataKeysOf,
  workloadMetadata,
} from "../kuberay/metadata.js";
import { hasSelector, isClusterBuilt, type ResourceView } from "../kuberay/views.js";
import { MAX_LABEL_LENGTH, SUBDOMAIN } from "../kubernetes/syntaxes.js";
import { has, known } from "../kubernetes/unknown.js";
import {
  ELASTIC_JOB,
  hasChange,
  isKueueGateEnabled,
  MAX_EXEC_TIME,
  maxPodSets,
  PREBUILT_WORKLOAD,
  QUEUE_NAME,
} from "./kueue.js";

export function hasKueueKeys(view: ResourceView): boolean {
  return metadataKeysOf(view).some((key) => key.startsWith("kueue"));
}

/** A placeholder counts as a name. */
function hasQueueName(map: Readonly<Record<string, string>> | undefined): boolean {
  return has(map, QUEUE_NAME) && known(() => map?.[QUEUE_NAME]) !== "";
}

/** Where the resource sets its queue in a way that Kueue reads. */
export function queueRef({ resource, kueue: { version } }: ResourceView): Ref | undefined {
  if (dropsMetadata(resource)) return undefined;
  const metadata = workloadMetadata(resource);
  if (hasQueueName(metadata.labels)) return labelRef(QUEUE_NAME);
  return version.before("0.15") && hasQueueName(metadata.annotations) ? annotationRef(QUEUE_NAME) : undefined;
}

export function hasWebhook({ resource: { kind }, kueue: { version } }: ResourceView): boolean {
  return kind === "RayService" ? version.atLeast("0.17") : kind !== "RayCronJob";
}

export function isManaged(view: ResourceView): boolean {
  return view.kueue.manageJobsWithoutQueueName || queueRef(view) !== undefined;
}

/** Whether the webhook validates the resource as a managed one. A few releases do so for every RayJob. */
export function isValidated(view: ResourceView): boolean {
  const { kueue, job } = view;
  return (
    isManaged(view) ||
    (job !== undefined &&
      isKueueGateEnabled("LocalQueueDefaulting", kueue) &&
      !hasChange(kueue.version, "0.10.6", "0.11.5"))
  );
}

/** The same for the cluster in it. With a selector there is none, and that has a separate finding. */
export function isClusterValidated(view: ResourceView): boolean {
  return isValidated(view) && isClusterBuilt(view);
}

/** Whether the webhook rejects the job without `shutdownAfterJobFinishes`, before the operator ever sees it. */
export function requiresShutdown(view: ResourceView): boolean {
  return has(view.job, "rayClusterSpec") && isClusterValidated(view);
}

/** Whether the webhook lets a RayJob on an existing cluster through without any other check. */
export function skipsValidation(view: ResourceView): boolean {
  const { job, kueue } = view;
  return (
    hasSelector(job) && !has(job, "rayClusterSpec") && hasChange(kueue.version, "0.13.7", "0.14.2") && isValidated(view)
  );
}

export function prebuiltWorkloadOf({ resource, kueue }: ResourceView): { name: string | undefined; ref: Ref } {
  const annotated = annotationOf(resource, PREBUILT_WORKLOAD) ?? "";
  const isRead =
    isKueueGateEnabled("WorkloadIdentifierAnnotations", kueue) ||
    (annotated.length > MAX_LABEL_LENGTH && hasChange(kueue.version, "0.18.5", "0.19.1"));
  return annotated && isRead
    ? { name: annotated, ref: annotationRef(PREBUILT_WORKLOAD) }
    : { name: labelOf(resource, PREBUILT_WORKLOAD), ref: labelRef(PREBUILT_WORKLOAD) };
}

export function isElastic(view: ResourceView): boolean {
  return (
    isKueueGateEnabled("ElasticJobsViaWorkloadSlices", view.kueue) && clusterAnnotation(view, ELASTIC_JOB) === "true"
  );
}

export const isValidTimeLimit = (text: string): boolean => (parseGoInteger(text, 64) ?? 0) > 0;

const REJECTIONS: ((view: ResourceView) => boolean | undefined)[] = [
  ({ resource }) => {
    const queue = labelOf(resource, QUEUE_NAME);
    return queue !== undefined && SUBDOMAIN.fault(queue) !== undefined;
  },
  ({ resource, kueue }) => {
    const limit = labelOf(resource, MAX_EXEC_TIME);
    return limit !== undefined && kueue.version.atLeast("0.9") && !isValidTimeLimit(limit);
  },
  ({ job }) => job && !job.shutdownAfterJobFinishes,
  ({ resource, cluster }) => cluster?.spec.enableInTreeAutoscaling && annotationOf(resource, ELASTIC_JOB) !== "true",
  ({ cluster }) => cluster?.spec.workerGroupSpecs?.some(({ groupName }) => groupName === "head"),
  ({ cluster, kueue }) => (cluster?.spec.workerGroupSpecs?.length ?? 0) >= maxPodSets(kueue.version),
];

/** Whether the webhook kept a queued resource out of the cluster, so that fixing it edits no live object. */
export function wasNeverCreated(view: ResourceView): boolean {
  const isChecked = known(() => queueRef(view) && hasWebhook(view) && isClusterBuilt(view));
  return isChecked === true && REJECTIONS.some((rejects) => known(() => rejects(view)));
}
