import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateOn } from "../../model/kuberay/gates.js";
import { labelOf, labelRef } from "../../model/kuberay/metadata.js";
import { has } from "../../model/kubernetes/unknown.js";
import {
  asksForGang,
  asksForNoGang,
  GANG_LABEL,
  hasGangLabel,
  integrationOf,
  INTEGRATIONS,
} from "../../model/schedulers/batch-scheduler.js";
import { remove, type RuleTable, unsafeFix } from "../rule.js";
import { misplacedKeys, moveToMetadata, withoutKey } from "../shared/metadata.js";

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
      summary: 'The gang label is `"false"`, which turns gang scheduling on',
      explanation:
        "KubeRay's YuniKorn and scheduler-plugins integrations only ask whether `ray.io/gang-scheduling-enabled` is there. Any value turns the gang on. Remove the label to turn it off.",
      example: { settings: PLUGINS, in: "RayCluster", bad: GANG.replace("true", "false"), good: GANG },
      resource(resource, context) {
        const { kuberay, report } = context;
        const { labels } = resource.metadata;
        if (!labels || !hasGangLabel(resource) || !asksForNoGang(resource) || kuberay.version.before("1.2.2")) return;
        const integration = integrationOf(context);
        if (integration !== "yunikorn" && integration !== "scheduler-plugins") return;
        report({
          at: labelRef(GANG_LABEL),
          message: `KubeRay's ${INTEGRATIONS[integration].title} integration only looks at whether this label is there, so ${code(labels[GANG_LABEL] ?? "")} turns gang scheduling on. Remove the label to turn it off.`,
          fix: unsafeFix("Remove the label", remove(withoutKey(labels, GANG_LABEL, context))),
        });
      },
    },
    {
      id: "scheduler/gang-label-not-read",
      severity: "warning",
      summary: "The gang label is where KubeRay doesn't look",
      explanation:
        "KubeRay reads `ray.io/gang-scheduling-enabled` from the labels of the RayCluster, RayJob or RayService itself. As an annotation, on a pod template or on a RayCronJob it does nothing, and pods are scheduled one by one. Volcano and KAI make a gang without it.",
      example: { settings: PLUGINS, in: "RayCluster", bad: GANG.replace("labels", "annotations"), good: GANG },
      resource(resource, context) {
        const { kind, metadata } = resource;
        const integration = integrationOf(context);
        if (hasGangLabel(resource) || integration === "volcano" || integration === "kai-scheduler") return;
        const [misplaced] = misplacedKeys(GANG_LABEL, "labels", context);
        const map = has(metadata.labels, GANG_LABEL) ? metadata.labels : misplaced?.map;
        if (map?.[GANG_LABEL]?.toLowerCase() !== "true") return;
        if (kind === "RayCronJob" || !misplaced) {
          const message =
            "KubeRay reads the gang label from a job's own labels, and gives the jobs of a RayCronJob none. Their pods are scheduled one by one.";
          return context.report({ at: at(map, GANG_LABEL), message });
        }
        context.report({
          at: at(map, GANG_LABEL),
          message: `KubeRay reads ${code(GANG_LABEL)} from the ${kind}'s own labels. Here it is ${misplaced.place}, so the pods are scheduled one by one. Put it in \`metadata.labels\`.`,
          fix: moveToMetadata(misplaced, context),
        });
      },
    },
    {
      id: "scheduler/gang-not-formed",
      severity: "warning",
      summary: "The integration makes no gang of this cluster",
      explanation:
        "On KubeRay 1.4 the scheduler-plugins integration sets no `schedulerName`, so pods go to the default scheduler, which makes a gang only if it runs the coscheduling plugin itself. If it does, write `schedulerName: default-scheduler` to say so. With the gate `KubernetesWAS` (1.7), KubeRay makes no gang of a cluster that autoscales.",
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
        if (!asksForGang(context)) return;
        const also = [{ at: labelRef(GANG_LABEL), message: "This asks for a gang." }];
        const autoscalesUnderWas = isGateOn("KubernetesWAS", kuberay) && spec.enableInTreeAutoscaling;
        if (autoscalesUnderWas && labelOf(resource, GANG_LABEL)?.toLowerCase() === "true") {
          const message =
            "With workload-aware scheduling KubeRay makes no gang of a cluster that autoscales, so its pods are scheduled one by one. Turn autoscaling off, or remove the gang label.";
          return report({ at: at(spec, "enableInTreeAutoscaling"), message, also });
        }
        if (kuberay.version.atLeast("1.5") || integrationOf(context) !== "scheduler-plugins") return;
        if (groups.every((group) => has(group.spec.template.spec, "schedulerName"))) return;
        report({
          at: labelRef(GANG_LABEL),
          message:
            "KubeRay 1.4 doesn't send pods to the scheduler-plugins scheduler, so those without a `schedulerName` go to the default one. Unless that runs the coscheduling plugin, there is no gang. Set `schedulerName` in every pod template, to `default-scheduler` if that does run it.",
        });
      },
    },
  ],
};
