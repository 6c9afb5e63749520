import { expect, test } from "@jest/globals";
import { readScript, scriptIndexOf } from "../../../src/model/formats/shell.js";

const wordsOf = (line) => readScript(line).commands.map(({ words }) => words.map(({ text }) => text));

test.each([
  [`a 'b c' "d \\"e\\"" f\\ g`, [["a", "b c", 'd "e"', "f g"]]],
  ["a && b | c", [["a"], ["b"], ["c"]]],
  ["a \\\n  b # note\nc", [["a", "b"], ["c"]]],
  ["a $(b; c) `d | e` x#y", [["a", "$(b; c)", "`d | e`", "x#y"]]],
  ['"\\n" 2>&1', [["\\n"]]],
])("reads %j", (line, words) => {
  expect(wordsOf(line)).toEqual(words);
});

test.each([
  ["a 'b", "unclosed"],
  ['a "b', "unclosed"],
  ["a $(b", "unclosed"],
  ["a # b", "comment"],
  ["a <<END\nit's\nEND", "here-document"],
])("stops reading %j", (line, stop) => {
  expect(readScript(line).stop).toBe(stop);
});

test("finds expansions outside single quotes only", () => {
  const [{ words }] = readScript(`$A "\${B}" '$C' \\$D`).commands;
  expect(words.flatMap(({ expansions }) => expansions.map(({ body }) => body))).toEqual(["A", "B"]);
});

test("finds the script of a shell", () => {
  expect(scriptIndexOf(["/bin/bash", "-lc", "--", "a b"])).toBe(3);
  expect(scriptIndexOf(["bash", "--norc", "run.sh"])).toBeUndefined();
  expect(scriptIndexOf(["python", "-c", "a"])).toBeUndefined();
});
