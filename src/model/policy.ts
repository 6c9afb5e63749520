import { nearest } from "../data/nearest.js";
import type { Severity } from "../data/result.js";
import type { CelCondition } from "./formats/cel/evaluator.js";

export const POLICY_SUBJECTS = ["resource", "workerGroup", "pod", "container"] as const;
export const POLICY_VARIABLES = ["self", "object", "oldObject", "totals"];
export const POLICY_PREFIX = "policy/";

/** A team's own rule, with its expressions compiled. */
export interface Policy {
  id: string;
  each: (typeof POLICY_SUBJECTS)[number];
  when?: CelCondition;
  require: CelCondition;
  field?: string;
  message: string;
  severity: Severity;
}

/** Tells whether an id that is not among the known ones may name a policy of the owner's, which not every run can read. */
export function ownersPolicyTest(known: readonly string[]): (id: string) => boolean {
  const names = known.flatMap((id) => (id.startsWith(POLICY_PREFIX) ? id.slice(POLICY_PREFIX.length) : []));
  return (id) => id.startsWith(POLICY_PREFIX) && !nearest(id.slice(POLICY_PREFIX.length), names);
}
