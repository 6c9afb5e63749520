// The labels and annotations that the operator reads, sets and passes on.
import { at, type Ref } from "../../data/ref.js";
import type { Path } from "../../data/value.js";
import { derived } from "../derived.js";
import type { ObjectMeta, PodTemplateSpec } from "../kubernetes/generated/kubernetes-types.js";
import { eachEntry, has, known } from "../kubernetes/unknown.js";
import type { ClusterSpec } from "./schema/cluster-spec.js";
import type { RayResource } from "./schema/kinds.js";
import { JOB_TEMPLATE } from "./schema/template-form.js";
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

/** A RayCronJob's template in the form of KubeRay 1.8, whose metadata its jobs get. */
function nestedTemplateOf(resource: RayResource): { metadata?: ObjectMeta } | undefined {
  const template = known(() => (resource.kind === "RayCronJob" ? resource.spec.jobTemplate : undefined));
  return template && "spec" in template ? template : undefined;
}

/** Where labels and annotations for the operator and the schedulers go: in a job template, or else in the resource. */
export function workloadMetadata(resource: RayResource): ObjectMeta {
  const template = nestedTemplateOf(resource);
  return template ? (template.metadata ?? {}) : resource.metadata;
}

export function workloadMetadataPath(resource: RayResource): Path {
  return nestedTemplateOf(resource) ? [...JOB_TEMPLATE, "metadata"] : ["metadata"];
}

/** What a message calls the owner of that metadata. */
export function workloadName(resource: RayResource): string {
  return nestedTemplateOf(resource) ? "job template" : resource.kind;
}

/** Whether it is a RayCronJob in the form before KubeRay 1.8, which gives its jobs no labels or annotations. */
export function dropsMetadata(resource: RayResource): boolean {
  return resource.kind === "RayCronJob" && !nestedTemplateOf(resource);
}

/** In a `Ref`, stands for `workloadMetadata`, which need not exist. */
export const WORKLOAD_METADATA = {};

export const labelRef = (key: string): Ref => at(WORKLOAD_METADATA, "labels", key);
export const annotationRef = (key: string): Ref => at(WORKLOAD_METADATA, "annotations", key);

const metadataOf = (owner: RayResource | PodTemplateSpec): ObjectMeta | undefined =>
  "kind" in owner ? workloadMetadata(owner) : owner.metadata;

export function labelOf(owner: RayResource | PodTemplateSpec, key: string): string | undefined {
  return metadataOf(owner)?.labels?.[key];
}

export function annotationOf(owner: RayResource | PodTemplateSpec, key: string): string | undefined {
  return metadataOf(owner)?.annotations?.[key];
}

export function exceedsSizeLimit(annotations: TextMap): boolean {
  let bytes = 0;
  eachEntry(annotations, (key, value) => (bytes += Buffer.byteLength(key + value)));
  return bytes > MAX_ANNOTATION_BYTES;
}

/** The labels that reach the resource's cluster. */
export function inheritedLabels({ resource }: ResourceView): TextMap | undefined {
  return dropsMetadata(resource) ? undefined : workloadMetadata(resource).labels;
}

/** The same for an annotation. */
export function clusterAnnotation({ resource }: ResourceView, key: string): string | undefined {
  return dropsMetadata(resource) ? undefined : annotationOf(resource, key);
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
    add(() => workloadMetadata(resource)[section]);
    add(() => job?.submitterPodTemplate?.metadata?.[section]);
    for (const { spec } of cluster?.groups ?? []) add(() => spec.template.metadata?.[section]);
  }
  return keys;
});

/** The labels that reach a group's pods, the strongest first: from KubeRay 1.5 its own win over its template's. */
export const podLabelsOf = ({ spec }: Group): (TextMap | undefined)[] => [spec.labels, spec.template.metadata?.labels];
