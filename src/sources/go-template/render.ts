// Renders a Go template as far as the files fix it, and keeps where each piece of the result is written.
import { type Place, startOf } from "../../data/place.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { computed } from "../terms/compute.js";
import {
  madePiece,
  onlyWhen,
  type Piece,
  sliced,
  type SourceText,
  textOfPieces,
  UNKNOWN_TEXT,
  writtenPiece,
} from "../terms/piece.js";
import {
  givenPieces,
  isNull,
  pairsOf,
  piecesOf,
  scalarTerm,
  stringTerm,
  type Term,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";
import { fieldOf, GO_FUNCTIONS, isTruthy } from "./functions.js";
import { type Operand, parseGoTemplate, type Pipeline, type Statement, TemplateError } from "./syntax.js";

interface Template {
  pieces: readonly Piece[];
  statements: Statement[];
}

interface Frame {
  template: Template;
  dot: Term;
  /** Each is a box, so that a block can assign to a variable of the one around it. */
  variables: Map<string, { value: Term }>;
  /** It is inside a branch that may or may not be taken. */
  isDoubtful?: boolean;
}

const MAX_STEPS = 200_000;
const MAX_CALLS = 20;

export const wholeFile = (file: SourceText): Piece[] => [writtenPiece(file, 0, file.text.length, /\{\{/)];

export class GoTemplates {
  private readonly defined = new Map<string, Template>();
  private steps = MAX_STEPS;
  private calls = 0;

  /** @param isStrict A missing key is an error, so whoever runs it must be giving a value. */
  constructor(private readonly isStrict: boolean) {}

  /** Also keeps what it defines. */
  parse(pieces: readonly Piece[]): Template | Unchecked {
    try {
      const statements = parseGoTemplate(textOfPieces(pieces));
      for (const own of statements) {
        const name = own.type === "define" ? own.pipeline.commands[0]?.[0] : undefined;
        if (name?.type === "literal" && "body" in own)
          this.defined.set(String(name.value), { pieces, statements: own.body });
      }
      return { pieces, statements };
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const place = sliced(pieces, error.offset, Infinity)[0]?.placeAt(0) ?? startOf("");
      return {
        place,
        reason: `the template cannot be rendered: ${error.message}`,
        fault: { rule: "helm/broken-template", offending: error.message },
      };
    }
  }

  render(pieces: readonly Piece[], dot: Term): Piece[] | Unchecked {
    const template = this.parse(pieces);
    return "reason" in template ? template : this.call(template, dot);
  }

  private call(template: Template, dot: Term): Piece[] {
    if (this.calls >= MAX_CALLS) return piecesOf(unknownTerm(dot.place));
    this.calls++;
    const pieces = this.run(template.statements, { template, dot, variables: new Map([["$", { value: dot }]]) });
    this.calls--;
    return pieces;
  }

  private run(statements: readonly Statement[], outer: Frame): Piece[] {
    const frame = { ...outer, variables: new Map(outer.variables) };
    return statements.flatMap((statement): Piece[] => {
      const { pieces } = frame.template;
      const place = (): Place => sliced(pieces, statement.start, Infinity)[0]?.placeAt(0) ?? frame.dot.place();
      if (this.steps-- < 0) return [madePiece(UNKNOWN_TEXT, place)];
      this.steps -= pieces.length / 50 + (statement.end - statement.start) / 100;
      if (statement.type === "text") return sliced(pieces, statement.start, statement.end);
      if (statement.type === "define") return [];
      const value = this.valueOf(statement.pipeline, frame, place);
      if (statement.type === "range") return this.range(statement, value, frame);
      this.assign(statement.pipeline, [value], frame);
      if (statement.type === "print")
        return statement.pipeline.names.length > 0 || isNull(value) ? [] : givenPieces(value);
      const truth = isTruthy(value);
      const inner = { ...frame, isDoubtful: frame.isDoubtful === true || truth === undefined };
      const body =
        truth === false ? [] : this.run(statement.body, statement.type === "with" ? { ...inner, dot: value } : inner);
      const otherwise = truth === true ? [] : this.run(statement.otherwise, inner);
      return truth === undefined ? [...onlyWhen(true, body), ...onlyWhen(false, otherwise)] : [...body, ...otherwise];
    });
  }

  private range(
    { pipeline, body, otherwise }: Extract<Statement, { body: unknown }>,
    over: Term,
    frame: Frame,
  ): Piece[] {
    const isKnown = over.type !== "unknown";
    const pairs = isKnown ? (pairsOf(over) ?? []) : [[over, over] as const];
    const pieces = pairs.flatMap(([key, dot]) => {
      if (this.steps-- < 0) return [];
      const inner = {
        ...frame,
        dot,
        variables: new Map(frame.variables),
        isDoubtful: frame.isDoubtful === true || !isKnown,
      };
      this.assign(pipeline, [key, dot], inner);
      return this.run(body, inner);
    });
    return pairs.length === 0 ? this.run(otherwise, frame) : isKnown ? pieces : onlyWhen(true, pieces);
  }

  private assign({ names, declares }: Pipeline, values: readonly Term[], { variables, isDoubtful }: Frame): void {
    for (const [index, name] of names.entries()) {
      const [value, box] = [values.at(index - names.length), variables.get(name)];
      if (value && (declares || !box)) variables.set(name, { value });
      else if (value && box) box.value = isDoubtful ? unknownTerm(value.place) : value;
    }
  }

  private valueOf({ commands }: Pipeline, frame: Frame, place: Term["place"]): Term {
    let result: Term | undefined;
    for (const [first, ...rest] of commands) {
      const args = [...rest.map((operand) => this.operand(operand, frame, place)), ...(result ? [result] : [])];
      result = first ? this.operand(first, frame, place, args) : unknownTerm(place);
      this.steps -= result.type === "string" ? result.size / 20 : 0;
    }
    return result ?? unknownTerm(place);
  }

  private operand(operand: Operand, frame: Frame, place: Term["place"], args: Term[] = []): Term {
    if (operand.type === "literal") return scalarTerm(operand.value, place);
    const holder =
      operand.type === "group"
        ? this.valueOf(operand.pipeline, frame, place)
        : operand.name === "."
          ? frame.dot
          : operand.name.startsWith("$")
            ? frame.variables.get(operand.name)?.value
            : this.function(operand.name, args, place);
    const value = holder && fieldOf(holder, operand.fields);
    return value ?? (value === null && !this.isStrict ? scalarTerm(null, place) : unknownTerm(place));
  }

  private function(name: string, args: Term[], place: Term["place"]): Term | undefined {
    const [first, dot = scalarTerm(null, place)] = args;
    if (!/^(?:include|template|tpl)$/.test(name)) return computed(GO_FUNCTIONS.get(name), args, place);
    const template = name !== "tpl" ? this.defined.get(textOfTerm(first) ?? "") : first && this.parse(piecesOf(first));
    return template && "statements" in template ? stringTerm(this.call(template, dot), place) : undefined;
  }
}
