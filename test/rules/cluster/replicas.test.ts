import { testRule } from "../../support/harness.js";
import { AUTOSCALING, on } from "./specs.js";

testRule("cluster/negative-replicas", {
  reports: {
    "a minimum": { ...on("1.6", "worker", "minReplicas: -1"), line: "minReplicas: -1", fixed: "minReplicas: 0" },
    "a minimum on an older operator": {
      ...on("1.5", "worker", "minReplicas: -1"),
      line: "minReplicas: -1",
      fixed: "minReplicas: 0",
      severity: "warning",
    },
    "a maximum that crashes an older operator": {
      ...on("1.5", "worker", "maxReplicas: -1"),
      line: "maxReplicas: -1",
      fixed: "",
      message: "crashes",
    },
    "a maximum under the autoscaler, where nothing crashes": {
      ...on("1.5", "cluster", AUTOSCALING, "worker", "maxReplicas: -1"),
      line: "maxReplicas: -1",
      fixed: "",
      severity: "warning",
    },
  },
});

testRule("cluster/min-above-max", {
  reports: {
    "a maximum that was left behind": {
      ...on("1.6", "worker", "replicas: 6\nminReplicas: 5"),
      line: "minReplicas: 5",
      fixed: "maxReplicas: 6",
    },
    "what it does to the autoscaler before 1.6": {
      ...on("1.5", "worker", "minReplicas: 5", "cluster", "enableInTreeAutoscaling: true"),
      line: "minReplicas: 5",
      severity: "warning",
      message: "crash the autoscaler",
    },
    "bounds of which either may be wrong": {
      ...on("1.5", "worker", "minReplicas: 5"),
      line: "minReplicas: 5",
      severity: "warning",
    },
    "it as a warning where no version is stated": {
      ...on(undefined, "worker", "minReplicas: 5"),
      line: "minReplicas: 5",
      severity: "warning",
    },
  },
  quiet: {
    "equal bounds": on("1.7", "worker", "replicas: 4\nminReplicas: 4"),
    "no maximum": on("1.7", "worker", "minReplicas: 5\nmaxReplicas: (left out)"),
    "a negative maximum, which has its own finding": on("1.7", "worker", "maxReplicas: -1"),
  },
});

testRule("cluster/replicas-out-of-bounds", {
  reports: {
    "too many": {
      ...on("1.7", "worker", "replicas: 8"),
      line: "replicas: 8",
      fixed: "maxReplicas: 8",
      message: "gets 4 replicas",
    },
    "a group that cannot be emptied": {
      ...on("1.1", "worker", "replicas: 0"),
      line: "replicas: 0",
      fixed: "minReplicas: 0",
    },
  },
  quiet: {
    "no count": on("1.7", "worker", "replicas: (left out)"),
    "a low start under the autoscaler": on("1.7", "cluster", AUTOSCALING, "worker", "replicas: 0"),
    "crossed bounds": on("1.5", "worker", "replicas: 8\nminReplicas: 5"),
    "a suspended group": on("1.7", "worker", "replicas: 0\nsuspend: true"),
  },
});

testRule("cluster/no-hosts", {
  reports: {
    zero: { ...on("1.7", "worker", "numOfHosts: 0"), line: "numOfHosts: 0", fixed: "numOfHosts: 1" },
    "a negative number, which crashes the operator": {
      ...on("1.4", "worker", "numOfHosts: -1"),
      line: "numOfHosts: -1",
      fixed: "numOfHosts: 1",
      severity: "error",
      message: "crashes",
    },
    "a negative number where it counts as 1": {
      ...on("1.3", "worker", "numOfHosts: -1"),
      line: "numOfHosts: -1",
      fixed: "numOfHosts: 1",
    },
    "a negative number under the autoscaler": {
      ...on("1.7", "cluster", AUTOSCALING, "worker", "numOfHosts: -1"),
      line: "numOfHosts: -1",
      fixed: "numOfHosts: 1",
    },
  },
  quiet: { several: on("1.7", "worker", "numOfHosts: 4") },
});
