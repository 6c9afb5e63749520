// What the YAML specification or our parser allows, and the Go parser in kubectl, Helm and Kustomize does not.
import { isCollection, isPair, isScalar, type Scalar } from "yaml";
import { parseSyntax } from "./syntax.js";
import { type SyntaxNode, type SyntaxTree, YamlFault } from "./tree.js";

export interface Refusal {
  start: number;
  end: number;
  /** A clause that completes "invalid YAML:". */
  message: string;
  /** What to write instead, where that keeps the meaning. */
  replacement?: string;
}

const CONTROL = /[^\t\n\r -~\u0085\u00a0-\ufffd]/;
export const HIDDEN_LINE_BREAK = /[\u0085\u2028\u2029]/g;
const ESCAPE = /\\(?:u[dD][89a-fA-F]|[^])/g;
const BAD_ANCHOR = "an anchor's name may contain only letters, digits, `-` and `_`";

const codePoint = (character: string): string =>
  `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

export function controlCharacterIn(text: string): Refusal | undefined {
  const { index: start = 0, 0: found } = CONTROL.exec(text) ?? {};
  if (found === undefined) return undefined;
  const message =
    found === "\0"
      ? "it contains zero bytes, as when PowerShell's `>>` appends UTF-16 to a file; save the whole file as UTF-8"
      : `it contains the control character ${codePoint(found)}, which not even a comment may; remove it`;
  return { start, end: start + 1, message };
}

export function hiddenLineBreakIn(text: string, aliasLimit: number): Refusal | undefined {
  const start = text.search(HIDDEN_LINE_BREAK);
  if (start === -1 || !(parseSyntax(text.replace(HIDDEN_LINE_BREAK, "\n"), aliasLimit) instanceof YamlFault))
    return undefined;
  const message = `the invisible character ${codePoint(text.charAt(start))} ends the line here; remove it`;
  return { start, end: start + 1, message };
}

/** Whether a document that the quick parser read needs its syntax looked at. */
export const mayBeRefused = (text: string): boolean =>
  /:(?: :|[[{]|(?<=(?:[[{,]\s*|~|null):)|(?<=^ *:)(?:\s|$))/m.test(text) ||
  /\\(?:\/|u[dD])|[\t\u0085\u2028\u2029]/.test(text) ||
  (text.includes("?") && /[[{](?![\]}])/.test(text));

function inDoubleQuotes(text: string, [from, to]: Scalar.Parsed["range"]): Refusal[] {
  return [...text.slice(from, to).matchAll(ESCAPE)].flatMap(({ 0: escape, index }): Refusal[] => {
    const range = { start: from + index, end: from + index + escape.length };
    if (escape === "\\/") return [{ ...range, message: "`\\/` is an escape only in JSON; use `/`", replacement: "/" }];
    const message = "half of a surrogate pair is an escape only in JSON; write the character itself";
    return escape.length > 2 ? [{ ...range, message }] : [];
  });
}

function inScalar(text: string, tree: SyntaxTree, node: Scalar.Parsed, isInFlow: boolean): Refusal[] {
  const [start, end] = node.range;
  if (node.type === "QUOTE_DOUBLE") return inDoubleQuotes(text, node.range);
  if (node.type?.startsWith("BLOCK")) {
    const header = /^[|>][-+]?(?:[ \t].*)?\n[ \n]*\t/.exec(text.slice(start, end))?.[0];
    const message = "the first line of a block starts with a tab; use spaces";
    return header ? [{ start: start + header.length - 1, end: start + header.length, message }] : [];
  }
  const written = tree.textOf(node);
  if (!isInFlow || node.type !== "PLAIN" || /\$\{|\{\{/.test(written)) return [];
  if (/^:[[{]/.test(text.slice(end, end + 2)))
    return [{ start: end, end: end + 1, message: "a colon needs a space after it", replacement: ": " }];
  if (!/^:|\?/.test(written)) return [];
  const message = "inside brackets, a value that contains `?` or starts with `:` must be quoted";
  return [
    { start, end, message, replacement: text.slice(start, end) === written ? JSON.stringify(written) : undefined },
  ];
}

function runsOverLines(text: string, { range: [start, end] }: SyntaxNode): boolean {
  const toColon = /^[\s\u0085]*:/.exec(text.slice(end, end + 200))?.[0];
  const isExplicit = leadOf(text, start).startsWith("?");
  return toColon !== undefined && !isExplicit && /[\n\u0085\u2028\u2029]/.test(text.slice(start, end) + toColon);
}

export function refusalsIn(text: string, tree: SyntaxTree): Refusal[] {
  const found: Refusal[] = [];
  const at = ({ range: [start, end] }: SyntaxNode, message: string): void => void found.push({ start, end, message });
  const visit = (node: SyntaxNode | null, key: "key" | "value" | "item", isInFlow: boolean): void => {
    if (!node) return;
    if ("anchor" in node && /[^\w-]/.test(node.anchor ?? "")) at(node, BAD_ANCHOR);
    if (key === "item" && !isInFlow && /^- *\t/.test(leadOf(text, node.range[0])))
      at(node, "a tab follows the dash; use a space");
    if (isCollection(node)) {
      const isFlow = isInFlow || node.flow === true;
      for (const item of node.items) {
        if (isPair<SyntaxNode, SyntaxNode | null>(item)) {
          visit(item.key, "key", isFlow);
          visit(item.value, "value", isFlow);
        } else visit(item, "item", isFlow);
      }
    }
    if (!isScalar(node)) return;
    if (key === "key" && node.type === "PLAIN" && /^(?:|~|null|Null|NULL)$/.test(node.source))
      at(node, "a key is empty or null, which Kubernetes cannot store");
    if (key === "key" && runsOverLines(text, node)) at(node, "a key and its colon must be on one line");
    for (const refusal of inScalar(text, tree, node, isInFlow)) found.push(refusal);
  };
  visit(tree.root, "value", false);
  return found;
}

/** The white space before an offset on its line, with the character before that. */
function leadOf(text: string, offset: number): string {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return text.slice(Math.max(0, start - 1), offset);
}
