import { describe, expect, test } from "@jest/globals";
import { applyLineEdits } from "../../src/data/place.js";
import { check } from "../../src/index.js";
import { splitDocuments } from "../../src/yaml/document.js";
import { editDocument } from "../../src/yaml/edit.js";
import { applyFix } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { job } from "../support/review.js";

async function fixed(text) {
  const files = { "ray.yaml": text };
  const [{ fix }] = (await check({ files })).findings;
  return { text: applyFix(files, fix)["ray.yaml"], lines: fix.edits.map(({ line, endLine }) => endLine - line + 1) };
}

describe("a fix replaces one line, and keeps", () => {
  const [before, after] = [job("jobId: 0755"), job('jobId: "0755"')];
  const asJson = (key) =>
    `{"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "a"},\n"spec": {"${key}": "python a.py",\n"clusterSelector": {"ray.io/cluster": "b"}}}`;
  const styled = (style) => [style(before), style(after)];

  test.each([
    ["a number's spelling", before, after],
    ["the comment and the spacing", ...styled((text) => text.replace(/jobId: (.*)/, "jobId:   $1   # why"))],
    ["CRLF", ...styled((text) => text.replaceAll("\n", "\r\n"))],
    ["mixed line ends", ...styled((text) => text.replace("\n", "\r\n"))],
    ["a missing last newline", ...styled((text) => text.trimEnd())],
    [
      "the other documents",
      ...styled((text) => `{apiVersion:   v1, kind: Secret}\n---\n${text}---\napiVersion:   v1\nkind: Service\n`),
    ],
    [
      "a byte order mark",
      `\ufeff${asJson("entrypont").replace("\n", "")}`,
      `\ufeff${asJson("entrypoint").replace("\n", "")}`,
    ],
    ["JSON", asJson("entrypont"), asJson("entrypoint")],
    ["a key's quotes", job("'jobid': a"), job("'jobId': a")],
    ["flow style", job("metadata: { a: 1,  b: c }"), job('metadata: { a: "1",  b: c }')],
    ["an anchor", job("metadata: {a: &one 1}"), job('metadata: {a: &one "1"}')],
    [
      "the block around it",
      job("runtimeEnvYAML: |\n  env_vars:\n    A: 1 # one"),
      job('runtimeEnvYAML: |\n  env_vars:\n    A: "1" # one'),
    ],
  ])("%s", async (_name, text, expected) => expect(await fixed(text)).toEqual({ text: expected, lines: [1] }));
});

test("a map where YAML text belongs gets its bar", async () => {
  const written = (bar) => manifest("service").replace("serveConfigV2: |", `serveConfigV2:${bar} # apps`);
  expect(await fixed(written(""))).toEqual({ text: written(" |"), lines: [1] });
});

test("fields that share a value but want different ones get no fixes that undo each other", async () => {
  const ports =
    "ports:\n  - {name: gcs-server, containerPort: 6379}\n  - {name: A, containerPort: 8265}\n  - {name: B, containerPort: 8000}";
  const text = manifest("service", "", "headContainer", ports)
    .replace("name: A", "name: &port dashboard")
    .replace("name: B", "name: *port");
  const { findings } = await check({ files: { "ray.yaml": text } });
  expect(findings.filter(({ rule }) => rule === "cluster/serve-port-missing").map(({ fix }) => fix)).toEqual([
    undefined,
  ]);
});

const set = (at, value) => ({ op: "set", at, value });
const remove = (...at) => ({ op: "remove", at });
const nest = { op: "move", at: ["a"], to: ["a", "k"] };
const unnest = { op: "move", at: ["a", "k"], to: ["a"] };

function edited(text, change) {
  const edits = editDocument(splitDocuments(text)[0], [change]);
  return edits && applyLineEdits(text, edits);
}

test.each([
  ["a: 'x' # c\n", set(["a"], "y z"), "a: 'y z' # c\n"],
  ["a: x\n", set(["a"], "no"), 'a: "no"\n'],
  ["a: |- # c\n  x\nb: 1\n", set(["a"], "z"), "a: z # c\nb: 1\n"],
  ["- >- # c\n  x\n", set([0], { a: 1 }), "- a: 1 # c\n"],
  ["a: # c\nb: 1\n", set(["a", "k"], 1), "a: # c\n  k: 1\nb: 1\n"],
  ["a:\n    b: 1\n    c:\n        d: 1\n", set(["a", "e"], 2), "a:\n    b: 1\n    e: 2\n    c:\n        d: 1\n"],
  ["a:\n- 1\nb: 1\n", set(["a", 1], 2), "a:\n- 1\n- 2\nb: 1\n"],
  ["a: {b: 1}\n", set(["a", "c"], [2]), "a: {b: 1, c: [2]}\n"],
  ["a: [1, 2, 3]\n", remove("a", 1), "a: [1, 3]\n"],
  ["- a: 1\n  b: 2\n", remove(0, "a"), "- b: 2\n"],
  ["a:\n  b: 1\nc: 1\n", remove("a", "b"), "a: {}\nc: 1\n"],
  ["a:\n  b: 1\nc: # d\n  e: 1\n", { op: "move", at: ["c"], to: ["a", "c"] }, "a:\n  b: 1\n  c: # d\n    e: 1\n"],
  [
    "a: # x\n  # y\n  b: |\n    z\n\n    z\nc: 1\n",
    nest,
    "a: # x\n  k:\n    # y\n    b: |\n      z\n\n      z\nc: 1\n",
  ],
  ["a:\n    b: 1 # x\n", nest, "a:\n    k:\n        b: 1 # x\n"],
  ["a: {b: 1}\n", nest, "a: {k: {b: 1}}\n"],
  ["a:\n  # x\n  k:\n    b: |\n      z\n    c: 1 # y\nd: 1\n", unnest, "a:\n  # x\n  b: |\n    z\n  c: 1 # y\nd: 1\n"],
  ["a: {k: {b: 1}}\n", unnest, "a: {b: 1}\n"],
])("%j with %j", (text, change, expected) => expect(edited(text, change)).toBe(expected));

test.each([
  ["a comment would become part of the text above", "a: |-\n  x\nb:\n  {}\n  # c\n", remove("b")],
  ["a merged value would take the removed one's place", "<<: {a: 1}\na: 2\n", remove("a")],
  ["the new name is taken", "a: 1\nb: 2\n", { op: "rename", at: ["a"], key: "b" }],
  ["the value's neighbours would be lost", "a:\n  k:\n    b: 1\n  c: 1\n", unnest],
  ["an alias would lose its anchor", "a: &x 1\nb: *x\n", remove("a")],
  ["an alias would turn into text", "a: &x 1\nb:\n  c: *x\n", { op: "quote", at: ["b"] }],
])("there is no edit where %s", (_name, text, change) => expect(edited(text, change)).toBeUndefined());
