import { testRule } from "../../support/harness.js";
import { ELASTIC, K, labelled, on, ON_EXISTING_CLUSTER, podsWith, QUEUE, queued } from "./cases.js";

const annotated = labelled("RayCluster", { annotations: [QUEUE] });
const onPods = podsWith({ labels: [QUEUE] });
const RACK = `${K}podset-required-topology: example.com/rack`;

testRule("kueue/queue-not-read", {
  reports: {
    "an annotation on 0.15": { text: annotated, config: on("0.15"), line: QUEUE, message: "outside", fixed: "labels:" },
    "an annotation on 0.14, as a notice": {
      text: annotated,
      config: on("0.14"),
      line: QUEUE,
      severity: "notice",
      fixed: "labels:",
    },
    "the templates, once": {
      text: labelled("RayJob", {}, "head", onPods, "worker", onPods),
      line: QUEUE,
      fixed: `name: demo\nlabels:\n${QUEUE}`,
    },
    "another queue on a template": {
      text: queued("RayCluster", "worker", podsWith({ labels: [`${K}queue-name: gpu`] })),
      line: `${K}queue-name: gpu`,
    },
    "a cron job": { text: queued("RayCronJob"), line: QUEUE, message: "doesn't copy a RayCronJob's labels" },
  },
  quiet: { "the same queue on a template too": { text: queued("RayCluster", "worker", onPods) } },
});

testRule("kueue/key-misplaced", {
  reports: {
    "elastic as a label": {
      text: labelled("RayCluster", { labels: [QUEUE, ELASTIC] }),
      line: ELASTIC,
      fixed: `name: demo\nannotations:\n${ELASTIC}`,
    },
    "a topology on the resource": {
      text: labelled("RayCluster", { labels: [QUEUE], annotations: [RACK] }),
      line: RACK,
    },
    "a topology as a pod label": {
      text: queued("RayCluster", "worker", podsWith({ labels: [`${K}podset-required-topology: rack`] })),
      line: `${K}podset-required-topology: rack`,
    },
  },
  quiet: { "a topology on a template": { text: queued("RayCluster", "worker", podsWith({ annotations: [RACK] })) } },
});

const misspelt = (key) => ({
  text: labelled("RayJob", { labels: [`${key}: team-a`] }),
  line: `${key}: team-a`,
  fixed: QUEUE,
});
testRule("kueue/key-misspelt", {
  reports: {
    "a shorter name": misspelt(`${K}queue`),
    "camel case": misspelt(`${K}queueName`),
    "another domain": misspelt("kueue.sigs.k8s.io/queue-name"),
  },
  quiet: {
    "Kueue's other keys": {
      text: labelled("RayJob", {
        labels: [QUEUE, `${K}managed: "true"`, `${K}local-queue-name: a`, `${K}priority-boost: "1"`],
      }),
    },
    "a team's own key": misspelt("example.com/queue-name"),
  },
});

const config = { rules: { "kueue/queue-required": "error" } };
testRule("kueue/queue-required", {
  reports: { "no queue, once turned on": { text: labelled("RayService", {}), config, line: "metadata:" } },
  quiet: {
    "no queue by default": { text: labelled("RayService", {}) },
    "a queue": { text: queued("RayService"), config },
    "a job on an existing cluster": { text: labelled("RayJob", {}, "job", ON_EXISTING_CLUSTER), config },
    "labels that are a placeholder": { in: "RayJob", yaml: "metadata:\n  labels: ${LABELS}", config },
  },
});
