import { describe, expect, test } from "@jest/globals";
import { manifest } from "../support/manifests.js";
import { argo, fluxKustomization, release, reviewed } from "./gitops.js";

const SOUND = manifest("worker", "replicas: 1");
const BROKEN = manifest("worker", "replicas: many");
const PARTIAL = "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: demo}\nstatus: {state: ready}\n";
const errorIn = (file) => `error schema/wrong-type ${file}: replicas: many`;

const kyverno = (...names) => `apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\nresources: [${names.join(", ")}]\n`;
const chainsaw = (step) => `apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nspec:\n  steps:\n    - ${step}\n`;

describe("a file that exists for a test is not checked", () => {
  test.each([
    ["Kyverno", "p/ray.yaml", { "p/kyverno-test.yaml": kyverno("ray.yaml") }],
    ["Kyverno, without an apiVersion", "p/ray.yaml", { "p/kyverno-test.yaml": "name: a\nresources: [ray.yaml]\n" }],
    ["Kyverno, in a folder of fixtures", "fixtures/ray.yaml", { "p/t.yaml": kyverno("../fixtures/ray.yaml") }],
    [
      "Kyverno's expected result",
      "p/patched.yaml",
      { "p/t.yaml": `${kyverno()}results: [{patchedResources: patched.yaml}]\n` },
    ],
    ["Chainsaw", "p/ray.yaml", { "p/chainsaw-test.yaml": chainsaw("try: [{apply: {file: ray.yaml}}]") }],
    ["Chainsaw's glob", "p/bad-1.yaml", { "p/t.yaml": chainsaw('try: [{apply: {file: "bad-*.yaml"}}]') }],
    [
      "Chainsaw's script",
      "p/ray.yaml",
      { "p/t.yaml": chainsaw("try: [{script: {content: kubectl apply -f ray.yaml}}]") },
    ],
    [
      "Chainsaw's step template",
      "p/ray.yaml",
      {
        "p/t.yaml": chainsaw("use: {template: ../step.yaml}"),
        "step.yaml":
          "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: StepTemplate\nspec: {try: [{apply: {file: ray.yaml}}]}\n",
      },
    ],
    ["numbered steps", "p/00-install.yaml", { "p/00-assert.yaml": PARTIAL }],
    ["kuttl's suite", "cases/one/00-install.yaml", { "kuttl-test.yaml": "testDirs: [./cases]\n" }],
    [
      "kuttl's step",
      "p/ray.yaml",
      { "p/00-go.yaml": "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\napply: [ray.yaml]\n" },
    ],
    [
      "gator",
      "p/samples/ray.yaml",
      {
        "p/suite.yaml":
          "apiVersion: test.gatekeeper.sh/v1alpha1\nkind: Suite\ntests: [{cases: [{object: samples/ray.yaml}]}]\n",
      },
    ],
  ])("%s", async (_name, path, tests) => {
    expect((await reviewed({ [path]: BROKEN })).found).toEqual([errorIn(path)]);
    expect(await reviewed({ ...tests, [path]: BROKEN })).toMatchObject({ found: [], names: [] });
  });

  test("a pull request that adds it passes, and lists it", async () => {
    const result = await reviewed({ "p/t.yaml": kyverno("ray.yaml"), "p/ray.yaml": PARTIAL }, { base: {} });
    expect(result).toMatchObject({ found: [], reasons: ["it is a fixture of a Kyverno test, and nothing deploys it"] });
  });

  test("nor is an Application's chart", async () => {
    const files = { "p/app.yaml": release("1.7.0", "valuesObject: {worker: {replicas: many}}") };
    expect((await reviewed(files)).failed).toBe(true);
    expect((await reviewed({ ...files, "p/t.yaml": kyverno("app.yaml") })).found).toEqual([]);
  });
});

describe("a file stays checked", () => {
  const tested = { "p/t.yaml": kyverno("ray.yaml"), "p/ray.yaml": BROKEN };

  test.each([
    ["Argo CD", { "app.yaml": argo("source: {path: p}") }],
    ["Flux", { "apps.yaml": fluxKustomization("path: ./p") }],
  ])("if %s deploys it", async (_name, deployer) => {
    expect((await reviewed({ ...tested, ...deployer })).found).toEqual([errorIn("p/ray.yaml")]);
  });

  test.each([
    ["if it lies apart from the test", "prod/ray.yaml", { "p/t.yaml": kyverno("../prod/ray.yaml") }],
    ["if a test at the root names it", "prod/ray.yaml", { "t.yaml": kyverno("prod/ray.yaml") }],
    ["if the test beside it names another", "p/ray.yaml", { "p/t.yaml": kyverno("other.yaml") }],
    ["if it is only numbered", "p/01-ray.yaml", { "p/00-namespace.yaml": "kind: Namespace\n" }],
  ])("%s", async (_name, path, others) => {
    expect((await reviewed({ ...others, [path]: BROKEN })).found).toEqual([errorIn(path)]);
  });

  test("in the pull request that adds a test for it", async () => {
    expect((await reviewed(tested, { base: { "p/ray.yaml": SOUND } })).failed).toBe(true);
  });

  test("in the pull request that moves it to a test", async () => {
    expect((await reviewed(tested, { base: { "prod/ray.yaml": BROKEN } })).found).toEqual([errorIn("p/ray.yaml")]);
  });

  test("and its errors are new when something starts to deploy it", async () => {
    expect((await reviewed({ ...tested, "app.yaml": argo("source: {path: p}") }, { base: tested })).failed).toBe(true);
  });

  test("and its errors are old when only its test is removed", async () => {
    const result = await reviewed({ "p/ray.yaml": BROKEN }, { base: tested });
    expect(result).toMatchObject({ found: [errorIn("p/ray.yaml")], failed: false });
  });
});
