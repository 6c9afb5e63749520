// The probes that the operator adds to the Ray container.
import { type Group, rayContainerOf } from "../kuberay/views.js";
import { has } from "../kubernetes/unknown.js";
import { statedRayVersion } from "./image.js";
import { isRayIn, RAY_FACTS } from "./releases.js";

/** The operator adds each of these two that the container doesn't have. */
export function hasDefaultProbe({ spec }: Group, kinds = ["livenessProbe", "readinessProbe"]): boolean {
  const container = rayContainerOf(spec);
  return container !== undefined && kinds.some((kind) => !has(container, kind));
}

/** The operator's own readiness probe of a RayService's worker also checks the local Serve proxy. */
export function probesServeProxy(group: Group): boolean {
  return (
    group.cluster.resource.kind === "RayService" &&
    group.role === "worker" &&
    hasDefaultProbe(group, ["readinessProbe"])
  );
}

/**
 * From KubeRay 1.6, `rayVersion` selects one HTTP check of the agent instead of `wget` to the agent and the dashboard.
 * The probe that checks Serve stays a command.
 */
export function isProbedWithWget(group: Group): boolean {
  const usesEndpoint =
    group.cluster.kuberay.version.atLeast("1.6") && isRayIn(statedRayVersion(group.cluster), RAY_FACTS.healthEndpoint);
  return usesEndpoint ? probesServeProxy(group) : hasDefaultProbe(group);
}
