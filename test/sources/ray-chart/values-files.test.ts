import { expect, test } from "@jest/globals";
import { SETTINGS } from "../../support/harness.js";
import { FRACTION, fractionIn, KUBERAY, reviewed, WHOLE } from "../gitops.js";

const named = (files, entry) =>
  reviewed(files, { config: { ...KUBERAY, helm: [{ chart: "ray-cluster", values: ["envs/*.yaml"], ...entry }] } });

test("each file that the settings name is a release", async () => {
  const files = { "envs/dev.yaml": WHOLE, "envs/prod.yaml": FRACTION };
  const { found, fixes, names } = await named(files, { version: "1.4.2", releaseName: "train" });
  expect(found).toEqual([fractionIn("envs/prod.yaml")]);
  expect(fixes).toEqual([['envs/prod.yaml: cpu: "0.5"']]);
  expect(names).toEqual(["train-kuberay", "train-kuberay"]);
});

test.each([
  [["envs/*.yaml", "!envs/old.yaml"], ["envs/prod.yaml"]],
  [["/envs/**/*.yaml", "!./envs/legacy/", "!**/old.yaml"], ["envs/prod.yaml"]],
  [["./envs/*"], ["envs/old.yaml", "envs/prod.yaml"]],
  [["!envs/old.yaml"], []],
])("the globs %j name %j", async (values, expected) => {
  const files = { "envs/prod.yaml": FRACTION, "envs/old.yaml": FRACTION, "envs/legacy/a.yaml": FRACTION };
  const { found } = await named({ ...files, "README.md": "# Ray\n\n* a: b: c\n" }, { values });
  expect(found).toEqual(expected.map((file) => fractionIn(file)));
});

test("without a version, a default that only the newest charts have does not block", async () => {
  const files = { "envs/dev.yaml": "head:\n  resources:\n    limits:\n      memory: 4Gi\n" };
  expect((await named(files, { version: "1.7.0" })).failed).toBe(true);
  expect((await named(files)).failed).toBe(false);
  expect((await named({ "envs/dev.yaml": "worker:\n  resources:\n    requests:\n      memory: 4Gi\n" })).failed).toBe(
    true,
  );
});

test("without a release's name, only a `nameOverride` that breaks every name is reported", async () => {
  const found = async (name) => (await named({ "envs/dev.yaml": `nameOverride: ${name}\n` })).found;
  expect(await found("3d")).toEqual([]);
  expect(await found("Big_Jobs")).toEqual([expect.stringMatching(/^error names\/.* nameOverride: Big_Jobs$/)]);
});

test("a named file that is missing is listed on the setting's line", async () => {
  const files = { [SETTINGS]: "failOn: error\nhelm:\n  - {chart: ray-cluster, values: [gone.yaml]}\n" };
  const { notChecked } = await reviewed(files, { config: undefined });
  expect(notChecked).toEqual([{ file: SETTINGS, line: 3, reason: expect.stringContaining("`gone.yaml`") }]);
});

test("values that nothing claims are listed once they change, with the setting that would claim them", async () => {
  const files = { "ray.yaml": "head:\n  rayVersion: 2.52.0\n" };
  expect((await reviewed(files, { base: files })).reasons).toEqual([]);
  expect((await reviewed(files, { base: {} })).reasons).toEqual([
    expect.stringContaining("helm: [{chart: ray-cluster, values: [ray.yaml]}]"),
  ]);
});

test.each([
  ["envs/ray-prod.yaml", WHOLE, 1],
  ["envs/prod.yaml", `head: {}\n${WHOLE}`, 1],
  ["envs/prod.yaml", "worker:\n  groupName: cpu\n", 1],
  ["envs/airflow.yaml", WHOLE, 0],
  ["envs/x-ray.yaml", WHOLE, 0],
  ["envs/array.yaml", WHOLE, 0],
])("whether %s with %j looks like values for Ray", async (path, text, count) => {
  expect((await reviewed({ [path]: text }, { base: {} })).reasons).toHaveLength(count);
});

test("what a later document sets is unknown and listed, and the first is still checked", async () => {
  const text = `${FRACTION}  minReplicas: 8\n  replicas: 8\n---\nworker:\n  maxReplicas: 10\n---\n`;
  const { found, notChecked } = await named({ "envs/dev.yaml": text }, { version: "1.7.0" });
  expect(found).toEqual([fractionIn("envs/dev.yaml")]);
  expect(notChecked).toMatchObject([{ file: "envs/dev.yaml", line: 8 }]);
});

test.each([
  ["main.tf", 'resource "helm_release" "a" {\n  chart = "ray-cluster"\n  values = [yamlencode({ head = {} })]\n}\n', 0],
  ["helmfile.yaml", "releases:\n  - chart: kuberay/ray-cluster\n    values:\n      - worker: {replicas: 2}\n", 0],
  [
    "play.yaml",
    "- kubernetes.core.helm:\n    chart_ref: kuberay/ray-cluster\n    values:\n      worker: {replicas: 2}\n",
    1,
  ],
  [
    "play.yaml",
    "- kubernetes.core.helm:\n    chart_ref: apache/airflow\n    values:\n      worker: {replicas: 2}\n",
    0,
  ],
])("whether %s with %j is listed for values that are written in place", async (path, text, count) => {
  expect((await reviewed({ [path]: text })).reasons).toHaveLength(count);
  expect((await reviewed({ [path]: text }, { base: { [path]: text } })).reasons).toEqual([]);
});
