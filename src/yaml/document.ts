import { isScalar } from "yaml";
import { getOrCreate, groupBy } from "../data/collections.js";
import { aliasLimitOf } from "../data/limits.js";
import type { Span } from "../data/place.js";
import type { Path, Value } from "../data/value.js";
import { lineEnd, LineIndex, lineStart } from "./lines.js";
import { partsOf } from "./parts.js";
import { readQuickly } from "./quick.js";
import { controlCharacterIn, HIDDEN_LINE_BREAK, hiddenLineBreakIn, mayBeRefused, refusalsIn } from "./refusals.js";
import { parseSyntax } from "./syntax.js";
import { leadingTabs } from "./tabs.js";
import { type Entry, type SyntaxNode, SyntaxTree, YamlFault } from "./tree.js";
import { endOfEntry, isBlockCollection, isBlockScalar, walk, type WalkStep } from "./walk.js";

export interface YamlError {
  /** A clause that completes "It cannot be read:". */
  message: string;
  span: Span;
  isLimit: boolean;
}

export interface Position {
  span: Span;
  /** False where the path leads into a string whose lines are not the file's lines. */
  exact: boolean;
  /** Where the value is used, if it is written under an anchor elsewhere. */
  aliases: Span[];
}

/** A literal block (`|`) read as a document of its own. */
export interface EmbeddedBlock {
  document: YamlDocument;
  /** The offset of the block's first line in the outer text. */
  start: number;
  indent: number;
}

const MAX_REFUSALS = 200;

/** One YAML document. It is parsed when first asked, and with positions only once one is needed. */
export class YamlDocument {
  private parsed?: SyntaxTree | YamlFault;
  private quick?: { value: Value | undefined };
  private index?: LineIndex;
  private blocks?: Map<SyntaxNode, EmbeddedBlock>;

  /**
   * @param linesAbove How many lines of the file come before `text`, which has LF line ends.
   * @param share How much of its file it is.
   * @param columnsBefore Set if it shares a line with another document.
   */
  constructor(
    readonly text: string,
    readonly linesAbove = 0,
    private readonly share = 1,
    readonly columnsBefore?: number,
  ) {}

  /** Undefined where the document has an error. */
  get value(): Value | undefined {
    return this.isPlain ? this.quick?.value : this.tree?.value;
  }

  get tree(): SyntaxTree | undefined {
    return this.syntax instanceof SyntaxTree ? this.syntax : undefined;
  }

  get error(): YamlError | undefined {
    if (this.isPlain || !(this.syntax instanceof YamlFault)) return undefined;
    const { message, offset, isLimit } = this.syntax;
    // The parser may notice a fault on the blank line before it.
    const [start, ahead] = [lineStart(this.text, offset), this.text.slice(offset).search(/\S|$/)];
    const at = this.text.slice(start, lineEnd(this.text, offset)).trim() === "" ? offset + ahead : offset;
    return { message, isLimit, span: this.span(at, Infinity) };
  }

  get duplicates(): { path: Path; first: Span; last: Span }[] {
    if (this.isPlain) return [];
    const spanOf = (entry: Entry): Span => this.span(entry.key.range[0], entry.key.range[1]);
    return (this.tree?.duplicates ?? []).map(({ path, first, last }) => ({
      path,
      first: spanOf(first),
      last: spanOf(last),
    }));
  }

  /** Each tab that kubectl rejects although the document can be read, with its line as it would be without. */
  get leadingTabs(): { span: Span; fixed: string }[] {
    const { text } = this;
    if (this.isPlain || !this.tree) return [];
    return leadingTabs(text, this.tree.root).map(({ start, end }) => {
      const { line: ownLine, column } = (this.index ??= new LineIndex(text)).position(start);
      const line = ownLine + this.linesAbove;
      return {
        span: { line, column, endLine: line, endColumn: column + end - start },
        fixed: (text.slice(lineStart(text, start), start) + text.slice(end, lineEnd(text, end))).trimEnd(),
      };
    });
  }

  /** Why Go's parser rejects a document that ours may read. `fixed` is the line as it would be accepted. */
  get refusals(): { span: Span; message: string; fixed?: string }[] {
    const { text } = this;
    const character = controlCharacterIn(text) ?? hiddenLineBreakIn(text, this.aliasLimit);
    const tree = character || (this.isPlain && !mayBeRefused(text)) ? undefined : this.tree;
    const all = character ? [character] : tree ? refusalsIn(text, tree).slice(0, MAX_REFUSALS) : [];
    return [...groupBy(all, ({ start }) => lineStart(text, start))].map(([from, own]) => {
      const [{ start, end, message }] = own;
      const fixed = own.reduceRight<string | undefined>(
        (line, one) =>
          line === undefined || one.replacement === undefined
            ? undefined
            : line.slice(0, one.start - from) + one.replacement + line.slice(one.end - from),
        this.columnsBefore === undefined ? text.slice(from, lineEnd(text, from)) : undefined,
      );
      return { span: this.span(start, end), message, fixed };
    });
  }

  /** Where a field is written, or else its nearest parent. A path may go on inside a string that holds YAML. */
  locate(path: Path): Position {
    const { tree } = this;
    if (!tree) return { span: this.error?.span ?? this.span(0, 0), exact: false, aliases: [] };
    const step = walk(tree, path);
    const aliases = step.aliases.map(({ range }) => this.span(range[0], range[1]));
    const intoString = step.rest.length > 0 && isScalar(step.node) && step.node.source !== "";
    const block = intoString ? this.blockAt(step.node) : undefined;
    if (!block) return { span: this.spanOf(step), exact: !intoString, aliases };

    const inner = block.document.locate(step.rest);
    const shift = (span: Span): Span => ({
      ...span,
      column: span.column + block.indent,
      endColumn: span.endColumn + block.indent,
    });
    return { span: shift(inner.span), exact: inner.exact, aliases: [...aliases, ...inner.aliases.map(shift)] };
  }

  blockAt(node: SyntaxNode | null): EmbeddedBlock | undefined {
    if (!isScalar(node) || node.type !== "BLOCK_LITERAL" || node.source.trim() === "") return undefined;
    return getOrCreate((this.blocks ??= new Map<SyntaxNode, EmbeddedBlock>()), node, () => {
      const start = lineEnd(this.text, node.range[0]) + 1;
      const indentOf = (text: string): number => /^( *)\S/m.exec(text)?.[1]?.length ?? 0;
      const written = this.text.slice(start, node.range[1]);
      const indent = indentOf(written) - indentOf(node.source);
      const text = written.replace(new RegExp(`(?<=^|\n) {0,${indent}}`, "g"), "");
      return { document: new YamlDocument(text, this.span(start - 1, start - 1).line), start, indent };
    });
  }

  private get isPlain(): boolean {
    return (this.quick ??= { value: readQuickly(this.text) }).value !== undefined;
  }

  private get syntax(): SyntaxTree | YamlFault {
    // A stray CR breaks the line for kubectl, but not for Git, whose lines are the ones counted.
    const parse = (breaks: RegExp): SyntaxTree | YamlFault =>
      parseSyntax(this.text.replace(breaks, "\n"), this.aliasLimit);
    // So do the hidden line breaks, which inside a value are kept as they are.
    const orWithHidden = (own: SyntaxTree | YamlFault): SyntaxTree | YamlFault =>
      own instanceof YamlFault && this.text.search(HIDDEN_LINE_BREAK) !== -1 ? parse(/[\r\u0085\u2028\u2029]/g) : own;
    return (this.parsed ??= orWithHidden(parse(/\r/g)));
  }

  private get aliasLimit(): number {
    return aliasLimitOf(this.text.length, this.share);
  }

  private spanOf({ node, written, entry }: WalkStep): Span {
    if (entry && (node === written || !isScalar(node))) {
      const [start, keyEnd] = entry.key.range;
      const end = isBlockCollection(written) || isBlockScalar(written) ? keyEnd : endOfEntry(this.text, entry);
      return this.span(start, end);
    }
    const [start, end] = node?.range ?? [0, 0];
    return this.span(start, end);
  }

  private span(start: number, end: number): Span {
    const span = (this.index ??= new LineIndex(this.text)).span(start, end);
    const shift = span.line === 1 ? (this.columnsBefore ?? 0) : 0;
    return {
      line: span.line + this.linesAbove,
      column: span.column + shift,
      endLine: span.endLine + this.linesAbove,
      endColumn: span.endColumn + shift,
    };
  }
}

/** Splits a file before parsing, as kubectl does, so that a broken document hides no other. */
export function splitDocuments(fileText: string): YamlDocument[] {
  return partsOf(fileText).map(
    ({ text, linesAbove, columnsBefore }) =>
      new YamlDocument(text, linesAbove, text.length / (fileText.length || 1), columnsBefore),
  );
}
