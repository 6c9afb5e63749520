// The names that the operator derives from a resource's name.
import type { Version } from "../formats/version.js";
import type { ObjectMeta } from "../kubernetes/generated/kubernetes-types.js";
import { SUBDOMAIN } from "../kubernetes/syntaxes.js";
import { known } from "../kubernetes/unknown.js";
import type { RayKind } from "./schema/kinds.js";
import type { ResourceView } from "./views.js";

/** A placeholder for the five random characters of a generated name. */
export const RANDOM_SUFFIX = "xxxxx";
const LONGEST_GENERATED_PREFIX = 58;
const TRIMMED_LENGTH = 50;
export const LONGEST_CRON_NAME = 36;

/** The name in the cluster, with the random characters that the API server adds to a `generateName`. */
export function fullNameOf(metadata: ObjectMeta): string | undefined {
  return (
    metadata.name || (metadata.generateName && metadata.generateName.slice(0, LONGEST_GENERATED_PREFIX) + RANDOM_SUFFIX)
  );
}

/** What the operator allows from KubeRay 1.4. In 1.6 a cron job's name is only limited through its jobs'. */
export function maxNameLength(kind: RayKind, kuberay: Version): number {
  if (kind === "RayCronJob") return kuberay.atLeast("1.7") ? LONGEST_CRON_NAME : 41;
  return kind === "RayCluster" ? 53 : 47;
}

/** Keeps the end of a name, and replaces a leading digit or punctuation mark. */
export function trimmed(name: string): string {
  return name.slice(-TRIMMED_LENGTH).replace(/^[\d\p{P}]/u, "r");
}

export function clusterNameOf(kind: RayKind, name: string, kuberay: Version): string {
  if (kind === "RayCluster") return name;
  // From 1.7 a cron job's jobs end in the scheduled time, in minutes since 1970.
  const owner = kind === "RayCronJob" ? `${name}-${kuberay.atLeast("1.7") ? "29000000" : RANDOM_SUFFIX}` : name;
  return kuberay.atLeast("1.4") ? `${owner}-${RANDOM_SUFFIX}` : `${owner}-raycluster-${RANDOM_SUFFIX}`;
}

/** The name of the cluster that the operator builds, where the files show it and it is valid. */
export function builtClusterName({ resource: { kind, metadata }, kuberay }: ResourceView): string | undefined {
  const name = known(() => fullNameOf(metadata));
  return name && !SUBDOMAIN.fault(name) ? clusterNameOf(kind, name, kuberay.version) : undefined;
}

export function workerPodName(cluster: string, group: string, kuberay: Version): string {
  const prefix = kuberay.atLeast("1.2")
    ? `${`${cluster}-${group}`.slice(0, TRIMMED_LENGTH)}-worker-`
    : trimmed(`${cluster}-worker-${group}-`);
  return prefix.toLowerCase() + RANDOM_SUFFIX;
}

/** Whether the resource gets its own `<name>-head-svc`, in addition to its cluster's. */
export function hasStableHeadService({ resource: { kind }, kuberay }: ResourceView): boolean {
  return kind === "RayService" || (kind !== "RayCluster" && kuberay.version.atLeast("1.5"));
}

export function serviceNameOf(owner: string, role: "head" | "serve", kuberay: Version): string {
  const name = `${owner}-${role}-svc`;
  return kuberay.atLeast("1.4") ? name : trimmed(name);
}

/** The `ray-cluster` chart names its cluster so, and people often install that by hand. */
export const isNamedByChart = (name: string): boolean => name.endsWith("-kuberay");
