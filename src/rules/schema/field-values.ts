import { nearest } from "../../data/nearest.js";
import { atPath } from "../../data/ref.js";
import { isMap, isScalar, type Path, type Value } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { repairQuantity } from "../../model/kubernetes/quantity.js";
import type { Schema } from "../../model/kubernetes/schema/schema.js";
import { quote, remove, type RuleFix, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { fieldName } from "../shared/field-name.js";
import { fixOfGuess } from "../shared/guess.js";
import { convertedValue, fileModeOf } from "./conversions.js";
import { adviceOnGroupResources } from "./unknown-fields.js";

const EXPECTED: Record<Schema["type"], string> = {
  object: "a map",
  array: "a list",
  string: "a string",
  integer: "a whole number",
  number: "a number",
  boolean: "`true` or `false`",
  "int-or-string": "a whole number or a string",
  quantity: "a whole number or a quoted quantity",
  any: "a value",
};

const NUMERALS: Partial<Record<Schema["type"], RegExp>> = {
  integer: /^-?(?:0|[1-9]\d{0,14})$/,
  number: /^-?\d{1,15}(?:\.\d{1,9})?$/,
};

/** Strings that contain YAML. */
const YAML_TEXTS = new Set<unknown>(["serveConfigV2", "runtimeEnvYAML"]);

/** Names the type only: the value may be a password. */
function describe(value: Value): string {
  if (value === null) return "empty";
  if (typeof value === "number") return Number.isInteger(value) ? "read as a number" : "read as a fraction";
  if (typeof value === "boolean") return "read as a boolean";
  return typeof value === "string" ? "a string" : Array.isArray(value) ? "a list" : "a map";
}

function choiceFor(value: Value, { enum: choices = [] }: Schema): string | undefined {
  const names = choices.map(String);
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  return names.find((name) => name === `v${value}`) ?? nearest(String(value), names);
}

const useFix = (path: Path, written: string, meant: string): RuleFix =>
  fixOfGuess(written, meant)(`Use ${code(meant)}`, set(atPath(path), meant));

/** `16 GiB` can only be `16Gi`, but `16GB` is as often meant for `16Gi` as for `16G`. */
const withoutExtras = (quantity: string): string => quantity.replaceAll(" ", "").replace(/iB$/i, "i");

function typeFix(path: Path, value: Value, schema: Schema): RuleFix | undefined {
  const at = atPath(path);
  const { type } = schema;
  if (value === null) return unsafeFix("Remove the empty item", remove(at));
  const choice = choiceFor(value, schema);
  if (choice && isScalar(value)) return useFix(path, String(value), choice);
  const mode = fileModeOf(path, value);
  if (mode !== undefined) return unsafeFix(`Use ${code(mode)}, which is octal ${mode.toString(8)}`, set(at, mode));
  if (isScalar(value) && (type === "string" || (type === "quantity" && typeof value === "number")))
    return safeFix("Quote the value", quote(at));
  if (isMap(value) && type === "string" && YAML_TEXTS.has(path.at(-1)))
    return safeFix("Add `|` after the key", quote(at));
  if (typeof value === "string" && NUMERALS[type]?.test(value))
    return safeFix("Remove the quotes", set(at, Number(value)));
  if (typeof value === "string" && type === "boolean" && /^(?:true|false|yes|no|on|off)$/i.test(value)) {
    const flag = /^(?:true|yes|on)$/i.test(value);
    return safeFix(`Use ${code(flag)}, without quotes`, set(at, flag));
  }
  const meant = convertedValue(path, value, schema);
  return meant === undefined ? undefined : unsafeFix(`Write it as ${EXPECTED[type]}`, set(at, meant));
}

/** Only for a value that clearly means "none" or "no limit". */
function rangeFix(path: Path, value: Value): RuleFix | undefined {
  const [at, key] = [atPath(path), path.at(-1)];
  if (key === "maxReplicas" && typeof value === "number" && value > 0) return unsafeFix("Remove the limit", remove(at));
  if (key === "preRunningDeadlineSeconds" && value === 0) return unsafeFix("Remove the deadline", remove(at));
  return value === "" && typeof key === "string" ? unsafeFix("Remove the empty field", remove(at)) : undefined;
}

export const schemaFieldValues: RuleTable = {
  title: "Types and values",
  references: ["apiextensions:pkg/apiserver/validation/validation.go"],
  rules: [
    {
      id: "schema/wrong-type",
      severity: "error",
      summary: "A value has the wrong type",
      explanation:
        "The API server rejects a value of the wrong type. kubectl reads YAML 1.1, so an unquoted `yes`, `on`, `N`, `1e3` or `0755` is a boolean or a number. Environment values, labels and `rayStartParams` must be strings, and a fractional quantity such as `cpu: 1.5` must be quoted in a Ray resource, although a plain Pod accepts it unquoted.",
      example: { in: "worker", bad: "rayStartParams:\n  num-cpus: 2", good: 'rayStartParams:\n  num-cpus: "2"' },
      fault(fault, context) {
        if (fault.type !== "wrong-type") return;
        const { path, value, schema } = fault;
        const parent = atPath(path.slice(0, -1));
        const advice = adviceOnGroupResources(parent.keys, context);
        if (advice) {
          const isFirst = Object.keys(context.written(parent) ?? {})[0] === path.at(-1);
          const message = `A group's \`resources\` must contain only Ray's own resource amounts, as strings. The API server rejects this value. ${advice.text}`;
          return isFirst ? context.report({ at: atPath(path), fix: advice.fix, message }) : undefined;
        }
        const fix = typeFix(path, value, schema);
        context.report({
          at: atPath(path),
          fix,
          message: `${fieldName(path)} must be ${EXPECTED[schema.type]}, but is ${describe(value)}. The API server rejects it.${fix ? ` ${fix.title}.` : ""}`,
        });
      },
    },
    {
      id: "schema/invalid-quantity",
      severity: "error",
      summary: "A value is not a Kubernetes quantity",
      explanation:
        "A quantity is a number with an optional suffix: `m`; `k`, `M`, `G`, `T` for powers of 1000; or `Ki`, `Mi`, `Gi`, `Ti` for powers of 1024. Case matters, and there is no `B`.",
      references: ["apimachinery:pkg/api/resource/quantity.go"],
      example: {
        in: "workerContainer",
        bad: "resources:\n  limits:\n    memory: 16GB",
        good: "resources:\n  limits:\n    memory: 16G",
      },
      fault(fault, { report, written }) {
        if (fault.type !== "invalid-quantity" || typeof fault.value !== "string") return;
        const at = atPath(fault.path);
        const request = fault.path.at(-2) === "limits" ? written(atPath(fault.path.with(-2, "requests"))) : undefined;
        const repaired = repairQuantity(fault.value, typeof request === "string" ? request : undefined);
        const advice = repaired ? `Use ${code(repaired)}.` : "Use a number with a suffix such as `m`, `G` or `Gi`.";
        const fix = repaired ? useFix(fault.path, withoutExtras(fault.value), repaired) : undefined;
        const message = `${code(fault.value)} is not a valid quantity, so the API server rejects it. ${advice}`;
        report({ at, fix, message });
      },
    },
    {
      id: "schema/invalid-choice",
      severity: "error",
      summary: "A value is not one of the field's allowed values",
      explanation: "The API server rejects a value that is not in the CRD's list for the field. Case matters.",
      example: {
        in: "cluster",
        bad: "enableInTreeAutoscaling: true\nautoscalerOptions:\n  upscalingMode: default",
        good: "enableInTreeAutoscaling: true\nautoscalerOptions:\n  upscalingMode: Default",
      },
      fault(fault, { report }) {
        if (fault.type !== "not-in-enum" || !isScalar(fault.value)) return;
        const { path, value, schema } = fault;
        const meant = choiceFor(value, schema);
        report({
          at: atPath(path),
          message: `${fieldName(path)} cannot be ${code(value)}, so the API server rejects it. Use ${meant ? code(meant) : listed((schema.enum ?? []).map(code), "or")}.`,
          fix: meant ? useFix(path, String(value), meant) : undefined,
        });
      },
    },
    {
      id: "schema/out-of-range",
      severity: "error",
      summary: "A value is outside the field's limits",
      explanation:
        "The API server enforces the CRD's minimums, lengths and patterns. A number too large for its 32-bit field may be stored, but the operator then fails to read the resource.",
      example: { in: "worker", bad: "maxReplicas: 4294967296", good: "maxReplicas: 100" },
      fault(fault, { report }) {
        if (fault.type === "out-of-range")
          report({
            at: atPath(fault.path),
            fix: rangeFix(fault.path, fault.value),
            message: `${fieldName(fault.path)} ${fault.requirement}. The cluster rejects the resource.`,
          });
      },
    },
  ],
};
