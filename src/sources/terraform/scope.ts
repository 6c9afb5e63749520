import { posix } from "node:path";
import { groupBy } from "../../data/collections.js";
import { Unknown } from "../../data/value.js";
import type { Block, Body, Expression } from "./syntax.js";
import {
  areTooLarge,
  childOfTerm,
  type HclFile,
  type Piece,
  type Term,
  term,
  type TermSource,
  textOfTerm,
  UNKNOWN_TEXT,
  valueOf,
} from "./term.js";

const MAX_CHAIN = 20;
/** These don't alter anything that a pin is read from. */
const PASS_THROUGH = new Set(
  "yamlencode jsonencode tostring tolist toset tomap tobool distinct compact trimspace trimprefix chomp sensitive".split(
    " ",
  ),
);

const stringTerm = (text: string, source: TermSource): Term =>
  term({ type: "string", pieces: [{ text, source }] }, source);
const isNull = (value: Term): boolean => value.type === "scalar" && value.value === null;

function piecesOf(part: Term): Piece[] {
  if (part.type === "string") return part.pieces;
  return [{ text: part.type === "scalar" ? String(part.value) : UNKNOWN_TEXT, source: part.source }];
}

/** One use of a module: its files, with the inputs that a caller or variable files give it. */
export class ModuleScope {
  private readonly definitions = new Map<string, { expression: Expression; file: HclFile }>();
  private readonly evaluated = new Map<string, Term | undefined>();
  private chain = 0;

  /** @param root The folder that Terraform is run in. */
  constructor(
    readonly folder: string,
    readonly files: readonly HclFile[],
    private readonly inputs: ReadonlyMap<string, Term> = new Map(),
    readonly root = folder,
  ) {
    for (const file of files) {
      for (const { type, labels, attributes } of file.body.blocks) {
        for (const [name, expression] of attributes) {
          if (type === "locals") this.definitions.set(`local.${name}`, { expression, file });
          if (type === "variable" && name === "default")
            this.definitions.set(`var.${labels.join()}`, { expression, file });
        }
      }
    }
  }

  /** The names of the variables and locals, such as `var.region`. */
  get names(): string[] {
    return [...new Set([...this.definitions.keys(), ...[...this.inputs.keys()].map((name) => `var.${name}`)])];
  }

  named(name: string): Term | undefined {
    const given = name.startsWith("var.") ? this.inputs.get(name.slice("var.".length)) : undefined;
    const definition = this.definitions.get(name);
    if (given !== undefined || !definition) return given;
    if (this.evaluated.has(name) || this.chain >= MAX_CHAIN) return this.evaluated.get(name);
    // A local that refers to itself finds this.
    this.evaluated.set(name, undefined);
    this.chain++;
    const value = this.evaluate(definition.expression, definition.file);
    this.chain--;
    this.evaluated.set(name, value);
    return value;
  }

  /** Whether a value is a variable's default, which a run may override where the files don't show it. */
  isDefault(value: Term): boolean {
    return [...this.evaluated].some(([name, other]) => other === value && name.startsWith("var."));
  }

  /** A body as a map, in which the nested blocks of one type make a list. */
  entriesOf({ attributes, blocks }: Body, file: HclFile): Map<string, Term> {
    const entries = new Map(attributes.map(([name, expression]) => [name, this.evaluate(expression, file)]));
    for (const [type, own] of groupBy(blocks, (block) => block.type)) {
      const items = own.map((block) => this.termOf(block, file));
      entries.set(type, term({ type: "list", items }, { file, start: own[0].start, end: own[0].end }));
    }
    return entries;
  }

  termOf(block: Block, file: HclFile): Term {
    return term({ type: "map", entries: this.entriesOf(block, file) }, { file, start: block.start, end: block.end });
  }

  /** A path from the tree's root. One that began with `path.module` is marked by a leading slash. */
  resolve(path: string, from = this.root): string {
    return posix.join(path.startsWith("/") ? "." : from, path).replace(/\/$/, "");
  }

  private evaluate(expression: Expression, file: HclFile): Term {
    const source = { file, start: expression.start, end: expression.end };
    const inner = (other: Expression): Term => this.evaluate(other, file);
    const result = (): Term | undefined => {
      switch (expression.type) {
        case "literal":
          return term({ type: "scalar", value: expression.value }, source);
        case "text":
          return stringTerm(expression.text, source);
        case "template": {
          const parts = expression.parts.map(inner);
          if (areTooLarge(parts)) return undefined;
          return parts.length === 1 ? parts[0] : term({ type: "string", pieces: parts.flatMap(piecesOf) }, source);
        }
        case "list":
          return term({ type: "list", items: expression.items.map(inner) }, source);
        case "object": {
          const entries = new Map(expression.entries.map(([key, item]) => [key, inner(item)]));
          return term({ type: "map", entries }, source);
        }
        case "index": {
          const key = valueOf(inner(expression.key));
          if (typeof key !== "string" && typeof key !== "number") return undefined;
          if (expression.of.type !== "name") return childOfTerm(inner(expression.of), key);
          if (expression.of.name !== "path") return this.named(`${expression.of.name}.${key}`);
          return stringTerm(`/${key === "module" ? this.folder : this.root}`, source);
        }
        case "call":
          return this.call(expression.name, expression.args.map(inner), source);
        default:
          return undefined;
      }
    };
    return result() ?? term({ type: "unknown" }, source);
  }

  private call(name: string, args: Term[], source: TermSource): Term | undefined {
    const [first, second, third] = args;
    if (name === "get_repo_root") return stringTerm("/", source);
    if (!first || areTooLarge(args)) return undefined;
    if (PASS_THROUGH.has(name)) return first;
    const [left, right] = [first, second].map((arg) =>
      arg?.type === "scalar" || arg?.type === "string" ? valueOf(arg) : new Unknown(),
    );
    switch (name) {
      case "?":
        return left === true ? second : left === false ? third : undefined;
      case "!":
        return typeof left === "boolean" ? term({ type: "scalar", value: !left }, source) : undefined;
      case "==":
      case "!=":
        if (left instanceof Unknown || right instanceof Unknown) return undefined;
        return term({ type: "scalar", value: (left === right) === (name === "==") }, source);
      case "try":
        return args.find(({ type }) => type !== "unknown");
      case "coalesce":
        return args.find((arg) => !isNull(arg) && textOfTerm(arg) !== "");
      case "lookup":
        return first.type === "map" && typeof right === "string" ? (first.entries.get(right) ?? third) : undefined;
      case "concat":
        return term({ type: "list", items: args.flatMap((arg) => (arg.type === "list" ? arg.items : [arg])) }, source);
      case "merge": {
        const entries = new Map(args.flatMap((arg) => (arg.type === "map" ? [...arg.entries] : [])));
        return args.every((arg) => arg.type === "map" || isNull(arg))
          ? term({ type: "map", entries }, source)
          : undefined;
      }
      case "file":
      case "templatefile":
        return typeof left === "string" ? term({ type: "file", path: this.resolve(left) }, source) : undefined;
      default:
        return undefined;
    }
  }
}
