import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { statedRayVersion } from "../../model/ray/image.js";
import { type Context, type Report, type RuleFix, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import { headWith, workerWith } from "../shared/cluster-examples.js";
import { envIn, type FoundEnv, headEnv } from "../shared/env-and-mounts.js";
import { autoscalingFix, firstClusterCheck, reject } from "../shared/rejection.js";

const V2_ENV = "RAY_enable_autoscaler_v2";
const START_COMMAND_ENV = "KUBERAY_GEN_AUTOSCALER_START_CMD";
const AUTOSCALING = "enableInTreeAutoscaling: true\n";
const HEAD_WITH_V2 = headWith(`env:\n  - name: ${V2_ENV}\n    value: "1"`);

const enablesV2 = (env: FoundEnv | undefined): boolean => env?.entry.value === "1" || env?.entry.value === "true";
const autoscalingOf = (spec: ClusterSpec): NonNullable<Report["also"]> => [
  { at: at(spec, "enableInTreeAutoscaling"), message: "The autoscaling setting" },
];
export const usesAutoscalerV2 = (spec: ClusterSpec): boolean =>
  spec.autoscalerOptions?.version === "v2" || enablesV2(headEnv(spec, V2_ENV));
const versionOf = (spec: ClusterSpec): Report["also"] => [
  { at: at(spec, "autoscalerOptions", "version"), message: "The autoscaler's version" },
  ...autoscalingOf(spec),
];

export function v2Fix(spec: ClusterSpec, { kuberay }: Context): RuleFix | undefined {
  const isOpen = spec.enableInTreeAutoscaling && !spec.autoscalerOptions?.version && !headEnv(spec, V2_ENV);
  return isOpen && kuberay.version.atLeast("1.4")
    ? unsafeFix("Use autoscaler v2", set(at(spec, "autoscalerOptions", "version"), "v2"))
    : undefined;
}

export const clusterAutoscaling: RuleTable = {
  title: "Autoscaling",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/autoscaler-options-unused",
      severity: "warning",
      summary: "`autoscalerOptions` is set, but autoscaling is not enabled",
      explanation:
        "Without `enableInTreeAutoscaling: true` there is no autoscaler, and its options are unused. Options next to an explicit `false` are not reported.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "cluster",
        bad: "autoscalerOptions:\n  idleTimeoutSeconds: 120",
        good: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: 120`,
      },
      cluster({ spec }, context) {
        if (spec.enableInTreeAutoscaling !== undefined || !Object.keys(spec.autoscalerOptions ?? {}).length) return;
        if (!isClusterBuilt(context) || known(() => enablesV2(headEnv(spec, V2_ENV)))) return;
        context.report({
          at: at(spec, "autoscalerOptions"),
          also: autoscalingOf(spec),
          fix: autoscalingFix(spec),
          message:
            "`autoscalerOptions` has no effect, because autoscaling is disabled. The cluster keeps its size. Set `enableInTreeAutoscaling: true`, or remove the options.",
        });
      },
    },
    {
      id: "cluster/v2-without-autoscaling",
      severity: "error",
      summary: "The head enables autoscaler v2, but autoscaling is disabled",
      explanation:
        "KubeRay 1.5 and later reject a cluster whose head sets `RAY_enable_autoscaler_v2` to `1` or `true` without `enableInTreeAutoscaling: true`.",
      example: { in: "cluster", bad: HEAD_WITH_V2, good: AUTOSCALING + HEAD_WITH_V2 },
      cluster({ spec }, context) {
        const env = spec.enableInTreeAutoscaling ? undefined : headEnv(spec, V2_ENV);
        if (!env || !enablesV2(env)) return;
        const isDeliberate = spec.enableInTreeAutoscaling === false;
        reject(context, {
          at: env.ref,
          also: autoscalingOf(spec),
          since: "1.5",
          problem: `The head sets ${code(V2_ENV)}, but autoscaling is disabled.`,
          advice: "Set `enableInTreeAutoscaling: true`, or remove the variable.",
          fix: isDeliberate ? unsafeFix("Remove the variable", env.removal) : autoscalingFix(spec),
        });
      },
    },
    {
      id: "cluster/autoscaler-version-set-twice",
      severity: "error",
      summary: "The autoscaler's version is set both in `autoscalerOptions` and in the head's env",
      explanation:
        "With `autoscalerOptions.version`, the operator sets `RAY_enable_autoscaler_v2` itself. It rejects an autoscaling cluster whose head also sets this variable, to any value.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  version: v2\n${HEAD_WITH_V2}`,
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2`,
      },
      cluster({ spec }, context) {
        const version = spec.enableInTreeAutoscaling && spec.autoscalerOptions?.version;
        const env = version && headEnv(spec, V2_ENV);
        if (!env) return;
        const agrees = known(() => !env.entry.valueFrom && enablesV2(env) === (version === "v2"));
        reject(context, {
          at: env.ref,
          also: versionOf(spec),
          problem: `The head sets ${code(V2_ENV)}, but \`autoscalerOptions.version\` is also set.`,
          advice: "Remove the variable.",
          fix: (agrees ? safeFix : unsafeFix)("Remove the variable", env.removal),
        });
      },
    },
    {
      id: "cluster/autoscaler-restart-policy",
      severity: "error",
      summary: "A pod restarts in place under the autoscaler",
      explanation:
        "The autoscaler treats one pod as one Ray node, but a restarted container is a new node. With `autoscalerOptions.version: v2`, the operator rejects any `restartPolicy` except `Never`, on the head and on workers. KubeRay 1.8 allows it with a `rayVersion` of 2.56 or later. With `v1`, KubeRay 1.7 only warns about workers, and this rule does the same.",
      example: {
        in: "cluster",
        settings: 'kuberay:\n  version: "1.7"',
        bad: `${AUTOSCALING}autoscalerOptions:\n  version: v2\nheadGroupSpec:\n  template:\n    spec:\n      restartPolicy: Always`,
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2\nheadGroupSpec:\n  template:\n    spec:\n      restartPolicy: Never`,
      },
      group({ role, spec: { template }, cluster }, context) {
        const { spec } = cluster;
        const policy = template.spec?.restartPolicy;
        if (!policy || policy === "Never" || !spec.enableInTreeAutoscaling) return;
        const version = spec.autoscalerOptions?.version;
        const ref = at(template, "spec", "restartPolicy");
        const common = { at: ref, also: versionOf(spec), fix: writeFix(ref, "Never") };
        const problem = `The ${role} has ${code(`restartPolicy: ${policy}`)} with autoscaler ${version}.`;
        const advice = "Use `Never`: the operator replaces pods that exit.";
        const outcome = "The operator runs it, but records a warning on every reconcile.";
        if (version === "v2" && context.kuberay.version.atLeast("1.8")) {
          if (statedRayVersion(cluster)?.atLeast("2.56")) return;
          const needs = "KubeRay 1.8 allows this only with a `rayVersion` of 2.56 or later.";
          reject(context, { ...common, problem: `${problem} ${needs}`, advice });
        } else if (version === "v2") reject(context, { ...common, problem, advice });
        else if (version === "v1" && role === "worker" && context.kuberay.version.atLeast("1.7"))
          reject(context, { ...common, severity: "warning", problem, outcome, advice });
      },
    },
    {
      id: "cluster/needs-autoscaler-v2",
      severity: "error",
      summary: "A worker group uses a setting of autoscaler v2 without enabling v2",
      explanation:
        "Only autoscaler v2 reads a group's `idleTimeoutSeconds` and `priority`. The operator rejects them unless `autoscalerOptions.version` is `v2`, or the head sets `RAY_enable_autoscaler_v2` to `1` or `true`. For `idleTimeoutSeconds`, this applies from KubeRay 1.6.",
      example: {
        in: "cluster",
        bad: AUTOSCALING + workerWith("idleTimeoutSeconds: 120"),
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2\n${workerWith("idleTimeoutSeconds: 120")}`,
      },
      cluster({ spec, workers }, context) {
        // A release without the `version` field gets a separate finding.
        const version = spec.autoscalerOptions?.version ?? context.written(at(spec, "autoscalerOptions", "version"));
        if (version === "v2" || enablesV2(headEnv(spec, V2_ENV))) return;
        const fix = known(() => v2Fix(spec, context));
        const choice = context.kuberay.version.atLeast("1.4")
          ? "`autoscalerOptions.version: v2`"
          : `${code(V2_ENV)} on the head`;
        const report = (group: object, field: string, since?: string): void =>
          reject(context, {
            at: at(group, field),
            also: versionOf(spec),
            since,
            fix,
            problem: `A group's ${code(field)} requires autoscaler v2, which this cluster doesn't enable.`,
            advice: `Enable v2 with ${choice}, or remove the field.`,
          });
        each(workers, ({ spec: group }) => {
          if (known(() => (group.idleTimeoutSeconds ?? -1) >= 0)) report(group, "idleTimeoutSeconds", "1.6");
          if (group.priority) report(group, "priority");
        });
      },
    },
    {
      id: "cluster/negative-idle-timeout",
      severity: "error",
      summary: "`idleTimeoutSeconds` is negative",
      explanation:
        "KubeRay 1.6 and later reject a negative `idleTimeoutSeconds`, in `autoscalerOptions` and on a worker group. To keep workers, raise `minReplicas`.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: -1`,
        good: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: 3600`,
      },
      cluster({ spec, workers }, context) {
        each([known(() => spec.autoscalerOptions), ...workers.map((worker) => worker.spec)], (owner) => {
          if (!owner || (owner.idleTimeoutSeconds ?? 0) >= 0) return;
          reject(context, {
            at: at(owner, "idleTimeoutSeconds"),
            since: "1.6",
            problem: "`idleTimeoutSeconds` is negative.",
            advice: "Set it to how long a worker may stay idle, or raise `minReplicas` to keep workers.",
          });
        });
      },
    },
    {
      id: "cluster/suspended-group-autoscaled",
      severity: "error",
      summary: "A worker group is suspended in an autoscaling cluster",
      explanation:
        "The autoscaler doesn't know about a group's `suspend`, so the operator rejects the combination. Set the group's replicas and bounds to 0 instead.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}${workerWith("suspend: true")}`,
        good: `${AUTOSCALING}${workerWith("maxReplicas: 0")}`,
      },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || !spec.suspend || !cluster.spec.enableInTreeAutoscaling) return;
        reject(context, {
          at: at(spec, "suspend"),
          also: autoscalingOf(cluster.spec),
          since: firstClusterCheck(context),
          problem: "The group is suspended while autoscaling is enabled.",
          advice: "Set its `replicas`, `minReplicas` and `maxReplicas` to 0 instead.",
        });
      },
    },
    {
      id: "cluster/autoscaler-command-env",
      severity: "error",
      summary: "`autoscalerOptions.env` sets the operator's start command",
      explanation: `From KubeRay 1.7, the operator puts the autoscaler's start command in ${code(START_COMMAND_ENV)}, for \`autoscalerOptions.args\` to use. It rejects a spec that sets this variable.`,
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  env:\n    - name: ${START_COMMAND_ENV}\n      value: ray kuberay-autoscaler`,
        good: AUTOSCALING,
      },
      cluster({ spec }, context) {
        const env = envIn(spec.autoscalerOptions, START_COMMAND_ENV);
        if (!env) return;
        reject(context, {
          at: env.ref,
          since: "1.7",
          problem: `${code(START_COMMAND_ENV)} is reserved for the operator.`,
          advice: "Remove it. On those versions, change the command with `autoscalerOptions.command` and `args`.",
          fix: unsafeFix("Remove the variable", env.removal),
        });
      },
    },
  ],
};
