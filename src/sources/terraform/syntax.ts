// As much of HCL as it takes to follow a value. What it doesn't know becomes `unknown`, and it reads on after any error.
import type { Scalar } from "../../data/value.js";

export type Expression = { start: number; end: number } & (
  | { type: "literal"; value: Scalar }
  | { type: "text"; text: string }
  | { type: "template"; parts: Expression[] }
  | { type: "name"; name: string }
  | { type: "index"; of: Expression; key: Expression }
  | { type: "list"; items: Expression[] }
  | { type: "object"; entries: [string, Expression][] }
  /** Also an operator: `==`, `!=`, `!`, and `?` for a conditional. */
  | { type: "call"; name: string; args: Expression[] }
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

const MAX_DEPTH = 60;
const GAP = /\s+|(?:#|\/\/).*|\/\*[^]*?(?:\*\/|$)/y;
const NAME = /[A-Za-z_][\w-]*/y;
const LABEL = /"[^"\n]*"|[A-Za-z_][\w-]*/y;
const OPERATOR = /==|!=|&&|\|\||[<>]=?|[-+*/%]/y;
const PLAIN_TEXT = /[^"\\$%\n]+|[^]/y;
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
      let result = this.operand();
      for (let operator, count = 0; this.hasMore() && (operator = this.take(OPERATOR)); count++) {
        const args = [result, this.operand()];
        // Precedence only matters between several operators, and none of those results is needed.
        result = this.node(start, count === 0 ? { type: "call", name: operator, args } : { type: "unknown" });
      }
      if (!this.accept("?")) return result;
      const whenTrue = this.expression();
      this.accept(":");
      return this.node(start, { type: "call", name: "?", args: [result, whenTrue, this.expression()] });
    };
    return this.nested(read) ?? this.node(start, { type: "unknown" });
  }

  private operand(): Expression {
    this.hasMore();
    const start = this.at;
    const prefix = this.take(/[!-]+/y);
    let result = this.primary();
    for (let steps = 0; steps < MAX_DEPTH; steps++) {
      const keyStart = this.at;
      const name = this.take(/\.[\w*-]+/y)?.slice(1);
      const key = name ? this.node(keyStart, { type: "text", text: name }) : this.take(/\[/y) && this.items("]")[0];
      if (!key) break;
      result = this.node(start, { type: "index", of: result, key });
    }
    return prefix ? this.node(start, { type: "call", name: prefix, args: [result] }) : result;
  }

  private primary(): Expression {
    const start = this.at;
    if (this.take(/"/y)) return this.template(start);
    const marker = this.take(/<<-?[\w-]+[ \t]*\r?\n/y)?.replace(/^<<-?|\s/g, "");
    if (marker) return this.heredoc(marker);
    const number = this.take(/\d[\d.]*/y);
    if (number) return this.node(start, { type: "literal", value: Number(number) });
    if (this.take(/\(/y)) return this.items(")")[0] ?? this.node(start, { type: "unknown" });
    const opening = this.take(/[[{]/y);
    if (opening && this.hasMore() && this.take(/for\s/y)) {
      this.items(opening === "[" ? "]" : "}");
      return this.node(start, { type: "unknown" });
    }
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

  private entries(): [string, Expression][] {
    const entries: [string, Expression][] = [];
    while (this.hasMore() && !this.accept("}")) {
      const start = this.at;
      const name = this.take(LABEL)?.replaceAll('"', "");
      if (name === undefined) this.expression();
      if (this.accept("=") || this.accept(":")) entries.push([name ?? "${unknown}", this.expression()]);
      else if (this.at === start) this.at++;
    }
    return entries;
  }

  private heredoc(marker: string): Expression {
    const closing = new RegExp(`^[ \\t]*${marker}[ \\t]*$`, "gm");
    closing.lastIndex = this.at;
    const found = closing.exec(this.text);
    const template = this.template(this.at, found?.index ?? this.text.length);
    this.at = Math.max(this.at, found ? closing.lastIndex : this.text.length);
    return template;
  }

  /** @param end Where a heredoc ends. A quoted string ends at its quote, or else with its line. */
  private template(start: number, end?: number): Expression {
    const parts: Expression[] = [];
    while (this.at < (end ?? this.text.length) && !(end === undefined && this.take(/["\n]/y))) {
      const from = this.at;
      const opening = this.take(/[$%]\{~?/y);
      if (opening) {
        const [inner] = this.nested(() => this.items("}")) ?? [];
        parts.push(inner && opening.startsWith("$") ? inner : this.node(from, { type: "unknown" }));
        continue;
      }
      const escaped = this.take(/\$\$\{|%%\{/y)?.slice(1) ?? (end === undefined ? this.take(/\\./y) : undefined);
      const text =
        escaped?.replace(/\\(.)/, (_all, mark: string) => ESCAPES[mark] ?? mark) ?? this.take(PLAIN_TEXT) ?? "";
      const last = parts.at(-1);
      if (last?.type === "text") Object.assign(last, { text: last.text + text, end: this.at });
      else parts.push(this.node(from, { type: "text", text }));
    }
    return this.node(start, { type: "template", parts });
  }
}

export function parseHcl(text: string): Body {
  return new Parser(text).body();
}
