import { testRule } from "../../support/harness.js";
import { on, SELECTOR, withGate } from "./specs.js";

const TOKEN = "authOptions:\n  mode: token\n";
const KUBERNETES_TOKEN = `${TOKEN}  enableK8sTokenAuth: true\n`;
const OWN_IMAGE = ["headContainer", "image: example.com/ray:1", "workerContainer", "image: example.com/ray:1"];

testRule("cluster/feature-gate-off", {
  reports: {
    "a suspended group": { ...on("1.5", "worker", "suspend: true"), line: "suspend: true" },
    "a gate that is switched off": {
      ...withGate("RayJobDeletionPolicy", on("1.7", "worker", "suspend: true"), false),
      line: "suspend: true",
      message: "which is disabled.",
    },
    "disabled TLS": { ...on("1.7", "cluster", "tlsOptions:\n  enabled: false"), line: "tlsOptions:" },
    "embedded storage": {
      ...on("1.7", "cluster", "gcsFaultToleranceOptions:\n  backend: rocksdb"),
      line: "backend: rocksdb",
    },
    "a guessed default as a warning": {
      ...on(undefined, "cluster", "networkPolicy: {}"),
      line: "networkPolicy: {}",
      severity: "warning",
    },
  },
  quiet: {
    "a gate that is on by default": on("1.6", "worker", "suspend: true"),
    "a gate that is switched on": withGate("RayClusterNetworkPolicy", on("1.7", "cluster", "networkPolicy: {}")),
    "a field that the version lacks": on("1.6", "cluster", "networkPolicy: {}"),
  },
});

testRule("cluster/ray-version-too-old", {
  reports: {
    "a stale version": {
      ...on("1.5", "cluster", `rayVersion: 2.9.0\n${TOKEN}`),
      line: "rayVersion: 2.9.0",
      fixed: "rayVersion: 2.56.0",
    },
    "a missing version": {
      ...on("1.7", "cluster", `rayVersion: (left out)\n${TOKEN}`, ...OWN_IMAGE),
      line: "mode: token",
      message: "is not set",
    },
    "a single number": {
      ...on("1.7", "cluster", `rayVersion: "3"\n${TOKEN}`, ...OWN_IMAGE),
      line: 'rayVersion: "3"',
      message: "not a release number",
    },
    "Kubernetes' tokens": {
      ...on("1.6", "cluster", `rayVersion: 2.54.1\n${KUBERNETES_TOKEN}`, ...OWN_IMAGE),
      line: "rayVersion: 2.54.1",
      message: "2.55.0",
    },
    "only the highest minimum": {
      ...on("1.7", "cluster", `rayVersion: 2.50.0\n${TOKEN}`, "worker", "priority: 1", ...OWN_IMAGE),
      line: "rayVersion: 2.50.0",
      message: "2.56.0",
    },
  },
  quiet: Object.fromEntries(
    ["2.52", "v2.52.0", "2.52.0rc1", "2.100.0", "3.0.0.dev0", "${RAY}"].map((version) => [
      version,
      on("1.7", "cluster", `rayVersion: "${version}"\n${TOKEN}`),
    ]),
  ),
});

testRule("cluster/kubernetes-token-conflict", {
  reports: {
    "a job": { ...on("1.6", "job", "", "cluster", KUBERNETES_TOKEN), line: "enableK8sTokenAuth: true" },
    "the wrong mode": {
      ...on("1.6", "cluster", KUBERNETES_TOKEN.replace("token", "disabled")),
      line: "enableK8sTokenAuth: true",
      fixed: "mode: token",
    },
    "a Secret as well": {
      ...on("1.7", "cluster", `${KUBERNETES_TOKEN}  secretName: token`),
      line: "secretName: token",
    },
  },
  quiet: { "a cluster": on("1.7", "cluster", KUBERNETES_TOKEN) },
});

testRule("cluster/token-secret-unused", {
  reports: {
    "no mode": {
      ...on("1.6", "cluster", "authOptions:\n  secretName: token"),
      line: "secretName: token",
      fixed: "secretName: token\nmode: token",
    },
  },
  quiet: { "a deliberate mode": on("1.6", "cluster", "authOptions:\n  mode: disabled\n  secretName: token") },
});

testRule("cluster/nested-upgrade-strategy", {
  reports: {
    "a job": {
      ...on("1.6", "job", "", "cluster", "upgradeStrategy:\n  type: Recreate"),
      line: "type: Recreate",
      fixed: "",
    },
    "a service's own strategy, one level too deep": {
      ...on("1.7", "service", "", "cluster", "upgradeStrategy:\n  type: None"),
      line: "type: None",
      fixed: "spec:\nupgradeStrategy:\ntype: None",
    },
    "an exported cluster": {
      ...on(
        "1.7",
        "RayCluster",
        "metadata:\n  labels:\n    ray.io/originated-from-crd: RayJob",
        "cluster",
        "upgradeStrategy:\n  type: None",
      ),
      line: "type: None",
      fixed: "",
    },
  },
  quiet: {
    "a cluster": on("1.7", "cluster", "upgradeStrategy:\n  type: Recreate"),
    "a spec that is never built": on("1.7", "job", SELECTOR, "cluster", "upgradeStrategy:\n  type: Recreate"),
  },
});
