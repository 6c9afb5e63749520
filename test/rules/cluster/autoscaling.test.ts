import { testRule } from "../../support/harness.js";
import { AUTOSCALING, env, on } from "./specs.js";

const V2_ENV = "RAY_enable_autoscaler_v2";
const V2_LINE = `- name: ${V2_ENV}`;
const version = (name) => `${AUTOSCALING}autoscalerOptions:\n  version: ${name}`;
const OPTIONS = "autoscalerOptions:\n  idleTimeoutSeconds: 60";

testRule("cluster/autoscaler-options-unused", {
  reports: {
    "a missing switch": {
      ...on("1.7", "cluster", OPTIONS),
      line: "autoscalerOptions:",
      fixed: "rayVersion: 2.56.0\nenableInTreeAutoscaling: true",
    },
  },
  quiet: {
    "a deliberate false": on("1.7", "cluster", `enableInTreeAutoscaling: false\n${OPTIONS}`),
    "empty options": on("1.7", "cluster", "autoscalerOptions: {}"),
    "a misspelled switch, which has its own finding": on("1.7", "cluster", `enableInTreeAutoScaling: true\n${OPTIONS}`),
  },
});

testRule("cluster/v2-without-autoscaling", {
  reports: {
    "a missing switch": {
      ...on("1.5", "headContainer", env(V2_ENV)),
      line: V2_LINE,
      fixed: "rayVersion: 2.56.0\nenableInTreeAutoscaling: true",
    },
    "a deliberate false": {
      ...on("1.4", "cluster", "enableInTreeAutoscaling: false", "headContainer", env(V2_ENV, '"true"')),
      line: V2_LINE,
      fixed: "",
      severity: "warning",
    },
    "it next to a variable of unknown name": {
      ...on(
        "1.7",
        "cluster",
        "enableInTreeAutoscaling: false",
        "headContainer",
        `env:\n  - name: \${NAME}\n  - name: ${V2_ENV}\n    value: "1"`,
      ),
      line: V2_LINE,
      fixed: "",
    },
  },
  quiet: {
    "a value that the operator doesn't take for true": on("1.7", "headContainer", env(V2_ENV, '"True"')),
    "a worker": on("1.7", "workerContainer", env(V2_ENV)),
  },
});

testRule("cluster/autoscaler-version-set-twice", {
  reports: {
    "any value": {
      ...on("1.4", "cluster", version("v1"), "headContainer", env(V2_ENV, '"0"')),
      line: V2_LINE,
      fixed: "",
    },
  },
  quiet: { "the variable alone": on("1.7", "cluster", AUTOSCALING, "headContainer", env(V2_ENV)) },
});

testRule("cluster/autoscaler-restart-policy", {
  reports: {
    v2: {
      ...on("1.4", "cluster", version("v2"), "headPod", "restartPolicy: Always"),
      line: "restartPolicy: Always",
      fixed: "restartPolicy: Never",
    },
    "a worker under v1": {
      ...on("1.7", "cluster", version("v1"), "workerPod", "restartPolicy: OnFailure"),
      line: "restartPolicy: OnFailure",
      fixed: "restartPolicy: Never",
      severity: "warning",
    },
  },
  quiet: {
    "v2 chosen by the variable": on(
      "1.7",
      "cluster",
      AUTOSCALING,
      "headContainer",
      env(V2_ENV),
      "headPod",
      "restartPolicy: Always",
    ),
    "v1 before 1.7": on("1.6", "cluster", version("v1"), "workerPod", "restartPolicy: Always"),
  },
});

testRule("cluster/needs-autoscaler-v2", {
  reports: {
    "an idle timeout": {
      ...on("1.6", "cluster", AUTOSCALING, "worker", "idleTimeoutSeconds: 0"),
      line: "idleTimeoutSeconds: 0",
      fixed: "rayVersion: 2.56.0\nautoscalerOptions:\nversion: v2",
    },
    "it before the version field exists": {
      ...on("1.3", "cluster", AUTOSCALING, "worker", "idleTimeoutSeconds: 60"),
      line: "idleTimeoutSeconds: 60",
      severity: "warning",
      message: V2_ENV,
    },
    "a priority under v1": { ...on("1.7", "cluster", version("v1"), "worker", "priority: 2"), line: "priority: 2" },
  },
  quiet: {
    "a version that the release lacks": on(
      "1.3",
      "cluster",
      `${AUTOSCALING}autoscalerOptions: {version: v2}`,
      "worker",
      "idleTimeoutSeconds: 60",
    ),
    "the variable": on("1.7", "cluster", AUTOSCALING, "headContainer", env(V2_ENV), "worker", "priority: 2"),
    "a variable of unknown value": on(
      "1.7",
      "cluster",
      AUTOSCALING,
      "headContainer",
      env(V2_ENV, "${V2}"),
      "worker",
      "priority: 2",
    ),
    "priority 0": on("1.7", "worker", "priority: 0"),
  },
});

testRule("cluster/negative-idle-timeout", {
  reports: {
    "the cluster's": {
      ...on("1.6", "cluster", `${AUTOSCALING}autoscalerOptions:\n  idleTimeoutSeconds: -1`),
      line: "idleTimeoutSeconds: -1",
    },
    "a group's": {
      ...on("1.5", "worker", "idleTimeoutSeconds: -1"),
      line: "idleTimeoutSeconds: -1",
      severity: "warning",
    },
  },
});

testRule("cluster/suspended-group-autoscaled", {
  reports: {
    "the two together": { ...on("1.6", "cluster", AUTOSCALING, "worker", "suspend: true"), line: "suspend: true" },
  },
  quiet: { "a suspended cluster": on("1.7", "cluster", `${AUTOSCALING}suspend: true`) },
});

testRule("cluster/autoscaler-command-env", {
  reports: {
    "the coming rejection": {
      ...on("1.6", "cluster", `${AUTOSCALING}${OPTIONS}\n  env:\n    - name: KUBERAY_GEN_AUTOSCALER_START_CMD`),
      line: "- name: KUBERAY_GEN_AUTOSCALER_START_CMD",
      fixed: "",
      severity: "warning",
    },
  },
});
