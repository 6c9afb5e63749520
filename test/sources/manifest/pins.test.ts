import { deployment, IMAGE, testPins } from "../../support/pins.js";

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
