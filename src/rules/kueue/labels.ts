import type { Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { annotationOf, annotationRef, labelOf, labelRef } from "../../model/kuberay/metadata.js";
import { MAX_LABEL_LENGTH, SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import {
  hasKueueKeys,
  isManaged,
  isValidTimeLimit,
  prebuiltWorkloadOf,
  skipsValidation,
} from "../../model/schedulers/kueue-management.js";
import {
  ADMISSION_GATED_BY,
  admissionGatesOf,
  isKueueGateOn,
  MAX_EXEC_TIME,
  PRIORITY_CLASS,
  QUEUE_NAME,
} from "../../model/schedulers/kueue.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";
import { objectNameFix } from "../shared/metadata.js";
import { QUEUED, rejection, reportQueued } from "./reporting.js";

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86400 };

/** A RayCronJob's own labels never reach Kueue. */
function isChecked(context: Context): boolean {
  return context.resource.kind !== "RayCronJob" && !skipsValidation(context);
}

/** Completes "The queue name …". */
function nameFault(name: string | undefined): string | undefined {
  const fault = name === undefined ? undefined : SUBDOMAIN.fault(name);
  return fault && name ? `${code(name)} ${fault}` : fault;
}

function checkQueueName(name: string | undefined, ref: Ref, context: Context): void {
  const fault = nameFault(name);
  if (!fault || !isChecked(context)) return;
  context.report({
    at: ref,
    message: `${rejection(context)}: the queue name ${fault}. Write the name of a LocalQueue in its namespace.`,
    fix: objectNameFix(ref, name),
  });
}

/** Completes "The annotation …". */
function gatesFault(gates: string[]): string | undefined {
  const seen = new Set<string>();
  for (const gate of gates) {
    if (gate === "") return "has an empty entry";
    if (seen.has(gate)) return `names ${code(gate)} twice`;
    seen.add(gate);
    if (gate.length > MAX_LABEL_LENGTH) return `has an entry of more than ${MAX_LABEL_LENGTH} characters`;
    const [, domain = ""] = /^([^/]+)\/[\w/.~%!$&'()*+;=:-]+$/.exec(gate) ?? [];
    if (SUBDOMAIN.fault(domain)) return `has the entry ${code(gate)}, which is not a domain and a path`;
  }
  return undefined;
}

export const kueueLabels: RuleTable = {
  title: "Kueue's labels and annotations",
  references: ["kueue:pkg/controller/jobframework/validation.go"],
  rules: [
    {
      id: "kueue/invalid-queue-name",
      severity: "error",
      summary: "The queue name cannot be the name of a LocalQueue",
      explanation:
        "Kueue's webhook refuses a `kueue.x-k8s.io/queue-name` that is not a DNS subdomain: lower-case letters, digits, hyphens and dots. Capitals, underscores and an empty value are all valid in a label, so nothing else catches them. Up to 0.14 the annotation of the same name is checked too.",
      example: { in: "RayCluster", bad: QUEUED.replace("team-a", "Team_A"), good: QUEUED },
      resource(resource, context) {
        if (!hasKueueKeys(context)) return;
        checkQueueName(labelOf(resource, QUEUE_NAME), labelRef(QUEUE_NAME), context);
        if (context.kueue.version.before("0.15"))
          checkQueueName(annotationOf(resource, QUEUE_NAME), annotationRef(QUEUE_NAME), context);
      },
    },
    {
      id: "kueue/invalid-priority-class",
      severity: "warning",
      summary: "The priority class cannot be the name of a WorkloadPriorityClass",
      explanation:
        "The webhook doesn't check `kueue.x-k8s.io/priority-class`. No class can have a name with capitals or underscores, so Kueue never finds it, and the resource stays suspended.",
      references: ["kueue:pkg/util/priority/priority.go"],
      example: {
        in: "RayJob",
        bad: `${QUEUED}    kueue.x-k8s.io/priority-class: High`,
        good: `${QUEUED}    kueue.x-k8s.io/priority-class: high`,
      },
      resource(resource, context) {
        const name = labelOf(resource, PRIORITY_CLASS);
        const fault = name && nameFault(name);
        if (!fault || !isChecked(context) || !isManaged(context)) return;
        reportQueued(context, {
          at: labelRef(PRIORITY_CLASS),
          message: `The priority class ${fault}, so no WorkloadPriorityClass can have that name. Kueue accepts the ${resource.kind}, but never admits it.`,
          fix: objectNameFix(labelRef(PRIORITY_CLASS), name),
        });
      },
    },
    {
      id: "kueue/invalid-time-limit",
      severity: "error",
      summary: "The time limit is not a whole number of seconds",
      explanation:
        "From Kueue 0.9 the webhook refuses a label `kueue.x-k8s.io/max-exec-time-seconds` that is not a whole number above 0. It takes no unit. For no limit, leave the label out.",
      example: {
        in: "RayJob",
        bad: `${QUEUED}    kueue.x-k8s.io/max-exec-time-seconds: 2h`,
        good: `${QUEUED}    kueue.x-k8s.io/max-exec-time-seconds: "7200"`,
      },
      resource(resource, context) {
        const text = labelOf(resource, MAX_EXEC_TIME);
        if (text === undefined || isValidTimeLimit(text)) return;
        if (context.kueue.version.before("0.9") || !isChecked(context)) return;
        const [, amount, unit = ""] = /^(\d{1,8})([smhd])$/.exec(text) ?? [];
        const seconds = Number(amount) * (SECONDS[unit] ?? 0);
        const ref = labelRef(MAX_EXEC_TIME);
        reportQueued(context, {
          at: ref,
          message: `${rejection(context)}: the time limit ${code(text)} is not a whole number of seconds above 0. ${seconds > 0 ? `Write \`"${seconds}"\`.` : "Write one, or remove the label for no limit."}`,
          fix: seconds > 0 ? unsafeFix(`Write ${seconds} seconds`, set(ref, String(seconds))) : undefined,
        });
      },
    },
    {
      id: "kueue/invalid-prebuilt-workload",
      severity: "error",
      summary: "Kueue refuses the name of a prebuilt Workload",
      explanation:
        "Before Kueue 0.11 the webhook refuses the label `kueue.x-k8s.io/prebuilt-workload-name` on every Ray kind. Later it must be a DNS subdomain. The same holds for the annotation of that name, which is read with the gate `WorkloadIdentifierAnnotations` (from 0.17.4, on by default from 0.18).",
      example: {
        in: "RayJob",
        bad: `${QUEUED}    kueue.x-k8s.io/prebuilt-workload-name: My_Workload`,
        good: `${QUEUED}    kueue.x-k8s.io/prebuilt-workload-name: my-workload`,
      },
      resource(resource, context) {
        if (!hasKueueKeys(context)) return;
        const { kueue } = context;
        const { name, ref } = prebuiltWorkloadOf(context);
        if (name === undefined || !isChecked(context)) return;
        if (kueue.version.before("0.11"))
          return reportQueued(context, {
            at: ref,
            message: `${rejection(context)}: Ray kinds can have a prebuilt Workload only from 0.11. Remove the label, or upgrade Kueue.`,
          });
        const fault = nameFault(name);
        if (!fault) return;
        reportQueued(context, {
          at: ref,
          message: `${rejection(context)}: the prebuilt Workload's name ${fault}. Write the name of a Workload in its namespace.`,
          fix: objectNameFix(ref, name),
        });
      },
    },
    {
      id: "kueue/invalid-admission-gates",
      severity: "error",
      summary: "The list of admission gates is malformed",
      explanation:
        "With the feature gate `AdmissionGatedBy` (from Kueue 0.17, on by default from 0.19) the annotation `kueue.x-k8s.io/admission-gated-by` must list distinct names, between commas. Each is a domain and a path, of at most 63 characters.",
      references: ["kueue:pkg/util/webhook/validation_admissiongatedby.go"],
      example: {
        settings: 'kueue:\n  version: "0.19"',
        in: "RayJob",
        bad: `${QUEUED}  annotations:\n    kueue.x-k8s.io/admission-gated-by: budget`,
        good: `${QUEUED}  annotations:\n    kueue.x-k8s.io/admission-gated-by: example.com/budget`,
      },
      resource(_resource, context) {
        const fault = gatesFault(admissionGatesOf(context));
        if (!fault || !isKueueGateOn("AdmissionGatedBy", context.kueue) || !isChecked(context)) return;
        reportQueued(context, {
          at: annotationRef(ADMISSION_GATED_BY),
          message: `${rejection(context)}: the list of admission gates ${fault}. Write distinct names such as \`example.com/budget\`, between commas.`,
        });
      },
    },
  ],
};
