// Where kubectl cuts a file into documents, before it parses any.
import { hasCrLineEnds } from "../data/place.js";
import { countNewlines, lineStart } from "./lines.js";

export const BYTE_ORDER_MARK = "\ufeff";

export interface Part {
  /** With LF line ends. */
  text: string;
  linesAbove: number;
  /** Set if another part is on its first or last line: how much of its first line comes before it. */
  columnsBefore?: number;
}

const BEFORE_SEPARATOR = /(?<=\n)(?=---(?:[\s#]|$))/;
const MAX_JSON_VALUES = 100_000;

function withLineFeeds(text: string): string {
  if (!text.includes("\r")) return text;
  return hasCrLineEnds(text) ? text.replace(/\r\n?/g, "\n") : text.replace(/(?<!\r)\r+\n/g, "\n");
}

/** kubectl drops a `---` line that ends a document, so what follows is read as the start of a file. */
function atSeparators(text: string): string[] {
  let endsDocument = false;
  return (text.includes("\n---") ? text.split(BEFORE_SEPARATOR) : [text]).map((part) => {
    if (!endsDocument) {
      endsDocument = true;
      return part;
    }
    endsDocument = !/^.*\n$/.test(part);
    return part.replace(/^---(?=[^ \t\n])[^#\n]*/, "--- ").replace(/^(.*\n)\ufeff/, "$1");
  });
}

/** The end of the object that starts at an offset, if it is valid JSON. */
function endOfJson(text: string, start: number): number | undefined {
  const token = /\\.|["{}]/g;
  token.lastIndex = start;
  let [depth, isInString] = [0, false];
  do {
    const mark = token.exec(text)?.[0];
    if (mark === undefined) return undefined;
    if (mark === '"') isInString = !isInString;
    else if (!isInString) depth += mark === "{" ? 1 : -1;
  } while (depth > 0);
  try {
    JSON.parse(text.slice(start, token.lastIndex));
    return token.lastIndex;
  } catch {
    return undefined;
  }
}

/** JSON objects follow each other without a separator, as `jq` prints them. After the first, YAML may follow too. */
function atJsonValues(text: string): string[] {
  let start = /^(?:---.*\n)?\s*(?=\{\s*")/.exec(text)?.[0].length;
  if (start === undefined) return [text];
  const gap = /(?:\s*\n)?(?=[ \t]*(\{)|(?<=\n)[#a-z])|/y;
  const cuts = [0];
  while (start !== undefined && cuts.length < MAX_JSON_VALUES) {
    const end = endOfJson(text, start);
    if (end === undefined) break;
    gap.lastIndex = end;
    const [space = "", brace] = gap.exec(text) ?? [];
    if (space === "" && !brace) break;
    cuts.push(end + space.length);
    start = brace ? text.indexOf("{", end) : undefined;
  }
  return cuts.map((cut, index) => text.slice(cut, cuts[index + 1]));
}

export function partsOf(fileText: string): Part[] {
  const whole = withLineFeeds(fileText.startsWith(BYTE_ORDER_MARK) ? fileText.slice(1) : fileText);
  const texts = atSeparators(whole).flatMap(atJsonValues);
  let [linesAbove, column] = [0, 0];
  return texts.map((text, index) => {
    const sharesLine = column > 0 || (index < texts.length - 1 && !text.endsWith("\n"));
    const part = { text, linesAbove, columnsBefore: sharesLine ? column : undefined };
    const lines = countNewlines(text);
    linesAbove += lines;
    column = lines === 0 ? column + text.length : text.length - lineStart(text, text.length);
    return part;
  });
}
