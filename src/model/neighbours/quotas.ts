// What a ResourceQuota counts of a pod.
import type { BuiltPod } from "../kuberay/built-pods.js";
import type { NodeSelectorRequirement } from "../kubernetes/generated/kubernetes-types.js";
import { type Nanos, ONE } from "../kubernetes/quantity.js";
import { LimitRanges, type ResourceSide } from "./limit-ranges.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";
import { meets, requirementOf } from "./selectors.js";

/** One entry of a quota's `hard` that counts pods or their resources. */
export interface QuotaEntry {
  hard: Field;
  key: string;
  /** `pods`, or a container's resource. */
  resource: string;
  side: ResourceSide;
}

const STANDARD = /^(?:cpu|memory|ephemeral-storage)$/;

/** Of extended resources and huge pages, only requests are counted. */
export function quotaEntriesOf(quota: Neighbour): QuotaEntry[] {
  return fieldOf(quota, "spec", "hard").keys.flatMap((key): QuotaEntry[] => {
    const [, prefix, name = ""] = /^(?:(requests|limits)\.)?(.*)$/s.exec(key) ?? [];
    const entry = { hard: fieldOf(quota, "spec", "hard", key), key, resource: name };
    if (key === "pods" || key === "count/pods") return [{ ...entry, resource: "pods", side: "requests" }];
    if (prefix === "limits") return STANDARD.test(name) ? [{ ...entry, side: "limits" }] : [];
    const isCounted = STANDARD.test(name) || name.startsWith("hugepages-") || (prefix && name.includes("/"));
    return isCounted ? [{ ...entry, side: "requests" }] : [];
  });
}

/** A quota on these rejects a container that doesn't state them. */
export const mustBeStated = ({ resource }: QuotaEntry): boolean => resource === "cpu" || resource === "memory";

export function usageOf(pod: BuiltPod, { resource, side }: QuotaEntry, ranges: LimitRanges): Nanos {
  return resource === "pods" ? ONE : (ranges.totalOf(pod, side, resource) ?? 0n);
}

export const hasScopes = (quota: Neighbour): boolean => scopesOf(quota).length > 0;

function scopesOf(quota: Neighbour): NodeSelectorRequirement[] {
  return [
    ...fieldOf(quota, "spec", "scopes").texts.map((key) => ({ key, operator: "Exists" })),
    ...fieldOf(quota, "spec", "scopeSelector", "matchExpressions").items.map((item) => ({
      ...requirementOf(item),
      key: item.at("scopeName").text ?? "",
    })),
  ];
}

/** Whether a quota certainly counts a pod. */
export function isInScope(quota: Neighbour, pod: BuiltPod, ranges: LimitRanges): boolean {
  const isBestEffort = (): boolean =>
    ["cpu", "memory"].every((name) => !ranges.totalOf(pod, "requests", name) && !ranges.totalOf(pod, "limits", name));
  return scopesOf(quota).every((scope) => {
    const { key } = scope;
    if (key === "Terminating" || key === "NotTerminating")
      return (pod.spec.activeDeadlineSeconds !== undefined) === (key === "Terminating");
    if (key === "BestEffort" || key === "NotBestEffort") return isBestEffort() === (key === "BestEffort");
    // A pod without a priority class gets the cluster's default one, if there is any.
    return key === "PriorityClass" && !!pod.spec.priorityClassName && meets(scope, pod.spec.priorityClassName);
  });
}
