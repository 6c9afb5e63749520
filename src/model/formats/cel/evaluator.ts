// CEL and RE2 as the API server evaluates them. Import this file on first use: its libraries are slow to load.
import {
  celEnv,
  type CelFunc,
  celFunc,
  celList,
  celMap,
  celMethod,
  CelScalar,
  celType,
  type CelValue,
  isCelError,
  isCelList,
  isCelMap,
  listType,
  plan,
} from "@bufbuild/cel";
import { RE2JS } from "@bufbuild/re2";
import { getOrCreate } from "../../../data/collections.js";
import { isScalar, type Path, Unknown, type Value } from "../../../data/value.js";
import { code, messageOf } from "../../../data/words.js";
import { type Pattern, type Schema, schemaAt } from "../../kubernetes/schema/schema.js";
import { hasUnknownKeys, isHidden } from "../../kubernetes/unknown.js";
import { KUBERNETES_FUNCTIONS } from "./library.js";
import { InvalidExpression, prepare } from "./syntax.js";

export interface CelOutcome {
  /** Undefined where it fails, needs an unknown value or costs too much. */
  result?: boolean;
  /** Why there is no result, as a sentence. */
  failure?: string;
  readsUnknown: boolean;
}

export interface CelCondition {
  source: string;
  evaluate: (variables: Record<string, { value: Value; schema?: Schema }>) => CelOutcome;
  /** The fields that it names outright, each from its variable on. */
  reads: Path[];
}

const MAX_LENGTH = 2000;
const MAX_TOTAL_LENGTH = 200_000;
/** A step is about 0.1 µs. Each evaluation gets some for free, and takes any more from the shared reserve. */
const FREE_STEPS = 20_000;
const RESERVE_STEPS = 20_000_000;
const STEPS = { loopedCharacter: 10, patternCharacter: 1000, wideRange: 300_000 };
/** RE2 folds the case of a range one character at a time. */
const WIDE_RANGE = /-(?:\\x\{|[^ -~])/g;
/** Their work or their result can be as large as the product of their operands' sizes. */
const QUADRATIC = new Set(["replace", "join", "lastIndexOf"]);

const { DYN, INT } = CelScalar;
const LIST = listType(DYN);
/** Kubernetes gives strings of these formats other CEL types. */
const TYPED_FORMATS = new Set(["byte", "date", "date-time", "duration"]);

/** A value that `has` finds, but whose fields cannot be read and that no function accepts. */
const UNKNOWN = Object.assign(celMap(new Map()), { get: unknown, has: unknown });
/** Lists of type `set` or `map`, which Kubernetes merges where CEL would join them, and compares in any order. */
const keyedLists = new WeakSet();
/** Maps that may have more keys than they show. */
const openMaps = new WeakSet<object>([UNKNOWN]);
const isCollection = (value: CelValue): boolean => isCelList(value) || isCelMap(value);

function unknown(): never {
  throw new Error("The result is unknown");
}

function explained(message: string): string {
  const [, key] = /^field not found: (.*)/s.exec(message) ?? [];
  if (key !== undefined) return `${code(key)} is not set. Test for it first, with \`has\` or \`in\`.`;
  const [, name = "", operands] = /no matching overload for '_?(.*?)_?' applied to '(.*)'/.exec(message) ?? [];
  return operands ? `${code(name)} doesn't take ${code(operands)}.` : `It stops with ${code(message)}.`;
}

/** The expressions and patterns of one file. Neither library limits its work, so they run on a budget. */
export class Evaluator {
  private steps = RESERVE_STEPS;
  private totalLength = 0;
  private readsUnknown = false;
  private isOverBudget = false;
  private readonly patterns = new Map<string, RE2JS>();
  private readonly inputs = new WeakMap<object, CelValue>();
  private readonly env = celEnv({
    re2: { compile: (source) => ({ test: (text) => this.matches(source, text) }) },
    funcs: [
      ...[
        ...celEnv().funcs,
        ...KUBERNETES_FUNCTIONS,
        celFunc("_+_", [LIST, LIST], LIST, (a, b) => (keyedLists.has(a) ? unknown() : [...a, ...b])),
      ].map((func) => this.guarded(func)),
      celFunc("_loop", [INT, DYN], DYN, (steps, range) => {
        this.spend(Number(steps) * this.sizeOf(range));
        return range;
      }),
    ],
  });

  constructor(private readonly freeSteps = FREE_STEPS) {}

  /** `problem` completes "The expression …". */
  compile(source: string, variables: readonly string[]): CelCondition | { problem: string } {
    if (source.length > MAX_LENGTH) return { problem: `has more than ${MAX_LENGTH} characters` };
    if ((this.totalLength += source.length) > MAX_TOTAL_LENGTH)
      return { problem: `is past the limit of ${MAX_TOTAL_LENGTH} characters for all expressions` };
    try {
      const { expr, reads } = prepare(source, {
        variables,
        hasFunction: (name) => this.env.funcs.find(name) !== undefined,
        stepsPerItem: source.length * STEPS.loopedCharacter,
      });
      const run = plan(this.env, expr);
      return { source, reads, evaluate: (given) => this.outcomeOf(run, given) };
    } catch (error) {
      return { problem: error instanceof InvalidExpression ? error.message : "is not valid CEL" };
    }
  }

  /** One that is invalid or costs too much accepts everything. */
  pattern(source: string): Pattern {
    return { source, test: (text) => this.attempt(() => this.matches(source, text)) !== false };
  }

  private outcomeOf(run: ReturnType<typeof plan>, given: Parameters<CelCondition["evaluate"]>[0]): CelOutcome {
    const result = this.attempt(() =>
      run(Object.fromEntries(Object.entries(given).map(([name, own]) => [name, this.input(own.value, own.schema)]))),
    );
    const { readsUnknown, isOverBudget } = this;
    if (typeof result === "boolean") return { result, readsUnknown };
    const failure = isOverBudget
      ? "It takes too many steps."
      : result instanceof Error
        ? explained(result.message)
        : `It gives a value of type ${code(celType(result).name)}, not \`true\` or \`false\`.`;
    return { failure, readsUnknown };
  }

  private attempt<Result>(work: () => Result): Result | Error {
    const reserve = this.steps;
    this.readsUnknown = this.isOverBudget = false;
    this.steps += this.freeSteps;
    try {
      return work();
    } catch (error) {
      return new Error(messageOf(error));
    } finally {
      this.steps = Math.min(this.steps, reserve);
    }
  }

  private spend(steps: number): void {
    if (steps > this.steps) {
      this.isOverBudget = true;
      unknown();
    }
    this.steps -= steps;
  }

  private noting<Item>(value: Item): Item {
    this.readsUnknown ||= value === UNKNOWN;
    return value;
  }

  private unknownRead(): never {
    this.readsUnknown = true;
    unknown();
  }

  private sizeOf(value: CelValue): number {
    if (isCelMap(value)) return openMaps.has(value) ? this.unknownRead() : value.size;
    if (typeof value === "string" || value instanceof Uint8Array) return value.length;
    if (!isCelList(value)) return 1;
    for (const item of value) this.noting(item);
    return value.size;
  }

  private spendOnAllOf(value: CelValue): void {
    this.spend(1 + this.sizeOf(value));
    if (isCelList(value) || isCelMap(value)) for (const item of value.values()) this.spendOnAllOf(item);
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

  private hasKeyedList(value: CelValue): boolean {
    if (!isCelList(value) && !isCelMap(value)) return false;
    return keyedLists.has(value) || [...value.values()].some((item) => this.hasKeyedList(item));
  }

  private payFor(name: string, operands: CelValue[]): void {
    const last = operands.at(-1) ?? null;
    const compares = /^(?:_[=!]=_|@in)$/.test(name);
    // These read at most one key of a map, so its other keys may be unknown.
    const isLookup = name === "_optional" || name === "orValue" || (compares && !operands.every(isCollection));
    const sizes = operands.map((own) => (isLookup && isCelMap(own) && own !== UNKNOWN ? 1 : this.sizeOf(own)));
    this.spend(sizes.reduce((a, b) => (QUADRATIC.has(name) ? a * (b + 1) : a + b), 1));
    if (name === "@in" && isCelList(last)) for (const item of last) this.spend(this.sizeOf(item));
    if (name !== "format" && name !== "join" && !(compares && operands.every(isCollection))) return;
    for (const operand of operands) this.spendOnAllOf(operand);
    if (compares && operands.some((operand) => this.hasKeyedList(operand))) unknown();
  }

  private guarded(func: CelFunc): CelFunc {
    const pay = (operands: CelValue[]): void => this.payFor(func.name, operands);
    function call(this: CelValue | undefined, ...args: CelValue[]): CelValue {
      pay(this === undefined ? args : [this, ...args]);
      const result = func.call(0, this, args);
      if (isCelError(result)) throw result;
      return result === undefined ? unknown() : result;
    }
    const { name, target, arguments: parameters, result } = func;
    return target ? celMethod(name, target, parameters, result, call) : celFunc(name, parameters, result, call);
  }

  private input(value: Value, schema: Schema | undefined): CelValue {
    this.spend(1);
    if (typeof value === "number") return schema?.type !== "number" && Number.isInteger(value) ? BigInt(value) : value;
    if (isScalar(value)) return TYPED_FORMATS.has(schema?.format ?? "") ? UNKNOWN : value;
    if (value instanceof Unknown || Unknown.KEY in value) return UNKNOWN;
    const child = (key: string | number): CelValue =>
      isHidden(value, key) ? UNKNOWN : this.input(Reflect.get(value, key) as Value, schemaAt(schema, [key]));
    return getOrCreate(this.inputs, value, () =>
      Array.isArray(value)
        ? this.listOf(Array.from(value.keys(), child), schema)
        : this.mapOf(new Map(Object.keys(value).map((key) => [key, child(key)])), hasUnknownKeys(value)),
    );
  }

  private listOf(items: CelValue[], schema: Schema | undefined): CelValue {
    const list = Object.assign(celList(items), { get: (index: number) => this.noting(items[index]) });
    if (schema?.uniqueBy) keyedLists.add(list);
    return list;
  }

  private mapOf(fields: Map<string, CelValue>, isOpen: boolean): CelValue {
    const has = (key: string): boolean => fields.has(key) || (isOpen && this.unknownRead());
    const get = (key: string): CelValue | undefined => (has(key) ? this.noting(fields.get(key)) : undefined);
    const map = Object.assign(celMap(fields), { has, get });
    if (isOpen) openMaps.add(map);
    return map;
  }
}
