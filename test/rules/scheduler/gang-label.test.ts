import { testRule } from "../../support/harness.js";
import { labelled, podsWith } from "../kueue/cases.js";
import { GANG } from "../yunikorn/cases.js";

const runs = (batchScheduler, version) => ({ kuberay: { batchScheduler, version } });
const OFF = GANG.replace("true", "false");
const off = labelled("RayCluster", { labels: ["team: ml", OFF] });
const gang = (...more) => labelled("RayCluster", { labels: [GANG] }, ...more);
const WORKLOAD_AWARE = { kuberay: { version: "1.7", featureGates: { KubernetesWAS: true } } };

testRule("scheduler/gang-not-off", {
  reports: { YuniKorn: { text: off, config: runs("yunikorn"), line: OFF, fixed: "" } },
  quiet: {
    Volcano: { text: off, config: runs("volcano") },
    "workload-aware scheduling, which reads the value": { text: off, config: WORKLOAD_AWARE },
  },
});

const onPods = labelled("RayCluster", {}, "worker", podsWith({ labels: [GANG] }));
testRule("scheduler/gang-label-not-read", {
  reports: {
    "a template": { text: onPods, line: GANG, fixed: `name: demo\nlabels:\n${GANG}` },
    "a cron job": { text: labelled("RayCronJob", { labels: [GANG] }), line: GANG },
  },
  quiet: {
    "Volcano, which needs no label": { text: onPods, config: runs("volcano") },
    "a misplaced `false`": { text: labelled("RayCluster", { annotations: [OFF] }) },
  },
});

const SCALES = "enableInTreeAutoscaling: true";
const NAMED = "schedulerName: scheduler-plugins-scheduler";
testRule("scheduler/gang-not-formed", {
  reports: {
    "workload-aware scheduling with autoscaling": {
      text: gang("cluster", SCALES),
      config: WORKLOAD_AWARE,
      line: SCALES,
    },
    "scheduler-plugins on 1.4": {
      text: gang(),
      config: runs("scheduler-plugins", "1.4"),
      line: GANG,
    },
  },
  quiet: {
    "scheduler-plugins on 1.5": { text: gang(), config: runs("scheduler-plugins", "1.5") },
    "pods that name the scheduler": {
      text: gang("headPod", NAMED, "workerPod", NAMED),
      config: runs("scheduler-plugins", "1.4"),
    },
  },
});
