// The value of an expression, as far as the files fix it.
import type { Place } from "../../data/place.js";
import { onlyWhen, placeInText, type SourceText, spliced, writtenPiece } from "../terms/piece.js";
import {
  areTooLarge,
  childOfTerm,
  givenPieces,
  listTerm,
  mapTerm,
  pairsOf,
  piecesOf,
  scalarOf,
  scalarTerm,
  stringTerm,
  type Term,
  term,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";
import { resultOf, truthOf } from "./functions.js";
import { type Expression, parseTemplate } from "./syntax.js";

/** What an expression can see. */
export interface Surroundings {
  file: SourceText;
  /** Such as a loop's variables, `each`, or what a template is given. */
  bound: ReadonlyMap<string, Term>;
  /** For `var.region`, `local.name` and `path.module`. */
  named(name: string): Term | undefined;
  /** Undefined where the path, as Terraform would take it, is no file of the tree. */
  read(path: string): SourceText | undefined;
  /** Loops multiply, so one run has a number of steps to spend. */
  budget: { steps: number };
}

type Of<Type> = Extract<Expression, { type: Type }>;

const IN_QUOTES = /["\\\n]|[$%]\{/;
const IN_TEMPLATE = /[$%]\{/;

export function binding(around: Surroundings, ...entries: [string | undefined, Term][]): Surroundings {
  const named = entries.flatMap(([name, value]) => (name === undefined ? [] : [[name, value] as const]));
  return { ...around, bound: new Map([...around.bound, ...named]) };
}

function entryOf(key: Term, value: Term): [string, Term] {
  const [piece, ...others] = piecesOf(key);
  return [textOfTerm(key) ?? piece?.text ?? "", { ...value, key: others.length === 0 ? piece : undefined }];
}

function loop(
  { names, over, key, item, test, isText }: Of<"for">,
  around: Surroundings,
  place: Term["place"],
): Term | undefined {
  const pairs = pairsOf(evaluate(over, around));
  const unknown = unknownTerm(place);
  const turns = (pairs ?? [[unknown, unknown]]).map(([index, value]) =>
    binding(around, [names.at(-2), index], [names.at(-1), value]),
  );
  if (isText) {
    const pieces = turns.flatMap((turn) => piecesOf(evaluate(item, turn)));
    return stringTerm(pairs ? pieces : onlyWhen(true, pieces), place);
  }
  const truths = turns.map((turn) => !test || truthOf(evaluate(test, turn)));
  if (!pairs || truths.includes(undefined)) return undefined;
  const kept = turns.filter((_turn, index) => truths[index]);
  if (key)
    return mapTerm(
      kept.map((turn) => entryOf(evaluate(key, turn), evaluate(item, turn))),
      place,
    );
  return listTerm(
    kept.map((turn) => evaluate(item, turn)),
    place,
  );
}

function template({ parts }: Of<"template">, around: Surroundings, place: Term["place"]): Term | undefined {
  const values = parts.map((part) => evaluate(part, around));
  if (areTooLarge(values)) return undefined;
  if (values.length === 1 && parts[0]?.type !== "text") return values[0];
  const isFilledIn = (part: Expression | undefined): boolean => !/^(?:text|literal|for)$/.test(part?.type ?? "");
  return stringTerm(
    values.flatMap((value, index) => (isFilledIn(parts[index]) ? givenPieces(value) : piecesOf(value))),
    place,
  );
}

function fromFile(name: string, [path, given]: Term[], around: Surroundings, place: Term["place"]): Term | undefined {
  const written = scalarOf(path);
  const file = typeof written === "string" ? around.read(written) : undefined;
  if (!file) return undefined;
  if (name === "file")
    return term({ type: "string", pieces: [writtenPiece(file, 0, file.text.length, /(?!)/)], file: file.path }, place);
  const bound = given?.type === "map" ? given.entries : new Map<string, Term>();
  // A template sees only what it is given, and cannot render another.
  const inner = { ...around, file, bound, named: () => undefined, read: () => undefined };
  return term(
    { type: "string", pieces: piecesOf(evaluate(parseTemplate(file.text), inner)), template: file.path },
    place,
  );
}

function call({ name, args: written }: Of<"call">, around: Surroundings, place: Term["place"]): Term | undefined {
  if (name === "get_repo_root") return scalarTerm("/", place);
  const args = written.map((arg) => evaluate(arg, around));
  if (name === "file" || name === "templatefile") return fromFile(name, args, around, place);
  const [test, ...branches] = args;
  if (name !== "%if" || truthOf(test) !== undefined) return resultOf(name === "%if" ? "?" : name, args, place);
  return stringTerm(
    branches.flatMap((branch, index) => onlyWhen(index === 0, piecesOf(branch))),
    place,
  );
}

function resultOfExpression(expression: Expression, around: Surroundings): Term | undefined {
  const { file, bound } = around;
  const { start, end } = expression;
  const place = (): Place => placeInText(file, start, end);
  const set: Term["set"] = (value) =>
    IN_TEMPLATE.test(String(value)) ? undefined : spliced(file, start, end, JSON.stringify(value));
  switch (expression.type) {
    case "literal":
      return scalarTerm(expression.value, place, typeof expression.value === "string" ? undefined : set);
    case "text":
      return stringTerm(
        [writtenPiece(file, start, end, expression.isQuoted ? IN_QUOTES : IN_TEMPLATE, expression.indent)],
        place,
      );
    case "template": {
      const value = template(expression, around, place);
      const isLiteral = file.text[start] === '"' && expression.parts.every(({ type }) => type === "text");
      return value && isLiteral ? { ...value, set } : value;
    }
    case "name":
      return bound.get(expression.name);
    case "list":
      return listTerm(
        expression.items.map((item) => evaluate(item, around)),
        place,
      );
    case "object":
      return mapTerm(
        expression.entries.map(([key, item]) => entryOf(evaluate(key, around), evaluate(item, around))),
        place,
      );
    case "index": {
      const [{ of }, key] = [expression, scalarOf(evaluate(expression.key, around))];
      if (typeof key !== "string" && typeof key !== "number") return undefined;
      if (of.type !== "name" || bound.has(of.name)) return childOfTerm(evaluate(of, around), key);
      return around.named(`${of.name}.${key}`);
    }
    case "for":
      return loop(expression, around, place);
    case "call":
      return call(expression, around, place);
    default:
      return undefined;
  }
}

export function evaluate(expression: Expression, around: Surroundings): Term {
  const result = around.budget.steps-- > 0 ? resultOfExpression(expression, around) : undefined;
  around.budget.steps -= (result?.size ?? 0) / 20;
  return result ?? unknownTerm(() => placeInText(around.file, expression.start, expression.end));
}
