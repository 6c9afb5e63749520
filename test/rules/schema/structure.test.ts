import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { check } from "../../../src/index.js";
import { applyFix, testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { on } from "../cluster/specs.js";

const bad = (kuberay, scope, line, rest) => ({ ...on(kuberay, scope, line), line, ...rest });
const encoded = (value) => `runtimeEnv: ${Buffer.from(JSON.stringify(value)).toString("base64")}`;
const V1ALPHA1 = "apiVersion: ray.io/v1alpha1";

testRule("schema/not-served", {
  reports: {
    "a version that never existed": bad("1.7", "RayJob", "apiVersion: ray.io/v1beta1", {
      fixed: "apiVersion: ray.io/v1",
    }),
    "a version that a later release may have": bad("1.99", "RayJob", "apiVersion: ray.io/v2", {
      fixed: "apiVersion: ray.io/v1",
      severity: "warning",
    }),
    "a misspelled kind": bad("1.7", "RayCluster", "kind: Raycluster", { fixed: "kind: RayCluster" }),
    "a cron job before 1.6": {
      ...on("1.5", "RayCronJob"),
      line: "kind: RayCronJob",
      message: "requires KubeRay 1.6 or later",
    },
    "a cron job in the old version": bad("1.7", "RayCronJob", V1ALPHA1, { fixed: "apiVersion: ray.io/v1" }),
  },
  quiet: { "the old version": on("1.7", "RayJob", V1ALPHA1), "a cron job": on("1.6", "RayCronJob") },
});

testRule("schema/deprecated-api-version", {
  reports: { "the old version": bad("1.7", "RayService", V1ALPHA1, { fixed: "apiVersion: ray.io/v1" }) },
});

testRule("schema/unknown-field", {
  reports: {
    "a name for the head's group": bad("1.7", "head", "groupName: head", { fixed: "" }),
    "a container's resources on its group": bad("1.4", "head", "resources: {limits: {cpu: 1}}", {
      message: "belongs under `headGroupSpec.template.spec.containers[0]`",
    }),
    "an amount outside the limits": {
      ...on("1.7", "workerContainer", "resources:\n  nvidia.com/gpu: 1"),
      line: "nvidia.com/gpu: 1",
      fixed: "nvidia.com/gpu: 1",
    },
    "the wrong case": bad("1.7", "cluster", "enableIntreeAutoscaling: true", {
      fixed: "enableInTreeAutoscaling: true",
      message: "Did you mean `enableInTreeAutoscaling`?",
    }),
    "swapped letters": bad("1.7", "workerContainer", "agrs: [a]", { fixed: "args: [a]" }),
    "the chart's name for a field": bad("1.7", "workerContainer", "containerEnv: []", { fixed: "env: []" }),
    "a misspelling beside the right field": bad("1.7", "worker", "replica: 3", { message: "set as well" }),
    "a pod's field on its container": bad("1.7", "workerContainer", "priorityClassName: low", {
      message: "belongs under `template.spec`",
      fixed: "spec:\npriorityClassName: low",
    }),
    "a pod's field on its group": bad("1.7", "worker", "priorityClassName: low", {
      message: "belongs under `workerGroupSpecs[0].template.spec`",
      fixed: "spec:\npriorityClassName: low",
    }),
    "a misplaced field whose place is taken": bad("1.7", "workerPod", "image: busybox", { message: "belongs under" }),
    "a field like no other": bad("1.7", "cluster", "colour: red", { message: "`colour` is not a field of `spec`" }),
    "a field that a later release may have": bad("1.99", "cluster", "colour: red", {
      severity: "warning",
      message: "the newest known",
    }),
    "a newer field": bad("1.1", "job", "backoffLimit: 2", { message: "exists from KubeRay 1.2" }),
    "a field of a later patch": bad("1.5.0", "cluster", "authOptions: {mode: token}", {
      message: "a later patch of KubeRay 1.5",
    }),
    "a newer pod field": {
      ...on("1.2", "workerPod", "securityContext:\n  supplementalGroupsPolicy: Strict"),
      line: "supplementalGroupsPolicy: Strict",
      message: "exists from KubeRay 1.3",
    },
    "a newer field at its default": bad("1.5", "service", "managedBy: ray.io/kuberay-operator", { fixed: "" }),
    "a newer switch that is on": bad("1.2", "worker", "suspend: true"),
    "a retired field": {
      ...on("1.6", "job", "deletionPolicy: DeleteSelf"),
      line: "deletionPolicy: DeleteSelf",
      message: "existed up to KubeRay 1.4",
      fixed:
        "shutdownAfterJobFinishes: true\ndeletionStrategy:\nonSuccess:\npolicy: DeleteSelf\nonFailure:\npolicy: DeleteSelf",
    },
    "a field that the old API version does not have": {
      ...on("1.7", "RayCluster", V1ALPHA1, "worker", "numOfHosts: 2"),
      line: "numOfHosts: 2",
      fixed: "apiVersion: ray.io/v1",
    },
    "a runtime environment in base64": bad("1.7", "job", encoded({ pip: ["torch"] }), {
      fixed: `runtimeEnvYAML: '{"pip":["torch"]}'`,
    }),
    "one with variables, which stay encoded": bad("1.7", "job", encoded({ env_vars: { TOKEN: "x" } }), {
      message: "instead of base64",
    }),
    "one head": bad("1.7", "head", "replicas: 1", { fixed: "" }),
    "two heads": bad("1.7", "head", "replicas: 2", { message: "exactly one head" }),
    "what an export leaves": {
      ...on("1.7", "head", "template:\n  metadata:\n    labels: {team: ml}\n    creationTimestamp: null"),
      line: "creationTimestamp: null",
      fixed: "",
    },
  },
  quiet: {
    "a field in its first release": on("1.2", "job", "backoffLimit: 2"),
    "a field in its last release": on("1.4", "job", "deletionPolicy: DeleteSelf"),
    "any key of a map": on("1.7", "workerPod", "nodeSelector: {constructor: a}"),
  },
});

test.each([
  ["a surplus `spec` in a job template", "RayCronJob", "  jobTemplate:\n", "cron/template-form"],
  ["a surplus `spec` in a cluster", "RayService", "  rayClusterConfig:\n", "schema/unknown-field"],
])("%s is one finding, whose fix lifts the fields out", async (_name, kind, key, id) => {
  const [above, below] = manifest(kind).split(key);
  const files = { "ray.yaml": `${above}${key}    spec:\n${below.replace(/^(?=.)/gm, "  ")}` };
  const config = { kuberay: { version: "1.7", featureGates: { RayCronJob: true } } };
  const { findings } = await check({ files, config });
  expect(findings.map(({ rule }) => rule)).toEqual([id]);
  expect(parse(applyFix(files, findings[0].fix)["ray.yaml"])).toEqual(parse(manifest(kind)));
});

testRule("schema/missing-field", {
  reports: {
    "start parameters up to 1.3": {
      ...on("1.3", "head", "rayStartParams: (left out)"),
      line: "headGroupSpec:",
      fixed: "headGroupSpec:\nrayStartParams: {}",
    },
    "an entrypoint on 1.1": { ...on("1.1", "job", "entrypoint: (left out)"), line: "spec:", message: "`entrypoint`" },
    "a group's name": {
      ...on("1.7", "worker", "groupName: (left out)"),
      line: "- replicas: 2",
      message: "`workerGroupSpecs[0]` has no `groupName`",
    },
    "the Ray container's name": {
      ...on("1.7", "workerPod", "containers: [{image: ray}]"),
      line: "containers: [{image: ray}]",
      fixed: "containers: [{image: ray, name: ray-worker}]",
    },
    "a sidecar's name": {
      ...on("1.7", "headPod", "containers: [{name: ray, image: ray}, {image: log}]"),
      line: "containers: [{name: ray, image: ray}, {image: log}]",
    },
  },
  quiet: {
    "start parameters from 1.4": on("1.4", "head", "rayStartParams: (left out)"),
    "bounds, which have defaults": on("1.1", "worker", "minReplicas: (left out)\nmaxReplicas: (left out)"),
    "a field that is only misspelled": on("1.7", "worker", "groupName: (left out)\ngroupname: cpu"),
  },
});

const twice = (kuberay, second) =>
  on(kuberay, "workerContainer", `env:\n  - {name: MODE, value: a}\n  - {name: MODE, value: ${second}}`);
const ports = (second) => on("1.1", "workerContainer", `ports:\n  - {containerPort: 80}\n  - ${second}`);

testRule("schema/duplicate-item", {
  reports: {
    "a repeated variable": { ...twice("1.2", "a"), line: "- {name: MODE, value: a}", fixed: "" },
    "a variable with two values": {
      ...twice("1.7", "b"),
      line: "- {name: MODE, value: b}",
      fixed: "",
      message: "the same `name`, `MODE`",
    },
    "a port whose protocol is the default": {
      ...ports("{containerPort: 80, protocol: TCP}"),
      line: "- {containerPort: 80, protocol: TCP}",
    },
  },
  quiet: { "variables on 1.1": twice("1.1", "b"), "another protocol": ports("{containerPort: 80, protocol: UDP}") },
});

const strategy = (kuberay, fields) =>
  on(kuberay, "job", `shutdownAfterJobFinishes: false\ndeletionStrategy:\n  ${fields.join("\n  ")}`);
const ON_SUCCESS = "onSuccess: {policy: DeleteCluster}";
const rules = (condition) => `deletionRules: [{policy: DeleteSelf, condition: {${condition}}}]`;

testRule("schema/failed-condition", {
  reports: {
    "one outcome": {
      ...strategy("1.6", [ON_SUCCESS]),
      line: "deletionStrategy:",
      fixed: `${ON_SUCCESS}\nonFailure:\npolicy: DeleteNone`,
    },
    "both styles": {
      ...strategy("1.6", [ON_SUCCESS, rules("jobStatus: FAILED")]),
      line: "deletionStrategy:",
      message: "not both",
    },
    "a condition without a status": { ...strategy("1.6", [rules("ttlSeconds: 5")]), line: rules("ttlSeconds: 5") },
  },
  quiet: {
    rules: strategy("1.6", [rules("jobStatus: FAILED")]),
    "a misspelled outcome": strategy("1.6", [ON_SUCCESS, "onFailur: {policy: DeleteSelf}"]),
  },
});
