// One view of the cluster, groups and pods in a resource, whatever its kind.
import type { View } from "../derived.js";
import type { Environment, KubeRay } from "../environment.js";
import type { Container, PodSpec, PodTemplateSpec } from "../kubernetes/generated/kubernetes-types.js";
import { each, known } from "../kubernetes/unknown.js";
import { annotationOf, dropsMetadata, OVERWRITE_COMMAND } from "./metadata.js";
import type { ClusterSpec, HeadGroupSpec, WorkerGroupSpec } from "./schema/cluster-spec.js";
import type { JobSpec } from "./schema/job-spec.js";
import type { RayResource } from "./schema/kinds.js";

/** A resource, with the cluster that it is applied to. */
export interface ResourceView extends Environment, View {
  resource: RayResource;
  /** The same object before the change. */
  before?: ResourceView;
  /** A RayJob's spec, or a RayCronJob's template. */
  job?: JobSpec;
  cluster?: Cluster;
  /** The templates that pods are created from. A job that selects an existing cluster creates none from its own. */
  pods: Pod[];
  containers: PodContainer[];
}

export interface Cluster {
  resource: RayResource;
  /** The operator that builds its pods. */
  kuberay: KubeRay;
  rayImages: Environment["rayImages"];
  spec: ClusterSpec;
  /** Undefined where `headGroupSpec` is unknown. */
  head?: HeadGroup;
  /** The groups that are known. Read `spec.workerGroupSpecs` to reason about all of them. */
  workers: WorkerGroup[];
  groups: Group[];
}

interface GroupOf<Role, Spec> extends View {
  role: Role;
  spec: Spec;
  cluster: Cluster;
}

type HeadGroup = GroupOf<"head", HeadGroupSpec>;
type WorkerGroup = GroupOf<"worker", WorkerGroupSpec>;
export type Group = HeadGroup | WorkerGroup;

export interface Pod extends View {
  role: "head" | "worker" | "submitter";
  /** Undefined for a job's submitter. */
  group?: Group;
  template: PodTemplateSpec;
  spec: PodSpec;
}

export interface PodContainer {
  /** `main` is the first of `containers`: the one that runs Ray, or submits the job. */
  role: "main" | "sidecar" | "init";
  spec: Container;
  pod: Pod;
}

export function jobOf(resource: RayResource): JobSpec | undefined {
  if (resource.kind !== "RayCronJob") return resource.kind === "RayJob" ? resource.spec : undefined;
  const template = resource.spec.jobTemplate;
  return "spec" in template ? template.spec : template;
}

export function clusterSpecOf(resource: RayResource): ClusterSpec | undefined {
  if (resource.kind === "RayCluster") return resource.spec;
  return resource.kind === "RayService" ? resource.spec.rayClusterConfig : jobOf(resource)?.rayClusterSpec;
}

export function hasSelector(job: JobSpec | undefined): boolean {
  return Object.keys(job?.clusterSelector ?? {}).length > 0;
}

/** Whether pods are created from the cluster spec: a job that selects an existing cluster ignores its own. */
export function isClusterBuilt({ job }: Pick<ResourceView, "job">): boolean {
  return !hasSelector(job);
}

export function rayContainerOf(group: HeadGroupSpec | WorkerGroupSpec): Container | undefined {
  return group.template.spec?.containers[0];
}

/** Whether the operator is told to leave the Ray container's command as it is. */
export function isOverwritten({ spec, cluster: { resource } }: Group): boolean {
  const owners = dropsMetadata(resource) ? [spec.template] : [spec.template, resource];
  return owners.some((owner) => annotationOf(owner, OVERWRITE_COMMAND)?.toLowerCase() === "true");
}

/** The containers that are known, and then the init containers. */
export function containersOf(pod: Pod): PodContainer[] {
  const all: PodContainer[] = [];
  known(() => each(pod.spec.containers, (spec, index) => all.push({ role: index ? "sidecar" : "main", spec, pod })));
  known(() => each(pod.spec.initContainers, (spec) => all.push({ role: "init", spec, pod })));
  return all;
}

function clusterView(resource: RayResource, spec: ClusterSpec, { kuberay, rayImages }: Environment): Cluster {
  const cluster: Cluster = { resource, kuberay, rayImages, spec, workers: [], groups: [] };
  cluster.head = known((): HeadGroup => ({ role: "head", spec: spec.headGroupSpec, cluster, derived: new Map() }));
  const specs = known(() => spec.workerGroupSpecs);
  each(specs, (group) => cluster.workers.push({ role: "worker", spec: group, cluster, derived: new Map() }));
  cluster.groups = cluster.head ? [cluster.head, ...cluster.workers] : [...cluster.workers];
  return cluster;
}

export function viewOf(resource: RayResource, environment: Environment, earlier?: RayResource): ResourceView {
  const job = known(() => jobOf(resource));
  const spec = known(() => clusterSpecOf(resource));
  const cluster = spec && clusterView(resource, spec, environment);
  const pods: Pod[] = [];
  const addPod = (role: Pod["role"], template: PodTemplateSpec | undefined, group?: Group): void => {
    if (template?.spec) pods.push({ role, group, template, spec: template.spec, derived: new Map() });
  };
  if (!known(() => hasSelector(job))) each(cluster?.groups, (group) => addPod(group.role, group.spec.template, group));
  known(() => addPod("submitter", job?.submitterPodTemplate));
  const [before, containers] = [earlier && viewOf(earlier, environment), pods.flatMap(containersOf)];
  return { resource, before, job, cluster, pods, containers, derived: new Map(), ...environment };
}
