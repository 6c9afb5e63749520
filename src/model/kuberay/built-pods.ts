// The pods as the operator hands them to the API server, with the containers that it adds.
import { at, type Ref } from "../../data/ref.js";
import { derived } from "../derived.js";
import type {
  Container,
  PodSpec,
  PodTemplateSpec,
  ResourceRequirements,
} from "../kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../kubernetes/unknown.js";
import type { Labels } from "../neighbours/selectors.js";
import { MULTIKUEUE } from "../schedulers/kueue.js";
import { podCounts } from "./footprint.js";
import {
  APP_NAME_LABEL,
  CLUSTER_LABEL,
  GROUP_LABEL,
  HEAD_GROUP_NAME,
  NODE_TYPE_LABEL,
  podLabelsOf,
} from "./metadata.js";
import { addedContainer, hasAutoscaler, hasSubmitterJob, SUBMITTER_CONTAINER } from "./pod-additions.js";
import type { JobSpec } from "./schema/job-spec.js";
import type { Group, Pod, ResourceView } from "./views.js";

export interface PodPart extends Pick<Container, "name" | "resources" | "securityContext" | "restartPolicy"> {
  /** Undefined for one that the operator adds. */
  written?: Container;
  /** The container, or else the field that makes the operator add it. */
  ref: Ref;
  /** For an added one, the fields that set its resources and its security context, where there are any. */
  setBy?: { resources?: string; securityContext?: string };
  /** Its security context is a copy of the Ray container's. */
  isCopy?: true;
}

export interface BuiltPod {
  role: Pod["role"];
  group?: Group;
  /** Undefined for the operator's own submitter. */
  template?: PodTemplateSpec;
  spec: PodSpec;
  /** Where something that the pod lacks is reported. */
  ref: Ref;
  containers: PodPart[];
  initContainers: PodPart[];
}

type Parts = Pick<BuiltPod, "containers" | "initContainers">;

const sized = (requests: [string, string], limits = requests): ResourceRequirements => ({
  requests: { cpu: requests[0], memory: requests[1] },
  limits: { cpu: limits[0], memory: limits[1] },
});

const submitterAt = (ref: Ref): PodPart => ({
  name: SUBMITTER_CONTAINER,
  ref,
  resources: sized(["500m", "200Mi"], ["1", "1Gi"]),
});

/** The same, with the options that may replace its defaults. They are only read when they are asked for. */
function configured(
  part: PodPart,
  path: string,
  options: Pick<Container, "resources" | "securityContext"> | undefined,
): PodPart {
  return {
    name: part.name,
    ref: part.ref,
    setBy: { resources: `${path}.resources`, securityContext: `${path}.securityContext` },
    get resources() {
      return options?.resources ?? part.resources;
    },
    get securityContext() {
      return options?.securityContext;
    },
  };
}

function addedTo(group: Group, job: JobSpec | undefined, ray: Container | undefined): Parts {
  const { spec, kuberay } = group.cluster;
  const added: Parts = { containers: [], initContainers: [] };
  const copying = (name: string, ref: Ref, resources: ResourceRequirements): PodPart => ({
    name,
    ref,
    resources,
    isCopy: true,
    get securityContext() {
      return ray?.securityContext;
    },
  });
  if (hasAutoscaler(group)) {
    const part = { name: "autoscaler", ref: at(spec, "enableInTreeAutoscaling"), resources: sized(["500m", "512Mi"]) };
    added.containers.push(configured(part, "autoscalerOptions", spec.autoscalerOptions));
  }
  if (job && addedContainer(SUBMITTER_CONTAINER, group, job, kuberay.version))
    added.containers.push(submitterAt(at(job, "submissionMode")));
  const collector = spec.historyServerOptions?.collectorOptions;
  if (collector) {
    const part = { name: "collector", ref: at(collector), resources: sized(["50m", "64Mi"], ["200m", "256Mi"]) };
    added.containers.push(configured(part, "collectorOptions", collector));
  }
  if (spec.tlsOptions?.enabled)
    added.initContainers.push(copying("wait-for-tls-ip-san", at(spec, "tlsOptions"), sized(["50m", "64Mi"])));
  if (group.role === "worker")
    added.initContainers.push(copying("wait-gcs-ready", at(group.spec, "groupName"), sized(["200m", "256Mi"])));
  return added;
}

const asPart = (written: Container): PodPart => ({
  written,
  ref: at(written),
  get name() {
    return written.name;
  },
  get resources() {
    return written.resources;
  },
  get securityContext() {
    return written.securityContext;
  },
  get restartPolicy() {
    return written.restartPolicy;
  },
});

export function builtPodOf({ role, group, template, spec }: Pod, job: JobSpec | undefined): BuiltPod {
  const added = group && addedTo(group, job, spec.containers[0]);
  return {
    role,
    group,
    template,
    spec,
    ref: group?.role === "worker" ? at(group.spec, "groupName") : at(template, "spec"),
    containers: [...spec.containers.map(asPart), ...(added?.containers ?? [])],
    initContainers: [...(spec.initContainers ?? []).map(asPart), ...(added?.initContainers ?? [])],
  };
}

/** The pods that are known. None where MultiKueue runs them in another cluster. */
export const builtPodsOf = derived(({ pods, job, cluster, resource }: ResourceView): BuiltPod[] => {
  if (known(() => (job ?? cluster?.spec)?.managedBy) === MULTIKUEUE) return [];
  const built: BuiltPod[] = [];
  const isSubmitted = job !== undefined && known(() => hasSubmitterJob(job)) === true;
  each(pods, (pod) => {
    if (pod.group || isSubmitted) built.push(builtPodOf(pod, job));
  });
  if (isSubmitted && !has(job, "submitterPodTemplate")) {
    const ref = has(job, "entrypoint") ? at(job, "entrypoint") : at(resource, "kind");
    const setBy = { resources: "submitterPodTemplate", securityContext: "submitterPodTemplate" };
    const containers = [{ ...submitterAt(ref), setBy }];
    built.push({ role: "submitter", spec: { containers: [] }, ref, containers, initContainers: [] });
  }
  return built;
});

export const partsOf = ({ containers, initContainers }: Parts): PodPart[] => [...containers, ...initContainers];

/** How many of a pod there are, at the cluster's smallest and at its largest. */
export function countsOf({ group }: BuiltPod): [min: number, max: number] {
  return group?.role === "worker" ? podCounts(group.spec, group.cluster.spec) : [1, 1];
}

/** A pod's labels, with the operator's. A name that it makes up is unknown. */
export function builtLabelsOf(group: Group): Labels {
  const { resource } = group.cluster;
  return (key) => {
    if (key === NODE_TYPE_LABEL) return group.role;
    if (key === GROUP_LABEL) return group.role === "head" ? HEAD_GROUP_NAME : group.spec.groupName;
    if (key === CLUSTER_LABEL) return resource.kind === "RayCluster" ? resource.metadata.name : undefined;
    const own = podLabelsOf(group).find((labels) => has(labels, key))?.[key] ?? OPERATOR_LABELS.get(key);
    return own ?? (/^(?:[\w.-]+\.)?(?:ray\.io|x-k8s\.io)\//.test(key) ? undefined : null);
  };
}

const OPERATOR_LABELS = new Map([
  ["ray.io/is-ray-node", "yes"],
  [APP_NAME_LABEL, "kuberay"],
  ["app.kubernetes.io/created-by", "kuberay-operator"],
]);
