import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { Unknown } from "../../../src/data/value.js";
import { Evaluator } from "../../../src/model/formats/cel/evaluator.js";
import { hide } from "../../../src/model/kubernetes/unknown.js";
import { millisecondsOf } from "../../support/timing.js";

const evaluator = new Evaluator();
const evaluate = (rule, value, schema, by = evaluator) =>
  by.compile(rule, ["self"]).evaluate({ self: { value, schema } }).result;

const SELF = {
  min: 1,
  max: 4,
  mode: "fast",
  on: true,
  tags: ["a", "b"],
  labels: { team: "x" },
  "a-b": 2,
  namespace: "n",
};

test.each([
  ["has(self.min) && !has(self.other)", true],
  ["has(self.labels.team)", true],
  ["self.min <= self.max && self.max > 4", false],
  ["self.min >= -1 && self.min < 1.5", true],
  ["self.mode == 'fast' || self.mode != \"fast\" && false", true],
  ["self.mode in ['slow', 'safe']", false],
  ["'team' in self.labels", true],
  ["size(self.tags) == 2 && self.mode.size() == 4", true],
  ["self.on ? has(self.other) : true", false],
  ["self.a__dash__b == 2 && self.__namespace__ == 'n'", true],
  ["self.other > 1 || self.on", true],
  ["self.other > 1 && false", false],
  ["self.other > 1", undefined],
  ["self.tags == self.tags && self.tags != ['b', 'a']", true],
  ["self.mode.upperAscii().split('A') == ['F', 'ST']", true],
  ["quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('500m').isLessThan(quantity(self.min))", true],
  ["quantity('1Gi') == quantity('1024Mi') && quantity('2').compareTo(quantity('2000m')) == 0", true],
  ["quantity('1k').add(24).sub(quantity('1Ki')).sign() == 0", true],
  ["quantity('1.5').asApproximateFloat() == 1.5 && !quantity('1.5').isInteger()", true],
  ["quantity('1.5').asInteger() == 1", undefined],
  ["isQuantity('8GB')", false],
  ["quantity('8GB') == quantity('8G')", undefined],
  ["[self.min, self.max].sum() == 5 && [2, 1.5].min() == 1.5 && [1, 3].max() == 3", true],
  ["self.?labels.team.orValue('') == 'x' && self.?other.team.orValue('none') == 'none'", true],
  ["self.labels[?'a/b'].hasValue() || self.tags[?5].hasValue() || has(self.?other.team)", false],
  ["self.?other.or(self.?mode).value() == 'fast'", true],
  ["'a.?b[?'.size() == 6", true],
  ["self.max * 0.5 == 2.0", true],
  ["self.tags.all(tag, tag != '')", true],
  ["self.tags.map(tag, tag + 'x').exists_one(tag, tag == 'c')", false],
  ["size(self.tags.filter(tag, tag.matches('^a'))) == 1", true],
  ["self.min + 1 < self.max", true],
  ["self.min -1 < 0", false],
  ["self.max / 3 == 1 && type(self.max) == int", true],
  ["self.mode == 'a\\'b'", false],
  ["self.min == 1u", true],
  ["duration('90s') > duration('1m')", true],
  ["self.min", undefined],
])("%s gives %s", (rule, outcome) => {
  expect(evaluate(rule, SELF)).toBe(outcome);
});

test.each([
  "self == oldSelf",
  "false && self.tags.all(tag, tag in oldSelf.tags)",
  "false && {'a': [oldSelf]}.a[0]",
  "false && isURL(self.mode)",
  "self.labels.all(key, value, false)",
  "has(self)",
  "(self",
  "[",
  "",
  `${"(".repeat(9000)}true${")".repeat(9000)}`,
])("leaves %.40s alone", (rule) => {
  expect(evaluator.compile(rule, ["self"])).toEqual({ problem: expect.any(String) });
});

test("no run of tokens throws", () => {
  const token = fc.constantFrom(..."self . min tags has size ( ) [ ] , ! && || == < in ? : 1 'a' ' true".split(" "));
  fc.assert(
    fc.property(fc.array(token, { maxLength: 12 }), (tokens) => {
      expect(() => evaluator.compile(tokens.join(" "), ["self"]).evaluate?.({ self: { value: SELF } })).not.toThrow();
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ["has(self.hidden) && has(self.open)", true],
  ["self.items.exists(item, item.name == 'b')", false],
  ["size(self.tags) == 1", false],
  ["self.hidden == 1", undefined],
  ["self.open != null", undefined],
  ["has(self.hidden.a)", undefined],
  ["has(self.keys.a)", undefined],
  ["'a' in self.open", undefined],
  ["'b' in self.tags", undefined],
  ["size(self.open) > 0", undefined],
  ["self.open.exists(item, true)", undefined],
  ["self.tags.exists(tag, tag == 'b')", undefined],
])("beside unknown values, %s gives %s", (rule, outcome) => {
  const open = new Unknown();
  const self = { open, tags: ["a", open], keys: { [Unknown.KEY]: open }, items: [{ name: "a", image: open }] };
  hide(self, "hidden");
  expect(evaluate(rule, self)).toBe(outcome);
});

test.each([
  ["type(self) == double", 2, { type: "number" }, true],
  ["type(self[0]) == double", [2], { type: "array", items: { type: "number" } }, true],
  ["type(self) == int", 2, { type: "int-or-string" }, true],
  [
    "self.a > self.b",
    { a: "10s", b: "9s" },
    { type: "object", values: { type: "string", format: "duration" } },
    undefined,
  ],
  ["self == ['b', 'a']", ["a", "b"], { type: "array", uniqueBy: [] }, undefined],
  ["size(self + self) == 1", ["a"], { type: "array" }, false],
  ["size(self + self) == 1", ["a"], { type: "array", uniqueBy: [] }, undefined],
])("%s of %j under %j gives %s", (rule, value, schema, outcome) => {
  expect(evaluate(rule, value, schema)).toBe(outcome);
});

describe("work is bounded", () => {
  const MOST_MILLISECONDS = 20_000;
  const self = { list: Array.from({ length: 2000 }, (_, index) => index), text: "a".repeat(100_000) };
  const nested = (range, body) => `${`${range}.all(x, `.repeat(12)}${body}${")".repeat(12)}`;

  test.each([
    ["nested loops over a field", nested("self.list", "true")],
    ["nested loops over a literal", nested("[0,1,2,3,4,5,6,7,8,9]", "true")],
    ["errors in loops", nested("self.list", `${"x.a||".repeat(200)}true`)],
    ["a string that doubles", `size([self.text]${".map(x, x + x)".repeat(40)}[0]) < 0`],
    ["a list that doubles", `size([self.list]${".map(x, x + x)".repeat(40)}[0]) < 0`],
    [
      "trees that double",
      Array(2)
        .fill(`[1]${".map(x, [x, x])".repeat(60)}`)
        .join(" != "),
    ],
    ["a tree that is printed", `'%s'.format([[1]${".map(x, [x, x])".repeat(60)}]) == ''`],
    ["a text put between its own letters", "self.text.replace('a', self.text) == ''"],
    ["a match in a loop", "self.list.exists(x, self.text.matches('^(a+)+[bc]'))"],
    ["a new pattern for each item", "self.list.exists(x, 'a'.matches('b{1000}c{1000}' + string(x)))"],
  ])("%s", async (_name, rule) => {
    const work = () => expect(evaluate(rule, self, undefined, new Evaluator())).toBeUndefined();
    expect(await millisecondsOf(work)).toBeLessThan(MOST_MILLISECONDS);
  });

  test.each([
    ["a large program on a long text", "(a?){1000}a{1000}[bc]"],
    ["a huge program", "b{1000}".repeat(3000)],
    ["wide ranges in either case", `(?i)${"[\\x{100}-\\x{1e900}]".repeat(500)}`],
    ["deep repetition", `(?:${"b?".repeat(500)}){1000}c`],
  ])("%s", async (_name, source) => {
    const work = () => expect(new Evaluator().pattern(source).test(self.text)).toBe(true);
    expect(await millisecondsOf(work)).toBeLessThan(MOST_MILLISECONDS);
  });

  test("only so many expressions are parsed", () => {
    const shared = new Evaluator();
    const rule = `'${"a".repeat(992)}' != ''`;
    expect(Array.from({ length: 8000 }, () => shared.compile(rule, [])).filter(({ problem }) => !problem)).toHaveLength(
      200,
    );
  });

  test("deep nesting doesn't throw", () => {
    const rule = `${"(".repeat(900)}true${")".repeat(900)}`;
    expect(evaluator.compile(rule, []).evaluate?.({}).result).not.toBe(false);
  });

  test("expensive expressions share one reserve, and cheap ones still run when it is spent", async () => {
    const shared = new Evaluator();
    const costly = shared.compile(nested("[0,1,2,3,4,5,6,7,8,9]", "true"), []);
    const work = () => Array.from({ length: 500 }, () => costly.evaluate({}));
    expect(await millisecondsOf(work)).toBeLessThan(MOST_MILLISECONDS);
    expect(evaluate("self.min > self.max", SELF, undefined, shared)).toBe(false);
  });
});
