import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateEnabled } from "../../model/kuberay/gates.js";
import { dropsMetadata, labelOf, labelRef, workloadMetadata } from "../../model/kuberay/metadata.js";
import { has } from "../../model/kubernetes/unknown.js";
import {
  disablesGang,
  GANG_LABEL,
  hasGangLabel,
  integrationOf,
  INTEGRATIONS,
  requestsGang,
} from "../../model/schedulers/batch-scheduler.js";
import { remove, type RuleTable, unsafeFix } from "../rule.js";
import { misplacedKeyReport, misplacedKeys, withoutKey } from "../shared/metadata.js";

const GANG = `metadata:\n  labels:\n    ${GANG_LABEL}: "true"\n`;
const PLUGINS = "kuberay:\n  batchScheduler: scheduler-plugins";

export const schedulerGangLabel: RuleTable = {
  title: "The gang label",
  references: [
    "kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_scheduler.go",
    "kuberay:ray-operator/controllers/ray/batchscheduler/scheduler-plugins/scheduler_plugins.go",
  ],
  rules: [
    {
      id: "scheduler/gang-not-off",
      severity: "warning",
      summary: 'The gang label is `"false"`, which still enables gang scheduling',
      explanation:
        "KubeRay's YuniKorn and scheduler-plugins integrations only check whether the label `ray.io/gang-scheduling-enabled` is present. Any value enables gang scheduling. Remove the label to disable it.",
      example: { settings: PLUGINS, in: "RayCluster", bad: GANG.replace("true", "false"), good: GANG },
      resource(resource, context) {
        const { kuberay, report } = context;
        const { labels } = workloadMetadata(resource);
        if (!labels || !hasGangLabel(resource) || !disablesGang(resource) || kuberay.version.before("1.2.2")) return;
        const integration = integrationOf(context);
        if (integration !== "yunikorn" && integration !== "scheduler-plugins") return;
        report({
          at: labelRef(GANG_LABEL),
          message: `KubeRay's ${INTEGRATIONS[integration].title} integration only checks whether this label is present, so ${code(labels[GANG_LABEL] ?? "")} enables gang scheduling. Remove the label to disable it.`,
          fix: unsafeFix("Remove the label", remove(withoutKey(labels, GANG_LABEL, context))),
        });
      },
    },
    {
      id: "scheduler/gang-label-not-read",
      severity: "warning",
      summary: "The gang label is set where KubeRay doesn't read it",
      explanation:
        "KubeRay reads `ray.io/gang-scheduling-enabled` from the labels of the RayCluster, RayJob or RayService itself, and from 1.8 of a RayCronJob's `jobTemplate`. As an annotation, on a pod template or on a RayCronJob itself it has no effect, and pods are scheduled one by one. Volcano and KAI create a gang without the label.",
      example: { settings: PLUGINS, in: "RayCluster", bad: GANG.replace("labels", "annotations"), good: GANG },
      resource(resource, context) {
        const metadata = workloadMetadata(resource);
        const integration = integrationOf(context);
        if (hasGangLabel(resource) || integration === "volcano" || integration === "kai-scheduler") return;
        const [misplaced] = misplacedKeys(GANG_LABEL, "labels", context);
        const map = has(metadata.labels, GANG_LABEL) ? metadata.labels : misplaced?.map;
        if (map?.[GANG_LABEL]?.toLowerCase() !== "true") return;
        if (dropsMetadata(resource) || !misplaced) {
          const message =
            "KubeRay reads the gang label from a job's own labels, but doesn't copy a RayCronJob's labels to its jobs. The jobs' pods are scheduled one by one.";
          return context.report({ at: at(map, GANG_LABEL), message });
        }
        context.report(misplacedKeyReport(misplaced, "KubeRay", "The pods are scheduled one by one.", context));
      },
    },
    {
      id: "scheduler/gang-not-formed",
      severity: "warning",
      summary: "The scheduler integration doesn't create a gang for this cluster",
      explanation:
        "On KubeRay 1.4 the scheduler-plugins integration doesn't set `schedulerName`, so pods go to the default scheduler. That scheduler creates a gang only if it runs the coscheduling plugin. If it does, set `schedulerName: default-scheduler` to confirm this. With the feature gate `KubernetesWAS` (1.7), KubeRay doesn't create a gang for a cluster that autoscales.",
      references: [
        "kuberay:ray-operator/controllers/ray/batchscheduler/kubernetes-was/v1alpha2/kubernetes_was_v1alpha2.go",
        "kuberay@v1.4.2:ray-operator/controllers/ray/batchscheduler/scheduler-plugins/scheduler_plugins.go",
      ],
      example: {
        settings: 'kuberay:\n  version: "1.7"\n  featureGates: {KubernetesWAS: true}',
        in: "RayCluster",
        bad: `${GANG}spec:\n  enableInTreeAutoscaling: true`,
        good: GANG,
      },
      cluster({ spec, groups }, context) {
        const { resource, kuberay, report } = context;
        if (!requestsGang(context)) return;
        const also = [{ at: labelRef(GANG_LABEL), message: "This label enables gang scheduling." }];
        const autoscalesUnderWas = isGateEnabled("KubernetesWAS", kuberay) && spec.enableInTreeAutoscaling;
        if (autoscalesUnderWas && labelOf(resource, GANG_LABEL)?.toLowerCase() === "true") {
          const message =
            "With workload-aware scheduling, KubeRay doesn't create a gang for a cluster that autoscales, so its pods are scheduled one by one. Disable autoscaling, or remove the gang label.";
          return report({ at: at(spec, "enableInTreeAutoscaling"), message, also });
        }
        if (kuberay.version.atLeast("1.5") || integrationOf(context) !== "scheduler-plugins") return;
        if (groups.every((group) => has(group.spec.template.spec, "schedulerName"))) return;
        report({
          at: labelRef(GANG_LABEL),
          message:
            "KubeRay 1.4 doesn't send pods to the scheduler-plugins scheduler, so pods without a `schedulerName` go to the default scheduler. There is no gang unless that scheduler runs the coscheduling plugin. Set `schedulerName` in every pod template. Use `default-scheduler` if it runs the plugin.",
        });
      },
    },
  ],
};
