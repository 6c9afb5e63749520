// Go's text/template, as helmfile and Helm use it.
import type { Scalar } from "../../data/value.js";
import { templateParts } from "../helm/template-text.js";

export type Operand =
  | { type: "literal"; value: Scalar }
  /** `name` is a function, a variable such as `$x`, or `.` for the dot. */
  | { type: "name"; name: string; fields: string[] }
  | { type: "group"; pipeline: Pipeline; fields: string[] };

export interface Pipeline {
  /** The variables that it sets. */
  names: string[];
  declares: boolean;
  commands: Operand[][];
}

export type Statement = { start: number; end: number } & (
  | { type: "text" }
  | { type: "print"; pipeline: Pipeline }
  | { type: "if" | "with" | "range" | "define"; pipeline: Pipeline; body: Statement[]; otherwise: Statement[] }
);

export class TemplateError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

const MAX_DEPTH = 50;
const TOKEN = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|\)(?:\.\w+)*|:=|[(|=,]|[^\s"`()|=,:]+/g;
const KEYWORDS = new Map<string, Scalar>([
  ["true", true],
  ["false", false],
  ["nil", null],
]);

function stringOf(token: string): string {
  const inner = token.slice(1, -1);
  return token.startsWith("`")
    ? inner
    : inner.replace(/\\(.)/g, (_all, mark: string) => ({ n: "\n", t: "\t" })[mark] ?? mark);
}

/** Takes its tokens off the list, up to a closing parenthesis. */
function pipelineOf(tokens: string[], depth = 0): Pipeline {
  const sets = tokens[0]?.startsWith("$")
    ? tokens.slice(0, 4).findIndex((token) => token === ":=" || token === "=")
    : -1;
  const declaration = tokens.splice(0, sets + 1);
  let command: Operand[] = [];
  const commands = [command];
  while (tokens.length > 0 && !tokens[0]?.startsWith(")")) {
    const token = tokens.shift() ?? "";
    const [name = "", ...fields] = token.split(".");
    if (token === "|") commands.push((command = []));
    else if (token === "(" && depth < MAX_DEPTH) {
      const pipeline = pipelineOf(tokens, depth + 1);
      command.push({ type: "group", pipeline, fields: tokens.shift()?.split(".").slice(1) ?? [] });
    } else if (/^["`]/.test(token)) command.push({ type: "literal", value: stringOf(token) });
    else if (/^-?\d/.test(token)) command.push({ type: "literal", value: Number(token) });
    else if (KEYWORDS.has(token)) command.push({ type: "literal", value: KEYWORDS.get(token) ?? null });
    else command.push({ type: "name", name: name || ".", fields: fields.filter(Boolean) });
  }
  return {
    names: declaration.filter((token) => token.startsWith("$")),
    declares: declaration.includes(":="),
    commands,
  };
}

interface Item {
  start: number;
  end: number;
  /** Undefined for text. */
  tokens?: string[];
}

function itemsOf(text: string): Item[] {
  const items: Item[] = [];
  let [start, trimsNext] = [0, false];
  for (const { text: own, isAction } of templateParts(text)) {
    const [last, end] = [items.at(-1), start + own.length];
    if (isAction && !own.endsWith("}}")) throw new TemplateError("this action has no `}}`", start);
    if (/^\{\{-\s/.test(own) && last && !last.tokens)
      last.end = last.start + text.slice(last.start, last.end).trimEnd().length;
    const inner = own.replace(/^\{\{(?:-\s)?\s*/, "").replace(/(?:\s-)?\}\}$/, "");
    if (!isAction) items.push({ start: trimsNext ? end - own.trimStart().length : start, end });
    else items.push({ start, end, tokens: inner.startsWith("/*") ? [] : (inner.match(TOKEN) ?? []) });
    [start, trimsNext] = [end, isAction && /\s-\}\}$/.test(own)];
  }
  return items.reverse();
}

/** Takes its items off the end of the list, up to an `else` or an `end`. */
function statementsOf(items: Item[], depth: number): Statement[] {
  const statements: Statement[] = [];
  for (let item; (item = items.at(-1)) && !/^(?:else|end)$/.test(item.tokens?.[0] ?? "");) {
    const { start, end, tokens } = item;
    const type = (["if", "with", "range", "define"] as const).find((keyword) => keyword === tokens?.[0]);
    items.pop();
    if (type) statements.push(blockOf(type, item, items, depth + 1));
    else if (!tokens) statements.push({ type: "text", start, end });
    else if (tokens.length > 0) statements.push({ type: "print", start, end, pipeline: pipelineOf(tokens) });
  }
  return statements;
}

function blockOf(
  type: "if" | "with" | "range" | "define",
  { start, end, tokens = [] }: Item,
  items: Item[],
  depth: number,
): Statement {
  if (depth > MAX_DEPTH) throw new TemplateError("the blocks are nested too deeply", start);
  const block = { type, start, end, pipeline: pipelineOf(tokens.slice(1)), body: statementsOf(items, depth) };
  const closing = items.pop();
  const [keyword, ...chained] = closing?.tokens ?? [];
  if (closing && chained.length > 0)
    return {
      ...block,
      otherwise: [blockOf(chained[0] === "with" ? "with" : "if", { ...closing, tokens: chained }, items, depth + 1)],
    };
  const otherwise = keyword === "else" ? statementsOf(items, depth) : [];
  if ((keyword === "else" ? items.pop()?.tokens?.[0] : keyword) !== "end")
    throw new TemplateError("this block has no `end`", start);
  return { ...block, otherwise };
}

export function parseGoTemplate(text: string): Statement[] {
  const items = itemsOf(text);
  const statements = statementsOf(items, 0);
  const left = items.at(-1);
  if (left) throw new TemplateError("no block is open here", left.start);
  return statements;
}
