// A shape reads one value as Ray would. It returns the value after Ray's coercions, or else records a problem.
import { atPath, type Ref } from "../../../data/ref.js";
import { type Path, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { hide } from "../../../model/kubernetes/unknown.js";
import type { RayVersion } from "../../../model/ray/image.js";
import { isRayIn, RAY_FACTS, type RayRange } from "../../../model/ray/releases.js";
import { remove, type Report, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { errorIfVerified } from "../ray-releases.js";

type Family = "serve" | "env";
type ProblemKind = "unreadable" | "duplicate-key" | "invalid-value" | "missing-field" | "env-var-not-string" | KeyKind;
type KeyKind = "ignored-key" | "refused-key";

/** One reading of a document, and what it found. */
export interface Reader {
  ray: RayVersion;
  problems: { rule: `${Family}/${ProblemKind}`; report: Report }[];
  /** The absent fields that a misspelled or misplaced key was meant to be. Their defaults must not cause findings. */
  meant: Set<string>;
  /** The top-level keys under which a YAML anchor is set. */
  anchored: ReadonlySet<string>;
}

export type Fields = Readonly<Record<string, Shape<unknown>>>;

/** A map that is being read. */
export interface Frame {
  path: Path;
  fields: Fields;
  written: ValueMap;
  parent?: Frame;
}

type Finding = Omit<Report, "at"> & { at?: Ref };

/** Where a value is read. It records the value's problems. */
export class Site {
  /** Set under a field that only the newer of the known releases have: the releases known to check it. */
  readonly verified?: Required<RayRange>;
  readonly frame?: Frame;

  constructor(
    readonly reader: Reader,
    readonly path: Path,
    readonly family: Family,
    /** What a problem here leads to, such as "The job fails". */
    readonly outcome: string,
  ) {}

  get ref(): Ref {
    return atPath(this.path);
  }

  /** With pydantic 2, Serve does not convert a number to a string, a fraction to an integer or `[]` to a map. */
  get isPydantic2(): boolean {
    return isRayIn(this.reader.ray.certain, RAY_FACTS.pydantic2);
  }

  with(differences: Partial<Site>): Site {
    return Object.assign(new Site(this.reader, this.path, this.family, this.outcome), this, differences);
  }

  inside(key: string | number): Site {
    return this.with({ path: [...this.path, key] });
  }

  /** The same place, for a problem that an unknown release may accept. */
  get versioned(): Site {
    return this.with({ verified: this.verified ?? RAY_FACTS.configErrors });
  }

  warn(kind: ProblemKind, finding: Finding): void {
    this.with({ verified: undefined }).reject(kind, { ...finding, severity: "warning" });
  }

  reject(kind: ProblemKind, finding: Finding): undefined {
    const [{ reader, family, verified }, found] = [this, { at: this.ref, ...finding }];
    const report = verified ? errorIfVerified(found, reader.ray.certain, verified) : found;
    reader.problems.push({ rule: `${family}/${kind}`, report });
  }

  invalid(expected: string, found: string, advice = "", more?: Pick<Report, "fix" | "offending">): undefined {
    const message = `${fieldName(this.path)} must be ${expected}, but is ${found}. ${this.outcome}. ${advice}`;
    this.reject("invalid-value", { message: message.trimEnd(), ...more });
  }
}

export type WrittenValue = string | number | boolean | Value[] | ValueMap;

type AddedFields = (typeof RAY_FACTS)["fieldsAfter29" | "fieldsAfter239" | "fieldsAfter254"];

export interface Shape<Result> {
  read: (value: WrittenValue, site: Site) => Result | undefined;
  /** Completes "must be …". */
  expected: string;
  /** A null is read as if the key were absent. */
  nullable?: true;
  required?: true;
  /** For a field that older releases don't have. */
  added?: AddedFields;
  /** For a map with fixed keys, and for a list: where a misplaced key may belong. */
  fields?: Fields;
  item?: Shape<unknown>;
}

export type ShapeType<S> = S extends Shape<infer Result> ? Result : never;

export const nullable = <Result>(shape: Shape<Result>): Shape<Result> => ({ ...shape, nullable: true });
export const required = <Result>(shape: Shape<Result>): Shape<Result> => ({ ...shape, required: true });
export const added = <Result>(fact: AddedFields, shape: Shape<Result>): Shape<Result> => ({ ...shape, added: fact });
export const after239 = <Result>(shape: Shape<Result>): Shape<Result> => added(RAY_FACTS.fieldsAfter239, shape);

/** Never the value itself, which may be a secret. */
export function kindOf(value: Value): string {
  if (value === null) return "empty";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "a map" : `a ${typeof value}`;
}

/** Reads a value into its place in the copy. A value that is unknown or invalid is hidden there. */
export function readInto(copy: object, key: string | number, shape: Shape<unknown>, value: Value, place: Site): void {
  if (value === null && shape.nullable) return;
  const site = shape.added && "from" in shape.added ? place.with({ verified: shape.added }) : place;
  if (value === null) {
    const fix = shape.required ? undefined : unsafeFix("Remove it", remove(site.ref));
    site.versioned.invalid(shape.expected, "empty", `Set a value${fix ? ", or remove it" : ""}.`, { fix });
  }
  const result = value === null || value instanceof Unknown ? undefined : shape.read(value, site);
  if (result === undefined) hide(copy, key);
  else put(copy, key, result);
}
