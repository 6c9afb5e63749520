import { expect } from "@jest/globals";
import { testRule } from "../../support/harness.js";
import { env, known, onRelease, params } from "../../support/ray-cases.js";

testRule("ray/probe-port", {
  reports: {
    "the operator's probes on 1.5": {
      ...known("worker", params('dashboard-agent-listen-port: "52400"')),
      line: 'dashboard-agent-listen-port: "52400"',
      kuberay: "1.5",
    },
    "a probe left behind": {
      ...known(
        "worker",
        params('dashboard-agent-listen-port: "52400"'),
        "workerContainer",
        "livenessProbe:\n  tcpSocket:\n    port: 52365\nreadinessProbe:\n  tcpSocket: {port: 52400}",
      ),
      line: "port: 52365",
      fixed: "port: 52400",
    },
  },
  quiet: {
    "the operator's probes on 1.6": {
      ...known("worker", params('dashboard-agent-listen-port: "52400"')),
      kuberay: "1.6",
    },
    "probes that follow": {
      ...known(
        "worker",
        params('dashboard-agent-listen-port: "52400"'),
        "workerContainer",
        "livenessProbe:\n  tcpSocket:\n    port: 52400\nreadinessProbe:\n  tcpSocket: {port: 52400}",
      ),
      kuberay: "1.5",
    },
  },
});

testRule("ray/dashboard-unreachable", {
  reports: {
    "loopback behind an Ingress": {
      ...known("head", `enableIngress: true\n${params("dashboard-host: localhost")}`),
      line: "dashboard-host: localhost",
      severity: "warning",
      fixed: expect.stringContaining("0.0.0.0"),
    },
    "a job without a dashboard": {
      ...known("job", "", "head", params('num-cpus: "0"', 'include-dashboard: "false"')),
      line: 'include-dashboard: "false"',
      fixed: "",
    },
    "a service with a local dashboard": {
      ...known("service", "", "head", params("dashboard-host: localhost")),
      line: "dashboard-host: localhost",
      severity: "warning",
      fixed: "dashboard-host: 0.0.0.0",
    },
    "probes that ask the dashboard": {
      ...known("head", params('include-dashboard: "false"')),
      line: 'include-dashboard: "false"',
      kuberay: "1.5",
      severity: "warning",
    },
  },
  quiet: {
    "probes that ask the agent": { ...known("head", params('include-dashboard: "false"')), kuberay: "1.6" },
    "a cluster for port-forwarding": known("head", params("dashboard-host: 127.0.0.1")),
  },
});

const probing = (role, path, port) => [
  `${role}Container`,
  `livenessProbe:\n  httpGet:\n    path: ${path}\n    port: ${port}`,
];

testRule("ray/probe-unanswered", {
  reports: {
    "the dashboard on a worker": { ...known(...probing("worker", "/", 8265)), line: "port: 8265" },
    "a newer endpoint": {
      ...onRelease("2.46.0", ...probing("head", "/api/healthz", 52365)),
      line: "path: /api/healthz",
      fixed: "path: /api/local_raylet_healthz",
    },
  },
  quiet: {
    "the dashboard on the head": known(...probing("head", "/", 8265)),
    "the endpoint on a release that has it": known(...probing("worker", "/api/healthz", 52365)),
    "another host": known("workerContainer", "livenessProbe:\n  tcpSocket: {host: 10.0.0.1, port: 6379}"),
  },
});

const PROXY = { http_proxy: "http://proxy:3128" };
const proxied = (kuberay, more, scope = "cluster", rest = "") => ({
  ...known(scope, "", "workerContainer", `${env({ ...PROXY, ...more })}\n${rest}`),
  kuberay,
});
const OWN_PROBES = "livenessProbe: {tcpSocket: {port: 52365}}\nreadinessProbe: {tcpSocket: {port: 52365}}";

testRule("ray/probe-through-proxy", {
  reports: {
    "no exemption": { ...proxied("1.5"), line: "- name: http_proxy" },
    "an exemption in capitals": { ...proxied("1.5", { NO_PROXY: "localhost" }), line: "- name: http_proxy" },
    "a list without localhost": { ...proxied("1.5", { no_proxy: ".svc" }), line: 'value: ".svc"' },
    "a RayService's worker on 1.6": { ...proxied("1.6", {}, "service"), line: "- name: http_proxy" },
  },
  quiet: {
    "an exemption": proxied("1.5", { no_proxy: "localhost,.svc" }),
    "the HTTP probes of 1.6": proxied("1.6"),
    "custom probes": proxied("1.5", {}, "cluster", OWN_PROBES),
    "variables from elsewhere": proxied("1.5", {}, "cluster", "envFrom: [{configMapRef: {name: proxy}}]"),
    "a custom image": proxied("1.5", {}, "cluster", "image: example.com/team:1"),
  },
});

const running = (command, more = "") => ({
  in: "headContainer",
  yaml: `livenessProbe:\n  exec:\n    command: ${command}${more}`,
});
testRule("ray/probe-timeout", {
  reports: {
    "`ray` in a script, with one second": {
      ...running('[bash, -c, "cd / && ray status"]', "\n  timeoutSeconds: 1"),
      line: "timeoutSeconds: 1",
      fixed: "timeoutSeconds: 20",
    },
  },
  quiet: {
    "another program": running("[pgrep, ray]"),
    "a longer time": running("[ray, status]", "\n  timeoutSeconds: 5"),
  },
});
