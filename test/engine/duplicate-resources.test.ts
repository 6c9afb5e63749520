import { expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { change, job, outline, renamed, SOUND } from "../support/review.js";

const [FIRST, SECOND] = [job(), job("jobId: other")];
const together = (...documents) => ({ "a.yaml": documents.join("---\n") });
const inNamespace = (text, namespace) => text.replace("name: demo", `name: demo\n  namespace: ${namespace}`);

test("a name that is used twice is reported once, on the later resource", async () => {
  const { findings } = await check({ files: together(FIRST, SECOND, job("jobId: third")) });
  expect(findings).toMatchObject([
    { rule: "source/duplicate-resource", severity: "warning", line: 12, related: [{ file: "a.yaml", line: 4 }] },
  ]);
});

test.each([
  ["an exact repeat", together(FIRST, FIRST)],
  ["another name", together(FIRST, renamed(SECOND, "other"))],
  ["another kind", together(FIRST, SOUND)],
  ["another namespace", together(inNamespace(FIRST, "a"), inNamespace(SECOND, "b"))],
  ["an unknown namespace", together(inNamespace(FIRST, "<namespace>"), inNamespace(SECOND, "<namespace>"))],
  ["an unknown name", together(renamed(FIRST, "<name>"), renamed(SECOND, "<name>"))],
  ["a generated name", together(...[FIRST, SECOND].map((text) => text.replace("name: demo", "generateName: demo-")))],
  ["another file", { "a.yaml": FIRST, "b.yaml": SECOND }],
])("%s is no clash", async (_name, files) => {
  expect(outline(await check({ files }))).toEqual([]);
});

test("a clash that the base had is old", async () => {
  expect(await change(together(FIRST, SECOND), together(`# note\n${FIRST}`, SECOND))).toEqual([
    "old warning source/duplicate-resource a.yaml",
  ]);
});
