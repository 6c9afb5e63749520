import type { Ref } from "../../../data/ref.js";
import { formatPath, isMap, leavesOf, Unknown, type Value, type ValueMap } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { hide } from "../../../model/kubernetes/unknown.js";
import { isAtMost } from "../../../model/ray/releases.js";
import { set, unsafeFix } from "../../rule.js";
import { fieldName } from "../field-name.js";
import { type Fields, kindOf, readInto, type Shape, type ShapeType, type Site, type WrittenValue } from "./shape.js";
import { type KeyPolicy, reportUnknownKey } from "./unknown-keys.js";

const isKnown = (value: Value): boolean => leavesOf(value).every(({ leaf }) => !(leaf instanceof Unknown));

/** Python converts an empty list or string to a map, and pydantic 1 allows that. */
function asMap(value: WrittenValue, site: Site): ValueMap | undefined {
  if (isMap(value)) return value;
  const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
  if (isEmpty && !site.isPydantic2) return {};
  const isDashed = Array.isArray(value) && value.every(isMap);
  const merged = isDashed && isKnown(value) && Object.fromEntries(value.flatMap(Object.entries<Value>));
  const fix = merged ? unsafeFix("Make it a map", set(site.ref, merged)) : undefined;
  const advice = isEmpty ? "Use `{}`." : isDashed ? "Remove the dashes before its keys." : "";
  return site.invalid("a map", kindOf(value), advice, { fix });
}

export function listOf<Item>(item: Shape<Item>): Shape<Item[]> {
  const read = (value: WrittenValue, site: Site): Item[] | undefined => {
    if (!Array.isArray(value)) {
      const isOneItem = isMap(value) ? item.fields !== undefined : item.fields === undefined;
      const fix =
        isOneItem && value !== "" && isKnown(value) ? unsafeFix("Make it a list", set(site.ref, [value])) : undefined;
      return site.invalid("a list", kindOf(value), "Start each item with a dash.", { fix });
    }
    const copy: Item[] = [];
    value.forEach((entry, index) => readInto(copy, index, item, entry, site.inside(index)));
    return copy;
  };
  return { expected: "a list", item, read };
}

export function mapOf<Item>(item: Shape<Item>): Shape<Record<string, Item>> {
  const read = (value: WrittenValue, site: Site): Record<string, Item> | undefined => {
    const written = asMap(value, site);
    if (!written) return undefined;
    const copy = Object.create(null) as Record<string, Item>;
    for (const [key, entry] of Object.entries(written)) readInto(copy, key, item, entry, site.inside(key));
    return copy;
  };
  return { expected: "a map", read };
}

/** The fields of a map as Ray sees them, and where the map is written. */
type Section<F extends Fields> = { [Key in keyof F]?: ShapeType<F[Key]> } & { ref: Ref };

/** Reports a field that the cluster's release doesn't have yet. */
function isTooNew(key: string, { added }: Shape<unknown>, site: Site, policy: KeyPolicy): boolean {
  const version = site.reader.ray.certain;
  if (!added || !version || !isAtMost(version, added.after)) return false;
  const effect = policy.rejectsOthers ? site.outcome : "The key is silently ignored";
  const message = `Ray ${version.toString()} does not support ${code(key)} yet. ${effect}. Remove the key, or use a newer Ray image.`;
  if (policy.rejectsOthers) site.versioned.reject("refused-key", { message });
  else site.warn("ignored-key", { message });
  return true;
}

export function section<F extends Fields>(fields: F, policy: KeyPolicy = {}): Shape<Section<F>> {
  const read = (value: WrittenValue, outer: Site): Section<F> | undefined => {
    const written = asMap(value, outer);
    if (!written) return undefined;
    const site = outer.with({ frame: { path: outer.path, fields, written, parent: outer.frame } });
    const copy = { ref: site.ref };
    for (const key of Object.keys(written))
      if (!Object.hasOwn(fields, key) && key !== Unknown.KEY) reportUnknownKey(key, site, policy);
    for (const [key, entry] of Object.entries(written)) {
      const shape = Object.hasOwn(fields, key) ? fields[key] : undefined;
      if (shape && isTooNew(key, shape, site.inside(key), policy)) hide(copy, key);
      else if (shape) readInto(copy, key, shape, entry, site.inside(key));
    }

    const { meant } = site.reader;
    for (const [key, shape] of Object.entries(fields)) {
      if (Object.hasOwn(written, key)) continue;
      const mayBeWritten = Unknown.KEY in written || (meant.size > 0 && meant.has(formatPath([...site.path, key])));
      if (shape.required && !mayBeWritten)
        site.reject("missing-field", {
          message: `${fieldName(site.path)} is missing the required field ${code(key)}. ${site.outcome}. Add the field.`,
          offending: key,
        });
      if (shape.required || mayBeWritten) hide(copy, key);
    }
    return copy as Section<F>;
  };
  return { expected: "a map", fields, read };
}

/** The same shape, where its problems have another effect or belong to another family of rules. */
export function within<Result>(shape: Shape<Result>, differences: Partial<Site>): Shape<Result> {
  return { ...shape, read: (value, site) => shape.read(value, site.with(differences)) };
}
