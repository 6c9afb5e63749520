import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { manifest } from "../support/manifests.js";
import { operatorApplication } from "../support/pins.js";
import {
  BROKEN,
  change,
  GROUP_LABELS,
  job,
  LONG_NAME,
  outline,
  pullRequest,
  settings,
  version,
} from "../support/review.js";

const found = async (text, files = {}) => (await check({ files: { ...files, "ray.yaml": text } })).findings;
const severities = async (...input) => (await found(...input)).map(({ severity }) => severity);
const install = (number, path = "install.sh") => ({
  [path]: `helm install kuberay kuberay/kuberay-operator --version ${number}\n`,
});
const NIGHTLY = {
  "operator/kustomization.yaml":
    "resources:\n  - github.com/ray-project/kuberay/ray-operator/config/default?ref=master\n",
};
const QUEUED = "metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: a";

describe.each([
  ["a release after the newest known", version("9.0")],
  ["a branch", NIGHTLY],
])("on %s", (_name, files) => {
  test.each([
    ["an unknown field", BROKEN],
    ["a field of Ray's own with another type", manifest("cluster", 'enableInTreeAutoscaling: "true"')],
    ["a missing field of Ray's own", manifest("worker", "groupName: (left out)")],
    ["another choice", manifest("cluster", "upgradeStrategy: {type: recreate}")],
    ["another API version", manifest("RayCluster", "apiVersion: ray.io/V1")],
    ["a condition of the operator's", LONG_NAME],
  ])("%s warns, and has no safe fix", async (_what, text) => {
    expect(await severities(text, version("1.8"))).toEqual(["error"]);
    const [finding, ...others] = await found(text, files);
    expect([finding.severity, finding.fix?.safe ?? false, others]).toEqual(["warning", false, []]);
    expect(finding.message).toContain("the newest known release");
  });

  test.each([
    ["a quantity", manifest("workerContainer", "resources: {limits: {memory: 8GB}}")],
    ["a type in a pod", manifest("workerContainer", "env: [{name: A, value: 1}]")],
    ["a mount without its volume", manifest("workerContainer", "volumeMounts: [{name: data, mountPath: /data}]")],
    ["a name", manifest("RayCluster", "metadata: {name: my_cluster}")],
    ["a label", manifest("RayCluster", "metadata: {labels: {team: a b}}")],
  ])("Kubernetes' check of %s still blocks", async (_what, text) => {
    expect(await severities(text, files)).toEqual(["error"]);
  });
});

test("a newer Kueue softens Kueue's errors, and no others", async () => {
  const text = manifest("RayCluster", QUEUED, "cluster", "enableInTreeAutoscaling: true");
  expect(await severities(text, settings('kueue: {version: "0.20"}'))).toEqual(["error"]);
  expect(await severities(text, settings('kueue: {version: "0.30"}'))).toEqual(["warning"]);
  expect(await severities(LONG_NAME, settings('kueue: {version: "0.30"}'))).toEqual(["error"]);
});

test.each([
  ["is like no known one", "cluster", "checkpointPolicy: hourly", "warning"],
  ["is a near miss", "cluster", "enableInTreeAutoScaler: true", "error"],
  ["belongs elsewhere", "worker", "nodeSelector: {pool: a}", "error"],
  ["is in a pod", "workerPod", "checkpointPolicy: hourly", "error"],
])("on an assumed version, a field that %s", async (_name, scope, yaml, severity) => {
  expect(await severities(manifest(scope, yaml))).toEqual([severity]);
  expect(await severities(manifest(scope, yaml), version("1.8"))).toEqual(["error"]);
});

test("the fix of an error that another likely release accepts is not safe", async () => {
  const text = manifest("job", "shutdownAfterJobFinishes: false\ndeletionPolicy: DeleteCluster");
  const pins = { ...install("1.4.2", "a/install.sh"), ...install("1.7.0", "b/install.sh") };
  const fixOf = async (files) => (await found(text, files)).find(({ rule }) => rule === "schema/unknown-field").fix;
  expect(await fixOf(version("1.7"))).toMatchObject({ safe: true });
  expect(await fixOf({ ...pins, ...settings("kuberay: {featureGates: {RayJobDeletionPolicy: true}}") })).toMatchObject({
    safe: false,
  });
});

describe("prose", () => {
  const README = install("1.2.2", "README.md");

  test.each([
    ["a command", README],
    ["a sentence", { "docs/setup.md": "Tested with **KubeRay** v1.2.2.\n" }],
    ["a comment", { "setup.sh": `# ${README["README.md"]}` }],
    ["a printed hint", { "setup.sh": `echo "Run: ${README["README.md"].trim()}"\n` }],
  ])("widens the doubt with %s, and is no pin", async (_name, files) => {
    expect(await check({ files: { ...files, "ray.yaml": LONG_NAME } })).toMatchObject({
      findings: [{ severity: "warning", message: expect.stringContaining("1.2.2 would accept it") }],
      versions: [{ source: "assumed" }],
    });
    expect(await severities(GROUP_LABELS, files)).toEqual([]);
    expect(await severities(BROKEN, files)).toEqual(["error"]);
  });

  test("counts only where the base has it", async () => {
    const files = { ...README, "ray.yaml": LONG_NAME };
    expect(await change({}, files)).toEqual(["blocking error names/too-long ray.yaml"]);
    expect(await change(README, files)).toEqual(["new warning names/too-long ray.yaml"]);
  });

  test("has no say beside a pin", async () => {
    expect(await severities(LONG_NAME, { ...README, ...install("1.5.1") })).toEqual(["error"]);
  });
});

describe("a change that", () => {
  const long = { "ray.yaml": LONG_NAME };
  const app = (number) => ({ "operator.yaml": operatorApplication(number, "skipCrds: true") });

  test("deletes the only pin is not blocked by the guess that replaces it", async () => {
    expect(await change({ ...long, ...app("1.2.2") }, long)).toEqual(["old warning names/too-long ray.yaml"]);
  });

  test("moves a pin to a branch is checked against that alone, but one that states a far version is not", async () => {
    const base = { "operator/kustomization.yaml": NIGHTLY["operator/kustomization.yaml"].replace("master", "v1.4.2") };
    const labelled = { "ray.yaml": GROUP_LABELS };
    expect(await change(base, { ...NIGHTLY, ...labelled })).toEqual([]);
    expect(await change(base, { ...base, ...version("9.0"), ...labelled })).toEqual([
      "blocking error schema/unknown-field ray.yaml",
    ]);
  });

  test("adds a first, floating pin does not switch off its check", async () => {
    expect(await change({}, { ...NIGHTLY, ...long })).toEqual(["blocking error names/too-long ray.yaml"]);
  });

  const bump = async (stated, from, to, files = long, restated = stated) =>
    outline(
      await pullRequest({ base: { ...files, ...stated, ...app(from) }, head: { ...files, ...restated, ...app(to) } }),
    ).sort();
  const STALE = "new warning settings/stale-version operator.yaml";
  const BLOCKED = "blocking error names/too-long ray.yaml";

  test.each([
    ["away from the stated version", "1.2", "1.2.2", "1.4.2", [BLOCKED, STALE]],
    ["further away", "1.2", "1.3.2", "1.4.2", [BLOCKED, STALE]],
    ["down from it", "1.3", "1.3.2", "1.2.2", [STALE, "old warning names/too-long ray.yaml"]],
    ["within the stated minor", "1.2", "1.2.1", "1.2.2", []],
    ["towards the stated version", "1.3", "1.1.1", "1.2.2", []],
  ])("moves a pin %s", async (_name, stated, from, to, expected) => {
    expect(await bump(version(stated), from, to)).toEqual(expected);
  });

  test("moves a pin together with the settings gets no warning", async () => {
    expect(await bump(version("1.2"), "1.2.2", "1.4.2", { "ray.yaml": job() }, version("1.4"))).toEqual([]);
  });

  test("moves one cluster's pin leaves alone what the settings give another version", async () => {
    const stated = settings('kuberay: {version: "1.3"}\noverrides: [{files: [old], kuberay: {version: "1.2"}}]');
    expect(await bump(stated, "1.3.2", "1.4.2", { "old/ray.yaml": LONG_NAME, "ray.yaml": job() })).toEqual([STALE]);
  });
});
