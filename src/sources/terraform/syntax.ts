// As much of HCL as it takes to follow a value. What it doesn't know becomes `unknown`, and it reads on after any error.
import type { Scalar } from "../../data/value.js";

export type Expression = { start: number; end: number } & (
  | { type: "literal"; value: Scalar }
  /** A part of a template, as it is written. Each line after its first loses `indent` spaces. */
  | { type: "text"; isQuoted: boolean; indent: number }
  | { type: "template"; parts: Expression[] }
  | { type: "name"; name: string }
  | { type: "index"; of: Expression; key: Expression }
  | { type: "list"; items: Expression[] }
  | { type: "object"; entries: [key: Expression, value: Expression][] }
  /** Also an operator, `?` for a conditional, and `%if` for one in a template. */
  | { type: "call"; name: string; args: Expression[] }
  /** It makes an object where it has a `key`, text where it is `isText`, and otherwise a list. */
  | {
      type: "for";
      names: string[];
      over: Expression;
      key?: Expression;
      item: Expression;
      test?: Expression;
      isText?: true;
    }
  | { type: "unknown" }
);

type WithoutRange<Each> = Each extends unknown ? Omit<Each, "start" | "end"> : never;

export interface Body {
  attributes: [string, Expression][];
  blocks: Block[];
}

export interface Block extends Body {
  type: string;
  labels: string[];
  start: number;
  end: number;
}

/** A quoted string has no `end`: it ends at its quote, or else with its line. */
interface Extent {
  end?: number;
  indent: number;
}

const MAX_DEPTH = 60;
const GAP = /\s+|(?:#|\/\/).*|\/\*[^]*?(?:\*\/|$)/y;
const NAME = /[A-Za-z_][\w-]*/y;
const LABEL = /"[^"\n]*"|[A-Za-z_][\w-]*/y;
/** From the loosest to the tightest. */
const OPERATORS = [/\|\|/y, /&&/y, /[=!]=/y, /<=|>=|<(?!<)|>/y, /[-+]/y, /[*/%]/y];
const PLAIN_TEXT = /(?:[^"\\$%\n]|[$%](?![$%]?\{)){1,5000}/y;
const HEREDOC_TEXT = /(?:[^$%]|[$%](?![$%]?\{)){1,5000}/y;
const LOOP = /for\s+([\w-]+)(?:\s*,\s*([\w-]+))?\s+in\b/y;
const KEYWORDS = new Map<string, Scalar>([
  ["true", true],
  ["false", false],
  ["null", null],
]);
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r" };

class Parser {
  private at = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  body(isNested = false): Body {
    const body: Body = { attributes: [], blocks: [] };
    while (this.hasMore() && !(isNested && this.accept("}"))) {
      const start = this.at;
      const name = this.take(NAME);
      if (name === undefined) this.at++;
      else if (this.accept("=")) body.attributes.push([name, this.expression()]);
      else {
        const labels: string[] = [];
        for (let label; this.hasMore() && (label = this.take(LABEL));) labels.push(label.replaceAll('"', ""));
        const inner = this.accept("{") ? this.nested(() => this.body(true)) : undefined;
        if (inner) body.blocks.push({ type: name, labels, ...inner, start, end: this.at });
      }
    }
    return body;
  }

  /** Gives up on the rest of the file where it is nested deeper than any real one. */
  private nested<Result>(read: () => Result): Result | undefined {
    if (this.depth >= MAX_DEPTH) return void (this.at = this.text.length);
    this.depth++;
    const result = read();
    this.depth--;
    return result;
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  /** Skips blanks and comments. */
  private hasMore(): boolean {
    while (this.take(GAP));
    return this.at < this.text.length;
  }

  private accept(mark: string): boolean {
    const isThere = this.hasMore() && this.text.startsWith(mark, this.at);
    if (isThere) this.at += mark.length;
    return isThere;
  }

  private node(start: number, node: WithoutRange<Expression>): Expression {
    return { ...node, start, end: this.at };
  }

  private expression(): Expression {
    const start = this.at;
    const read = (): Expression => {
      const result = this.operation(0);
      if (!this.accept("?")) return result;
      const whenTrue = this.expression();
      this.accept(":");
      return this.node(start, { type: "call", name: "?", args: [result, whenTrue, this.expression()] });
    };
    return this.nested(read) ?? this.node(start, { type: "unknown" });
  }

  private operation(level: number): Expression {
    const pattern = OPERATORS[level];
    if (!pattern) return this.operand();
    let result = this.operation(level + 1);
    for (let name, count = 0; this.hasMore() && (name = this.take(pattern)); count++) {
      const args = [result, this.operation(level + 1)];
      result = this.node(result.start, count < MAX_DEPTH ? { type: "call", name, args } : { type: "unknown" });
    }
    return result;
  }

  private operand(): Expression {
    this.hasMore();
    const start = this.at;
    const prefix = this.take(/[!-]+/y);
    let result = this.primary();
    for (let steps = 0; steps < MAX_DEPTH; steps++) {
      const keyStart = this.at;
      const name = this.take(/\.[\w*-]+/y)?.slice(1);
      const key = name ? this.node(keyStart, { type: "literal", value: name }) : this.take(/\[/y) && this.items("]")[0];
      if (!key) break;
      result = this.node(start, { type: "index", of: result, key });
    }
    return prefix ? this.node(start, { type: "call", name: prefix, args: [result] }) : result;
  }

  private primary(): Expression {
    const start = this.at;
    if (this.take(/"/y)) return { ...this.template({ indent: 0 }), start };
    const marker = this.take(/<<-?[\w-]+[ \t]*\n/y);
    if (marker) return this.heredoc(marker.replace(/^<<-?|\s/g, ""), marker.startsWith("<<-"));
    const number = this.take(/\d[\d.]*/y);
    if (number) return this.node(start, { type: "literal", value: Number(number) });
    if (this.take(/\(/y)) return this.items(")")[0] ?? this.node(start, { type: "unknown" });
    const opening = this.take(/[[{]/y);
    const names = opening && this.hasMore() ? this.loopNames() : undefined;
    if (names) return this.loop(start, names, opening === "[" ? "]" : "}");
    if (opening === "[") return this.node(start, { type: "list", items: this.items("]") });
    if (opening) return this.node(start, { type: "object", entries: this.entries() });
    const name = this.take(NAME);
    if (name === undefined) return this.node(start, { type: "unknown" });
    if (this.take(/\(/y)) return this.node(start, { type: "call", name, args: this.items(")") });
    const value = KEYWORDS.get(name);
    return this.node(start, value === undefined ? { type: "name", name } : { type: "literal", value });
  }

  /** The expressions up to a closing mark, whatever stands between them. */
  private items(closing: string): Expression[] {
    const items: Expression[] = [];
    while (this.hasMore() && !this.accept(closing)) {
      const start = this.at;
      const item = this.expression();
      if (this.at === start) this.at++;
      else items.push(item);
    }
    return items;
  }

  private loopNames(): string[] | undefined {
    return this.take(LOOP)
      ?.split(/[\s,]+/)
      .slice(1, -1);
  }

  private loop(start: number, names: string[], closing: string): Expression {
    const over = this.expression();
    this.accept(":");
    const first = this.expression();
    const parts = this.accept("=>") ? { key: first, item: this.expression() } : { item: first };
    const isGrouped = this.accept("...");
    const test = this.accept("if") ? this.expression() : undefined;
    this.items(closing);
    return this.node(start, isGrouped ? { type: "unknown" } : { type: "for", names, over, test, ...parts });
  }

  private entries(): [Expression, Expression][] {
    const entries: [Expression, Expression][] = [];
    while (this.hasMore() && !this.accept("}")) {
      const start = this.at;
      const name = this.take(/[A-Za-z_][\w-]*(?=\s*[=:])/y);
      const key =
        name === undefined
          ? this.nested(() => this.operand())
          : this.node(start, { type: "text", isQuoted: true, indent: 0 });
      if (key && (this.accept("=") || this.accept(":"))) entries.push([key, this.expression()]);
      else if (this.at === start) this.at++;
    }
    return entries;
  }

  private heredoc(marker: string, isFlush: boolean): Expression {
    const closing = new RegExp(`^[ \\t]*${marker}[ \\t]*$`, "gm");
    closing.lastIndex = this.at;
    const found = closing.exec(this.text);
    const end = found?.index ?? this.text.length;
    const margins = isFlush ? (this.text.slice(this.at, end).match(/^ *(?=\S)/gm) ?? []) : [];
    const indent = margins.reduce((least, { length }) => Math.min(least, length), margins.at(0)?.length ?? 0);
    const template = this.template({ end, indent });
    this.at = Math.max(this.at, found ? closing.lastIndex : this.text.length);
    return template;
  }

  template(extent: Extent): Expression {
    const start = this.at;
    const parts = this.parts(extent).parts;
    return this.node(start, { type: "template", parts });
  }

  /** Up to the end, or to the `else`, `endif` or `endfor` that it then names. */
  private parts(extent: Extent): { parts: Expression[]; closing?: string } {
    const { end, indent } = extent;
    const parts: Expression[] = [];
    while (this.at < (end ?? this.text.length) && !(end === undefined && this.take(/["\n]/y))) {
      // A line whose line break a `~` has stripped keeps its indentation.
      if (indent > 0 && this.text[this.at - 1] === "\n" && !this.text.startsWith("~}", this.at - 3))
        this.take(new RegExp(` {1,${indent}}`, "y"));
      const start = this.at;
      const opening = this.take(/[$%]\{~?/y);
      if (opening?.endsWith("~")) trimEnd(parts, this.text);
      const closing = opening?.startsWith("%") && this.hasMore() ? this.take(/else|endif|endfor/y) : undefined;
      if (closing) return (this.close(), { parts, closing });
      const part = opening
        ? this.nested(() => (opening.startsWith("$") ? this.interpolation() : this.directive(start, extent)))
        : this.literalText(extent);
      if (part) parts.push(part);
    }
    return { parts };
  }

  /** A `~` strips white space, but never past the line's end. */
  private close(): void {
    if (this.accept("~}")) this.take(/[ \t]*\n?/y);
    else this.items("}");
  }

  private interpolation(): Expression {
    const inner = this.expression();
    this.close();
    return inner;
  }

  private directive(start: number, extent: Extent): Expression {
    const names = this.loopNames();
    if (!names) this.accept("if");
    const subject = this.interpolation();
    const { parts, closing } = this.parts(extent);
    const item = this.node(start, { type: "template", parts });
    if (names) return this.node(start, { type: "for", names, over: subject, item, isText: true });
    const otherwise = this.node(start, { type: "template", parts: closing === "else" ? this.parts(extent).parts : [] });
    return this.node(start, { type: "call", name: "%if", args: [subject, item, otherwise] });
  }

  private literalText({ end, indent }: Extent): Expression {
    const start = this.at;
    const escaped = this.take(/\$\$\{|%%\{/y)?.slice(1) ?? (end === undefined ? this.take(/\\./y) : undefined);
    if (escaped)
      return this.node(start, {
        type: "literal",
        value: escaped.replace(/\\(.)/, (_all, mark: string) => ESCAPES[mark] ?? mark),
      });
    if (!this.take(end === undefined ? PLAIN_TEXT : HEREDOC_TEXT)) this.at++;
    this.at = Math.max(start, Math.min(this.at, end ?? Infinity));
    return this.node(start, { type: "text", isQuoted: end === undefined, indent });
  }
}

function trimEnd(parts: readonly Expression[], text: string): void {
  const last = parts.at(-1);
  if (last?.type !== "text") return;
  if (text[last.end - 1] === "\n" && last.end > last.start) last.end--;
  while (last.end > last.start && /[ \t]/.test(text.charAt(last.end - 1))) last.end--;
}

export const parseHcl = (text: string): Body => new Parser(text).body();

/** The text of a file that `templatefile` renders. */
export const parseTemplate = (text: string): Expression => new Parser(text).template({ end: text.length, indent: 0 });
