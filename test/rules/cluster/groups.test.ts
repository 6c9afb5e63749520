import { testRule } from "../../support/harness.js";
import { env, on, SELECTOR } from "./specs.js";

const twoGroups = (first, second) =>
  `workerGroupSpecs:\n${[first, second].map((name) => `  - groupName: ${name}\n    template: {spec: {containers: [{name: ray, image: ray}]}}\n`).join("")}`;
const store = (size) => `rayStartParams:\n  object-store-memory: "${size}"`;
const REQUEST = "resources:\n  requests:\n    memory: 1G";

testRule("cluster/no-container", {
  reports: {
    "an empty list": { ...on("1.3", "workerPod", "containers: []"), line: "containers: []" },
    "a template without a spec": { ...on("1.7", "head", "template: {}"), line: "template: {}" },
    "the crash of an old operator": {
      ...on("1.2", "headPod", "containers: []"),
      line: "containers: []",
      message: "crashes",
    },
    "an empty group, which an old operator never builds": {
      ...on("1.2", "worker", "replicas: 0\nminReplicas: 0", "workerPod", "containers: []"),
      line: "containers: []",
      severity: "warning",
    },
    "a spec next to a selector, which 1.3 never looks at": {
      ...on("1.3", "job", SELECTOR, "headPod", "containers: []"),
      line: "containers: []",
      severity: "warning",
      message: "upgrade to 1.4",
    },
  },
});

testRule("cluster/duplicate-group-name", {
  reports: {
    "the second of a name": { ...on("1.7", "cluster", twoGroups("gpu", '"gpu"')), line: '- groupName: "gpu"' },
    "the head's name": { ...on("1.7", "worker", "groupName: headgroup"), line: "- groupName: headgroup" },
  },
  quiet: {
    "names that differ in case": on("1.7", "cluster", twoGroups("gpu", "GPU")),
    placeholders: on("1.7", "cluster", twoGroups("${NAME}", "${NAME}")),
  },
});

testRule("cluster/resources-set-twice", {
  reports: {
    "a flag that says the same": {
      ...on("1.7", "worker", 'resources: {CPU: "2"}\nrayStartParams:\n  num-cpus: "2"\n  metrics-export-port: "8080"'),
      line: 'num-cpus: "2"',
      fixed: "",
    },
    "a flag that can move": {
      ...on("1.5", "worker", 'rayStartParams:\n  num-gpus: "1"\nresources:\n  licence: "1"'),
      line: 'num-gpus: "1"',
      fixed: 'rayStartParams: {}\nlicence: "1"\nGPU: "1"',
    },
    "two values for one resource": {
      ...on("1.7", "head", 'rayStartParams:\n  num-cpus: "0"\nresources:\n  cpu: "2"'),
      line: 'num-cpus: "0"',
    },
  },
  quiet: {
    "an empty map": on("1.7", "head", 'rayStartParams:\n  num-cpus: "0"\nresources: {}'),
    "another flag": on("1.7", "head", 'rayStartParams:\n  port: "6379"\nresources:\n  cpu: "2"'),
  },
});

testRule("cluster/resource-not-a-quantity", {
  reports: {
    "a wrong unit": { ...on("1.5", "worker", "resources:\n  memory: 8GB"), line: "memory: 8GB", fixed: "memory: 8G" },
  },
  quiet: { "a quantity": on("1.5", "worker", "resources:\n  memory: 8Gi") },
});

testRule("cluster/labels-in-start-params", {
  reports: {
    pairs: {
      ...on("1.5", "worker", "rayStartParams:\n  labels: tier=spot,zone=a"),
      line: "labels: tier=spot,zone=a",
      fixed: "labels:\ntier: spot\nzone: a\nrayStartParams: {}",
    },
    "the coming rejection, with nowhere to move them yet": {
      ...on("1.4", "head", "rayStartParams:\n  labels: tier=spot"),
      line: "labels: tier=spot",
      severity: "warning",
    },
    "an empty value": { ...on("1.7", "head", 'rayStartParams:\n  labels: ""'), line: 'labels: ""' },
  },
});

testRule("cluster/invalid-group-label", {
  reports: {
    "a space": { ...on("1.5", "worker", "labels:\n  zone: us west"), line: "zone: us west", fixed: "zone: us-west" },
    "a key": { ...on("1.5", "head", "labels:\n  a/b/c: d"), line: "a/b/c: d", message: "one slash" },
  },
  quiet: { "a prefixed key": on("1.5", "worker", "labels:\n  ray.io/market-type: spot") },
});

testRule("cluster/head-unhealthy", {
  reports: {
    "a job that is never submitted": {
      ...on("1.1", "job", "", "head", store(1000000001), "headContainer", REQUEST),
      line: 'object-store-memory: "1000000001"',
      severity: "error",
    },
    "a head with only a limit": { ...on("1.1", "head", store(100000000)), line: 'object-store-memory: "100000000"' },
  },
  quiet: {
    "a store within the request": on("1.1", "head", store(1000000000), "headContainer", REQUEST),
    "slow storage": on("1.1", "head", store(100000000), "headContainer", env("RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE")),
    "another container name": on("1.1", "head", store(100000000), "headContainer", "name: ray"),
    "a later operator": on("1.2", "head", store(100000000)),
  },
});
