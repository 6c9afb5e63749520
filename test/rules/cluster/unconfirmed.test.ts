import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const on = (...parts) => ({ text: manifest(...parts), kuberay: "1.8" });
const gate = (name) => ({ config: { kuberay: { featureGates: { [name]: true } } } });
const IDLE = "idleTerminationOptions: {timeoutSeconds: 600}";
const SCALED = `${IDLE}\nenableInTreeAutoscaling: true`;
const V2 = `${SCALED}\nautoscalerOptions: {version: v2}`;

testRule("cluster/idle-termination-unavailable", {
  reports: {
    "no autoscaling": {
      ...on("cluster", `${IDLE}\nrayVersion: 2.60.0`),
      line: IDLE,
      fixed: "rayVersion: 2.60.0\nenableInTreeAutoscaling: true\nautoscalerOptions:\nversion: v2",
      message: "requires autoscaling",
    },
    "an older Ray": { ...on("cluster", V2), line: "rayVersion: 2.56.0", message: "Ray 2.60.0" },
    "a job's cluster": { ...on("job", "", "cluster", V2), line: IDLE, fixed: "" },
  },
  quiet: { "all that it requires": on("cluster", `${V2}\nrayVersion: 2.60.0`) },
});

const REFS = "labelRefs: [{valueFrom: {nodeRef: {fieldPath: metadata.name}}}]";

testRule("cluster/label-refs-unavailable", {
  reports: {
    "a disabled gate": { ...on("worker", REFS), line: REFS, message: "NodeLabelDelivery" },
    "no `rayVersion`": {
      ...on("worker", REFS, "cluster", "rayVersion: latest"),
      ...gate("NodeLabelDelivery"),
      line: "rayVersion: latest",
      fixed: "rayVersion: 2.56.0",
    },
  },
  quiet: { "an enabled gate": { ...on("worker", REFS), ...gate("NodeLabelDelivery") } },
});

const passive = (backend, enabled = true) =>
  on("cluster", `gcsFaultToleranceOptions:\n  ${backend}\n  activePassiveHeadOptions: {enabled: ${enabled}}`);
const PASSIVE = { ...gate("GCSFaultToleranceActivePassiveHead"), line: "activePassiveHeadOptions: {enabled: true}" };

testRule("cluster/passive-head-unavailable", {
  reports: {
    "a disabled gate": { ...passive("redisAddress: redis"), line: PASSIVE.line },
    "another backend": { ...passive("backend: rocksdb"), ...PASSIVE, message: "requires Redis" },
  },
  quiet: {
    Redis: { ...passive("redisAddress: redis"), ...PASSIVE },
    "a disabled one": passive("redisAddress: redis", false),
  },
});

const restarting = (more = "") =>
  on(
    "cluster",
    `enableInTreeAutoscaling: true\nautoscalerOptions: {version: v2}\n${more}`,
    "workerPod",
    "restartPolicy: OnFailure",
  );

testRule("cluster/autoscaler-restart-policy", {
  reports: {
    "Ray 2.55 on KubeRay 1.8": {
      ...restarting("rayVersion: 2.55.0"),
      line: "restartPolicy: OnFailure",
      fixed: "restartPolicy: Never",
    },
  },
  quiet: { "Ray 2.56 on KubeRay 1.8": restarting() },
});

testRule("cluster/no-hosts", {
  quiet: { "a zero that the operator leaves out": on("job", "", "worker", "numOfHosts: 0") },
});
