import { MAX_FILE_BYTES } from "../data/limits.js";
import { type Place, type RelatedPlace, startOf } from "../data/place.js";
import type { Fix, Severity } from "../data/result.js";
import type { NamedRuleId } from "../data/rule-ids.js";
import { formatPath, type Path } from "../data/value.js";
import { code, counted } from "../data/words.js";
import type { YamlDocument, YamlError } from "../yaml/document.js";
import { hasTemplateDirective, isPlaceholder } from "./placeholders.js";
import type { Tree } from "./tree.js";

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
}

export interface Unchecked {
  place: Place;
  /** A clause: after "Not checked:", or with a `fault` the whole message. Without one, fingerprints depend on its words. */
  reason: string;
  /** It follows from a sound change, so it is no error where the base could be checked. */
  isExpected?: true;
  /** Set if the file itself is wrong: the rule of the error, and the offending text, which decides whether it is new. */
  fault?: { rule: NamedRuleId; offending: string };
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

/** Why a document cannot be read: it is broken, or it is a template. Undefined where it can. */
export function faultOf(file: string, document: YamlDocument, isTemplate = false): Unchecked | undefined {
  const { error, text, linesAbove } = document;
  if (!error) return undefined;
  const faultyLine = text.split("\n")[error.span.line - linesAbove - 1] ?? "";
  if (error.isLimit || !(isTemplate || hasTemplateDirective(text) || isPlaceholder(faultyLine, true)))
    return invalidYaml(file, document, error);
  return {
    place: { file, ...error.span },
    reason: "it is a template that cannot be read as YAML until it is rendered",
  };
}
