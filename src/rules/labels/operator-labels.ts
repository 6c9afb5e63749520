import { at, type Ref } from "../../data/ref.js";
import type { Severity } from "../../data/result.js";
import { code } from "../../data/words.js";
import { hasStableHeadService } from "../../model/kuberay/derived-names.js";
import {
  APP_NAME_LABEL,
  CLUSTER_LABEL,
  GROUP_LABEL,
  HEAD_GROUP_NAME,
  labelOf,
  NODE_TYPE_LABEL,
  podLabelsOf,
  RESERVED_LABELS,
} from "../../model/kuberay/metadata.js";
import { type Group, hasSelector } from "../../model/kuberay/views.js";
import { each } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";

/** Visits the value of a label that reaches the group's pods. */
function withLabel(group: Group, key: string, { job }: Context, visit: (value: string, ref: Ref) => void): void {
  const labels = podLabelsOf(group).find((candidate) => candidate && key in candidate);
  const value = labels?.[key];
  if (labels && value !== undefined && !hasSelector(job)) visit(value, at(labels, key));
}

/** The value that the operator would give, where the files show it. */
function expectedValue(key: string, group: Group, { resource }: Context): string | undefined {
  const cluster = resource.kind === "RayCluster" ? resource.metadata.name : undefined;
  if (key === CLUSTER_LABEL) return cluster;
  if (key === "ray.io/identifier") return cluster && `${cluster}-${group.role}`;
  if (key === NODE_TYPE_LABEL) return group.role;
  if (key === GROUP_LABEL) return group.role === "worker" ? group.spec.groupName : HEAD_GROUP_NAME;
  return "kuberay-operator";
}

export const labelsOperatorLabels: RuleTable = {
  title: "Labels that the operator depends on",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "labels/app-name-on-head",
      severity: "warning",
      summary: "The head pod overrides `app.kubernetes.io/name`",
      explanation:
        "The operator expects `app.kubernetes.io/name: kuberay` on the head. With another value, KubeRay 1.1 cannot find the head Service, so the cluster never becomes ready and a RayJob never starts. That is an error. Later releases run, but the stable `<name>-head-svc` has no endpoints. This affects a RayService, and from 1.5 also a RayJob. If the label is set in the head group's `labels`, the cluster's head Service has no endpoints either. The label is harmless on workers and on the resource itself.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "job",
        bad: "rayClusterSpec:\n  headGroupSpec:\n    template:\n      metadata:\n        labels:\n          app.kubernetes.io/name: trainer",
        good: "rayClusterSpec:\n  headGroupSpec:\n    template:\n      metadata:\n        labels:\n          app.kubernetes.io/part-of: trainer",
      },
      cluster({ head }, context) {
        if (!head) return;
        const { resource, kuberay, report } = context;
        withLabel(head, APP_NAME_LABEL, context, (value, ref) => {
          if (value === "kuberay") return;
          const advice = "Remove the label, or use another key such as `app.kubernetes.io/part-of`.";
          const reportOutcome = (outcome: string, severity?: Severity): void =>
            report({
              at: ref,
              severity,
              fix: unsafeFix("Remove the label", remove(ref)),
              message: `The head pod sets ${code(APP_NAME_LABEL)} to ${code(value)}. ${outcome} ${advice}`,
            });
          // The cluster's own head Service follows the template's label, but not the group's.
          if (ref.owner === head.spec.labels && value !== labelOf(head.spec.template, APP_NAME_LABEL))
            reportOutcome(
              "The head Service selector ignores the group's `labels`, so the Service has no endpoints and workers never join.",
            );
          else if (kuberay.version.before("1.2") && resource.kind !== "RayService") {
            const job = resource.kind === "RayJob" ? " and the job never starts" : "";
            reportOutcome(
              `KubeRay 1.1 then cannot find the head Service, so the cluster never becomes ready${job}.`,
              "error",
            );
          } else if (hasStableHeadService(context))
            reportOutcome(
              `The ${resource.kind}'s stable head Service (\`…-head-svc\`) selects \`kuberay\`, so it has no endpoints.`,
            );
        });
      },
    },
    {
      id: "labels/head-selector-overridden",
      severity: "warning",
      summary: "The head pod overrides a label that its Service selects",
      explanation:
        "The head Service selects the operator's own values of `ray.io/identifier` and `app.kubernetes.io/created-by`. With another value on the head pod, the Service has no endpoints, and workers never join.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "head",
        bad: "template:\n  metadata:\n    labels:\n      app.kubernetes.io/created-by: platform",
        good: "template:\n  metadata:\n    labels:\n      example.com/created-by: platform",
      },
      cluster({ head }, context) {
        if (!head) return;
        each(["ray.io/identifier", "app.kubernetes.io/created-by"], (key) =>
          withLabel(head, key, context, (value, ref) => {
            if (value === expectedValue(key, head, context)) return;
            const message = `The head pod sets ${code(key)} to ${code(value)}, but the head Service selects the operator's own value. The Service gets no endpoints, so workers never join. Remove the label.`;
            context.report({ at: ref, message, fix: unsafeFix("Remove the label", remove(ref)) });
          }),
        );
      },
    },
    {
      id: "labels/serve-overridden",
      severity: "warning",
      summary: "A RayService's pod template tries to opt out of Serve traffic",
      explanation:
        "For a RayService, the operator sets `ray.io/serve` on every pod, so `false` in a template doesn't stop any traffic. From KubeRay 1.3, use `excludeHeadPodFromServeSvc` to exclude the head.",
      example: {
        in: "service",
        bad: 'rayClusterConfig:\n  headGroupSpec:\n    template:\n      metadata:\n        labels:\n          ray.io/serve: "false"',
        good: "excludeHeadPodFromServeSvc: true",
      },
      group(group, context) {
        const { resource, kuberay, report } = context;
        if (resource.kind !== "RayService") return;
        withLabel(group, "ray.io/serve", context, (value, ref) => {
          if (value === "true" || (group.role === "head" && resource.spec.excludeHeadPodFromServeSvc)) return;
          const canExclude = group.role === "head" && kuberay.version.atLeast("1.3");
          const exclusion = set(at(resource.spec, "excludeHeadPodFromServeSvc"), true);
          report({
            at: ref,
            message: `The operator overwrites \`ray.io/serve\`, so these pods still get Serve traffic. ${canExclude ? "Set `excludeHeadPodFromServeSvc: true` instead." : "Remove the label."}`,
            fix: canExclude ? unsafeFix("Exclude the head instead", exclusion, remove(ref)) : undefined,
          });
        });
      },
    },
    {
      id: "labels/reserved",
      severity: "warning",
      summary: "A pod template sets a label that the operator uses to find its pods",
      explanation:
        "The operator counts pods by `ray.io/cluster`, `ray.io/node-type` and `ray.io/group`. Up to KubeRay 1.2, a different value in the template overrides the operator's value, so the operator cannot find its pods and keeps creating more. From 1.3, the template's value is ignored, so a selector that uses it matches nothing.",
      example: {
        in: "worker",
        bad: "template:\n  metadata:\n    labels:\n      ray.io/group: gpu",
        good: "template:\n  metadata:\n    labels:\n      example.com/pool: gpu",
      },
      group(group, context) {
        each(RESERVED_LABELS, (key) =>
          withLabel(group, key, context, (value, ref) => {
            if (value === expectedValue(key, group, context)) return;
            const { version } = context.kuberay;
            const isIgnored = version.atLeast("1.3");
            const isLookedUp = key === CLUSTER_LABEL || key === (group.role === "head" ? NODE_TYPE_LABEL : GROUP_LABEL);
            if (!isIgnored && !isLookedUp) return;
            const outcome = isIgnored
              ? `KubeRay ignores ${code(value)} and sets its own value`
              : `With ${code(value)}, KubeRay ${version.toString()} cannot find these pods and keeps creating more`;
            context.report({
              at: ref,
              message: `${code(key)} is reserved for the operator. ${outcome}. Remove the label.`,
              fix: unsafeFix("Remove the label", remove(ref)),
            });
          }),
        );
      },
    },
  ],
};
