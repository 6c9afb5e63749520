// The names that the operator makes from a resource's name.
import type { Version } from "../formats/version.js";
import type { RayKind } from "./schema/kinds.js";

/** Stands for the five random characters of a generated name. */
export const RANDOM_SUFFIX = "xxxxx";
const TRIMMED_LENGTH = 50;
export const LONGEST_CRON_NAME = 36;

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

export function serviceNameOf(owner: string, role: "head" | "serve", kuberay: Version): string {
  const name = `${owner}-${role}-svc`;
  return kuberay.atLeast("1.4") ? name : trimmed(name);
}
