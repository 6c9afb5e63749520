// Finds a container's variables and mounts as the operator's checks do, each with the field to report on.
import type { Change } from "../../data/change.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import type { EnvVar, VolumeMount } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, findKnown } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { remove } from "../rule.js";

export interface FoundEnv {
  entry: EnvVar;
  ref: Ref;
  /** Also removes `env` if nothing else is in it. */
  removal: Change<Ref>;
}

export function envIn(owner: { env?: EnvVar[] } | undefined, name: string): FoundEnv | undefined {
  const entry = findKnown(owner?.env, (candidate) => candidate.name === name);
  if (!owner || !entry) return undefined;
  return { entry, ref: at(entry, "name"), removal: remove(owner.env?.length === 1 ? at(owner, "env") : at(entry)) };
}

/** The operator reads only `env` of the head's first container, never `envFrom`. */
export function headEnv(spec: ClusterSpec, name: string): FoundEnv | undefined {
  return envIn(headContainerOf(spec), name);
}

/** Visits the mounts that have the same name or path as one that the operator adds. */
export function eachClashingMount(
  owner: { volumeMounts?: VolumeMount[] } | undefined,
  own: { name: string; mountPath: string },
  visit: (ref: Ref, problem: string) => void,
): void {
  each(owner?.volumeMounts, (mount) => {
    if (mount.name === own.name) visit(at(mount, "name"), `A mount is named ${code(own.name)}`);
    else if (mount.mountPath === own.mountPath) visit(at(mount, "mountPath"), `A mount is at ${code(own.mountPath)}`);
  });
}
