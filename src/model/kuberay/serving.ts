import type { Context } from "../../rules/rule.js";
import { hasGate } from "../../rules/shared/refusal.js";
import type { ServiceSpec } from "./schema/service-spec.js";

export const INCREMENTAL = "NewClusterWithIncrementalUpgrade";
export const INCREMENTAL_GATE = "RayServiceIncrementalUpgrade";

export function isIncremental(service: ServiceSpec, context: Context): boolean {
  return service.upgradeStrategy?.type === INCREMENTAL && hasGate(INCREMENTAL_GATE, context);
}

/** Whether a port of the head goes into the Service for Serve traffic. */
export function isServePort(name: string | undefined, { kuberay }: Context): boolean {
  return name === "serve" || (name?.startsWith("serve-") === true && kuberay.version.atLeast("1.6"));
}
