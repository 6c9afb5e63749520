// A CRD's OpenAPI schema, as the project's own. A keyword that isn't read here rejects nothing.
import { childOf, isMap, isScalar, listAt, type Path, stringAt, type Value, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Evaluator } from "../../model/formats/cel/evaluator.js";
import type { Schema, ValidationRule } from "../../model/kubernetes/schema/schema.js";

/** Part of a CRD that the API server would reject. The message completes "The field …". */
export class CrdError extends Error {
  constructor(
    readonly path: Path,
    message: string,
  ) {
    super(message);
  }
}

const TYPES = ["object", "array", "string", "integer", "number", "boolean"] as const;
const BOUNDS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"] as const;
const ANYTHING: Schema = { type: "any" };
/** Generators give every quantity one pattern, which this part tells from any other. */
const QUANTITY_SUFFIXES = "[numkMGTPE]";
const IMMUTABLE = /^\s*(?:self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;
const CHOICES = /^\s*self in \[((?:\s*'[^'\\]*'\s*,?)+)\]\s*$/;

function checked<Type extends Value>(
  node: ValueMap,
  key: string,
  path: Path,
  expected: string,
  test: (value: Value) => value is Type,
): Type | undefined {
  const value = childOf(node, key) ?? undefined;
  if (value === undefined || test(value)) return value;
  throw new CrdError([...path, key], `must be ${expected}`);
}

const isNames = (value: Value): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");
const isList = (value: Value): value is Value[] => Array.isArray(value);

function typeOf(node: ValueMap, path: Path): Schema["type"] {
  if (node["x-kubernetes-int-or-string"] === true)
    return stringAt(node, ["pattern"])?.includes(QUANTITY_SUFFIXES) ? "quantity" : "int-or-string";
  const type = TYPES.find((name) => name === node.type);
  if (type) return type;
  if (node.type !== undefined) throw new CrdError([...path, "type"], "is not an OpenAPI type");
  if (node["x-kubernetes-preserve-unknown-fields"] === true) return "any";
  throw new CrdError(path, "has no `type`");
}

function addValidations(schema: Schema, node: ValueMap, evaluator: Evaluator): void {
  const conditions: ValidationRule[] = [];
  for (const validation of listAt(node, ["x-kubernetes-validations"])) {
    const rule = stringAt(validation, ["rule"]) ?? "";
    const choices = schema.enum ? undefined : CHOICES.exec(rule.replace(/\s+/g, " "))?.[1];
    // A rule that names `oldSelf` applies only to updates.
    const condition = evaluator.compile(rule, ["self"]);
    if (IMMUTABLE.test(rule)) schema.immutable = true;
    else if (choices) schema.enum = choices.split("'").filter((_part, index) => index % 2 === 1);
    else if ("evaluate" in condition)
      conditions.push({
        isMet: (value) => condition.evaluate({ self: { value, schema } }).result !== false,
        requirement: `fails a condition of its CRD: ${code(stringAt(validation, ["message"]) ?? rule)}`,
      });
  }
  if (conditions.length > 0) schema.conditions = conditions;
}

function objectParts(node: ValueMap, path: Path, evaluator: Evaluator): Partial<Schema> {
  const properties = checked(node, "properties", path, "a map", (value): value is ValueMap => isMap(value)) ?? {};
  const fields = new Map<string, Schema>();
  for (const [key, field] of Object.entries(properties))
    fields.set(key, schemaOfOpenApi(field, [...path, "properties", key], evaluator));
  if (node["x-kubernetes-embedded-resource"] === true)
    for (const key of ["apiVersion", "kind", "metadata"]) fields.set(key, ANYTHING);
  const others = node.additionalProperties;
  const anyOther = others === true || node["x-kubernetes-preserve-unknown-fields"] === true ? ANYTHING : undefined;
  return {
    fields,
    values: isMap(others) ? schemaOfOpenApi(others, [...path, "additionalProperties"], evaluator) : anyOther,
    // A default is filled in first, so such a field is never missing.
    required: checked(node, "required", path, "a list of names", isNames)?.filter((key) =>
      isScalar(childOf(childOf(properties, key), "default") ?? null),
    ),
  };
}

function listParts(node: ValueMap, path: Path, evaluator: Evaluator): Partial<Schema> {
  if (node.items === undefined) throw new CrdError(path, "is a list without `items`");
  const items = schemaOfOpenApi(node.items, [...path, "items"], evaluator);
  const listType = node["x-kubernetes-list-type"];
  const keys =
    listType === "map" ? checked(node, "x-kubernetes-list-map-keys", path, "a list of names", isNames) : undefined;
  const isSet = listType === "set" && items.type !== "object" && items.type !== "array";
  return { items, uniqueBy: keys?.length ? keys : isSet ? [] : undefined };
}

/** @throws CrdError */
export function schemaOfOpenApi(node: Value | undefined, path: Path, evaluator: Evaluator): Schema {
  if (!isMap(node)) throw new CrdError(path, "must be a map that contains a schema");
  const type = typeOf(node, path);
  const parts = type === "object" ? objectParts : type === "array" ? listParts : undefined;
  const schema: Schema = { type, ...parts?.(node, path, evaluator) };
  for (const bound of BOUNDS) {
    const value = checked(node, bound, path, "a number", (given) => typeof given === "number");
    if (value !== undefined) schema[bound] = value;
  }
  if (type === "integer" && node.exclusiveMinimum === true && schema.minimum !== undefined) schema.minimum++;
  if (type === "integer" && node.exclusiveMaximum === true && schema.maximum !== undefined) schema.maximum--;
  const pattern = checked(node, "pattern", path, "text", (given) => typeof given === "string");
  if (pattern !== undefined && type !== "quantity") schema.pattern = evaluator.pattern(pattern);
  const choices = checked(node, "enum", path, "a list", isList);
  if (choices?.length && choices.every(isScalar)) schema.enum = choices;
  if (typeof node.format === "string") schema.format = node.format;
  const fallback = node.default ?? null;
  if (fallback !== null && isScalar(fallback)) schema.default = fallback;
  if (node.nullable === true || !isScalar(fallback)) schema.nullable = true;
  addValidations(schema, node, evaluator);
  return schema;
}
