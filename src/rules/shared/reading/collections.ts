import type { Ref } from "../../../data/ref.js";
import { formatPath, isMap, leavesOf, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { hide } from "../../../model/kubernetes/unknown.js";
import { isAtMost } from "../../../model/ray/releases.js";
import { set, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import {
  type Fields,
  inside,
  isPydantic2,
  kindOf,
  readInto,
  refOf,
  reject,
  type Shape,
  type ShapeType,
  type Site,
  warn,
  type WrittenValue,
  wrongValue,
} from "./shape.js";
import { type KeyPolicy, reportUnknownKey } from "./unknown-keys.js";

const isKnown = (value: Value): boolean => [...leavesOf(value)].every(({ leaf }) => !(leaf instanceof Unknown));

/** Python makes a map of an empty list or string, and pydantic 1 lets it. */
function asMap(value: WrittenValue, site: Site): ValueMap | undefined {
  if (isMap(value)) return value;
  const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
  if (isEmpty && !isPydantic2(site)) return {};
  const isDashed = Array.isArray(value) && value.every(isMap);
  return reject(site, "invalid-value", {
    message: wrongValue(
      site,
      "a map",
      kindOf(value),
      isEmpty ? "Write `{}`." : isDashed ? "Write its keys without dashes." : "",
    ),
    fix:
      isDashed && isKnown(value)
        ? unsafeFix("Make it a map", set(refOf(site), Object.fromEntries(value.flatMap(Object.entries<Value>))))
        : undefined,
  });
}

export function listOf<Item>(item: Shape<Item>): Shape<Item[]> {
  const read = (value: WrittenValue, site: Site): Item[] | undefined => {
    if (!Array.isArray(value)) {
      const isOneItem = isMap(value) ? item.fields !== undefined : item.fields === undefined;
      return reject(site, "invalid-value", {
        message: wrongValue(site, "a list", kindOf(value), "Start each item with a dash."),
        fix: isOneItem && isKnown(value) ? unsafeFix("Make it a list", set(refOf(site), [value])) : undefined,
      });
    }
    const copy: Item[] = [];
    value.forEach((entry, index) => readInto(copy, index, item, entry, inside(site, index)));
    return copy;
  };
  return { takes: "a list", item, read };
}

export function mapOf<Item>(item: Shape<Item>): Shape<Record<string, Item>> {
  const read = (value: WrittenValue, site: Site): Record<string, Item> | undefined => {
    const written = asMap(value, site);
    if (!written) return undefined;
    const copy = Object.create(null) as Record<string, Item>;
    for (const [key, entry] of Object.entries(written)) readInto(copy, key, item, entry, inside(site, key));
    return copy;
  };
  return { takes: "a map", read };
}

/** The fields of a map as Ray sees them, and where the map is written. */
export type Section<F extends Fields> = { [Key in keyof F]?: ShapeType<F[Key]> } & { ref: Ref };

function readField(
  copy: object,
  key: string,
  shape: Shape<unknown>,
  value: Value,
  site: Site,
  policy: KeyPolicy,
): void {
  const [{ added }, version] = [shape, site.reader.ray.certain];
  if (added && version && isAtMost(version, added.after)) {
    const problem = `Ray ${version.toString()} has no ${code(key)} yet`;
    const advice = "Remove it, or use a newer Ray image.";
    if (policy.rejectsOthers) warn(site, "refused-key", { message: `${problem}, so ${site.outcome}. ${advice}` });
    else warn(site, "ignored-key", { message: `${problem}, and ignores it without a word. ${advice}` });
    return hide(copy, key);
  }
  readInto(copy, key, shape, value, added && "from" in added ? { ...site, verified: added } : site);
}

export function section<F extends Fields>(fields: F, policy: KeyPolicy = {}): Shape<Section<F>> {
  const read = (value: WrittenValue, outer: Site): Section<F> | undefined => {
    const written = asMap(value, outer);
    if (!written) return undefined;
    const site: Site = { ...outer, frame: { path: outer.path, fields, written, parent: outer.frame } };
    const copy = { ref: refOf(site) };
    for (const key of Object.keys(written))
      if (!Object.hasOwn(fields, key) && key !== Unknown.KEY) reportUnknownKey(key, site, policy);
    for (const [key, entry] of Object.entries(written)) {
      const shape = Object.hasOwn(fields, key) ? fields[key] : undefined;
      if (shape) readField(copy, key, shape, entry, inside(site, key), policy);
    }

    const { meant } = site.reader;
    for (const [key, shape] of Object.entries(fields)) {
      if (Object.hasOwn(written, key)) continue;
      const mayBeWritten = Unknown.KEY in written || (meant.size > 0 && meant.has(formatPath([...site.path, key])));
      if (shape.required && !mayBeWritten)
        reject(site, "missing-field", {
          message: `${fieldName(site.path)} has no ${code(key)}, so ${site.outcome}. Add it.`,
          offending: key,
        });
      if (shape.required || mayBeWritten) hide(copy, key);
    }
    return copy as Section<F>;
  };
  return { takes: "a map", fields, read };
}

/** The same shape, where its faults have another effect or belong to another family of rules. */
export function within<Result>(
  shape: Shape<Result>,
  differences: Partial<Pick<Site, "family" | "outcome" | "verified">>,
): Shape<Result> {
  return { ...shape, read: (value, site) => shape.read(value, { ...site, ...differences }) };
}
