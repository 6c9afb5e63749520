import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { AUTOSCALING, env, on } from "../cluster/specs.js";

const bad = (scope, line, fixed, rest) => ({ ...on("1.7", scope, line), line, fixed, ...rest });
const variable = (value) => on("1.7", "workerContainer", env("MODE", value));
const unquoted = (value) => [
  `the variable ${value}`,
  { ...variable(value), line: `value: ${value}`, fixed: `value: "${value}"` },
];
const limit = (line) => on("1.7", "workerContainer", `resources:\n  limits:\n    ${line}`);
const option = (line) => on("1.7", "cluster", `${AUTOSCALING}autoscalerOptions:\n  ${line}`);

testRule("schema/wrong-type", {
  reports: {
    "a quoted word for a boolean": bad("cluster", 'suspend: "yes"', "suspend: true"),
    "a duration for seconds": bad("job", "ttlSecondsAfterFinished: 10m", "ttlSecondsAfterFinished: 600"),
    "a duration for a count": bad("worker", "replicas: 10m"),
    "a number for a port": bad("workerContainer", "ports: [8000]", "ports: [{containerPort: 8000}]"),
    "an assignment for a variable": bad("workerContainer", "env: [MODE=fast]", "env: [{name: MODE, value: fast}]"),
    "a type for a strategy": bad("service", "upgradeStrategy: NewCluster", "upgradeStrategy:\ntype: NewCluster"),
    "a name for a selector": bad("job", "clusterSelector: shared", "clusterSelector:\nray.io/cluster: shared"),
    "words for an entrypoint": bad("job", "entrypoint: [python, train.py]", 'entrypoint: "python train.py"'),
    "words that need a shell's quoting": bad("job", 'entrypoint: [echo, "a b"]'),
    "a map for JSON text": {
      ...on("1.7", "job", "entrypointResources: {disk: 1}", "worker", 'resources: {disk: "1"}'),
      line: "entrypointResources: {disk: 1}",
      fixed: `entrypointResources: '{"disk":1}'`,
    },
    "a container's resources on its group, once": {
      ...on(
        "1.7",
        "worker",
        "resources:\n  limits: {cpu: 1}\n  requests: {cpu: 1}",
        "workerContainer",
        "resources: (left out)",
      ),
      line: "limits: {cpu: 1}",
      fixed: "resources:\nlimits: {cpu: 1}\nrequests: {cpu: 1}",
      message: "containers[0]`",
    },
    ...Object.fromEntries(["1", "true", "yes", "N", "1e3", "0755", "1_000"].map(unquoted)),
    "a quoted number": bad("worker", 'replicas: "2"', "replicas: 2"),
    "a quoted boolean": bad("cluster", 'suspend: "False"', "suspend: false"),
    "a fraction": bad("worker", "replicas: 1.5", undefined, { message: "read as a fraction" }),
    "a fractional quantity": { ...limit("cpu: 1.5"), line: "cpu: 1.5", fixed: 'cpu: "1.5"' },
    "a number for a choice": { ...option("version: 2"), line: "version: 2", fixed: "version: v2" },
    "plain words for a list": bad("workerContainer", "args: echo ready", "args:\n- echo\n- ready"),
    "shell syntax for a list, which cannot be split": bad("workerContainer", "command: sh -c sleep 5"),
    "a name for a list of references": bad(
      "workerPod",
      "imagePullSecrets: registry",
      "imagePullSecrets:\n- name: registry",
    ),
    "variables as a map": bad("workerContainer", "env: {MODE: fast}", "env: [{name: MODE, value: fast}]"),
    "a list for a map": bad("workerPod", "nodeSelector: [{pool: gpu}]", "nodeSelector: {pool: gpu}"),
    "an empty item": bad("workerContainer", "args: [a, null]", "args: [a]"),
    "a map for YAML text": bad("job", "runtimeEnvYAML: {pip: [torch]}", undefined, {
      message: "Add `|` after the key",
    }),
  },
  quiet: {
    ...Object.fromEntries(
      ["2024-01-01", "1:30", "nil", "tRuE"].map((value) => [`the variable ${value}`, variable(value)]),
    ),
    "a boolean of YAML 1.1": on("1.7", "cluster", "suspend: Off"),
    "a whole number with a point": on("1.7", "worker", "replicas: 2.0"),
    "a placeholder": on("1.7", "worker", "replicas: ${WORKERS}"),
  },
});

test("a wrong type's message doesn't repeat the value", async () => {
  const { findings } = await check({ files: { "ray.yaml": manifest("workerContainer", env("PIN", "918273")) } });
  expect(findings.map(({ message }) => message)).toEqual([expect.not.stringContaining("918273")]);
});

testRule("schema/invalid-quantity", {
  reports: {
    "bytes in the unit": { ...limit("memory: 8GB"), line: "memory: 8GB", fixed: "memory: 8G" },
    "a limit that means the unit of its request": {
      ...on("1.7", "workerContainer", "resources:\n  requests: {memory: 8Gi}\n  limits:\n    memory: 8GB"),
      line: "memory: 8GB",
      fixed: "memory: 8Gi",
    },
    "a unit in lower case": { ...limit("memory: 8gi"), line: "memory: 8gi", fixed: "memory: 8Gi" },
    "a fraction, which stays a string": { ...limit("cpu: 0.5 cores"), line: "cpu: 0.5 cores", fixed: 'cpu: "0.5"' },
    "a word": { ...limit("memory: plenty"), line: "memory: plenty" },
  },
  quiet: { "a quoted exponent": limit('memory: "8e9"'), "a fraction with a unit": limit("memory: 8.5Gi") },
});

testRule("schema/invalid-choice", {
  reports: {
    "the wrong case": {
      ...option("upscalingMode: default"),
      line: "upscalingMode: default",
      fixed: "upscalingMode: Default",
    },
    "another word": { ...option("upscalingMode: Fast"), line: "upscalingMode: Fast", message: "`Conservative`" },
    "another word on a release that may have it": {
      ...option("upscalingMode: Fast"),
      kuberay: "1.99",
      line: "upscalingMode: Fast",
      severity: "warning",
    },
  },
  quiet: { "a choice": option("upscalingMode: Aggressive") },
});

testRule("schema/out-of-range", {
  reports: {
    "a maximum past 32 bits": bad("worker", "maxReplicas: 2147483648", ""),
    "a count past 32 bits": bad("worker", "replicas: 2147483648", undefined, { message: "at most 2147483647" }),
    "a deadline of 0": bad("job", "preRunningDeadlineSeconds: 0", ""),
    "a negative delay": bad("service", "rayClusterDeletionDelaySeconds: -1", undefined, { message: "at least 0" }),
    "an empty time zone": bad("cronJob", 'timeZone: ""', ""),
  },
  quiet: { "the largest maximum": on("1.7", "worker", "maxReplicas: 2147483647") },
});
