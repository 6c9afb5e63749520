import { isDeepStrictEqual } from "node:util";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { overlap } from "../../src/data/place.js";
import { check } from "../../src/index.js";
import { splitDocuments } from "../../src/yaml/document.js";
import { applyFix, SETTINGS } from "../support/harness.js";
import { EXAMPLES, mutated, mutations, slips, withSlips } from "./mutations.js";
import { holds, TIMEOUT } from "./runs.js";
import { anyIndex, pick, PLAIN_STYLE, styles, write } from "./styles.js";

const MAX_FIXES = 60;
const VERSIONS = [undefined, undefined, undefined, "1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6", "1.7", "2.0"];

const cases = fc.record({
  example: fc.noBias(fc.constantFrom(...EXAMPLES.keys())),
  file: anyIndex,
  steps: mutations,
  style: styles,
  withBase: fc.boolean(),
  version: fc.constantFrom(...VERSIONS),
});

function inputOf({ example, file, steps, style, withBase, version }, spoil = (text) => text) {
  const { files, base } = EXAMPLES.get(example);
  const path = "ray.yaml" in files && file % 5 > 0 ? "ray.yaml" : pick(Object.keys(files), file);
  const document = mutated(files[path], steps);
  const settings = version && { [SETTINGS]: `kuberay: {version: "${version}"}\n` };
  return {
    path,
    files: { ...settings, ...files, [path]: spoil(document ? write(document, style) : files[path]) },
    base: withBase ? { ...settings, ...base } : undefined,
  };
}

/** Adds the file to a failure, since the case alone doesn't show it. */
const showing =
  (makeInput, body) =>
  async (...values) => {
    const input = makeInput(...values);
    try {
      await body(input, ...values);
    } catch (error) {
      throw new Error(`${error.stack}\n\n${input.path}:\n${input.files[input.path]}`, { cause: error });
    }
  };

const rowsOf = (text) => text.split(/(?<=\n)/);

function isInside(files, { file, line, column = 1, endLine = line, endColumn = column }) {
  const widths = rowsOf(files[file] ?? "").map((row) => row.replace(/\r?\n$/, "").length);
  const exists = (row, at) => Number.isInteger(at) && at >= 1 && at <= widths[row - 1] + 1;
  const isForward = line < endLine || (line === endLine && column <= endColumn);
  return file in files && exists(line, column) && exists(endLine, endColumn) && isForward;
}

function expectPlacesInside(files, { findings, notChecked, versions, addedIgnores }) {
  const places = [
    ...findings.flatMap((finding) => [finding, ...finding.related, finding.cause ?? []].flat()),
    ...findings.flatMap(({ fix, jointFix }) => [...(fix?.edits ?? []), ...(jointFix?.edits ?? [])]),
    ...versions.flatMap(({ place }) => place ?? []),
    ...notChecked,
    ...addedIgnores,
  ];
  expect(places.filter((place) => !isInside(files, place))).toEqual([]);
}

function expectOtherLinesKept(before, after, { edits }) {
  for (const [file, text] of Object.entries(before)) {
    const [rows, fixed] = [rowsOf(text), rowsOf(after[file])];
    let [read, written] = [0, 0];
    for (const { line, endLine, lines } of edits.filter((edit) => edit.file === file).sort((a, b) => a.line - b.line)) {
      expect(line).toBeGreaterThan(read);
      expect(fixed.slice(written, written + line - 1 - read)).toEqual(rows.slice(read, line - 1));
      [read, written] = [endLine, written + line - 1 - read + lines.length];
    }
    expect(fixed.slice(written)).toEqual(rows.slice(read));
    if (text.includes("\r\n") && !/(?<!\r)\n/.test(text)) expect(after[file]).not.toMatch(/(?<!\r)\n/);
  }
}

async function expectSound(input) {
  const seen = new Set();
  for (let { files } = input; ;) {
    const result = await check({ files, base: input.base });
    expectPlacesInside(files, result);
    const { fix, rule } = result.findings.find((finding) => finding.fix) ?? {};
    if (!fix) return;
    const fixed = applyFix(files, fix);
    expectOtherLinesKept(files, fixed, fix);
    const state = JSON.stringify(fixed);
    if (seen.has(state) || seen.size > MAX_FIXES) throw new Error(`The fixes don't converge, at ${rule}`);
    seen.add(state);
    files = fixed;
  }
}

test(
  "on mutated manifests, places lie in their files, and fixes converge and keep the other lines",
  () =>
    holds(
      fc.asyncProperty(
        cases,
        showing((item) => inputOf(item), expectSound),
      ),
    ),
  TIMEOUT,
);

test(
  "the same holds after slips of the keyboard",
  () => {
    const spoilt = (item, steps) => inputOf(item, (text) => withSlips(text, steps));
    return holds(fc.asyncProperty(cases, slips, showing(spoilt, expectSound)));
  },
  TIMEOUT,
);

/** Commits a choice of the suggestions in one batch, which takes one for each line. */
async function expectBatchValid({ files, base }, _item, choices) {
  const { findings } = await check({ files, base });
  const edits = [];
  for (const [index, { fix, jointFix = fix, comment }] of findings.entries()) {
    const isFree = jointFix?.edits.every((edit) => !edits.some((taken) => overlap(edit, taken)));
    if (comment && isFree && choices[index % choices.length]) edits.push(...jointFix.edits);
  }
  const faultsOf = (text) => splitDocuments(text).flatMap(({ error, duplicates }) => error ?? duplicates).length;
  for (const [file, text] of Object.entries(applyFix(files, { edits })))
    expect(faultsOf(text)).toBeLessThanOrEqual(faultsOf(files[file]));
}

test(
  "any set of suggestions leaves valid YAML",
  () =>
    holds(
      fc.asyncProperty(
        cases,
        fc.array(fc.constantFrom(true, true, false), { minLength: 1, maxLength: 6 }),
        showing((item) => inputOf(item), expectBatchValid),
      ),
    ),
  TIMEOUT,
);

const valuesOf = (text) => splitDocuments(text).flatMap(({ value }) => (value === null ? [] : [value]));

async function expectStyleIgnored({ path, files, base }, item) {
  const plain = inputOf({ ...item, style: PLAIN_STYLE }).files;
  const values = valuesOf(plain[path]);
  if (values.includes(undefined) || !isDeepStrictEqual(values, valuesOf(files[path]))) return;
  const outcomesOf = async (tree) => {
    const { findings } = await check({ files: tree, base });
    // Two findings on one shared line are merged, and what shares a line is a matter of style.
    const own = findings.filter(({ field }) => field !== undefined);
    return new Map(
      own.map(({ rule, severity, field, introduced, fix }) => [
        `${rule} ${severity} ${field} ${introduced}`,
        fix && valuesOf(applyFix(tree, fix)[path]),
      ]),
    );
  };
  const [expected, found] = [await outcomesOf(plain), await outcomesOf(files)];
  const rulesOf = (outcomes) => [...new Set([...outcomes.keys()].map((key) => key.split(" ", 2).join(" ")))].sort();
  expect(rulesOf(found)).toEqual(rulesOf(expected));
  for (const [key, fixed] of found)
    if (fixed && expected.get(key)) expect([key, fixed]).toEqual([key, expected.get(key)]);
}

test(
  "style changes neither the findings nor the value that a fix gives",
  () =>
    holds(
      fc.asyncProperty(
        cases,
        showing((item) => inputOf(item), expectStyleIgnored),
      ),
    ),
  TIMEOUT,
);
