import { nearest } from "../../data/nearest.js";
import { at, type Ref } from "../../data/ref.js";
import type { Severity } from "../../data/result.js";
import { isMap, Unknown } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { exceedsSizeLimit } from "../../model/kuberay/metadata.js";
import { ANNOTATION_KEY, LABEL_VALUE, QUALIFIED_NAME, repaired, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, has, knownField } from "../../model/kubernetes/unknown.js";
import { type Context, rename, type Report, safeFix, set, unsafeFix, writeFix } from "../rule.js";

/** What happens when the checked object is rejected. */
export interface Outcome {
  sentence: string;
  severity?: Severity;
}

type Details = Omit<Report, "at" | "message"> & { advice?: string };

/** The keys under which an object or list has a `Type`. */
type KeyOf<Owner, Type> = Owner extends readonly Type[]
  ? number
  : { [Key in keyof Owner]-?: Owner[Key] extends Type | undefined ? Key : never }[keyof Owner] & string;

/** Go cannot tell an empty string from an absent one, so Kubernetes treats most as unset. Some fields it reads as written. */
type Emptiness = "unset" | "rejected" | "required";

export function alternatives(words: readonly string[]): string {
  return listed(words.map(code), "or");
}

export const invalid = (text: string, noun: string, clause: string): string =>
  `${code(text)} is not a valid ${noun}: it ${clause}`;

/** The one choice that a word misspells, shortens or runs on from. */
function meantChoice(word: string, choices: readonly string[]): string | undefined {
  const lower = word.toLowerCase();
  const overlapping = choices.filter((choice) => {
    const other = choice.toLowerCase();
    const shared = Math.max(Math.min(lower.length, other.length) - 1, 5);
    return lower.length >= shared && lower.slice(0, shared) === other.slice(0, shared);
  });
  const longest = overlapping.filter((choice) => overlapping.every((other) => choice.startsWith(other)));
  return nearest(word, choices) ?? longest[0];
}

/** The kinds of check that Kubernetes' validation is made of. An unknown value ends only the check that reads it. */
export class Checks {
  constructor(
    readonly context: Context,
    private readonly outcome: () => Outcome,
  ) {}

  /** @param problem A sentence without its full stop. */
  reject(ref: Ref, problem: string, { advice, ...details }: Details = {}): void {
    const { sentence, severity } = this.outcome();
    const message = `${problem}. ${sentence}${advice ? ` ${advice}` : ""}`;
    this.context.report({ ...details, at: ref, message, severity: severity ?? details.severity });
  }

  /** False where the file has a key that rules don't see, which may be the very field that seems to be missing. */
  isWhole(owner: object): boolean {
    const written = this.context.written(at(owner));
    return !isMap(written) || Object.keys(written).every((key) => has(owner, key) || written[key] === null);
  }

  required<Owner extends object>(owner: Owner | undefined, key: keyof Owner & string, subject: string): void {
    if (!owner) return;
    const value = knownField(owner, key);
    const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
    if (isEmpty || (!has(owner, key) && this.isWhole(owner)))
      this.reject(at(owner, key), `${subject} has ${isEmpty ? "an empty" : "no"} ${code(key)}`);
  }

  choice<Owner extends object>(
    owner: Owner | undefined,
    key: KeyOf<Owner, string>,
    choices: readonly string[],
    empty: Exclude<Emptiness, "required"> = "unset",
  ): void {
    const value = knownField(owner, key);
    if (!owner || typeof value !== "string" || choices.includes(value) || (value === "" && empty === "unset")) return;
    const [ref, meant] = [at(owner, key), meantChoice(value, choices)];
    const field = typeof key === "string" ? key : this.context.pathOf(ref).at(-2);
    const grade = meant?.toLowerCase() === value.toLowerCase() ? safeFix : unsafeFix;
    this.reject(ref, `${code(value)} is not a valid value for ${code(field ?? "")}`, {
      advice: meant ? `Did you mean ${code(meant)}?` : `Use ${alternatives(choices)}.`,
      fix: meant ? grade(`Use ${code(meant)}`, set(ref, meant)) : undefined,
    });
  }

  /** @param noun Completes "X is not a valid …". */
  syntax<Owner extends object>(
    owner: Owner | undefined,
    key: KeyOf<Owner, string | number>,
    syntax: Syntax,
    noun: string,
    empty: Emptiness = "unset",
  ): void {
    if (!owner) return;
    const [ref, value] = [at(owner, key), knownField(owner, key)];
    if (empty === "required" && !has(owner, String(key)) && this.isWhole(owner))
      return this.reject(ref, `The ${noun} is missing`, { advice: `Add ${code(key)}.` });
    if (typeof value !== "string" || (value === "" && empty === "unset")) return;
    const error = syntax.fault(value);
    if (!error) return;
    const meant = repaired(value, syntax);
    this.reject(ref, value ? invalid(value, noun, error) : `The ${noun} ${error}`, {
      advice: meant && `Did you mean ${code(meant)}?`,
      fix: writeFix(ref, meant),
    });
  }

  eachSyntax(list: string[] | undefined, syntax: Syntax, noun: string): void {
    each(list, (_text, index) => this.syntax(list, index, syntax, noun, "rejected"));
  }

  range<Owner extends object>(
    owner: Owner | undefined,
    key: KeyOf<Owner, string | number> | (Owner extends readonly number[] ? number : never),
    minimum: number,
    maximum = Infinity,
  ): void {
    const value = knownField(owner, key);
    if (!owner || typeof value !== "number" || (value >= minimum && value <= maximum)) return;
    const ref = at(owner, key);
    const field = typeof key === "string" ? code(key) : `An item of ${code(this.context.pathOf(ref).at(-2) ?? "")}`;
    const range = maximum === Infinity ? `at least ${minimum}` : `between ${minimum} and ${maximum}`;
    this.reject(ref, `${field} must be ${range}, but is ${value}`);
  }

  atMostOne<Owner extends object>(owner: Owner, keys: readonly (keyof Owner & string)[], subject: string): void {
    const allowed: readonly string[] = keys;
    const [first, second] = Object.keys(owner).filter(
      (key) => allowed.includes(key) && knownField(owner, key) !== undefined,
    );
    if (first && second)
      this.reject(at(owner, second), `${subject} has both ${code(first)} and ${code(second)}`, {
        advice: "Keep only one of them.",
        offending: "",
        also: [{ at: at(owner, first), message: "The other field" }],
      });
  }

  exactlyOne<Owner extends object>(owner: Owner, keys: readonly (keyof Owner & string)[], subject: string): void {
    if (keys.some((key) => has(owner, key))) this.atMostOne(owner, keys, subject);
    else if (this.isWhole(owner)) this.reject(at(owner), `${subject} requires one of ${alternatives(keys)}`);
  }

  /** @param noun Completes "The …", before the value. */
  unique<Item extends object>(items: readonly Item[] | undefined, key: KeyOf<Item, string>, noun: string): void {
    if (!items || items.length < 2) return;
    const firsts = new Map<unknown, Item>();
    each(items, (item) => {
      const value = knownField(item, key);
      if (typeof value !== "string" || value === "") return;
      const first = firsts.get(value);
      if (!first) return void firsts.set(value, item);
      this.reject(at(item, key), `The ${noun} ${code(value)} is used twice`, {
        also: [{ at: at(first, key), message: "First used here" }],
      });
    });
  }

  /** Returns whether the key is valid. */
  private key(map: object, key: string, syntax: Syntax, noun: string): boolean {
    const error = syntax.fault(key);
    if (!error) return true;
    const [ref, meant] = [at(map, key), repaired(key, syntax)];
    this.reject(ref, invalid(key, `${noun} key`, error), {
      offending: "",
      advice: meant && `Did you mean ${code(meant)}?`,
      fix: meant && !has(map, meant) ? unsafeFix(`Use ${code(meant)}`, rename(ref, meant)) : undefined,
    });
    return false;
  }

  labels(labels: Record<string, string> | undefined, noun: string, isReplaced?: (key: string) => boolean): void {
    if (!labels) return;
    each(Object.keys(labels), (key) => {
      if (!isReplaced?.(key) && this.key(labels, key, QUALIFIED_NAME, noun))
        this.syntax(labels, key, LABEL_VALUE, `${noun} value`);
    });
  }

  annotations(annotations: Record<string, string> | undefined, keys = ANNOTATION_KEY): void {
    if (!annotations) return;
    for (const key of Object.keys(annotations)) this.key(annotations, key, keys, "annotation");
    if (exceedsSizeLimit(annotations)) this.reject(at(annotations), "The annotations are larger than 256 KiB in total");
  }
}

/** A block under an unknown key, such as `spec` in a `jobTemplate`, may contain what seems to be missing. */
export function hasUnknownBlock(spec: object, { written }: Context): boolean {
  const fields = written(at(spec));
  return (
    isMap(fields) && Object.keys(fields).some((key) => key === Unknown.KEY || (!has(spec, key) && isMap(fields[key])))
  );
}
