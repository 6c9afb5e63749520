import type { Scalar, Value } from "../../../data/value.js";

export type Pattern = Pick<RegExp, "source" | "test">;

/** A CRD's CEL condition, most often across the fields of one object. */
export interface ValidationRule<Subject = Value> {
  isMet(value: Subject): boolean;
  /** A clause that completes "The field …". */
  requirement: string;
  /** The field to report it on, where earlier releases reject that field for the same mistake. */
  field?: string;
}

/** A CRD's structural schema, reduced to what decides whether a value is accepted. */
export interface Schema {
  type: "object" | "array" | "string" | "integer" | "number" | "boolean" | "int-or-string" | "quantity" | "any";
  fields?: ReadonlyMap<string, Schema>;
  required?: readonly string[];
  /** For a map: the schema of every value whose key is not in `fields`. */
  values?: Schema;
  items?: Schema;
  /** The keys that tell list items apart. Empty for a set of scalars. */
  uniqueBy?: readonly string[];
  default?: Scalar;
  nullable?: boolean;
  enum?: readonly Scalar[];
  format?: string;
  pattern?: Pattern;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  conditions?: readonly ValidationRule[];
  /** An update may not change the value. */
  immutable?: boolean;
  /** KubeRay defines this object's fields, and not Kubernetes. */
  isRaysOwn?: true;
  /** On the root of a team's own CRD: the built-in schema, whose types the rules rely on. */
  readAs?: Schema;
}

export function schemaAt(schema: Schema | undefined, path: readonly (string | number)[]): Schema | undefined {
  return path.reduce(
    (node, key) => (typeof key === "number" ? node?.items : (node?.fields?.get(key) ?? node?.values)),
    schema,
  );
}

/** Whether the field at a path, existing or not, is in an object that KubeRay defines. */
export function isRaysOwn(schema: Schema | undefined, path: readonly (string | number)[]): boolean {
  const owners = path.map((_key, depth) => schemaAt(schema, path.slice(0, depth)));
  return path.length === 1 ? path[0] === "spec" : owners.findLast((owner) => owner?.fields)?.isRaysOwn === true;
}
