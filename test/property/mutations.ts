// The rules' own examples, and ways to spoil them.
import fc from "fast-check";
import { Alias, isCollection, isMap, isPair, isScalar, isSeq, Pair, Scalar, visit } from "yaml";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { RULES } from "../support/rules.js";
import { anyIndex, nodesOf, parse, pick } from "./styles.js";

function treeOf(example, part) {
  return {
    ...(example.settings && { [SETTINGS]: example.settings }),
    ...(example.in ? { "ray.yaml": manifest(example.in, example[part]) } : { ...example.files, ...example[part] }),
  };
}

/** Each example by its rule's id, without those that start a renderer. */
export const EXAMPLES = new Map(
  [...RULES.values()]
    .filter(({ example }) => !example.needs)
    .map(({ id, example }) => [
      id,
      { files: treeOf(example, "bad"), base: treeOf(example, example.before === undefined ? "good" : "before") },
    ]),
);

const VALUES = [
  ...[
    "",
    "~",
    '""',
    '" "',
    "[]",
    "{}",
    "[~]",
    "[[]]",
    "[{}]",
    "[a, a]",
    "{a: b}",
    "{a: ~}",
    "[{name: ~}]",
    "{name: 1}",
  ],
  ...[
    "0",
    "1",
    "-1",
    "0.5",
    "010",
    "0x1f",
    "1e3",
    "1e400",
    ".inf",
    ".nan",
    "65536",
    "2147483648",
    "1" + "0".repeat(30),
  ],
  ...[
    "yes",
    "off",
    '"true"',
    '"0"',
    '"-1"',
    "8GB",
    "500m",
    "1.10",
    "2024-01-01",
    "1:30",
    "head",
    "Head_Group",
    "a/b/c",
  ],
  ...["${X}", "$X", "<your-x>", "__X__", '"{{ x }}"', '["${X}"]', '{"${X}": 1}', "[{name: $X}]"],
  ...[
    "__proto__",
    "constructor",
    "toString",
    "a".repeat(300),
    "é😀",
    '"a\\nb"',
    '"`a` \\0"',
    "'\"'",
    '"\'"',
    '"("',
    '"["',
  ],
  ...["|\n  a: [\n", "|\n  - 1\n  - b: ~\n", "|+\n\n", ">\n  a\n  b\n", "a:\n  b: c\n", "- a\n- b\n"],
];
const KEYS = ["", "__proto__", "constructor", "length", "name", "spec", "1", "true", "${X}", "a.b/c", "é😀", "<<"];

const plain = (text) => Object.assign(new Scalar(text), { type: "PLAIN" });
const valueOf = (text) => parse(text).contents ?? plain("");
const pairsOf = (document) => nodesOf(document, (node) => isPair(node) && isScalar(node.key));

/** Half of all picks go to what the example adds to a sound manifest, where its rule looks. */
function pairAt(document, index) {
  const pairs = pairsOf(document);
  const own = pairs.filter(({ key }) => !COMMON_KEYS.has(key.value));
  return pick(index % 2 === 0 && own.length > 0 ? own : pairs, index >> 1);
}
const COMMON_KEYS = new Set(pairsOf(parse(manifest("job"))).map(({ key }) => key.value));
const donors = [...EXAMPLES.values()].flatMap(({ files }) => files["ray.yaml"] ?? []);
const holderOf = (document, pair) => nodesOf(document, (node) => isCollection(node) && node.items.includes(pair))[0];

const MUTATIONS = {
  value: (_document, pair, choice) => (pair.value = valueOf(pick(VALUES, choice))),
  item(document, _pair, choice) {
    const list = pick(nodesOf(document, isSeq), choice >> 6);
    list?.items.splice(choice % 2, choice % 3 === 0 ? 0 : 1, valueOf(pick(VALUES, choice)));
  },
  repeatItem(document, _pair, choice) {
    const list = pick(nodesOf(document, isSeq), choice);
    if (list?.items[0]) list.items.push(list.items[0].clone());
  },
  key: (_document, pair, choice) => (pair.key = plain(pick(KEYS, choice))),
  misspell(_document, pair, choice) {
    const { value } = pair.key;
    pair.key = plain(pick([value.slice(0, -1), `${value}s`, value.toLowerCase(), value.toUpperCase()], choice));
  },
  remove(document, pair) {
    const { items } = holderOf(document, pair);
    items.splice(items.indexOf(pair), 1);
  },
  repeat: (document, pair) => holderOf(document, pair).items.push(pair.clone()),
  outdent(document, pair, choice) {
    const inner = isMap(pair.value) ? pair.value.items.splice(choice % pair.value.items.length, 1) : [];
    holderOf(document, pair).items.push(...inner);
  },
  wrap: (document, pair) => (pair.value = document.createNode([pair.value])),
  unwrap: (_document, pair) => isSeq(pair.value) && (pair.value = pair.value.items[0] ?? plain("")),
  /** Lays another example over this one, so that rules and their fixes meet. */
  cross(document, _pair, choice) {
    const lay = (target, source) => {
      if (isSeq(target) && isSeq(source)) lay(target.items[0], source.items[0]);
      if (!isMap(target) || !isMap(source)) return;
      for (const pair of source.items) {
        if (target.has(pair.key.value)) lay(target.get(pair.key.value, true), pair.value);
        else target.items.push(pair);
      }
    };
    const kin = donors.filter((text) => text.includes(`kind: ${document.get("kind")}\n`));
    if (isMap(document.contents) && kin.length > 0) lay(document.contents, parse(pick(kin, choice)).contents);
  },
  /** Writes what is given twice once, and uses it through an alias or a merge key. */
  share(document, _pair, choice) {
    const pairs = pairsOf(document).filter(({ value }) => value && !(value instanceof Alias));
    const twins = pairs.flatMap((pair, index) =>
      pairs.slice(index + 1).flatMap((other) => (other.key.value === pair.key.value ? [[pair, other]] : [])),
    );
    const [first, second] = pick(twins, choice >> 1) ?? [];
    if (!first) return;
    const alias = new Alias((first.value.anchor ??= `shared${choice}`));
    if (choice % 2 === 0 && isMap(first.value) && isMap(second.value))
      second.value.items.splice(0, 1, new Pair(plain("<<"), alias));
    else second.value = alias;
  },
};

const KINDS = [...Object.keys(MUTATIONS), "value", "value", "value", "cross", "cross", "embedded"];
export const mutations = fc.array(fc.tuple(fc.constantFrom(...KINDS), anyIndex, anyIndex), { maxLength: 4 });

function mutateEmbedded(document, index, choice) {
  visit(document, (_key, node) => {
    if (!isScalar(node) || node.type !== "BLOCK_LITERAL") return;
    const inner = mutated(node.value, [[pick(Object.keys(MUTATIONS).slice(0, -2), choice), index, choice]]);
    if (inner) node.value = inner.toString({ lineWidth: 0 });
  });
}

/** Undefined where the text is not one valid document. */
export function mutated(text, steps) {
  const document = parse(text);
  if (document.errors.length > 0 || !isMap(document.contents)) return undefined;
  for (const [kind, index, choice] of steps) {
    const pair = pairAt(document, index);
    if (kind === "embedded") mutateEmbedded(document, index, choice);
    else if (pair) MUTATIONS[kind](document, pair, choice);
  }
  return document;
}

const SCRAPS = [..."\t\r\n \"'[]{}:-#&*!|>?,%@\\\0\u2028\ufeff", "---\n", "...\n", "{{- end }}", "*a", "<<: ", "😀"];
const IGNORE = "# ray-review-ignore schema/unknown-field";

/** Slips of the keyboard, which seldom leave valid YAML. */
export const slips = fc.array(fc.tuple(anyIndex, fc.nat(3), fc.constantFrom("", ...SCRAPS, IGNORE, `${IGNORE}: x\n`)), {
  minLength: 1,
  maxLength: 3,
});

export function withSlips(text, steps) {
  return steps.reduce((current, [index, length, scrap]) => {
    const at = index % (current.length + 1);
    return current.slice(0, at) + scrap + current.slice(at + length);
  }, text);
}
