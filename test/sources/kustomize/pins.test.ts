import { deployment, IMAGE, testPins } from "../../support/pins.js";

const BASE = "github.com/ray-project/kuberay/ray-operator/config/default?ref=v1.4.2&timeout=90s";
const KUEUE = "https://github.com/kubernetes-sigs/kueue/releases/download/v0.14.1/manifests.yaml";

testPins({
  "remote bases": [
    {
      "kustomization.yaml": `resources:\n  # - ${BASE.replace("1.4.2", "1.0.0")}\n  - ${BASE}\n  - ${KUEUE}\n  - ../kuberay/manifests/base`,
    },
    `kuberay 1.4.2 at - ${BASE}`,
    `kueue 0.14.1 at - ${KUEUE}`,
  ],
  "flags in an inline patch and in a file": [
    {
      "kustomization.yaml": `resources:
  - ${BASE}
patches:
  - path: patches/gates.yaml
  - patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --batch-scheduler=volcano}
`,
      "patches/gates.yaml": "- op: add\n  value: --feature-gates=RayJobDeletionPolicy=true",
    },
    `kuberay 1.4.2 at - ${BASE}; RayJobDeletionPolicy=true; volcano at - {op: add, path: /spec/template/spec/containers/0/args/-, value: --batch-scheduler=volcano}`,
  ],
  helmCharts: [
    {
      "kustomization.yaml":
        "helmCharts:\n  - {name: ray-cluster, version: 1.1.0}\n  - name: kuberay-operator\n    version: 1.5.1\n    valuesFile: v.yaml\n    valuesInline: {batchScheduler: {name: yunikorn}}",
      "v.yaml": "batchScheduler: {name: volcano}",
    },
    "kuberay 1.5.1 at version: 1.5.1; yunikorn at valuesInline: {batchScheduler: {name: yunikorn}}",
  ],
  "helmCharts whose `replace` has no inline values to put in the file's place": [
    {
      "kustomization.yaml":
        "helmCharts:\n  - name: kuberay-operator\n    version: 1.5.1\n    valuesFile: v.yaml\n    valuesMerge: replace",
      "v.yaml": "featureGates: [{name: RayJobDeletionPolicy, enabled: true}]",
    },
    "kuberay 1.5.1 at version: 1.5.1; RayJobDeletionPolicy=true",
  ],
  "an image over a Deployment in its folder": [
    {
      "k/kustomization.yaml": "resources: [operator.yaml]\nimages:\n  - name: kuberay/operator\n    newTag: v1.7.0",
      "k/operator.yaml": deployment("image: kuberay/operator\nargs: [--feature-gates=RayCronJob=true]"),
    },
    "kuberay 1.7.0 at newTag: v1.7.0; RayCronJob=true",
  ],
  "an overlay's image, which leaves the base's pin": [
    {
      "dev/kustomization.yaml": "resources: [../base]\nimages:\n  - name: quay.io/kuberay/operator\n    newTag: v1.7.0",
      "base/operator.yaml": deployment(`${IMAGE}\nargs: [--feature-gates=RayCronJob=true]`),
    },
    `kuberay 1.6.0 at ${IMAGE}; RayCronJob=true`,
    "kuberay 1.7.0 at newTag: v1.7.0; RayCronJob=true",
  ],
  "each overlay's patches, apart from the others'": [
    {
      "base/kustomization.yaml": `resources:\n  - ${BASE}`,
      "dev/gates.yaml": deployment("args: [--feature-gates=RayCronJob=true]"),
      "prod/gates.yaml": deployment("args: [--feature-gates=RayClusterMTLS=true]"),
    },
    `kuberay 1.4.2 at - ${BASE}`,
    `kuberay 1.4.2 at - ${BASE}; RayCronJob=true`,
    `kuberay 1.4.2 at - ${BASE}; RayClusterMTLS=true`,
  ],
  "Kueue's configuration beside its base": [
    {
      "kueue/kustomization.yaml": `resources:\n  - ${KUEUE}`,
      "kueue/config.yaml":
        "apiVersion: config.kueue.x-k8s.io/v1beta1\nkind: Configuration\nmetadata: {namespace: kueue-system}\nmanageJobsWithoutQueueName: true\nfeatureGates: {TopologyAwareScheduling: false}",
    },
    `kueue 0.14.1 at - ${KUEUE}; TopologyAwareScheduling=false; manages=true at manageJobsWithoutQueueName: true`,
  ],
});
