import { testRule } from "../../support/harness.js";
import { on, ONLY_SELECTOR, SELECTOR } from "../cluster/specs.js";

const selecting = (label) => `rayClusterSpec: (left out)\nclusterSelector:\n  ${label}`;
const SHUTDOWN = `rayClusterSpec: (left out)\n${SELECTOR}`;

testRule("job/no-cluster", {
  reports: {
    "an empty selector": { ...on("1.1", "job", "rayClusterSpec: (left out)\nclusterSelector: {}"), line: "spec:" },
  },
  quiet: {
    "fields one level too deep": on(
      "1.7",
      "job",
      "rayClusterSpec: (left out)\nspec:\n  clusterSelector: {ray.io/cluster: shared}",
    ),
  },
});

testRule("job/selector-without-name", {
  reports: {
    "a near key": {
      ...on("1.1", "job", selecting("ray.io/cluster-name: shared")),
      line: "ray.io/cluster-name: shared",
      fixed: "ray.io/cluster: shared",
    },
    "a label": { ...on("1.7", "job", selecting("team: search")), line: "clusterSelector:" },
    "an empty name": { ...on("1.5", "job", selecting('ray.io/cluster: ""')), line: 'ray.io/cluster: ""' },
  },
  quiet: {
    "a label selector, which the schema rejects": on(
      "1.7",
      "job",
      "clusterSelector: {matchLabels: {ray.io/cluster: shared}}",
    ),
    "a placeholder": on("1.7", "job", selecting("ray.io/cluster: ${CLUSTER}")),
  },
});

testRule("job/needs-own-cluster", {
  reports: {
    suspending: { ...on("1.1", "job", `${ONLY_SELECTOR}suspend: true`), line: "suspend: true" },
    retries: { ...on("1.6", "job", `${ONLY_SELECTOR}backoffLimit: 1`), line: "backoffLimit: 1" },
    "retries on an older operator": {
      ...on("1.5", "job", `${ONLY_SELECTOR}backoffLimit: 1`),
      line: "backoffLimit: 1",
      severity: "warning",
    },
    "a sidecar": {
      ...on("1.5", "job", `${ONLY_SELECTOR}submissionMode: SidecarMode`),
      line: "submissionMode: SidecarMode",
    },
  },
  quiet: { "a mode that doesn't exist yet": on("1.4", "job", `${ONLY_SELECTOR}submissionMode: SidecarMode`) },
});

testRule("job/cluster-spec-ignored", {
  reports: { both: { ...on("1.7", "job", SELECTOR), line: "clusterSelector:" } },
  quiet: { "an empty selector": on("1.7", "job", "clusterSelector: {}") },
});

testRule("job/cleanup-ignored", {
  reports: {
    "a shutdown and its TTL": {
      ...on("1.7", "job", `${SHUTDOWN}ttlSecondsAfterFinished: 60`),
      line: "shutdownAfterJobFinishes: true",
      fixed: "",
    },
    "a job that would delete itself": {
      ...on(
        "1.7",
        "job",
        `${ONLY_SELECTOR}deletionStrategy:\n  deletionRules: [{policy: DeleteSelf, condition: {jobStatus: FAILED}}]`,
      ),
      line: "deletionStrategy:",
    },
  },
  quiet: {
    "no clean-up": on("1.7", "job", ONLY_SELECTOR),
    "a cluster spec, which has its own finding": on("1.7", "job", SELECTOR),
  },
});

testRule("job/impossible-cluster-name", {
  reports: {
    "a namespace in front": {
      ...on("1.1", "job", selecting("ray.io/cluster: ml/shared")),
      line: "ray.io/cluster: ml/shared",
    },
  },
  quiet: {
    "a name that old releases run": on("1.7", "job", selecting("ray.io/cluster: 7b-chat")),
    "an empty name, which has its own finding": on("1.7", "job", selecting('ray.io/cluster: ""')),
    "a placeholder": on("1.7", "job", selecting("ray.io/cluster: ${CLUSTER}")),
  },
});
