/** Stands where the files don't show a value: a placeholder, or something that differs between two renderings. */
export class Unknown {
  /** The key that a map holds instead of keys that are placeholders themselves. */
  static readonly KEY = "\u0000unknown";

  /** @param text What the file holds there, where it holds anything. */
  constructor(readonly text?: string) {}
}

export type Scalar = string | number | boolean | null;
export type Value = Scalar | Unknown | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value;
}

export type Path = readonly (string | number)[];

export function isMap(value: unknown): value is ValueMap {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Unknown);
}

export function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}

/** Assigns an own property, also for the key `__proto__`. */
export function put(target: object, key: string | number, value: unknown): void {
  if (key === "__proto__")
    Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
  else (target as Record<string, unknown>)[key] = value;
}

export function childOf(value: Value | undefined, key: string | number): Value | undefined {
  if (Array.isArray(value)) return typeof key === "number" ? value[key] : undefined;
  return isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function valueAt(value: Value | undefined, path: Path): Value | undefined {
  return path.reduce(childOf, value);
}

export function stringAt(value: Value | undefined, path: Path): string | undefined {
  const found = valueAt(value, path);
  return typeof found === "string" ? found : undefined;
}

export function listAt(value: Value | undefined, path: Path): Value[] {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((key, index) => key === path[index]);
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

export function formatPath(path: Path): string {
  return path.map((key, index) => (typeof key === "number" ? `[${key}]` : index === 0 ? key : `.${key}`)).join("");
}

export function mapValues(map: ValueMap, change: (item: Value, key: string) => Value): ValueMap {
  return Object.fromEntries(Object.entries(map).map(([key, item]) => [key, change(item, key)]));
}

/** The path of the outermost list on the way to a field. */
export function firstListOn(path: Path): Path | undefined {
  const depth = path.findIndex((key) => typeof key === "number");
  return depth === -1 ? undefined : path.slice(0, depth);
}

/** A copy with each scalar and unknown value replaced. Unknown keys are left out. */
export function mapLeaves(value: Value, map: (leaf: Scalar | Unknown, path: Path) => Value, path: Path = []): Value {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, map, [...path, index]));
  if (!isMap(value)) return map(value, path);
  const copy: ValueMap = {};
  for (const [key, item] of Object.entries(value))
    if (key !== Unknown.KEY) put(copy, key, mapLeaves(item, map, [...path, key]));
  return copy;
}

export function leavesOf(root: Value, start: Path = []): { leaf: Scalar | Unknown; path: Path }[] {
  const leaves: ReturnType<typeof leavesOf> = [];
  const visit = (value: Value, path: Path): void => {
    if (Array.isArray(value)) for (const [index, item] of value.entries()) visit(item, [...path, index]);
    else if (isMap(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
    else leaves.push({ leaf: value, path });
  };
  visit(root, start);
  return leaves;
}

/** The longest start of a path that a value has. */
export function existingPart(value: Value | undefined, path: Path): Path {
  let current = value;
  const missing = path.findIndex((key) => (current = childOf(current, key)) === undefined);
  return missing === -1 ? path : path.slice(0, missing);
}
