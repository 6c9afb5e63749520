// A shape reads one value as Ray would. It returns the value after Ray's coercions, or else records a problem.
import { isDeepStrictEqual } from "node:util";
import { atPath, type Ref } from "../../../data/ref.js";
import { isScalar, type Path, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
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
  /** It only tries out a fix. */
  isTrial?: true;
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
  /** Set under a map that is not checked by Serve's own schemas, which use pydantic 1 on most releases. */
  readonly convertsLess?: boolean;
  /** Set where another program has the last word, so that a problem is only a warning. */
  readonly isUnproven?: boolean;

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
    return this.convertsLess === true || isRayIn(this.reader.ray.certain, RAY_FACTS.pydantic2);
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
    this.reject(kind, { ...finding, severity: "warning" });
  }

  reject(kind: ProblemKind, finding: Finding): undefined {
    const [{ reader, family, verified }, found] = [this, { at: this.ref, ...finding }];
    if (this.isUnproven) found.severity = "warning";
    const report = verified && !found.severity ? errorIfVerified(found, reader.ray.certain, verified) : found;
    reader.problems.push({ rule: `${family}/${kind}`, report });
  }

  invalid(expected: string, found: string, advice = "", more?: Pick<Report, "fix" | "offending">): undefined {
    const message = `${fieldName(this.path)} must be ${expected}, but is ${found}. ${this.outcome}. ${advice}`;
    this.reject("invalid-value", { message: message.trimEnd(), ...more });
  }
}

export type WrittenValue = string | number | boolean | Value[] | ValueMap;

type AddedFields = (typeof RAY_FACTS)["fieldsAfter29" | "fieldsAfter239" | "fieldsAfter252" | "fieldsAfter254"];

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
export const after252 = <Result>(shape: Shape<Result>): Shape<Result> => added(RAY_FACTS.fieldsAfter252, shape);

/** The shape with a further check of what it has read. A value that the check rejects is hidden. */
export function checked<Result>(
  shape: Shape<Result>,
  check: (value: Result, site: Site) => Result | undefined,
): Shape<Result> {
  const read = (value: WrittenValue, site: Site): Result | undefined => {
    const result = shape.read(value, site);
    return result === undefined ? undefined : check(result, site);
  };
  return { ...shape, read };
}

/** Never the value itself, which may be a secret. */
export function kindOf(value: Value): string {
  if (value === null) return "empty";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "a map" : `a ${typeof value}`;
}

/** Whether Ray takes the value at this place. Nothing is recorded. */
export function accepts(shape: Shape<unknown>, value: Value, site: Site): boolean {
  if (site.reader.isTrial) return true;
  const reader: Reader = { ...site.reader, problems: [], meant: new Set(), isTrial: true };
  readInto({}, 0, shape, value, site.with({ reader }));
  return reader.problems.every(({ rule }) => rule.endsWith("/ignored-key"));
}

/** A value may be wrong in two ways, such as a number where a name from a list belongs. Its fix then helps nobody. */
function dropRefusedFixes(problems: Reader["problems"], shape: Shape<unknown>, value: Value, site: Site): void {
  for (const { report } of problems) {
    const [change] = report.fix?.changes ?? [];
    if (!change || !isDeepStrictEqual(change.at, site.ref)) continue;
    const fixed =
      change.op === "set" ? change.value : change.op === "quote" && isScalar(value) ? String(value) : undefined;
    if (fixed !== undefined && !accepts(shape, fixed, site)) report.fix = undefined;
  }
}

/** Reads a value into its place in the copy. A value that is unknown or invalid is hidden there. */
export function readInto(copy: object, key: string | number, shape: Shape<unknown>, value: Value, place: Site): void {
  if (value === null && shape.nullable) return;
  const site = shape.added && "from" in shape.added ? place.with({ verified: shape.added }) : place;
  if (value === null) {
    const fix = shape.required ? undefined : unsafeFix("Remove it", remove(site.ref));
    site.versioned.invalid(shape.expected, "empty", `Set a value${fix ? ", or remove it" : ""}.`, { fix });
  }
  const { problems } = site.reader;
  const earlier = problems.length;
  const result = value === null || value instanceof Unknown ? undefined : shape.read(value, site);
  if (result !== undefined) return put(copy, key, result);
  hide(copy, key);
  dropRefusedFixes(problems.slice(earlier), shape, value, site);
}
