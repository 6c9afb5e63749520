import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { release } from "../sources/gitops.js";
import { CHART, deployed } from "../sources/helm/chart.js";
import { baseOf } from "../sources/kustomize/overlay.js";
import { testWith } from "../support/harness.js";
import { BROKEN, change, outline, pullRequest, renamed, settings, SOUND, TEMPLATE } from "../support/review.js";

const deletedBy = ({ impacts }) => impacts.filter(({ effect }) => effect === "deleted");

testWith("helm")("one of a chart's two Applications that is no longer YAML is an error, and not deleted", async () => {
  const base = { ...CHART, ...deployed("dev"), ...deployed("prod") };
  const result = await check({ base, files: { ...base, "apps/prod.yaml": `${base["apps/prod.yaml"]}  a: b: c\n` } });
  expect([outline(result), deletedBy(result)]).toEqual([["blocking error source/invalid-yaml apps/prod.yaml"], []]);
  expect(deletedBy(await check({ base, files: { ...CHART, ...deployed("dev") } }))).toHaveLength(1);
});

test("coverage is lost by name, although as many resources are checked as before", async () => {
  const result = await check({
    base: { "a.yaml": SOUND },
    files: { "a.yaml": `${TEMPLATE}---\n${renamed(SOUND, "other")}` },
  });
  expect([outline(result), deletedBy(result)]).toEqual([["blocking error source/coverage-lost a.yaml"], []]);
});

test("a resource that is removed beside an old template is no lost coverage", async () => {
  expect(await change({ "a.yaml": `${TEMPLATE}---\n${renamed(SOUND, "other")}` }, { "a.yaml": TEMPLATE })).toEqual([]);
});

test("one cause gives one finding, which says how to restore or waive the coverage", async () => {
  const shared = (text) => ({
    "values.yaml": text,
    ...Object.fromEntries(
      ["a", "b"].map((name) => [
        `${name}.yaml`,
        renamed(release("1.7.0", "valueFiles: [$values/values.yaml]"), name).replace(
          / {2}source:\n {4}/,
          "  sources:\n  - {repoURL: https://git.example/p.git, ref: values}\n  - ",
        ),
      ]),
    ),
  });
  const { findings } = await check({
    base: shared("worker: {replicas: 1}\n"),
    files: shared("{{- if .Values.a }}\nworker: {}\n{{- end }}\n"),
  });
  expect(findings.filter(({ blocking }) => blocking)).toMatchObject([
    {
      rule: "source/coverage-lost",
      file: "values.yaml",
      message: expect.stringMatching(/Make it readable again, or waive/),
    },
  ]);
});

testWith("helm").each([
  ["chart/values.yaml.tpl", "head:\n  resources: {{ .resources }}\n"],
  ["chart/envs/values-eu.yaml", "team: ads\n"],
  ["deploy/gpu.yaml", "worker:\n  rayStartParams: {}\n"],
])("a change to %s, which nothing claims, is listed", async (path, text) => {
  const { notChecked } = await pullRequest({ base: CHART, head: { ...CHART, [path]: text } });
  expect(notChecked).toMatchObject([{ file: path }]);
});

describe("a deployment is governed by its own settings", () => {
  const LAX = settings("overrides:\n  - files: [test/**]\n    failOn: never");
  const prod = (text) => ({
    "prod/kustomization.yaml": "resources: [ray.yaml]\n",
    "prod/ray.yaml": text,
    "test/kustomization.yaml": "resources: [../prod]\nnamePrefix: test-\n",
  });

  testWith("kustomize").each([
    ["ignored", settings("ignore: [test/**]")],
    ["lax", LAX],
  ])("an overlay that is %s doesn't hide the one that it builds on", async (_name, own) => {
    expect(await change({ ...own, ...prod(SOUND) }, { ...own, ...prod(BROKEN) })).toEqual([
      "blocking error schema/unknown-field prod/ray.yaml",
    ]);
  });

  testWith("kustomize")("a mere base is only judged through its lax overlay", async () => {
    const files = (text) => ({ ...LAX, ...baseOf(text), "test/kustomization.yaml": "resources: [../base]\n" });
    expect(await change(files(SOUND), files(BROKEN))).toEqual(["new error schema/unknown-field base/ray.yaml"]);
  });

  test.each([
    ["never fails", LAX],
    ["has the rule off", settings("overrides:\n  - files: [test/**]\n    rules: {schema/unknown-field: off}")],
    ["is ignored", settings("ignore: [test/**]")],
  ])("an error that is promoted from a folder that %s is new", async (_name, own) => {
    expect(await change({ ...own, "test/ray.yaml": BROKEN }, { ...own, "prod/ray.yaml": BROKEN })).toEqual([
      "blocking error schema/unknown-field prod/ray.yaml",
    ]);
  });
});
