import { parse } from "@bufbuild/cel";
import type { Path } from "../../../data/value.js";
import { code } from "../../../data/words.js";

export type Expr = ReturnType<typeof parse>["expr"];

/** Its message completes "The expression …". */
export class InvalidExpression extends Error {}

const TYPE_NAMES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
/** Kubernetes spells a field that is no CEL name, such as `namespace` or `a-b`, with double underscores. */
const ESCAPES = new Map(Object.entries({ underscores: "__", dot: ".", dash: "-", slash: "/" }));
/** The parser lacks `a.?b` and `a[?b]`, so it gets this field in place of the question mark. */
const OPTIONAL = "_optional_";
const STRING_OR_OPTIONAL = /\b[rR](["'])(?:(?!\1).)*\1|(["'])(?:\\.|(?!\2)[^\\])*\2|([.[])\?/gs;

function parsed(source: string): Expr {
  const text = source.replace(STRING_OR_OPTIONAL, (all, _raw, _quote, mark?: string) =>
    mark ? `.${OPTIONAL}${mark}` : all,
  );
  try {
    return parse(text).expr;
  } catch (error) {
    const offset = (error as { location?: { start: { offset: number } } }).location?.start.offset ?? 0;
    const rest = text.slice(offset).replace(new RegExp(`\\.${OPTIONAL}(.)`, "g"), "$1?");
    throw new InvalidExpression(rest.trim() ? `is not valid CEL from ${code(rest.trim())} on` : "ends too early");
  }
}

const constant = (value: string | number): Expr => parse(JSON.stringify(value)).expr;

function call(name: string, ...args: Expr[]): Expr {
  const { expr } = parse(`${name}()`);
  if (expr.exprKind.case === "callExpr") expr.exprKind.value.args = args;
  return expr;
}

const isOptional = ({ exprKind }: Expr): boolean =>
  exprKind.case === "callExpr" && ["_optional", "_select", "or"].includes(exprKind.value.function);

/** The variable and the keys of a field that is named outright. */
function pathOf({ exprKind: { case: kind, value: node } }: Expr): Path | undefined {
  if (kind === "identExpr") return [node.name];
  if (kind === "selectExpr") {
    const above = node.operand && !node.testOnly ? pathOf(node.operand) : undefined;
    return above && (node.field === OPTIONAL ? above : [...above, node.field]);
  }
  const [operand, index] = kind === "callExpr" && node.function === "_[_]" ? node.args : [];
  const key = index?.exprKind.case === "constExpr" ? index.exprKind.value.constantKind : undefined;
  const above = operand && pathOf(operand);
  if (key?.case === "int64Value") return above && [...above, Number(key.value)];
  return above && key?.case === "stringValue" ? [...above, key.value] : undefined;
}

export interface Scope {
  variables: readonly string[];
  hasFunction: (name: string) => boolean;
  /** What a loop pays `_loop` for each item, before it starts. */
  stepsPerItem: number;
}

/** An expression in the form that is evaluated, and the fields that it names. It throws `InvalidExpression`. */
export function prepare(
  source: string,
  { variables, hasFunction, stepsPerItem }: Scope,
): { expr: Expr; reads: Path[] } {
  const reads: Path[] = [];

  function visit(expr: Expr, locals: readonly string[], isInPath = false): void {
    const inner = (...parts: (Expr | undefined)[]): void => {
      for (const [index, part] of parts.entries()) if (part) visit(part, locals, path !== undefined && index === 0);
    };
    const path = pathOf(expr);
    const [root = ""] = path ?? [];
    if (path && !isInPath && !locals.includes(String(root))) reads.push(path);

    const { case: kind, value: node } = expr.exprKind;
    if (kind === "identExpr" && ![...variables, ...locals].includes(node.name))
      throw new InvalidExpression(`names ${code(node.name)}, which is none of ${variables.map(code).join(", ")}`);
    if (kind === "listExpr") inner(...node.elements);
    if (kind === "structExpr") {
      if (node.messageName) throw new InvalidExpression(`names the type ${code(node.messageName)}, which is unknown`);
      for (const { keyKind, value } of node.entries)
        inner(keyKind.case === "mapKey" ? keyKind.value : undefined, value);
    }
    if (kind === "selectExpr" && node.operand) {
      node.field = node.field.replace(/__([a-z]+)__/g, (_all, word: string) => ESCAPES.get(word) ?? word);
      inner(node.operand);
      if (node.field === OPTIONAL)
        expr.exprKind = (isOptional(node.operand) ? node.operand : call("_optional", node.operand)).exprKind;
      else if (isOptional(node.operand)) {
        const selected = call("_select", node.operand, constant(node.field));
        expr.exprKind = (node.testOnly ? call("_present", selected) : selected).exprKind;
      }
    }
    if (kind === "callExpr") {
      if (node.function === "has") throw new InvalidExpression('gives `has` no field. For a key, write `"key" in map`');
      if (/^[a-z]/i.test(node.function) && !hasFunction(node.function))
        throw new InvalidExpression(`calls ${code(node.function)} in a form that ray-review doesn't have`);
      inner(...node.args, node.target);
      if (node.function === "_[_]" && node.args[0] && isOptional(node.args[0])) node.function = "_select";
    }
    if (kind === "comprehensionExpr" && node.iterRange && node.loopStep) {
      inner(node.iterRange);
      visit(node.loopStep, [...locals, node.iterVar, node.accuVar]);
      node.iterRange = call("_loop", constant(stepsPerItem), node.iterRange);
    }
  }

  const expr = parsed(source);
  visit(expr, TYPE_NAMES);
  return { expr, reads };
}
