// How many pods a worker group has.
import type { WorkerGroupSpec } from "./schema/cluster-spec.js";

/** The operator keeps `replicas` within its bounds, which may be negative themselves. */
export function clampedReplicas({ replicas, minReplicas, maxReplicas }: WorkerGroupSpec): number {
  return Math.min(Math.max(replicas, minReplicas), maxReplicas);
}

/** The replicas that the operator starts a group with. */
export function desiredReplicas(group: WorkerGroupSpec): number {
  const replicas = Math.max(0, clampedReplicas(group));
  return group.suspend ? 0 : replicas;
}

export const podsPerReplica = ({ numOfHosts = 1 }: WorkerGroupSpec): number => Math.max(1, numOfHosts);
