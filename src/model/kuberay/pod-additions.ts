// What the operator adds to a pod template before Kubernetes sees it.
import type { Version } from "../formats/version.js";
import type { VolumeMount } from "../kubernetes/generated/kubernetes-types.js";
import { has } from "../kubernetes/unknown.js";
import type { ClusterSpec } from "./schema/cluster-spec.js";
import type { JobSpec } from "./schema/job-spec.js";
import { type Group, hasSelector, type Pod, rayContainerOf } from "./views.js";

/** Added to the Ray container and the head Service, unless the Ray container has a port of this name. */
export const METRICS_PORT = { name: "metrics", port: 8080 } as const;

/** The mount through which the Ray container shares its logs. */
export const LOGS = { name: "ray-logs", mountPath: "/tmp/ray" } as const;

export const TLS_MOUNT = { name: "ray-tls", mountPath: "/etc/ray/tls" } as const;
export const STORAGE_MOUNT = { name: "gcs-storage", mountPath: "/data/gcs" } as const;

export const SUBMITTER_CONTAINER = "ray-job-submitter";

type EmbeddedStorage = NonNullable<ClusterSpec["gcsFaultToleranceOptions"]>["storage"];

interface Addition {
  purpose: string;
  /** The setting that requests it. */
  cause?: { owner: object; key: string };
}

export function hasAutoscaler({ role, cluster }: Group): boolean {
  return role === "head" && cluster.spec.enableInTreeAutoscaling === true;
}

/** The operator's first write drops an empty mode, which then gets the default. */
export const submissionModeOf = (job: JobSpec): string => job.submissionMode || "K8sJobMode";

/** Whether a Kubernetes Job submits it. */
export const hasSubmitterJob = (job: JobSpec): boolean => submissionModeOf(job) === "K8sJobMode";

/** The container of this name that the operator adds to a group's pods, whether or not the template has one. */
export function addedContainer(
  name: string,
  group: Group,
  job: JobSpec | undefined,
  kuberay: Version,
): Addition | undefined {
  if (name === "autoscaler" && hasAutoscaler(group))
    return { purpose: "runs the autoscaler", cause: { owner: group.cluster.spec, key: "enableInTreeAutoscaling" } };
  if (name === "wait-gcs-ready" && group.role === "worker") return { purpose: "waits for the head" };
  if (name === SUBMITTER_CONTAINER && group.role === "head" && kuberay.atLeast("1.5"))
    return job?.submissionMode === "SidecarMode"
      ? { purpose: "submits the job", cause: { owner: job, key: "submissionMode" } }
      : undefined;
  return undefined;
}

/** The options of the GCS's own volume, which only count with the backend `rocksdb`. */
export function embeddedStorageOf({ gcsFaultToleranceOptions: options }: ClusterSpec): EmbeddedStorage {
  return options?.backend === "rocksdb" ? options.storage : undefined;
}

function hasNoMountAt(mounts: VolumeMount[] | undefined, path: string): boolean {
  return !mounts?.some(({ mountPath }) => mountPath === path);
}

function sharesLogs(group: Group): boolean {
  const { spec } = group.cluster;
  if (spec.historyServerOptions?.collectorOptions) return true;
  const mounters = [rayContainerOf(group.spec), spec.autoscalerOptions];
  return hasAutoscaler(group) && mounters.some((container) => hasNoMountAt(container?.volumeMounts, LOGS.mountPath));
}

const usesKubernetesToken = (spec: ClusterSpec | undefined): boolean => spec?.authOptions?.enableK8sTokenAuth === true;

/** Whether the operator adds a volume of this name, which any container of the pod may then mount. */
export function addsVolume(name: string, { group }: Pod, job: JobSpec | undefined, kuberay: Version): boolean {
  // The files don't show whether a selected cluster requires a token.
  if (!group)
    return (
      name === "ray-token" && kuberay.atLeast("1.6") && (hasSelector(job) || usesKubernetesToken(job?.rayClusterSpec))
    );
  const { spec } = group.cluster;
  switch (name) {
    case "shared-mem":
      return (
        hasNoMountAt(rayContainerOf(group.spec)?.volumeMounts, "/dev/shm") &&
        !(kuberay.atLeast("1.6") && has(group.spec.rayStartParams, "plasma-directory"))
      );
    case LOGS.name:
      return sharesLogs(group);
    case "ray-token":
      return usesKubernetesToken(spec);
    case TLS_MOUNT.name:
      return spec.tlsOptions?.enabled === true;
    case STORAGE_MOUNT.name:
      return group.role === "head" && spec.gcsFaultToleranceOptions?.backend === "rocksdb";
    default:
      return false;
  }
}

/**
 * Whether the operator removes a container's mounts that have no volume. KubeRay 1.1 does so for the Ray container and
 * the first init container. A worker's added init container copies the Ray container's mounts, and comes last.
 */
export function dropsDanglingMounts(container: object, { role, spec }: Pod, kuberay: Version): boolean {
  if (role === "submitter" || kuberay.atLeast("1.2")) return false;
  if (container === spec.containers[0]) return role === "head" || !spec.initContainers?.length;
  return container === spec.initContainers?.[0];
}
