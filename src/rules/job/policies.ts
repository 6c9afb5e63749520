import { at, type Ref } from "../../data/ref.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { each, known } from "../../model/kubernetes/unknown.js";

export type Policy = NonNullable<JobSpec["deletionPolicy"]>;

export interface StatedPolicy {
  policy: Policy;
  ref: Ref;
  isRule: boolean;
}

export const touchesCluster = (policy: Policy): boolean => policy === "DeleteCluster" || policy === "DeleteWorkers";

/** The known deletion policies of a job, in any of the three ways to write them. */
export function policiesOf(job: JobSpec): StatedPolicy[] {
  const found: StatedPolicy[] = [];
  const add = (holder: { policy?: Policy } | undefined, isRule: boolean): void => {
    if (holder?.policy) found.push({ policy: holder.policy, ref: at(holder, "policy"), isRule });
  };
  const policy = known(() => job.deletionPolicy);
  if (policy) found.push({ policy, ref: at(job, "deletionPolicy"), isRule: false });
  each(["onSuccess", "onFailure"] as const, (outcome) => add(job.deletionStrategy?.[outcome], false));
  each(
    known(() => job.deletionStrategy?.deletionRules),
    (rule) => add(rule, true),
  );
  return found;
}
