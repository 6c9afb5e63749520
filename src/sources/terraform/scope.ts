import { posix } from "node:path";
import { groupBy } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { placeInText, type SourceText } from "../terms/piece.js";
import { listTerm, mapTerm, pairsOf, scalarTerm, type Term, textOfTerm, unknownTerm } from "../terms/term.js";
import { binding, evaluate, type Surroundings } from "./evaluate.js";
import type { Block, Body, Expression } from "./syntax.js";

export interface HclFile extends SourceText {
  body: Body;
}

/** What the modules of one run of Terraform share. */
export interface Run {
  /** The folder that it is run in. */
  root: string;
  read(path: string): SourceText | undefined;
  budget: Surroundings["budget"];
}

const MAX_CHAIN = 20;
const MAX_INSTANCES = 200;

/** One use of a module: its files, with the inputs that a caller or variable files give it. */
export class ModuleScope {
  private readonly definitions = new Map<string, { expression: Expression; file: HclFile }>();
  private readonly evaluated = new Map<string, Term | undefined>();
  private chain = 0;

  constructor(
    readonly folder: string,
    readonly files: readonly HclFile[],
    readonly run: Run,
    private readonly inputs: ReadonlyMap<string, Term> = new Map(),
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
    const value = evaluate(definition.expression, this.surroundings(definition.file));
    this.chain--;
    const isBlank = name.startsWith("var.") && this.folder === this.run.root && textOfTerm(value) === "";
    this.evaluated.set(name, isBlank ? { ...value, isBlank } : value);
    return this.evaluated.get(name);
  }

  /** Whether a value is a variable's default, which a run may override where the files don't show it. */
  isDefault(value: Term): boolean {
    return [...this.evaluated].some(([name, other]) => other === value && name.startsWith("var."));
  }

  /** A body as a map, in which the nested blocks of one type make a list. */
  entriesOf({ attributes, blocks }: Body, file: HclFile, around = this.surroundings(file)): Map<string, Term> {
    const entries = new Map(attributes.map(([name, expression]) => [name, evaluate(expression, around)]));
    for (const [type, own] of groupBy(blocks, (block) =>
      block.type === "dynamic" ? block.labels.join() : block.type,
    )) {
      const items = own.flatMap((block) =>
        block.type === "dynamic" ? this.generated(block, file, around) : this.termOf(block, file, around),
      );
      entries.set(
        type,
        listTerm(items, () => placeInText(file, own[0].start)),
      );
    }
    return entries;
  }

  /** A block once for each key of its `for_each`, or else once. */
  instancesOf(block: Block, file: HclFile): { key?: string; value: Term }[] {
    const turns = this.turnsOf(block, this.surroundings(file), "each");
    // A block that the defaults turn off is still checked, as it is when they are overridden.
    if (!turns?.length) return [{ value: this.termOf(block, file) }];
    return turns.map(({ key, around }) => ({ key, value: this.termOf(block, file, around) }));
  }

  /** A path from the tree's root. One that began with `path.module` is marked by a leading slash. */
  resolve(path: string, from = this.run.root): string {
    return posix.join(path.startsWith("/") ? "." : from, path).replace(/\/$/, "");
  }

  private termOf(block: Block, file: HclFile, around?: Surroundings): Term {
    return mapTerm(this.entriesOf(block, file, around), () => placeInText(file, block.start));
  }

  private turnsOf(
    { attributes }: Block,
    around: Surroundings,
    name: string,
  ): { key?: string; around: Surroundings }[] | undefined {
    const written = attributes.find(([key]) => key === "for_each")?.[1];
    const over = written && evaluate(written, around);
    if (!over) return undefined;
    return pairsOf(over)
      ?.slice(0, MAX_INSTANCES)
      .map(([index, value]) => {
        const key = over.type === "list" && value.type === "string" ? value : index;
        return {
          key: textOfTerm(key),
          around: binding(around, [name, mapTerm(Object.entries({ key, value }), value.place)]),
        };
      });
  }

  private generated(block: Block, file: HclFile, around: Surroundings): Term[] {
    const iterator = block.attributes.find(([key]) => key === "iterator")?.[1];
    const turns = this.turnsOf(block, around, iterator?.type === "name" ? iterator.name : block.labels.join());
    const [content] = block.blocks;
    return turns && content
      ? turns.map((turn) => this.termOf(content, file, turn.around))
      : [unknownTerm(() => placeInText(file, block.start))];
  }

  private surroundings(file: HclFile): Surroundings {
    const { root, budget } = this.run;
    const pathTerm = (name: string): Term =>
      scalarTerm(`/${name === "path.module" ? this.folder : root}`, () => startOf(file.path));
    return {
      file,
      bound: new Map(),
      named: (name) => (name.startsWith("path.") ? pathTerm(name) : this.named(name)),
      read: (path) => this.run.read(this.resolve(path)),
      budget,
    };
  }
}
