import { getOrCreate, indexBy } from "../../../data/collections.js";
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

const adjustments = indexBy(ADJUSTMENTS, ({ fields }) => fields);

const fieldLists = new Map<string, (Field & { key: string; id: string })[]>();

const fieldsOf = (type: string): (Field & { key: string; id: string })[] =>
  getOrCreate(fieldLists, type, () =>
    Object.entries({ ...KUBERNETES_TYPES[type], ...EXTRA_FIELDS[type] }).map(([key, written]) => {
      const field = typeof written === "string" ? { type: written } : written;
      return { key, id: `${type}.${key}`, ...field, type: field.type === "ObjectMeta" ? "EmbeddedMeta" : field.type };
    }),
  );

const varying = new Map<string, boolean>();

/** Most types are the same in every release, and a check under an assumed version needs the schemas of many. */
const variesByRelease = (type: string): boolean =>
  getOrCreate(varying, type, () =>
    fieldsOf(type).some(
      (field) =>
        [since, removedIn, requiredSince, uniqueSince, adjustments].some((table) => table.has(field.id)) ||
        variesByRelease(field.type.replace(/\W+$/, "")),
    ),
  );

function objectSchema(type: string, kuberay: Version): Schema {
  const isReached = (bound: string | undefined): boolean => bound !== undefined && kuberay.atLeast(bound);
  const isAhead = (bound: string | undefined): boolean => bound !== undefined && kuberay.before(bound);
  const fields = new Map<string, Schema>();
  const required: string[] = [];
  for (const field of fieldsOf(type)) {
    const { key, id } = field;
    if (isAhead(since.get(id)) || isReached(removedIn.get(id))) continue;
    const schema: Schema = { default: field.default, ...kubernetesSchema(field.type, kuberay) };
    if (field.uniqueBy && !isAhead(uniqueSince.get(id))) schema.uniqueBy = field.uniqueBy;
    for (const change of adjustments.get(id) ?? [])
      if (!isAhead(change.since) && !isReached(change.until)) Object.assign(schema, change.to);
    fields.set(key, schema);
    if (requiredSince.has(id) ? isReached(requiredSince.get(id)) : field.required) required.push(key);
  }
  return { type: "object", fields, required };
}

/** A Kubernetes type as the CRDs of one KubeRay release embed it. */
export function kubernetesSchema(type: string, kuberay: Version): Schema {
  if (type.endsWith("[]")) return { type: "array", items: kubernetesSchema(type.slice(0, -2), kuberay) };
  if (type.endsWith("{}")) return { type: "object", values: kubernetesSchema(type.slice(0, -2), kuberay) };
  return (
    SCALARS[type] ??
    getOrCreate(built, variesByRelease(type) ? `${kuberay.toString()} ${type}` : type, () =>
      objectSchema(type, kuberay),
    )
  );
}
