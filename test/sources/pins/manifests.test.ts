import { describe, expect, test } from "@jest/globals";
import { upstreamUrl, versionOf } from "../../../src/sources/pins/upstream.js";
import { testPins } from "../../support/pins.js";

const BASE = "github.com/ray-project/kuberay/ray-operator/config/default?ref=v1.4.2&timeout=90s";
const KUEUE = "https://github.com/kubernetes-sigs/kueue/releases/download/v0.14.1/manifests.yaml";
const IMAGE = "image: quay.io/kuberay/operator:v1.6.0";

const deployment = (container, name = "kuberay-operator") => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
spec:
  template:
    spec:
      containers:
        - name: manager
${container.replace(/^/gm, " ".repeat(10))}
`;

test.each([
  ["v1.4.2", "1.4.2"],
  ["0.6.0 ", "0.6.0"],
  ["1.5.0-rc.0", "1.5.0"],
  ["refs/tags/v1.4.2", "1.4.2"],
  ["1.4.x", "1.4"],
  ["1.4.*", "1.4"],
  ["~1.4.0", "1.4"],
  ["~> 1.4.1", "1.4"],
  ["^0.14.2", "0.14"],
  [">=1.4.0 <1.5.0", "1.4"],
  ["release-1.3", "1.3"],
  ["^1.4.0", undefined],
  ["1.x", undefined],
  [">=1.4.0", undefined],
  [">=1.4.0 <2.0.0", undefined],
  [">=1.4.0, <1.6.0", undefined],
  ["HEAD", undefined],
  ["1234567", undefined],
])("the version %j pins %s", (text, expected) => {
  expect(versionOf(text)).toBe(expected);
});

test.each([
  ["https://github.com/ray-project/kuberay.git//ray-operator/config/default/?ref=v1.4.2", "v1.4.2"],
  ["git@github.com:ray-project/kuberay/manifests/base?version=v1.1.0", "v1.1.0"],
  [
    "https://raw.githubusercontent.com/ray-project/kuberay/v1.3.0/ray-operator/config/crd/bases/ray.io_rayjobs.yaml",
    "v1.3.0",
  ],
  ["https://github.com/kubernetes-sigs/kueue/releases/latest/download/manifests.yaml", "latest"],
  ["https://github.com/ray-project/kuberay/apiserver/deploy/base?ref=v1.1.0", undefined],
  ["https://raw.githubusercontent.com/ray-project/kuberay/v1.3.0/ray-operator/config/samples/a.yaml", undefined],
])("the URL %s installs %s", (url, revision) => {
  expect(upstreamUrl(url)?.revision).toBe(revision);
});

describe("Kustomize", () => {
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
        "dev/kustomization.yaml":
          "resources: [../base]\nimages:\n  - name: quay.io/kuberay/operator\n    newTag: v1.7.0",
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
});

describe("the operator's image", () => {
  testPins({
    "with flags in separate arguments": [
      {
        "operator.yaml": deployment(
          `${IMAGE}@sha256:abc\nargs:\n  - --feature-gates\n  - RayCronJob=true,RayMultiHostIndexing=false\n  # - --batch-scheduler=volcano\n  - --batch-scheduler\n  - yunikorn`,
        ),
      },
      `kuberay 1.6.0 at ${IMAGE}@sha256:abc; RayCronJob=true; RayMultiHostIndexing=false; yunikorn at - --batch-scheduler`,
    ],
    "with gates from a variable": [
      { "operator.yaml": deployment(`${IMAGE}\nargs: ["--feature-gates=$(GATES)", --enable-batch-scheduler=false]`) },
      `kuberay 1.6.0 at ${IMAGE}; incomplete`,
    ],
    "in a mirror, with CRLF": [
      { "operator.yaml": deployment('image: "mirror:5000/quay/kuberay/operator:v1.3.2"').replaceAll("\n", "\r\n") },
      'kuberay 1.3.2 at image: "mirror:5000/quay/kuberay/operator:v1.3.2"',
    ],
    "YuniKorn's scheduler, and not its web interface": [
      {
        "a.yaml": deployment("image: apache/yunikorn:web-1.5.0", "web"),
        "b.yaml": deployment("image: apache/yunikorn:scheduler-1.6.3", "scheduler"),
      },
      "yunikorn 1.6.3 at image: apache/yunikorn:scheduler-1.6.3",
    ],
    "Kueue's release manifest, with its ConfigMap and a large CRD": [
      {
        "kueue.yaml": [
          `kind: CustomResourceDefinition\nmetadata: {name: kueue}\nspec:\n${"  - a: b\n".repeat(300_000)}`,
          "kind: ConfigMap\ndata:\n  controller_manager_config.yaml: |\n    apiVersion: config.kueue.x-k8s.io/v1beta1\n    manageJobsWithoutQueueName: false\n",
          deployment("image: registry.k8s.io/kueue/kueue:v0.12.3", "kueue-controller-manager"),
        ].join("---\n"),
      },
      "kueue 0.12.3 at image: registry.k8s.io/kueue/kueue:v0.12.3; manages=false at manageJobsWithoutQueueName: false",
    ],
    "a values file on its own": [
      {
        "values.yaml": "image:\n  repository: quay.io/kuberay/operator\n  tag: v1.4.0\nbatchScheduler: {enabled: true}",
      },
      "kuberay 1.4.0 at tag: v1.4.0; volcano at batchScheduler: {enabled: true}",
    ],
    "other images, comments and lists of images": [
      {
        "a.yaml": deployment(`image: quay.io/kuberay/apiserver:v1.1.0\n# ${IMAGE}`, "kuberay-apiserver"),
        "mirror.yaml": `copy:\n  - ${IMAGE}`,
      },
    ],
  });
});
