// The labels and annotations that the operator reads, sets and passes on.
import { atPath, type Ref } from "../../data/ref.js";
import { derived } from "../derived.js";
import type { ObjectMeta } from "../kubernetes/generated/kubernetes-types.js";
import { eachEntry, has, known } from "../kubernetes/unknown.js";
import type { ClusterSpec } from "./schema/cluster-spec.js";
import type { Group, ResourceView } from "./views.js";

export type TextMap = Readonly<Record<string, string>>;

export const CLUSTER_LABEL = "ray.io/cluster";
export const NODE_TYPE_LABEL = "ray.io/node-type";
export const GROUP_LABEL = "ray.io/group";
export const APP_NAME_LABEL = "app.kubernetes.io/name";
/** The operator finds its pods by these. From KubeRay 1.3 it replaces a template's values. */
export const RESERVED_LABELS = [CLUSTER_LABEL, NODE_TYPE_LABEL, GROUP_LABEL];
export const HEAD_GROUP_NAME = "headgroup";

export const FT_ENABLED = "ray.io/ft-enabled";
export const STORAGE_NAMESPACE = "ray.io/external-storage-namespace";
export const OVERWRITE_COMMAND = "ray.io/overwrite-container-cmd";
export const SERVE_SERVICE = "ray.io/enable-serve-service";
/** The annotations on a resource that go into the pods which are created for it. */
export const POD_SHAPING_ANNOTATIONS = [FT_ENABLED, STORAGE_NAMESPACE, OVERWRITE_COMMAND];

const MAX_ANNOTATION_BYTES = 256 * 1024;

export const labelRef = (key: string): Ref => atPath(["metadata", "labels", key]);
export const annotationRef = (key: string): Ref => atPath(["metadata", "annotations", key]);

export function labelOf(owner: { metadata?: ObjectMeta }, key: string): string | undefined {
  return owner.metadata?.labels?.[key];
}

export function annotationOf(owner: { metadata?: ObjectMeta }, key: string): string | undefined {
  return owner.metadata?.annotations?.[key];
}

export function exceedsSizeLimit(annotations: TextMap): boolean {
  let bytes = 0;
  eachEntry(annotations, (key, value) => (bytes += Buffer.byteLength(key + value)));
  return bytes > MAX_ANNOTATION_BYTES;
}

/** The labels that reach the resource's cluster. A RayCronJob passes on none. */
export function inheritedLabels({ resource }: ResourceView): TextMap | undefined {
  return resource.kind === "RayCronJob" ? undefined : resource.metadata.labels;
}

/** The same for an annotation. */
export function clusterAnnotation({ resource }: ResourceView, key: string): string | undefined {
  return resource.kind === "RayCronJob" ? undefined : annotationOf(resource, key);
}

export function isFaultTolerant(spec: ClusterSpec, view: ResourceView): boolean {
  return has(spec, "gcsFaultToleranceOptions") || clusterAnnotation(view, FT_ENABLED)?.toLowerCase() === "true";
}

/** The keys of all labels and annotations of the resource and its pods. Most resources have none for any scheduler. */
export const metadataKeysOf = derived(({ resource, cluster, job }: ResourceView): readonly string[] => {
  const keys: string[] = [];
  const add = (read: () => TextMap | undefined): void => {
    for (const key in known(read)) keys.push(key);
  };
  for (const { spec } of cluster?.groups ?? []) add(() => spec.labels);
  for (const section of ["labels", "annotations"] as const) {
    add(() => resource.metadata[section]);
    add(() => job?.submitterPodTemplate?.metadata?.[section]);
    for (const { spec } of cluster?.groups ?? []) add(() => spec.template.metadata?.[section]);
  }
  return keys;
});

/** The labels that reach a group's pods, the strongest first: from KubeRay 1.5 its own win over its template's. */
export const podLabelsOf = ({ spec }: Group): (TextMap | undefined)[] => [spec.labels, spec.template.metadata?.labels];
