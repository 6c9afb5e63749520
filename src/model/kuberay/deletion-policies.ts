import { at, type Ref } from "../../data/ref.js";
import { each, known } from "../kubernetes/unknown.js";
import type { JobSpec } from "./schema/job-spec.js";

export type DeletionPolicy = NonNullable<JobSpec["deletionPolicy"]>;

interface PolicyField {
  policy: DeletionPolicy;
  ref: Ref;
  field: "deletionPolicy" | "onSuccess" | "onFailure" | "deletionRules";
}

export const touchesCluster = (policy: DeletionPolicy): boolean =>
  policy === "DeleteCluster" || policy === "DeleteWorkers";

/** The known deletion policies of a job, in any of the three ways to write them. */
export function deletionPoliciesOf(job: JobSpec): PolicyField[] {
  const found: PolicyField[] = [];
  const add = (owner: { policy?: DeletionPolicy } | undefined, field: PolicyField["field"]): void => {
    if (owner?.policy) found.push({ policy: owner.policy, ref: at(owner, "policy"), field });
  };
  const policy = known(() => job.deletionPolicy);
  if (policy) found.push({ policy, ref: at(job, "deletionPolicy"), field: "deletionPolicy" });
  each(["onSuccess", "onFailure"] as const, (outcome) => add(job.deletionStrategy?.[outcome], outcome));
  known(() => each(job.deletionStrategy?.deletionRules, (rule) => add(rule, "deletionRules")));
  return found;
}
