import type { Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { annotationOf, annotationRef, dropsMetadata, labelOf, labelRef } from "../../model/kuberay/metadata.js";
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
  isKueueGateEnabled,
  MAX_EXEC_TIME,
  PRIORITY_CLASS,
  QUEUE_NAME,
} from "../../model/schedulers/kueue.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";
import { objectNameFix } from "../shared/metadata.js";
import { QUEUED, rejection, reportQueued } from "./reporting.js";

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86400 };

function isChecked(context: Context): boolean {
  return !dropsMetadata(context.resource) && !skipsValidation(context);
}

function nameError(name: string | undefined, noun: string): string | undefined {
  const clause = name === undefined ? undefined : SUBDOMAIN.fault(name);
  return clause && `${code(name ?? "")} is not a valid ${noun} name: it ${clause}.`;
}

function checkQueueName(name: string | undefined, ref: Ref, context: Context): void {
  const error = nameError(name, "queue");
  if (!error || !isChecked(context)) return;
  context.report({
    at: ref,
    message: `${error} ${rejection(context)}. Use the name of a LocalQueue in the same namespace.`,
    fix: objectNameFix(ref, name),
  });
}

/** Completes "The list of admission gates …". */
function gatesError(gates: string[]): string | undefined {
  const seen = new Set<string>();
  for (const gate of gates) {
    if (gate === "") return "has an empty entry";
    if (seen.has(gate)) return `contains ${code(gate)} twice`;
    seen.add(gate);
    if (gate.length > MAX_LABEL_LENGTH) return `has an entry of more than ${MAX_LABEL_LENGTH} characters`;
    const [, domain = ""] = /^([^/]+)\/[\w/.~%!$&'()*+;=:-]+$/.exec(gate) ?? [];
    if (SUBDOMAIN.fault(domain)) return `contains ${code(gate)}, which is not a domain followed by a path`;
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
      summary: "The queue name is not a valid LocalQueue name",
      explanation:
        "Kueue's webhook rejects a `kueue.x-k8s.io/queue-name` that is not a DNS subdomain (lowercase letters, digits, `-` and `.`). Uppercase letters, underscores and an empty value are all valid in a label, so no other check catches them. Up to 0.14 the annotation with the same key is checked too.",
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
      summary: "The priority class is not a valid WorkloadPriorityClass name",
      explanation:
        "The webhook doesn't check `kueue.x-k8s.io/priority-class`. A class name cannot contain uppercase letters or underscores, so Kueue never finds the class, and the resource stays suspended.",
      references: ["kueue:pkg/util/priority/priority.go"],
      example: {
        in: "RayJob",
        bad: `${QUEUED}    kueue.x-k8s.io/priority-class: High`,
        good: `${QUEUED}    kueue.x-k8s.io/priority-class: high`,
      },
      resource(resource, context) {
        const name = labelOf(resource, PRIORITY_CLASS);
        const error = name && nameError(name, "WorkloadPriorityClass");
        if (!error || !isChecked(context) || !isManaged(context)) return;
        reportQueued(context, {
          at: labelRef(PRIORITY_CLASS),
          message: `${error} Kueue accepts the ${resource.kind}, but never admits it.`,
          fix: objectNameFix(labelRef(PRIORITY_CLASS), name),
        });
      },
    },
    {
      id: "kueue/invalid-time-limit",
      severity: "error",
      summary: "The time limit is not a whole number of seconds",
      explanation:
        "From Kueue 0.9 the webhook rejects a label `kueue.x-k8s.io/max-exec-time-seconds` that is not a whole number greater than 0. The value must not have a unit. For no limit, omit the label.",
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
          message: `The time limit must be a whole number of seconds greater than 0, but is ${code(text)}. ${rejection(context)}. ${seconds > 0 ? `Use \`"${seconds}"\`.` : "Fix the value, or remove the label for no limit."}`,
          fix: seconds > 0 ? unsafeFix(`Use ${seconds} seconds`, set(ref, String(seconds))) : undefined,
        });
      },
    },
    {
      id: "kueue/invalid-prebuilt-workload",
      severity: "error",
      summary: "Kueue rejects the name of a prebuilt Workload",
      explanation:
        "Before Kueue 0.11 the webhook rejects the label `kueue.x-k8s.io/prebuilt-workload-name` on every Ray kind. From 0.11 its value must be a DNS subdomain. The same applies to the annotation with that key, which Kueue reads with the feature gate `WorkloadIdentifierAnnotations` (from 0.17.4, enabled by default from 0.18).",
      example: {
        in: "RayJob",
        bad: `${QUEUED}    kueue.x-k8s.io/prebuilt-workload-name: My_Workload`,
        good: `${QUEUED}    kueue.x-k8s.io/prebuilt-workload-name: my-workload`,
      },
      resource(resource, context) {
        if (!hasKueueKeys(context)) return;
        const { name, ref } = prebuiltWorkloadOf(context);
        if (name === undefined || !isChecked(context)) return;
        if (context.kueue.version.before("0.11"))
          return reportQueued(context, {
            at: ref,
            message: `A prebuilt Workload on a Ray resource requires Kueue 0.11 or later. ${rejection(context)}. Remove the label, or upgrade Kueue.`,
          });
        const error = nameError(name, "prebuilt Workload");
        if (!error) return;
        reportQueued(context, {
          at: ref,
          message: `${error} ${rejection(context)}. Use the name of a Workload in the same namespace.`,
          fix: objectNameFix(ref, name),
        });
      },
    },
    {
      id: "kueue/invalid-admission-gates",
      severity: "error",
      summary: "The list of admission gates is invalid",
      explanation:
        "With the feature gate `AdmissionGatedBy` (from Kueue 0.17, enabled by default from 0.19), the annotation `kueue.x-k8s.io/admission-gated-by` must be a comma-separated list of unique names. Each name is a domain followed by a path, and has at most 63 characters.",
      references: ["kueue:pkg/util/webhook/validation_admissiongatedby.go"],
      example: {
        settings: 'kueue:\n  version: "0.19"',
        in: "RayJob",
        bad: `${QUEUED}  annotations:\n    kueue.x-k8s.io/admission-gated-by: budget`,
        good: `${QUEUED}  annotations:\n    kueue.x-k8s.io/admission-gated-by: example.com/budget`,
      },
      resource(_resource, context) {
        const error = gatesError(admissionGatesOf(context));
        if (!error || !isKueueGateEnabled("AdmissionGatedBy", context.kueue) || !isChecked(context)) return;
        reportQueued(context, {
          at: annotationRef(ADMISSION_GATED_BY),
          message: `The list of admission gates ${error}. ${rejection(context)}. Use unique names such as \`example.com/budget\`, separated by commas.`,
        });
      },
    },
  ],
};
