import { expect, test } from "@jest/globals";
import { checkAndVerify } from "../../support/harness.js";
import { folderWith, runCli } from "../../support/processes.js";
import { BROKEN, change, job, SOUND } from "../../support/review.js";
import { reviewed } from "../gitops.js";

const CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n";
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["a script's line that is one variable", job("jobId: |\n  ${RUN}\n x: y\n   z: 1")],
  ["angle brackets on the broken line", job("jobId: run: <input>")],
  ["a control character in a comment", job("# \u001b[0m")],
  ["`?` inside brackets", job("metadata: {url: http://a/b?c}")],
  ["an anchor with a dot", job("jobId: &a.b x")],
  ["a broken document beside the resource", `${job()}---\n${CONFIG_MAP}  a: b: c\n`],
  ["text after `---`", `--- ${JSON.stringify({ apiVersion: "v1", kind: "Namespace" })}\n---\n${job()}`],
])("%s is invalid YAML", async (_name, text) => {
  expect(await change({}, { "a.yaml": text })).toEqual(["blocking error source/invalid-yaml a.yaml"]);
});

test("`\\/` is rejected in YAML, with a fix, and accepted in JSON", async () => {
  expect((await reviewed({ "a.yaml": job('jobId: "a\\/b"') })).fixes).toEqual([['a.yaml: jobId: "a/b"']]);
  const json =
    '{"apiVersion": "ray.io\\/v1", "kind": "RayJob", "metadata": {"name": "a"}, "spec": {"entrypoint": "a\\/b", "clusterSelector": {"ray.io/cluster": "c"}}}';
  expect(await reviewed({ "a.json": json })).toMatchObject({ found: [], names: ["a"] });
});

test.each([
  ["before", CONFIG_MAP + SOUND],
  ["after", SOUND + CONFIG_MAP],
])("an object %s a RayCluster without `---` gets one", async (_name, text) => {
  const { findings } = await checkAndVerify({ files: { "a.yaml": text } });
  expect(findings).toMatchObject([
    { rule: "source/missing-separator", fix: { edits: [{ lines: ["---", expect.any(String)] }] } },
  ]);
});

test.each([
  ["UTF-16LE", utf16(`\ufeff${BROKEN}`), "schema/unknown-field"],
  ["UTF-16BE", utf16(`\ufeff${BROKEN}`).swap16(), "schema/unknown-field"],
  ["UTF-8 with UTF-16 appended", Buffer.concat([Buffer.from(SOUND), utf16("# Note\r\n")]), "source/invalid-yaml"],
  [
    "Ray only in the appended part",
    Buffer.concat([Buffer.from(`${CONFIG_MAP}---\n`), utf16(SOUND)]),
    "source/invalid-yaml",
  ],
])("a file in %s is read as kubectl reads it", async (_name, bytes, rule) => {
  const { stdout } = await runCli(["check", "--format", "json"], { cwd: folderWith({ "ray.yaml": bytes }) });
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule, severity: "error" }]);
});

test.each([
  ["RayClusterFleet", "orchestration.aibrix.ai/v1alpha1"],
  ["ResourceGraphDefinition", "kro.run/v1alpha1"],
  ["Composition", "apiextensions.crossplane.io/v1"],
])("a Ray spec inside a %s is listed", async (kind, apiVersion) => {
  const text = `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      headGroupSpec: {}\n`;
  expect((await reviewed({ "a.yaml": text })).reasons).toEqual([expect.stringContaining(kind)]);
});
