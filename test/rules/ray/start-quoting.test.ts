import { testRule } from "../../support/harness.js";
import { GPU_LIMIT, known, OVERWRITE, params } from "../../support/ray-cases.js";

testRule("ray/start-param-quoting", {
  reports: {
    "plain JSON": {
      ...known("worker", params("resources: '{\"a\": 1}'")),
      line: "resources: '{\"a\": 1}'",
      fixed: "resources: '''{\"a\":1}'''",
    },
    "plain JSON without spaces": {
      ...known("worker", params("resources: '{\"a\":1}'")),
      line: "resources: '{\"a\":1}'",
      fixed: "resources: '''{\"a\":1}'''",
    },
    pairs: {
      ...known("worker", params("resources: 'a=1'")),
      line: "resources: 'a=1'",
      fixed: "resources: '''{\"a\":1}'''",
    },
    "a space": { ...known("worker", params("node-name: big node")), line: "node-name: big node", message: "space" },
    "an operator in a password, without showing it": {
      ...known("worker", params("redis-password: a&b")),
      line: "redis-password: a&b",
      severity: "warning",
      message: "operator",
    },
  },
  quiet: {
    "escaped quotes": known("worker", params('resources: \'"{\\"a\\": 1}"\'')),
    "single quotes": known("worker", params('resources: "\'{\\"a\\": 1}\'"')),
    "JSON that the operator writes anew": known(
      "worker",
      params("resources: '{\"a\": 1}'"),
      "workerContainer",
      "resources:\n  limits:\n    google.com/tpu: 4",
    ),
    "plain JSON in an expanded line": known(
      ...OVERWRITE,
      "worker",
      params("resources: '{\"a\":1}'"),
      "workerContainer",
      "command: [bash, -c]\nargs:\n  - umask 002; $KUBERAY_GEN_RAY_START_CMD",
    ),
  },
});

testRule("ray/generated-command-needs-eval", {
  reports: {
    "a quoted parameter": {
      ...known(
        ...OVERWRITE,
        "worker",
        params('resources: \'"{\\"a\\": 1}"\''),
        "workerContainer",
        "command: [bash, -c]\nargs:\n  - umask 002; $KUBERAY_GEN_RAY_START_CMD",
      ),
      line: "- umask 002; $KUBERAY_GEN_RAY_START_CMD",
      fixed: "- 'umask 002; eval \"$KUBERAY_GEN_RAY_START_CMD\"'",
    },
    "the operator's own quotes": {
      ...known(
        ...OVERWRITE,
        "worker",
        'resources:\n  a: "1"',
        "workerContainer",
        "command: [bash, -c]\nargs:\n  - exec $KUBERAY_GEN_RAY_START_CMD",
      ),
      line: "- exec $KUBERAY_GEN_RAY_START_CMD",
      fixed: "- 'eval \"exec $KUBERAY_GEN_RAY_START_CMD\"'",
    },
  },
  quiet: {
    "a line without quotes": known(
      ...OVERWRITE,
      "workerContainer",
      "command: [bash, -c]\nargs:\n  - umask 002; $KUBERAY_GEN_RAY_START_CMD",
    ),
    "Kubernetes' own expansion": known(
      ...OVERWRITE,
      "worker",
      params('resources: \'"{\\"a\\": 1}"\''),
      "workerContainer",
      "command: [bash, -c, $(KUBERAY_GEN_RAY_START_CMD)]",
    ),
    "a line that is only printed": known(
      ...OVERWRITE,
      "worker",
      params('resources: \'"{\\"a\\": 1}"\''),
      "workerContainer",
      "command: [bash, -c, echo $KUBERAY_GEN_RAY_START_CMD; eval $KUBERAY_GEN_RAY_START_CMD]",
    ),
  },
});

testRule("ray/custom-resource-invalid", {
  reports: {
    "a built-in name": {
      ...known("worker", params('resources: "\'{\\"GPU\\": 1}\'"')),
      line: 'resources: "\'{\\"GPU\\": 1}\'"',
      message: "num-gpus",
    },
    "a fraction": {
      ...known("worker", params('resources: "\'{\\"a\\": 0.5}\'"')),
      line: 'resources: "\'{\\"a\\": 0.5}\'"',
    },
    "a fraction in the group's field": { ...known("worker", "resources:\n  a: 500m"), line: "a: 500m" },
  },
  quiet: {
    "whole amounts": known("worker", params('resources: "\'{\\"a\\": 1}\'"')),
    "a fraction of a CPU, which the operator rounds": known("worker", "resources:\n  CPU: 500m"),
  },
});

const MIG_LIMIT = GPU_LIMIT.map((part) => part.replace("nvidia.com/gpu", "nvidia.com/mig-1g.5gb"));

testRule("ray/resources-hide-devices", {
  reports: {
    "a MIG slice": {
      ...known("worker", params('resources: \'"{\\"a\\": 1}"\''), ...MIG_LIMIT),
      line: 'resources: \'"{\\"a\\": 1}"\'',
      fixed: "resources: '''{\"a\":1}'''",
    },
  },
  quiet: {
    "a privileged container's TPUs": known(
      "worker",
      params('resources: \'"{\\"a\\": 1}"\''),
      "workerContainer",
      "securityContext: {privileged: true}\nresources:\n  limits:\n    google.com/tpu: 4",
    ),
    "a whole GPU, which Ray counts": known("worker", params('resources: \'"{\\"a\\": 1}"\''), ...GPU_LIMIT),
    "a stated count": known("worker", params('resources: \'"{\\"a\\": 1}"\'', 'num-gpus: "2"'), ...MIG_LIMIT),
    "single quotes": known("worker", params('resources: "\'{\\"a\\": 1}\'"'), ...MIG_LIMIT),
    "no devices": known("worker", params('resources: \'"{\\"a\\": 1}"\'')),
  },
});
