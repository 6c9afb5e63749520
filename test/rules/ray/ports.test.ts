import { testRule } from "../../support/harness.js";
import { AUTOSCALING, known, params, withSidecar } from "../../support/ray-cases.js";

testRule("ray/port-out-of-range", {
  reports: {
    "a start above the default end": {
      ...known("worker", params('min-worker-port: "30000"')),
      line: 'min-worker-port: "30000"',
    },
    "a privileged port": {
      ...known("head", params('ray-client-server-port: "443"')),
      line: 'ray-client-server-port: "443"',
    },
    "a range in the list": {
      ...known("worker", params("worker-port-list: 20000-20010")),
      line: "worker-port-list: 20000-20010",
    },
  },
  quiet: {
    "random ports": known("worker", params('min-worker-port: "0"', 'max-worker-port: "0"')),
  },
});

testRule("ray/port-collision", {
  reports: {
    "a port in the default range": {
      ...known("worker", params('object-manager-port: "12345"')),
      line: 'object-manager-port: "12345"',
    },
    "two equal ports": {
      ...known("worker", params('node-manager-port: "7000"', 'object-manager-port: "7000"')),
      line: 'object-manager-port: "7000"',
    },
    "a default": {
      ...known("head", params('dashboard-port: "8080"')),
      line: 'dashboard-port: "8080"',
      message: "metrics-export-port",
    },
    "a range over several defaults, once": {
      ...known("head", params('min-worker-port: "8000"')),
      line: 'min-worker-port: "8000"',
    },
    "a sidecar on the metrics' port": {
      ...known("workerPod", withSidecar("ports: [{containerPort: 8080}]")),
      line: "ports: [{containerPort: 8080}]",
      severity: "warning",
    },
  },
  quiet: {
    "a port beside a moved range": known("worker", params('node-manager-port: "12345"', 'max-worker-port: "10100"')),
    "random ports": known("worker", params('node-manager-port: "0"', 'object-manager-port: "0"')),
    "a worker's sidecar on the GCS's port": known("workerPod", withSidecar("ports: [{containerPort: 6379}]")),
  },
});

testRule("ray/port-mismatch", {
  reports: {
    "a declared port": {
      ...known("headContainer", "ports:\n  - name: metrics\n    containerPort: 9400"),
      line: "containerPort: 9400",
      fixed: "containerPort: 8080",
    },
    "a moved port": {
      ...known(
        "head",
        params('dashboard-port: "8266"'),
        "headContainer",
        "ports:\n  - name: dashboard\n    containerPort: 8265",
      ),
      line: "containerPort: 8265",
      fixed: "containerPort: 8266",
    },
    "a moved port and the operator's list": {
      ...known("head", params('dashboard-port: "8266"')),
      line: 'dashboard-port: "8266"',
    },
    "moved metrics": { ...known("worker", params('metrics-export-port: "9400"')), line: 'metrics-export-port: "9400"' },
  },
  quiet: {
    "a GCS that the autoscaler needs moved back": known(
      ...AUTOSCALING,
      "head",
      params('port: "6380"'),
      "headContainer",
      "ports: [{name: gcs, containerPort: 6379}]",
    ),
    "a name that is used twice": known(
      "headContainer",
      "ports: [{name: client, containerPort: 10001}, {name: client, containerPort: 10002}]",
    ),
    "ports that agree": known(
      "head",
      params('metrics-export-port: "9400"'),
      "headContainer",
      "ports:\n  - name: metrics\n    containerPort: 9400",
    ),
    "a proxy before the dashboard": known(
      "head",
      params('dashboard-port: "8443"'),
      "headPod",
      withSidecar("", "ports: [{name: dashboard, containerPort: 8265}]"),
    ),
    "an unknown port": known(
      "head",
      params("metrics-export-port: ${PORT}"),
      "headContainer",
      "ports:\n  - name: metrics\n    containerPort: 9400",
    ),
  },
});
