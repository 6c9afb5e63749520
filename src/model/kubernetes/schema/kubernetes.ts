import { getOrCreate } from "../../../data/collections.js";
import type { Scalar } from "../../../data/value.js";
import type { Version } from "../../formats/version.js";
import { KUBERNETES_TYPES } from "../generated/kubernetes-fields.js";
import {
  ADJUSTMENTS,
  EXTRA_FIELDS,
  FIELD_REMOVED_IN,
  FIELD_SINCE,
  REQUIRED_SINCE,
  UNIQUE_SINCE,
} from "./kubernetes-by-version.js";
import type { Schema } from "./schema.js";

/** `type` is a scalar's or a type's name, with `[]` for a list of it or `{}` for a map. */
interface Field {
  type: string;
  required?: boolean;
  default?: Scalar;
  uniqueBy?: string[];
}

export type KubernetesTypes = Record<string, Record<string, string | Field>>;

const SCALARS: Record<string, Schema> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  "date-time": { type: "string", format: "date-time" },
  quantity: { type: "quantity" },
  "int-or-string": { type: "int-or-string" },
  any: { type: "any" },
};

const byField = (table: Record<string, string[]>): Map<string, string> =>
  new Map(Object.entries(table).flatMap(([version, fields]) => fields.map((field) => [field, version] as const)));
const [since, removedIn, requiredSince, uniqueSince] = [
  byField(FIELD_SINCE),
  byField(FIELD_REMOVED_IN),
  byField(REQUIRED_SINCE),
  byField(UNIQUE_SINCE),
];
const built = new Map<string, Schema>();

function objectSchema(type: string, kuberay: Version): Schema {
  const isReached = (bound: string | undefined): boolean => bound !== undefined && kuberay.atLeast(bound);
  const isAhead = (bound: string | undefined): boolean => bound !== undefined && kuberay.before(bound);
  const fields = new Map<string, Schema>();
  const required: string[] = [];
  for (const [key, written] of Object.entries({ ...KUBERNETES_TYPES[type], ...EXTRA_FIELDS[type] })) {
    const id = `${type}.${key}`;
    if (isAhead(since.get(id)) || isReached(removedIn.get(id))) continue;
    const field: Field = typeof written === "string" ? { type: written } : written;
    const schema: Schema = {
      ...kubernetesSchema(field.type === "ObjectMeta" ? "EmbeddedMeta" : field.type, kuberay),
      default: field.default,
    };
    if (field.uniqueBy && !isAhead(uniqueSince.get(id))) schema.uniqueBy = field.uniqueBy;
    for (const change of ADJUSTMENTS) {
      if (change.fields.includes(id) && !isAhead(change.since) && !isReached(change.until))
        Object.assign(schema, change.to);
    }
    fields.set(key, schema);
    if (requiredSince.has(id) ? isReached(requiredSince.get(id)) : field.required) required.push(key);
  }
  return { type: "object", fields, required };
}

/** A Kubernetes type as the CRDs of one KubeRay release embed it. */
export function kubernetesSchema(type: string, kuberay: Version): Schema {
  if (type.endsWith("[]")) return { type: "array", items: kubernetesSchema(type.slice(0, -2), kuberay) };
  if (type.endsWith("{}")) return { type: "object", values: kubernetesSchema(type.slice(0, -2), kuberay) };
  return SCALARS[type] ?? getOrCreate(built, `${kuberay.toString()} ${type}`, () => objectSchema(type, kuberay));
}
