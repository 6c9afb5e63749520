// Holds a release's values against its charts' `values.schema.json`. Helm never sees the file, as it would fetch what that refers to.
import { RE2JS } from "@bufbuild/re2";
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { startOf } from "../../data/place.js";
import {
  childOf,
  formatPath,
  isMap,
  leavesOf,
  mapValues,
  type Path,
  startsWith,
  type Value,
  valueAt,
} from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import type { ValuesLayer } from "../deployers.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { writerOf } from "../values/merge.js";
import type { Bundle } from "./bundle.js";
import { isDisabled } from "./dependencies.js";
import type { KnownValues } from "./unknowns.js";

const MAX_REPORTED = 20;
/** A part that is not read matches anything, which could make these fail. */
const NEEDS_WHOLE_SCHEMA = /\/(?:oneOf|not|if|then|else)(?:\/|$)/;
const IS_BRANCH = /\/(?:oneOf|anyOf)\/\d+\//;

/** Helm's patterns are RE2's, which also take linear time. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.test(text), toString: () => pattern };
  },
  { code: "RE2" },
);
const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  validateSchema: false,
  validateFormats: false,
  logger: false,
  inlineRefs: false,
  code: { regExp, optimize: false },
};

function withoutOutsideRefs(schema: Value, dropped: string[]): Value {
  if (Array.isArray(schema)) return schema.map((item) => withoutOutsideRefs(item, dropped));
  if (!isMap(schema)) return schema;
  const { $ref } = schema;
  if (typeof $ref === "string" && !$ref.startsWith("#")) {
    dropped.push($ref);
    return {};
  }
  // Generators repeat ids, which Helm allows and Ajv doesn't. `$async` and `nullable` are Ajv's own.
  const isDropped = ([key, item]: [string, Value]): boolean =>
    /^(?:\$id|id|\$schema|\$async|nullable)$/.test(key) && typeof item !== "object";
  return mapValues(Object.fromEntries(Object.entries(schema).filter((entry) => !isDropped(entry))), (item) =>
    withoutOutsideRefs(item, dropped),
  );
}

function errorsOf(schema: Value, values: Value): ErrorObject[] {
  const dropped: string[] = [];
  const isNewer = isMap(schema) && typeof schema.$schema === "string" && schema.$schema.includes("2020-12");
  const validate = new (isNewer ? Ajv2020 : Ajv)(OPTIONS).compile(withoutOutsideRefs(schema, dropped) as object);
  const errors = validate(values) ? [] : (validate.errors ?? []);
  const choices = errors.filter(({ keyword }) => keyword === "anyOf" || keyword === "oneOf");
  const isOneOfSeveral = (error: ErrorObject): boolean =>
    IS_BRANCH.test(error.schemaPath) ||
    choices.some(
      (choice) => !choices.includes(error) && `${error.instancePath}/`.startsWith(`${choice.instancePath}/`),
    );
  return errors.filter(
    (error) =>
      error.keyword !== "if" &&
      !isOneOfSeveral(error) &&
      !(dropped.length > 0 && NEEDS_WHOLE_SCHEMA.test(error.schemaPath)),
  );
}

function pathOf(pointer: string, values: Value): Path {
  const path: (string | number)[] = [];
  for (const part of pointer.split("/").slice(1)) {
    const key = part.replaceAll("~1", "/").replaceAll("~0", "~");
    path.push(Array.isArray(valueAt(values, path)) ? Number(key) : key);
  }
  return path;
}

/** The key that an error is about, and what the schema asks. Never the value, which may be a secret. */
function demandOf({ keyword, params, message = "" }: ErrorObject): { key?: string; demand: string } {
  const { missingProperty, additionalProperty, allowedValues, pattern } = params as Record<string, Value | undefined>;
  if (typeof missingProperty === "string") return { key: missingProperty, demand: "is required" };
  if (typeof additionalProperty === "string") return { key: additionalProperty, demand: "is not allowed" };
  if (Array.isArray(allowedValues))
    return {
      demand: `must be ${listed(
        allowedValues.slice(0, 10).map((own) => code(typeof own === "string" ? own : JSON.stringify(own))),
        "or",
      )}`,
    };
  if (typeof pattern === "string") return { demand: `must match ${code(pattern)}` };
  return { demand: keyword.endsWith("Of") ? "must have one of the allowed forms" : message.replace("NOT", "not") };
}

interface Release {
  bundle: Bundle;
  /** The release's own, without the charts' defaults. */
  layers: readonly ValuesLayer[];
  values: KnownValues;
  /** More values are to come. */
  isOpen: boolean;
}

async function against(
  tree: Tree,
  { path: file, scope }: Bundle["schemas"][number],
  release: Release,
): Promise<Loaded> {
  const { bundle, layers, values, isOpen } = release;
  const global = childOf(values.effective, "global");
  const scoped = valueAt(values.effective, scope) ?? {};
  const own = scope.length > 0 && global !== undefined && isMap(scoped) ? { global, ...scoped } : scoped;
  const text = await tree.text(file);
  let errors: ErrorObject[];
  try {
    errors = text === undefined ? [] : errorsOf(JSON.parse(text) as Value, own);
  } catch (error) {
    const place = startOf(file);
    if (!(error instanceof SyntaxError) || !error.message.includes("JSON"))
      return {
        ...nothingLoaded(),
        unchecked: [{ place, reason: "the values could not be held against this schema", isExpected: true }],
      };
    const message =
      "This schema is not valid JSON, so Helm refuses to install the chart. Check its commas, quotes and brackets.";
    return {
      ...nothingLoaded(),
      diagnostics: [{ rule: "helm/values-schema", place, subject: file, offending: text, message }],
    };
  }

  const uncertain = [...values.blanks, ...values.alternatives.map(({ path }) => path)];
  const diagnostics = errors.flatMap((error): SourceDiagnostic[] => {
    const { key, demand } = demandOf(error);
    const path = [...scope, ...pathOf(error.instancePath, own), ...(key === undefined ? [] : [key])];
    const value = valueAt(values.effective, path);
    const isUncertain = error.keyword !== "additionalProperties" && uncertain.some((other) => startsWith(other, path));
    if (
      isUncertain ||
      (path[scope.length] === "global" && scope.length > 0) ||
      (isOpen && (value === undefined || leavesOf(value).every(({ leaf }) => leaf === null)))
    )
      return [];
    const writer = writerOf(value === undefined && layers.length > 0 ? layers : [...bundle.defaults, ...layers], path);
    const isDefault = !writer || !layers.includes(writer.layer);
    return [
      {
        rule: "helm/values-schema",
        severity: isOpen && isDefault ? "warning" : undefined,
        place: writer?.layer.origin.locate(path).place ?? startOf(file),
        subject: formatPath(path),
        offending: `${error.keyword} ${JSON.stringify(value)}`,
        message: `${path.length > 0 ? code(formatPath(path)) : "The values"} ${demand}, says the chart's \`values.schema.json\`. Helm refuses to install the chart with these values.`,
        related: [{ ...startOf(file), message: "The schema" }],
      },
    ];
  });
  return { ...nothingLoaded(), diagnostics: diagnostics.slice(0, MAX_REPORTED) };
}

export async function checkValuesSchemas(tree: Tree, release: Release): Promise<Loaded[]> {
  const { effective } = release.values;
  const inUse = release.bundle.schemas.filter(({ declared, scope }) => {
    const parent = valueAt(effective, scope.slice(0, -1));
    return !declared || !isMap(parent) || !isDisabled(declared, parent);
  });
  return Promise.all(inUse.map((schema) => against(tree, schema, release)));
}
