import { testRule } from "../../support/harness.js";
import { AUTOSCALING, env, on } from "./specs.js";

const inNamespace = (name) => ["head", `template:\n  metadata:\n    namespace: ${name}`];
const IN_ML = ["RayCluster", "metadata:\n  namespace: ml"];

testRule("cluster/namespace-overridden", {
  reports: { "another namespace": { ...on("1.7", ...IN_ML, ...inNamespace("gpu")), line: "namespace: gpu" } },
  quiet: {
    "the same": on("1.7", ...IN_ML, ...inNamespace("ml")),
    "a resource without one": on("1.7", ...inNamespace("gpu")),
  },
});

testRule("cluster/selector-overridden", {
  reports: {
    "the serve Service's": {
      ...on("1.7", "service", "serveService:\n  spec:\n    type: ClusterIP\n    selector: {app: ray}"),
      line: "selector: {app: ray}",
      fixed: "",
    },
  },
});

testRule("cluster/env-overridden", {
  reports: {
    "another name": {
      ...on("1.7", "headContainer", env("RAY_CLUSTER_NAME", "prod")),
      line: "- name: RAY_CLUSTER_NAME",
    },
    "a worker's address of the head": {
      ...on("1.1", "workerContainer", env("RAY_IP", "head")),
      line: "- name: RAY_IP",
    },
  },
  quiet: {
    "the same name": on("1.7", "headContainer", env("RAY_CLUSTER_NAME", "demo")),
    "a variable that only workers get": on("1.7", "headContainer", env("FQ_RAY_IP", "head")),
    "a variable of a later operator": on("1.5", ...IN_ML, "headContainer", env("RAY_CLUSTER_NAMESPACE", "other")),
  },
});

testRule("cluster/service-account-trimmed", {
  reports: {
    "a leading digit": {
      ...on("1.7", "cluster", AUTOSCALING, "headPod", "serviceAccountName: 3d-render"),
      line: "serviceAccountName: 3d-render",
      message: "`rd-render`",
    },
  },
  quiet: { "no autoscaling": on("1.7", "headPod", "serviceAccountName: 3d-render") },
});

testRule("cluster/ingress-not-enabled", {
  reports: {
    "a missing switch": {
      ...on("1.7", "head", "ingressOptions: {path: /ray}"),
      line: "ingressOptions: {path: /ray}",
      fixed: "rayStartParams: {}\nenableIngress: true",
    },
  },
  quiet: { "a deliberate false": on("1.7", "head", "enableIngress: false\ningressOptions: {path: /ray}") },
});

const off = (scope, flag) => [scope, `rayStartParams:\n  ${flag}: "false"`];

testRule("cluster/start-param-overridden", {
  reports: {
    block: { ...on("1.1", ...off("worker", "block")), line: 'block: "false"', message: "in a sidecar" },
    "the monitor under the autoscaler": {
      ...on("1.7", "cluster", AUTOSCALING, ...off("head", "no-monitor")),
      line: 'no-monitor: "false"',
      fixed: "rayStartParams: {}",
    },
  },
  quiet: {
    "the operator's value": on("1.7", "head", 'rayStartParams: {block: "true"}'),
    "the monitor without the autoscaler": on("1.7", ...off("head", "no-monitor")),
    "a start of the container's own": on("1.7", ...off("head", "block"), "headContainer", "args: [ray start --head]"),
  },
});
