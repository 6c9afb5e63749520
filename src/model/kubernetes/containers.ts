import { at, type Ref } from "../../data/ref.js";
import type { Container, EnvVar, ResourceRequirements, VolumeMount } from "./generated/kubernetes-types.js";
import { amountOf } from "./quantity.js";
import { known } from "./unknown.js";

export function limitOf(container: Pick<Container, "resources">, name: string): number | undefined {
  return amountOf(container.resources?.limits?.[name]);
}

export function limitRef(container: Container, name: string): Ref {
  return at(container, "resources", "limits", name);
}

/** The API server rejects the pod, and another rule reports that. */
export function isAboveLimit(resources: ResourceRequirements | undefined, name: string): boolean {
  const amountIn = (side: "requests" | "limits"): number | undefined =>
    known(() => amountOf(resources?.[side]?.[name]));
  return (amountIn("requests") ?? 0) > (amountIn("limits") ?? Infinity);
}

export function envNamesOf(container: Container | undefined): Set<string> {
  return new Set(container?.env?.map(({ name }) => name));
}

/** Of several entries with one name, the last counts. */
export function envEntryOf(owner: Pick<Container, "env">, name: string): EnvVar | undefined {
  return owner.env?.findLast((entry) => entry.name === name);
}

export function mayHaveEnv(container: Container, name: string): boolean {
  return Boolean(container.envFrom?.length) || envNamesOf(container).has(name);
}

export function isWithin(path: string, directory: string): boolean {
  return `${path}/`.startsWith(directory.endsWith("/") ? directory : `${directory}/`);
}

/** The innermost mount that contains an absolute path. */
export function mountOf(container: Pick<Container, "volumeMounts"> | undefined, path: string): VolumeMount | undefined {
  const mounts = container?.volumeMounts?.filter(({ mountPath }) => isWithin(path, mountPath));
  return mounts?.sort((a, b) => b.mountPath.length - a.mountPath.length)[0];
}

export const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;
