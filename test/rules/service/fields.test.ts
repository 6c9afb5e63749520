import { testRule } from "../../support/harness.js";
import { on } from "../cluster/specs.js";

const timeout = (value) => `ray.io/initializing-timeout: "${value}"`;
const withTimeout = (version, value) => ({
  ...on(version, "RayService", `metadata:\n  annotations:\n    ${timeout(value)}`),
  line: timeout(value),
});
const NAMED = ["head", "headService:\n  metadata:\n    name: head\n    labels: {team: search}"];
const servePort = (port) => `serveService:\n  spec:\n    type: NodePort\n    ports:\n      - {${port}}`;

testRule("service/head-service-named", {
  reports: {
    "a name": { ...on("1.3", "service", "", ...NAMED), line: "name: head", fixed: "" },
    "the coming rejection": {
      ...on("1.2", "service", "", ...NAMED),
      line: "name: head",
      fixed: "",
      severity: "warning",
    },
  },
  quiet: { "a job": on("1.7", "job", "", ...NAMED) },
});

testRule("service/invalid-initializing-timeout", {
  reports: {
    days: { ...withTimeout("1.5", "1d"), fixed: timeout("24h") },
    zero: { ...withTimeout("1.7", "0"), fixed: "" },
    "zero next to a placeholder key, which the fix keeps": {
      ...on("1.7", "RayService", `metadata:\n  annotations:\n    \${KEY}: a\n    ${timeout("0")}`),
      line: timeout("0"),
      fixed: "",
    },
    "a fraction of seconds": { ...withTimeout("1.4", "1.5"), severity: "warning" },
  },
  quiet: {
    seconds: withTimeout("1.7", "600"),
    "a duration": withTimeout("1.7", "1h30m"),
    nothing: withTimeout("1.7", ""),
  },
});

testRule("service/serve-service-ignored", {
  reports: {
    "another number up to 1.5": {
      ...on("1.5", "service", servePort("name: serve, port: 80")),
      line: "- {name: serve, port: 80}",
    },
    "a node port up to 1.5": {
      ...on("1.5", "service", servePort("port: 8000, nodePort: 30080")),
      line: "- {port: 8000, nodePort: 30080}",
      message: "30080",
    },
    "another name": { ...on("1.6", "service", servePort("name: http, port: 80")), line: "- {name: http, port: 80}" },
    "an incremental upgrade": {
      ...on("1.7", "service", "serveService: {}\nupgradeStrategy: {type: NewClusterWithIncrementalUpgrade}"),
      line: "serveService: {}",
    },
  },
  quiet: {
    "a port that is kept": on("1.6", "service", servePort("name: serve, port: 80")),
    "a port that is replaced by its like": on("1.5", "service", servePort("name: http, port: 8000")),
  },
});

testRule("service/unused-field", {
  reports: {
    "a threshold": {
      ...on("1.1", "service", "deploymentUnhealthySecondThreshold: 300"),
      line: "deploymentUnhealthySecondThreshold: 300",
      fixed: "",
    },
  },
});

testRule("service/no-cluster", {
  reports: {
    "a release whose schema allows it": { ...on("1.3", "service", "rayClusterConfig: (left out)"), line: "spec:" },
  },
  quiet: {
    "a release whose schema rejects it": on("1.4", "service", "rayClusterConfig: (left out)"),
    "a block under another name": on("1.3", "service", "rayClusterConfig: (left out)\ncluster: {rayVersion: 2.56.0}"),
  },
});

const EXCLUDED = "excludeHeadPodFromServeSvc: true";
const NO_WORKERS = ["cluster", "workerGroupSpecs: (left out)"];

testRule("service/no-pod-for-traffic", {
  reports: { "a head alone": { ...on("1.3", "service", EXCLUDED, ...NO_WORKERS), line: EXCLUDED, fixed: "" } },
  quiet: {
    "a head that answers": on("1.7", "service", "", ...NO_WORKERS),
    "a worker group": on("1.7", "service", EXCLUDED),
    "a misspelled list of groups": on("1.7", "service", EXCLUDED, ...NO_WORKERS, "cluster", "workerGroupSpec: []"),
  },
});
