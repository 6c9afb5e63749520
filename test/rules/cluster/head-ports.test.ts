import { testRule } from "../../support/harness.js";
import { on } from "./specs.js";

const ports = (...items) => ["headContainer", `ports:${items.map((item) => `\n  - {${item}}`).join("")}`];
const GCS = "name: gcs, containerPort: 6379";
const DASHBOARD = "name: dashboard, containerPort: 8265";

testRule("cluster/dashboard-port-missing", {
  reports: {
    "an unnamed port": {
      ...on("1.7", "job", "", ...ports(GCS, "containerPort: 8265")),
      line: "ports:",
      fixed: "- {containerPort: 8265, name: dashboard}",
    },
    "a missing port that a flag moves": {
      ...on("1.1", "service", "", "head", 'rayStartParams:\n  dashboard-port: "9000"', ...ports(GCS)),
      line: "ports:",
      fixed: "- {name: gcs, containerPort: 6379}\n- name: dashboard\ncontainerPort: 9000",
    },
  },
  quiet: {
    "a sidecar in the Ray container's place": on(
      "1.7",
      "job",
      "",
      "headPod",
      "containers:\n  - {name: logs, image: fluent/fluent-bit, ports: [{containerPort: 2020}]}\n  - {name: ray-head, image: rayproject/ray:2.56.0}",
    ),
    "a cluster": on("1.7", ...ports(GCS)),
    "no list": on("1.7", "job", "", "headContainer", "ports: []"),
    "a port of the head Service": on(
      "1.7",
      "job",
      "",
      "head",
      "headService:\n  spec:\n    ports: [{name: dashboard, port: 8265}]",
      ...ports(GCS),
    ),
    "a port of unknown name": on("1.7", "job", "", ...ports('name: "${NAME}", containerPort: 8265')),
  },
});

testRule("cluster/serve-port-missing", {
  reports: {
    "a prefixed name before 1.6": {
      ...on("1.5", "service", "", ...ports(DASHBOARD, "name: serve-http, containerPort: 8000")),
      line: "ports:",
      fixed: "- {name: serve, containerPort: 8000}",
    },
    "it without a fix where Serve may be moved": {
      ...on("1.7", "service", "serveConfigV2: |\n  http_options: {port: 9000}", ...ports(DASHBOARD)),
      line: "ports:",
    },
    "a cluster that asks for the Service": {
      ...on(
        "1.7",
        "RayCluster",
        'metadata:\n  annotations:\n    ray.io/enable-serve-service: "true"',
        ...ports("containerPort: 8000"),
      ),
      line: "ports:",
      fixed: "- {containerPort: 8000, name: serve}",
      severity: "error",
      message: "no pod is created",
    },
  },
  quiet: {
    "a prefixed name": on("1.6", "service", "", ...ports("name: serve-http, containerPort: 8000")),
    "a Service with its own port": on(
      "1.7",
      "service",
      "serveService:\n  spec:\n    ports: [{name: serve, port: 8000}]",
      ...ports(DASHBOARD),
    ),
  },
});

testRule("cluster/gcs-port-missing", {
  reports: {
    "a Service with an IP": {
      ...on("1.7", "head", "serviceType: LoadBalancer", ...ports(DASHBOARD)),
      line: "ports:",
      fixed: "- {name: dashboard, containerPort: 8265}\n- name: gcs-server\ncontainerPort: 6379",
    },
    "any Service on 1.1": {
      ...on("1.1", ...ports(DASHBOARD)),
      line: "ports:",
      fixed: "- {name: dashboard, containerPort: 8265}\n- name: gcs-server\ncontainerPort: 6379",
    },
  },
  quiet: {
    "a port that the head's own `ray start` moves": on(
      "1.1",
      "headContainer",
      "command: [bash, -c, ray start --head --port=6380 --block]",
      ...ports("containerPort: 6380"),
    ),
    "a headless Service": on("1.2", ...ports(DASHBOARD)),
    "a moved port": on("1.1", "head", 'rayStartParams:\n  port: "6380"', ...ports("containerPort: 6380")),
    "no workers": on("1.1", ...ports(DASHBOARD), "cluster", "workerGroupSpecs: []"),
  },
});
