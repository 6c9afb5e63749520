import { describe, expect, test } from "@jest/globals";
import { structuredPatch } from "diff";
import fc from "fast-check";
import { redact } from "../../src/data/secrets.js";
import { parseIgnores } from "../../src/engine/suppress/inline-ignores.js";
import { Diff } from "../../src/github/diff.js";
import { readMarker, writeMarker } from "../../src/github/markers.js";
import { Evaluator } from "../../src/model/formats/cel/evaluator.js";
import { readSchedule, repairSchedule, splitTimeZone } from "../../src/model/formats/cron.js";
import { parseGoDuration, repairGoDuration } from "../../src/model/formats/go-duration.js";
import { readScript } from "../../src/model/formats/shell.js";
import { parseQuantity, repairQuantity } from "../../src/model/kubernetes/quantity.js";
import { hasTemplateDirective, isPlaceholder } from "../../src/repo/placeholders.js";
import { traitsOf } from "../../src/sources/index.js";
import { parseHcl } from "../../src/sources/terraform/syntax.js";
import { assign, parseAssignedValue, parseValuePath } from "../../src/sources/values/assignments.js";
import { joinLines, maskTemplates } from "../../src/yaml/masks.js";
import { resolvePlainScalar } from "../../src/yaml/scalars.js";
import { growsLinearly } from "../support/timing.js";
import { holds, TIMEOUT } from "./runs.js";

const words = (text) => [...text.split(" "), " ", "\n"];
const diffOf = (patch) => new Diff([{ filename: "f", status: "modified", patch }]);

/** Each parser's tokens, and a function that runs it and checks what must hold for any text. */
const PARSERS = {
  cron: [
    words("* ? 0 5 60 , - / */ JAN mon @every @daily 1h TZ= CRON_TZ=UTC L # constructor"),
    (text) => {
      readSchedule(splitTimeZone(text).times);
      const repaired = repairSchedule(text);
      if (repaired !== undefined) expect(readSchedule(repaired)).not.toHaveProperty("fault");
    },
  ],
  "Go duration": [
    words("0 1 99999999999 . - + h m s ms µs d min hours e constructor"),
    (text) => {
      expect(parseGoDuration(text)).not.toBeNaN();
      const repaired = repairGoDuration(text);
      if (repaired !== undefined) expect(parseGoDuration(repaired)).toBeDefined();
    },
  ],
  quantity: [
    words("0 1 99999999999 . - + e E m Gi GB k cores"),
    (text) => {
      parseQuantity(text);
      const repaired = repairQuantity(text);
      if (repaired !== undefined) expect(parseQuantity(repaired)).toBeDefined();
    },
  ],
  "shell words": [words("a A=1 ' \" \\ ` $ $A ${ $( ( ) { } ; && | & # < > << 2>&1 \\\n"), readScript],
  CEL: [
    words("self . a has( size( ( ) [ ] , ! == < in && || ? : 1 'a' ' \" true __proto__"),
    (text) => new Evaluator().compile(text, ["self"]).evaluate?.({ self: { value: { a: { a: [1, "a"] } } } }),
  ],
  Terraform: [words('a a= = " ${ %{ $${ { } [ ] ( ) f( , . ? : # // /* */ <<E\n <<-E\n \nE\n \\ 1 - ! for'), parseHcl],
  placeholders: [
    words("{{ }} {% %} %{ ${ $( $ } < > __ %% #{ #@ A a \t"),
    (text) => {
      isPlaceholder(text);
      hasTemplateDirective(text);
      expect(maskTemplates(text).length).toBe(text.length);
    },
  ],
  "helm --set": [
    words("a . \\ \\. [ ] [0] [1000] 1 { } , null __proto__ constructor prototype length"),
    (text) => {
      assign({}, parseValuePath(text) ?? [], parseAssignedValue(text));
      expect(Object.keys(Object.prototype)).toEqual([]);
    },
  ],
  "comment markers": [[...words("<!-- --> a.b.c fixed"), "<!-- ray-review:1 ", "<!-- ray-review:"], readMarker],
  "inline ignores": [
    [...words("# a/b , : - a:"), "# ray-review-ignore ", "# ray-review-ignore a/b: c\n"],
    (text) => parseIgnores("f", text),
  ],
  "unified diff": [
    [
      ...words("@@ + - \\ a \r \t"),
      "@@ -1,2 +1,2 @@\n",
      "@@ -1 +99999999999,0 @@\n",
      "--- a\n",
      "+a\n",
      "Index: ",
      "diff ",
    ],
    (text) => diffOf(text).isChanged({ file: "f", line: 1 }),
  ],
  "YAML scalars": [words("0 1 0x 0o _ . e - + f"), resolvePlainScalar],
  "YAML line joining": [
    words("[ ] { } \" ' \\ # , a"),
    (text) => expect((joinLines(text, 0) ?? text).length).toBe(text.length),
  ],
  redaction: [words("token a = : -- \" ' :// @ name: value: hf_"), (text) => redact(text, text)],
  "file traits": [
    words('kind : - " Ray Pod ray.io/ apiVersion yunikorn head: values {'),
    (text) => traitsOf("f.yaml", text),
  ],
};

describe.each(Object.entries(PARSERS))("%s", (_name, [tokens, run]) => {
  const token = fc.constantFrom(...tokens);
  const phrase = (maxLength, minLength = 0) =>
    fc.array(token, { minLength, maxLength, size: "max" }).map((parts) => parts.join(""));

  test(
    "takes any text",
    () => {
      const texts = fc.oneof(phrase(5), phrase(12), phrase(40), fc.string({ unit: "binary" }));
      holds(
        fc.property(texts, (text) => void run(text)),
        3,
      );
    },
    TIMEOUT,
  );

  test(
    "takes linear time on a repeated phrase",
    async () => {
      const isLinear = (start, unit, end) =>
        growsLinearly((size) => () => run(start + unit.repeat(size / unit.length) + end), 8000);
      for (const unit of tokens) expect([unit, await isLinear("", unit, "!")]).toEqual([unit, true]);
      await holds(fc.asyncProperty(phrase(2), phrase(3, 1), phrase(1), isLinear), 0.1);
    },
    TIMEOUT,
  );
});

test("a marker is read back as it was written, whatever stands before it", () => {
  const markers = fc.record({
    keys: fc.array(fc.stringMatching(/^[a-f\d]{4}\.[a-f\d]{2}\.[a-f\d]{2}$/)),
    fixed: fc.boolean(),
    resolved: fc.boolean(),
  });
  const texts = fc.oneof(fc.string(), markers.map(writeMarker));
  holds(
    fc.property(texts, markers, (text, marker) => {
      expect(readMarker(`${text}\n${writeMarker(marker)}`)).toEqual({ ...marker, text: text.trimEnd() });
    }),
  );
});

test("a diff gives the head's own lines, and knows those that were added", () => {
  const rows = fc.array(fc.constantFrom("a", "b", "", "-- a", "++ b", "@@ -1 +1 @@", "\\ c"), { maxLength: 20 });
  holds(
    fc.property(rows, rows, (before, after) => {
      const textOf = (lines) => lines.map((line) => `${line}\n`).join("");
      const { hunks } = structuredPatch("f", "f", textOf(before), textOf(after));
      const headerOf = (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`;
      const diff = diffOf(hunks.flatMap((hunk) => [headerOf(hunk), ...hunk.lines]).join("\n"));
      for (const [index, text] of after.entries()) {
        const range = { file: "f", line: index + 1, endLine: index + 1 };
        expect(diff.linesIn(range) ?? [text]).toEqual([text]);
        if (!before.includes(text)) expect(diff.isChanged(range)).toBe(true);
      }
    }),
  );
});
