import { type Ref, under } from "../../../data/ref.js";
import { isMap, put, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { configRayVersion } from "../../../model/ray/image.js";
import type { Context } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { kindOf, type Reader, Site } from "./shape.js";

export const CONFIG_REJECTED = "Serve rejects the whole config";
export const APPLICATION_FAILS = "The application fails to deploy";
export const JOB_FAILS = "The job fails";
export const NEVER_READY = "The RayService never becomes ready";

/** What happens when the operator cannot read the text, and when Ray rejects a value in it. */
const OUTCOMES = {
  serve: { unreadable: `The operator deploys nothing. ${NEVER_READY}`, rejected: CONFIG_REJECTED },
  env: { unreadable: "The operator rejects the job", rejected: JOB_FAILS },
};

function anchoredKeys(text: Value | undefined): Set<string> {
  const entries = typeof text === "string" ? text.split(/\n(?=[^\s#-])/) : [];
  return new Set(entries.filter((entry) => /\s&\w/.test(entry)).map((entry) => entry.split(":", 1).join()));
}

/**
 * Opens a string field that contains a YAML map, as the operator does before it passes it to Ray. `root` has `Unknown`
 * for placeholders, and is undefined where the field is unknown or is not a YAML map.
 */
export function openDocument(ref: Ref, context: Context, family: Site["family"]): { site: Site; root?: ValueMap } {
  const { unreadable, rejected } = OUTCOMES[family];
  const field = context.written(ref);
  const anchored = anchoredKeys(field instanceof Unknown ? field.text : field);
  const reader: Reader = { ray: configRayVersion(context.cluster), problems: [], meant: new Set(), anchored };
  const site = new Site(reader, context.pathOf(ref), family, rejected);
  const name = fieldName(site.path);
  const embedded = context.embedded(ref);
  if (!embedded) return { site };

  if ("error" in embedded) {
    const message = `${name} is not valid YAML: ${embedded.error}. ${unreadable}.`;
    if (!(field instanceof Unknown)) site.reject("unreadable", { at: embedded.at, message });
    else if (!/\{[{%]/.test(field.text ?? ""))
      site.warn("unreadable", { at: embedded.at, message: `${message} Filling in its placeholders may fix this.` });
    return { site };
  }

  const { value, duplicateKeys } = embedded;
  if (value === null) return { site, root: {} };
  if (!isMap(value)) {
    const advice = typeof value === "string" ? "Write the YAML itself, as `key: value` lines under `|`." : "";
    site.reject("unreadable", {
      message: `${name} must contain a YAML map, but contains ${kindOf(value)}. ${unreadable}. ${advice}`.trim(),
      offending: kindOf(value),
    });
    return { site };
  }

  for (const at of duplicateKeys)
    site.warn("duplicate-key", {
      at,
      message: `${code(String(at.keys.at(-1)))} is set twice in the same map. The last value is used and the first is lost. Merge them, or start a new list item with a dash.`,
      offending: "",
    });
  const root: ValueMap = {};
  for (const key of [...Object.keys(value), Unknown.KEY]) {
    const written = context.written(under(ref, key));
    if (written !== undefined) put(root, key, written);
  }
  return { site, root };
}
