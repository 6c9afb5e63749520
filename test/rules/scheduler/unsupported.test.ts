import { testRule } from "../../support/harness.js";
import { labelled, ON_EXISTING_CLUSTER } from "../kueue/cases.js";
import { GANG } from "../yunikorn/cases.js";

const runs = (batchScheduler, version) => ({ kuberay: { batchScheduler, version } });
const job = (labels, ...more) => labelled("RayJob", { labels }, ...more);
const KAI = ["kai.scheduler/queue: team-a"];
const mode = "submissionMode: K8sJobMode";
const selecting = (...labels) => job(labels, "job", ON_EXISTING_CLUSTER);

testRule("scheduler/job-not-supported", {
  reports: {
    "scheduler-plugins": { text: job([]), config: runs("scheduler-plugins", "1.5"), line: "kind: RayJob" },
    "it with no version, as a warning": {
      text: job([]),
      config: runs("scheduler-plugins"),
      line: "kind: RayJob",
      severity: "warning",
    },
    "KAI on 1.5": {
      text: job(KAI, "job", "submissionMode: HTTPMode"),
      config: runs("kai-scheduler", "1.5"),
      line: "kind: RayJob",
    },
    "KAI with a submitter pod": {
      text: job(KAI, "job", mode),
      config: runs("kai-scheduler", "1.6"),
      line: mode,
      fixed: "submissionMode: SidecarMode",
    },
    "KAI with an empty mode, which the operator replaces by the default": {
      text: job(KAI, "job", 'submissionMode: ""'),
      config: runs("kai-scheduler", "1.6"),
      line: 'submissionMode: ""',
      fixed: 'submissionMode: "SidecarMode"',
    },
    "KAI's label alone, as a warning": {
      text: job(KAI, "job", mode),
      line: mode,
      severity: "warning",
      message: "if the operator",
      fixed: "submissionMode: SidecarMode",
    },
    "Volcano and a selector": { text: selecting(), config: runs("volcano", "1.5"), line: "clusterSelector:" },
    "a YuniKorn gang and a selector": { text: selecting(GANG), config: runs("yunikorn", "1.5"), line: GANG },
  },
  quiet: {
    "KubeRay 1.4": { text: selecting(), config: runs("volcano", "1.4") },
    "KAI without a submitter pod": {
      text: job(KAI, "job", "submissionMode: HTTPMode"),
      config: runs("kai-scheduler", "1.6"),
    },
    "pods that choose KAI themselves": { text: job(KAI, "headPod", "schedulerName: kai-scheduler") },
    "YuniKorn without a gang": { text: selecting(), config: runs("yunikorn", "1.5") },
  },
});

const V = "volcano.sh/network-topology-";
const placed = (...lines) => ({
  text: labelled("RayCluster", { labels: lines.map((line) => V + line) }),
  config: runs("volcano", "1.5"),
  line: V + lines.at(-1),
});
testRule("scheduler/invalid-network-topology", {
  reports: {
    "a mode in capitals": { ...placed("mode: Hard"), fixed: `${V}mode: hard` },
    "a word for a tier": placed("mode: soft", "highest-tier-allowed: rack"),
    "a tier without a mode, as a warning": { ...placed('highest-tier-allowed: "1"'), severity: "warning" },
  },
  quiet: {
    "a mode and a tier": placed("mode: soft", 'highest-tier-allowed: "2"'),
    "KubeRay 1.4": { ...placed("mode: Hard"), config: runs("volcano", "1.4") },
  },
});
