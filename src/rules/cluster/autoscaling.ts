import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type Context, type Report, type RuleFix, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import { headWith, workerWith } from "../shared/cluster-examples.js";
import { envIn, type FoundEnv, headEnv } from "../shared/env-and-mounts.js";
import { autoscalingFix, firstClusterCheck, reject } from "../shared/rejection.js";

const V2_ENV = "RAY_enable_autoscaler_v2";
const START_COMMAND_ENV = "KUBERAY_GEN_AUTOSCALER_START_CMD";
const AUTOSCALING = "enableInTreeAutoscaling: true\n";
const HEAD_WITH_V2 = headWith(`env:\n  - name: ${V2_ENV}\n    value: "1"`);

const choosesV2 = (env: FoundEnv | undefined): boolean => env?.entry.value === "1" || env?.entry.value === "true";
const switchOf = (spec: ClusterSpec): NonNullable<Report["also"]> => [
  { at: at(spec, "enableInTreeAutoscaling"), message: "The switch for autoscaling" },
];
const versionOf = (spec: ClusterSpec): Report["also"] => [
  { at: at(spec, "autoscalerOptions", "version"), message: "The autoscaler's version" },
  ...switchOf(spec),
];

function v2Fix(spec: ClusterSpec, { kuberay }: Context): RuleFix | undefined {
  const isOpen = spec.enableInTreeAutoscaling && !spec.autoscalerOptions?.version && !headEnv(spec, V2_ENV);
  return isOpen && kuberay.version.atLeast("1.4")
    ? unsafeFix("Choose autoscaler v2", set(at(spec, "autoscalerOptions", "version"), "v2"))
    : undefined;
}

export const clusterAutoscaling: RuleTable = {
  title: "Autoscaling",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/autoscaler-options-unused",
      severity: "warning",
      summary: "`autoscalerOptions` is set, but autoscaling is not switched on",
      explanation:
        "Without `enableInTreeAutoscaling: true` there is no autoscaler, and its options are unused. Options beside an explicit `false` are taken as deliberate.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "cluster",
        bad: "autoscalerOptions:\n  idleTimeoutSeconds: 120",
        good: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: 120`,
      },
      cluster({ spec }, context) {
        if (spec.enableInTreeAutoscaling !== undefined || !Object.keys(spec.autoscalerOptions ?? {}).length) return;
        if (!isClusterBuilt(context) || known(() => choosesV2(headEnv(spec, V2_ENV)))) return;
        context.report({
          at: at(spec, "autoscalerOptions"),
          also: switchOf(spec),
          fix: autoscalingFix(spec),
          message:
            "`autoscalerOptions` has no effect, because autoscaling is off: the cluster keeps its size. Set `enableInTreeAutoscaling: true`, or remove the options.",
        });
      },
    },
    {
      id: "cluster/v2-without-autoscaling",
      severity: "error",
      summary: "The head chooses autoscaler v2, but autoscaling is off",
      explanation:
        "From KubeRay 1.5 the operator refuses `RAY_enable_autoscaler_v2` at `1` or `true` on the head of a cluster without `enableInTreeAutoscaling: true`.",
      example: { in: "cluster", bad: HEAD_WITH_V2, good: AUTOSCALING + HEAD_WITH_V2 },
      cluster({ spec }, context) {
        const env = spec.enableInTreeAutoscaling ? undefined : headEnv(spec, V2_ENV);
        if (!env || !choosesV2(env)) return;
        const isDeliberate = spec.enableInTreeAutoscaling === false;
        reject(context, {
          at: env.ref,
          also: switchOf(spec),
          since: "1.5",
          problem: `The head sets ${code(V2_ENV)}, but autoscaling is off.`,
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
        "With `autoscalerOptions.version` the operator sets `RAY_enable_autoscaler_v2` itself, and refuses an autoscaling cluster whose head also has it, whatever the value.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  version: v2\n${HEAD_WITH_V2}`,
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2`,
      },
      cluster({ spec }, context) {
        const version = spec.enableInTreeAutoscaling && spec.autoscalerOptions?.version;
        const env = version && headEnv(spec, V2_ENV);
        if (!env) return;
        const agrees = known(() => !env.entry.valueFrom && choosesV2(env) === (version === "v2"));
        reject(context, {
          at: env.ref,
          also: versionOf(spec),
          problem: `The head sets ${code(V2_ENV)} although \`autoscalerOptions.version\` is set.`,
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
        "The autoscaler takes one pod for one Ray node, and a restarted container is a new node. With `autoscalerOptions.version: v2` the operator refuses any `restartPolicy` but `Never`, on the head and on workers. With `v1`, KubeRay 1.7 only warns, about workers, and so does this rule.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  version: v2\nheadGroupSpec:\n  template:\n    spec:\n      restartPolicy: Always`,
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2\nheadGroupSpec:\n  template:\n    spec:\n      restartPolicy: Never`,
      },
      group({ role, spec: { template }, cluster: { spec } }, context) {
        const policy = template.spec?.restartPolicy;
        if (!policy || policy === "Never" || !spec.enableInTreeAutoscaling) return;
        const version = spec.autoscalerOptions?.version;
        const ref = at(template, "spec", "restartPolicy");
        const common = { at: ref, also: versionOf(spec), fix: writeFix(ref, "Never") };
        const problem = `The ${role} has ${code(`restartPolicy: ${policy}`)} under autoscaler ${version}.`;
        const advice = "Write `Never`: the operator replaces pods that end.";
        const outcome = "The operator runs it, but records a warning on every pass.";
        if (version === "v2") reject(context, { ...common, problem, advice });
        else if (version === "v1" && role === "worker" && context.kuberay.version.atLeast("1.7"))
          reject(context, { ...common, severity: "warning", problem, outcome, advice });
      },
    },
    {
      id: "cluster/needs-autoscaler-v2",
      severity: "error",
      summary: "A worker group uses a setting of autoscaler v2 without choosing it",
      explanation:
        "A group's own `idleTimeoutSeconds` and `priority` are read only by autoscaler v2. The operator refuses them, the first from KubeRay 1.6, unless `autoscalerOptions.version` is `v2` or the head has `RAY_enable_autoscaler_v2` at `1` or `true`.",
      example: {
        in: "cluster",
        bad: AUTOSCALING + workerWith("idleTimeoutSeconds: 120"),
        good: `${AUTOSCALING}autoscalerOptions:\n  version: v2\n${workerWith("idleTimeoutSeconds: 120")}`,
      },
      cluster({ spec, workers }, context) {
        // A version that this release lacks has a finding of its own.
        const version = spec.autoscalerOptions?.version ?? context.written(at(spec, "autoscalerOptions", "version"));
        if (version === "v2" || choosesV2(headEnv(spec, V2_ENV))) return;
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
            problem: `A group's own ${code(field)} needs autoscaler v2, which this cluster doesn't choose.`,
            advice: `Choose it with ${choice}, or remove the field.`,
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
        "From KubeRay 1.6 the operator refuses a negative `idleTimeoutSeconds`, in `autoscalerOptions` and on a worker group. To keep workers, raise `minReplicas`.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: -1`,
        good: `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: 3600`,
      },
      cluster({ spec, workers }, context) {
        each([known(() => spec.autoscalerOptions), ...workers.map((worker) => worker.spec)], (holder) => {
          if (!holder || (holder.idleTimeoutSeconds ?? 0) >= 0) return;
          reject(context, {
            at: at(holder, "idleTimeoutSeconds"),
            since: "1.6",
            problem: "`idleTimeoutSeconds` is negative.",
            advice: "Write how long an idle worker may stay, or raise `minReplicas` to keep workers.",
          });
        });
      },
    },
    {
      id: "cluster/suspended-group-autoscaled",
      severity: "error",
      summary: "A worker group is suspended in an autoscaling cluster",
      explanation:
        "The autoscaler doesn't know of a group's `suspend`, so the operator refuses the two together. Set the group's replicas and bounds to 0 instead.",
      example: {
        in: "cluster",
        bad: `${AUTOSCALING}${workerWith("suspend: true")}`,
        good: `${AUTOSCALING}${workerWith("maxReplicas: 0")}`,
      },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || !spec.suspend || !cluster.spec.enableInTreeAutoscaling) return;
        reject(context, {
          at: at(spec, "suspend"),
          also: switchOf(cluster.spec),
          since: firstClusterCheck(context),
          problem: "The group is suspended while autoscaling is on.",
          advice: "Set its `replicas`, `minReplicas` and `maxReplicas` to 0 instead.",
        });
      },
    },
    {
      id: "cluster/autoscaler-command-env",
      severity: "error",
      summary: "`autoscalerOptions.env` sets the operator's start command",
      explanation: `From KubeRay 1.7 the operator puts the autoscaler's start command in ${code(START_COMMAND_ENV)}, for \`autoscalerOptions.args\` to use, and refuses a value of your own.`,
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
          problem: `${code(START_COMMAND_ENV)} is the operator's own variable.`,
          advice: "Remove it; `autoscalerOptions.command` and `args` then change how the autoscaler starts.",
          fix: unsafeFix("Remove the variable", env.removal),
        });
      },
    },
  ],
};
