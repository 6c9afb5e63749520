// CEL and RE2 as the API server evaluates them. Import this file on first use: its libraries are slow to load.
import {
  celEnv,
  type CelFunc,
  celFunc,
  type CelInput,
  celList,
  celMap,
  celMethod,
  CelScalar,
  type CelValue,
  isCelError,
  isCelList,
  isCelMap,
  listType,
  parse,
  plan,
} from "@bufbuild/cel";
import { RE2JS } from "@bufbuild/re2";
import { getOrCreate } from "../../data/collections.js";
import { isScalar, Unknown, type Value } from "../../data/value.js";
import { type Pattern, type Schema, schemaAt } from "../kubernetes/schema/schema.js";
import { isHidden } from "../kubernetes/unknown.js";

type Expr = ReturnType<typeof parse>["expr"];
/** Undefined where it fails, reads an unknown value or costs too much. */
export type CelCondition = (variables: Record<string, { value: Value; schema?: Schema }>) => boolean | undefined;

const MAX_LENGTH = 2000;
const MAX_TOTAL_LENGTH = 200_000;
/** A step is about 0.1 µs. Each evaluation gets `FREE_STEPS`, and takes any more from the shared reserve. */
const FREE_STEPS = 20_000;
const RESERVE_STEPS = 20_000_000;
const STEPS = { loopedCharacter: 10, patternCharacter: 1000, wideRange: 300_000 };
/** RE2 folds the case of a range one character at a time. */
const WIDE_RANGE = /-(?:\\x\{|[^ -~])/g;

const { DYN, INT } = CelScalar;
const LIST = listType(DYN);
const TYPE_NAMES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
/** Kubernetes spells a field that is no CEL name, such as `namespace` or `a-b`, with double underscores. */
const ESCAPES = new Map(Object.entries({ underscores: "__", dot: ".", dash: "-", slash: "/" }));
/** Kubernetes gives strings of these formats other CEL types. */
const TYPED_FORMATS = new Set(["byte", "date", "date-time", "duration"]);
/** A value that `has` finds, but whose fields cannot be read and that no function accepts. */
const UNKNOWN = celMap(Object.assign(new Map<string, CelInput>(), { get: unknown }));
/** Lists of type `set` or `map`, which Kubernetes merges where CEL would join them. */
const keyedLists = new WeakSet();

const isCollection = (value: CelValue): boolean => isCelList(value) || isCelMap(value);

function unknown(): never {
  throw new Error("The result is unknown");
}

function sizeOf(value: CelValue): number {
  if (value === UNKNOWN) unknown();
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  return isCelList(value) || isCelMap(value) ? value.size : 1;
}

/** The expressions and patterns of one file. Neither library limits its work, so they run on a budget. */
export class Evaluator {
  private steps = RESERVE_STEPS;
  private totalLength = 0;
  private readonly patterns = new Map<string, RE2JS>();
  private readonly env = celEnv({
    re2: { compile: (source) => ({ test: (text) => this.matches(source, text) }) },
    funcs: [
      ...Array.from(celEnv().funcs, (func) => this.guarded(func)),
      this.guarded(celFunc("_+_", [LIST, LIST], LIST, (a, b) => (keyedLists.has(a) ? unknown() : [...a, ...b]))),
      celFunc("_loop", [INT, DYN], DYN, (steps, range) => {
        this.spend(Number(steps) * sizeOf(range));
        return range;
      }),
    ],
  });

  /** Undefined for an expression that is invalid, is too long, or uses a function or a variable that isn't here. */
  compile(source: string, variables: readonly string[]): CelCondition | undefined {
    if (source.length > MAX_LENGTH || (this.totalLength += source.length) > MAX_TOTAL_LENGTH) return undefined;
    const evaluate = this.attempt(() => {
      const { expr } = parse(source);
      this.prepare(expr, [...variables, ...TYPE_NAMES], source.length * STEPS.loopedCharacter);
      return plan(this.env, expr);
    });
    if (!evaluate) return undefined;
    return (given) =>
      this.attempt(() => {
        const inputs = Object.entries(given).map(
          ([name, { value, schema }]) => [name, this.input(value, schema)] as const,
        );
        const result = evaluate(Object.fromEntries(inputs));
        return typeof result === "boolean" ? result : undefined;
      });
  }

  /** One that is invalid or costs too much accepts everything. */
  pattern(source: string): Pattern {
    return { source, test: (text) => this.attempt(() => this.matches(source, text)) ?? true };
  }

  private attempt<Result>(work: () => Result): Result | undefined {
    const reserve = this.steps;
    this.steps += FREE_STEPS;
    try {
      return work();
    } catch {
      return undefined;
    } finally {
      this.steps = Math.min(this.steps, reserve);
    }
  }

  private spend(steps: number): void {
    if (steps > this.steps) unknown();
    this.steps -= steps;
  }

  private matches(source: string, text: string): boolean {
    const pattern = getOrCreate(this.patterns, source, () => {
      this.spend(source.length * STEPS.patternCharacter + (source.match(WIDE_RANGE)?.length ?? 0) * STEPS.wideRange);
      const compiled = RE2JS.compile(source);
      // This turns off its cache of states, which may take 10 MB for each pattern.
      compiled.re2().dfa.failed = true;
      return compiled;
    });
    this.spend(pattern.re2().prog.numInst() * text.length);
    return pattern.test(text);
  }

  private guarded(func: CelFunc): CelFunc {
    const check = (operands: CelValue[]): void => {
      for (const operand of operands) this.spend(sizeOf(operand));
      // Whether the order of a list matters depends on its type in the schema.
      if (/^(?:_[=!]=_|@in)$/.test(func.name) && operands.every(isCollection)) unknown();
      if (func.name === "@in" && isCelList(operands[1])) for (const item of operands[1]) this.spend(sizeOf(item));
    };
    function call(this: CelValue | undefined, ...args: CelValue[]): CelValue {
      check(this === undefined ? args : [this, ...args]);
      const result = func.call(0, this, args);
      return result === undefined || isCelError(result) ? unknown() : result;
    }
    const { name, target, arguments: parameters, result } = func;
    return target ? celMethod(name, target, parameters, result, call) : celFunc(name, parameters, result, call);
  }

  /** Checks the names, unescapes the fields, and makes each loop pay for its items before it starts. */
  private prepare(expr: Expr | undefined, names: readonly string[], stepsPerItem: number): void {
    const visit = (parts: (Expr | undefined)[], inScope = names): void => {
      for (const part of parts) this.prepare(part, inScope, stepsPerItem);
    };
    if (!expr) return;
    const { case: kind, value: node } = expr.exprKind;
    if (kind === "identExpr" && !names.includes(node.name)) unknown();
    if (kind === "listExpr") visit(node.elements);
    if (kind === "structExpr")
      for (const { keyKind, value } of node.entries)
        visit([keyKind.case === "mapKey" ? keyKind.value : unknown(), value]);
    if (kind === "selectExpr") {
      node.field = node.field.replace(/__([a-z]+)__/g, (_all, word: string) => ESCAPES.get(word) ?? word);
      visit([node.operand]);
    }
    if (kind === "callExpr") {
      if (/^[a-z]/i.test(node.function) && !this.env.funcs.find(node.function)) unknown();
      visit([node.target, ...node.args]);
    }
    if (kind === "comprehensionExpr" && node.iterRange) {
      visit([node.iterRange]);
      visit([node.loopStep], [...names, node.iterVar, node.accuVar]);
      const paid = parse(`_loop(${stepsPerItem})`).expr;
      if (paid.exprKind.case === "callExpr") paid.exprKind.value.args.push(node.iterRange);
      node.iterRange = paid;
    }
  }

  private input(value: Value, schema: Schema | undefined): CelInput {
    this.spend(1);
    if (typeof value === "number") return schema?.type !== "number" && Number.isInteger(value) ? BigInt(value) : value;
    if (isScalar(value)) return TYPED_FORMATS.has(schema?.format ?? "") ? UNKNOWN : value;
    if (value instanceof Unknown || Unknown.KEY in value) return UNKNOWN;
    const child = (key: string | number): CelInput =>
      isHidden(value, key) ? UNKNOWN : this.input(Reflect.get(value, key) as Value, schemaAt(schema, [key]));
    if (!Array.isArray(value)) return new Map(Object.keys(value).map((key) => [key, child(key)]));
    const list = celList(Array.from(value.keys(), child));
    if (schema?.uniqueBy) keyedLists.add(list);
    return list;
  }
}
