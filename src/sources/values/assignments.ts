// Values that are set one path at a time, as by Helm's `--set`.
import type { Change } from "../../data/change.js";
import { MAX_NESTING } from "../../data/limits.js";
import {
  childOf,
  isMap,
  mapValues,
  type Path,
  put,
  startsWith,
  Unknown,
  type Value,
  type ValueMap,
} from "../../data/value.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Values, ValuesLayer } from "../deployers.js";
import { mergeLayers, writerOf } from "./merge.js";

const MAX_INDEX = 1000;

export interface Assignment {
  path: Path;
  value: Value;
  /** Paths are relative to the assigned value. */
  origin: WrittenOrigin;
}

/** Reads `a.b[0].c`, in which `\.` is a dot. Undefined where the name is a placeholder or malformed. */
export function parseValuePath(name: string): Path | undefined {
  if (isPlaceholder(name)) return undefined;
  const path: (string | number)[] = [];
  for (const part of name.split(/(?<!\\)\./)) {
    const [key = "", ...indexes] = part.split(/(?<!\\)\[/);
    if (key === "" || indexes.some((index) => !/^\d+\]$/.test(index) || parseInt(index) > MAX_INDEX)) return undefined;
    path.push(key.replace(/\\(.)/g, "$1"), ...indexes.map((index) => parseInt(index)));
  }
  return path.length > MAX_NESTING ? undefined : path;
}

/** `--set` knows whole numbers, booleans, null and `{a,b}`. Anything else, such as `0.5`, stays a string. */
export function parseAssignedValue(text: string, asString = false): Value {
  if (isPlaceholder(text)) return new Unknown(text);
  const scalar = (item: string): Value => {
    if (asString) return item;
    if (/^(?:true|false|null)$/i.test(item)) return JSON.parse(item.toLowerCase()) as Value;
    return /^(?:0|[-+]?[1-9]\d{0,17})$/.test(item) ? Number(item) : item;
  };
  const items = text.startsWith("{") && text.endsWith("}") ? text.slice(1, -1).split(/(?<!\\),/) : undefined;
  const unescaped = (item: string): string => item.replace(/\\(.)/g, "$1");
  return items ? items.map((item) => scalar(unescaped(item))) : scalar(unescaped(text));
}

export function copyOf(value: Value): Value {
  if (Array.isArray(value)) return value.map(copyOf);
  return isMap(value) ? mapValues(value, copyOf) : value;
}

/** Sets a path in place. An index reaches into the list that `earlier` has there, where `target` has none yet. */
export function assign(target: ValueMap | Value[], path: Path, value: Value, earlier?: Value): void {
  const [key, next] = path;
  if (key === undefined) return;
  if (Array.isArray(target)) while (target.length < Number(key)) target.push(null);
  if (next === undefined) return put(target, key, value);
  const [own, below] = [childOf(target, key), childOf(earlier, key)];
  let child: ValueMap | Value[];
  if (typeof next === "string") child = isMap(own) ? own : {};
  else if (Array.isArray(own)) child = own;
  else if ((own ?? below) instanceof Unknown) return put(target, key, new Unknown());
  else child = Array.isArray(below) ? below.map(copyOf) : [];
  put(target, key, child);
  assign(child, path.slice(1), value, below);
}

export function assignedLayer(assignments: readonly Assignment[], earlier: readonly ValuesLayer[]): ValuesLayer[] {
  const [first] = assignments;
  if (!first) return [];
  const [value, below]: [ValueMap, ValueMap] = [{}, mergeLayers(earlier)];
  for (const assignment of assignments) assign(value, assignment.path, copyOf(assignment.value), below);

  const setterOf = (path: Path): Assignment | undefined =>
    assignments.findLast((other) => startsWith(path, other.path));
  const origin: WrittenOrigin = {
    locate(path) {
      const setter = setterOf(path);
      if (setter) return setter.origin.locate(path.slice(setter.path.length));
      const inside = assignments.findLast((other) => startsWith(other.path, path));
      const writer = inside ? undefined : writerOf(earlier, path);
      if (writer?.depth === path.length) return writer.layer.origin.locate(path);
      const sibling = inside ?? assignments.findLast((other) => startsWith(other.path, path.slice(0, -1)));
      return { ...(sibling ?? first).origin.locate([]), exact: false };
    },
    spelling(path) {
      const setter = setterOf(path);
      return setter?.origin.spelling?.(path.slice(setter.path.length));
    },
    edit([change, ...others]) {
      const setter = change && others.length === 0 && change.op !== "move" ? setterOf(change.at) : undefined;
      return change && setter?.origin.edit([{ ...change, at: change.at.slice(setter.path.length) } satisfies Change]);
    },
  };
  return [{ value, origin, isAssignments: true }];
}

export function withAssignments(values: Values, assignments: readonly Assignment[]): Values {
  return { ...values, layers: [...values.layers, ...assignedLayer(assignments, values.layers)] };
}

/** As with Helm's `--set`. */
export function withParameters(
  values: Values,
  parameters: readonly (readonly [name: string | undefined, { value: Value; origin: WrittenOrigin }])[],
): Values {
  const assignments = parameters.flatMap(([name = "", { value, origin }]) => {
    const path = parseValuePath(name);
    const parsed = typeof value === "string" ? parseAssignedValue(value) : (value ?? new Unknown());
    return path ? [{ path, value: parsed, origin }] : [];
  });
  const incomplete = values.incomplete === true || assignments.length < parameters.length;
  return { ...withAssignments(values, assignments), incomplete };
}
