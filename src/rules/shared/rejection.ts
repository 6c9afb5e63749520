// The operator checks a resource only once it is stored: the apply succeeds, and then nothing happens.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateOn, type KubeRayGate } from "../../model/kuberay/gates.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { known } from "../../model/kubernetes/unknown.js";
import { type Context, type Report, type RuleFix, set, unsafeFix } from "../rule.js";

export interface Rejection extends Pick<Report, "at" | "fix" | "also" | "offending" | "severity"> {
  /** The first release that refuses it. Left out where every release that has the field does. */
  since?: string;
  problem: string;
  /** What this release does instead of rejecting it, such as crashing. It replaces `since`. */
  outcome?: string;
  advice: string;
}

export function reject({ resource, report }: Context, { since, problem, outcome, advice, ...rest }: Rejection): void {
  const rejection = since
    ? `From KubeRay ${since} the operator refuses such a ${resource.kind}.`
    : `The apply succeeds, but the operator refuses the ${resource.kind}.`;
  report({
    ...rest,
    rejectedFrom: outcome ? undefined : since,
    message: `${problem} ${outcome ?? rejection} ${advice}`,
  });
}

/** For the checks of 1.3, which saw a job's cluster spec only once a RayCluster was made from it. */
export function firstClusterCheck(context: Context): string {
  return known(() => isClusterBuilt(context)) ? "1.3" : "1.4";
}

export function gateAdvice(gate: KubeRayGate): string {
  return `Switch the gate on in the operator; if it is on already, set ${code(`${gate}: true`)} under \`kuberay.featureGates\` in the settings.`;
}

/** Reports a field whose gate is off. Where nothing tells of the operator, the gate's default is only a guess. */
export function requireGate(context: Context, gate: KubeRayGate, at: Ref, subject: string): void {
  if (isGateOn(gate, context.kuberay)) return;
  const { kuberay, resource, report } = context;
  const isStated = Object.hasOwn(kuberay.featureGates, gate);
  const state = isStated ? "switched off" : `off by default in KubeRay ${kuberay.version.minorOnly}`;
  report({
    at,
    severity: !isStated && (kuberay.assumed || kuberay.newerThanKnown) ? "warning" : "error",
    message: `${subject} needs the feature gate ${code(gate)}, which is ${state}. Without it the operator refuses the ${resource.kind}. ${gateAdvice(gate)}`,
  });
}

export function autoscalingFix(spec: ClusterSpec): RuleFix {
  return unsafeFix("Switch autoscaling on", set(at(spec, "enableInTreeAutoscaling"), true));
}
