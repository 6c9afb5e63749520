import { describe, expect, test } from "@jest/globals";
import { argo, chartSource, FRACTION, fractionIn, indent, inline, release, reviewed, WHOLE } from "../gitops.js";

const withFiles = (list, rest = "") =>
  argo(
    `sources:\n  - ${indent(chartSource("1.7.0", `valueFiles: ${list}\n${rest}`), 4).trim()}\n  - {repoURL: "https://example.com/other.git", ref: values}`,
  );
const parameter = (name, value) => `parameters:\n  - name: ${name}\n    value: ${value}`;

describe("values", () => {
  test.each(["values: |", "valuesObject:"])("in `%s` get the comment and the suggestion", async (key) => {
    const { found, fixes } = await reviewed({ "app.yaml": release("1.7.0", `${key}\n${indent(FRACTION, 2)}`) });
    expect(found).toEqual([fractionIn("app.yaml")]);
    expect(fixes).toEqual([['app.yaml: cpu: "0.5"']]);
  });

  test("in a quoted string get the comment on the string, and no suggestion", async () => {
    const values = `values: ${JSON.stringify(FRACTION)}`;
    const { found, fixes } = await reviewed({ "app.yaml": release("1.7.0", values) });
    expect(found).toEqual([`error schema/wrong-type app.yaml: ${values}`]);
    expect(fixes).toEqual([undefined]);
  });

  test("that are not YAML are an error on the broken line", async () => {
    const { found } = await reviewed(inline("1.7.0", "head:\n  rayVersion: a: b\nworker: {}"));
    expect(found).toEqual(["error source/invalid-yaml app.yaml: rayVersion: a: b"]);
  });

  test("are dropped for `valuesObject`", async () => {
    const helm = `values: |\n${indent(FRACTION, 2)}valuesObject: {nameOverride: ray}`;
    const { found } = await reviewed({ "app.yaml": release("1.7.0", helm) });
    expect(found).toEqual(["warning deploy/values-ignored app.yaml: values: |"]);
  });

  test("are read in a List, and with Windows line ends", async () => {
    const item = indent(inline("1.7.0", FRACTION)["app.yaml"], 2).trimStart();
    const text = `apiVersion: v1\nkind: List\nitems:\n- ${item}`.replaceAll("\n", "\r\n");
    expect((await reviewed({ "app.yaml": text })).found).toEqual([fractionIn("app.yaml")]);
  });
});

describe("parameters", () => {
  test("win over values", async () => {
    const helm = `values: |\n${indent(FRACTION, 2)}${parameter("worker.resources.requests.cpu", "500m")}`;
    expect((await reviewed({ "app.yaml": release("1.7.0", helm) })).found).toEqual([]);
  });

  test("that Helm reads as a number are fixed by `forceString`", async () => {
    const { found, fixes } = await reviewed({
      "app.yaml": release("1.7.0", parameter("worker.nodeSelector.generation", '"5"')),
    });
    expect(found).toEqual(['error schema/wrong-type app.yaml: value: "5"']);
    expect(fixes[0]).toContain("app.yaml: forceString: true");
  });

  test("reach into a list of the values", async () => {
    const helm = `valuesObject: {head: {tolerations: [{key: gpu, effect: NoSchedule}]}}\n${parameter("head.tolerations[0].effect", "Never")}`;
    const { found } = await reviewed({ "app.yaml": release("1.7.0", helm) });
    expect(found).toEqual([expect.stringMatching(/^error .* app.yaml: value: Never$/)]);
  });

  test("that the chart never reads are named", async () => {
    const { found, messages } = await reviewed({ "app.yaml": release("1.7.0", parameter("worker.replica", '"2"')) });
    expect(found).toEqual(['warning chart/unread-key app.yaml: value: "2"']);
    expect(messages[0]).toContain("Did you mean `replicas`?");
  });
});

describe("valueFiles", () => {
  const app = withFiles("[$values/common.yaml, $values/envs/prod.yaml]");

  test("are local whatever the repository's URL, and the last that sets a key answers for it", async () => {
    const { found, fixes } = await reviewed({ "app.yaml": app, "common.yaml": WHOLE, "envs/prod.yaml": FRACTION });
    expect(found).toEqual([fractionIn("envs/prod.yaml")]);
    expect(fixes).toEqual([['envs/prod.yaml: cpu: "0.5"']]);
    expect((await reviewed({ "app.yaml": app, "common.yaml": FRACTION, "envs/prod.yaml": WHOLE })).found).toEqual([]);
  });

  test("may be a glob", async () => {
    const files = { "app.yaml": withFiles('["$values/envs/*.yaml"]'), "envs/a.yaml": WHOLE, "envs/b.yaml": FRACTION };
    expect((await reviewed(files)).found).toEqual([fractionIn("envs/b.yaml")]);
  });

  test.each([
    ["[$values/gone.yaml]", "`gone.yaml` is not in this repository"],
    ["[$values/../up.yaml]", "is not in this repository"],
    ['["https://example.com/values.yaml"]', "never downloaded"],
  ])("%s is listed as not checked", async (list, reason) => {
    const { found, reasons } = await reviewed({ "app.yaml": withFiles(list) });
    expect({ found, reasons }).toEqual({ found: [], reasons: [expect.stringContaining(reason)] });
  });

  test("may be missing where the Application says so", async () => {
    const { names, reasons } = await reviewed({
      "app.yaml": withFiles("[$values/gone.yaml]", "ignoreMissingValueFiles: true"),
    });
    expect({ names, reasons }).toEqual({ names: ["demo-kuberay"], reasons: [] });
  });

  test("that a change deletes are an error", async () => {
    const files = { "app.yaml": withFiles("[$values/prod.yaml]") };
    const { found } = await reviewed(files, { base: { ...files, "prod.yaml": WHOLE } });
    expect(found).toEqual(["error deploy/values-file-missing app.yaml: valueFiles: [$values/prod.yaml]"]);
  });
});

describe("the chart", () => {
  const values = `helm:\n  valuesObject:\n${indent(FRACTION, 4)}`;

  test.each([
    "repoURL: https://charts.example.com\nchart: ray-cluster\ntargetRevision: 1.4.2",
    "repoURL: registry.example.com\nchart: mirror/ray-cluster\ntargetRevision: 1.*",
    "repoURL: oci://registry.example.com/ray-cluster\npath: .\ntargetRevision: 1.5.1",
    "repoURL: https://github.com/ray-project/kuberay.git\npath: helm-chart/ray-cluster\ntargetRevision: v1.6.0",
  ])("is known by its name in %j", async (source) => {
    const { found, reasons } = await reviewed({ "app.yaml": argo(`source:\n${indent(`${source}\n${values}`, 2)}`) });
    expect({ found, reasons }).toEqual({ found: [fractionIn("app.yaml")], reasons: [] });
  });

  test("of another name is left alone, and listed only if it is Ray's", async () => {
    const of = (name) => reviewed({ "app.yaml": argo(`source:\n  chart: ${name}\n${indent(values, 2)}`) });
    expect(await of("aws-x-ray")).toMatchObject({ found: [], names: [], reasons: [] });
    expect(await of("ray-serve")).toMatchObject({ found: [], reasons: [expect.stringContaining("never downloaded")] });
  });

  test("is not the model where the repository has its own of that name", async () => {
    const { found } = await reviewed({
      "app.yaml": argo(`source:\n  repoURL: https://charts.example.com\n  chart: ray-cluster\n${indent(values, 2)}`),
      "chart/Chart.yaml": "apiVersion: v2\nname: ray-cluster\nversion: 0.1.0\n",
    });
    expect(found).toEqual([]);
  });

  test("takes its name from the release, which is where a name that is too long is reported", async () => {
    const name = `releaseName: ${"r".repeat(46)}`;
    const { found, fixes } = await reviewed({ "app.yaml": release("1.7.0", name) });
    expect({ found, fixes }).toEqual({ found: [`error names/too-long app.yaml: ${name}`], fixes: [undefined] });
  });
});

test("an Application of Ray that is not YAML is an error, and another is not", async () => {
  const broken = (text) => ({ "app.yaml": `${text}  project: a: b\n` });
  expect((await reviewed(broken(release("1.7.0")))).found).toEqual([
    "error source/invalid-yaml app.yaml: project: a: b",
  ]);
  expect((await reviewed(broken(argo("source: {chart: redis}")))).found).toEqual([]);
});
