import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const PUBLIC = "serviceType: LoadBalancer";
const AWS = "service.beta.kubernetes.io/aws-load-balancer";
const beside = (...more) => ({ text: manifest("head", PUBLIC, ...more), line: PUBLIC });
const annotated = (entries) => beside("head", `headService: {metadata: {annotations: {${entries}}}}`);
const withSpec = (fields) => beside("head", `headService: {spec: {${fields}}}`);
const SERVE_ONLY = "ports: [{name: serve, containerPort: 8000}]";

testRule("svc/public-without-auth", {
  reports: {
    "the default ports": { ...beside(), message: "dashboard (port 8265) and client server (port 10001)" },
    "the type in the Service's template": {
      in: "head",
      yaml: "headService:\n  spec:\n    type: LoadBalancer",
      line: "type: LoadBalancer",
    },
    "token authentication as a remedy, where the operator has it": { ...beside(), message: "authOptions" },
    "no such remedy on an older one": { ...beside(), kuberay: "1.4", message: "or limit its source ranges." },
    "a range that holds everyone": withSpec("loadBalancerSourceRanges: [0.0.0.0/0]"),
    "an internal annotation that is off": annotated('service.beta.kubernetes.io/azure-load-balancer-internal: "false"'),
    "AWS's controller, told to face the internet": annotated(`${AWS}-type: external, ${AWS}-scheme: internet-facing`),
    "a port of the template that leads to the dashboard": {
      ...beside(
        "headContainer",
        SERVE_ONLY,
        "head",
        "headService: {spec: {ports: [{name: web, port: 80, targetPort: 8265}]}}",
      ),
      message: "dashboard (port 8265) without",
    },
    "only the client, where the dashboard is on loopback": {
      ...beside("head", "rayStartParams: {dashboard-host: 127.0.0.1}"),
      message: "Ray's client server (port 10001) without",
    },
  },
  quiet: {
    "token authentication": beside("cluster", "authOptions: {mode: token}"),
    "the same by a variable": beside("headContainer", "env: [{name: RAY_AUTH_MODE, value: token}]"),
    "source ranges": withSpec("loadBalancerSourceRanges: [203.0.113.0/24]"),
    "a private address": withSpec("loadBalancerIP: 10.2.3.4"),
    "another class": withSpec("loadBalancerClass: tailscale"),
    "GKE's internal annotation": annotated("networking.gke.io/load-balancer-type: Internal"),
    "AWS's controller by default": annotated(`${AWS}-type: external`),
    "an annotation among the shared ones": beside("cluster", `headServiceAnnotations: {${AWS}-internal: "true"}`),
    "an annotation with an unknown value": annotated(`${AWS}-scheme: "\${SCHEME}"`),
    "a Service with only Serve's port": beside("headContainer", SERVE_ONLY),
    "a public serve Service": { in: "service", yaml: "serveService: {spec: {type: LoadBalancer}}" },
    "a node port": { in: "head", yaml: "serviceType: NodePort" },
  },
});
