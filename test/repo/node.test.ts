import { expect, test } from "@jest/globals";
import { Node } from "../../src/repo/node.js";
import { YamlFile } from "../../src/repo/yaml-file.js";

function nodeOf(text) {
  const file = new YamlFile("a.yaml", text);
  return Node.in(file, file.documents[0]);
}

test("a number has its value, and its text as it is spelt", () => {
  const { value, text, place } = nodeOf("charts:\n  - version: 1.10\n").at("charts", 0, "version");
  expect({ value, text, place }).toMatchObject({ value: 1.1, text: "1.10", place: { file: "a.yaml", line: 2 } });
});

test("a missing field lies at its nearest parent", () => {
  const { exists, items, place } = nodeOf("a: 1\nb:\n  c: 2\n").at("b", "d", 0);
  expect({ exists, items, line: place.line }).toEqual({ exists: false, items: [], line: 2 });
});

test("template lines are skipped, and the other lines keep their numbers", () => {
  const node = nodeOf("{{- if .Values.on }}\na: 1\n{{- end }}\nb: 2\n").at("b");
  expect([node.value, node.place.line, node.root.isTemplate]).toEqual([2, 4, true]);
});

test("a template that gives a key in two branches is not read", () => {
  expect(nodeOf("{{- if .Values.on }}\na: 1\n{{- else }}\na: 2\n{{- end }}\n").exists).toBe(false);
});
