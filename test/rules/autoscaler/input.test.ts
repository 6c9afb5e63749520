import { expect } from "@jest/globals";
import { testRule } from "../../support/harness.js";
import { AUTOSCALING, known, onRelease, params } from "../../support/ray-cases.js";

testRule("autoscaler/gcs-port", {
  reports: {
    "a moved port": {
      ...known(...AUTOSCALING, "head", params('num-cpus: "0"', 'port: "6380"')),
      line: 'port: "6380"',
      fixed: "",
    },
  },
  quiet: {
    "a fixed size": known("head", params('port: "6380"')),
    "the default": known(...AUTOSCALING, "head", params('port: "6379"')),
  },
});

testRule("autoscaler/no-worker-groups", {
  reports: {
    "a head alone": {
      ...known(...AUTOSCALING, "cluster", "workerGroupSpecs: (left out)"),
      line: "enableInTreeAutoscaling: true",
    },
  },
  quiet: {
    "a group": known(...AUTOSCALING),
  },
});

testRule("autoscaler/group-without-cpu", {
  reports: {
    "no CPUs": {
      ...known(...AUTOSCALING, "workerContainer", "resources:\n  limits:\n    cpu: (left out)"),
      line: "resources:",
    },
    "a request on Ray 2.39": {
      ...onRelease(
        "2.39.0",
        ...AUTOSCALING,
        "workerContainer",
        "resources:\n  limits: (left out)\n  requests: {cpu: 1}",
      ),
      line: "resources:",
      message: "request",
    },
  },
  quiet: {
    "a request": known(...AUTOSCALING, "workerContainer", "resources:\n  limits: (left out)\n  requests: {cpu: 1}"),
    "a start parameter": known(
      ...AUTOSCALING,
      "workerContainer",
      "resources:\n  limits:\n    cpu: (left out)",
      "worker",
      params('num-cpus: "1"'),
    ),
    "a fixed size": known("workerContainer", "resources:\n  limits:\n    cpu: (left out)"),
  },
});

testRule("autoscaler/unreadable-start-params", {
  reports: {
    "no map on a custom image of an old release": {
      ...onRelease(
        "2.39.0",
        ...AUTOSCALING,
        "headContainer",
        "image: example.com/trainer:7",
        "worker",
        "rayStartParams: (left out)",
      ),
      line: "- groupName: workers",
      severity: "warning",
      fixed: expect.stringContaining("rayStartParams: {}"),
    },
    "JSON without outer quotes": {
      ...known(...AUTOSCALING, "worker", params("resources: '{\\\"a\\\":1}'")),
      line: "resources: '{\\\"a\\\":1}'",
      fixed: "resources: '''{\"a\":1}'''",
    },
    "a container's variable": {
      ...known(
        ...AUTOSCALING,
        "worker",
        params("num-cpus: $CPUS"),
        "workerContainer",
        'env: [{name: CPUS, value: "2"}]',
      ),
      line: "num-cpus: $CPUS",
      severity: "warning",
    },
    "no map on Ray 2.44": {
      ...onRelease("2.44.1", ...AUTOSCALING, "worker", "rayStartParams: (left out)"),
      line: "- groupName: workers",
      fixed: "maxReplicas: 4\nrayStartParams: {}",
    },
  },
  quiet: {
    "no map on Ray 2.45": onRelease("2.45.0", ...AUTOSCALING, "worker", "rayStartParams: (left out)"),
    "a placeholder": known(...AUTOSCALING, "worker", params("num-cpus: $CPUS")),
    "escaped quotes": known(...AUTOSCALING, "worker", params('resources: \'"{\\"a\\": 1}"\'')),
    "single quotes": known(...AUTOSCALING, "worker", params('resources: "\'{\\"a\\": 1}\'"')),
  },
});

testRule("autoscaler/resource-not-recognised", {
  reports: {
    "a MIG slice": {
      ...known(...AUTOSCALING, "workerContainer", "resources:\n  limits:\n    nvidia.com/mig-1g.10gb: 1"),
      line: "nvidia.com/mig-1g.10gb: 1",
      fixed: 'rayStartParams:\nnum-gpus: "1"',
    },
    "a key in lower case": {
      ...known(...AUTOSCALING, "worker", 'resources:\n  cpu: "8"'),
      line: 'cpu: "8"',
      fixed: 'CPU: "8"',
    },
  },
  quiet: {
    "a stated count": known(
      ...AUTOSCALING,
      "workerContainer",
      "resources:\n  limits:\n    nvidia.com/mig-1g.10gb: 1",
      "worker",
      params('num-gpus: "1"'),
    ),
    "a key that repeats the limit": known(...AUTOSCALING, "worker", 'resources:\n  cpu: "2"'),
  },
});

testRule("autoscaler/group-named-as-head", {
  reports: {
    "the older name, going by rayVersion": {
      ...onRelease(
        "2.39.0",
        ...AUTOSCALING,
        "worker",
        "groupName: head-group",
        "headContainer",
        "image: example.com/trainer:7",
      ),
      line: "- groupName: head-group",
    },
    "the name": { ...known(...AUTOSCALING, "worker", "groupName: headgroup"), line: "- groupName: headgroup" },
  },
  quiet: {
    "a fixed size": known("worker", "groupName: headgroup"),
  },
});
