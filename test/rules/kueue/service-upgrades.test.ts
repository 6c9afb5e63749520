import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const QUEUE = "kueue.x-k8s.io/queue-name: a";
const queued = (kueue, ...parts) => ({
  text: manifest("RayService", `metadata:\n  labels:\n    ${QUEUE}`, ...parts),
  config: { kueue },
});
const NEWEST = { version: "0.20" };

testRule("kueue/service-upgrade-not-elastic", {
  reports: {
    "the default strategy": {
      ...queued(NEWEST),
      line: QUEUE,
      fixed: `name: demo\nannotations:\nkueue.x-k8s.io/elastic-job: "true"`,
    },
  },
  quiet: {
    "an earlier release": queued({ version: "0.19" }),
    "an assumed release": queued({}),
    "a disabled gate": queued({ ...NEWEST, featureGates: { RayServiceValidateUpgradeStrategy: false } }),
    "no upgrades": queued(NEWEST, "service", "upgradeStrategy: {type: None}"),
    "an elastic job": queued(NEWEST, "RayService", 'metadata: {annotations: {kueue.x-k8s.io/elastic-job: "true"}}'),
    "no queue": { in: "service", config: { kueue: NEWEST } },
  },
});
