// Kueue clears `suspend` on the live object when it admits it, so Git doesn't show whether an edit will be rejected.
import type { Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { mayBeLive } from "../../model/kuberay/edits.js";
import { annotationOf, annotationRef, labelOf, labelRef } from "../../model/kuberay/metadata.js";
import type { RayResource } from "../../model/kuberay/schema/kinds.js";
import type { ResourceView } from "../../model/kuberay/views.js";
import {
  hasWebhook,
  isElastic,
  isManaged,
  prebuiltWorkloadOf,
  queueRef,
  wasNeverCreated,
} from "../../model/schedulers/kueue-management.js";
import {
  ADMISSION_GATED_BY,
  admissionGatesOf,
  ELASTIC_JOB,
  isKueueGateEnabled,
  type Kueue,
  MAX_EXEC_TIME,
  PREBUILT_WORKLOAD,
  PRIORITY_CLASS,
  QUEUE_NAME,
} from "../../model/schedulers/kueue.js";
import type { Context, Example, RuleTable } from "../rule.js";
import { kueueName, QUEUED, reportQueued } from "./reporting.js";

const RECREATE = "Delete the resource and create it again, or give it a new name.";

function reachesWebhook(before: ResourceView, context: Context): boolean {
  return mayBeLive(context.resource) && hasWebhook(context) && !wasNeverCreated(before);
}

function isUpdateChecked(before: ResourceView, context: Context): boolean {
  const checksRemoval = isKueueGateEnabled("ValidateRayAndSparkJobUpdates", context.kueue);
  return reachesWebhook(before, context) && (isManaged(context) || (checksRemoval && isManaged(before)));
}

function setsSuspend(resource: RayResource): boolean {
  return (resource.kind === "RayService" ? resource.spec.rayClusterConfig?.suspend : resource.spec.suspend) === true;
}

function suspendAdvice(resource: RayResource): string {
  const field = resource.kind === "RayService" ? "spec.rayClusterConfig.suspend" : "spec.suspend";
  if (setsSuspend(resource))
    return `Kueue clears ${code(field)} on admission, and a tool that only sends what changed, such as Helm, doesn't set it again. Suspend the live resource first, which stops its pods. Alternatively, delete it and create it again.`;
  return `Set ${code(field)} to \`true\` in the same change, which stops the pods until the resource is admitted again. Alternatively, delete it and create it again.`;
}

function queueOf({ resource, kueue: { version } }: ResourceView): string {
  const label = labelOf(resource, QUEUE_NAME) ?? "";
  return label === "" && version.before("0.15") ? (annotationOf(resource, QUEUE_NAME) ?? "") : label;
}

interface Edit {
  at: Ref;
  /** "queue" */
  noun: string;
  from?: string;
  to: string | undefined;
  /** When Kueue rejects it. Only `running` lets the same update through by suspending the object. */
  when: "running" | "admitted" | "always";
}

function reportEdit({ at: ref, noun, from = "", to = "", when }: Edit, context: Context): void {
  const { resource, before, kueue } = context;
  if (from === to || (when === "running" && setsSuspend(resource) && before && !setsSuspend(before.resource))) return;
  const change = !from
    ? `adds the ${noun} ${code(to)}`
    : !to
      ? `removes the ${noun} ${code(from)}`
      : `changes the ${noun} from ${code(from)} to ${code(to)}`;
  const condition = when === "always" ? "already exists" : "is running";
  reportQueued(context, {
    at: ref,
    offending: `${from} ${to}`,
    message: `This ${change}. If the ${resource.kind} ${condition}, ${kueueName(kueue)} rejects the update. ${when === "running" ? suspendAdvice(resource) : RECREATE}`,
  });
}

function priorityRejection(from: string, to: string, { version }: Kueue): Edit["when"] | undefined {
  if (version.before("0.12") || to === "") return "always";
  return version.before("0.15") || from === "" ? "running" : undefined;
}

const withLabel = (key: string, value: string): string => `${QUEUED}    ${key}: ${value}`;
const withAnnotation = (key: string, value: string): string => `${QUEUED}  annotations:\n    ${key}: ${value}\n`;
const rejectedEdit = (before: string, bad: string): Example => ({ in: "RayCluster", before, bad, good: before });

export const kueueLabelEdits: RuleTable = {
  title: "Editing Kueue's labels and annotations",
  references: ["kueue:pkg/controller/jobframework/validation.go"],
  rules: [
    {
      id: "kueue/queue-changed",
      severity: "warning",
      summary: "The queue of an existing resource changes",
      explanation:
        "Kueue rejects an update that changes or adds the queue name of a resource that is not suspended. From 0.18.6 and 0.19.2 it also rejects removing the name. In a namespace with a LocalQueue named `default`, these releases reject the removal even for a suspended resource. Set `suspend: true` in the same change, which stops the pods until the new queue admits the resource, or delete the resource and create it again. A `suspend: true` that was already in the file is not enough: Kueue clears it on the live object, and Helm doesn't send it again.",
      example: rejectedEdit(QUEUED, QUEUED.replace("team-a", "team-b")),
      edit(before, context) {
        if (!isUpdateChecked(before, context)) return;
        const ref = queueRef(context) ?? labelRef(QUEUE_NAME);
        reportEdit({ at: ref, noun: "queue", from: queueOf(before), to: queueOf(context), when: "running" }, context);
      },
    },
    {
      id: "kueue/queue-removed",
      severity: "warning",
      summary: "The queue name of an existing resource is removed, and Kueue stops managing it",
      explanation:
        "Before 0.18.6 and 0.19.2 Kueue accepts an update that removes the queue name, and ignores the resource from then on. A waiting resource stays suspended forever. A running resource keeps its Workload and its quota until it is deleted. Delete the resource and create it again instead.",
      references: ["kueue:pkg/controller/jobframework/reconciler.go"],
      example: { ...rejectedEdit(QUEUED, "metadata:\n  name: demo"), settings: 'kueue:\n  version: "0.15"' },
      edit(before, context) {
        const { resource, kueue, report } = context;
        if (!isManaged(before) || isManaged(context) || isUpdateChecked(before, context)) return;
        if (!reachesWebhook(before, context)) return;
        const queue = queueOf(before);
        report({
          at: labelRef(QUEUE_NAME),
          offending: queue,
          message: `This removes the queue ${code(queue)}. If the ${resource.kind} already exists, ${kueueName(kueue)} accepts the update and stops managing it. A waiting resource is never resumed, and a running resource keeps its quota until it is deleted. ${RECREATE}`,
        });
      },
    },
    {
      id: "kueue/priority-class-changed",
      severity: "warning",
      summary: "The priority class of an existing resource changes",
      explanation:
        "Up to Kueue 0.11 the label `kueue.x-k8s.io/priority-class` can never change. From 0.12 it can be added or changed while the resource is suspended. From 0.15 it can be changed at any time. No release allows removing it.",
      example: rejectedEdit(QUEUED, withLabel(PRIORITY_CLASS, "high")),
      edit(before, context) {
        const [from = "", to = ""] = [before, context].map(({ resource }) => labelOf(resource, PRIORITY_CLASS));
        const when = priorityRejection(from, to, context.kueue);
        if (when && isUpdateChecked(before, context))
          reportEdit({ at: labelRef(PRIORITY_CLASS), noun: "priority class", from, to, when }, context);
      },
    },
    {
      id: "kueue/time-limit-changed",
      severity: "warning",
      summary: "The time limit of an existing resource changes",
      explanation:
        "From Kueue 0.9 the label `kueue.x-k8s.io/max-exec-time-seconds` can change only while the resource waits in its queue: it must be suspended both before and after the update.",
      example: rejectedEdit(withLabel(MAX_EXEC_TIME, '"600"'), withLabel(MAX_EXEC_TIME, '"900"')),
      edit(before, context) {
        if (context.kueue.version.before("0.9") || !isUpdateChecked(before, context)) return;
        const [from, to] = [before, context].map(({ resource }) => labelOf(resource, MAX_EXEC_TIME));
        reportEdit({ at: labelRef(MAX_EXEC_TIME), noun: "time limit", from, to, when: "admitted" }, context);
      },
    },
    {
      id: "kueue/prebuilt-workload-changed",
      severity: "warning",
      summary: "The prebuilt Workload of an existing resource changes",
      explanation:
        "From Kueue 0.11, `kueue.x-k8s.io/prebuilt-workload-name` can change only while the resource is suspended. From 0.14 it can also change on an elastic job. Before 0.11 it can never change.",
      example: rejectedEdit(withLabel(PREBUILT_WORKLOAD, "first"), withLabel(PREBUILT_WORKLOAD, "second")),
      edit(before, context) {
        const { kueue } = context;
        if (!isUpdateChecked(before, context) || (kueue.version.atLeast("0.14") && isElastic(before))) return;
        const [earlier, later] = [prebuiltWorkloadOf(before), prebuiltWorkloadOf(context)];
        const when = kueue.version.before("0.11") ? "always" : "running";
        reportEdit({ at: later.ref, noun: "prebuilt Workload", from: earlier.name, to: later.name, when }, context);
      },
    },
    {
      id: "kueue/elastic-changed",
      severity: "warning",
      summary: "An existing resource becomes, or stops being, an elastic job",
      explanation:
        "From Kueue 0.14, with the feature gate `ElasticJobsViaWorkloadSlices` enabled, the webhook rejects an update that enables or disables `kueue.x-k8s.io/elastic-job`, even on a suspended resource.",
      example: rejectedEdit(QUEUED, withAnnotation(ELASTIC_JOB, '"true"')),
      edit(before, context) {
        const { resource, kueue } = context;
        if (kueue.version.before("0.14") || !isUpdateChecked(before, context)) return;
        if (isElastic(before) === isElastic(context)) return;
        reportQueued(context, {
          at: annotationRef(ELASTIC_JOB),
          message: `This changes whether the ${resource.kind} is an elastic job, which can only be set on creation. If it already exists, ${kueueName(kueue)} rejects the update. ${RECREATE}`,
        });
      },
    },
    {
      id: "kueue/admission-gate-added",
      severity: "warning",
      summary: "An admission gate is added to an existing resource",
      explanation:
        "With the feature gate `AdmissionGatedBy` (from Kueue 0.17, enabled by default from 0.19), entries of `kueue.x-k8s.io/admission-gated-by` can be removed from an existing resource, but cannot be added.",
      references: ["kueue:pkg/util/webhook/validation_admissiongatedby.go"],
      example: rejectedEdit(QUEUED, withAnnotation(ADMISSION_GATED_BY, "example.com/budget")),
      edit(before, context) {
        if (!isKueueGateEnabled("AdmissionGatedBy", context.kueue) || !isUpdateChecked(before, context)) return;
        const earlier = new Set(admissionGatesOf(before));
        const to = admissionGatesOf(context).find((gate) => !earlier.has(gate));
        reportEdit({ at: annotationRef(ADMISSION_GATED_BY), noun: "admission gate", to, when: "always" }, context);
      },
    },
  ],
};
