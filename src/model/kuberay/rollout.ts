// The operator tells whether a cluster's spec has changed by a hash, which omits some fields.
import type { KubeRay } from "../environment.js";
import type { Version } from "../formats/version.js";
import { type Difference, differences, isUnder } from "../kubernetes/differences.js";
import { isGateEnabled } from "./gates.js";
import type { ClusterSpec } from "./schema/cluster-spec.js";
import type { RayServiceSpec } from "./schema/service-spec.js";

export const INCREMENTAL = "NewClusterWithIncrementalUpgrade";
export const INCREMENTAL_GATE = "RayServiceIncrementalUpgrade";

/** Each field that is omitted, with the first release that omits it. */
const UNHASHED_SINCE = {
  "workerGroupSpecs.*.replicas": "1.1",
  "workerGroupSpecs.*.scaleStrategy": "1.1",
  "workerGroupSpecs.*.minReplicas": "1.2",
  "workerGroupSpecs.*.maxReplicas": "1.2",
  "headGroupSpec.template.spec.tolerations": "1.5.2",
  "headGroupSpec.template.spec.schedulingGates": "1.5.2",
  "workerGroupSpecs.*.template.spec.tolerations": "1.5.2",
  "workerGroupSpecs.*.template.spec.schedulingGates": "1.5.2",
  upgradeStrategy: "1.6",
};

/** For a difference between two cluster specs. */
export function changesHash({ path }: Difference, kuberay: Version): boolean {
  return !Object.entries(UNHASHED_SINCE).some(([field, since]) => kuberay.atLeast(since) && isUnder(path, field));
}

export function isIncremental({ upgradeStrategy }: RayServiceSpec, kuberay: KubeRay): boolean {
  return upgradeStrategy?.type === INCREMENTAL && isGateEnabled(INCREMENTAL_GATE, kuberay);
}

/** Whether the operator ignores every change that calls for a new cluster. */
export function neverUpgrades(spec: RayServiceSpec, kuberay: KubeRay): boolean {
  const type = spec.upgradeStrategy?.type;
  return type === "None" || (type === INCREMENTAL && kuberay.version.atLeast("1.5") && !isIncremental(spec, kuberay));
}

export interface Rollout {
  /** What the edit of the cluster's spec calls for. `in-place` copies the whole spec to the running cluster. */
  action: "nothing" | "in-place" | "new-cluster";
  /** The differences that the operator sees, and those that it doesn't. */
  seen: Difference[];
  unseen: Difference[];
}

function togglesSuspendInPlace(before: ClusterSpec, after: ClusterSpec, kuberay: Version): boolean {
  const isHandled =
    (kuberay.atLeast("1.5.2") && kuberay.before("1.6")) || (kuberay.atLeast("1.6.1") && kuberay.before("1.7"));
  return isHandled && (before.suspend ?? false) !== (after.suspend ?? false);
}

/** What a RayService's operator does with an edit, before `upgradeStrategy` is applied. */
export function rolloutOf(
  { rayClusterConfig: before }: RayServiceSpec,
  { rayClusterConfig: after }: RayServiceSpec,
  kuberay: Version,
): Rollout {
  const all = differences(before, after);
  const isSeen = (difference: Difference): boolean =>
    changesHash(difference, kuberay) && !(kuberay.atLeast("1.7") && difference.path[0] === "suspend");
  const [seen, unseen] = [all.filter(isSeen), all.filter((difference) => !isSeen(difference))];
  if (seen.length === 0) return { action: "nothing", seen, unseen };

  const isAppendedGroup = ({ path: [field, index, ...rest], type }: Difference): boolean =>
    field === "workerGroupSpecs" &&
    type === "added" &&
    rest.length === 0 &&
    Number(index) >= (before?.workerGroupSpecs?.length ?? 0);
  const isInPlace = seen.every(isAppendedGroup) || (before && after && togglesSuspendInPlace(before, after, kuberay));
  return { action: isInPlace ? "in-place" : "new-cluster", seen, unseen };
}
