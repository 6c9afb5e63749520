import type { Path } from "../data/value.js";
import { code } from "../data/words.js";
import { Evaluator } from "../model/formats/cel/evaluator.js";
import { type Policy, POLICY_VARIABLES } from "../model/policy.js";
import type { SettingsValues } from "./definition.js";
import { DROPPED_POLICY, layersOf, type SettingFault } from "./validate.js";

type Entry = NonNullable<SettingsValues["policies"]>[number];

/** A policy may loop over a whole resource, where a CRD's condition looks at a field. */
const FREE_STEPS = 200_000;

/** The valid policies of one file by their entries, and the faults of the others. */
export function compilePolicies(values: SettingsValues): { policies: Map<object, Policy>; faults: SettingFault[] } {
  const evaluator = new Evaluator(FREE_STEPS);
  const policies = new Map<object, Policy>();
  const faults: SettingFault[] = [];

  function add(entry: Entry, path: Path, ids: Set<string>): void {
    const { id, each = "resource", field, severity = "error" } = entry;
    const reject = (key: keyof Entry, problem: string): void =>
      void faults.push({
        rule: "settings/invalid-value",
        path: [...path, key],
        offending: `${id} ${entry[key] ?? ""}`,
        message: `The ${code(key)} of the policy ${code(id)} ${problem}. The policy is ignored until this is fixed.`,
      });
    if (ids.has(id)) return reject("id", "is used twice in this list");
    ids.add(id);
    const [when, require] = (["when", "require"] as const).map((key) => {
      const compiled = entry[key] === undefined ? undefined : evaluator.compile(entry[key], POLICY_VARIABLES);
      if (!compiled || "evaluate" in compiled) return compiled;
      reject(key, compiled.problem);
      return null;
    });
    const message = entry.message.trim().replace(/\s+/g, " ");
    if (require && when !== null) policies.set(entry, { id, each, when, require, field, message, severity });
  }

  for (const { values: own, prefix } of layersOf(values)) {
    const ids = new Set<string>();
    for (const [index, entry] of own.policies?.entries() ?? [])
      if (entry !== DROPPED_POLICY) add(entry, [...prefix, "policies", index], ids);
  }
  return { policies, faults };
}
