import { inline } from "../../sources/gitops.js";
import { testRule } from "../../support/harness.js";

const on = (version, values, kuberay = "1.7") => ({ files: inline(version, values), kuberay });

testRule("chart/unread-key", {
  reports: {
    "a misspelled key": { ...on("1.7.0", "worker:\n  replica: 2"), line: "replica: 2", fixed: "replicas: 2" },
    "the pod's name for a key": {
      ...on("1.7.0", "head:\n  env: [{name: A, value: b}]"),
      line: "env: [{name: A, value: b}]",
      fixed: "containerEnv: [{name: A, value: b}]",
    },
    "the RayCluster's name for a block": {
      ...on("1.7.0", "workerGroupSpecs: [{groupName: a}]"),
      line: "workerGroupSpecs: [{groupName: a}]",
      message: "`worker` and `additionalWorkerGroups`",
    },
    "a key of a later chart": {
      ...on("1.5.2", "head:\n  runtimeClassName: nvidia"),
      line: "runtimeClassName: nvidia",
      message: "requires chart 1.6 or later, but this release uses 1.5.2",
    },
    "labels for the RayCluster": {
      ...on("1.7.0", "labels: {kueue.x-k8s.io/queue-name: a}"),
      line: "labels: {kueue.x-k8s.io/queue-name: a}",
      message: "cannot label the RayCluster",
    },
    "the default group that is off": {
      ...on("1.7.0", "additionalWorkerGroups:\n  smallGroup:\n    replicas: 2"),
      line: "smallGroup:",
      fixed: "replicas: 2\ndisabled: false",
    },
  },
  quiet: {
    "a key that holds an anchor": on("1.7.0", "shared: &shared\n  replicas: 2\nworker:\n  <<: *shared"),
    "`global` and empty keys": on("1.4.2", 'global: {team: a}\nhead:\n  runtimeClassName: ""'),
    "keys inside what is copied whole": on("1.7.0", "head:\n  rayStartParams: {num-cpus: '0'}\n  labels: {a: b}"),
    "a key that an unknown chart may read": on("1.9.0", "head:\n  schedulerName: volcano"),
  },
});

testRule("chart/render-fails", {
  reports: {
    "an empty block": { ...on("1.7.0", "nameOverride: ray\nhead:"), line: "head:", fixed: "" },
    "chart 1.1's default for the variables": {
      ...on("1.2.2", "common:\n  containerEnv: {}"),
      line: "containerEnv: {}",
      fixed: "containerEnv: []",
    },
    "a new group without variables on 1.2": {
      ...on("1.2.2", "additionalWorkerGroups:\n  gpu:\n    replicas: 1"),
      line: "gpu:",
      fixed: "replicas: 1\ncontainerEnv: []",
    },
    "empty text beside start parameters": {
      ...on("1.7.0", 'head:\n  rayStartParams: {num-cpus: "0"}\n  initArgs: ""'),
      line: 'initArgs: ""',
    },
    "a word for a list": { ...on("1.4.2", "head:\n  command: ray"), line: "command: ray", fixed: "command:\n- ray" },
    "a name for the pull secrets": {
      ...on("1.7.0", "imagePullSecrets: registry\nhead: {}"),
      line: "imagePullSecrets: registry",
      fixed: "imagePullSecrets:\n- name: registry",
    },
    "text for the mounts on 1.1": { ...on("1.1.1", "head:\n  volumeMounts: /data"), line: "volumeMounts: /data" },
    "a map for the sidecars on 1.3": {
      ...on("1.3.2", "head:\n  sidecarContainers: {name: log}"),
      line: "sidecarContainers: {name: log}",
    },
    "a list for the annotations": { ...on("1.7.0", "annotations: [team]"), line: "annotations: [team]" },
    "a map for an annotation": { ...on("1.7.0", "annotations:\n  team: {a: b}"), line: "team: {a: b}" },
    "`false` for the additional groups": {
      ...on("1.7.0", "additionalWorkerGroups: false"),
      line: "additionalWorkerGroups: false",
    },
    "a list of additional groups": {
      ...on("1.7.0", "additionalWorkerGroups:\n  - groupName: gpu"),
      line: "additionalWorkerGroups:",
      message: "each index, a number, as the group name",
      severity: "error",
    },
    "only as a warning on an unknown chart": {
      ...on("master", "common:\n  containerEnv: {A: b}"),
      line: "containerEnv: {A: b}",
      severity: "warning",
    },
  },
  quiet: {
    "an empty list of additional groups": on("1.7.0", "additionalWorkerGroups: []"),
    "a list of disabled groups": on("1.7.0", "additionalWorkerGroups: [{disabled: true}]"),
    "`{}` for the variables on 1.1": on("1.1.1", "common:\n  containerEnv: {}"),
    "a new group without variables on 1.3": on("1.3.2", "additionalWorkerGroups:\n  gpu:\n    replicas: 1"),
  },
});

testRule("chart/quotes-dropped", {
  reports: {
    "a short version": {
      ...on("1.7.0", 'head:\n  rayVersion: "2.10"'),
      line: 'rayVersion: "2.10"',
      fixed: 'rayVersion: "2.10.0"',
    },
    "a short version that may have lost a zero": {
      ...on("1.7.0", "head:\n  rayVersion: 2.50"),
      line: "rayVersion: 2.50",
    },
  },
  quiet: { "a whole version": on("1.7.0", "head:\n  rayVersion: 2.52.0") },
});

const bytes = (value) => on("1.7.0", `worker:\n  rayStartParams:\n    memory: ${value}`);
testRule("chart/number-rewritten", {
  reports: {
    "a count of bytes": {
      ...bytes("1000000000"),
      line: "memory: 1000000000",
      severity: "error",
      message: "`1e+09`",
      fixed: 'memory: "1000000000"',
    },
  },
  quiet: { "a number below a million": bytes("999999"), "a quoted number": bytes('"1000000000"') },
});

testRule("chart/partial-image", {
  reports: {
    "a tag alone": {
      ...on("1.7.0", "worker:\n  image:\n    tag: 2.52.0-gpu"),
      line: "image:",
      fixed: "tag: 2.52.0-gpu\nrepository: rayproject/ray",
    },
    "a repository alone": {
      ...on("1.7.0", "worker:\n  image:\n    repository: a/b"),
      line: "image:",
      message: "cannot render",
    },
  },
  quiet: { "a tag alone at the top level": on("1.7.0", "image:\n  tag: 2.52.0-gpu") },
});

testRule("chart/zero-max-replicas", {
  reports: {
    "a zero": {
      ...on("1.7.0", "worker:\n  replicas: 0\n  minReplicas: 0\n  maxReplicas: 0"),
      line: "maxReplicas: 0",
      fixed: 'maxReplicas: "0"',
    },
  },
  quiet: { "a group that is off": on("1.7.0", "additionalWorkerGroups:\n  a: {disabled: true, maxReplicas: 0}") },
});

testRule("chart/map-for-list", {
  reports: {
    "a worker's toleration": {
      ...on("1.4.2", "worker:\n  tolerations:\n    key: spot"),
      line: "tolerations:",
      fixed: "- key: spot",
    },
    "a sidecar": {
      ...on("1.7.0", "head:\n  sidecarContainers:\n    name: log\n    image: busybox:1"),
      line: "sidecarContainers:",
      fixed: "- name: log\nimage: busybox:1",
    },
  },
  quiet: { "an empty map": on("1.7.0", "worker:\n  tolerations: {}") },
});
