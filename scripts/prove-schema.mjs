// Compares the built-in schema with KubeRay's CRDs, field by field. It prints what to change, and exits 1 on any difference.
// FOLDER is a clone of KubeRay, whose tags give each minor's newest patch. Or it holds `kuberay-MINOR.json` or
// `.json.gz` for each minor: a JSON list of that release's CRDs.
// RELEASE is one tag or branch of the clone, or `newest`. One that is not known is held against the newest that is.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { loadSource } from "./load-source.mjs";

const BOUNDS = ["format", "default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
const COMPARED = new Set([
  ...BOUNDS,
  ...["type", "properties", "additionalProperties", "required", "items", "enum", "pattern", "nullable", "anyOf"],
  ...["int-or-string", "list-type", "list-map-keys", "validations"].map((name) => `x-kubernetes-${name}`),
]);
/** They decide how an object is shown and merged, not whether it is accepted. */
const WITHOUT_EFFECT = new Set(["description", "x-kubernetes-map-type"]);
const INT_OR_STRING = [{ type: "integer" }, { type: "string" }];
/** Patterns are compared on every string of these, up to a length. */
const SAMPLES = { pattern: ["aZ0-_./,: ", 6], quantity: ["1.+-eEKkmiB", 5], suffixes: ["1inumkKMGTPEbg", 3] };
const MAX_SHOWN = 200;
const CRD_FOLDER = "ray-operator/config/crd/bases";

function fail(message) {
  console.error(message);
  process.exit(2);
}

function readCrds(file) {
  try {
    const bytes = fs.readFileSync(file);
    const crds = JSON.parse(file.endsWith(".gz") ? gunzipSync(bytes) : bytes);
    return Array.isArray(crds) ? crds : fail(`${file} must hold a JSON list of CRDs`);
  } catch (error) {
    return fail(`${file} cannot be read: ${error.message}`);
  }
}

const [folder, wanted] = process.argv.slice(2);
if (!folder || !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
  fail("Usage: node scripts/prove-schema.mjs FOLDER [RELEASE]");
const { builtInSchemas, Evaluator, parseQuantity, RAY_KINDS, RELEASES, Version } = await loadSource([
  "model/kuberay/schema/kinds",
  "model/releases",
  "model/formats/version",
  "model/kubernetes/quantity",
  "model/formats/cel/evaluator",
]);
const evaluator = new Evaluator();
function compile(rule) {
  const { evaluate } = evaluator.compile(rule, ["self"]);
  return evaluate && ((variables) => evaluate(variables).result);
}
const differences = [];
const counts = { schemas: 0, fields: 0, conditions: 0 };

function same(where, what, crd, model) {
  if (!isDeepStrictEqual(crd, model))
    differences.push(
      `${where}: ${what} is ${JSON.stringify(crd)} in the CRD and ${JSON.stringify(model)} in the model`,
    );
}

const sorted = (items) => items && [...items].sort();

function firstDisagreement([alphabet, length], a, b, prefix = "") {
  if (a(prefix) !== b(prefix)) return prefix;
  for (const character of prefix.length < length ? alphabet : "") {
    const found = firstDisagreement([alphabet, length], a, b, prefix + character);
    if (found !== undefined) return found;
  }
  return undefined;
}

const disagreements = new Map();

function comparePattern(where, { pattern }, model) {
  const isQuantity = model.type === "quantity";
  if (!pattern || !(isQuantity || model.pattern))
    return same(where, "the pattern", pattern, isQuantity ? "a quantity's" : model.pattern?.source);
  const key = `${pattern} ${model.pattern?.source}`;
  if (!disagreements.has(key)) {
    const theirs = new RegExp(pattern);
    // The quantity pattern lets a fractional exponent through, which the operator then cannot read.
    const accepts = (text) => theirs.test(text) && !(isQuantity && /[eE].*\./.test(text));
    const ours = (text) => (isQuantity ? parseQuantity(text) !== undefined : model.pattern.test(text));
    const samples = isQuantity ? [SAMPLES.quantity, SAMPLES.suffixes] : [SAMPLES.pattern];
    disagreements.set(
      key,
      samples.map((sample) => firstDisagreement(sample, accepts, ours)).find((text) => text !== undefined),
    );
  }
  const text = disagreements.get(key);
  if (text !== undefined) differences.push(`${where}: the patterns disagree on ${JSON.stringify(text)}`);
}

/** Conditions that ask only which fields are present, compared on every combination of the object's fields. */
function compareConditions(where, rules, { fields = new Map(), conditions = [] }) {
  if (rules.length === 0 && conditions.length === 0) return;
  const keys = [...fields.keys()];
  const unread = rules.filter((rule) => !compile(rule) || /\w/.test(rule.replace(/has\(self\.\w+\)/g, "")));
  for (const rule of unread) differences.push(`${where}: the model doesn't account for the condition ${rule}`);
  if (unread.length > 0) return;
  if (keys.length > 20) return differences.push(`${where}: too many fields to compare the conditions on`);
  const tests = rules.map(compile);
  for (let bits = 0; bits < 2 ** keys.length; bits++) {
    const value = Object.fromEntries(keys.filter((_key, index) => bits & (1 << index)).map((key) => [key, {}]));
    const [crd, model] = [
      tests.every((test) => test({ self: { value } })),
      conditions.every(({ isMet }) => isMet(value)),
    ];
    if (crd !== model) return same(where, `whether {${Object.keys(value)}} meets the conditions`, crd, model);
  }
}

function compareValidations(where, crd, model) {
  const rules = (crd["x-kubernetes-validations"] ?? []).map(({ rule }) => rule);
  counts.conditions += rules.length;
  const immutable = rules.find((rule) => rule === "self == oldSelf");
  const choice = crd.enum ? undefined : rules.find((rule) => /^self in \[[^\]]*\]$/.test(rule));
  same(where, "immutability", immutable !== undefined, model.immutable ?? false);
  const choices = crd.enum ?? choice?.split("'").filter((_part, index) => index % 2 === 1);
  same(where, "the list of choices", sorted(choices), sorted(model.enum));
  compareConditions(
    where,
    rules.filter((rule) => rule !== immutable && rule !== choice),
    model,
  );
}

/** A field's type, limits and first levels, which is enough to write it in the model's notation. */
function outline(crd, depth = 3) {
  const limits = [...BOUNDS, "enum", "pattern", "required"].filter((keyword) => keyword in crd);
  const fields = Object.entries(crd.properties ?? {}).map(([key, field]) =>
    depth > 0 ? `${key}: ${outline(field, depth - 1)}` : key,
  );
  const inner = crd.items ?? crd.additionalProperties;
  const type = fields.length > 0 ? `{${fields.join(", ")}}` : (crd.type ?? "int-or-string");
  const shown = limits.map((keyword) => `${keyword} ${JSON.stringify(crd[keyword])}`).join(", ");
  return `${type}${inner ? ` of ${outline(inner, depth)}` : ""}${shown && ` (${shown})`}`;
}

function compare(where, crd, model) {
  if (!crd && !model) return;
  if (!crd) return differences.push(`${where}: remove it from the model`);
  if (!model) return differences.push(`${where}: add it to the model, as ${outline(crd)}`);
  counts.fields++;
  for (const keyword of Object.keys(crd).filter((key) => !COMPARED.has(key) && !WITHOUT_EFFECT.has(key)))
    differences.push(`${where}: the model has no counterpart of ${keyword}`);
  const isIntOrString = crd["x-kubernetes-int-or-string"] === true;
  same(where, "the type", isIntOrString ? (crd.pattern ? "quantity" : "int-or-string") : crd.type, model.type);
  same(where, "anyOf", crd.anyOf, isIntOrString ? INT_OR_STRING : undefined);
  for (const keyword of BOUNDS) same(where, keyword, crd[keyword], model[keyword]);
  same(where, "nullable", crd.nullable ?? false, model.nullable ?? false);
  same(where, "required", sorted(crd.required ?? []), sorted(model.required ?? []));
  const listKeys = { map: crd["x-kubernetes-list-map-keys"], set: [] }[crd["x-kubernetes-list-type"]];
  same(where, "the list's key", sorted(listKeys), sorted(model.uniqueBy));
  comparePattern(where, crd, model);
  compareValidations(where, crd, model);
  for (const key of new Set([...Object.keys(crd.properties ?? {}), ...(model.fields?.keys() ?? [])]))
    compare(`${where}.${key}`, crd.properties?.[key], model.fields?.get(key));
  compare(`${where}[]`, crd.items, model.items);
  compare(`${where}{}`, crd.additionalProperties, model.values);
}

/** Beside `spec`, the API server decides: it reads `metadata` by its own type, and drops the `status` of what is applied. */
function compareResource(where, version, model) {
  if (!version || !model) return same(where, "being served", Boolean(version), Boolean(model));
  counts.schemas++;
  const { properties, type: _type, description: _description, ...rest } = version.schema.openAPIV3Schema;
  same(where, "what else the root demands", rest, {});
  same(where, "the root's fields", sorted(Object.keys(properties)), sorted(model.fields.keys()));
  same(where, "dropping `status`", Boolean(version.subresources?.status), model.fields.get("status").type === "any");
  compare(`${where} spec`, properties.spec, model.fields.get("spec"));
}

function git(...args) {
  const { status, stdout, stderr, error } = spawnSync("git", ["-C", folder, ...args], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  return status === 0
    ? stdout
    : fail(
        `${folder} has no \`kuberay-MINOR.json\`, and cannot be read as a clone: ${error?.message ?? stderr.trim()}`,
      );
}

function crdsAt(ref) {
  const names = git("ls-tree", "--name-only", `${ref}:${CRD_FOLDER}`).trim().split("\n");
  return names.map((name) => parse(git("show", `${ref}:${CRD_FOLDER}/${name}`)));
}

/** Each minor with the CRDs of its newest patch, oldest first. */
function releasesInClone() {
  const tags = git("tag", "--list", "--sort=version:refname").match(/^v\d+\.\d+\.\d+$/gm) ?? [];
  const supported = tags.filter((tag) => Version.of(tag).atLeast(RELEASES.kuberay.known[0]));
  return supported.map((tag) => [Version.of(tag).minorOnly, () => crdsAt(tag)]);
}

function releaseInFile(name) {
  const [, minor] = /^kuberay-(\d+\.\d+)\.json(?:\.gz)?$/.exec(name) ?? [];
  return minor ? [[minor, () => readCrds(path.join(folder, name))]] : [];
}

const minors = [...new Set(RELEASES.kuberay.known.map((release) => Version.of(release).minorOnly))];
const lists = fs.readdirSync(folder).flatMap(releaseInFile);
const found = new Map(lists.length > 0 ? lists : releasesInClone());

function chosen() {
  if (wanted === undefined) return [...found];
  if (wanted === "newest") return [...found].sort(([a], [b]) => Version.of(a).compare(Version.of(b))).slice(-1);
  return [[wanted, found.get(wanted) ?? (() => crdsAt(wanted))]];
}

const releases = chosen();
if (releases.length === 0) fail(`${folder} has no release of KubeRay`);
for (const minor of wanted === undefined ? minors.filter((one) => !found.has(one)) : [])
  console.log(`${minor}: not compared, since its CRDs are not in ${folder}`);
for (const [name, read] of releases) {
  const version = Version.parse(name);
  const isKnown = minors.includes(version?.minorOnly);
  if (version && !isKnown) differences.push(`${name}: add the release to src/model/releases.ts`);
  const crds = new Map(read().map(({ spec }) => [spec.names.kind, spec]));
  for (const kind of new Set([...Object.keys(RAY_KINDS), ...crds.keys()])) {
    const { group, versions = [] } = crds.get(kind) ?? {};
    const served = new Map(
      versions.filter((version) => version.served).map((version) => [`${group}/${version.name}`, version]),
    );
    for (const apiVersion of new Set(["ray.io/v1", "ray.io/v1alpha1", ...served.keys()]))
      compareResource(
        `${name} ${kind} ${apiVersion}`,
        served.get(apiVersion),
        builtInSchemas(isKnown ? version : Version.of(minors.at(-1)))(kind, apiVersion),
      );
  }
}

// A field of a pod or of a cluster differs once for each place that has one.
const distinct = new Map(
  differences.toReversed().map((text) => [text.replace(/^(\S+) .*(?=\.\w+\.\w+(?:\[\])?: )/, "$1"), text]),
);
for (const difference of [...distinct.values()].reverse().slice(0, MAX_SHOWN)) console.log(difference);
console.log(
  `${counts.schemas} schemas, ${counts.fields} fields and ${counts.conditions} conditions compared: ${differences.length} differences`,
);
process.exitCode = differences.length > 0 ? 1 : 0;
