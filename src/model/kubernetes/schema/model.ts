// The notation that the Ray-level fields are written in. One definition gives both a TypeScript type and, for each
// KubeRay release and API version, a schema.
import type { Scalar, ValueMap } from "../../../data/value.js";
import type { Version } from "../../formats/version.js";
import { kubernetesSchema } from "./kubernetes.js";
import type { Schema, ValidationRule } from "./schema.js";

interface SchemaContext {
  kuberay: Version;
  apiVersion: "v1" | "v1alpha1";
}

export interface Model<Type> {
  build(target: SchemaContext): Schema;
  /** Never set: it only carries the type. */
  readonly type?: Type;
}

export type TypeOf<M> = M extends Model<infer Type> ? Type : never;

/** From `since`, up to but not including `until`. */
interface Releases {
  since?: string;
  until?: string;
}

interface FieldOptions extends Releases {
  /** v1alpha1 is frozen: it has neither these nor any field that has a `since`. */
  v1Only?: true;
  required?: true | Releases;
  default?: Scalar;
}

type Field = Model<unknown> | readonly [Model<unknown>, FieldOptions];
type FieldType<F> = F extends readonly [infer M, unknown] ? TypeOf<M> : TypeOf<F>;
type IsCertain<F> = F extends readonly [unknown, infer Options]
  ? Options extends { since: string } | { v1Only: true }
    ? false
    : Options extends { required: true } | { default: Scalar }
      ? true
      : false
  : false;
type ObjectType<Fields> = {
  [Key in keyof Fields as IsCertain<Fields[Key]> extends true ? Key : never]: FieldType<Fields[Key]>;
} & {
  [Key in keyof Fields as IsCertain<Fields[Key]> extends true ? never : Key]?: FieldType<Fields[Key]>;
};

// v1alpha1 kept the requirements of the oldest release.
function covers({ since, until }: Releases, { kuberay, apiVersion }: SchemaContext): boolean {
  if (apiVersion === "v1alpha1") return since === undefined;
  return (since === undefined || kuberay.atLeast(since)) && (until === undefined || kuberay.before(until));
}

const fixed = <Type>(schema: Schema): Model<Type> => ({ build: () => schema });

export const text = fixed<string>({ type: "string" });
export const flag = fixed<boolean>({ type: "boolean" });
export const int32 = fixed<number>({ type: "integer", format: "int32" });
export const decimal = fixed<number>({ type: "number" });
export const quantity = fixed<string | number>({ type: "quantity" });
export const textMap = fixed<Record<string, string>>({ type: "object", values: { type: "string" } });

export function oneOf<const Choice extends string>(...choices: Choice[]): Model<Choice> {
  return fixed({ type: "string", enum: choices });
}

export function limited<Type>(model: Model<Type>, limits: Partial<Schema>): Model<Type> {
  return { build: (target) => ({ ...model.build(target), ...limits }) };
}

export function list<Item>(items: Model<Item>): Model<Item[]> {
  return { build: (target) => ({ type: "array", items: items.build(target) }) };
}

export function kubernetes<Type>(name: string): Model<Type> {
  return { build: ({ kuberay }) => kubernetesSchema(name, kuberay) };
}

export function object<const Fields extends Record<string, Field>>(
  fields: Fields,
  conditions: (ValidationRule<ValueMap> & Releases)[] = [],
): Model<ObjectType<Fields>> {
  return {
    build(target) {
      const present = Object.entries(fields)
        .map(([key, field]) =>
          "build" in field ? { key, model: field, options: {} } : { key, model: field[0], options: field[1] },
        )
        .filter(({ options }) => covers(options, target) && !(options.v1Only && target.apiVersion !== "v1"));
      return {
        type: "object",
        isRaysOwn: true,
        fields: new Map(
          present.map(({ key, model, options }) => [key, { default: options.default, ...model.build(target) }]),
        ),
        required: present
          .filter(({ options: { required } }) => required === true || (required && covers(required, target)))
          .map(({ key }) => key),
        conditions: conditions.filter((condition) => covers(condition, target)),
      };
    },
  };
}
