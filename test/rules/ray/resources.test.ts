import { testRule } from "../../support/harness.js";
import { AUTOSCALING, known, params } from "../../support/ray-cases.js";

const limits = (...lines) => ["workerContainer", `resources:\n  limits:\n    ${lines.join("\n    ")}`];
const REQUEST_ONLY = ["workerContainer", "resources:\n  limits: (left out)\n  requests:\n    cpu: 1500m"];
const [SMALL, LARGE] = ["nvidia.com/mig-1g.10gb: 1", "nvidia.com/mig-2g.20gb: 2"];

testRule("ray/memory-above-limit", {
  reports: {
    "the parameter": {
      ...known("worker", params('memory: "17179869184"')),
      line: 'memory: "17179869184"',
      message: "16 GiB",
    },
    "a job's group": { ...known("job", "", "worker", "resources:\n  memory: 32Gi"), line: "memory: 32Gi" },
  },
  quiet: {
    "gibibytes for gigabytes": known("worker", params('memory: "8589934592"'), ...limits("memory: 8G")),
    "no limit": known("worker", params('memory: "17179869184"'), ...REQUEST_ONLY),
  },
});

testRule("ray/cpu-request-not-passed", {
  reports: {
    "KubeRay 1.2": {
      ...known(...REQUEST_ONLY),
      kuberay: "1.2",
      line: "cpu: 1500m",
      fixed: 'rayStartParams:\nnum-cpus: "2"',
    },
  },
  quiet: {
    "KubeRay 1.3": { ...known(...REQUEST_ONLY), kuberay: "1.3" },
    "a stated number": { ...known(...REQUEST_ONLY, "worker", params('num-cpus: "2"')), kuberay: "1.2" },
  },
});

testRule("ray/gpus-not-passed", {
  reports: {
    "two kinds of slice": { ...known(...limits(SMALL, LARGE)), line: LARGE, fixed: 'rayStartParams:\nnum-gpus: "3"' },
    "a slice on KubeRay 1.3": {
      ...known(...limits(SMALL)),
      kuberay: "1.3",
      line: SMALL,
      fixed: 'rayStartParams:\nnum-gpus: "1"',
    },
  },
  quiet: {
    "a slice on KubeRay 1.4": { ...known(...limits(SMALL)), kuberay: "1.4" },
    "a stated number": known(...limits(SMALL, LARGE), "worker", params('num-gpus: "3"')),
    "an autoscaled group, which has its own finding": known(...limits(SMALL, LARGE), ...AUTOSCALING),
  },
});

const AS_PARAMETER = `resources: '"{\\"num_gpus\\": 1}"'`;

testRule("ray/resource-taken-as-custom", {
  reports: {
    "a flag's name in the group": {
      ...known("worker", 'resources:\n  num-cpus: "1"'),
      line: 'num-cpus: "1"',
      fixed: 'CPU: "1"',
    },
    "the object store": {
      ...known("head", "resources:\n  object-store-memory: 1Gi"),
      line: "object-store-memory: 1Gi",
      message: "start parameter",
    },
    "Python's name in the parameter": {
      ...known("worker", params(AS_PARAMETER)),
      line: AS_PARAMETER,
      message: "`num-gpus`",
    },
  },
  quiet: { "a name of one's own": known("worker", 'resources: {CPU: "1", gpu_node: "1"}') },
});
