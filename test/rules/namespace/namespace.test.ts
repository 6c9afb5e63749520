import { testRule } from "../../support/harness.js";
import { gpus, inMl, object, quota, together } from "../../support/neighbours.js";

const enforcing = (level, version) =>
  object("Namespace", "ml", {
    metadata: {
      labels: { "pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version },
    },
  });
const HOST_IPC = ["workerPod", "hostIPC: true"];
const probing = inMl("RayCluster", "headContainer", "startupProbe:\n  tcpSocket:\n    host: 10.0.0.1\n    port: 6379");

testRule("namespace/forbidden-by-pod-security", {
  reports: {
    "a capability of the autoscaler": {
      ...together(
        inMl(
          "RayCluster",
          "cluster",
          "enableInTreeAutoscaling: true\nautoscalerOptions:\n  securityContext:\n    capabilities:\n      add: [NET_RAW]",
        ),
        enforcing("baseline"),
      ),
      line: "add: [NET_RAW]",
    },
    "a group that starts at zero, as a warning": {
      ...together(inMl("RayCluster", ...HOST_IPC, "worker", "replicas: 0\nminReplicas: 0"), enforcing("baseline")),
      line: "hostIPC: true",
      severity: "warning",
    },
    "what only newer releases forbid, as a warning": {
      ...together(probing, enforcing("baseline")),
      line: "host: 10.0.0.1",
      severity: "warning",
    },
    "the same under that release's standard": {
      ...together(probing, enforcing("baseline", "v1.34")),
      line: "host: 10.0.0.1",
    },
  },
  quiet: {
    "a label that only warns": together(
      inMl("RayCluster", ...HOST_IPC),
      object("Namespace", "ml", { metadata: { labels: { "pod-security.kubernetes.io/warn": "baseline" } } }),
    ),
    "another namespace's label": together(
      inMl("RayCluster", ...HOST_IPC),
      enforcing("baseline").replace("name: ml", "name: web"),
    ),
    "a level that is a placeholder": together(inMl("RayCluster", ...HOST_IPC), enforcing("${LEVEL}")),
    "pods that MultiKueue runs elsewhere": together(
      inMl("RayCluster", ...HOST_IPC, "cluster", "managedBy: kueue.x-k8s.io/multikueue"),
      enforcing("baseline"),
    ),
  },
});

const limits = (name, ...items) => object("LimitRange", name, { spec: { limits: items } });
const UNLIMITED = inMl("RayCluster", "headContainer", "resources:\n  limits: (left out)\n  requests:\n    cpu: 3");

testRule("namespace/outside-limit-range", {
  reports: {
    "a request above the default limit": {
      ...together(UNLIMITED, limits("a", { type: "Container", default: { cpu: 1 } })),
      line: "cpu: 3",
      message: "sets a limit of 1 CPU where there is none",
    },
    "the init container that the operator adds, as a warning": {
      ...together(inMl("RayCluster"), limits("a", { type: "Container", min: { cpu: "250m" } })),
      line: "- groupName: workers",
      severity: "warning",
      message: "`wait-gcs-ready`",
    },
  },
  quiet: {
    "defaults of two LimitRanges that disagree": together(
      UNLIMITED,
      limits("a", { type: "Container", default: { cpu: 1 } }),
      limits("b", { type: "Container", default: { cpu: 4 } }),
    ),
    "a LimitRange of the wrong shape": together(
      inMl("RayCluster"),
      object("LimitRange", "a", { spec: { limits: { max: [1] } } }),
    ),
  },
});

testRule("namespace/over-quota", {
  reports: {
    "the numbers and both places": {
      files: { "ray.yaml": `${quota({ "requests.nvidia.com/gpu": 8 })}---\n${inMl("RayCluster", ...gpus(8))}` },
      line: "replicas: 2",
      message:
        "RayCluster `demo` needs 16 GPUs at its smallest, and ResourceQuota `budget` (`ray.yaml:8`) allows `requests.nvidia.com/gpu: 8`",
    },
    "an empty group of which no pod fits, as a warning": {
      ...together(
        inMl(
          "RayCluster",
          ...gpus(8),
          "worker",
          "replicas: 0\nminReplicas: 0",
          "cluster",
          "enableInTreeAutoscaling: true",
        ),
        quota({ "requests.nvidia.com/gpu": 4 }),
      ),
      line: "nvidia.com/gpu: 8",
      severity: "warning",
    },
    "a service's second load balancer": {
      ...together(inMl("RayService", "head", "serviceType: LoadBalancer"), quota({ "services.loadbalancers": 1 })),
      line: "serviceType: LoadBalancer",
      message: "the serve Service",
    },
  },
  quiet: {
    "an exact fit": together(inMl("RayCluster"), quota({ cpu: 6, pods: 3 })),
    "a suspended group": together(inMl("RayCluster", "worker", "suspend: true"), quota({ pods: 1 })),
    "a quota that is a placeholder": together(inMl("RayCluster"), quota({ pods: "${PODS}" })),
  },
});

const policy = (spec, name = "ray") => object("NetworkPolicy", name, { spec: { podSelector: {}, ...spec } });
const FROM_HERE = { from: [{ podSelector: {} }] };
const fromNamespace = (name) => ({
  from: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } }],
});
const operatorIn = (namespace) =>
  `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: kuberay, namespace: ${namespace}}\nspec:\n  chart:\n    spec: {chart: kuberay-operator, version: 1.7.0}\n`;

testRule("namespace/network-policy-blocks", {
  reports: {
    "workers that may not leave": {
      ...together(
        inMl("RayCluster"),
        policy({ policyTypes: ["Egress"], egress: [{ ports: [{ port: 53, protocol: "UDP" }] }] }),
      ),
      line: "name: demo",
      message: "the workers reach the head on port 6379",
    },
    "a port that the head doesn't use": {
      ...together(
        inMl("RayCluster", "head", 'rayStartParams:\n  port: "6380"'),
        policy({ ingress: [{ ...FROM_HERE, ports: [{ port: 6379 }] }] }),
      ),
      line: "name: demo",
      message: "port 6380",
    },
    "another namespace than the operator's": {
      ...together(inMl("RayJob"), policy({ ingress: [FROM_HERE, fromNamespace("ray")] }), operatorIn("kuberay-system")),
      line: "name: demo",
      message: "operator reach the dashboard",
    },
  },
  quiet: {
    "a cluster, whose dashboard the operator doesn't call": together(
      inMl("RayCluster"),
      policy({ ingress: [FROM_HERE] }),
    ),
    "a second policy that admits them": together(
      inMl("RayCluster"),
      policy({}),
      policy({ ingress: [FROM_HERE] }, "more"),
    ),
    "a range of ports": together(
      inMl("RayCluster"),
      policy({ ingress: [{ ports: [{ port: 1024, endPort: 65535 }] }] }),
    ),
    "a range of addresses": together(
      inMl("RayJob"),
      policy({ ingress: [{ from: [{ ipBlock: { cidr: "10.0.0.0/8" } }] }] }),
    ),
    "an operator in the same namespace": together(inMl("RayJob"), policy({ ingress: [FROM_HERE] }), operatorIn("ml")),
    "a policy for other pods": together(inMl("RayJob"), policy({ podSelector: { matchLabels: { app: "web" } } })),
  },
});

const INJECTED = object("Namespace", "ml", { metadata: { labels: { "istio-injection": "enabled" } } });
const peers = (mode, namespace) =>
  object("PeerAuthentication", "default", { metadata: { namespace }, spec: { mtls: { mode } } });

testRule("namespace/strict-mesh", {
  reports: {
    "the whole mesh's policy": {
      ...together(inMl("RayCluster"), INJECTED, peers("STRICT", "istio-system")),
      line: "- groupName: workers",
    },
  },
  quiet: {
    "a namespace that loosens it": together(
      inMl("RayCluster"),
      INJECTED,
      peers("STRICT", "istio-system"),
      peers("PERMISSIVE", "ml"),
    ),
    "pods without the sidecar": together(inMl("RayCluster"), peers("STRICT", "ml")),
    "fixed ports": together(
      inMl("RayCluster", "worker", 'rayStartParams:\n  node-manager-port: "6380"'),
      INJECTED,
      peers("STRICT", "ml"),
    ),
  },
});
