import { testRule } from "../../support/harness.js";
import { AUTOSCALING, on, withGate } from "../cluster/specs.js";

const GATE = "RayServiceIncrementalUpgrade";
const TYPE = "type: NewClusterWithIncrementalUpgrade";
const strategy = (fields) => `upgradeStrategy:\n  ${fields}`;
const options = (fields = {}) =>
  `clusterUpgradeOptions:${Object.entries({
    gatewayClassName: "istio",
    intervalSeconds: 30,
    stepSizePercent: 10,
    ...fields,
  })
    .map(([key, value]) => `\n    ${key}: ${value}`)
    .join("")}`;
const incremental = (version, fields, cluster = AUTOSCALING) =>
  on(version, "service", strategy(`${TYPE}\n  ${options(fields)}`), "cluster", cluster);
const PINNED = ["cluster", "gcsFaultToleranceOptions:\n  redisAddress: redis:6379\n  externalStorageNamespace: one"];

testRule("service/invalid-upgrade-type", {
  reports: {
    "a Deployment's type": { ...on("1.3", "service", strategy("type: RollingUpdate")), line: "type: RollingUpdate" },
    "the wrong case": { ...on("1.7", "service", strategy("type: none")), line: "type: none", fixed: "type: None" },
    "a later type": { ...on("1.4", "service", strategy(TYPE)), line: TYPE, message: "requires KubeRay 1.5 or later" },
    "the crash on no type": {
      ...withGate(GATE, on("1.6", "service", "upgradeStrategy: {}")),
      line: "upgradeStrategy: {}",
      fixed: "upgradeStrategy:\ntype: NewCluster",
    },
  },
  quiet: {
    "no type with the gate off": on("1.6", "service", "upgradeStrategy: {}"),
    "no type on 1.7": on("1.7", "service", "upgradeStrategy: {}"),
  },
});

testRule("service/feature-gate-off", {
  reports: { "the default": { ...incremental("1.6"), line: TYPE } },
  quiet: { "the later default": incremental("1.7"), "a gate that is on": withGate(GATE, incremental("1.5")) },
});

testRule("service/incremental-upgrade-incomplete", {
  reports: {
    "no autoscaling": {
      ...incremental("1.7", {}, "enableInTreeAutoscaling: false"),
      line: TYPE,
      fixed: "enableInTreeAutoscaling: true",
    },
    "no options": {
      ...withGate(GATE, on("1.5", "service", strategy(TYPE), "cluster", AUTOSCALING)),
      line: "upgradeStrategy:",
    },
    "what the gate's later default will reject": {
      ...incremental("1.6", { gatewayClassName: '""' }),
      line: 'gatewayClassName: ""',
      severity: "warning",
    },
  },
  quiet: { "a gate that is switched off": withGate(GATE, incremental("1.7", {}, ""), false) },
});

testRule("service/upgrade-option-out-of-range", {
  reports: {
    "a surge": { ...incremental("1.7", { maxSurgePercent: 101 }), line: "maxSurgePercent: 101" },
    "an interval": { ...incremental("1.7", { intervalSeconds: 0 }), line: "intervalSeconds: 0" },
    "a step that never moves": {
      ...incremental("1.7", { stepSizePercent: 0 }),
      line: "stepSizePercent: 0",
      severity: "warning",
    },
    "a step above the surge": {
      ...incremental("1.7", { maxSurgePercent: 5 }),
      line: "stepSizePercent: 10",
      fixed: "stepSizePercent: 5",
    },
    "that step before 1.7": {
      ...withGate(GATE, incremental("1.6", { maxSurgePercent: 5 })),
      line: "stepSizePercent: 10",
      fixed: "stepSizePercent: 5",
      severity: "warning",
    },
  },
  quiet: { "the default surge": incremental("1.7", { stepSizePercent: 100 }) },
});

testRule("service/upgrade-options-unused", {
  reports: {
    "the usual type": {
      ...on("1.7", "service", strategy(`type: NewCluster\n  ${options()}`)),
      line: "clusterUpgradeOptions:",
    },
  },
  quiet: { "upgrades that are switched off": on("1.7", "service", strategy(`type: None\n  ${options()}`)) },
});

testRule("service/storage-namespace-pinned", {
  reports: {
    "the option": { ...on("1.7", "service", "", ...PINNED), line: "externalStorageNamespace: one" },
    "the annotation": {
      ...on(
        "1.2",
        "RayService",
        'metadata:\n  annotations:\n    ray.io/ft-enabled: "true"\n    ray.io/external-storage-namespace: one',
      ),
      line: "ray.io/external-storage-namespace: one",
    },
  },
  quiet: {
    "a cluster": on("1.7", ...PINNED),
    "a service without upgrades": on("1.7", "service", strategy("type: None"), ...PINNED),
  },
});

const named = (scope) => [scope, "template:\n  metadata:\n    name: ranker\n    labels: {team: search}"];

testRule("service/head-pod-named", {
  reports: { "a name": { ...on("1.7", "service", "", ...named("head")), line: "name: ranker", fixed: "" } },
  quiet: {
    "a service that never upgrades": on("1.7", "service", "upgradeStrategy: {type: None}", ...named("head")),
    "a worker's name, which is dropped": on("1.7", "service", "", ...named("worker")),
  },
});
