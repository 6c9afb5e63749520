// The fields that the chart computes, where the others are copied.
import { isMap, isScalar, type Path, put, Unknown, type Value, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import { goText, isSet, readBack } from "./go-text.js";
import type { Role } from "./keys.js";
import { keyName, type Rendering, valueFix } from "./rendering.js";

/** `ray start` reads these as whole numbers. */
const BYTE_COUNTS = new Set(["memory", "object-store-memory", "redis-max-memory"]);
const INERT_VARIABLE = { name: "ENV_NOT_EMPTY", value: "1" };

/** Writes a string field that the template prints without quotes. */
export function writeText(rendering: Rendering, field: Path, key: Path, read = rendering.printed(key)): void {
  rendering.write(field, key, read);
  if (typeof read !== "number" && typeof read !== "boolean") return;
  const written = rendering.get(key);
  const text = typeof written === "string" ? written : String(read);
  const isShortVersion = field.at(-1) === "rayVersion";
  const meant = isShortVersion ? `${text}.0` : JSON.stringify(text);
  const advice = isShortVersion ? "Use all three parts of the version" : "Add a second pair of quotes inside the first";
  // The number 2.1 may have been written as 2.10.
  const isCertain = typeof written === "string" && (!isShortVersion || /^\d+\.\d+$/.test(text));
  rendering.diagnostics.push({
    rule: "chart/quotes-dropped",
    key,
    message: `The chart prints ${keyName(key)} without quotes, so the API server gets the ${typeof read} ${code(read)} instead of a string and rejects the resource. ${advice}.`,
    fix: isCertain ? valueFix(advice, !isShortVersion, { op: "set", at: key, value: meant }) : undefined,
    breaks: { field, standIn: new Unknown(text) },
  });
}

export function writeStartParams(rendering: Rendering, field: Path, group: Path): void {
  const params: ValueMap = {};
  const sources = ["rayStartParams", "initArgs"].map((name) => [...group, name]);
  // Once either is set, the template goes through both.
  for (const source of sources.some((key) => isSet(rendering.get(key))) ? sources : []) {
    const given = rendering.get(source) ?? null;
    if (given === null) continue;
    if (given instanceof Unknown) params[Unknown.KEY] = given;
    else if (!isMap(given) && !Array.isArray(given))
      params[Unknown.KEY] = rendering.failOnType(source, "a map", "Write each option as `key: value`.");
    else
      for (const [name, value] of Object.entries<Value>(given)) {
        const key = [...source, name];
        const isWhole = typeof value === "number" && rendering.values.isAssigned(key);
        const text = value === null || value instanceof Unknown ? value : isWhole ? String(value) : goText(value);
        put(params, name, text);
        rendering.bind([...field, name], { key });
        if (!Number.isInteger(value) || typeof text !== "string" || !text.includes("e")) continue;
        rendering.diagnostics.push({
          rule: "chart/number-rewritten",
          severity: BYTE_COUNTS.has(name) ? "error" : "warning",
          key,
          message: `Helm prints this number as ${code(text)}, which ${code("ray start")} cannot parse as an integer. Quote it.`,
          fix: valueFix("Quote the number", true, { op: "quote", at: key }),
          breaks: { field: [...field, name], standIn: new Unknown(text) },
        });
      }
  }
  // Old CRDs require the field, and a guessed version must not cause a rejection.
  const isOmitted = !isSet(params) && rendering.version.atLeast("1.5") && !rendering.isVersionGuessed;
  rendering.write(field, [...group, "rayStartParams"], isOmitted ? undefined : params);
}

/** A group's own `image` replaces the top-level one whole. */
export function writeImage(rendering: Rendering, container: Path, group: Path): void {
  const own = [...group, "image"];
  const key = isSet(rendering.get(own)) ? own : ["image"];
  const field = [...container, "image"];
  const policyField = [...container, "imagePullPolicy"];
  const policyKey = [...key, "pullPolicy"];
  const policy = rendering.printed(policyKey);
  rendering.write(policyField, policyKey, policy);
  if (policy === null && key === own && !rendering.values.isWritten(policyKey)) {
    const shared = rendering.values.merged.image;
    const value = isMap(shared) && typeof shared.pullPolicy === "string" ? shared.pullPolicy : "IfNotPresent";
    rendering.nulls.push({ field: policyField, fix: [{ key: policyKey, value }] });
  }

  const parts = ["repository", "tag"];
  if (parts.some((part) => rendering.get([...key, part]) instanceof Unknown))
    return rendering.write(field, key, new Unknown(), { isImage: true });
  const [repository = "", tag = ""] = parts.map((part) => rendering.textOf([...key, part]));
  const image = readBack(`${repository}:${tag}`);
  const missing = tag === "" ? "tag" : repository === "" ? "repository" : undefined;
  rendering.write(field, key, image ?? (missing ? new Unknown() : rendering.failOnText(key)), { isImage: true });
  if (!missing) return;
  const shared = key === own && missing === "repository" ? rendering.get(["image", missing]) : undefined;
  const outcome =
    missing === "tag" ? "Helm cannot render the chart" : `the image is ${code(`:${tag}`)}, which no node can pull`;
  rendering.diagnostics.push({
    rule: "chart/partial-image",
    key,
    message: `${keyName(key)} has no ${code(missing)}, so ${outcome}. ${key === own ? "A group's `image` inherits nothing from the top-level `image`. Set `repository`, `tag` and `pullPolicy` in it." : `Set ${code(missing)}.`}`,
    fix:
      typeof shared === "string"
        ? valueFix("Repeat the top-level repository", false, { op: "set", at: [...key, missing], value: shared })
        : undefined,
    breaks: { field, standIn: new Unknown() },
  });
}

/** The variables of `common`, then the group's own. */
export function writeEnv(rendering: Rendering, field: Path, group: Path, role: Role): void {
  const { version } = rendering;
  const sharedKey = ["common", "containerEnv"];
  const ownKey = [...group, "containerEnv"];
  // Chart 1.1 prints one after the other, which is still YAML where they are no lists but are alike.
  const given = [sharedKey, ownKey].filter((key) => isSet(rendering.get(key)));
  const [first, second] = given.map((key) => rendering.get(key));
  if (version.before("1.2") && given[0]) {
    if (isMap(first) && isMap(second)) return rendering.write(field, ownKey, { ...first, ...second });
    if (second === undefined && (isMap(first) || isScalar(first))) return rendering.write(field, given[0], first);
  }
  const variablesAt = (key: Path): Value[] | Unknown => {
    const value = rendering.get(key);
    const mayBeUnset = version.before("1.2") || (key === ownKey && role === "additional" && version.atLeast("1.3"));
    if (Array.isArray(value) || value instanceof Unknown) return value;
    const state = value === undefined ? (rendering.values.isWritten(key) ? "empty" : "not set") : "not a list";
    if (isSet(value)) return rendering.failOnType(key, "a list", "Use a list of entries with `name` and `value`.");
    if (mayBeUnset) return [];
    const fix = valueFix(`Set ${keyName(key)} to \`[]\``, true, { op: "set", at: key, value: [] });
    return rendering.fail(key, `${keyName(key)} is ${state}`, "Set it to `[]`.", fix);
  };
  const env: Value[] = [];
  let offset = 0;
  for (const key of [sharedKey, ownKey]) {
    const value = variablesAt(key);
    offset = env.length;
    // An unknown list is represented by one unknown item.
    for (const [index, item] of (Array.isArray(value) ? value : [value]).entries()) {
      rendering.bind([...field, env.length], { key: [...key, index] });
      env.push(item);
    }
  }
  const isNull = env.length === 0 && version.before("1.2");
  rendering.write(field, ownKey, isNull ? null : env.length > 0 ? env : undefined, { offset });
  if (isNull) rendering.nulls.push({ field, fix: [{ key: sharedKey, value: [INERT_VARIABLE] }] });
}

export function writeLabels(rendering: Rendering, field: Path, key: Path, chartLabels: ValueMap): void {
  const given = rendering.get(key);
  let own: ValueMap = isMap(given) ? given : {};
  if (given instanceof Unknown) own = { [Unknown.KEY]: given };
  else if (isSet(given) && (isScalar(given) || Array.isArray(given)))
    rendering.failOnType(key, "a map", "Write each label as `key: value`.");
  const chartWins = rendering.version.before("1.4");
  for (const name of Object.keys(chartLabels))
    if (chartWins || !Object.hasOwn(own, name)) rendering.bind([...field, name], { key, isComposed: true });
  rendering.write(field, key, chartWins ? { ...own, ...chartLabels } : { ...chartLabels, ...own });
}
