import { differsOnlyInCase, nearest, nearestOpposite } from "../../../data/nearest.js";
import { isMap, type Path, samePath, type Value, valueAt } from "../../../data/value.js";
import { type Schema, schemaAt } from "./schema.js";
import { validate } from "./validate.js";

const MAX_STEPS_UP = 4;
const MAX_STEPS_DOWN = 4;

/** Where a misplaced field may belong. Going down elsewhere would find homes that nobody meant. */
const TRUNK = new Set([
  "spec",
  "template",
  "metadata",
  "containers",
  "resources",
  "securityContext",
  "affinity",
  "autoscalerOptions",
  "rayClusterSpec",
  "rayClusterConfig",
  "jobTemplate",
  "valueFrom",
  "upgradeStrategy",
  "submitterConfig",
]);

/** Keys that people carry over from the Helm chart or from another kind. */
const OTHER_NAMES: Record<string, string[]> = {
  rayClusterSpec: ["rayClusterConfig"],
  rayClusterConfig: ["rayClusterSpec"],
  serveConfig: ["serveConfigV2"],
  runtimeEnv: ["runtimeEnvYAML"],
  containerEnv: ["env"],
  workerGroups: ["workerGroupSpecs"],
  headGroup: ["headGroupSpec"],
  name: ["groupName"],
  port: ["containerPort"],
};

function fits(value: Value, schema: Schema): boolean {
  const { faults } = validate({ value }, { type: "object", fields: new Map([["value", schema]]) });
  return faults.every(({ type, path }) => type === "null-field" || (path.length > 1 && type !== "unknown-field"));
}

function homesBelow(root: Value, path: Path, schema: Schema, key: string, steps: number): Path[] {
  const homes: Path[] = schema.fields?.has(key) ? [[...path, key]] : [];
  for (const [name, field] of steps > 0 ? (schema.fields ?? []) : []) {
    if (!TRUNK.has(name)) continue;
    const child = field.items ? [...path, name, 0] : [...path, name];
    if (!field.items || isMap(valueAt(root, child)))
      homes.push(...homesBelow(root, child, field.items ?? field, key, steps - 1));
  }
  return homes;
}

/** Where a key belongs if it lost a level of indentation: in the block that ends just above it, if it is missing there. */
function homeAbove(root: Value, rootSchema: Schema, parent: Path, key: string): Path | undefined {
  const siblings = Object.keys(valueAt(root, parent) ?? {});
  const known = schemaAt(rootSchema, parent)?.fields;
  // The keys in between have slipped with it.
  const previous = siblings.slice(0, siblings.indexOf(key)).findLast((name) => known?.has(name));
  if (previous === undefined) return undefined;
  const above = valueAt(root, [...parent, previous]);
  const block = Array.isArray(above) ? [...parent, previous, above.length - 1] : [...parent, previous];
  const [fields, schema] = [valueAt(root, block), schemaAt(rootSchema, block)];
  // A map takes any key, so only an empty one shows that it has lost its own.
  const takesAny = schema?.values && (fields === null || (schema.values.type === "quantity" && isAmount(key)));
  const isMissing = fields === null || (isMap(fields) && !Object.hasOwn(fields, key));
  return isMissing && (takesAny || schema?.fields?.has(key)) ? [...block, key] : undefined;
}

export const isAmount = (key: string): boolean =>
  ["cpu", "memory", "ephemeral-storage"].includes(key) || key.includes("/");

/** The key that is written next after a path's value, at its level or above. */
function following(root: Value, path: Path): Path | undefined {
  const [parent, key] = [path.slice(0, -1), path.at(-1)];
  if (key === undefined) return undefined;
  const owner = valueAt(root, parent);
  const keys: Path = Array.isArray(owner) ? [...owner.keys()] : Object.keys(owner ?? {});
  const next = keys[keys.indexOf(key) + 1];
  return next === undefined ? following(root, parent) : [...parent, next];
}

/** Whether two misplaced keys slipped together: they go from one parent to one other, or the second follows the first. */
export function slippedTogether(root: Value, first: Misplaced, second: Misplaced): boolean {
  const isSibling = (side: keyof Misplaced): boolean => samePath(first[side].slice(0, -1), second[side].slice(0, -1));
  return (isSibling("path") && isSibling("meant")) || samePath(following(root, first.path) ?? [], second.path);
}

export interface Misplaced {
  path: Path;
  meant: Path;
}

const SWITCH_VALUE = /^(?:true|false|yes|no|on|off)$/i;

/** A switch may be named for its opposite. Only what reads as on or off is meant for one: `hostIP` is not `hostIPC`. */
function intendedName(key: string, value: Value, siblings: ReadonlyMap<string, Schema>): string | undefined {
  const isSwitch = (name: string | undefined): boolean => siblings.get(name ?? "")?.type === "boolean";
  const near = nearest(key, siblings.keys());
  const isOtherValue = typeof value === "string" ? !SWITCH_VALUE.test(value) : isMap(value) || Array.isArray(value);
  if (near) return isSwitch(near) && isOtherValue && !differsOnlyInCase(key, near) ? undefined : near;
  const opposite = typeof value === "boolean" ? nearestOpposite(key, siblings.keys()) : undefined;
  if (isSwitch(opposite)) return opposite;
  return Object.hasOwn(OTHER_NAMES, key) ? OTHER_NAMES[key]?.find((name) => siblings.has(name)) : undefined;
}

/** The field that an unknown one was clearly meant to be: misspelled, or under the wrong parent. */
export function intendedPath(root: Value, rootSchema: Schema, path: Path): Path | undefined {
  const key = String(path.at(-1));
  const parent = path.slice(0, -1);
  const value = valueAt(root, path) ?? null;
  const siblings = schemaAt(rootSchema, parent)?.fields ?? new Map<string, Schema>();
  const spelling = intendedName(key, value, siblings);
  if (spelling) return [...parent, spelling];

  const isHome = (home: Path): boolean => {
    const schema = schemaAt(rootSchema, home);
    // A pod's own `resources` is rarely meant: Ray sizes itself from its container's.
    const isPodResources = key === "resources" && home.at(-2) === "spec";
    return schema !== undefined && !isPodResources && fits(value, schema);
  };
  const outdented = homeAbove(root, rootSchema, parent, key);
  if (outdented && isHome(outdented)) return outdented;

  let from = parent;
  for (let up = 0; up <= MAX_STEPS_UP; up++) {
    const schema = schemaAt(rootSchema, from);
    const homes = (schema ? homesBelow(root, from, schema, key, up === 0 ? MAX_STEPS_DOWN : 1) : [])
      .filter(isHome)
      .sort((a, b) => a.length - b.length);
    const [home, rival] = homes;
    if (home) return home.length === rival?.length ? undefined : home;
    if (from.length === 0) break;
    from = from.slice(0, typeof from.at(-1) === "number" ? -2 : -1);
  }
  return undefined;
}
