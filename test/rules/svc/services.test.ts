import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const headService = (fields) => `headService:\n  spec:\n    ${fields}`;
const ports = (port, type = "ClusterIP") => headService(`type: ${type}\n    ports:\n      - ${port}`);
const annotated = (entry) => `headService:\n  metadata:\n    annotations:\n      ${entry}`;
const RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const head = (yaml) => ({ in: "head", yaml });
/** A case whose finding is on its last line. */
const last = (yaml, fixed = undefined, scope = "head") => ({
  in: scope,
  yaml,
  line: yaml.split("\n").at(-1).trim(),
  fixed,
});
const headPorts = (port) => `ports:\n  - {name: dashboard, containerPort: 8265}\n  - ${port}`;
const serving = (port) => `serveService:\n  spec:\n    ports:\n      - ${port}`;
const withoutServePort = (service) =>
  manifest("service", service, "headContainer", headPorts("{name: gcs, containerPort: 6379}"));

testRule("svc/invalid-type", {
  reports: {
    "the head's once, though two Services take it": {
      text: manifest("service", "serveService: {}", "head", "serviceType: Nodeport"),
      line: "serviceType: Nodeport",
      fixed: "serviceType: NodePort",
    },
    "the serve Service's": {
      ...last("serveService:\n  spec:\n    type: Ingress", undefined, "service"),
      message: "serve Service",
    },
  },
  quiet: {
    "one that `headService` replaces": head(`serviceType: Nodeport\n${headService("type: NodePort")}`),
    "a job that selects a cluster": {
      text: manifest("job", "clusterSelector: {ray.io/cluster: a}", "head", "serviceType: Nodeport"),
    },
    "a template that an incremental upgrade ignores": {
      in: "service",
      kuberay: "1.7",
      yaml: "upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}\nserveService: {spec: {type: Ingress}}",
    },
  },
});

testRule("svc/field-needs-other-type", {
  reports: {
    "several fields once": {
      ...head(headService("loadBalancerClass: a\n    externalTrafficPolicy: Local")),
      line: "loadBalancerClass: a",
      message: "`externalTrafficPolicy`",
    },
    "source ranges in `headServiceAnnotations`": last(
      `headServiceAnnotations:\n  ${RANGES}: 10.0.0.0/8`,
      undefined,
      "cluster",
    ),

    "a headless load balancer": last(
      `serviceType: LoadBalancer\n${headService("sessionAffinity: None\n    clusterIP: None")}`,
      "",
    ),
    "source ranges on a node port": last(headService("type: NodePort\n    loadBalancerSourceRanges: [10.0.0.0/8]")),
    "an alias without a name": last("serviceType: ExternalName"),
  },
  quiet: {
    "the type that the head gives": head(`serviceType: NodePort\n${headService("externalTrafficPolicy: Local")}`),
    "external addresses": head(headService("externalIPs: [192.0.2.1]\n    externalTrafficPolicy: Local")),
  },
});

testRule("svc/invalid-setting", {
  reports: {
    "`clusterIPs` alone": last(headService("clusterIPs: [10.0.0.7]")),

    "`none`": last(headService("clusterIP: none"), "clusterIP: None"),
    "an address for a range": last(
      headService("type: LoadBalancer\n    loadBalancerSourceRanges:\n      - 192.0.2.1"),
      "- 192.0.2.1/32",
    ),
    "a loopback address": last(headService("externalIPs: [127.0.0.1]")),
  },
  quiet: { "a headless Service": head(headService("clusterIP: None")) },
});

testRule("svc/invalid-metadata", {
  reports: {
    "a finalizer": last("headService:\n  metadata:\n    finalizers: [keep]"),
    "source ranges without commas": last(
      `serviceType: LoadBalancer\n${annotated(`${RANGES}: 10.0.0.0/8 172.16.0.0/12`)}`,
    ),
    "two topology modes": last(
      annotated("service.kubernetes.io/topology-mode: Auto\n      service.kubernetes.io/topology-aware-hints: auto"),
    ),

    "a leading digit": last("headService:\n  metadata:\n    name: 7b-head"),
    "an annotation of the cluster's": last("headServiceAnnotations:\n  a/b/c: d", undefined, "cluster"),
  },
  quiet: {
    "source ranges": head(`serviceType: LoadBalancer\n${annotated(`${RANGES}: 10.0.0.0/8, 172.16.0.0/12`)}`),
    "an empty name": head('headService:\n  metadata:\n    name: ""'),
  },
});

const multiHost = (length, kuberay) => ({
  kuberay,
  text: manifest("RayJob", `metadata:\n  name: ${"n".repeat(length)}`, "worker", "numOfHosts: 2"),
});

testRule("svc/invalid-headless-name", {
  reports: { "a job's name of 27 characters": { ...multiHost(27, "1.3"), line: "numOfHosts: 2" } },
  quiet: { "one of 26": multiHost(26, "1.3"), "KubeRay 1.4": multiHost(47, "1.4") },
});

testRule("svc/duplicate-port", {
  reports: {
    "8080 without a name": last(
      headPorts("containerPort: 8080"),
      "- containerPort: 8080\nname: metrics",
      "headContainer",
    ),
    "8080 for something else": last(headPorts("{name: http, containerPort: 8080}"), undefined, "headContainer"),
    "one number on two protocols": last(
      headPorts("{name: ui, containerPort: 8265, protocol: UDP}"),
      undefined,
      "headContainer",
    ),
    "a default's name in `headService`": last(ports("{name: dashboard, port: 80}")),
    "a default's number in `headService`": last(ports("{name: ui, port: 8265}")),
    "the GCS port's old name on 1.2": { ...last(ports("{name: redis, port: 80}")), kuberay: "1.2" },
  },
  quiet: {
    "8080 beside a moved metrics port": {
      in: "headContainer",
      yaml: headPorts("{name: http, containerPort: 8080}\n  - {name: metrics, containerPort: 9001}"),
    },
    "8080 in a worker": { in: "workerContainer", yaml: headPorts("{name: http, containerPort: 8080}") },
    "unnamed ports that merge": {
      in: "headContainer",
      yaml: headPorts("{containerPort: 53}\n  - {containerPort: 53, protocol: UDP}"),
    },
    "a default's number on UDP": head(ports("{name: ui, port: 8265, protocol: UDP}")),
    "the GCS port's old name on 1.3": { ...head(ports("{name: redis, port: 80}")), kuberay: "1.3" },
    "a serve port that replaces the head's": { in: "service", yaml: serving("{name: serve, port: 8000}") },
  },
});

const QUOTED = '{name: serve, port: 80, targetPort: "8000"}';

testRule("svc/invalid-port", {
  reports: {
    "no name": last(ports("{port: 9090}")),
    "a quoted target": {
      ...last(serving(QUOTED), "- {name: serve, port: 80, targetPort: 8000}", "service"),
      kuberay: "1.6",
    },
  },
  quiet: {
    "a port that 1.5 replaces": { in: "service", yaml: serving(QUOTED), kuberay: "1.5" },
    "an only port without a name": { text: withoutServePort(serving("{port: 8000}")), kuberay: "1.6" },
  },
});

const nodePort = (number, type = "NodePort") => ports(`{name: a, port: 9090, nodePort: ${number}}`, type);
const inJob = (kuberay) => ({ kuberay, text: manifest("job", "", "head", nodePort(30090)) });

testRule("svc/invalid-node-port", {
  reports: {
    "a missing type once": {
      ...head(ports("{name: a, port: 1, nodePort: 30001}\n      - {name: b, port: 2, nodePort: 30002}")),
      line: "- {name: a, port: 1, nodePort: 30001}",
      fixed: "type: NodePort",
    },

    "a cluster-internal Service": last(nodePort(30090, "ClusterIP"), "type: NodePort"),
    "a number outside the usual range": { ...last(nodePort(8265)), severity: "warning" },
    "a job's two Services": { ...inJob("1.5"), line: "- {name: a, port: 9090, nodePort: 30090}", severity: "warning" },
  },
  quiet: { "a cluster's one Service": head(nodePort(30090)), "a job's one Service on 1.4": inJob("1.4") },
});

testRule("svc/no-serve-port", {
  reports: {
    "another name on 1.5": {
      text: withoutServePort(serving("{name: http, port: 8000}")),
      kuberay: "1.5",
      line: "ports:",
      fixed: "- {name: serve, port: 8000}",
    },
    "no port at all": {
      text: withoutServePort("serveService: {metadata: {name: a}}"),
      kuberay: "1.7",
      line: "serveService: {metadata: {name: a}}",
    },
  },
  quiet: {
    "another name on 1.6": { text: withoutServePort(serving("{name: http, port: 8000}")), kuberay: "1.6" },
    "the default ports": { in: "service", yaml: "serveService: {metadata: {name: a}}" },
  },
});
