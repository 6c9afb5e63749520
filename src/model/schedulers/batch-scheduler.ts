// Which of KubeRay's batch-scheduler integrations handles a resource.
import type { BatchScheduler } from "../environment.js";
import { isGateEnabled } from "../kuberay/gates.js";
import { dropsMetadata, labelOf, workloadMetadata } from "../kuberay/metadata.js";
import type { RayResource } from "../kuberay/schema/kinds.js";
import { isClusterBuilt, type ResourceView } from "../kuberay/views.js";
import { has, known } from "../kubernetes/unknown.js";

export const SCHEDULER_NAME_LABEL = "ray.io/scheduler-name";
export const GANG_LABEL = "ray.io/gang-scheduling-enabled";
export const QUEUE_LABELS = { volcano: "volcano.sh/queue-name", "kai-scheduler": "kai.scheduler/queue" };
export const YUNIKORN_PREFIX = "yunikorn.apache.org/";

/** The first KubeRay release with each integration, and the prefix of the labels that it reads from a resource. */
export const INTEGRATIONS: Record<BatchScheduler, { title: string; since: string; prefix?: string }> = {
  volcano: { title: "Volcano", since: "1.1", prefix: "volcano.sh/" },
  yunikorn: { title: "YuniKorn", since: "1.2", prefix: YUNIKORN_PREFIX },
  "kai-scheduler": { title: "KAI", since: "1.5", prefix: "kai.scheduler/" },
  "scheduler-plugins": { title: "scheduler-plugins", since: "1.4" },
};

const NAMES = Object.keys(INTEGRATIONS) as BatchScheduler[];

/** The integration that a label is written for. */
export function readerOf(key: string): BatchScheduler | undefined {
  return NAMES.find((name) => {
    const { prefix } = INTEGRATIONS[name];
    return prefix !== undefined && key.startsWith(prefix);
  });
}

/** The operator's, if it is configured; otherwise the one that the resource's own labels are written for. */
export function integrationOf({ resource, kuberay }: ResourceView): BatchScheduler | undefined {
  const { version, batchScheduler } = kuberay;
  if (isGateEnabled("KubernetesWAS", kuberay)) return undefined;
  const asked = (): BatchScheduler | undefined =>
    NAMES.find((name) => name === labelOf(resource, SCHEDULER_NAME_LABEL));
  const implied = (): BatchScheduler | undefined =>
    Object.keys(workloadMetadata(resource).labels ?? {})
      .map(readerOf)
      .find(Boolean);
  // Before 1.2.2 each resource chose for itself.
  const name = version.before("1.2.2") ? asked() : (batchScheduler ?? implied() ?? asked());
  return name && version.atLeast(INTEGRATIONS[name].since) ? name : undefined;
}

/** The integrations look at whether the label is there, not at its value. */
export function hasGangLabel(resource: RayResource): boolean {
  return !dropsMetadata(resource) && has(workloadMetadata(resource).labels, GANG_LABEL);
}

export function disablesGang(resource: RayResource): boolean {
  return /^(?:false|no|off|0|disabled)$/i.test(known(() => labelOf(resource, GANG_LABEL)) ?? "");
}

/** Whether the author means the resource's own cluster to be a gang. */
export function requestsGang(view: ResourceView): boolean {
  return hasGangLabel(view.resource) && !disablesGang(view.resource) && isClusterBuilt(view);
}
