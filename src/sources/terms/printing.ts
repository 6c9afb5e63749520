// Terms as text: YAML, JSON, joined lists and format strings.
import { isScalar } from "../../data/value.js";
import { YamlDocument } from "../../yaml/document.js";
import { indented, madePiece, type Piece, sliced, textOfPieces } from "./piece.js";
import {
  areTooLarge,
  childrenOf,
  givenPieces,
  piecesOf,
  scalarOf,
  sortedEntries,
  type Term,
  unknownTerm,
} from "./term.js";

/** In double quotes, as JSON and YAML both read it. */
export function quotedPieces(value: Term): Piece[] {
  const [text, quote] = [textOfPieces(piecesOf(value)), madePiece('"', value.place)];
  if (JSON.stringify(text) === `"${text}"`) return [quote, ...givenPieces(value), quote];
  return [{ ...madePiece(JSON.stringify(text), value.place), isGiven: true }];
}

function literalPieces(value: Term): Piece[] {
  const { set, place, type } = value;
  if (type === "unknown") return piecesOf(value);
  const pieces = type === "string" ? quotedPieces(value) : givenPieces(value);
  if (!set) return pieces;
  const text = textOfPieces(pieces);
  // As one piece, a fix can also change its type.
  const replace: Piece["replace"] = (from, to, part) => {
    const changed = new YamlDocument(text.slice(0, from) + part + text.slice(to)).value;
    return isScalar(changed) && !part.includes("\n") ? set(changed) : undefined;
  };
  return [{ ...madePiece(text, place), replace, isGiven: true }];
}

function keyPieces(name: string, { key, place }: Term): Piece[] {
  const own = key?.text === name ? key : madePiece(name, place);
  const quote = madePiece('"', () => own.placeAt(0));
  return JSON.stringify(name) === `"${name}"`
    ? [quote, { ...own, isGiven: false }, quote]
    : [{ ...quote, text: JSON.stringify(name) }];
}

/** Without a line break at its end. */
export function yamlPieces(value: Term): Piece[] {
  const made = (text: string, { place }: Term): Piece => madePiece(text, place);
  const isBlock = (own: Term): boolean => childrenOf(own).length > 0;
  if (value.type !== "list" && value.type !== "map") return literalPieces(value);
  if (!isBlock(value)) return [made(value.type === "list" ? "[]" : "{}", value)];
  const rows =
    value.type === "list"
      ? value.items.map((item) => [made("- ", item), ...indented(yamlPieces(item), 2)])
      : sortedEntries(value.entries).map(([name, item]) => [
          ...keyPieces(name, item),
          ...indented([made(isBlock(item) ? ":\n" : ": ", item), ...yamlPieces(item)], item.type === "map" ? 2 : 0),
        ]);
  return rows.flatMap((row, index) => (index === 0 ? row : [made("\n", value), ...row]));
}

export function jsonPieces(value: Term): Piece[] {
  const made = (text: string): Piece => madePiece(text, value.place);
  if (value.type !== "list" && value.type !== "map") return literalPieces(value);
  const parts =
    value.type === "list"
      ? value.items.map(jsonPieces)
      : sortedEntries(value.entries).map(([name, item]) => [...keyPieces(name, item), made(":"), ...jsonPieces(item)]);
  const [open, close] = value.type === "list" ? ["[", "]"] : ["{", "}"];
  return [made(open), ...parts.flatMap((part, index) => (index === 0 ? part : [made(","), ...part])), made(close)];
}

export function joinedPieces(separator: Term, list: Term): Piece[] | undefined {
  if (list.type !== "list" || areTooLarge(list.items.flatMap((item) => [item, separator]))) return undefined;
  return list.items.flatMap((item, index) => [...(index === 0 ? [] : piecesOf(separator)), ...piecesOf(item)]);
}

/** Only the plain verbs are known. */
export function formattedPieces(format: Term, args: readonly Term[]): Piece[] | undefined {
  const text = scalarOf(format);
  if (typeof text !== "string" || /%[^sdvq%]/.test(text.replaceAll("%%", ""))) return undefined;
  let [start, next] = [0, 0];
  return text.split(/(%.)/).flatMap((part) => {
    const own = sliced(piecesOf(format), start, (start += part.length));
    if (!part.startsWith("%") || part === "%%") return part === "%%" ? sliced(own, 0, 1) : own;
    const value = args[next++] ?? unknownTerm(format.place);
    return part === "%q" ? quotedPieces(value) : piecesOf(value);
  });
}
