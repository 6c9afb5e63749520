// The operator checks a resource only once it is stored: the apply succeeds, and then nothing happens.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isGateEnabled, type KubeRayGate } from "../../model/kuberay/gates.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { known } from "../../model/kubernetes/unknown.js";
import { type Context, type Report, type RuleFix, set, unsafeFix } from "../rule.js";

export interface Rejection extends Pick<Report, "at" | "fix" | "also" | "offending" | "severity"> {
  /** The first release that rejects it. Omitted where every release that has the field does. */
  since?: string;
  problem: string;
  /** What this release does instead of rejecting it, such as crashing. It replaces `since`. */
  outcome?: string;
  advice: string;
}

export function reject({ resource, report }: Context, { since, problem, outcome, advice, ...rest }: Rejection): void {
  const rejection = since
    ? `KubeRay ${since} and later reject this ${resource.kind}.`
    : `The apply succeeds, but the operator rejects the ${resource.kind}.`;
  report({
    ...rest,
    rejectedFrom: outcome ? undefined : since,
    message: `${problem} ${outcome ?? rejection} ${advice}`,
  });
}

/** For the checks of 1.3, which saw a job's cluster spec only once a RayCluster was created from it. */
export function firstClusterCheck(context: Context): string {
  return known(() => isClusterBuilt(context)) ? "1.3" : "1.4";
}

export function gateAdvice(gate: KubeRayGate): string {
  return `Enable the gate in the operator. If it is already enabled, set ${code(`${gate}: true`)} under \`kuberay.featureGates\` in the settings.`;
}

/** Reports a field whose gate is disabled. If nothing is known about the operator, the gate's default is only a guess. */
export function requireGate(context: Context, gate: KubeRayGate, at: Ref, subject: string): void {
  if (isGateEnabled(gate, context.kuberay)) return;
  const { kuberay, resource, report } = context;
  const isSet = Object.hasOwn(kuberay.featureGates, gate);
  const state = isSet ? "disabled" : `disabled by default in KubeRay ${kuberay.version.minorOnly}`;
  report({
    at,
    severity: !isSet && (kuberay.assumed || kuberay.newerThanKnown) ? "warning" : "error",
    message: `${subject} requires the feature gate ${code(gate)}, which is ${state}. Without it, the operator rejects the ${resource.kind}. ${gateAdvice(gate)}`,
  });
}

export function autoscalingFix(spec: ClusterSpec): RuleFix {
  return unsafeFix("Enable autoscaling", set(at(spec, "enableInTreeAutoscaling"), true));
}
