import type { KubeRay } from "../environment.js";

interface GateHistory {
  since: string;
  onByDefaultFrom?: string;
  removedIn?: string;
}

export const KUBERAY_GATES = {
  RayClusterStatusConditions: { since: "1.2", onByDefaultFrom: "1.3" },
  RayJobDeletionPolicy: { since: "1.3", onByDefaultFrom: "1.6" },
  RayMultiHostIndexing: { since: "1.5", onByDefaultFrom: "1.6" },
  RayServiceIncrementalUpgrade: { since: "1.5", onByDefaultFrom: "1.7" },
  RayCronJob: { since: "1.6" },
  AsyncJobInfoQuery: { since: "1.6", removedIn: "1.7" },
  RayClusterNetworkPolicy: { since: "1.7" },
  RayClusterMTLS: { since: "1.7" },
  RayClusterHistoryServer: { since: "1.7" },
  SidecarSubmitterRestart: { since: "1.7" },
  GCSFaultToleranceEmbeddedStorage: { since: "1.7" },
  KubernetesWAS: { since: "1.7" },
  GCSFaultToleranceActivePassiveHead: { since: "1.8" },
  NodeLabelDelivery: { since: "1.8" },
  RayNodeEventForwarder: { since: "1.8" },
  DefaultNumGPUsZero: { since: "1.8", onByDefaultFrom: "1.8" },
} satisfies Record<string, GateHistory>;

export type KubeRayGate = keyof typeof KUBERAY_GATES;

export function isGateEnabled(gate: KubeRayGate, { version, featureGates }: KubeRay): boolean {
  const { since, onByDefaultFrom, removedIn }: GateHistory = KUBERAY_GATES[gate];
  if (version.before(since) || (removedIn && version.atLeast(removedIn))) return false;
  return featureGates[gate] ?? (onByDefaultFrom !== undefined && version.atLeast(onByDefaultFrom));
}
