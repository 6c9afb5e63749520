// A shape reads one value as Ray would. It gives the value after Ray's coercions, or records a fault and gives nothing.
import { atPath, type Ref } from "../../../data/ref.js";
import { type Path, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { hide } from "../../../model/kubernetes/unknown.js";
import type { RayVersion } from "../../../model/ray/image.js";
import { isInRange, RAY_FACTS, type RayRange } from "../../../model/ray/releases.js";
import { remove, type Report, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { errorIfVerified } from "../ray-releases.js";

export type Family = "serve" | "env";
export type FaultKind =
  | "unreadable"
  | "duplicate-key"
  | "invalid-value"
  | "missing-field"
  | "ignored-key"
  | "refused-key"
  | "env-var-not-string";

export interface Reader {
  ray: RayVersion;
  faults: { rule: `${Family}/${FaultKind}`; report: Report }[];
  /** The absent fields that a misspelt or misplaced key was meant to be. Their defaults must not cause more findings. */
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

export interface Site {
  reader: Reader;
  path: Path;
  family: Family;
  /** What a fault here leads to, such as "the job fails". */
  outcome: string;
  /** Set under a field that only the newer of the known releases have: the releases known to check it. */
  verified?: Required<RayRange>;
  frame?: Frame;
}

export type WrittenValue = string | number | boolean | Value[] | ValueMap;

type AddedFields = (typeof RAY_FACTS)["fieldsAfter29" | "fieldsAfter239" | "fieldsAfter254"];

export interface Shape<Result> {
  read: (value: WrittenValue, site: Site) => Result | undefined;
  /** Completes "takes …". */
  takes: string;
  /** A null is read as if the key were absent. */
  nullable?: true;
  required?: true;
  /** For a field that older releases lack. */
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

export const refOf = ({ path }: Site): Ref => atPath(path);
export const inside = (site: Site, key: string | number): Site => ({ ...site, path: [...site.path, key] });

/** With pydantic 2, Serve makes no string of a number, no whole number of a fraction and no map of an empty list. */
export const isPydantic2 = ({ reader }: Site): boolean => isInRange(reader.ray.certain, RAY_FACTS.pydantic2);

type Finding = Omit<Report, "at"> & { at?: Ref };

export function warn(site: Site, kind: FaultKind, finding: Finding): void {
  record(site, kind, { at: refOf(site), ...finding, severity: "warning" });
}

/** A fault that every Ray release with the field rejects. */
export function reject(site: Site, kind: FaultKind, finding: Finding): undefined {
  if (site.verified) rejectIfVerified(site, kind, finding);
  else record(site, kind, { at: refOf(site), ...finding });
}

export function rejectIfVerified(site: Site, kind: FaultKind, finding: Finding): undefined {
  const { reader, verified = RAY_FACTS.configErrors } = site;
  record(site, kind, errorIfVerified({ at: refOf(site), ...finding }, reader.ray.certain, verified));
}

function record({ reader, family }: Site, kind: FaultKind, report: Report): void {
  reader.faults.push({ rule: `${family}/${kind}`, report });
}

/** Never the value itself, which may be a secret. */
export function kindOf(value: Value): string {
  if (value === null) return "empty";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "a map" : `a ${typeof value}`;
}

export function wrongValue(site: Site, takes: string, found: string, advice = ""): string {
  return `${fieldName(site.path)} takes ${takes}, but is ${found}, so ${site.outcome}.${advice && ` ${advice}`}`;
}

/** Reads a value into its place in the copy. One that is unknown or has a fault is hidden there. */
export function readInto(copy: object, key: string | number, shape: Shape<unknown>, value: Value, site: Site): void {
  if (value === null && shape.nullable) return;
  if (value === null)
    rejectIfVerified(site, "invalid-value", {
      message: wrongValue(site, shape.takes, "empty", `Give it a value${shape.required ? "" : ", or remove it"}.`),
      fix: shape.required ? undefined : unsafeFix("Remove it", remove(refOf(site))),
    });
  const result = value === null || value instanceof Unknown ? undefined : shape.read(value, site);
  if (result === undefined) hide(copy, key);
  else put(copy, key, result);
}
