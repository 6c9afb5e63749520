// Rewrites of a Go template's text. None of them moves a line.
import { countNewlines } from "../../yaml/lines.js";

interface Part {
  text: string;
  isAction: boolean;
}

const INSIDE_ACTION = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|\}\}/g;
const PRINTS_NOTHING = /^\{\{-?\s*(?:\/\*|(?:if|else|end|range|with|define|block|break|continue)\b|\$\w*\s*:?=)/;
const KEYWORD = /^\{\{-?\s*(if|range|with|define|block|end)\b/;
const VALUES_PATH = /\.Values((?:\.\w+)+)/g;

function endOfAction(text: string, start: number): number {
  const isComment = /^\{\{-?\s*\/\*/.test(text.slice(start, start + 20));
  const from = isComment ? text.indexOf("*/", start) : start + 2;
  if (from === -1) return text.length;
  INSIDE_ACTION.lastIndex = from;
  for (let match; (match = INSIDE_ACTION.exec(text));) if (match[0] === "}}") return INSIDE_ACTION.lastIndex;
  return text.length;
}

export function* templateParts(text: string): Generator<Part> {
  for (let at = 0; at < text.length;) {
    const isAction = text.startsWith("{{", at);
    const next = isAction ? endOfAction(text, at) : text.indexOf("{{", at);
    const end = next === -1 ? text.length : next;
    yield { text: text.slice(at, end), isAction };
    at = end;
  }
}

function mapActions(text: string, map: (action: string) => string): string {
  return Array.from(templateParts(text), (piece) => (piece.isAction ? map(piece.text) : piece.text)).join("");
}

/** Makes `required` give `filler` for a missing value, where it would end the rendering. */
export function withoutRequired(text: string, filler: string): string {
  if (!text.includes("required")) return text;
  // `and` gives its last argument, so the message may stay where it is, whatever its form.
  const message = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|\((?:[^()"]|"[^"\n]*"|\([^()]*\))*\)|\$\w+/.source;
  const call = new RegExp(String.raw`(?<=[{(|=\s-])required(\s+(?:${message}))|"(?:[^"\\\n]|\\.)*"`, "g");
  return mapActions(text, (action) =>
    action.replace(call, (whole, argument?: string) => (argument ? `default (and${argument} "${filler}")` : whole)),
  );
}

/** Two renderings within one second would agree on the time. */
export function withOtherTime(text: string): string {
  const now = /"(?:[^"\\\n]|\\.)*"|(?<=[{(|=\s-])(now)\b/g;
  return mapActions(text, (action) =>
    action.replace(now, (whole, call?: string) => (call ? '(now | dateModify "9876h54m32s")' : whole)),
  );
}

/** Whether a text may call a function that gives another result each time. */
export function mayVary(text: string): boolean {
  return /\b(?:rand[A-Z]\w+|uuidv4|now|shuffle|gen[A-Z]\w+|htpasswd|bcrypt|encryptAES)\b/.test(text);
}

/** The paths under `.Values` in some of a text's actions. */
function valuesIn(text: string, isWanted: (action: string) => boolean): string[][] {
  return [...templateParts(text)]
    .filter((piece) => piece.isAction && isWanted(piece.text))
    .flatMap((piece) => [...piece.text.matchAll(VALUES_PATH)].map(([, path = ""]) => path.slice(1).split(".")));
}

/** The values that a template prints as scalars, with nothing to fall back on. */
export function printedValues(text: string): string[][] {
  const takesMore = /\b(?:toYaml|toJson|toPrettyJson|default|coalesce|dict|list|index|join|ternary|merge\w*|include)\b/;
  return valuesIn(text, (action) => !PRINTS_NOTHING.test(action) && !takesMore.test(action));
}

/** The values that a text pastes in whole, as YAML. */
export const pastedValues = (text: string): string[][] => valuesIn(text, (action) => action.includes("toYaml"));

/** The line of a block that lacks its `end`. Of several that may, the first that an `end` of another depth closes. */
export function unclosedBlock(text: string): number | undefined {
  const indents = text.split("\n").map((row) => row.search(/\S/));
  const open: number[] = [];
  let [line, suspect]: [number, number | undefined] = [1, undefined];
  for (const piece of templateParts(text)) {
    const keyword = piece.isAction ? KEYWORD.exec(piece.text)?.[1] : undefined;
    if (keyword === "end") {
      const start = open.pop() ?? line;
      if ((indents[start - 1] ?? 0) > (indents[line - 1] ?? 0)) suspect ??= start;
    } else if (keyword) open.push(line);
    line += countNewlines(piece.text);
  }
  return open.length > 0 ? (suspect ?? open.at(-1)) : undefined;
}

export const MARK = /~rr(\d+)x(\d+)~/g;

/**
 * Makes a template print, before what each of its lines gives, which line that is. Named templates also make names and
 * data, which a mark would break, so there only lines that look like YAML get one, and only if `inHelpers`.
 */
export function withLineMarks(text: string, id: number, inHelpers: boolean): string {
  let [line, marked] = [1, ""];
  const open: string[] = [];
  const mark = (): string => `~rr${id}x${line}~`;
  for (const piece of templateParts(text)) {
    const isInHelper = open[0] === "define";
    if (piece.isAction) {
      const keyword = KEYWORD.exec(piece.text)?.[1];
      if (keyword === "end") open.pop();
      else if (keyword) open.push(keyword);
      const isMarked =
        !PRINTS_NOTHING.test(piece.text) && (!isInHelper || (inHelpers && /\bn?indent\b/.test(piece.text)));
      marked += isMarked ? `{{${piece.text.startsWith("{{-") ? "-" : ""} "${mark()}" }}${piece.text}` : piece.text;
      line += countNewlines(piece.text);
      continue;
    }
    for (const row of piece.text.split(/(?<=\n)/)) {
      const isMarked = isInHelper ? inHelpers && /^\s*(?:- |[\w./-]+:(?:\s|$))/.test(row) : !row.startsWith("---");
      marked += isMarked ? row.replace(/(?=\S)/, mark()) : row;
      if (row.endsWith("\n")) line++;
    }
  }
  return marked;
}
