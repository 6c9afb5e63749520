import { testRule } from "../../support/harness.js";
import { OWN_PROBE, probing, proxy, service } from "../../support/serve-cases.js";

const located = (location, rest) =>
  proxy(`proxy_location: ${location}`, {
    line: `proxy_location: ${location}`,
    fixed: "proxy_location: EveryNode",
    ...rest,
  });

testRule("serve/no-proxy-for-traffic", {
  reports: {
    "workers with the default probe": located("HeadOnly", { message: "`workers` never become ready" }),
    "no proxy at all": located("Disabled"),
    "an excluded head": located("HeadOnly", {
      cluster: [...OWN_PROBE, "service", "excludeHeadPodFromServeSvc: true"],
      message: "No request",
    }),
  },
  quiet: {
    "workers with their own probe": located("HeadOnly", { cluster: OWN_PROBE }),
    "no workers": located("HeadOnly", { cluster: ["cluster", "workerGroupSpecs: (left out)"] }),
  },
});

testRule("serve/loopback-host", {
  reports: {
    localhost: proxy("http_options:\n  host: localhost", { line: "host: localhost", fixed: "host: 0.0.0.0" }),
  },
  quiet: {
    "a sidecar in front": proxy("http_options:\n  host: 127.0.0.1", {
      cluster: [
        "headPod",
        "containers:\n  - {name: ray, image: a}\n  - {name: front, image: b, ports: [{containerPort: 80}]}",
      ],
    }),
  },
});

testRule("serve/head-waits-for-serve", {
  reports: { "a readiness probe": service("", { cluster: probing("headContainer", 8000), line: "readinessProbe:" }) },
  quiet: { "a worker's": service("", { cluster: probing("workerContainer", 8000) }) },
});

testRule("serve/grpc-without-servicers", {
  reports: { "a port alone": proxy("grpc_options:\n  port: 9000", { line: "port: 9000" }) },
  quiet: { "what `serve build` writes": proxy("grpc_options:\n  port: 9000\n  grpc_servicer_functions: []") },
});

testRule("serve/incomplete-tls", {
  reports: { "a certificate alone": proxy("http_options:\n  ssl_certfile: /a.crt", { line: "ssl_certfile: /a.crt" }) },
  quiet: { both: proxy("http_options: {ssl_certfile: /a.crt, ssl_keyfile: /a.key}") },
});

const timeout = (seconds) => `http_options:\n  request_timeout_s: ${seconds}`;
const edited = (before, after, rest) => proxy(after, { before: proxy(before).text, ...rest });

testRule("serve/proxy-edit-ignored", {
  reports: { "a new timeout": edited(timeout(30), timeout(300), { line: "request_timeout_s: 300" }) },
  quiet: {
    "a default that is spelled out": edited("", "http_options: {port: 8000}"),
    "an edit that starts an incremental upgrade, whose gate is enabled": edited(timeout(30), timeout(300), {
      cluster: [
        "workerContainer",
        "env: [{name: A, value: b}]",
        "service",
        "upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}",
      ],
      config: { kuberay: { version: "1.6", featureGates: { RayServiceIncrementalUpgrade: true } } },
    }),
    "an edit that brings a new cluster": edited(timeout(30), timeout(300), {
      cluster: ["workerContainer", "env: [{name: A, value: b}]"],
    }),
  },
});
