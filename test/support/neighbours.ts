import { stringify } from "yaml";
import { manifest } from "./manifests.js";

const API_VERSIONS = {
  LocalQueue: "kueue.x-k8s.io/v1beta2",
  ClusterQueue: "kueue.x-k8s.io/v1beta2",
  ResourceFlavor: "kueue.x-k8s.io/v1beta2",
  WorkloadPriorityClass: "kueue.x-k8s.io/v1beta2",
  Topology: "kueue.x-k8s.io/v1beta2",
  NodePool: "karpenter.sh/v1",
  NetworkPolicy: "networking.k8s.io/v1",
  Ingress: "networking.k8s.io/v1",
  HTTPRoute: "gateway.networking.k8s.io/v1",
  VirtualService: "networking.istio.io/v1",
  PeerAuthentication: "security.istio.io/v1",
  ExternalSecret: "external-secrets.io/v1",
  SealedSecret: "bitnami.com/v1alpha1",
  RuntimeClass: "node.k8s.io/v1",
};
const CLUSTER_WIDE = /^(?:Namespace|ClusterQueue|ResourceFlavor|WorkloadPriorityClass|Topology|NodePool|RuntimeClass)$/;

/** An object of the namespace `ml`, unless its `metadata` says otherwise. */
export function object(kind, name, { metadata, ...rest } = {}) {
  const own = { name, namespace: CLUSTER_WIDE.test(kind) ? undefined : "ml", ...metadata };
  return stringify({ apiVersion: API_VERSIONS[kind] ?? "v1", kind, metadata: own, ...rest });
}

export const joined = (...texts) => texts.join("---\n");

/** A sound manifest in the namespace `ml`, with more pairs of scope and YAML. It has a head and two workers of 2 CPUs. */
export const inMl = (kind, ...more) => manifest(kind, "metadata:\n  namespace: ml", ...more);

/** A case for `testRule` in which the objects share the resource's file, and so certainly apply. */
export const together = (ray, ...objects) => ({ files: { "ray.yaml": joined(ray, ...objects) } });

export const quota = (hard, spec) => object("ResourceQuota", "budget", { spec: { hard, ...spec } });
export const gpus = (count) => ["workerContainer", `resources:\n  limits:\n    nvidia.com/gpu: ${count}`];
export const queuedTo = (name, kind = "RayCluster") => [
  kind,
  `metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: ${name}`,
];
export const readsToken = (name, key = "token") => [
  "workerContainer",
  `env:\n  - name: TOKEN\n    valueFrom:\n      secretKeyRef:\n        name: ${name}\n        key: ${key}`,
];

/** @param flavors The quotas of each flavor, which cover CPU, memory and GPUs together. */
export function clusterQueue(name, flavors, spec = {}) {
  const resourcesOf = (own) =>
    Object.entries({ cpu: 100, memory: "1Ti", "nvidia.com/gpu": 8, ...own }).map(([resource, amount]) => ({
      name: resource,
      ...(typeof amount === "object" ? amount : { nominalQuota: amount }),
    }));
  const group = {
    coveredResources: ["cpu", "memory", "nvidia.com/gpu"],
    flavors: Object.entries(flavors).map(([flavor, own]) => ({ name: flavor, resources: resourcesOf(own) })),
  };
  return object("ClusterQueue", name, { spec: { namespaceSelector: {}, resourceGroups: [group], ...spec } });
}

export const localQueue = (name, to = "shared") => object("LocalQueue", name, { spec: { clusterQueue: to } });

export const SERVED = `from ray import serve

@serve.deployment
class Ranker:
    pass

entry = Ranker.bind()
`;

/** A service whose image is built from `app.py`. */
export const withCode = (code, config = "", importPath = "app:entry") => ({
  Dockerfile: "FROM rayproject/ray:2.56.0\nCOPY . /app\n",
  "app.py": code,
  "deploy/ray.yaml": inMl("RayService", "headPod", "volumes: (left out)")
    .replaceAll("rayproject/ray", "registry.example.com/app")
    .replace(
      "import_path: app:entry",
      `import_path: ${importPath}${config.replace(/^(?=.)/gm, "\n        ").replaceAll("\n\n", "\n")}`,
    ),
});
