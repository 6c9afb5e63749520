import { childOf, isMap, mapValues, type Path, put, Unknown, type Value, type ValueMap } from "../../data/value.js";
import type { ValuesLayer } from "../deployers.js";

const hasUnknownKeys = (map: ValueMap): boolean => Object.hasOwn(map, Unknown.KEY);

/** Marks a map, and each map inside it, as one that may contain more keys than the files show. */
function withUnknownKeys(map: ValueMap): ValueMap {
  return { [Unknown.KEY]: new Unknown(), ...mapValues(map, (item) => (isMap(item) ? withUnknownKeys(item) : item)) };
}

function merge(lower: ValueMap, upper: ValueMap, nullDeletes: boolean): ValueMap {
  const merged: ValueMap = {};
  const mayBeOverridden = hasUnknownKeys(upper);
  for (const [key, item] of Object.entries(lower)) {
    if (!Object.hasOwn(upper, key)) put(merged, key, mayBeOverridden ? new Unknown() : item);
  }
  for (const [key, item] of Object.entries(upper)) {
    const below = childOf(lower, key);
    if (item === null && nullDeletes && below !== undefined) continue;
    if (isMap(item) && (below ?? childOf(lower, Unknown.KEY)) instanceof Unknown)
      put(merged, key, withUnknownKeys(item));
    else put(merged, key, isMap(item) && isMap(below) ? merge(below, item, nullDeletes) : item);
  }
  return merged;
}

/** As Helm merges its `--values` arguments: maps merge, anything else replaces, and a null stays. */
export function mergeLayers(layers: readonly ValuesLayer[]): ValueMap {
  return layers.reduce<ValueMap>((merged, { value }) => merge(merged, value, false), {});
}

/** As Helm lays a release's values over a chart's own: here a null deletes the default. */
export function overDefaults(defaults: ValueMap, values: ValueMap): ValueMap {
  return merge(defaults, values, true);
}

export interface Writer {
  layer: ValuesLayer;
  /** How many of the path's keys the layer has. */
  depth: number;
  /** The layer decides the value: it has the whole path, or a list or scalar on the way, which replaces all below it. */
  decides: boolean;
}

/** The layer that sets a path, or else the last of those that come closest to it. Undefined without layers. */
export function writerOf(layers: readonly ValuesLayer[], path: Path): Writer | undefined {
  let closest: Writer | undefined;
  for (const layer of layers.toReversed()) {
    let [value, depth, replaces]: [Value, number, boolean] = [layer.value, 0, false];
    for (const key of path) {
      const child = childOf(value, key);
      if (child === undefined) break;
      [value, depth, replaces] = [child, depth + 1, replaces || !isMap(child)];
    }
    if (replaces || depth === path.length) return { layer, depth, decides: true };
    if (!layer.isAssignments && (!closest || depth > closest.depth)) closest = { layer, depth, decides: false };
  }
  return closest;
}
