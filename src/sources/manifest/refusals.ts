// What keeps kubectl from applying a file as its author reads it, although our parser gives a value.
import type { Place } from "../../data/place.js";
import { childOf, isMap, type Value } from "../../data/value.js";
import { type SourceDiagnostic, type Unchecked, validYamlFix } from "../../repo/diagnostics.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { YamlFile } from "../../repo/yaml-file.js";
import type { YamlDocument } from "../../yaml/document.js";
import { LineIndex } from "../../yaml/lines.js";
import { objectsIn, RAY_MANIFEST_LINE } from "../objects.js";

const SEPARATOR_WITH_CONTENT = /^---(?![^\S\n]*(?:#|$)).*/m;
const DIRECTIVE = /^%(?:YAML|TAG) .*/m;

function placeOf({ path: file }: YamlFile, { text, linesAbove }: YamlDocument, start: number): Place {
  const span = new LineIndex(text).span(start, Infinity);
  return { file, ...span, line: span.line + linesAbove, endLine: span.endLine + linesAbove };
}

/** kubectl reads a file as JSON if it starts as JSON and is valid. */
function isReadAsJson(file: YamlFile, { text }: YamlDocument): boolean {
  if (!/^\s*\{/.test(file.text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function parserRefusals(file: YamlFile, document: YamlDocument): SourceDiagnostic[] {
  if (isReadAsJson(file, document)) return [];
  return document.refusals.map(({ span, message, fixed }) => ({
    rule: "source/invalid-yaml",
    place: { file: file.path, ...span },
    subject: message,
    message: `Invalid YAML: ${message}.`,
    fix: validYamlFix(file.path, span.line, fixed),
  }));
}

/** kubectl cuts a file at each `---` before it parses anything. */
export function separatorRefusals(file: YamlFile, document: YamlDocument): SourceDiagnostic[] {
  const reasons = [
    [SEPARATOR_WITH_CONTENT, "only a comment may follow `---` on its line; move the rest to the next line"],
    [DIRECTIVE, "kubectl cannot read a directive such as `%YAML`; remove the line"],
  ] as const;
  return reasons.flatMap(([pattern, reason]) => {
    const start = document.text.search(pattern);
    if (start === -1) return [];
    const message = `Invalid YAML: ${reason}.`;
    return { rule: "source/invalid-yaml", place: placeOf(file, document, start), subject: reason, message };
  });
}

/** Two objects in one document: the later one's keys replace the earlier one's. */
export function missingSeparator({ path: file }: YamlFile, document: YamlDocument): Unchecked | undefined {
  const repeated = document.duplicates.filter(({ path }) => path.length === 1);
  const has = (key: string): boolean => repeated.some(({ path }) => path[0] === key);
  const [first] = repeated;
  if (!first || !has("kind") || !has("metadata") || !RAY_MANIFEST_LINE.test(document.text)) return undefined;
  const { line, column } = first.last;
  const written = document.text.split("\n")[line - document.linesAbove - 1] ?? "";
  const edits = [{ file, line, endLine: line, lines: ["---", written] }];
  return {
    place: { file, ...first.last },
    reason:
      "a second object starts here without `---`, so its keys replace those of the object above, which is never applied. Add `---` before this line",
    text: document.text,
    fault: {
      rule: "source/missing-separator",
      offending: "",
      fix: column === 1 ? { title: "Add `---`", safe: true, edits } : undefined,
    },
  };
}

const unapplied = (place: Place, text: string, reason: string): Unchecked => ({
  place,
  reason,
  text,
  fault: { rule: "source/not-an-object", offending: reason.slice(0, 20) },
});

/** The Ray resources that stand where kubectl doesn't look for an object. */
export function hiddenResources(file: YamlFile, document: YamlDocument): Unchecked[] {
  const { text, value } = document;
  const end = text.includes("\n...") ? text.search(/^\.\.\.(?:\s|$)/m) : -1;
  if (end !== -1 && RAY_MANIFEST_LINE.test(text.slice(end))) {
    const reason = "`...` ends the document, and kubectl ignores the Ray resource after it. Use `---`";
    return [unapplied(placeOf(file, document, end), text, reason)];
  }
  if (!Array.isArray(value) || !value.some((item) => objectsIn(item).length > 0)) return [];
  const reason =
    "kubectl cannot apply a bare list of resources. Put them under `items` of a `kind: List`, or into separate documents";
  return [unapplied(file.place(document, []), text, reason)];
}

const isObject = (value: Value): boolean => isMap(value) && "kind" in value && "apiVersion" in value;

/** For a document among manifests, such as the second half of one that a stray `---` has cut in two. */
export function notAnObject(file: YamlFile, document: YamlDocument): Unchecked | undefined {
  const { value = null, text } = document;
  const metadata = childOf(value, "metadata");
  if (isObject(value) && (Array.isArray(metadata) || (typeof metadata === "string" && !isPlaceholder(metadata))))
    return unapplied(
      file.place(document, ["metadata"]),
      text,
      "`metadata` is not a map, so kubectl rejects this object. Check its colons and dashes",
    );
  if (value === null || isObject(value)) return undefined;
  const reason =
    "this document lacks `apiVersion` or `kind`, so kubectl rejects it. Add them, or remove the `---` above it if it belongs to the object before";
  return unapplied(file.place(document, []), text, reason);
}
