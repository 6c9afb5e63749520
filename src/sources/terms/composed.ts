// YAML that a template has put together, with the way back to the lines that a person would edit.
import { type LineEdit, overlap, type Place } from "../../data/place.js";
import { isScalar, type Value, valueAt } from "../../data/value.js";
import { refusalOf, type Unchecked } from "../../repo/diagnostics.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import { linesOutsideBlocks, markPlaceholders } from "../../repo/placeholders.js";
import { spellingIn } from "../../repo/yaml-file.js";
import { splitDocuments, YamlDocument } from "../../yaml/document.js";
import { editDocument } from "../../yaml/edit.js";
import { withUnknowns } from "../helm/unknowns.js";
import { madePiece, type Piece, sliced, textOfPieces, UNKNOWN_TEXT } from "./piece.js";

export interface ComposedDocument {
  document: YamlDocument;
  /** Unknown wherever the text has a placeholder, or depends on a condition that the files don't decide. */
  value: Value;
  origin: WrittenOrigin;
}

const ONLY_UNKNOWN = new RegExp(`^( *)(?:${UNKNOWN_TEXT})+ *$`);

/** An unknown line among keys stands for more keys, and among items for more items. */
function withUnknownBlocks(pieces: readonly Piece[]): Piece[] {
  const text = textOfPieces(pieces);
  if (!text.includes(UNKNOWN_TEXT)) return [...pieces];
  const rows = linesOutsideBlocks(text);
  const filled: Piece[] = [];
  let [start, copied] = [0, 0];
  for (const [index, { length }] of text.split("\n").entries()) {
    const indent = ONLY_UNKNOWN.exec(rows[index] ?? "")?.[1]?.length;
    const [own] = indent === undefined ? [] : sliced(pieces, start + indent, start + length);
    if (own && indent !== undefined) {
      const isLevel = (row: string): boolean =>
        /^\s*[^\s#]/.test(row) && row.search(/\S/) <= indent && !ONLY_UNKNOWN.test(row);
      const sibling = [rows.slice(0, index).findLast(isLevel), rows.slice(index + 1).find(isLevel)].find(
        (row) => row?.search(/\S/) === indent,
      );
      const form =
        sibling === undefined
          ? UNKNOWN_TEXT
          : /^ *- /.test(sibling)
            ? `- ${UNKNOWN_TEXT}`
            : `${UNKNOWN_TEXT}: ${UNKNOWN_TEXT}`;
      filled.push(
        ...sliced(pieces, copied, start + indent),
        madePiece(form, () => own.placeAt(0)),
      );
      copied = start + length;
    }
    start += length + 1;
  }
  return [...filled, ...sliced(pieces, copied, text.length)];
}

export class ComposedYaml {
  readonly documents: ComposedDocument[];
  private readonly pieces: Piece[];
  private readonly text: string;
  /** Whether the text is the same whatever the files leave open. */
  private readonly isCertain: boolean;

  constructor(
    all: readonly Piece[],
    private readonly fallback: () => Place,
  ) {
    const under = (assumption: boolean): Piece[] => withUnknownBlocks(all.filter(({ when }) => when !== !assumption));
    this.pieces = under(true);
    this.text = textOfPieces(this.pieces);
    const hasBranches = all.some(({ when }) => when !== undefined);
    this.isCertain = !hasBranches && !this.text.includes(UNKNOWN_TEXT);
    const isFilled = ({ value }: YamlDocument): boolean => value !== null;
    const documents = splitDocuments(this.text).filter(isFilled);
    const others = hasBranches ? splitDocuments(textOfPieces(under(false))).filter(isFilled) : [];
    this.documents = documents.map((document, index) => {
      const other = others.length === documents.length ? others[index]?.value : undefined;
      const value = document.value ?? null;
      return {
        document,
        value: markPlaceholders(other === undefined ? value : withUnknowns(value, other, false)),
        origin: this.originOf(document),
      };
    });
  }

  /** Why it cannot be read. It is only an error where nothing unknown may be the cause. */
  get fault(): Unchecked | undefined {
    const [fault] = this.documents.flatMap(({ document }) => refusalOf("", document) ?? []);
    if (!fault) return undefined;
    const place = this.placeAt(this.offsetOf(fault.place.line, fault.place.column));
    if (fault.fault && this.isCertain) return { ...fault, place, fault: { ...fault.fault, fix: undefined } };
    return {
      place,
      reason: "what this template renders depends on values that the repository doesn't show",
      text: this.text,
    };
  }

  private offsetOf(line: number, column: number): number {
    return this.text.split("\n", line - 1).reduce((sum, row) => sum + row.length + 1, column - 1);
  }

  private placeAt(offset: number): Place {
    const at = Math.min(offset, this.text.length - 1);
    return sliced(this.pieces, at, at + 1)[0]?.placeAt(0) ?? this.fallback();
  }

  private originOf(document: YamlDocument): WrittenOrigin {
    return {
      locate: (path, isAboutKey) => {
        const { span, exact } = document.locate(path);
        const [from, to] = [this.offsetOf(span.line, span.column), this.offsetOf(span.endLine, span.endColumn)];
        const place = this.placeAt(from);
        const given =
          isAboutKey || !isScalar(valueAt(document.value, path)) ? undefined : this.wholeValueIn(from, to)?.placeAt(0);
        if (!given || (given.file === place.file && given.line === place.line)) return { place, exact };
        return { place: given, exact, related: [{ ...place, message: "Rendered here" }] };
      },
      spelling: (path) => spellingIn(document, path),
      edit: (changes) => {
        const edits = editDocument(document, changes)?.map((edit) => this.inFiles(edit));
        if (!edits?.every((own) => own !== undefined)) return undefined;
        const all = edits.flat();
        return all.some((edit, index) => all.slice(0, index).some((other) => overlap(edit, other)))
          ? undefined
          : { edits: all };
      },
    };
  }

  private wholeValueIn(from: number, to: number): Piece | undefined {
    const pieces = sliced(this.pieces, from, to);
    const index = pieces.findLastIndex(({ isGiven }) => isGiven);
    const [before, after] = [textOfPieces(pieces.slice(0, index)), textOfPieces(pieces.slice(index + 1))];
    return /(?:^|[:-] *)["']?$/.test(before) && /^["']?$/.test(after) ? pieces[index] : undefined;
  }

  /** Only a change that lies within one piece can be made. */
  private inFiles({ line, endLine, lines }: Omit<LineEdit, "file">): LineEdit[] | undefined {
    const start = Math.max(0, this.offsetOf(line, 1) - 1);
    const old = this.text.slice(start, this.offsetOf(endLine + 1, 1) - 1);
    const changed = lines.map((text, index) => (line === 1 && index === 0 ? text : `\n${text}`)).join("");
    let [same, sameAtEnd] = [0, 0];
    const most = Math.min(old.length, changed.length);
    while (same < most && old[same] === changed[same]) same++;
    while (sameAtEnd < most - same && old.at(-1 - sameAtEnd) === changed.at(-1 - sameAtEnd)) sameAtEnd++;
    const [from, to] = [start + same, start + old.length - sameAtEnd];
    let end = 0;
    for (const piece of this.pieces) {
      const offset = end;
      end += piece.text.length;
      const edits =
        offset <= from &&
        to <= end &&
        piece.replace?.(from - offset, to - offset, changed.slice(same, changed.length - sameAtEnd));
      if (edits) return edits;
    }
    return undefined;
  }
}
