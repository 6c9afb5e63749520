import { type Document, isCollection, isScalar, parseDocument, visit, type YAMLError } from "yaml";
import { MAX_MARKS_IN_A_DOCUMENT, MAX_NESTING } from "../data/limits.js";
import { hasTemplateExpression, joinLines, maskEscapedQuotes, maskTemplates } from "./masks.js";
import { SyntaxTree, YamlFault } from "./tree.js";

const MAX_REPAIRED_BYTES = 4 * 1024 * 1024;
const CLOSERS: Record<string, string> = { "[": "]", "{": "}", '"': '"', "'": "'" };
const DEEP_NESTING = new RegExp(String.raw`(?:[[{] *){${MAX_NESTING + 1}}|^ *(?:[-?] +){${MAX_NESTING + 1}}`, "m");

const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "a tab is used as indentation; use spaces",
  BAD_INDENT: "the indentation doesn't match the lines around it, or a bracket is not closed",
  BLOCK_AS_IMPLICIT_KEY:
    "a value continues into another key; check the indentation here and below, or quote a value that contains a colon",
  MULTILINE_IMPLICIT_KEY: "a key spans several lines; a colon is missing, or the indentation is wrong",
  BAD_DQ_ESCAPE: "an escape sequence in double quotes is invalid; double the backslash, or use single quotes",
  BAD_SCALAR_START: "an unquoted value starts with a reserved character; quote it",
  MISSING_CHAR: "a quote, bracket, comma, colon or dash is missing",
};

/** kubectl reads past these. */
function isTolerated(error: YAMLError): boolean {
  return error.code === "MULTIPLE_DOCS" || (error.code === "MISSING_CHAR" && error.message.startsWith("Comments"));
}

function firstUnclosed(document: Document.Parsed, text: string): number | undefined {
  let start: number | undefined;
  visit(document, (_key, node) => {
    if (!(isCollection(node) ? node.flow : isScalar(node) && node.type?.startsWith("QUOTE"))) return undefined;
    const [from, to] = (isCollection(node) || isScalar(node) ? node.range : undefined) ?? [0, 0];
    const closer = CLOSERS[text.charAt(from)];
    const source = text.slice(from, to).trimEnd();
    if (!closer || (source.length > 1 && source.endsWith(closer) && joinLines(source, 0) !== undefined))
      return visit.SKIP;
    start = from;
    return visit.BREAK;
  });
  return start;
}

function toFault(error: YAMLError): YamlFault {
  if (error.code === "RESOURCE_EXHAUSTION") return YamlFault.tooDeep(error.pos[0]);
  // The parser's own wording can quote the file, which may hold secrets.
  return new YamlFault(
    CAUSES[error.code] ?? "this text is unexpected here; check the indentation and the quoting",
    error.pos[0],
  );
}

/** The parser makes an Error of each fault, and their stack traces would be most of its time on a file full of them. */
function parse(text: string): Document.Parsed {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false, logLevel: "silent" });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The parser takes about a kilobyte of memory for each mark, which a file within the size limit can be full of. */
export function hasTooManyMarks(text: string): boolean {
  if (text.length <= MAX_MARKS_IN_A_DOCUMENT) return false;
  const mark = /[,[\]{}]|[-:?](?=\s)|^[ \t]*#/gm;
  let count = 0;
  while (count <= MAX_MARKS_IN_A_DOCUMENT && mark.test(text)) count++;
  return count > MAX_MARKS_IN_A_DOCUMENT;
}

function parseLeniently(original: string, masked: boolean, aliasLimit: number): SyntaxTree | YamlFault {
  let text = masked ? maskTemplates(original) : original;
  let firstFault: YamlFault | undefined;
  for (let parsedBytes = 0; ; parsedBytes += text.length) {
    const document = parse(text);
    const error = document.errors.find((candidate) => !isTolerated(candidate));
    if (!error) return SyntaxTree.read(document.contents, text !== original, aliasLimit);
    const badEscapes = document.errors.filter(({ code }) => code === "BAD_DQ_ESCAPE").map(({ pos }) => pos[0]);
    const unescaped = maskEscapedQuotes(text, badEscapes);
    if (unescaped !== text) {
      text = unescaped;
      continue;
    }
    firstFault ??= toFault(error);
    const start = firstFault.isLimit || parsedBytes > MAX_REPAIRED_BYTES ? undefined : firstUnclosed(document, text);
    const joined = start === undefined ? undefined : joinLines(text, start);
    if (joined === undefined || joined === text) return firstFault;
    text = joined;
  }
}

/** Parses one document, accepting what kubectl accepts. Template expressions count as text where they would break it. */
export function parseSyntax(text: string, aliasLimit: number): SyntaxTree | YamlFault {
  const tooDeep = text.search(DEEP_NESTING);
  if (tooDeep !== -1) return YamlFault.tooDeep(tooDeep);
  if (hasTooManyMarks(text))
    return new YamlFault(
      `a document is over the limit of ${MAX_MARKS_IN_A_DOCUMENT} keys, items, brackets and comments`,
      0,
      true,
    );
  try {
    const plain = parseLeniently(text, false, aliasLimit);
    return plain instanceof YamlFault && !plain.isLimit && hasTemplateExpression(text)
      ? parseLeniently(text, true, aliasLimit)
      : plain;
  } catch (error) {
    if (error instanceof RangeError) return YamlFault.tooDeep(0);
    throw error;
  }
}
