// A value of Terraform or of a Go template, which remembers where each of its parts is written.
import type { LineEdit, Place } from "../../data/place.js";
import { isMap, type Scalar, Unknown, type Value } from "../../data/value.js";
import { Node } from "../../repo/node.js";
import { madePiece, type Piece, sliced, textOfPieces, UNKNOWN_TEXT } from "./piece.js";

type Content =
  | { type: "scalar"; value: number | boolean | null }
  /** `file` is set where it is the whole text of a file in the tree, and `template` where that was rendered. */
  | { type: "string"; pieces: Piece[]; file?: string; template?: string }
  | { type: "list"; items: Term[] }
  /** With `UNKNOWN_TEXT` in a key, it may have any other keys. */
  | { type: "map"; entries: Map<string, Term> }
  | { type: "unknown" };

export type Term = Content & {
  place: () => Place;
  size: number;
  /** For a literal: the edit that writes another in its place. */
  set?: (value: Scalar) => LineEdit[] | undefined;
  /** An empty default, which is for whoever runs it to fill in. It can be tested, and is unknown where it is printed. */
  isBlank?: true;
  /** The key that it is written under. */
  key?: Piece;
};

/** Locals can double a value on each line. */
const LARGEST_TERM = 50_000;
const CHARACTERS_A_UNIT = 10;

export function childrenOf(content: Content): Term[] {
  return content.type === "list" ? content.items : content.type === "map" ? [...content.entries.values()] : [];
}

export const unknownTerm = (place: Term["place"]): Term => ({ type: "unknown", place, size: 1 });

export function term(content: Content, place: Term["place"]): Term {
  const sizes =
    content.type === "string"
      ? content.pieces.map(({ text }) => 1 + text.length / CHARACTERS_A_UNIT)
      : childrenOf(content).map(({ size }) => size);
  const size = sizes.reduce((total, part) => total + part, 1);
  return size > LARGEST_TERM ? unknownTerm(place) : { ...content, place, size };
}

export const areTooLarge = (terms: readonly Term[]): boolean =>
  terms.reduce((total, { size }) => total + size, 0) > LARGEST_TERM;

export const stringTerm = (pieces: Piece[], place: Term["place"]): Term => term({ type: "string", pieces }, place);
export const listTerm = (items: Term[], place: Term["place"]): Term => term({ type: "list", items }, place);
export const mapTerm = (entries: Iterable<readonly [string, Term]>, place: Term["place"]): Term =>
  term({ type: "map", entries: new Map(entries) }, place);

/** A value that is computed, or with `set` a literal. */
export function scalarTerm(value: Scalar, place: Term["place"], set?: Term["set"]): Term {
  if (typeof value !== "string") return { ...term({ type: "scalar", value }, place), set };
  const replace: Piece["replace"] = (from, to, text) => set?.(value.slice(0, from) + text + value.slice(to));
  return { ...stringTerm([{ ...madePiece(value, place), replace }], place), set };
}

export function termOfNode(node: Node): Term {
  const { value } = node;
  const place = (): Place => node.place;
  if (value instanceof Unknown) return unknownTerm(place);
  if (Array.isArray(value)) return listTerm(node.items.map(termOfNode), place);
  if (!isMap(value))
    return scalarTerm(value, place, (to) => node.origin.edit([{ op: "set", at: [], value: to }])?.edits);
  const entries = node.entries.map(([name, child]): [string, Term] => {
    const key: Piece = {
      text: name,
      placeAt: () => child.origin.locate([], true).place,
      replace: (from, to, text) =>
        child.origin.edit([{ op: "rename", at: [], key: name.slice(0, from) + text + name.slice(to) }])?.edits,
    };
    return [name === Unknown.KEY ? UNKNOWN_TEXT : name, { ...termOfNode(child), key }];
  });
  return mapTerm(entries, place);
}

export const isNull = (value: Term): boolean => value.type === "scalar" && value.value === null;

export const hasUnknownKeys = (value: Term): boolean =>
  value.type === "map" && [...value.entries.keys()].some((key) => key.includes(UNKNOWN_TEXT));

export function childOfTerm(parent: Term | undefined, key: string | number): Term | undefined {
  if (parent?.type === "list") return parent.items[Number(key)];
  return parent?.type === "map" ? parent.entries.get(String(key)) : undefined;
}

/** With `UNKNOWN_TEXT` for the parts that are not known. */
export function textOfTerm(value: Term | undefined): string | undefined {
  if (value?.type !== "string") return undefined;
  return value.pieces.some(({ when }) => when !== undefined) ? UNKNOWN_TEXT : textOfPieces(value.pieces);
}

/** Undefined unless it is a scalar that is known in full. */
export function scalarOf(value: Term | undefined): Scalar | undefined {
  const text = textOfTerm(value);
  return value?.type === "scalar" ? value.value : text?.includes(UNKNOWN_TEXT) ? undefined : text;
}

export function valueOf(value: Term): Value {
  if (value.type === "scalar") return value.value;
  if (value.type === "list") return value.items.map(valueOf);
  if (value.type === "map") return Object.fromEntries([...value.entries].map(([key, item]) => [key, valueOf(item)]));
  return textOfTerm(value) ?? new Unknown();
}

/** Undefined where any part of it is unknown. */
export function knownValueOf(value: Term): Value | undefined {
  const isKnown = (own: Term): boolean =>
    own.type === "list" || own.type === "map"
      ? !hasUnknownKeys(own) && childrenOf(own).every(isKnown)
      : scalarOf(own) !== undefined;
  return isKnown(value) ? valueOf(value) : undefined;
}

/** What a template prints for it. */
export function piecesOf(value: Term): Piece[] {
  if (value.type === "string" && !value.isBlank) return value.pieces;
  if (value.type !== "scalar") return [madePiece(UNKNOWN_TEXT, value.place)];
  const text = String(value.value);
  const replace: Piece["replace"] = (from, to, part) => {
    const changed = text.slice(0, from) + part + text.slice(to);
    return /["']/.test(changed)
      ? undefined
      : value.set?.(/^-?\d+(?:\.\d+)?$/.test(changed) ? Number(changed) : changed);
  };
  return [{ ...madePiece(text, value.place), replace }];
}

/** The same, marked as filled in where it is a single value. */
export function givenPieces(value: Term): Piece[] {
  const pieces = piecesOf(value);
  const isOneLine = value.type !== "unknown" && pieces.every(({ text }) => !text.includes("\n"));
  return isOneLine && pieces.length === 1 ? pieces.map((piece) => ({ ...piece, isGiven: true })) : pieces;
}

/** Where a character of a string is written, or else the value itself. */
export function placeOf(value: Term, offset = 0): Place {
  const [piece] = value.type === "string" ? sliced(value.pieces, offset, offset + 1) : [];
  return piece?.placeAt(0) ?? value.place();
}

/** Later maps win. An unknown one may replace anything before it. */
export function mergedTerms(maps: readonly Term[], place: Term["place"], isDeep = false): Term {
  const entries = new Map<string, Term>();
  for (const map of maps.filter((own) => !isNull(own))) {
    if (map.type !== "map" || hasUnknownKeys(map))
      for (const key of [...entries.keys(), UNKNOWN_TEXT]) entries.set(key, unknownTerm(map.place));
    for (const [key, item] of map.type === "map" ? map.entries : []) {
      const below = entries.get(key);
      const isNested = isDeep && item.type === "map" && (below?.type === "map" || below?.type === "unknown");
      entries.set(key, isNested ? { ...mergedTerms([below, item], item.place, true), key: item.key } : item);
    }
  }
  return mapTerm(entries, place);
}

export const sortedEntries = (entries: ReadonlyMap<string, Term>): [string, Term][] =>
  [...entries].sort(([a], [b]) => (a < b ? -1 : 1));

/** The keys and values that a loop goes over. Undefined where they are unknown. */
export function pairsOf(over: Term): [key: Term, value: Term][] | undefined {
  if (over.type === "list") return over.items.map((item, index) => [scalarTerm(index, item.place), item]);
  if (over.type !== "map") return undefined;
  return sortedEntries(over.entries).map(([key, item]) => [
    stringTerm([item.key?.text === key ? item.key : madePiece(key, item.place)], item.place),
    item,
  ]);
}
