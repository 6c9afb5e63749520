import { code } from "../../data/words.js";
import type { BatchScheduler } from "../../model/environment.js";
import { effectOfEdit, isOrWasSuspended, mayBeLive } from "../../model/kuberay/edits.js";
import { dropsMetadata, inheritedLabels, labelOf, labelRef, workloadMetadata } from "../../model/kuberay/metadata.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { has } from "../../model/kubernetes/unknown.js";
import {
  integrationOf,
  INTEGRATIONS,
  QUEUE_LABELS,
  readerOf,
  SCHEDULER_NAME_LABEL,
} from "../../model/schedulers/batch-scheduler.js";
import { QUEUE } from "../../model/schedulers/yunikorn.js";
import type { RuleTable } from "../rule.js";
import { misplacedKeyReport, misplacedKeys, objectNameFix } from "../shared/metadata.js";

const VOLCANO_QUEUE = QUEUE_LABELS.volcano;

/** The queues that are fixed when a cluster starts, and the object that keeps each. */
const FIXED_QUEUES: Partial<Record<BatchScheduler, { key: string; owner: string }>> = {
  volcano: { key: VOLCANO_QUEUE, owner: "PodGroup" },
  yunikorn: { key: QUEUE.key, owner: "application" },
};

const runs = (scheduler: BatchScheduler): string => `kuberay:\n  batchScheduler: ${scheduler}`;
const labelled = (key: string, value: string): string => `metadata:\n  labels:\n    ${key}: ${value}`;

export const schedulerQueues: RuleTable = {
  title: "Choosing the batch scheduler and its queue",
  references: [
    "kuberay:ray-operator/controllers/ray/batchscheduler/volcano/volcano_scheduler.go",
    "kuberay:ray-operator/controllers/ray/batchscheduler/kai-scheduler/kai_scheduler.go",
  ],
  rules: [
    {
      id: "scheduler/other-scheduler",
      severity: "warning",
      summary: "The resource is labelled for a scheduler that the operator doesn't use",
      explanation:
        "From KubeRay 1.2.2 the operator's `--batch-scheduler` applies to every resource, and overwrites each pod's `schedulerName`. The label `ray.io/scheduler-name`, and the labels of any other scheduler, have no effect. This is only checked if `kuberay.batchScheduler` is known.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/schedulermanager.go"],
      example: {
        settings: runs("yunikorn"),
        in: "RayCluster",
        bad: labelled(VOLCANO_QUEUE, "research"),
        good: labelled(QUEUE.key, "root.research"),
      },
      resource(resource, { kuberay: { batchScheduler, version }, report }) {
        if (!batchScheduler || version.before("1.2.2")) return;
        const { labels = {} } = workloadMetadata(resource);
        const keys = Object.keys(labels);
        // A resource that is labelled for several schedulers is meant for several clusters.
        if (keys.some((key) => readerOf(key) === batchScheduler)) return;
        const isOther = (key: string): boolean =>
          key === SCHEDULER_NAME_LABEL
            ? labels[key]?.startsWith(batchScheduler) === false
            : readerOf(key) !== undefined;
        const key = keys.find(isOther);
        if (!key) return;
        const { title } = INTEGRATIONS[batchScheduler];
        report({
          at: labelRef(key),
          message: `The operator uses ${title} for every cluster, so ${code(key)} has no effect. Use the labels of ${title}, or remove this label.`,
        });
      },
    },
    {
      id: "scheduler/queue-not-read",
      severity: "warning",
      summary: "The Volcano or KAI queue is missing, or is set where KubeRay doesn't read it",
      explanation:
        "KubeRay reads Volcano's queue from the resource's own label `volcano.sh/queue-name`. If the queue is set anywhere else, the PodGroup goes to the default queue. On KubeRay 1.1, 1.2.0 and 1.2.1 the resource also requires the label `ray.io/scheduler-name: volcano`. KAI requires `kai.scheduler/queue`, as a label of the resource or of its pod templates. Without it, KubeRay only writes a line to its log.",
      example: {
        settings: runs("volcano"),
        in: "RayCluster",
        bad: labelled(VOLCANO_QUEUE, "research").replace("labels", "annotations"),
        good: labelled(VOLCANO_QUEUE, "research"),
      },
      resource(resource, context) {
        const { kuberay, job, report } = context;
        const integration = integrationOf(context);
        const labels = inheritedLabels(context);
        if (hasSelector(job)) return;
        if (kuberay.version.before("1.2.2") && has(labels, VOLCANO_QUEUE) && !has(labels, SCHEDULER_NAME_LABEL)) {
          const message = `KubeRay ${kuberay.version.toString()} uses Volcano only for a resource with the label \`${SCHEDULER_NAME_LABEL}: volcano\`, so these pods go to the default scheduler. Add that label.`;
          return report({
            at: labelRef(VOLCANO_QUEUE),
            message,
            also: [{ at: labelRef(SCHEDULER_NAME_LABEL), message: "The label belongs here." }],
          });
        }
        if (integration !== "volcano" && integration !== "kai-scheduler") return;
        const key = QUEUE_LABELS[integration];
        if (has(labels, key)) return;
        const found = misplacedKeys(key, "labels", context);
        const [misplaced] = found;
        if (integration === "kai-scheduler" && found.some(({ isOnPods }) => isOnPods)) return;
        const outcome =
          integration === "volcano"
            ? "The PodGroup goes to Volcano's default queue."
            : "The pods wait until KAI has a default queue for them.";
        if (dropsMetadata(resource)) {
          const message = `KubeRay doesn't copy a RayCronJob's labels to its jobs, so the jobs have no queue. ${outcome}`;
          if (has(resource.metadata.labels, key)) report({ at: labelRef(key), message });
        } else if (misplaced) {
          report(misplacedKeyReport(misplaced, "KubeRay", outcome, context));
        } else if (integration === "kai-scheduler" && !has(resource.metadata.labels, key)) {
          report({
            at: labelRef(key),
            message: `The operator uses KAI for this ${resource.kind}, but no queue is set. ${outcome} Add the label ${code(key)}.`,
          });
        }
      },
    },
    {
      id: "scheduler/invalid-queue-name",
      severity: "warning",
      summary: "The name is not a valid Volcano or KAI queue name",
      explanation:
        "A Volcano or KAI queue is a Kubernetes object, so its name must contain only lowercase letters, digits, `-` and `.`. A label can also contain uppercase letters and underscores. KubeRay passes the name on unchanged, but no queue can have it, so the pods are never scheduled.",
      example: {
        in: "RayCluster",
        bad: labelled(VOLCANO_QUEUE, "ML_Research"),
        good: labelled(VOLCANO_QUEUE, "ml-research"),
      },
      resource(_resource, context) {
        const integration = integrationOf(context);
        if (integration !== "volcano" && integration !== "kai-scheduler") return;
        const key = QUEUE_LABELS[integration];
        const name = inheritedLabels(context)?.[key];
        const error = name && SUBDOMAIN.fault(name);
        if (!error) return;
        context.report({
          at: labelRef(key),
          message: `${code(name)} is not a valid ${INTEGRATIONS[integration].title} queue name: it ${error}. The pods are never scheduled. Use the name of an existing queue.`,
          fix: objectNameFix(labelRef(key), name),
        });
      },
    },
    {
      id: "scheduler/queue-changed",
      severity: "warning",
      summary: "The Volcano or YuniKorn queue of an existing resource changes",
      explanation:
        "KubeRay sets the queue of Volcano's PodGroup only when it creates the PodGroup, and YuniKorn keeps an application in the queue of its first pod. The edit is accepted, but the cluster stays in its old queue until it is deleted and created again. A RayService moves to the new queue with its next new cluster.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/volcano/volcano_scheduler.go"],
      example: {
        in: "RayCluster",
        before: labelled(VOLCANO_QUEUE, "research"),
        bad: labelled(VOLCANO_QUEUE, "production"),
        good: labelled(VOLCANO_QUEUE, "research"),
      },
      edit(before, context) {
        const { resource, report } = context;
        const integration = integrationOf(context);
        const fixed = integration && FIXED_QUEUES[integration];
        if (!fixed || resource.kind === "RayCronJob" || integrationOf(before) !== integration) return;
        if (!mayBeLive(resource) || effectOfEdit(context) !== "updated") return;
        // A PodGroup outlives the pods of a suspended cluster; an application doesn't.
        if (integration === "yunikorn" && isOrWasSuspended(context)) return;
        const [from, to] = [labelOf(before.resource, fixed.key), labelOf(resource, fixed.key)];
        if (from === to) return;
        const advice =
          resource.kind === "RayService"
            ? "roll out a new cluster by also changing something in `rayClusterConfig`, such as a pod annotation"
            : `delete the ${resource.kind} and create it again, or give it a new name`;
        report({
          at: labelRef(fixed.key),
          message: `If this ${resource.kind} already exists, its ${INTEGRATIONS[integration].title} ${fixed.owner} stays in ${from ? `the queue ${code(from)}` : "its current queue"}. To move it, ${advice}.`,
        });
      },
    },
  ],
};
