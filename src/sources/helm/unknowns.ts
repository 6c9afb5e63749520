// What the files don't show is rendered twice, with different stand-ins. Whatever then differs is unknown.
import {
  childOf,
  existingPart,
  isMap,
  isScalar,
  leavesOf,
  mapLeaves,
  type Path,
  put,
  type Scalar,
  Unknown,
  type Value,
  valueAt,
  type ValueMap,
} from "../../data/value.js";
import { counterpartOf } from "../../model/kubernetes/list-items.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import { YamlDocument } from "../../yaml/document.js";
import type { ValuesLayer } from "../deployers.js";
import { assign, copyOf } from "../values/assignments.js";
import { mergeLayers, overDefaults } from "../values/merge.js";
import type { Bundle } from "./bundle.js";
import { printedValues } from "./template-text.js";

/** Valid as a name. It converts to the number 0, and the second to another number. */
export const STAND_IN = "zqxunknown";
export const OTHER_STAND_IN = "7391";

const TO_BE_FILLED = /^(?:|(?:change|replace)[-_ ]?(?:me|this)|todo|tbd|required|x{3,})$/i;
/** Fields that a template omits while their value is blank, and that rules would then miss. */
const NEEDED_FIELDS = new Set(["image", "name", "entrypoint", "schedule", "serveConfigV2", "clusterSelector"]);

export interface StandIn {
  path: Path;
  value: Value;
}

/** The values of a release, and what is uncertain about them. */
export interface KnownValues {
  /** What is passed to helm, with stand-ins for placeholders. */
  given: ValueMap;
  /** The same over the charts' defaults. */
  effective: ValueMap;
  /** Left empty for whoever installs the chart. */
  blanks: Path[];
  /** Other values for the placeholders, and for whatever values outside the tree may override. */
  alternatives: StandIn[];
}

/** Another value of the same type and length, so that it passes the same conversions and truncations. */
export function altered(value: Scalar): Scalar {
  if (typeof value !== "string") return typeof value === "number" ? value + 1 : !value;
  const swaps: Record<string, string> = { "1": "2", q: "z" };
  const swapped = value.replace(/[a-z\d]/i, (first) => swaps[first.toLowerCase()] ?? (/\d/.test(first) ? "1" : "q"));
  return swapped === value ? `q${value}` : swapped;
}

export function withAssigned({ given, effective }: KnownValues, assignments: readonly StandIn[]): ValueMap {
  const values = copyOf(given) as ValueMap;
  for (const { path, value } of assignments) assign(values, path, value, effective);
  return values;
}

function blanksOf(bundle: Bundle, effective: ValueMap): Path[] {
  const empty = leavesOf(effective).filter(({ leaf }) => typeof leaf === "string" && TO_BE_FILLED.test(leaf));
  const printed = [...bundle.templates.values()].flatMap(({ text, scope }) =>
    printedValues(text).map((path) => (path[0] === "global" ? path : [...scope, ...path])),
  );
  const isUnset = (path: Path): boolean => {
    const nearest = valueAt(effective, existingPart(effective, path)) ?? null;
    return (valueAt(effective, path) ?? null) === null && (nearest === null || isMap(nearest));
  };
  return [...empty.map(({ path }) => path), ...printed.filter(isUnset)];
}

export function knownValues(bundle: Bundle, layers: readonly ValuesLayer[], isOpen: boolean): KnownValues {
  // A value that contains `{{ … }}` for the chart's own `tpl` is not a placeholder.
  const isForTpl = (text = ""): boolean =>
    /\{\{-?\s*(?:\$?\.(?:Values|Release|Chart)\b|include\s|template\s)/.test(text);
  const concrete = (map: ValueMap): ValueMap =>
    mapLeaves(map, (leaf) =>
      leaf instanceof Unknown ? (isForTpl(leaf.text) ? (leaf.text ?? "") : STAND_IN) : leaf,
    ) as ValueMap;
  const defaults = mergeLayers(bundle.defaults);
  const given = mergeLayers(layers.map((layer) => ({ ...layer, value: concrete(layer.value) })));
  const effective = overDefaults(defaults, given);

  const alternatives: StandIn[] = [];
  for (const { leaf, path } of leavesOf(overDefaults(defaults, mergeLayers(layers)))) {
    const shown = leaf instanceof Unknown && !isForTpl(leaf.text) ? valueAt(effective, path) : undefined;
    for (const inner of shown === undefined ? [] : leavesOf(shown, path)) {
      if (inner.leaf === STAND_IN) alternatives.push({ path: inner.path, value: OTHER_STAND_IN });
      else if (typeof inner.leaf === "string" || typeof inner.leaf === "number")
        alternatives.push({ path: inner.path, value: altered(inner.leaf) });
    }
  }
  const unfilled = leavesOf(effective).filter(
    ({ leaf }) => typeof leaf === "string" && isPlaceholder(leaf, true) && !isForTpl(leaf),
  );
  return {
    given,
    effective,
    alternatives,
    blanks: isOpen ? [...blanksOf(bundle, effective), ...unfilled.map(({ path }) => path)] : [],
  };
}

function awaitsApplications(serveConfig: Value): boolean {
  const applications = typeof serveConfig === "string" && childOf(new YamlDocument(serveConfig).value, "applications");
  return applications === null || (Array.isArray(applications) && applications.length === 0);
}

/**
 * The first rendering, unknown wherever it contains a stand-in or the second differs.
 * @param isOpen More values are to come, so a field that came out empty is unknown too.
 */
export function withUnknowns(first: Value, second: Value | undefined, isOpen: boolean): Value {
  if (isScalar(first) || first instanceof Unknown) {
    if (typeof first === "string" && first.toLowerCase().includes(STAND_IN))
      return new Unknown(first.replaceAll(STAND_IN, "…"));
    const isEmpty = first === null || first === "";
    return (second !== undefined && !Object.is(first, second)) || (isOpen && isEmpty) ? new Unknown() : first;
  }
  if (Array.isArray(first)) {
    const other = Array.isArray(second) ? second : [];
    const indexIn = (index: number): number | undefined =>
      other.length === first.length ? index : first.length > 1000 ? undefined : counterpartOf(first, index, other);
    return first.map((item, index) => withUnknowns(item, other[indexIn(index) ?? -1], isOpen));
  }
  const map: ValueMap = {};
  for (const [key, item] of Object.entries(first)) {
    if (key.includes(STAND_IN)) map[Unknown.KEY] = new Unknown();
    else if (isOpen && key === "serveConfigV2" && awaitsApplications(item)) map[key] = new Unknown();
    else put(map, key, withUnknowns(item, childOf(second, key), isOpen));
  }
  for (const key of isMap(second) ? Object.keys(second) : [])
    if (!Object.hasOwn(first, key)) map[NEEDED_FIELDS.has(key) ? key : Unknown.KEY] = new Unknown();
  return map;
}
