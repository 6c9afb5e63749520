import { testRule } from "../../support/harness.js";
import { OWN_PROBE, probing, proxy, service } from "../../support/serve-cases.js";

const ports = (scope, entries) => [
  scope,
  `ports:${Object.entries(entries)
    .map(([name, port]) => `\n  - name: ${name}\n    containerPort: ${port}`)
    .join("")}`,
];
const headPorts = (entries) => ports("headContainer", { "gcs-server": 6379, dashboard: 8265, ...entries });
const serveService = (port) => `serveService:\n  spec:\n    ports:\n      - name: serve\n        ${port}`;
const MOVED = "http_options:\n  port: 8500";
const GRPC = "grpc_options:\n  grpc_servicer_functions: [a.add_Servicer_to_server]";

testRule("serve/port-mismatch", {
  reports: {
    "a container port that Serve doesn't know of": service("", {
      cluster: headPorts({ serve: 8500 }),
      line: "containerPort: 8500",
      fixed: "containerPort: 8000",
    }),
    "workers without the port": proxy(MOVED, {
      cluster: headPorts({ serve: 8500 }),
      line: "port: 8500",
      message: "never become ready",
      fixed: "image: rayproject/ray:2.54.0\nports:\n- name: serve\ncontainerPort: 8500",
    }),
    "a head without ports": proxy(MOVED, {
      cluster: ports("workerContainer", { serve: 8500 }),
      line: "port: 8500",
      message: "on the head",
    }),
    "a worker's own probe": service("", {
      cluster: probing("workerContainer", 8500),
      line: "readinessProbe:",
      message: "Use port 8000",
    }),
    "a Service port without a target": service(serveService("port: 80"), {
      line: "port: 80",
      fixed: "port: 80\ntargetPort: 8000",
    }),
    "a target that KubeRay 1.5 drops": service(serveService("port: 80\n        targetPort: 8000"), {
      cluster: headPorts({}),
      kuberay: "1.5",
      line: "port: 80",
      fixed: "port: 8000",
    }),
  },
  quiet: {
    "workers without a proxy": proxy(`${MOVED}\nproxy_location: HeadOnly`, { cluster: headPorts({ serve: 8500 }) }),
    "a port that is moved everywhere": proxy(MOVED, {
      cluster: [...headPorts({ serve: 8500 }), ...ports("workerContainer", { serve: 8500 })],
    }),
    "workers with their own probe": proxy(MOVED, { cluster: [...headPorts({ serve: 8500 }), ...OWN_PROBE] }),
    "a Service port with a target": service(serveService("port: 80\n        targetPort: 8000")),
    "an unknown port": proxy("http_options:\n  port: ${PORT}", { cluster: headPorts({ serve: 8500 }) }),
  },
});

testRule("serve/port-taken", {
  reports: {
    "a port that is fixed by a start parameter": service("", {
      cluster: ["worker", 'rayStartParams:\n  node-manager-port: "8000"'],
      line: 'node-manager-port: "8000"',
    }),
    "the dashboard's port": proxy("http_options:\n  port: 8265", {
      line: "port: 8265",
      message: "`dashboard-port` on the head",
    }),
    "gRPC on the metrics port": proxy(`${GRPC}\n  port: 8080`, { line: "port: 8080" }),
    "the metrics port": proxy("http_options:\n  port: 8080", { line: "port: 8080", message: "`metrics-export-port`" }),
    "metrics on Serve's default": service("", {
      cluster: ["head", 'rayStartParams:\n  metrics-export-port: "8000"'],
      line: 'metrics-export-port: "8000"',
    }),
    "HTTP on gRPC's default": proxy(`${GRPC}\nhttp_options:\n  port: 9000`, { line: "port: 9000" }),
  },
  quiet: {
    "the metrics port, where the head runs its own `ray start`": proxy(
      "proxy_location: HeadOnly\nhttp_options:\n  port: 8080",
      { cluster: ["headContainer", "command: [bash, -c, ray start --head --block]"] },
    ),
    "a port that Ray has been moved from": proxy("http_options:\n  port: 8265", {
      cluster: ["head", 'rayStartParams: {dashboard-port: "8266"}'],
    }),
    "gRPC's default while gRPC is off": proxy("http_options:\n  port: 9000"),
  },
});

testRule("serve/grpc-not-exposed", {
  reports: {
    "the name on another port": proxy(GRPC, {
      cluster: headPorts({ serve: 8000, "serve-grpc": 9001 }),
      line: "containerPort: 9001",
      fixed: "containerPort: 9000",
    }),
    "a port without the prefix": proxy(GRPC, {
      cluster: headPorts({ serve: 8000, grpc: 9000 }),
      line: "- name: grpc",
      fixed: "- name: serve-grpc",
    }),
    "no port": proxy(GRPC, { line: "grpc_options:" }),
    "the prefix before KubeRay 1.6": proxy(GRPC, {
      cluster: headPorts({ serve: 8000, "serve-grpc": 9000 }),
      kuberay: "1.5",
      line: "- name: serve-grpc",
    }),
  },
  quiet: {
    "the prefix": proxy(GRPC, { cluster: headPorts({ serve: 8000, "serve-grpc": 9000 }) }),
    "a KubeRay on which gRPC needs a separate Service": proxy(GRPC, { kuberay: "1.5" }),
  },
});
