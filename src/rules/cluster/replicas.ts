import { at } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { clampedReplicas } from "../../model/kuberay/replicas.js";
import type { WorkerGroupSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { type Cluster, isClusterBuilt } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { isElastic, isManaged } from "../../model/schedulers/kueue-management.js";
import { remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { reject } from "../shared/rejection.js";

const CRASH = "The operator crashes on this group.";

/** Whether the operator itself deletes the pods above the wanted number, which crashes it where that is negative. */
function deletesSurplus(group: WorkerGroupSpec, { spec }: Cluster): boolean {
  return !(spec.enableInTreeAutoscaling || spec.suspend || group.suspend);
}

export const clusterReplicas: RuleTable = {
  title: "Replicas and their bounds",
  references: ["kuberay:ray-operator/controllers/ray/utils/util.go"],
  rules: [
    {
      id: "cluster/negative-replicas",
      severity: "error",
      summary: "`minReplicas` or `maxReplicas` is negative",
      explanation:
        "KubeRay 1.6 and later reject a negative bound. Earlier releases crash if it results in a negative number of workers and the autoscaler is disabled. For no upper limit, omit `maxReplicas`.",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
      example: { in: "worker", bad: "minReplicas: -1", good: "minReplicas: 0" },
      group({ role, spec, cluster }, context) {
        if (role !== "worker") return;
        each(["minReplicas", "maxReplicas"] as const, (bound) => {
          if (spec[bound] >= 0) return;
          const ref = at(spec, bound);
          const problem = `${code(bound)} is negative.`;
          const advice = bound === "minReplicas" ? "Use 0 for no minimum." : "Omit it for no limit.";
          const fix =
            bound === "minReplicas" ? unsafeFix("Use 0", set(ref, 0)) : unsafeFix("Remove the limit", remove(ref));
          const crashes =
            context.kuberay.version.before("1.6") &&
            clampedReplicas(spec) < 0 &&
            isClusterBuilt(context) &&
            deletesSurplus(spec, cluster);
          reject(context, { at: ref, since: "1.6", problem, outcome: crashes ? CRASH : undefined, advice, fix });
        });
      },
    },
    {
      id: "cluster/min-above-max",
      severity: "error",
      summary: "`minReplicas` is above `maxReplicas`",
      explanation:
        "KubeRay 1.6 and later reject a minimum above the maximum. Earlier releases run `maxReplicas` workers, which is fewer than the minimum. Their autoscaler also crashes if the minimums of all groups add up to more than the maximums.",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
      example: { in: "worker", bad: "minReplicas: 5\nmaxReplicas: 4", good: "minReplicas: 2\nmaxReplicas: 4" },
      group({ role, spec, cluster }, context) {
        if (role !== "worker") return;
        const { minReplicas: min, maxReplicas: max } = spec;
        if (min <= max || max < 0) return;
        // Where `replicas` agrees with the minimum, the maximum is the one that was left behind.
        const wanted = known(() => spec.replicas) ?? 0;
        const isScaled = context.kuberay.version.before("1.6") && known(() => cluster.spec.enableInTreeAutoscaling);
        reject(context, {
          at: at(spec, "minReplicas"),
          also: [{ at: at(spec, "maxReplicas"), message: "The maximum" }],
          since: "1.6",
          problem: `\`minReplicas\` (${min}) is above \`maxReplicas\` (${max})${isScaled ? ", which can crash the autoscaler" : ""}.`,
          advice: "Lower the minimum or raise the maximum.",
          fix:
            wanted >= min
              ? unsafeFix(`Raise the maximum to ${wanted}`, set(at(spec, "maxReplicas"), wanted))
              : undefined,
        });
      },
    },
    {
      id: "cluster/replicas-out-of-bounds",
      severity: "warning",
      summary: "`replicas` is outside `minReplicas` and `maxReplicas`",
      explanation:
        "The operator silently keeps a group within its bounds, with or without the autoscaler. A count below the minimum is not reported for an autoscaling group, because such groups rely on the minimum.",
      example: { in: "worker", bad: "replicas: 8\nmaxReplicas: 4", good: "replicas: 8\nmaxReplicas: 8" },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || !isClusterBuilt(context)) return;
        const { replicas: wanted, minReplicas: min, maxReplicas: max } = spec;
        const actual = clampedReplicas(spec);
        if (actual === wanted || min > max || min < 0 || spec.suspend) return;
        const ref = at(spec, "replicas");
        const isBelow = wanted < min;
        if (isBelow && (cluster.spec.enableInTreeAutoscaling || typeof context.written(ref) !== "number")) return;
        // Kueue then reserves too little, which gets a separate finding.
        if (isBelow && wanted >= 0 && known(() => isManaged(context) && !isElastic(context))) return;
        const bound = isBelow ? "minReplicas" : "maxReplicas";
        const verb = isBelow ? "Lower" : "Raise";
        context.report({
          at: ref,
          also: [{ at: at(spec, bound), message: "The bound that applies" }],
          message: `\`replicas\` is ${wanted}, but ${code(bound)} is ${actual}, so the group gets ${counted(actual, "replica")}. ${wanted < 0 ? "Set" : `${verb} ${code(bound)}, or set`} ${code(`replicas: ${actual}`)}.`,
          fix: wanted < 0 ? undefined : unsafeFix(`${verb} ${code(bound)} to ${wanted}`, set(at(spec, bound), wanted)),
        });
      },
    },
    {
      id: "cluster/no-hosts",
      severity: "warning",
      summary: "`numOfHosts` is below 1",
      explanation:
        "`numOfHosts` is the number of pods in each replica. Up to KubeRay 1.3, a value below 1 counts as 1. Later releases multiply the replicas by it, so the group never gets a worker. In a RayJob or RayService, 0 becomes 1. Without the autoscaler, they crash if the result is negative, which is an error. To empty a group, set `replicas` and `minReplicas` to 0.",
      example: { in: "worker", bad: "numOfHosts: 0", good: "numOfHosts: 1" },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || (spec.numOfHosts ?? 1) >= 1 || !isClusterBuilt(context)) return;
        const crashes =
          context.kuberay.version.atLeast("1.4") &&
          known(() => clampedReplicas(spec) * (spec.numOfHosts ?? 1) < 0 && deletesSurplus(spec, cluster));
        const outcome = crashes ? CRASH : "On KubeRay 1.4 and later, the group gets no workers.";
        context.report({
          at: at(spec, "numOfHosts"),
          severity: crashes ? "error" : "warning",
          message: `\`numOfHosts\`, the number of pods in each replica, is below 1. ${outcome} Set it to 1.`,
          fix: unsafeFix("Use 1", set(at(spec, "numOfHosts"), 1)),
        });
      },
    },
  ],
};
