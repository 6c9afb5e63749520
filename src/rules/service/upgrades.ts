import { nearest } from "../../data/nearest.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateEnabled } from "../../model/kuberay/gates.js";
import { annotationRef, clusterAnnotation, isFaultTolerant, STORAGE_NAMESPACE } from "../../model/kuberay/metadata.js";
import { INCREMENTAL, INCREMENTAL_GATE } from "../../model/kuberay/rollout.js";
import type { RayServiceSpec } from "../../model/kuberay/schema/service-spec.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { alternatives } from "../shared/checks.js";
import { headEnv } from "../shared/env-and-mounts.js";
import { autoscalingFix, gateAdvice, reject, type Rejection } from "../shared/rejection.js";

const AUTOSCALING = "rayClusterConfig:\n  enableInTreeAutoscaling: true\n";
const optionsExample = (step: number): string =>
  `  clusterUpgradeOptions:\n    gatewayClassName: istio\n    intervalSeconds: 30\n    stepSizePercent: ${step}`;
const incrementalExample = (step: number): string =>
  `upgradeStrategy:\n  type: ${INCREMENTAL}\n${optionsExample(step)}`;

/** Returns a reporter for what the operator checks only with the gate enabled: now, or once 1.7 enables it. */
function incrementalCheck(service: RayServiceSpec, context: Context): ((rejection: Rejection) => void) | undefined {
  const { version, featureGates } = context.kuberay;
  if (service.upgradeStrategy?.type !== INCREMENTAL || version.before("1.5")) return undefined;
  if (featureGates[INCREMENTAL_GATE] === false) return undefined;
  const since = isGateEnabled(INCREMENTAL_GATE, context.kuberay) ? undefined : "1.7";
  const type = { at: at(service.upgradeStrategy, "type"), message: "The upgrade is incremental" };
  return (rejection) => reject(context, { since, ...rejection, also: [...(rejection.also ?? []), type] });
}

const crashesWithoutType = ({ kuberay }: Context): boolean =>
  kuberay.version.before("1.7") && isGateEnabled(INCREMENTAL_GATE, kuberay);

function pinnedNamespace({ rayClusterConfig: cluster }: RayServiceSpec, context: Context): Ref | undefined {
  if (!cluster || !isFaultTolerant(cluster, context)) return undefined;
  const options = cluster.gcsFaultToleranceOptions;
  if (options?.externalStorageNamespace) return at(options, "externalStorageNamespace");
  if (!options && clusterAnnotation(context, STORAGE_NAMESPACE)) return annotationRef(STORAGE_NAMESPACE);
  const env = headEnv(cluster, "RAY_external_storage_namespace");
  return env?.entry.value && !env.entry.value.includes("$(") ? env.ref : undefined;
}

export const serviceUpgrades: RuleTable = {
  title: "How a RayService upgrades",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "service/invalid-upgrade-type",
      severity: "error",
      summary: "The operator doesn't know the `upgradeStrategy.type`",
      explanation: `The schema accepts any text, but the operator accepts only \`NewCluster\`, \`None\`, and from KubeRay 1.5 ${code(INCREMENTAL)}. With the gate ${code(INCREMENTAL_GATE)} enabled, 1.5 and 1.6 crash on an \`upgradeStrategy\` without a type.`,
      example: {
        in: "service",
        bad: "upgradeStrategy:\n  type: RollingUpdate",
        good: "upgradeStrategy:\n  type: NewCluster",
      },
      service({ upgradeStrategy: strategy }, context) {
        if (!strategy) return;
        const { version } = context.kuberay;
        const { type } = strategy;
        const ref = at(strategy, "type");
        if (type === undefined) {
          if (!crashesWithoutType(context)) return;
          const meant = has(strategy, "clusterUpgradeOptions") ? INCREMENTAL : "NewCluster";
          return context.report({
            at: ref,
            message: `\`upgradeStrategy\` has no \`type\`. With the gate ${code(INCREMENTAL_GATE)} enabled, this crashes KubeRay ${version.toString()}. Set ${code(`type: ${meant}`)}.`,
            fix: unsafeFix("Add the type", set(ref, meant)),
          });
        }
        const types = ["NewCluster", "None", ...(version.atLeast("1.5") ? [INCREMENTAL] : [])];
        if (types.includes(type)) return;
        const meant =
          /^incremental(?:upgrade)?$/i.test(type) && types.includes(INCREMENTAL) ? INCREMENTAL : nearest(type, types);
        reject(context, {
          at: ref,
          problem:
            type === INCREMENTAL
              ? `${code(type)} requires KubeRay 1.5 or later.`
              : `${code(type)} is not a valid upgrade type.`,
          advice: `Use ${alternatives(meant ? [meant] : types)}.`,
          fix: writeFix(ref, meant),
        });
      },
    },
    {
      id: "service/feature-gate-off",
      severity: "warning",
      summary: "An incremental upgrade is set while its feature gate is disabled",
      explanation: `Without the gate ${code(INCREMENTAL_GATE)}, which is enabled by default from KubeRay 1.7, the operator accepts ${code(INCREMENTAL)} and treats it as \`None\`. List your operator's gates in \`kuberay.featureGates\`.`,
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: {
        in: "service",
        settings: 'kuberay:\n  version: "1.6"',
        bad: AUTOSCALING + incrementalExample(10),
        good: "upgradeStrategy:\n  type: NewCluster",
      },
      service({ upgradeStrategy: strategy }, context) {
        if (strategy?.type !== INCREMENTAL || context.kuberay.version.before("1.5")) return;
        if (isGateEnabled(INCREMENTAL_GATE, context.kuberay)) return;
        context.report({
          at: at(strategy, "type"),
          message: `Incremental upgrades require the feature gate ${code(INCREMENTAL_GATE)}, which is disabled. Without it, this type acts as \`None\`, so changes to the cluster never roll out. ${gateAdvice(INCREMENTAL_GATE)}`,
        });
      },
    },
    {
      id: "service/incremental-upgrade-incomplete",
      severity: "error",
      summary: "An incremental upgrade is missing autoscaling or its options",
      explanation:
        "An incremental upgrade grows the new cluster while it shrinks the old one, so the operator requires `enableInTreeAutoscaling: true`, and `clusterUpgradeOptions` with a `gatewayClassName`.",
      example: { in: "service", bad: incrementalExample(10), good: AUTOSCALING + incrementalExample(10) },
      service(service, context) {
        const [fail, strategy] = [incrementalCheck(service, context), service.upgradeStrategy];
        if (!fail || !strategy) return;
        const cluster = context.cluster?.spec;
        if (cluster && known(() => !cluster.enableInTreeAutoscaling))
          fail({
            at: at(strategy, "type"),
            also: [{ at: at(cluster, "enableInTreeAutoscaling"), message: "The autoscaling setting" }],
            problem: "An incremental upgrade requires autoscaling, which is disabled.",
            advice: "Set `enableInTreeAutoscaling: true` in `rayClusterConfig`.",
            fix: autoscalingFix(cluster),
          });
        const options = strategy.clusterUpgradeOptions;
        if (!options)
          fail({
            at: at(strategy, "clusterUpgradeOptions"),
            problem: "An incremental upgrade requires `clusterUpgradeOptions`.",
            advice: "Add it, with `gatewayClassName`, `stepSizePercent` and `intervalSeconds`.",
          });
        else if (options.gatewayClassName === "")
          fail({
            at: at(options, "gatewayClassName"),
            problem: "`gatewayClassName` is empty.",
            advice: "Set it to the GatewayClass that moves the traffic.",
          });
      },
    },
    {
      id: "service/upgrade-option-out-of-range",
      severity: "error",
      summary: "A number in `clusterUpgradeOptions` is out of range",
      explanation:
        "`maxSurgePercent` and `stepSizePercent` must be between 0 and 100, and `intervalSeconds` must be above 0. From KubeRay 1.7, the step must not be larger than the surge. The operator accepts a step of 0, but then no traffic ever moves, so that is a warning.",
      example: {
        in: "service",
        bad: AUTOSCALING + incrementalExample(150),
        good: AUTOSCALING + incrementalExample(15),
      },
      service(service, context) {
        const [fail, options] = [incrementalCheck(service, context), service.upgradeStrategy?.clusterUpgradeOptions];
        if (!fail || !options) return;
        const isPercentage = (value: number): boolean => value >= 0 && value <= 100;
        each(["maxSurgePercent", "stepSizePercent"] as const, (field) => {
          if (isPercentage(options[field])) return;
          fail({ at: at(options, field), problem: `${code(field)} is not a percentage.`, advice: "Use 1 to 100." });
        });
        if (known(() => options.intervalSeconds < 1))
          fail({
            at: at(options, "intervalSeconds"),
            problem: "`intervalSeconds` is below 1.",
            advice: "Set it to the number of seconds to wait between steps.",
          });
        const { stepSizePercent: step, maxSurgePercent: surge } = options;
        const ref = at(options, "stepSizePercent");
        if (step === 0)
          context.report({
            at: ref,
            severity: "warning",
            message:
              "With a step of 0, no traffic ever moves to the new cluster and the upgrade never finishes. Use 1 to 100.",
          });
        else if (step > surge && isPercentage(step) && isPercentage(surge))
          fail({
            at: ref,
            also: [{ at: at(options, "maxSurgePercent"), message: "The surge" }],
            since: "1.7",
            problem: `\`stepSizePercent\` (${step}) is above \`maxSurgePercent\` (${surge}).`,
            advice: "Lower the step or raise the surge.",
            fix: surge > 0 ? unsafeFix(`Lower the step to ${surge}`, set(ref, surge)) : undefined,
          });
      },
    },
    {
      id: "service/upgrade-options-unused",
      severity: "warning",
      summary: "`clusterUpgradeOptions` is set, but the upgrade is not incremental",
      explanation: `The options are read only with the type ${code(INCREMENTAL)}. By default, a RayService starts a complete second cluster and moves all traffic at once.`,
      references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
      example: {
        in: "service",
        bad: `upgradeStrategy:\n${optionsExample(10)}`,
        good: AUTOSCALING + incrementalExample(10),
      },
      service({ upgradeStrategy: strategy }, context) {
        if (!strategy?.clusterUpgradeOptions || (strategy.type ?? "NewCluster") !== "NewCluster") return;
        if (!strategy.type && crashesWithoutType(context)) return;
        const type = at(strategy, "type");
        context.report({
          at: at(strategy, "clusterUpgradeOptions"),
          also: [{ at: type, message: "The upgrade type" }],
          message: `\`clusterUpgradeOptions\` has no effect: an upgrade starts a complete second cluster and moves all traffic at once. Set ${code(`type: ${INCREMENTAL}`)}, or remove the options.`,
          fix: strategy.type ? undefined : unsafeFix("Upgrade incrementally", set(type, INCREMENTAL)),
        });
      },
    },
    {
      id: "service/storage-namespace-pinned",
      severity: "warning",
      summary: "A RayService gives all its clusters the same Redis storage namespace",
      explanation:
        "By default, each cluster keeps its state in Redis under its own UID. With a fixed storage namespace, the new cluster of an upgrade loads the state of the old cluster, which is still running. The operator can then switch traffic before the new applications are ready. It is harmless with `upgradeStrategy.type: None`.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "service",
        bad: "rayClusterConfig:\n  gcsFaultToleranceOptions:\n    redisAddress: redis:6379\n    externalStorageNamespace: ranker",
        good: "rayClusterConfig:\n  gcsFaultToleranceOptions:\n    redisAddress: redis:6379",
      },
      service(service, context) {
        const ref = service.upgradeStrategy?.type === "None" ? undefined : pinnedNamespace(service, context);
        if (!ref) return;
        context.report({
          at: ref,
          message:
            "The storage namespace is fixed. During an upgrade, the new cluster loads the old cluster's Redis state, so traffic can move before the new cluster is ready. Remove the namespace so that each cluster gets its own.",
        });
      },
    },
    {
      id: "service/head-pod-named",
      severity: "warning",
      summary: "A RayService gives every head pod the same name",
      explanation:
        "A `name` in the head's template becomes the pod's name. An upgrade starts a second cluster next to the first, and the second head pod then cannot be created. It is harmless with `upgradeStrategy.type: None`.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "service",
        bad: "rayClusterConfig:\n  headGroupSpec:\n    template:\n      metadata:\n        name: ray-head",
        good: "rayClusterConfig:\n  headGroupSpec:\n    template:\n      metadata:\n        labels:\n          role: ray-head",
      },
      service(service, { report }) {
        const metadata = service.rayClusterConfig?.headGroupSpec.template.metadata;
        if (!metadata?.name || service.upgradeStrategy?.type === "None") return;
        const ref = at(metadata, "name");
        report({
          at: ref,
          message:
            "The head pod has a fixed name, so an upgrade cannot start the new cluster while the old one is running. Remove the name so that each head pod gets its own.",
          fix: unsafeFix("Remove the name", remove(ref)),
        });
      },
    },
  ],
};
