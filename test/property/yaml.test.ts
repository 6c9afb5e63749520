import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { applyLineEdits } from "../../src/data/place.js";
import { isMap, valueAt } from "../../src/data/value.js";
import { splitDocuments, YamlDocument } from "../../src/yaml/document.js";
import { editDocument } from "../../src/yaml/edit.js";
import { readQuickly } from "../../src/yaml/quick.js";
import { refusalsIn } from "../../src/yaml/refusals.js";
import { slips, withSlips } from "./mutations.js";
import { holds, runs, TIMEOUT } from "./runs.js";
import { anyIndex, parse, pick, styles, write } from "./styles.js";

const scalars = fc.constantFrom(
  null,
  true,
  1,
  0.5,
  "",
  "a",
  "no",
  "1",
  "a b",
  "a: b",
  "a, b",
  "#a",
  "it's",
  "a\nb\n",
  "-",
);
const keys = fc.constantFrom("a", "b", "c", "d", "x/y.z", "a b");
const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalars,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(keys, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const maps = fc.dictionary(keys, values, { minKeys: 1, maxKeys: 4, noNullPrototype: true });

/** In block style, which the styles then vary. */
function textOf(value, style, nullText) {
  const document = parse(JSON.stringify(value).replaceAll(":null", `: ${nullText}`));
  const unfold = (node) => {
    if (node?.items) Object.assign(node, { flow: false }).items.forEach(unfold);
    else if (node?.key) [node.key, node.value].forEach(unfold);
    else if (/^(?:[a-d]|a b|x\/y\.z)$/.test(node?.value)) node.type = "PLAIN";
  };
  unfold(document.contents);
  return write(document, { ...style, bom: false });
}
const texts = fc.tuple(maps, styles, fc.constantFrom("", "null", "~")).map((parts) => textOf(...parts));

const childrenOf = (value) => (Array.isArray(value) ? [...value.keys()] : isMap(value) ? Object.keys(value) : []);
const pathsIn = (value) =>
  childrenOf(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])]);
const copyOf = (value) => JSON.parse(JSON.stringify(value));

/** A change, and the value that it must give. */
function planned(before, op, index, value) {
  const after = copyOf(before);
  const at = pick(pathsIn(before), index);
  const [parent, key, target] = [valueAt(after, at.slice(0, -1)), at.at(-1), valueAt(after, at)];
  const remove = () => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]);
  if (op === "set") return ((parent[key] = value), [{ op, at, value }, after]);
  if (op === "remove") return (remove(), [{ op, at }, after]);
  if (op === "insert" && (isMap(target) || Array.isArray(target))) {
    const added = isMap(target) ? "added" : target.length;
    target[added] = value;
    return [{ op: "set", at: [...at, added], value }, after];
  }
  if (!isMap(parent)) return [];
  remove();
  if (op === "rename") return ((parent.renamed = target), [{ op, at, key: "renamed" }, after]);
  after.moved = { here: target };
  return [{ op: "move", at, to: ["moved", "here"] }, after];
}

test(
  "an edit gives the value that was asked for, and a scalar's edit keeps every comment",
  () => {
    const ops = fc.constantFrom("set", "remove", "insert", "rename", "move");
    let [asked, made] = [0, 0];
    const property = fc.property(texts, ops, anyIndex, values, (text, op, index, value) => {
      const document = splitDocuments(text).at(-1);
      fc.pre(document.value !== undefined && !JSON.stringify(document.value).includes("note-"));
      const [change, expected] = planned(document.value, op, index, value);
      fc.pre(change !== undefined);
      const edits = editDocument(document, [change]);
      asked++;
      if (!edits) return;
      made++;
      const edited = applyLineEdits(text, edits);
      expect({ change, edited, value: splitDocuments(edited).at(-1).value }).toEqual({
        change,
        edited,
        value: expected,
      });
      const isReplaced = change.op === "set" && childrenOf(valueAt(document.value, change.at)).length > 0;
      const notesIn = (source) => ({ change, edited, notes: source.match(/# note-\d+/g)?.sort() });
      if (!isReplaced && !["remove", "move"].includes(change.op)) expect(notesIn(edited)).toEqual(notesIn(text));
    });
    holds(property, 10);
    expect(made / asked).toBeGreaterThan(0.8);
  },
  TIMEOUT,
);

test(
  "the quick parser agrees with the full one wherever both read a map",
  () =>
    holds(
      fc.property(texts, slips, (original, steps) => {
        for (const { text } of splitDocuments(withSlips(original, steps))) {
          const quick = readQuickly(text);
          const full = new YamlDocument(text).tree;
          if (isMap(quick) && full) expect({ text, value: quick }).toEqual({ text, value: full.value });
        }
      }),
      10,
    ),
  TIMEOUT,
);

const LINE_STARTS = ["a:", "b:", "1:", "- a:", "-", "<<:", "- <<:", '"<<":', "*x :", "&x a:", "#", "# a]: {{ -", '# "'];
const LINE_ENDS = ["", "", "1", "no", "&x", "&x", "&y", "&x 1", "&y {a: 2, 1: 3}", "&x [1]", "&x |", "&x.y 1", "&y *x"];
const USES = [
  "*x",
  "*x",
  "*y",
  "[*x, *y]",
  "{a: *x}",
  "{*x}",
  "{a, *x}",
  "{",
  "}",
  "*x # c",
  "*x:",
  '"a',
  'a"',
  "[1,",
  "2]",
];
const lines = fc
  .tuple(
    fc.constantFrom("", "", "  ", "  ", "    "),
    fc.constantFrom(...LINE_STARTS),
    fc.constantFrom(...LINE_ENDS, ...USES),
  )
  .map(([indent, start, end]) => `${indent}${start} ${end}\n`);

test(
  "the quick parser reads anchors, merge keys and comments only where the full one finds no fault, and reads them alike",
  () => {
    let read = 0;
    const starts = fc.constantFrom("", "c: &x\n  a: 0\n  1: 0\nd: &y {b: 0}\n", "c: &x 0\nd:\n");
    const property = fc.property(starts, fc.array(lines, { minLength: 1, maxLength: 4 }), (start, rest) => {
      const text = start + rest.join("");
      const value = readQuickly(text);
      if (!isMap(value) || !text.includes("&")) return;
      read++;
      const full = new YamlDocument(text).tree;
      expect({ text, value, duplicates: [], refusals: [] }).toEqual({
        text,
        value: full?.value,
        duplicates: full?.duplicates,
        refusals: full && refusalsIn(text, full),
      });
    });
    holds(property, 200);
    expect(read).toBeGreaterThan(runs * 2);
  },
  TIMEOUT,
);
