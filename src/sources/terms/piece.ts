// Text that a template puts together, in pieces that remember where they are written.
import { type LineEdit, linesOfText, type Place } from "../../data/place.js";
import { Tree } from "../../repo/tree.js";
import { countNewlines, lineEnd, LineIndex, lineStart } from "../../yaml/lines.js";
import { LARGEST_PARSED } from "../declarations.js";

export interface Piece {
  text: string;
  placeAt(offset: number): Place;
  /** The edit of the files that changes this part of the text. */
  replace?(from: number, to: number, text: string): LineEdit[] | undefined;
  /** It is a value that was filled in, and not the template's own text. */
  isGiven?: boolean;
  /** It is there only if the conditions that the files don't decide are true, or only if they are false. */
  when?: boolean;
}

export interface SourceText {
  path: string;
  /** With line feeds, and without a byte order mark. */
  text: string;
}

/** Reads as a placeholder wherever it stands, and is valid in YAML without quotes. */
export const UNKNOWN_TEXT = "__UNKNOWN__";

/** Undefined where the file is missing, or too large to be evaluated. */
export async function sourceTextIn(tree: Tree, path: string): Promise<SourceText | undefined> {
  const text = await tree.text(path);
  if (text === undefined || text.length > LARGEST_PARSED) return undefined;
  return { path, text: linesOfText(text.replace(/^\ufeff/, "")).join("\n") };
}

export const textOfPieces = (pieces: readonly Piece[]): string => pieces.map(({ text }) => text).join("");

export const madePiece = (text: string, place: () => Place): Piece => ({ text, placeAt: place });

export function placeInText({ path, text }: SourceText, start: number, end = Infinity): Place {
  return { file: path, ...new LineIndex(text).span(start, end) };
}

export function spliced({ path, text }: SourceText, from: number, to: number, replacement: string): LineEdit[] {
  const [start, end] = [lineStart(text, from), lineEnd(text, to)];
  const line = countNewlines(text.slice(0, start)) + 1;
  const lines = (text.slice(start, from) + replacement + text.slice(to, end)).split("\n");
  return [{ file: path, line, endLine: line + countNewlines(text.slice(start, end)), lines }];
}

/**
 * @param special What cannot be written there as it is.
 * @param indent How many spaces each line after the first loses.
 */
export function writtenPiece(file: SourceText, start: number, end: number, special: RegExp, indent = 0): Piece {
  const written = file.text.slice(start, end);
  const margin = new RegExp(`(?<=\\n) {1,${Math.max(indent, 1)}}`, "g");
  const inFile = (offset: number): number => {
    let at = offset;
    for (const { 0: spaces, index } of indent > 0 ? written.matchAll(margin) : []) if (index <= at) at += spaces.length;
    return start + at;
  };
  return {
    text: indent > 0 ? written.replace(margin, "") : written,
    placeAt: (offset) => placeInText(file, inFile(offset)),
    replace: (from, to, text) =>
      special.test(text)
        ? undefined
        : spliced(file, inFile(from), inFile(to), text.replaceAll("\n", `\n${" ".repeat(indent)}`)),
  };
}

export function sliced(pieces: readonly Piece[], from: number, to: number): Piece[] {
  let end = 0;
  return pieces.flatMap((piece): Piece[] => {
    const start = end;
    end += piece.text.length;
    const [first, last] = [Math.max(from, start) - start, Math.min(to, end) - start];
    if (first >= last) return [];
    if (last - first === piece.text.length) return [piece];
    return [
      {
        ...piece,
        text: piece.text.slice(first, last),
        placeAt: (offset) => piece.placeAt(first + offset),
        replace: (a, b, text) => piece.replace?.(first + a, first + b, text),
      },
    ];
  });
}

/** With spaces after each line break. */
export function indented(pieces: readonly Piece[], width: number): Piece[] {
  const spaces = " ".repeat(Math.max(0, Math.min(width, 200)));
  return pieces.flatMap((piece) => {
    let start = 0;
    return piece.text.split(/(?<=\n)/).flatMap((row) => {
      const own = sliced([piece], start, (start += row.length));
      const end = start - 1;
      return row.endsWith("\n") ? [...own, { ...madePiece(spaces, () => piece.placeAt(end)), when: piece.when }] : own;
    });
  });
}

export function trimmed(pieces: readonly Piece[], start: RegExp | undefined, end: RegExp): Piece[] {
  const text = textOfPieces(pieces);
  let [from, to] = [0, text.length];
  while (from < to && start?.test(text.charAt(from))) from++;
  while (to > from && end.test(text.charAt(to - 1))) to--;
  return sliced(pieces, from, to);
}

/** The pieces of a branch that is taken only under one assumption. */
export const onlyWhen = (when: boolean, pieces: readonly Piece[]): Piece[] =>
  pieces.flatMap((piece) => (piece.when === !when ? [] : { ...piece, when }));
