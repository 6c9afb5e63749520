// A Terraform value that remembers where each of its pieces is written.
import type { Place } from "../../data/place.js";
import { type Path, type Scalar, Unknown, type Value } from "../../data/value.js";
import { lineEnd, LineIndex } from "../../yaml/lines.js";
import type { Body } from "./syntax.js";

export interface HclFile {
  path: string;
  text: string;
  body: Body;
}

export interface TermSource {
  file: HclFile;
  start: number;
  end: number;
}

export interface Piece {
  text: string;
  source: TermSource;
}

type Content =
  | { type: "scalar"; value: Scalar }
  | { type: "string"; pieces: Piece[] }
  | { type: "list"; items: Term[] }
  | { type: "map"; entries: Map<string, Term> }
  /** The content of a file in the tree. */
  | { type: "file"; path: string }
  | { type: "unknown" };

export type Term = Content & { source: TermSource; size: number };

/** Locals can double a value on each line. */
const LARGEST_TERM = 50_000;
const CHARACTERS_A_UNIT = 10;
export const UNKNOWN_TEXT = "${unknown}";

export function childrenOf(content: Content): Term[] {
  return content.type === "list" ? content.items : content.type === "map" ? [...content.entries.values()] : [];
}

export function term(content: Content, source: TermSource): Term {
  const sizes =
    content.type === "string"
      ? content.pieces.map(({ text }) => 1 + text.length / CHARACTERS_A_UNIT)
      : childrenOf(content).map(({ size }) => size);
  const size = sizes.reduce((total, part) => total + part, 1);
  return size > LARGEST_TERM ? { type: "unknown", source, size: 1 } : { ...content, source, size };
}

export function areTooLarge(terms: readonly Term[]): boolean {
  return terms.reduce((total, { size }) => total + size, 0) > LARGEST_TERM;
}

export function childOfTerm(parent: Term | undefined, key: string | number): Term | undefined {
  if (parent?.type === "list") return parent.items[Number(key)];
  return parent?.type === "map" ? parent.entries.get(String(key)) : undefined;
}

export function textOfTerm(value: Term | undefined): string | undefined {
  return value?.type === "string" ? value.pieces.map(({ text }) => text).join("") : undefined;
}

export function valueOf(value: Term): Value {
  if (value.type === "scalar") return value.value;
  if (value.type === "list") return value.items.map(valueOf);
  if (value.type === "map") return Object.fromEntries([...value.entries].map(([key, item]) => [key, valueOf(item)]));
  return textOfTerm(value) ?? new Unknown();
}

function placeOfSource({ file, start, end }: TermSource): Place {
  return { file: file.path, ...new LineIndex(file.text).span(start, Math.min(end, lineEnd(file.text, start))) };
}

/** Where a character of a string is written, or else the value itself. */
export function placeOf(value: Term, offset = 0): Place {
  let rest = offset;
  for (const { text, source } of value.type === "string" ? value.pieces : []) {
    if (rest < text.length) return placeOfSource({ ...source, start: Math.min(source.start + rest, source.end) });
    rest -= text.length;
  }
  return placeOfSource(value.source);
}

export function placeAlong(root: Term, path: Path): Place {
  return placeOf(path.reduce((parent, key) => childOfTerm(parent, key) ?? parent, root));
}
