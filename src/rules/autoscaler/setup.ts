import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { mountOf } from "../../model/kubernetes/containers.js";
import { groupAwaitingAutoscaler } from "../../model/ray/autoscaler.js";
import { devicesOf } from "../../model/ray/devices.js";
import { remove, type RuleTable, unsafeFix } from "../rule.js";
import { workerWith } from "../shared/cluster-examples.js";
import { groupTitle } from "../shared/ray-start.js";
import { autoscalingFix } from "../shared/rejection.js";

const REPLICAS_EXPRESSION = ".spec.workerGroupSpecs[].replicas";

/** Whether one of Argo CD's `ignoreDifferences` includes a group's `replicas`. */
function covers(ignored: string, index: number): boolean {
  if (ignored === "*") return true;
  // A JSON pointer has no wildcards.
  if (ignored.startsWith("/")) return `/spec/workerGroupSpecs/${index}/replicas/`.startsWith(`${ignored}/`);
  const only = /workerGroupSpecs\[(\d+)\]/.exec(ignored)?.[1];
  if (only !== undefined && Number(only) !== index) return false;
  return /\breplicas\b/.test(ignored) || /^\.spec(?:\.workerGroupSpecs(?:\[\d*\])?\??)?$/.test(ignored.trim());
}

const FROM_ZERO = workerWith("replicas: 0\nminReplicas: 0\nmaxReplicas: 4");

const APPLICATION = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ray
spec:
  source:
    repoURL: https://ray-project.github.io/kuberay-helm/
    chart: ray-cluster
    targetRevision: 1.7.0
    helm:
      valuesObject:
        head:
          enableInTreeAutoscaling: true
  syncPolicy:
    automated:
      selfHeal: true
`;

export const autoscalerSetup: RuleTable = {
  title: "Running the autoscaler",
  rules: [
    {
      id: "autoscaler/not-enabled",
      severity: "warning",
      summary: "A group is meant to scale up from zero, but autoscaling is disabled",
      explanation:
        "`minReplicas` and `maxReplicas` only limit `replicas`; only the autoscaler raises it. This rule reports a cluster that therefore has no worker, or no GPU or other device. An explicit `enableInTreeAutoscaling: false`, `maxReplicas: 0` or a suspended group is treated as intentional.",
      references: ["kuberay:ray-operator/controllers/ray/utils/util.go"],
      example: { in: "cluster", bad: FROM_ZERO, good: `enableInTreeAutoscaling: true\n${FROM_ZERO}` },
      cluster(cluster, { written, report }) {
        const { spec } = cluster;
        const group = groupAwaitingAutoscaler(cluster, written);
        if (!group) return;
        report({
          at: at(group.spec, written(at(group.spec, "replicas")) === undefined ? "maxReplicas" : "replicas"),
          message: `Autoscaling is disabled, so ${groupTitle(group)} stays at zero replicas and work that needs it waits forever. Set \`enableInTreeAutoscaling: true\`, or raise \`replicas\`.`,
          also: [{ at: at(spec, "enableInTreeAutoscaling"), message: "This enables autoscaling." }],
          fix: autoscalingFix(spec),
        });
      },
    },
    {
      id: "autoscaler/self-heal-reverts-replicas",
      severity: "warning",
      summary: "Argo CD's self-heal undoes what the autoscaler does",
      explanation: `The autoscaler works by editing \`replicas\` in the live RayCluster. With \`selfHeal\`, Argo CD puts the value from Git back each time. Configure the Application to ignore \`${REPLICAS_EXPRESSION}\` (a JSON pointer has no wildcards), and add the sync option \`RespectIgnoreDifferences=true\`. The clusters of a RayJob or RayService are not in Git, so they are not affected.`,
      references: [
        "argo-cd:docs/user-guide/auto_sync.md",
        "ray:python/ray/autoscaler/_private/kuberay/node_provider.py",
      ],
      example: {
        bad: { "application.yaml": APPLICATION },
        good: {
          "application.yaml": `${APPLICATION}    syncOptions: [RespectIgnoreDifferences=true]\n  ignoreDifferences:\n    - group: ray.io\n      kind: RayCluster\n      jqPathExpressions: ["${REPLICAS_EXPRESSION}"]\n`,
        },
      },
      cluster({ spec }, { resource, delivery, written, report }) {
        if (!delivery?.selfHeal || resource.kind !== "RayCluster" || !spec.enableInTreeAutoscaling) return;
        const ignored = delivery.ignoredDifferences ?? [];
        const contested = spec.workerGroupSpecs?.find(
          (group, index) =>
            group.maxReplicas > group.minReplicas &&
            written(at(group, "replicas")) !== undefined &&
            !ignored.some((expression) => covers(expression, index)),
        );
        if (!contested) return;
        report({
          at: at(spec, "enableInTreeAutoscaling"),
          message: `Argo CD self-heals this cluster (${code(delivery.place.file)}). Each time the autoscaler changes a group's \`replicas\`, Argo CD restores the value from Git. In the Application, list ${code(REPLICAS_EXPRESSION)} under \`ignoreDifferences\` as a jq path, and add the sync option \`RespectIgnoreDifferences=true\`.`,
          also: [{ at: at(contested, "replicas"), message: "The value that Argo CD restores." }],
        });
      },
    },
    {
      id: "autoscaler/holds-devices",
      severity: "warning",
      summary: "The autoscaler's own container requests a GPU",
      explanation:
        "`autoscalerOptions.resources` sizes the autoscaler's container in the head pod, not the workers that it adds. A device there is never used, and the head needs a node that has one.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "cluster",
        bad: "enableInTreeAutoscaling: true\nautoscalerOptions:\n  resources:\n    limits: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1}",
        good: "enableInTreeAutoscaling: true\nautoscalerOptions:\n  resources:\n    limits: {cpu: 1, memory: 1Gi}",
      },
      cluster({ spec: { autoscalerOptions: options, enableInTreeAutoscaling } }, { report }) {
        const device = options && enableInTreeAutoscaling && devicesOf(options).find(({ name }) => /[gt]pu/.test(name));
        if (!device) return;
        report({
          at: at(options, "resources", "limits", device.name),
          message: `\`autoscalerOptions.resources\` sizes the autoscaler's container in the head pod, so the head reserves a ${code(device.name)} that nothing uses. Put the limit on a worker group's container.`,
        });
      },
    },
    {
      id: "autoscaler/no-api-token",
      severity: "warning",
      summary: "The head pod has no service account token for the autoscaler",
      explanation:
        "The autoscaler reads and edits its RayCluster through the Kubernetes API, with the head pod's service account. With `automountServiceAccountToken: false` it crashes, unless `autoscalerOptions.volumeMounts` provides a token.",
      references: ["ray:python/ray/autoscaler/_private/kuberay/node_provider.py"],
      example: {
        in: "cluster",
        bad: "enableInTreeAutoscaling: true\nheadGroupSpec:\n  template:\n    spec:\n      automountServiceAccountToken: false",
        good: "enableInTreeAutoscaling: true",
      },
      pod({ role, spec, group }, { report }) {
        const cluster = group?.cluster.spec;
        if (role !== "head" || spec.automountServiceAccountToken !== false || !cluster?.enableInTreeAutoscaling) return;
        if (mountOf(cluster.autoscalerOptions, "/var/run/secrets/kubernetes.io/serviceaccount/token")) return;
        const ref = at(spec, "automountServiceAccountToken");
        report({
          at: ref,
          message:
            "The head pod doesn't mount its service account token. The autoscaler runs in this pod and crashes without the token, which it needs to reach the Kubernetes API. Allow the token to be mounted.",
          also: [{ at: at(cluster, "enableInTreeAutoscaling"), message: "This starts the autoscaler." }],
          fix: unsafeFix("Mount the token", remove(ref)),
        });
      },
    },
  ],
};
