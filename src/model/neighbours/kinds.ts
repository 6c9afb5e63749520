// The other objects that decide whether a Ray resource can run, and how each kind is found.

interface KindFacts {
  group: string;
  isClusterWide?: true;
  /**
   * Which files are worth rendering: those with a `name` that the resource uses, those that go to its `namespace`, or
   * `all`, since repositories have few.
   */
  search: "name" | "namespace" | "all";
  /** It only matters to a resource whose text matches. */
  usedWith?: RegExp;
  /** It only matters if its own text matches. */
  containing?: RegExp;
}

/** The name of a Service that the operator builds, with that of its owner. */
export const RAY_SERVICE_NAME = /(?<![\w.-])([a-z\d][a-z\d.-]{0,62})-(head|serve)-svc\b/g;

const NAMES_RAY_PODS = /-(?:head|serve)-svc\b|ray\.io\/cluster\b/;
const route = (group: string): KindFacts => ({ group, search: "all", containing: NAMES_RAY_PODS });
const secret = (group: string): KindFacts => ({ group, search: "name", usedWith: /secret|configMap/i });
const KUEUE: KindFacts = { group: "kueue.x-k8s.io", search: "all", isClusterWide: true, usedWith: /kueue\.x-k8s\.io/ };
const RAY: KindFacts = { group: "ray.io", search: "name", usedWith: /clusterSelector/ };
const RBAC: KindFacts = { group: "rbac.authorization.k8s.io", search: "name", usedWith: /enableK8sTokenAuth/ };

const FACTS = {
  Namespace: { group: "", search: "namespace", isClusterWide: true },
  LimitRange: { group: "", search: "namespace" },
  ResourceQuota: { group: "", search: "namespace" },
  NetworkPolicy: { group: "networking.k8s.io", search: "namespace" },
  PeerAuthentication: { group: "security.istio.io", search: "all" },
  ServiceAccount: { group: "", search: "name", usedWith: /serviceAccount/ },
  ConfigMap: secret(""),
  Secret: secret(""),
  ExternalSecret: secret("external-secrets.io"),
  SealedSecret: secret("bitnami.com"),
  PersistentVolumeClaim: { group: "", search: "name", usedWith: /claimName/ },
  PriorityClass: { group: "scheduling.k8s.io", search: "all", isClusterWide: true, usedWith: /priority-?class/i },
  RuntimeClass: { group: "node.k8s.io", search: "all", isClusterWide: true, usedWith: /runtimeClassName/ },
  NodePool: { group: "karpenter.sh", search: "all", isClusterWide: true, usedWith: /nodeSelector/ },
  LocalQueue: { group: KUEUE.group, search: "all", usedWith: KUEUE.usedWith },
  ClusterQueue: KUEUE,
  ResourceFlavor: KUEUE,
  AdmissionCheck: KUEUE,
  Topology: KUEUE,
  WorkloadPriorityClass: { ...KUEUE, usedWith: /priority-?class/i },
  RayCluster: RAY,
  RayJob: RAY,
  RayService: RAY,
  Ingress: route("networking.k8s.io"),
  HTTPRoute: route("gateway.networking.k8s.io"),
  GRPCRoute: route("gateway.networking.k8s.io"),
  VirtualService: route("networking.istio.io"),
  Route: route("route.openshift.io"),
  Service: route(""),
  PodDisruptionBudget: route("policy"),
  RoleBinding: RBAC,
  ClusterRoleBinding: { ...RBAC, isClusterWide: true },
  ClusterRole: { ...RBAC, search: "all", isClusterWide: true, containing: /tokenreviews/ },
  Role: { ...RBAC, search: "all", containing: /tokenreviews/ },
} satisfies Record<string, KindFacts>;

export type ObjectKind = keyof typeof FACTS;

/** `Operator` stands for an install of KubeRay, and `KueueConfiguration` for the resources that Kueue is told not to count. */
export type NeighbourKind = ObjectKind | "Operator" | "KueueConfiguration";

export const OBJECT_KINDS: Readonly<Record<ObjectKind, KindFacts>> = FACTS;
export const RAY_OBJECT_KINDS = ["RayCluster", "RayJob", "RayService"] as const;
export const KUEUE_KINDS = ["LocalQueue", "ClusterQueue", "ResourceFlavor", "AdmissionCheck", "Topology"] as const;

export const isObjectKind = (kind: string): kind is ObjectKind => Object.hasOwn(FACTS, kind);
export const isClusterWide = (kind: NeighbourKind): boolean =>
  !isObjectKind(kind) || OBJECT_KINDS[kind].isClusterWide === true;
export const isSearchedByName = (kind: NeighbourKind): boolean =>
  isObjectKind(kind) && OBJECT_KINDS[kind].search === "name";
