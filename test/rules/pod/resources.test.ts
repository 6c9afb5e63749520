import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const side = (name, entry) => (entry ? `\n  ${name}:\n    ${entry}` : "");
const asking = (limit, request) => ({
  in: "workerContainer",
  yaml: `resources:${side("limits", limit)}${side("requests", request)}`,
});

testRule("pod/invalid-resource-name", {
  reports: {
    "`gpu` once for both sides": {
      ...asking("gpu: 1", "gpu: 1"),
      line: "gpu: 1",
      fixed: "nvidia.com/gpu: 1\nnvidia.com/gpu: 1",
    },
    "a misspelling": {
      ...asking("ephemeral_storage: 1Gi"),
      line: "ephemeral_storage: 1Gi",
      fixed: "ephemeral-storage: 1Gi",
    },
    "a resource of Ray's": { ...asking("custom: 1"), line: "custom: 1" },
    "a quota's prefix": {
      ...asking("requests.example.com/fpga: 1"),
      line: "requests.example.com/fpga: 1",
      fixed: "example.com/fpga: 1",
    },
  },
  quiet: { "a domain": asking("rdma/hca: 1"), "huge pages": asking("hugepages-1Gi: 2Gi") },
});

testRule("pod/invalid-resource-amount", {
  reports: {
    "half a GPU": {
      ...asking('nvidia.com/gpu: "0.5"', 'nvidia.com/gpu: "0.5"'),
      line: 'nvidia.com/gpu: "0.5"',
      message: "`num_gpus`",
    },
    "a negative request": { ...asking("", "cpu: -1"), line: "cpu: -1" },
    "half a page": { ...asking("hugepages-2Mi: 3Mi"), line: "hugepages-2Mi: 3Mi", message: "pages" },
  },
  quiet: { "a whole number in thousandths": asking("nvidia.com/gpu: 2000m"), zero: asking("nvidia.com/gpu: 0") },
});

testRule("pod/request-above-limit", {
  reports: {
    "binary against decimal units": {
      ...asking("memory: 8G", "memory: 8Gi"),
      line: "memory: 8Gi",
      fixed: "memory: 8Gi",
    },
    "one byte beyond a double's precision": {
      ...asking("memory: 8Pi", 'memory: "9007199254740993"'),
      line: 'memory: "9007199254740993"',
      fixed: 'memory: "9007199254740993"',
    },
    "the autoscaler": {
      in: "cluster",
      yaml: "enableInTreeAutoscaling: true\nautoscalerOptions:\n  resources:\n    limits:\n      cpu: 500m\n    requests:\n      cpu: 600m",
      line: "cpu: 600m",
      fixed: "cpu: 600m",
    },
  },
  quiet: {
    "equal amounts in other units": asking("memory: 8Gi", "memory: 8192Mi"),
    "a difference that rounding removes": asking("cpu: 1000100u", "cpu: 1000900u"),
    "an unknown limit": asking("cpu: ${CPUS}", "cpu: 64"),
  },
});

testRule("pod/request-needs-equal-limit", {
  reports: {
    "no limit": {
      ...asking("", "nvidia.com/gpu: 1"),
      line: "nvidia.com/gpu: 1",
      fixed: "memory: 8Gi\nnvidia.com/gpu: 1",
    },
    "another limit": {
      ...asking("nvidia.com/gpu: 2", "nvidia.com/gpu: 1"),
      line: "nvidia.com/gpu: 1",
      fixed: "nvidia.com/gpu: 2",
    },
  },
  quiet: {
    "a limit alone": asking("nvidia.com/gpu: 1"),
    "an unknown limit": asking("nvidia.com/gpu: ${GPUS}", "nvidia.com/gpu: 1"),
    "a limit under a wrong name, which has its own finding": asking("gpu: 1", "nvidia.com/gpu: 1"),
    "a resource of Kubernetes' own": asking("", "kubernetes.io/batch-cpu: 1"),
  },
});

testRule("pod/huge-pages-alone", {
  reports: {
    "no CPU or memory": {
      ...asking("cpu: (left out)\n    memory: (left out)\n    hugepages-2Mi: 2Mi"),
      line: "resources:",
    },
  },
  quiet: { "CPU alone": asking("memory: (left out)\n    hugepages-2Mi: 2Mi") },
});

const init = (policy) =>
  `resources:\n  requests:\n    cpu: 2500m\ninitContainers:\n  - {name: a, image: a, resources: {requests: {cpu: 1}}${policy}}`;

testRule("pod/invalid-pod-resources", {
  reports: {
    "no room for the autoscaler": {
      text: manifest("cluster", "enableInTreeAutoscaling: true", "headPod", "resources:\n  limits:\n    memory: 8Gi"),
      line: "memory: 8Gi",
      message: "the operator adds",
    },
    "fewer huge pages than a container has": {
      text: manifest(
        "headContainer",
        "resources:\n  limits:\n    hugepages-2Mi: 8Mi",
        "headPod",
        "resources:\n  limits:\n    memory: 8Gi\n    hugepages-2Mi: 4Mi",
      ),
      line: "hugepages-2Mi: 4Mi",
    },

    "a device": { in: "workerPod", yaml: "resources:\n  limits:\n    nvidia.com/gpu: 1", line: "nvidia.com/gpu: 1" },
    "a limit below a container's": {
      in: "workerPod",
      yaml: "resources:\n  limits:\n    memory: 4Gi",
      line: "memory: 4Gi",
    },
    "a sidecar that adds up": { in: "workerPod", yaml: init(", restartPolicy: Always"), line: "cpu: 2500m" },
  },
  quiet: {
    "a limit that its own request exceeds": {
      in: "headPod",
      yaml: "resources: {limits: {cpu: 1}, requests: {cpu: 2}}",
    },
    "an init container that ends first": { in: "workerPod", yaml: init("") },
  },
});

const claiming = "resources:\n  claims:\n    - name: gpu";

testRule("pod/invalid-resource-claim", {
  reports: {
    "an invalid name, but not its corrected use": {
      text: manifest(
        "headContainer",
        "resources:\n  claims: [{name: gpu}]",
        "headPod",
        "resourceClaims:\n  - name: GPU\n    resourceClaimName: a",
      ),
      line: "- name: GPU",
      fixed: "- name: gpu",
    },

    "a claim that is not in the pod": { in: "workerContainer", yaml: claiming, line: "- name: gpu" },
    "a claim without a source": { in: "workerPod", yaml: "resourceClaims:\n  - name: gpu", line: "- name: gpu" },
  },
  quiet: {
    "a declared claim": {
      text: manifest(
        "workerContainer",
        claiming,
        "workerPod",
        "resourceClaims:\n  - {name: gpu, resourceClaimName: one}",
      ),
    },
    "the older form": {
      in: "workerPod",
      yaml: "resourceClaims:\n  - {name: gpu, source: {resourceClaimName: one}}",
      kuberay: "1.2",
    },
  },
});
