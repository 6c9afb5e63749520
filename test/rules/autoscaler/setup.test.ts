import { expect } from "@jest/globals";
import { testRule } from "../../support/harness.js";
import { AUTOSCALING, env, known } from "../../support/ray-cases.js";

const application = ({ selfHeal = true, max = 4, ignored = "" }) => ({
  text: `apiVersion: argoproj.io/v1alpha1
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
        worker: {replicas: 1, minReplicas: 1, maxReplicas: ${max}}
  syncPolicy:
    automated: {selfHeal: ${selfHeal}}
  ignoreDifferences: [${ignored && `{group: ray.io, kind: RayCluster, ${ignored}}`}]
`,
});
const line = "enableInTreeAutoscaling: true";

testRule("autoscaler/self-heal-reverts-replicas", {
  reports: {
    "nothing ignored": { ...application({}), line },
    "a wildcard in a JSON pointer": {
      ...application({ ignored: "jsonPointers: [/spec/workerGroupSpecs/*/replicas]" }),
      line,
    },
    "another field": {
      ...application({ ignored: 'jqPathExpressions: [".spec.workerGroupSpecs[].minReplicas"]' }),
      line,
    },
  },
  quiet: {
    "no self-heal": application({ selfHeal: false }),
    "a group that cannot grow": application({ max: 1 }),
    "a jq path": application({ ignored: 'jqPathExpressions: [".spec.workerGroupSpecs[].replicas"]' }),
    "a pointer to the group": application({ ignored: "jsonPointers: [/spec/workerGroupSpecs/0]" }),
  },
});

const NO_TOKEN = "automountServiceAccountToken: false";

testRule("autoscaler/no-api-token", {
  reports: { "a head without a token": { ...known(...AUTOSCALING, "headPod", NO_TOKEN), line: NO_TOKEN, fixed: "" } },
  quiet: { "a worker": known(...AUTOSCALING, "workerPod", NO_TOKEN), "a fixed size": known("headPod", NO_TOKEN) },
});

const EMPTY = ["worker", "replicas: 0\nminReplicas: 0"];
const group = (name, replicas, limits) =>
  `\n  - groupName: ${name}\n    replicas: ${replicas}\n    maxReplicas: 4\n    template: {spec: {containers: [{name: ray, image: "rayproject/ray:2.56.0", resources: {limits: {${limits}}}}]}}`;
const beside = (limits) =>
  known("cluster", `workerGroupSpecs:${group("cpu", 2, "cpu: 2")}${group("spare", 0, limits)}`);

testRule("autoscaler/not-enabled", {
  reports: {
    "the only group": { ...known(...EMPTY), line: "replicas: 0", fixed: expect.stringContaining("Autoscaling: true") },
    "the only GPUs": {
      ...beside("cpu: 2, nvidia.com/gpu: 1"),
      line: "replicas: 0",
      message: "group `spare`",
      fixed: expect.stringContaining("Autoscaling: true"),
    },
  },
  quiet: {
    autoscaling: known(...EMPTY, ...AUTOSCALING),
    "an explicit false": known(...EMPTY, "cluster", "enableInTreeAutoscaling: false"),
    "a head that chooses v2": known(...EMPTY, "headContainer", env({ RAY_enable_autoscaler_v2: "1" })),
    "no room to grow": known(...EMPTY, "worker", "maxReplicas: 0"),
    "a spare group": beside("cpu: 2"),
    "a minimum": known("worker", "replicas: 0"),
  },
});

const sized = (limit) =>
  known(...AUTOSCALING, "cluster", `autoscalerOptions:\n  resources:\n    limits:\n      ${limit}`);

testRule("autoscaler/holds-devices", {
  reports: { "a GPU": { ...sized("nvidia.com/gpu: 1"), line: "nvidia.com/gpu: 1" } },
  quiet: { "no GPU": sized("nvidia.com/gpu: 0") },
});
