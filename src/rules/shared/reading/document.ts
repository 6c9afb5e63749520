import { type Ref, under } from "../../../data/ref.js";
import { isMap, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { configRayVersion } from "../../../model/ray/image.js";
import type { Context } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { type Family, kindOf, type Reader, reject, type Site, warn } from "./shape.js";

export interface Document {
  site: Site;
  /** With `Unknown` for placeholders. Undefined where the field is unknown, or is not a YAML map. */
  root?: ValueMap;
}

interface Effects {
  family: Family;
  /** What follows where the operator cannot read the text. */
  unreadable: string;
  /** What follows where Ray refuses a value in it. */
  refused: string;
}

function anchoredKeys(text: Value | undefined): Set<string> {
  const entries = typeof text === "string" ? text.split(/\n(?=[^\s#-])/) : [];
  return new Set(entries.filter((entry) => /\s&\w/.test(entry)).map((entry) => entry.split(":", 1).join()));
}

/** Opens a string field that holds a YAML map, as the operator does before it hands the map to Ray. */
export function openDocument(ref: Ref, context: Context, { family, unreadable, refused }: Effects): Document {
  const field = context.written(ref);
  const anchored = anchoredKeys(field instanceof Unknown ? field.text : field);
  const reader: Reader = { ray: configRayVersion(context.cluster), faults: [], meant: new Set(), anchored };
  const site: Site = { reader, path: context.pathOf(ref), family, outcome: refused };
  const name = fieldName(site.path);
  const embedded = context.embedded(ref);
  if (!embedded) return { site };

  if ("error" in embedded) {
    const message = `${name} cannot be read as YAML: ${embedded.error}. So ${unreadable}.`;
    if (!(field instanceof Unknown)) reject(site, "unreadable", { at: embedded.at, message });
    else if (!/\{[{%]/.test(field.text ?? ""))
      warn(site, "unreadable", { at: embedded.at, message: `${message} Filling in its placeholders may mend it.` });
    return { site };
  }

  const { value, duplicateKeys } = embedded;
  if (value === null) return { site, root: {} };
  if (!isMap(value)) {
    const advice = typeof value === "string" ? "Write the YAML itself, as `key: value` lines under `|`." : "";
    reject(site, "unreadable", {
      message: `${name} must hold a YAML map, but holds ${kindOf(value)}, so ${unreadable}. ${advice}`.trim(),
      offending: kindOf(value),
    });
    return { site };
  }

  for (const at of duplicateKeys)
    warn(site, "duplicate-key", {
      at,
      message: `${code(String(at.keys.at(-1)))} is given twice in the same map. The last value wins and the first is lost. Merge them, or start a new list item with a dash.`,
      offending: "",
    });
  const root: ValueMap = {};
  for (const key of [...Object.keys(value), Unknown.KEY]) {
    const written = context.written(under(ref, key));
    if (written !== undefined) put(root, key, written);
  }
  return { site, root };
}
