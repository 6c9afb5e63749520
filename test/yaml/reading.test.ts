import { describe, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { applyLineEdits } from "../../src/data/place.js";
import { check } from "../../src/index.js";
import { splitDocuments } from "../../src/yaml/document.js";
import { manifest } from "../support/manifests.js";
import { BROKEN, job, renamed, SOUND, TEMPLATE } from "../support/review.js";

const run = (text, path = "ray.yaml") => check({ files: { [path]: text } });
/** Each finding as its rule and the text that it points at. */
async function found(text, path?) {
  const rows = text.replace(/^\ufeff/, "").split("\n");
  const { findings } = await run(text, path);
  return findings.map(
    ({ rule, line, column, endColumn }) => `${rule} ${rows[line - 1].slice(column - 1, endColumn - 1)}`,
  );
}

describe("an unquoted scalar", () => {
  const inText = (scalar) => job(`metadata:\n  key: ${scalar}`);

  test.each("y N yes No on OFF true False 1 -1 1.5 .5 1e3 0755 0o17 0x1F 0b11 1_000 +1".split(" "))(
    "%s is no string",
    async (scalar) => expect(await found(inText(scalar))).toEqual([`schema/wrong-type key: ${scalar}`]),
  );

  test.each([..."2024-01-01 2024-01-01T10:00:00Z 1:30 190:20:30.15 yEs 1.2.3 0x 1e =".split(" "), '"yes"', "!!str 1"])(
    "%s is a string",
    async (scalar) => expect(await found(inText(scalar))).toEqual([]),
  );

  test.each([
    ["0755", 493],
    ["089", 89],
    ["0x1F", 31],
    ["-0b11", -3],
    ["1_000", 1000],
    ["1e3", 1000],
    ["~", null],
    ["Null", null],
  ])("%s is %p to both parsers", (scalar, value) => {
    const [document] = splitDocuments(`key: ${scalar}\n`);
    expect([document.value, document.tree.value]).toEqual([{ key: value }, { key: value }]);
  });

  test("`no` does for a boolean", async () => expect(await found(job("suspend: no"))).toEqual([]));
});

describe("anchors", () => {
  test("a fault under an anchor is reported once, where it is written, with its uses", async () => {
    const text = manifest("head", "rayStartParams: {x: x}", "worker", "rayStartParams: {y: y}")
      .replace("{x: x}", "&params {num-cpus: 1}")
      .replace("{y: y}", "*params");
    const { findings } = await run(text);
    const lineWith = (part) => text.split("\n").findIndex((row) => row.includes(part)) + 1;
    expect(findings).toMatchObject([
      { rule: "schema/wrong-type", line: lineWith("&params"), related: [{ line: lineWith("*params") }] },
    ]);
  });

  test.each([
    ["a later key wins over a merged one", "<<: {a: 1, b: 1}\na: 2", { a: 2, b: 1 }],
    ["a later merge wins over a key", "a: 2\n<<: {a: 1}", { a: 1 }],
    ["the first of several merged maps wins", "<<: [{a: 1}, {a: 2, b: 2}]", { a: 1, b: 2 }],
    ["a quoted `<<` is a key", '"<<": {a: 1}', { "<<": { a: 1 } }],
    ["an alias takes the latest anchor", "a: &x 1\nb: &x 2\nc: *x", { a: 1, b: 2, c: 2 }],
  ])("%s", (_name, text, value) => expect(splitDocuments(text)[0].value).toEqual(value));

  test.each([
    ["metadata: *missing", "has no anchor"],
    ["metadata: &loop {a: *loop}", "inside its own anchor"],
    ["metadata: {<<: text}", "a merge key must be a map"],
  ])("%s cannot be read", async (yaml, cause) => {
    expect((await run(job(yaml))).findings).toMatchObject([
      { rule: "source/invalid-yaml", line: 8, message: expect.stringContaining(cause) },
    ]);
  });
});

describe("a file", () => {
  const STRAY = ["schema/unknown-field flavour: mild"];
  const item = (text) => `- ${text.trimEnd().replaceAll("\n", "\n  ")}\n`;

  test.each([
    ["several documents", `---\n# nothing\n---\n${renamed(SOUND, "other")}--- # next\n${BROKEN}...\n---\n`],
    ["a List", `apiVersion: v1\nkind: List\nitems:\n${item(renamed(SOUND, "other"))}${item(BROKEN)}`],
    ["CRLF", `${renamed(SOUND, "other")}---\n${BROKEN}`.replaceAll("\n", "\r\n")],
    ["a byte order mark", `\ufeff${BROKEN}`],
    ["no last newline", BROKEN.trimEnd()],
  ])("may have %s", async (_name, text) => expect(await found(text)).toEqual(STRAY));

  test.each([[0], [2], ["\t"]])("may be JSON, indented by %j", async (indent) => {
    expect(await found(JSON.stringify(parse(BROKEN), null, indent), "ray.json")).toEqual([
      expect.stringMatching(/^schema\/unknown-field "flavour": ?"mild"$/),
    ]);
  });

  test("is found by its content, but not in prose", async () => {
    expect(await found(BROKEN, "deploy/anything.yml")).toEqual(STRAY);
    expect(await found(BROKEN, "README.md")).toEqual([]);
  });

  test("with a key given twice gets a warning, and the last one wins", async () => {
    expect(await found(job("suspend: maybe\nsuspend: false"))).toEqual(["source/duplicate-key suspend"]);
    expect(await found(job("suspend: false\nsuspend: maybe"))).toContain("schema/wrong-type suspend: maybe");
  });

  test.each([
    ['a:\n  b: "one\ntwo"', "one two"],
    ['a:\n  b: "one  \n\ntwo"', "one\ntwo"],
    ['a:\n  b: "one\\\ntwo"', "onetwo"],
    ['a:\n  b: "one\\\\\ntwo"', "one\\ two"],
    ["a:\n  b: 'one\\\ntwo'", "one\\ two"],
    ["a:\n  b: [one, # first\ntwo\n three\n]", ["one", "two three"]],
    ["a:\n  b: 'it''\ns'", "it' s"],
  ])("may continue %j at any indentation", (text, b) => {
    expect(splitDocuments(text)[0].tree.value).toEqual({ a: { b } });
  });
});

test.each([
  [String.raw`a: "it\'s \'so\'"`, "it's 'so'"],
  [String.raw`a: "it\\'s \'"`, String.raw`it\'s '`],
  [String.raw`a: it\'s`, String.raw`it\'s`],
])("an apostrophe in %s is read as kubectl does", (text, a) => {
  expect(splitDocuments(text)[0].value).toEqual({ a });
});

describe("a tab on a line without content", () => {
  test.each([
    ["after a plain value", `${job()}\t\n`, `${job()}\n`, 8],
    ["at the indentation of a plain value's key", `${job()}  \t\n`, `${job()}\n`, 8],
    ["after a quoted value", `${job('jobId: "a"')}    \t\n`, `${job('jobId: "a"')}\n`, 9],
    ["after a comment", `${job("jobId: a # b")}    \t\n`, `${job("jobId: a # b")}\n`, 9],
    ["after a key", job().replace("spec:\n", "spec:\n    \t\n"), job().replace("spec:\n", "spec:\n\n"), 6],
    ["before a comment, and once more", `\t# a\n${job()}\t\n`, `# a\n${job()}\n`, 1],
  ])("%s is one error, with a fix", async (_name, text, fixed, line) => {
    const { findings, notChecked } = await run(text);
    expect(findings).toMatchObject([{ rule: "source/invalid-yaml", severity: "error", line, fix: { safe: true } }]);
    expect(applyLineEdits(text, findings[0].fix.edits)).toBe(fixed);
    expect(notChecked).toEqual([]);
  });

  test.each([
    ["further in than a plain value's key", `${job()}   \t\n`],
    ["in brackets", job("metadata: {a: b,\n\t\n  c: d}")],
    ["in a block of text", job("runtimeEnvYAML: |\n  pip: [a]\n  \t\n")],
    ["between comments", `# a\n\t\n\t# b\n${job()}`],
    ["in JSON", `\t\n${JSON.stringify(splitDocuments(job())[0].value)}\n\t\n`],
  ])("%s is accepted", async (_name, text) => {
    expect(await found(text)).not.toContainEqual(expect.stringContaining("source/invalid-yaml"));
  });
});

describe("broken YAML", () => {
  test.each([
    ["a tab", `${job()}\tsuspend: true\n`, 8],
    ["a second colon", job("jobId: a: b"), 8],
    ["a bad escape", job('jobId: "a\\q"'), 8],
    ["a list item that lost its indentation", job("metadata:\n  - # none\n- a: b"), 10],
  ])("with %s is an error on its line", async (_name, text, line) => {
    const { findings, notChecked } = await run(text);
    expect(findings).toMatchObject([{ rule: "source/invalid-yaml", severity: "error", line }]);
    expect(notChecked).toMatchObject([{ file: "ray.yaml", line }]);
  });

  test("hides no other document", async () => {
    expect((await run(`${job("jobId: [")}---\n${BROKEN}`)).findings.map(({ rule }) => rule)).toEqual([
      "source/invalid-yaml",
      "schema/unknown-field",
    ]);
  });

  test("is none of our business without Ray in its file", async () => {
    expect(await found("kind: Service\nspec: [\n")).toEqual([]);
    expect(await found(`kind: Service\nspec: [\n---\n${SOUND}`)).toEqual(["source/invalid-yaml "]);
  });

  test("in a block is reported on a line that holds something", async () => {
    const text = job("runtimeEnvYAML: |\n  pip:\n    - name: a\n\n     version: b\n      other: c");
    const [{ line }] = (await run(text)).findings;
    expect(text.split("\n")[line - 1].trim()).toBe("version: b");
  });
});

describe("a placeholder", () => {
  const inNamespace = (value) => BROKEN.replace("name: demo", `name: demo\n  namespace: ${value}`);
  const rulesIn = async (text) => (await run(text)).findings.map(({ rule }) => rule);

  test.each(["${X}", "$X", "<your-x>", "__X__", "{{ x }}", '"{{ .x }}"', "team-${X}", "NAMESPACE", "YOUR_NAMESPACE"])(
    "%s is unknown, and the rest is still checked",
    async (value) => expect(await rulesIn(inNamespace(value))).toEqual(["schema/unknown-field"]),
  );

  test.each(["PROD", "Namespace", "My_Namespace"])("is not just any capitals, as in %s", async (value) => {
    expect(await rulesIn(inNamespace(value))).toHaveLength(2);
  });

  test.each(["<path:kv/data/ray#team>", "<path:kv/data/ray#team#2 | base64decode>", "<team | base64decode>"])(
    "may be argocd-vault-plugin's %s",
    async (value) => expect(await rulesIn(inNamespace(value))).toEqual(["schema/unknown-field"]),
  );

  test("may be a bare IMAGE", async () => {
    expect(await found(SOUND.replaceAll("rayproject/ray:2.56.0", "RAY_IMAGE"))).toEqual([]);
  });

  test("may stand for a number, a map or a key", async () => {
    expect(await found(job("backoffLimit: ${RETRIES}\nmetadata: <your metadata>\n${EXTRA}: 1"))).toEqual([]);
  });

  test("that only a template engine can read is listed as not checked, and is no error", async () => {
    expect(await run(TEMPLATE)).toMatchObject({
      failed: false,
      findings: [{ rule: "source/not-checked", severity: "notice" }],
      notChecked: [{ file: "ray.yaml" }],
    });
  });
});

describe("a file that kubectl reads is read, and its fix keeps it so", () => {
  const [first, second] = [job(), renamed(job("entryPointNumCpus: 1"), "other")];
  const json = (text) => JSON.stringify(parse(text), null, 2);

  test.each([
    ["a byte order mark on a later document", `${first}---\n\ufeff${second}`],
    ["a comment straight after the separator", `${first}---# second\n${second}`],
    ["CR line ends", `${first}---\n${second}`.replaceAll("\n", "\r")],
    ["JSON objects in a row", `${json(first)}\n${json(second)}\n`],
  ])("%s", async (_name, text) => {
    const { checked, findings } = await run(text);
    expect(checked.map(({ name }) => name)).toEqual(["demo", "other"]);
    expect(findings.map(({ rule }) => rule)).toEqual(["schema/unknown-field"]);
    expect(applyLineEdits(text, findings[0].fix.edits)).toBe(text.replace("entryPoint", "entrypoint"));
  });
});

test("a quote that only the next line's closes is invalid YAML", async () => {
  const { findings } = await run(job('metadata:\n  a: "first\n  b: "second: third"'));
  expect(findings.map(({ rule }) => rule)).toEqual(["source/invalid-yaml"]);
});
