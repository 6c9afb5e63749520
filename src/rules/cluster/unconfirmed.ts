// These conditions were read from KubeRay's development commits and not from a release, so they only warn.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateEnabled, type KubeRayGate } from "../../model/kuberay/gates.js";
import { type Cluster, isClusterBuilt } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type Report, type RuleTable, set, unsafeFix } from "../rule.js";
import { workerWith } from "../shared/cluster-examples.js";
import { requireRayVersion } from "../shared/ray-version.js";
import { autoscalingFix, gateAdvice } from "../shared/rejection.js";
import { usesAutoscalerV2, v2Fix } from "./autoscaling.js";

const OUTCOME = "KubeRay 1.8 is expected to reject this.";
const IDLE = "idleTerminationOptions:\n  timeoutSeconds: 1800";
const LABEL_REFS = workerWith(
  "labelRefs:\n  - valueFrom:\n      nodeRef:\n        fieldPath: metadata.labels['topology.kubernetes.io/zone']",
);
const STANDBY = "activePassiveHeadOptions:\n    enabled: true";

function warn({ report }: Context, problem: string, advice: string, rest: Omit<Report, "message">): void {
  report({ ...rest, message: `${problem} ${OUTCOME} ${advice}` });
}

function hasGate(context: Context, gate: KubeRayGate, owner: object, field: string): boolean {
  if (isGateEnabled(gate, context.kuberay)) return true;
  warn(context, `${code(field)} requires the feature gate ${code(gate)}, which is disabled.`, gateAdvice(gate), {
    at: at(owner, field),
  });
  return false;
}

function requireRay(context: Context, cluster: Cluster, owner: object, field: string, minimum: string): void {
  const requirement = { feature: code(field), ref: at(owner, field), minimum, outcome: OUTCOME };
  requireRayVersion(context, cluster, { ...requirement, severity: "warning" });
}

export const clusterUnconfirmed: RuleTable = {
  title: "Conditions on the fields of KubeRay 1.8",
  references: ["kuberay@master:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/idle-termination-unavailable",
      severity: "warning",
      summary: "`idleTerminationOptions` is set where it cannot work",
      explanation:
        "Autoscaler v2 suspends or deletes an idle RayCluster, from Ray 2.60. So `idleTerminationOptions` requires autoscaling with v2 and such a `rayVersion`. A RayJob or RayService manages its cluster's lifetime itself, and cannot use it.",
      example: {
        in: "cluster",
        bad: IDLE,
        good: "idleTerminationOptions: (left out)",
      },
      cluster(cluster, context) {
        const { spec } = cluster;
        const field = "idleTerminationOptions";
        if (!spec[field] || !isClusterBuilt(context)) return;
        const ref = at(spec, field);
        if (context.resource.kind !== "RayCluster")
          warn(context, `${code(field)} works only in a RayCluster.`, "Remove it.", {
            at: ref,
            fix: unsafeFix("Remove it", remove(ref)),
          });
        else if (!spec.enableInTreeAutoscaling)
          warn(
            context,
            `${code(field)} requires autoscaling with v2.`,
            "Set `enableInTreeAutoscaling: true` and `autoscalerOptions.version: v2`.",
            {
              at: ref,
              also: [{ at: at(spec, "enableInTreeAutoscaling"), message: "The autoscaling setting" }],
              fix: unsafeFix(
                "Enable autoscaler v2",
                ...autoscalingFix(spec).changes,
                set(at(spec, "autoscalerOptions", "version"), "v2"),
              ),
            },
          );
        else if (!usesAutoscalerV2(spec))
          warn(context, `${code(field)} requires autoscaler v2.`, "Set `autoscalerOptions.version: v2`.", {
            at: ref,
            fix: known(() => v2Fix(spec, context)),
          });
        else requireRay(context, cluster, spec, field, "2.60.0");
      },
    },
    {
      id: "cluster/label-refs-unavailable",
      severity: "warning",
      summary: "A group's `labelRefs` is set without what it requires",
      explanation:
        "Copying a node's labels to Ray requires the feature gate `NodeLabelDelivery` and a `rayVersion` of 2.45 or later. It also requires the operator's webhooks, which this rule doesn't check.",
      example: { in: "cluster", bad: LABEL_REFS, good: workerWith("labelRefs: []") },
      cluster(cluster, context) {
        each(cluster.workers, ({ spec }) => {
          if (spec.labelRefs?.length && hasGate(context, "NodeLabelDelivery", spec, "labelRefs"))
            requireRay(context, cluster, spec, "labelRefs", "2.45.0");
        });
      },
    },
    {
      id: "cluster/passive-head-unavailable",
      severity: "warning",
      summary: "An active-passive head is enabled without what it requires",
      explanation:
        "A second, passive head requires the feature gate `GCSFaultToleranceActivePassiveHead`, and Redis as the backend, since both heads share their state through it.",
      example: {
        in: "cluster",
        bad: `gcsFaultToleranceOptions:\n  redisAddress: redis:6379\n  ${STANDBY}`,
        good: "gcsFaultToleranceOptions:\n  redisAddress: redis:6379",
      },
      cluster({ spec: { gcsFaultToleranceOptions: options } }, context) {
        const field = "activePassiveHeadOptions";
        if (!options?.[field]?.enabled || !hasGate(context, "GCSFaultToleranceActivePassiveHead", options, field))
          return;
        if (options.backend === "rocksdb")
          warn(context, "An active-passive head requires Redis.", "Use the `redis` backend, or disable it.", {
            at: at(options, field),
            also: [{ at: at(options, "backend"), message: "The backend" }],
          });
      },
    },
  ],
};
