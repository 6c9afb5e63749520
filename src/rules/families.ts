import type { RuleComponent } from "./rule.js";

/** Each prefix of the rule ids: whose behaviour its rules state, and what they cover. */
export const FAMILIES: Record<string, [component: RuleComponent, covers: string]> = {
  source: ["ray-review", "Files that are invalid or cannot be checked, and inline ignores"],
  settings: ["ray-review", "The settings file"],
  schema: ["crd", "Kinds, fields, types and metadata, as the API server validates them"],
  names: ["kuberay", "Names of resources and worker groups"],
  labels: ["kuberay", "Labels that the operator depends on"],
  cluster: ["kuberay", "The cluster spec in any kind: groups, replicas, autoscaling, fault tolerance"],
  job: ["kuberay", "A RayJob's own fields"],
  cron: ["kuberay", "A RayCronJob's own fields"],
  service: ["kuberay", "A RayService's own fields and upgrades"],
  pod: ["kubernetes", "The Pods that the operator creates from the templates"],
  svc: ["kubernetes", "The Kubernetes Services that the operator creates"],
  kueue: ["kueue", "Resources that Kueue queues"],
  yunikorn: ["yunikorn", "YuniKorn's applications, queues and gangs"],
  scheduler: ["batch-scheduler", "KubeRay's integrations with batch schedulers, such as Volcano"],
  ray: ["ray", "`ray start`: the command, parameters, ports, probes and resources"],
  autoscaler: ["ray", "Ray's autoscaler"],
  submit: ["ray", "A job's entrypoint and submitter"],
  serve: ["ray", "The Ray Serve config in `serveConfigV2`"],
  env: ["ray", "Ray's `runtime_env` (a container's `env` is under `pod`)"],
  capacity: ["ray", "Whether Serve replicas and entrypoints fit on the cluster's nodes"],
  namespace: ["kubernetes", "Whether the namespace takes the pods: Pod Security, limits, quotas and network policies"],
  queue: ["kueue", "Whether the repository's Kueue queues ever admit the resource"],
  node: ["kubernetes", "Whether a node ever takes the pods: Karpenter's pools, RuntimeClasses and claims"],
  reference: ["kubernetes", "Objects that a resource names, and those that name it"],
  install: ["kuberay", "The install of KubeRay's operator"],
  code: ["ray", "The Python that a resource names"],
  edit: ["kuberay", "What a change does to an object that is already running"],
  chart: ["deployer", "Values of the `ray-cluster` Helm chart"],
  deploy: ["deployer", "Argo CD and Flux"],
  helm: ["deployer", "The repository's own Helm charts"],
  kustomize: ["deployer", "Kustomize overlays"],
};

export const prefixOf = (id: string): string => id.slice(0, id.indexOf("/"));
