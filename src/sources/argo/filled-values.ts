// The values in an ApplicationSet's template, as one of its Applications gets them.
import { isMap, mapValues, type Path, Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Node } from "../../repo/node.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import type { Declaration } from "../declarations.js";
import type { Values } from "../deployers.js";
import { inlineValues } from "../values/layers.js";
import { fill, type Generated, giversOf } from "./parameters.js";

/** The text with references that a path leads to, or into. */
function templateAt(template: Value, path: Path): string | undefined {
  const steps = [template, ...path.map((_key, depth) => valueAt(template, path.slice(0, depth + 1)))];
  return steps.find((value) => value instanceof Unknown)?.text;
}

/** A fix may rename a key of the template, but a value written there would replace that of every Application. */
export function filledOrigin(origin: WrittenOrigin, template: Value, generated: Generated): WrittenOrigin {
  return {
    locate(path) {
      const location = origin.locate(path);
      const givers = giversOf(templateAt(template, path) ?? "", generated).map(({ name, node }) => ({
        ...node.place,
        message: `The generator sets ${code(name)} here`,
      }));
      return { ...location, related: [...givers, ...(location.related ?? [])] };
    },
    edit: (changes) =>
      changes.some(({ op, at }) => op !== "rename" && templateAt(template, at) !== undefined)
        ? undefined
        : origin.edit(changes),
  };
}

function filledValue(value: Value, generated: Generated): Value {
  if (value instanceof Unknown) return value.text ? markPlaceholders(fill(value.text, generated)) : value;
  if (Array.isArray(value)) return value.map((item) => filledValue(item, generated));
  return isMap(value) ? filledMap(value, generated) : value;
}

function filledMap(map: ValueMap, generated: Generated): ValueMap {
  return mapValues(map, (item, key) => (key === Unknown.KEY ? item : filledValue(item, generated)));
}

/** Text is filled in before Helm reads it, so a parameter there can become a number. In a map it stays a string. */
export function filledValuesAt(declaration: Declaration, node: Node, generated: Generated): Values {
  const [values, written] = [declaration.valuesAt(node), node.value];
  if (generated.parameters.size === 0) return values;
  const layers = values.layers.map((layer) => {
    if (layer.isAssignments) return layer;
    const value =
      typeof written === "string"
        ? inlineValues(fill(written, generated), layer.origin).layers[0]?.value
        : filledMap(layer.value, generated);
    return value ? { ...layer, value, origin: filledOrigin(layer.origin, layer.value, generated) } : layer;
  });
  return { ...values, layers };
}
