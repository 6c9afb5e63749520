import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { FRACTION, inline, KUBERAY, SERVER_SIDE } from "../sources/gitops.js";
import { testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import {
  BROKEN,
  change,
  GROUP_LABELS,
  job,
  LONG_NAME,
  outline,
  pullRequest,
  renamed,
  settings,
  SOUND,
  TEMPLATE,
  version,
} from "../support/review.js";

const old = (file) => `old error schema/unknown-field ${file}`;
const blocking = (file, rule = "schema/unknown-field") => `blocking error ${rule} ${file}`;
const env = (...items) => manifest("headContainer", `env:\n${items.map((item) => `  - {${item}}`).join("\n")}`);

describe("pairing", () => {
  const [ONE, TWO] = [renamed(BROKEN, "one"), renamed(BROKEN, "two")];

  test.each([
    ["lines move", { "a.yaml": `# Note\n\n${BROKEN}` }, [old("a.yaml")]],
    ["the file moves", { "b/c.yaml": BROKEN }, [old("b/c.yaml")]],
    ["the file moves and changes", { "b/c.yaml": `# Note\n${BROKEN}` }, [old("b/c.yaml")]],
    ["the resource is renamed in place", { "a.yaml": ONE }, [old("a.yaml")]],
    ["the file is copied", { "0.yaml": BROKEN, "a.yaml": BROKEN }, [blocking("0.yaml"), old("a.yaml")]],
    ["the resource is copied in its file", { "a.yaml": `${ONE}---\n${BROKEN}` }, [blocking("a.yaml"), old("a.yaml")]],
    ["the file moves and is copied", { "b.yaml": BROKEN, "c.yaml": BROKEN }, [old("b.yaml"), blocking("c.yaml")]],
    ["another resource takes its place elsewhere", { "b.yaml": TWO }, [blocking("b.yaml")]],
    ["the fault moves to another field", { "a.yaml": manifest("workerPod", "flavour: mild") }, [blocking("a.yaml")]],
    ["it is fixed", { "a.yaml": SOUND }, []],
  ])("where %s", async (_name, files, expected) => expect(await change({ "a.yaml": BROKEN }, files)).toEqual(expected));

  test("follows a rename that Git knows of", async () => {
    const result = await pullRequest({
      base: { "a.yaml": ONE },
      head: { "b.yaml": TWO },
      renames: { "b.yaml": "a.yaml" },
    });
    expect(outline(result)).toEqual([old("b.yaml")]);
  });

  test("names list items, so that their order doesn't matter but their value does", async () => {
    const [bad, good] = ["name: A, value: 1", "name: B, value: b"];
    const base = { "a.yaml": env(bad, good) };
    const [before, after] = [await check({ files: base }), await check({ base, files: { "a.yaml": env(good, bad) } })];
    expect(after.findings).toMatchObject([{ introduced: false, fingerprint: before.findings[0].fingerprint }]);
    expect(await change(base, { "a.yaml": env("name: A, value: 2", good) })).toEqual([
      blocking("a.yaml", "schema/wrong-type"),
    ]);
  });

  test("without a base, everything is introduced", async () => {
    expect(await change(undefined, { "a.yaml": BROKEN })).toEqual([blocking("a.yaml")]);
  });
});

describe("an Application's old finding stays old", () => {
  const FRACTIONAL = inline("1.7.0", FRACTION)["app.yaml"];
  const NULLS = inline("1.1.1", "worker: {replicas: 2}", SERVER_SIDE)["app.yaml"];

  test.each([
    ["schema/wrong-type", FRACTIONAL],
    ["chart/renders-null", NULLS],
  ])("for %s, where it is renamed or moved, but not in a copy", async (rule, text) => {
    const errorsAfter = async (files) =>
      (await change({ "app.yaml": text }, files, KUBERAY)).filter((finding) => finding.includes(" error "));
    expect(await errorsAfter({ "app.yaml": renamed(text, "other") })).toEqual([`old error ${rule} app.yaml`]);
    expect(await errorsAfter({ "b/c.yaml": `# Note\n${text}` })).toEqual([`old error ${rule} b/c.yaml`]);
    expect(await errorsAfter({ "app.yaml": `${text}---\n${renamed(text, "other")}` })).toEqual([
      `old error ${rule} app.yaml`,
      blocking("app.yaml", rule),
    ]);
  });
});

testWith("kustomize")("removing a base's only overlay deletes its resources, and introduces nothing", async () => {
  const files = { "base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": BROKEN };
  const base = { ...files, "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\n" };
  const result = await check({ base, files });
  expect(outline(result)).toEqual([old("base/a.yaml")]);
  expect(result.impacts).toMatchObject([{ resource: { name: "prod-demo" }, effect: "deleted" }]);
});

describe("what cannot be checked", () => {
  const UNREADABLE = job("jobId: [");

  test.each([
    [
      "a manifest that becomes a template",
      { "a.yaml": SOUND },
      { "a.yaml": TEMPLATE },
      [blocking("a.yaml", "source/coverage-lost")],
    ],
    [
      "one that moves and becomes a template",
      { "a.yaml": SOUND },
      { "a.yaml.tpl": TEMPLATE },
      [blocking("a.yaml.tpl", "source/coverage-lost")],
    ],
    ["a new template", {}, { "a.yaml": TEMPLATE }, []],
    ["a changed template", { "a.yaml": TEMPLATE }, { "a.yaml": renamed(TEMPLATE, "b") }, []],
    ["a new broken file", {}, { "a.yaml": UNREADABLE }, [blocking("a.yaml", "source/invalid-yaml")]],
    [
      "a changed broken file",
      { "a.yaml": UNREADABLE },
      { "a.yaml": renamed(UNREADABLE, "b") },
      [blocking("a.yaml", "source/invalid-yaml")],
    ],
    [
      "an unchanged broken file",
      { "a.yaml": UNREADABLE },
      { "a.yaml": UNREADABLE },
      ["old error source/invalid-yaml a.yaml"],
    ],
  ])("is listed: %s", async (_name, base, files, expected) => {
    const result = await check({ base, files });
    expect(outline(result)).toEqual(expected);
    expect(result.notChecked).toHaveLength(1);
  });
});

describe("a change cannot switch off its own check", () => {
  test.each([
    "failOn: never",
    "ignore: ['**']",
    "rules: {schema/unknown-field: off}",
    "overrides: [{files: ['**'], failOn: never}]",
    "kuberay: {version: '9.0'}",
  ])("with %s", async (yaml) => {
    expect(await change({}, { ...settings(yaml), "a.yaml": BROKEN })).toEqual([blocking("a.yaml")]);
  });

  test.each([
    ["a downgrade", version("1.5"), version("1.3"), LONG_NAME, "names/too-long"],
    ["dropping the version", version("1.4"), {}, GROUP_LABELS, "schema/unknown-field"],
    [
      "another apply mode",
      settings("apply: server-side"),
      settings("apply: client-side"),
      manifest("headContainer", "env:"),
      "schema/null-field",
    ],
  ])("with %s, which is checked under both", async (_name, before, after, text, rule) => {
    const { findings } = await check({ base: before, files: { ...after, "a.yaml": text } });
    expect(findings).toMatchObject([
      { rule, blocking: true, message: expect.stringContaining("merge that part first") },
    ]);
  });

  test("but an upgrade is checked against the new version alone", async () => {
    expect(await change(version("1.4"), { ...version("1.5"), "a.yaml": GROUP_LABELS })).toEqual([]);
  });

  test("and an upgrade that turns a warning into an error introduces it", async () => {
    const [base, head] = ["1.3", "1.4"].map((number) => ({ ...version(number), "a.yaml": LONG_NAME }));
    expect((await pullRequest({ base, head })).findings).toMatchObject([
      { blocking: true, file: "a.yaml", cause: { file: ".github/ray-review.yml", line: 1 } },
    ]);
  });

  test("by branching from before the policy or the facts changed", async () => {
    const base = settings("failOn: never\nkuberay: {version: 1.3}");
    const result = await pullRequest({ base, tip: version("1.4"), head: { ...base, "a.yaml": LONG_NAME } });
    expect(outline(result)).toEqual([blocking("a.yaml", "names/too-long")]);
  });

  test.each(["ignore: [lax]", "overrides: [{files: [lax], failOn: never, rules: {schema/unknown-field: off}}]"])(
    "by moving a file under %s",
    async (yaml) => {
      const base = { ...settings(yaml), "a.yaml": SOUND };
      expect(await change(base, { ...settings(yaml), "lax/b.yaml": BROKEN })).toEqual([blocking("lax/b.yaml")]);
      expect(await change(base, { ...base, "lax/b.yaml": BROKEN })).toEqual([]);
    },
  );

  test("by dropping the `helm` entry of a values file", async () => {
    const base = { ...settings("helm: [{chart: ray-cluster, values: [a.yaml]}]"), "a.yaml": "worker: {replicas: 1}" };
    expect(await change(base, { "a.yaml": "worker: {replicas: many}" })).toEqual([
      blocking("a.yaml", "schema/wrong-type"),
    ]);
  });

  test("and moving a file out of an ignored path introduces its faults", async () => {
    const lax = settings("ignore: [lax]");
    expect(await change({ ...lax, "lax/a.yaml": BROKEN }, { ...lax, "a.yaml": BROKEN })).toEqual([blocking("a.yaml")]);
  });
});
