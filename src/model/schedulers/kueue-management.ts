// Whether Kueue manages a resource, and the words that its findings share.
import type { Ref } from "../../data/ref.js";
import { samePath } from "../../data/value.js";
import type { Context, Report } from "../../rules/rule.js";
import { annotationRef, keysOf, labelRef } from "../../rules/shared/metadata.js";
import type { RayResource } from "../kuberay/schema/kinds.js";
import { annotationOf, hasSelector, labelOf } from "../kuberay/views.js";
import { MAX_LABEL_LENGTH } from "../kubernetes/names.js";
import { has, known } from "../kubernetes/unknown.js";
import { ELASTIC_JOB, hasChange, isKueueGateOn, type Kueue, PREBUILT_WORKLOAD, QUEUE_NAME } from "./kueue.js";

/** The start of an example. */
export const QUEUED = `metadata:\n  labels:\n    ${QUEUE_NAME}: team-a\n`;

export function hasKueueKeys(context: Context): boolean {
  return keysOf(context).some((key) => key.startsWith("kueue"));
}

/** A placeholder counts as a name. */
function namesQueue(map: Readonly<Record<string, string>> | undefined): boolean {
  return has(map, QUEUE_NAME) && known(() => map?.[QUEUE_NAME]) !== "";
}

/** Where the resource names its queue in a way that Kueue reads. A RayCronJob passes no label to its jobs. */
export function queueRef({ kind, metadata }: RayResource, { version }: Kueue): Ref | undefined {
  if (kind === "RayCronJob") return undefined;
  if (namesQueue(metadata.labels)) return labelRef(QUEUE_NAME);
  return version.before("0.15") && namesQueue(metadata.annotations) ? annotationRef(QUEUE_NAME) : undefined;
}

export function hasWebhook({ kind }: RayResource, { version }: Kueue): boolean {
  return kind === "RayService" ? version.atLeast("0.17") : kind !== "RayCronJob";
}

export function isManaged(resource: RayResource, kueue: Kueue): boolean {
  return kueue.manageJobsWithoutQueueName || queueRef(resource, kueue) !== undefined;
}

/** Whether the webhook holds the resource to the rules for managed ones. A few releases do so for every RayJob. */
export function isValidated({ resource, kueue, job }: Context): boolean {
  return (
    isManaged(resource, kueue) ||
    (job !== undefined && isKueueGateOn("LocalQueueDefaulting", kueue) && !hasChange(kueue.version, "0.10.6", "0.11.5"))
  );
}

/** The same for the cluster in it. With a selector there is none, and that has a finding of its own. */
export function isClusterValidated(context: Context): boolean {
  return isValidated(context) && !hasSelector(context.job);
}

/** Whether the webhook refuses the job without `shutdownAfterJobFinishes`, before the operator ever sees it. */
export function needsShutdown(context: Context): boolean {
  return has(context.job, "rayClusterSpec") && isClusterValidated(context);
}

/** Whether the webhook lets a RayJob on an existing cluster through without any other check. */
export function isWavedThrough(context: Context): boolean {
  const { job, kueue } = context;
  return (
    hasSelector(job) &&
    !has(job, "rayClusterSpec") &&
    hasChange(kueue.version, "0.13.7", "0.14.2") &&
    isValidated(context)
  );
}

export function hasSubmitterPodSet({ job, kueue }: Context): boolean {
  return job !== undefined && (job.submissionMode ?? "K8sJobMode") === "K8sJobMode" && kueue.version.atLeast("0.10");
}

export function prebuiltWorkloadOf(resource: RayResource, kueue: Kueue): { name: string | undefined; ref: Ref } {
  const annotated = annotationOf(resource, PREBUILT_WORKLOAD) ?? "";
  const isRead =
    isKueueGateOn("WorkloadIdentifierAnnotations", kueue) ||
    (annotated.length > MAX_LABEL_LENGTH && hasChange(kueue.version, "0.18.5", "0.19.1"));
  return annotated && isRead
    ? { name: annotated, ref: annotationRef(PREBUILT_WORKLOAD) }
    : { name: labelOf(resource, PREBUILT_WORKLOAD), ref: labelRef(PREBUILT_WORKLOAD) };
}

export function isElastic(resource: RayResource, kueue: Kueue): boolean {
  return (
    resource.kind !== "RayCronJob" &&
    isKueueGateOn("ElasticJobsViaWorkloadSlices", kueue) &&
    annotationOf(resource, ELASTIC_JOB) === "true"
  );
}

export function kueueName({ assumed, version }: Kueue): string {
  return assumed ? "Kueue" : `Kueue ${version.toString()}`;
}

/** "Kueue 0.15 refuses this RayJob", or what it refuses instead where it has no webhook for the kind. */
export function refusal({ resource: { kind }, kueue }: Context): string {
  if (kind === "RayCronJob") return `${kueueName(kueue)} refuses every RayJob that this RayCronJob makes`;
  return kind === "RayService" && kueue.version.before("0.17")
    ? `${kueueName(kueue)} refuses the RayCluster that this RayService makes`
    : `${kueueName(kueue)} refuses this ${kind}`;
}

/** Reports with the queue's name as a cause, so that the pull request which adds it gets the comment. */
export function reportQueued({ resource, kueue, pathOf, report }: Context, finding: Report): void {
  const queue = known(() => queueRef(resource, kueue));
  const isImplicit = !queue && kueue.manageJobsWithoutQueueName;
  const isElsewhere = queue && !samePath(pathOf(queue), pathOf(finding.at));
  report({
    ...finding,
    message: isImplicit
      ? `${finding.message} Kueue manages it without a queue name because \`manageJobsWithoutQueueName\` is on.`
      : finding.message,
    also: [
      ...(isElsewhere ? [{ at: queue, message: "This puts the resource under Kueue." }] : []),
      ...(finding.also ?? []),
    ],
  });
}
