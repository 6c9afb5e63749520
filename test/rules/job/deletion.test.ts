import { testRule } from "../../support/harness.js";
import { AUTOSCALING, on, ONLY_SELECTOR, withGate } from "../cluster/specs.js";

const KEEP = "shutdownAfterJobFinishes: false\n";
const rule = (policy, ttl = 0, status = "jobStatus: FAILED") =>
  `- {policy: ${policy}, condition: {${status}, ttlSeconds: ${ttl}}}`;
const rules = (...items) => `deletionStrategy:\n  deletionRules:${items.map((item) => `\n    ${item}`).join("")}`;
const pair = (onFailure) => `deletionStrategy:\n  onSuccess: {policy: DeleteSelf}\n  onFailure: {${onFailure}}`;

testRule("job/feature-gate-off", {
  reports: {
    "a policy": { ...on("1.4", "job", "deletionPolicy: DeleteSelf"), line: "deletionPolicy: DeleteSelf" },
    "a strategy": { ...on("1.5", "job", pair("policy: DeleteSelf")), line: "deletionStrategy:" },
  },
  quiet: {
    "the later default": on("1.6", "job", pair("policy: DeleteSelf")),
    "no stated version": on(undefined, "job", pair("policy: DeleteSelf")),
  },
});

testRule("job/deletion-policy-conflict", {
  reports: {
    "a selected cluster": {
      ...withGate("RayJobDeletionPolicy", on("1.3", "job", `${ONLY_SELECTOR}deletionPolicy: DeleteCluster`)),
      line: "deletionPolicy: DeleteCluster",
    },
    autoscaling: {
      ...on("1.7", "job", KEEP + rules(rule("DeleteWorkers")), "cluster", AUTOSCALING),
      line: rule("DeleteWorkers"),
    },
    "keeping and shutting down": {
      ...on("1.6", "job", pair("policy: DeleteNone")),
      line: "onFailure: {policy: DeleteNone}",
      fixed: "",
    },
    "rules and shutting down": {
      ...on("1.6", "job", rules(rule("DeleteNone"))),
      line: "shutdownAfterJobFinishes: true",
      fixed: "",
    },
  },
  quiet: { "the pair with a shutdown": on("1.7", "job", pair("policy: DeleteCluster")) },
});

testRule("job/deletion-policy-missing", {
  reports: { "an empty outcome": { ...on("1.6", "job", pair("")), line: "onFailure: {}" } },
});

testRule("job/deletion-rules-conflict", {
  reports: {
    "an exact repeat": {
      ...on("1.7", "job", KEEP + rules(rule("DeleteSelf"), rule("DeleteSelf"))),
      line: rule("DeleteSelf"),
      fixed: "",
    },
    "a repeat with another time": {
      ...on("1.7", "job", KEEP + rules(rule("DeleteSelf"), rule("DeleteSelf", 5))),
      line: rule("DeleteSelf", 5),
    },
    "stages out of order": {
      ...on("1.7", "job", KEEP + rules(rule("DeleteSelf", 5), rule("DeleteWorkers", 9))),
      line: rule("DeleteSelf", 5),
    },
  },
  quiet: {
    "equal times": on("1.7", "job", KEEP + rules(rule("DeleteSelf", 5), rule("DeleteCluster", 5))),
    "the two kinds of failure": on(
      "1.7",
      "job",
      KEEP + rules(rule("DeleteSelf"), rule("DeleteSelf", 0, "jobDeploymentStatus: Failed")),
    ),
  },
});

testRule("job/deprecated-deletion-fields", {
  reports: { "the pair": { ...on("1.7", "job", pair("policy: DeleteSelf")), line: "onSuccess: {policy: DeleteSelf}" } },
});
