import { nearest } from "../data/nearest.js";
import { familyOf } from "../data/rule-ids.js";
import { formatPath, isMap, isScalar, type Path, type Value, valueAt } from "../data/value.js";
import { code } from "../data/words.js";
import { KUBERAY_GATES } from "../model/kuberay/gates.js";
import { ownersPolicyTest } from "../model/policy.js";
import { keysAt, settingsDefinition, type SettingsValues } from "./definition.js";
import { DROPPED_GLOB } from "./settings.js";

export interface SettingFault {
  rule: "settings/unknown-key" | "settings/invalid-value" | "settings/unknown-name";
  path: Path;
  message: string;
  offending?: string;
  /** The key that was clearly meant. */
  meant?: string;
}

/** Gives a scalar as it is spelled. */
type Spelling = (path: Path) => string | undefined;

const didYouMean = (meant: string | undefined): string => (meant ? ` Did you mean ${code(meant)}?` : "");

/** Undoes what YAML does to `1.10` and `off`, and drops keys that are left empty. */
function normalised(value: Value, path: Path, spelling: Spelling): Value {
  if (typeof value === "number" && path.at(-1) === "version") return spelling(path) ?? String(value);
  if (value === false && path.at(-2) === "rules") return "off";
  if (typeof value === "boolean" && path.at(-3) === "policies" && /^(?:when|require)$/.test(String(path.at(-1))))
    return String(value);
  if (Array.isArray(value)) return value.map((item, index) => normalised(item, [...path, index], spelling));
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => (item ?? null) !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, normalised(item, [...path, key], spelling)]));
}

function unknownNamesIn(
  values: Omit<SettingsValues, "overrides">,
  prefix: Path,
  ruleIds: readonly string[],
): SettingFault[] {
  const check = (names: object | undefined, path: Path, known: readonly string[], noun: string): SettingFault[] => {
    const mayBeOwners = ownersPolicyTest(known);
    return Object.keys(names ?? {})
      .filter((name) => !known.includes(name) && !mayBeOwners(name))
      .map((name) => {
        const meant = nearest(name, known);
        return {
          rule: "settings/unknown-name",
          path: [...prefix, ...path, name],
          meant,
          message: `${code(name)} is not a ${noun} that this release of ray-review knows, so it has no effect.${didYouMean(meant)}`,
        };
      });
  };
  return [
    ...check(values.rules, ["rules"], ruleIds, "rule"),
    ...check(values.kuberay?.featureGates, ["kuberay", "featureGates"], Object.keys(KUBERAY_GATES), "KubeRay gate"),
  ];
}

function faultsOf(value: Value): SettingFault[] {
  return (settingsDefinition.safeParse(value).error?.issues ?? []).flatMap((issue): SettingFault[] => {
    const path = issue.path as Path;
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => {
        const meant = nearest(key, keysAt(path));
        return {
          rule: "settings/unknown-key",
          path: [...path, key],
          meant,
          message: `${code(formatPath([...path, key]))} is not a setting, so it has no effect.${didYouMean(meant)}`,
        };
      });
    }
    const given = valueAt(value, path);
    const subject = path.length > 0 ? code(formatPath(path)) : "The settings";
    const message =
      given === undefined
        ? `${subject} is required, so its entry is ignored. It must be ${issue.message}.`
        : `${subject} must be ${issue.message}${isScalar(given) ? `, not ${code(given)}` : ""}. The default is used until this is fixed.`;
    return [{ rule: "settings/invalid-value", path, message, offending: JSON.stringify(given) }];
  });
}

export const DROPPED_POLICY = { id: "none", require: "true", message: "none" };
/** A bad list item is blanked rather than removed, so that the paths of the others stay true. */
const BLANKS: Partial<Record<string, Value>> = {
  overrides: { files: [] },
  helm: { chart: "-", values: [] },
  policies: DROPPED_POLICY,
};

function drop(root: Value, path: Path, meant?: string): void {
  const [parent, key] = [valueAt(root, path.slice(0, -1)), path.at(-1) ?? ""];
  // By its defaults such a policy would apply to what it was not written for.
  const limitsPolicy = path.at(-3) === "policies" && ["each", "when"].includes(meant ?? String(key));
  if (Array.isArray(parent)) parent[Number(key)] = BLANKS[path.at(-2) ?? ""] ?? DROPPED_GLOB;
  else if (isMap(parent) && key in parent && !limitsPolicy && !Object.values(BLANKS).includes(parent))
    Reflect.deleteProperty(parent, key);
  else if (path.length > 1) drop(root, path.slice(0, -1));
}

/** Keeps every setting that is valid, and names the others. */
export function validateSettings(
  written: Value,
  spelling: Spelling = () => undefined,
): { values: SettingsValues; faults: SettingFault[] } {
  const value = normalised(written ?? {}, [], spelling);
  const faults = faultsOf(value);
  if (!isMap(value)) return { values: {}, faults };
  // Dropping a bad key that its entry requires makes the entry bad in turn.
  for (let left = faults; left.length > 0; left = faultsOf(value))
    for (const { path, meant } of left) drop(value, path, meant);
  return { values: value, faults };
}

/** Which rules exist is only known once the settings are read, since those may define some. */
export function unknownNames(values: SettingsValues, ruleIds: readonly string[]): SettingFault[] {
  const names = [...ruleIds, ...new Set(ruleIds.map(familyOf))];
  return layersOf(values).flatMap((layer) => unknownNamesIn(layer.values, layer.prefix, names));
}

/** A file's own keys, and then each of its overrides. */
export function layersOf(values: SettingsValues): { values: Omit<SettingsValues, "overrides">; prefix: Path }[] {
  const overrides = (values.overrides ?? []).map((own, index) => ({ values: own, prefix: ["overrides", index] }));
  return [{ values, prefix: [] }, ...overrides];
}
