import { expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { newestOf } from "../../src/model/releases.js";
import { manifest } from "../support/manifests.js";
import { BROKEN, GROUP_LABELS, LONG_NAME, settings, SOUND, version } from "../support/review.js";

const run = (text, files = {}) => check({ files: { ...files, "ray.yaml": text } });
const severities = async (...input) => (await run(...input)).findings.map(({ severity }) => severity);
const pin = (path, number) => ({
  [path]: `apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: kuberay-operator}\nspec:\n  template:\n    spec:\n      containers:\n        - {name: operator, image: "quay.io/kuberay/operator:v${number}"}\n`,
});

test.each([
  ["kuberay: {version: 1.5}", "KubeRay", "1.5"],
  ["kuberay: {version: v1.5.2}", "KubeRay", "1.5.2"],
  ["kueue: {version: 0.10}", "Kueue", "0.10"],
  ["yunikorn: {version: 1.7}", "YuniKorn", "1.7"],
])("%s is read from the text", async (yaml, component, number) => {
  const { versions } = await run(SOUND, settings(yaml));
  expect(versions.find((stated) => stated.component === component)).toMatchObject({
    version: number,
    source: "settings",
    place: { line: 1 },
  });
});

test("the settings win over a pin, and a pin over an assumption", async () => {
  const inForce = async (files) =>
    (await run(SOUND, files)).versions.map((stated) => `${stated.version} ${stated.source}`);
  expect(await inForce({ ...pin("operator.yaml", "1.4.2"), ...version("1.2") })).toEqual(["1.2 settings"]);
  expect(await inForce(pin("operator.yaml", "1.4.2"))).toEqual(["1.4.2 pin"]);
  expect(await inForce({})).toEqual([`${newestOf("kuberay")} assumed`]);
  expect(await inForce({ ...pin("test/operator.yaml", "1.4.2"), ...settings("ignore: [test]") })).toEqual([
    `${newestOf("kuberay")} assumed`,
  ]);
});

test("an assumed version blocks only what every likely version refuses", async () => {
  expect(await severities(LONG_NAME)).toEqual(["error"]);
  expect(await severities(GROUP_LABELS)).toEqual([]);
  const refusedLately = manifest("worker", "replicas: 2\nminReplicas: 5\nmaxReplicas: 4");
  expect(await severities(refusedLately, version("1.7"))).toEqual(["error"]);
  expect((await run(refusedLately)).findings).toMatchObject([
    { severity: "warning", message: expect.stringMatching(/KubeRay 1\.4.* would accept it.*`kuberay\.version`/) },
  ]);
});

test("pins that disagree block only what all of them refuse", async () => {
  const pins = { ...pin("a/operator.yaml", "1.3.2"), ...pin("b/operator.yaml", "1.5.1") };
  expect(await run(LONG_NAME, pins)).toMatchObject({
    findings: [{ severity: "warning", message: expect.stringContaining("pins disagree") }],
    versions: [{ note: expect.stringContaining("1.3.2 and 1.5.1") }],
  });
  expect(await severities(BROKEN, pins)).toEqual(["error"]);
});

test("an older one is checked as the oldest, with what depends on the version as warnings", async () => {
  expect(await run(GROUP_LABELS, version("1.0"))).toMatchObject({
    findings: [{ severity: "warning" }],
    versions: [{ version: "1.0", note: expect.stringContaining("older than any known") }],
  });
  expect(await severities(BROKEN, version("1.0"))).toEqual(["error"]);
});
