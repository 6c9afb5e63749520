// Converts a value of the wrong shape to the value that was clearly meant.
import { isMap, isScalar, type Path, type Value } from "../../data/value.js";
import { parseGoDuration, repairGoDuration } from "../../model/formats/go-duration.js";
import { CLUSTER_LABEL } from "../../model/kuberay/metadata.js";
import type { Schema } from "../../model/kubernetes/schema/schema.js";

/** The one field that a scalar gives, where it replaces the whole map of that key or for an item of that list. */
const MAIN_FIELDS = new Map<unknown, string>([
  ["ports", "containerPort"],
  ["upgradeStrategy", "type"],
  ["clusterSelector", CLUSTER_LABEL],
]);
const PLAIN_WORD = /^[\w./=:,@+-]+$/;

function asList(value: Value, key: unknown, items: Schema | undefined): Value[] | undefined {
  if (typeof value === "string" && items?.type === "string") {
    // Only a line without quotes or shell syntax splits into words without changing its meaning.
    if (key !== "command" && key !== "args") return [value];
    const words = value.trim().split(/ +/);
    const isPlain = words.every((word) => PLAIN_WORD.test(word));
    return isPlain && !words.slice(1, -1).some((word) => /^-\w*c$/.test(word)) ? words : undefined;
  }
  if (typeof value === "string" && items?.fields?.size === 1 && items.fields.has("name")) return [{ name: value }];
  if (!isMap(value) || !items?.fields) return undefined;
  const entries = Object.entries(value);
  if (entries.every(([name]) => items.fields?.has(name))) return entries.length > 0 ? [value] : [];
  const variables = entries.flatMap(([name, item]) =>
    isScalar(item) && item !== null ? [{ name, value: String(item) }] : [],
  );
  return key === "env" && variables.length === entries.length ? variables : undefined;
}

function scalarAsMap(value: string | number, key: unknown, { fields, values }: Schema): Value | undefined {
  const [, name, assigned = ""] = (key === "env" && /^(\w+)=(.*)$/.exec(String(value))) || [];
  if (name) return { name, value: assigned };
  const main = fields?.size === 1 && fields.has("name") ? "name" : MAIN_FIELDS.get(key);
  const type = main && (fields?.get(main) ?? values)?.type;
  return main && type === (typeof value === "string" ? "string" : "integer") && !String(value).includes("=")
    ? { [main]: value }
    : undefined;
}

function asMap(value: Value, key: unknown, schema: Schema): Value | undefined {
  if (typeof value === "string" || typeof value === "number") return scalarAsMap(value, key, schema);
  if (!Array.isArray(value) || !value.every(isMap)) return undefined;
  const entries = value.flatMap((item) => Object.entries(item));
  const isPlain =
    new Set(entries.map(([name]) => name)).size === entries.length &&
    entries.every(([name]) => (schema.values ? name !== "name" && name !== "key" : schema.fields?.has(name)));
  return isPlain ? Object.fromEntries(entries) : undefined;
}

function asText(value: Value, key: unknown): string | undefined {
  if (key === "entrypointResources" && isMap(value))
    return Object.values(value).every(Number.isFinite) ? JSON.stringify(value) : undefined;
  if (key !== "entrypoint" || !Array.isArray(value)) return undefined;
  const words = value.filter((word) => typeof word === "string" && PLAIN_WORD.test(word)) as string[];
  return words.length > 0 && words.length === value.length ? words.join(" ") : undefined;
}

function asSeconds(value: Value, key: unknown): number | undefined {
  if (typeof value !== "string" || !String(key).includes("Seconds")) return undefined;
  const seconds = (parseGoDuration(repairGoDuration(value) ?? "") ?? NaN) / 1e9;
  return Number.isInteger(seconds) ? seconds : undefined;
}

/** Digits that give the group and others no more than the owner. 511 has that form, but is how tools print 0777. */
function isUsualOctalMode(digits: string): boolean {
  if (!/^[0-7]{3}$/.test(digits) || digits === "511") return false;
  const mode = parseInt(digits, 8);
  const owner = mode >> 6;
  return (owner | ((mode >> 3) & 7) | (mode & 7)) === owner;
}

/** A quoted file mode is read as `chmod` reads it, unless it only makes sense as a decimal number. */
export function fileModeOf(path: Path, value: Value): number | undefined {
  if (typeof value !== "string" || !["mode", "defaultMode"].includes(String(path.at(-1)))) return undefined;
  const [, prefix, digits] = /^(0o?)?(\d{1,3})$/.exec(value) ?? [];
  if (!digits) return undefined;
  if (prefix) return /[89]/.test(digits) ? undefined : parseInt(digits, 8);
  return parseInt(digits, isUsualOctalMode(digits) || /^[67][0-7]{2}$/.test(digits) ? 8 : 10);
}

export function convertedValue(path: Path, value: Value, schema: Schema): Value | undefined {
  const key = path.at(-1);
  switch (schema.type) {
    case "array":
      return asList(value, key, schema.items);
    case "object":
      return asMap(value, typeof key === "number" ? path.at(-2) : key, schema);
    case "string":
      return asText(value, key);
    case "integer":
      return asSeconds(value, key);
    default:
      return undefined;
  }
}
