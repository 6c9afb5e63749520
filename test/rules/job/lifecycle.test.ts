import { testRule } from "../../support/harness.js";
import { on, ONLY_SELECTOR } from "../cluster/specs.js";

const KEEP = "shutdownAfterJobFinishes: false\n";
const TTL = "ttlSecondsAfterFinished: 600";

testRule("job/suspend-without-shutdown", {
  reports: {
    "a kept cluster": {
      ...on("1.1", "job", `${KEEP}suspend: true`),
      line: "suspend: true",
      fixed: "shutdownAfterJobFinishes: true",
    },
  },
  quiet: { "a selector, which has its own finding": on("1.7", "job", `${ONLY_SELECTOR}suspend: true`) },
});

testRule("job/ttl-without-shutdown", {
  reports: {
    "a kept cluster": { ...on("1.4", "job", KEEP + TTL), line: TTL, fixed: "shutdownAfterJobFinishes: true" },
    "the coming rejection": {
      ...on("1.3", "job", KEEP + TTL),
      line: TTL,
      fixed: "shutdownAfterJobFinishes: true",
      severity: "warning",
    },
    "a selected cluster": { ...on("1.7", "job", ONLY_SELECTOR + TTL), line: TTL, fixed: "" },
    "deletion rules": {
      ...on(
        "1.7",
        "job",
        `${KEEP + TTL}\ndeletionStrategy:\n  deletionRules: [{policy: DeleteSelf, condition: {jobStatus: FAILED}}]`,
      ),
      line: TTL,
      message: "`ttlSeconds`",
    },
  },
  quiet: {
    zero: on("1.7", "job", `${KEEP}ttlSecondsAfterFinished: 0`),
    "an unknown switch": on("1.7", "job", `shutdownAfterJobFinishes: \${SHUTDOWN}\n${TTL}`),
  },
});

testRule("job/number-out-of-range", {
  reports: {
    "a deadline": { ...on("1.1", "job", "activeDeadlineSeconds: 0"), line: "activeDeadlineSeconds: 0", fixed: "" },
    retries: { ...on("1.2", "job", "backoffLimit: -1"), line: "backoffLimit: -1" },
    "a TTL on an older operator": {
      ...on("1.3", "job", "ttlSecondsAfterFinished: -1"),
      line: "ttlSecondsAfterFinished: -1",
      severity: "warning",
    },
  },
  quiet: {
    "the lowest values": on("1.7", "job", "activeDeadlineSeconds: 1\nbackoffLimit: 0\nttlSecondsAfterFinished: 0"),
  },
});

testRule("job/cluster-suspended", {
  reports: {
    "the switch one level too deep": {
      ...on("1.7", "job", "", "cluster", "suspend: true"),
      line: "suspend: true",
      fixed: "shutdownAfterJobFinishes: true\nsuspend: true",
    },
    "it without a fix where the job cannot be suspended": {
      ...on("1.7", "job", "shutdownAfterJobFinishes: false", "cluster", "suspend: true"),
      line: "suspend: true",
    },
  },
  quiet: {
    "a RayCluster": on("1.7", "cluster", "suspend: true"),
    "a suspended job": on("1.7", "job", "suspend: true"),
  },
});
