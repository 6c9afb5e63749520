import { perObject } from "../../../data/collections.js";
import { isMap, type Path, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { code, counted } from "../../../data/words.js";
import { parseQuantity } from "../quantity.js";
import { hasUnknownKeys, hide, isHidden, known, markUnknownKeys, placeholderAt } from "../unknown.js";
import type { Schema } from "./schema.js";

export type Fault = { path: Path; schema: Schema } &
  /** `block` is the first of the misplaced keys that slipped together with it. */
  (
    | { type: "unknown-field"; value: Value; meant?: Path; block?: Path }
    | { type: "missing-field" }
    /** A block is laid out as in another release. */
    | { type: "other-form" }
    | { type: "null-field"; required: boolean }
    | { type: "wrong-type" | "invalid-quantity" | "not-in-enum"; value: Value }
    /** `requirement` completes "The field …". */
    | { type: "out-of-range"; value: Value; requirement: string }
    | { type: "failed-condition"; requirement: string; field?: string }
    | { type: "duplicate-item"; first: number; identity: string }
  );

const INVALID = Symbol("invalid");
const INTEGER_BOUNDS: Record<string, number> = { int32: 2 ** 31, int64: 2 ** 63 };
const DATE_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)$/i;

function hasType(value: Value, { type }: Schema): boolean {
  switch (type) {
    case "object":
      return isMap(value);
    case "array":
      return Array.isArray(value);
    case "integer":
      return Number.isInteger(value);
    case "int-or-string":
    case "quantity":
      return typeof value === "string" || Number.isInteger(value);
    case "number":
      return Number.isFinite(value);
    case "string":
    case "boolean":
      return typeof value === type;
    case "any":
      return true;
  }
}

function violatedLimit(value: Value, schema: Schema): string | undefined {
  if (typeof value === "number") {
    const bound = INTEGER_BOUNDS[schema.type === "int-or-string" ? "int32" : (schema.format ?? "")] ?? Infinity;
    const { minimum = -bound, maximum = bound - 1 } = schema;
    return value < minimum ? `must be at least ${minimum}` : value > maximum ? `must be at most ${maximum}` : undefined;
  }
  if (typeof value === "string") {
    const { minLength = 0, maxLength = Infinity, pattern, format } = schema;
    if (value.length < minLength) return `must have at least ${counted(minLength, "character")}`;
    if (value.length > maxLength) return `must have at most ${counted(maxLength, "character")}`;
    if (format === "date-time" && !DATE_TIME.test(value)) return "must be a time such as `2025-01-31T12:00:00Z`";
    return pattern && !pattern.test(value) ? `must match ${code(pattern.source)}` : undefined;
  }
  if (!Array.isArray(value)) return undefined;
  const { minItems = 0, maxItems = Infinity } = schema;
  if (value.length < minItems) return `must have at least ${counted(minItems, "item")}`;
  return value.length > maxItems ? `must have at most ${counted(maxItems, "item")}` : undefined;
}

/** One walk over a value that finds its faults and builds the copy that rules see. */
class Validation {
  readonly faults: Fault[] = [];
  private readonly path: (string | number)[] = [];

  check(value: Value, schema: Schema): Value | typeof INVALID {
    if (value instanceof Unknown) return INVALID;
    if (!hasType(value, schema)) return this.reject({ type: "wrong-type", value, schema, path: [...this.path] });
    if (schema.enum && !(schema.enum as Value[]).includes(value))
      return this.reject({ type: "not-in-enum", value, schema, path: [...this.path] });
    if (schema.type === "quantity" && typeof value === "string" && parseQuantity(value) === undefined) {
      return this.reject({ type: "invalid-quantity", value, schema, path: [...this.path] });
    }
    const requirement = violatedLimit(value, schema);
    if (requirement) return this.reject({ type: "out-of-range", value, requirement, schema, path: [...this.path] });
    if (schema.type === "any") return value;
    if (isMap(value)) return this.checkObject(value, schema);
    return this.checkConditions(Array.isArray(value) ? this.checkList(value, schema) : value, schema);
  }

  private checkConditions(copy: Value, schema: Schema): Value | typeof INVALID {
    const failed = schema.conditions?.find((condition) => known(() => condition.isMet(copy)) === false);
    if (!failed) return copy;
    const { requirement, field } = failed;
    this.reject({ type: "failed-condition", requirement, field, schema, path: [...this.path] });
    return this.path.length > 0 ? INVALID : copy;
  }

  private reject(fault: Fault): typeof INVALID {
    this.faults.push(fault);
    return INVALID;
  }

  private checkInto(copy: object, key: string | number, value: Value, schema: Schema): void {
    this.path.push(key);
    const checked = this.check(value, schema);
    this.path.pop();
    if (checked === INVALID) hide(copy, key, value instanceof Unknown ? value.text : undefined);
    else put(copy, key, checked);
  }

  private checkList(list: Value[], schema: Schema): Value[] {
    const copy: Value[] = [];
    const { items = { type: "any" }, uniqueBy } = schema;
    for (const [index, item] of list.entries()) {
      if (item === null && items.nullable) hide(copy, index);
      else this.checkInto(copy, index, item, items);
    }
    if (!uniqueBy || list.length < 2) return copy;

    const firstIndex = new Map<string, number>();
    for (const index of list.keys()) {
      const item = isHidden(copy, index) ? undefined : copy[index];
      if (item === undefined || (isMap(item) && uniqueBy.some((key) => isHidden(item, key)))) continue;
      const identity = JSON.stringify(isMap(item) ? uniqueBy.map((key) => item[key]) : [item]);
      const first = firstIndex.get(identity);
      if (first === undefined) firstIndex.set(identity, index);
      else {
        this.faults.push({ type: "duplicate-item", first, identity, schema, path: [...this.path, index] });
        hide(copy, index);
      }
    }
    return copy;
  }

  private checkObject(object: ValueMap, schema: Schema): Value | typeof INVALID {
    // A map's keys are the user's, so `constructor` must not be found on a prototype.
    const copy = schema.values ? (Object.create(null) as ValueMap) : {};
    const faultsBefore = this.faults.length;
    for (const key of Object.keys(object)) {
      if (key === Unknown.KEY) continue;
      const value = object[key] ?? null;
      const field = schema.fields?.get(key) ?? schema.values;
      if (!field) this.faults.push({ type: "unknown-field", value, schema, path: [...this.path, key] });
      else if (value !== null) this.checkInto(copy, key, value, field);
      else if (!field.nullable && field.default === undefined && field.type !== "any") {
        const required = schema.required?.includes(key) ?? false;
        this.faults.push({ type: "null-field", required, schema: field, path: [...this.path, key] });
        if (required) hide(copy, key);
      }
    }
    const isOpen = Unknown.KEY in object;
    if (isOpen) markUnknownKeys(copy);
    for (const [key, fallback] of schema.fields ? defaultsOf(schema.fields) : [])
      if (!Object.hasOwn(copy, key)) put(copy, key, fallback);
    for (const key of schema.required ?? []) {
      if (Object.hasOwn(copy, key)) continue;
      hide(copy, key);
      const field = schema.fields?.get(key) ?? schema;
      if (!isOpen) this.faults.push({ type: "missing-field", schema: field, path: [...this.path, key] });
    }
    if (
      !schema.conditions?.length ||
      isOpen ||
      this.faults.slice(faultsBefore).some(({ type }) => type === "unknown-field")
    )
      return copy;
    return this.checkConditions(copy, schema);
  }
}

const defaultsOf = perObject((fields: ReadonlyMap<string, Schema>) =>
  [...fields].flatMap(([key, field]): [string, Value][] => (field.default === undefined ? [] : [[key, field.default]])),
);

/** A checked copy as input for another check: what is hidden in it is unknown again. */
function withUnknowns(value: Value): Value {
  if (!isMap(value) && !Array.isArray(value)) return value;
  const copy: Value = Array.isArray(value) ? [] : hasUnknownKeys(value) ? { [Unknown.KEY]: new Unknown() } : {};
  for (const key of Object.keys(value))
    put(
      copy,
      key,
      isHidden(value, key) ? new Unknown(placeholderAt(value, key)) : withUnknowns(Reflect.get(value, key) as Value),
    );
  return copy;
}

/**
 * Checks an object as the API server does. The copy has defaults applied and nulls and unknown fields dropped; whatever
 * is unknown, invalid or missing in it is hidden.
 */
export function validate(object: ValueMap, schema: Schema): { copy: ValueMap; faults: Fault[] } {
  const validation = new Validation();
  const copy = validation.check(object, schema);
  const typed = schema.readAs && isMap(copy) ? new Validation().check(withUnknowns(copy), schema.readAs) : copy;
  return { copy: isMap(typed) ? typed : {}, faults: validation.faults };
}
