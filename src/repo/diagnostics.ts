import { MAX_FILE_BYTES } from "../data/limits.js";
import { type Place, type RelatedPlace, startOf } from "../data/place.js";
import type { Fix, Severity } from "../data/result.js";
import type { NamedRuleId } from "../data/rule-ids.js";
import { formatPath, type Path } from "../data/value.js";
import { code, counted } from "../data/words.js";
import { YamlDocument, type YamlError } from "../yaml/document.js";
import { LineIndex } from "../yaml/lines.js";
import { hasTemplateDirective, isPlaceholder, linesOutsideBlocks, withPlaceholdersFilled } from "./placeholders.js";
import type { Tree } from "./tree.js";
import type { YamlFile } from "./yaml-file.js";

export const IS_TEMPLATE = "it is a template that cannot be read as YAML until it is rendered";

/** A finding that a source reports itself. */
export interface SourceDiagnostic {
  /** One of the rules without hooks. */
  rule: NamedRuleId;
  severity?: Severity;
  /** Only server-side apply rejects it. `severity` applies where the apply mode is unknown. */
  onlyServerSide?: true;
  place: Place;
  message: string;
  /** Tells it from the rule's other findings in the target, and stays the same when lines move. */
  subject: string;
  /** What makes it a new finding when it changes. */
  offending?: string;
  related?: RelatedPlace[];
  fix?: Fix;
  /** Another file that gets the same finding. Only the changed one of the two is reported, or else the later. */
  twin?: string;
}

export interface Unchecked {
  place: Place;
  /** A clause: after "Not checked:", or with a `fault` the whole message. Without one, fingerprints depend on its words. */
  reason: string;
  /** It follows from a sound change, so it is no error where the base could be checked. */
  isExpected?: true;
  /** Set if the file itself is wrong: the rule of the error, and the offending text, which decides whether it is new. */
  fault?: { rule: NamedRuleId; offending: string; severity?: Severity; fix?: Fix };
  /** What was not read, where that is a part of a file. */
  text?: string;
  /**
   * What is named and not there. If the change removed any of `paths`, nothing else provides it, which is an error of `rule`.
   * With `isOptional`, it is otherwise only listed by the change that adds it.
   */
  missing?: { paths: string[]; rule: NamedRuleId; isOptional?: true };
  /** The program that this machine needs for it. */
  needs?: string;
}

export function tooLarge(tree: Tree, path: string): Unchecked {
  return {
    place: startOf(path),
    reason: `the file is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB`,
    fault: { rule: "source/over-limit", offending: tree.snapshot.files.get(path) ?? "" },
  };
}

export function invalidYaml(file: string, document: YamlDocument, { message, span, isLimit }: YamlError): Unchecked {
  return {
    place: { file, ...span },
    reason: isLimit ? message : `invalid YAML: ${message}`,
    text: document.text,
    fault: {
      rule: isLimit ? "source/over-limit" : "source/invalid-yaml",
      offending: document.text.replace(/^---.*\n/, ""),
    },
  };
}

/** @param lost Completes "the one …", for the key's first use. */
export function duplicateKey(path: Path, place: Place, lost: string, first?: Place): SourceDiagnostic {
  return {
    rule: "source/duplicate-key",
    place,
    subject: formatPath(path.filter((key) => typeof key === "string")),
    message: `${code(String(path.at(-1)))} is set twice. The last value is used and the one ${lost} is ignored. Strict clients reject the file. Remove one of them.`,
    related: first ? [{ ...first, message: "Also set here" }] : [],
  };
}

export function duplicateKeys(file: string, document: YamlDocument): SourceDiagnostic[] {
  return document.duplicates.map(({ path, first, last }) =>
    duplicateKey(path, { file, ...last }, `on line ${first.line}`, { file, ...first }),
  );
}

export function tabDiagnostics(file: string, { leadingTabs: tabs }: YamlDocument): SourceDiagnostic[] {
  const [first] = tabs;
  if (!first) return [];
  const others = tabs.length > 1 ? ` (and ${counted(tabs.length - 1, "more line")} below)` : "";
  const edits = tabs.map(({ span: { line }, fixed }) => ({ file, line, endLine: line, lines: [fixed] }));
  return [
    {
      rule: "source/invalid-yaml",
      place: { file, ...first.span },
      subject: "tab",
      message: `This line starts with a tab${others}. kubectl rejects this even on a blank line or a comment, so the apply fails. Remove the tab.`,
      fix: { title: "Remove the tab", safe: true, edits },
    },
  ];
}

/** Whether filling in its placeholders may make it YAML. */
function isTemplateText({ text, linesAbove }: YamlDocument, { span }: YamlError): boolean {
  if (hasTemplateDirective(text)) return true;
  const index = span.line - linesAbove - 1;
  const faulty = linesOutsideBlocks(text)[index] ?? "";
  if (!isPlaceholder(faulty, true)) return false;
  if (/\{%|^[ \t-]*\{\{/.test(faulty)) return true;
  const filled = text.split("\n").with(index, withPlaceholdersFilled(faulty)).join("\n");
  return (new YamlDocument(filled, linesAbove).error?.span.line ?? Infinity) > span.line;
}

/** Why a document cannot be read: it is broken, or it is a template. Undefined where it can. */
export function faultOf(file: string, document: YamlDocument, isTemplate = false): Unchecked | undefined {
  const { error, text } = document;
  if (!error) return undefined;
  if (error.isLimit) return invalidYaml(file, document, error);
  if (isTemplate || isTemplateText(document, error))
    return { place: { file, ...error.span }, reason: IS_TEMPLATE, text };
  // The parser's own complaint follows from a character that cannot be seen.
  return invalidYaml(file, document, { ...error, ...(document.refusals[0] ?? noBreakSpaceAt(document, error)) });
}

function noBreakSpaceAt({ text, linesAbove }: YamlDocument, { span }: YamlError): Partial<YamlError> {
  const lines = text.split("\n").slice(Math.max(0, span.line - linesAbove - 2), span.line - linesAbove + 1);
  return lines.some((line) => /(?:^ *|[:-])\u00a0/.test(line))
    ? { message: "a no-break space (U+00A0) stands where a space is needed; replace it" }
    : {};
}

export function validYamlFix(file: string, line: number, fixed: string | undefined): Fix | undefined {
  if (fixed === undefined) return undefined;
  return { title: "Write it as valid YAML", safe: true, edits: [{ file, line, endLine: line, lines: [fixed] }] };
}

/** As `faultOf`, with what only the tools' own parser rejects. */
export function refusalOf(file: string, document: YamlDocument): Unchecked | undefined {
  const fault = faultOf(file, document);
  if (fault) return fault;
  const tabs = document.leadingTabs.map((tab) => ({ ...tab, message: "this line starts with a tab; remove it" }));
  const [first] = [...document.refusals, ...tabs];
  if (!first) return undefined;
  const { line } = first.span;
  return {
    ...invalidYaml(file, document, { ...first, isLimit: false }),
    fault: {
      rule: "source/invalid-yaml",
      offending: document.text.split("\n")[line - document.linesAbove - 1] ?? "",
      fix: validYamlFix(file, line, first.fixed),
    },
  };
}

/** Helm and Kustomize reject the bytes that kubectl replaces. */
export function encodingFaultOf({ path, text, isGarbled }: YamlFile): Unchecked | undefined {
  if (!isGarbled) return undefined;
  const span = new LineIndex(text).span(text.indexOf("\ufffd"), text.indexOf("\ufffd") + 1);
  return {
    place: { file: path, ...span },
    reason: "invalid YAML: a character here is not UTF-8, which not even a comment may be; save the file as UTF-8",
    fault: { rule: "source/invalid-yaml", offending: "encoding" },
  };
}

/** Why Helm or Kustomize cannot read a file of which they read one document, such as values or a kustomization. */
export function fileFaultOf(file: YamlFile): Unchecked | undefined {
  const document = file.first ?? file.documents[0];
  return (document && refusalOf(file.path, document)) ?? encodingFaultOf(file);
}
