import { parseGoInteger } from "../../model/formats/go-text.js";
import type { RayResource } from "../../model/kuberay/schema/kinds.js";
import { annotationOf, clusterSpecOf, hasSelector, jobOf, labelOf } from "../../model/kuberay/views.js";
import { dnsSubdomainFault } from "../../model/kubernetes/names.js";
import { known } from "../../model/kubernetes/unknown.js";
import { hasWebhook, queueRef } from "../../model/schedulers/kueue-management.js";
import { ELASTIC_JOB, type Kueue, MAX_EXEC_TIME, maxPodSets, QUEUE_NAME } from "../../model/schedulers/kueue.js";

const REFUSALS: ((resource: RayResource, kueue: Kueue) => boolean | undefined)[] = [
  (resource) => {
    const queue = labelOf(resource, QUEUE_NAME);
    return queue !== undefined && dnsSubdomainFault(queue) !== undefined;
  },
  (resource, { version }) => {
    const limit = labelOf(resource, MAX_EXEC_TIME);
    return limit !== undefined && version.atLeast("0.9") && (parseGoInteger(limit, 64) ?? 0) <= 0;
  },
  (resource) => resource.kind === "RayJob" && !resource.spec.shutdownAfterJobFinishes,
  (resource) => clusterSpecOf(resource)?.enableInTreeAutoscaling && annotationOf(resource, ELASTIC_JOB) !== "true",
  (resource) => clusterSpecOf(resource)?.workerGroupSpecs?.some(({ groupName }) => groupName === "head"),
  (resource, { version }) => (clusterSpecOf(resource)?.workerGroupSpecs?.length ?? 0) >= maxPodSets(version),
];

/** Whether Kueue's webhook kept a queued resource out of the cluster, so that mending it edits no live object. */
export function wasNeverCreated(resource: RayResource, kueue: Kueue): boolean {
  const isChecked = known(
    () => queueRef(resource, kueue) && hasWebhook(resource, kueue) && !hasSelector(jobOf(resource)),
  );
  return isChecked === true && REFUSALS.some((refuses) => known(() => refuses(resource, kueue)));
}
