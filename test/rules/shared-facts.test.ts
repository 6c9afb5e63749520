// Facts that the rules of several families depend on.
import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { lineOf } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

/** The findings of the rules that match, each as its severity, rule and line. */
async function found(rules, text, { before, ...config } = {}) {
  const files = { "ray.yaml": text };
  const { findings } = await check({ files, base: before && { "ray.yaml": before }, config });
  return findings
    .filter(({ rule }) => rules.test(rule))
    .map((one) => `${one.severity} ${one.rule} ${lineOf(files, one)}`);
}

const edited = (config, ...parts) => {
  const job = (entrypoint) => manifest("job", `entrypoint: ${entrypoint}`, ...parts);
  return found(/^edit\//, job("python b.py"), { ...config, before: job("python a.py") });
};
const NOT_RERUN = ["notice edit/job-not-rerun entrypoint: python b.py"];

describe("an edit of a RayJob with `suspend: true`", () => {
  test.each([
    ["a queue label", 'labels: {kueue.x-k8s.io/queue-name: "a"}', "0.15", NOT_RERUN],
    ["an empty queue label", 'labels: {kueue.x-k8s.io/queue-name: ""}', "0.15", []],
    ["a queue annotation that Kueue reads", "annotations: {kueue.x-k8s.io/queue-name: a}", "0.14", NOT_RERUN],
    ["a queue annotation that Kueue ignores", "annotations: {kueue.x-k8s.io/queue-name: a}", "0.15", []],
  ])("and %s", async (_name, metadata, version, expected) => {
    const parts = ["RayJob", `metadata: {${metadata}}\nspec: {suspend: true}`];
    expect(await edited({ kueue: { version } }, ...parts)).toEqual(expected);
  });
});

describe("a RayJob's submission mode", () => {
  const UNCLOSED = "entrypoint: python -c 'print(1)";

  test.each([
    ["left out", manifest("job", UNCLOSED)],
    ["empty", manifest("job", `${UNCLOSED}\nsubmissionMode: ""`)],
    ["not a field of v1alpha1", manifest("job", UNCLOSED).replace("ray.io/v1", "ray.io/v1alpha1")],
  ])("is the default where it is %s", async (_name, text) => {
    expect(await found(/^submit\//, text)).toEqual([`error submit/entrypoint-syntax ${UNCLOSED}`]);
  });

  test.each([
    ["HTTPMode", "pip: 3", "error env/invalid-value pip: 3"],
    ["Http", "pip: 3", "warning job/unknown-submission-mode submissionMode: Http"],
  ])("`%s` with the runtime environment `%s`", async (mode, env, expected) => {
    const text = manifest("job", `submissionMode: ${mode}\nruntimeEnvYAML: |\n  ${env}\n`);
    expect(await found(/^env\/|submission-mode/, text)).toEqual([expected]);
  });

  test("need not be known for the operator to parse the runtime environment", async () => {
    const inMode = (mode) => found(/^env\//, manifest("job", `submissionMode: ${mode}\nruntimeEnvYAML: "pip: ["`));
    expect(await inMode("Http")).toEqual([expect.stringMatching(/^error env\/\S+ runtimeEnvYAML: "pip: \["$/)]);
  });
});

describe("an entrypoint that needs more CPUs than the first container has", () => {
  const RAY = "{name: ray-head, image: rayproject/ray:2.54.0, resources: {limits: {cpu: 2, memory: 8Gi}}}";
  const LOGS = "{name: logs, image: fluent/fluent-bit:3.0, resources: {limits: {cpu: 1, memory: 8Gi}}}";
  const withContainers = (...containers) =>
    found(
      /^capacity\/|container-not-first/,
      manifest("job", "entrypointNumCpus: 4", "headPod", `containers:\n  - ${containers.join("\n  - ")}`),
    );

  test("fits no node", async () => {
    expect(await withContainers(RAY, LOGS)).toEqual(["error capacity/entrypoint-fits-no-node entrypointNumCpus: 4"]);
  });

  test("is not reported where Ray's container is misplaced", async () => {
    expect(await withContainers(LOGS, RAY)).toEqual([`error ray/container-not-first - ${LOGS}`]);
  });
});

describe("Serve's port", () => {
  test.each([
    [false, ["warning serve/port-mismatch port: 80"]],
    [true, []],
  ])("is held against `serveService` unless the upgrade is incremental (gate: %s)", async (isOn, expected) => {
    const text = manifest(
      "service",
      "upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}\nserveService:\n  spec:\n    ports:\n      - name: serve\n        port: 80",
    );
    const kuberay = { version: "1.6", featureGates: { RayServiceIncrementalUpgrade: isOn } };
    expect(await found(/^serve\/port-/, text, { kuberay })).toEqual(expected);
  });

  const SERVE = "serveConfigV2: |\n  http_options:\n    port: 8500\n  applications: [{name: a, import_path: a:b}]\n";
  const starting = (flags) => ["headContainer", `command: [bash, -c, "ray start --head --block ${flags}"]`];
  const DASHBOARD = ["head", 'rayStartParams: {dashboard-port: "8500"}'];
  const TAKEN = ["warning serve/port-taken port: 8500"];

  test.each([
    ["a parameter for the node manager", ["head", 'rayStartParams: {node-manager-port: "8500"}'], TAKEN],
    ["a container's own `ray start`", starting("--dashboard-port=8500"), TAKEN],
    ["a parameter that its own `ray start` never receives", [...starting("--port=6379"), ...DASHBOARD], []],
  ])("beside the same port in %s", async (_name, parts, expected) => {
    expect(await found(/port-taken/, manifest("service", SERVE, ...parts))).toEqual(expected);
  });
});

test.each([
  ["DeleteSelf", []],
  ["DeleteCluster", NOT_RERUN],
])("an edit of a RayJob with the policy %s beside a placeholder for another", async (policy, expected) => {
  const strategy = `shutdownAfterJobFinishes: (left out)
deletionStrategy:
  deletionRules:
    - {policy: "\${POLICY}", condition: {jobStatus: FAILED}}
    - {policy: ${policy}, condition: {jobStatus: SUCCEEDED}}`;
  expect(await edited({}, "job", strategy)).toEqual(expected);
});
