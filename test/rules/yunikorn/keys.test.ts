import { testRule } from "../../support/harness.js";
import { labelled, podsWith } from "../kueue/cases.js";
import { barePod, head, on, Y } from "./cases.js";

const [ML, EARLY] = [`${Y}queue: root.ml`, `${Y}queue-name: root.ml`];
const ID = `${Y}app-id: run-1`;
const CHOSEN = "ray.io/scheduler-name: yunikorn";
const cluster = (...labels) => labelled("RayCluster", { labels });
const onPods = podsWith({ annotations: [ML] });

testRule("yunikorn/key-not-copied", {
  reports: {
    "the early key on 1.2.2": { text: cluster(EARLY), config: on("1.6", "1.2.2"), line: EARLY, fixed: ML },
    "the later key on 1.2.1": { text: cluster(CHOSEN, ML), config: on("1.6", "1.2.1"), line: ML, fixed: EARLY },
    "no choice of scheduler on 1.2.1": {
      text: cluster(EARLY),
      config: on("1.6", "1.2.1"),
      line: EARLY,
      message: CHOSEN,
    },
    "KubeRay 1.1": { text: cluster(ML), kuberay: "1.1", line: ML, message: "before 1.2 has no YuniKorn integration" },
    "an annotation": { text: labelled("RayJob", { annotations: [ML] }), line: ML, fixed: "labels:" },
    "a pod's short label": {
      text: cluster("applicationId: run-1"),
      config: on("1.6"),
      line: "applicationId: run-1",
      fixed: `${Y}app-id: run-1`,
    },
    "both keys of a cron job, once": {
      text: labelled("RayCronJob", { labels: [ID, ML] }),
      line: ID,
      message: "the application id and the queue",
    },
    "an annotation that contradicts the label": {
      text: labelled("RayCluster", { labels: [ML], annotations: [`${Y}queue: root.ads`] }),
      line: `${Y}queue: root.ads`,
      message: "which is `root.ml`",
    },
    "a cron job": { text: labelled("RayCronJob", { labels: [ML] }), line: ML, message: "RayCronJob" },
  },
  quiet: {
    "an annotation that repeats the label": { text: labelled("RayCluster", { labels: [ML], annotations: [ML] }) },
    "both keys": { text: cluster(ML, EARLY) },
    "the early key on 1.2.1": { text: cluster(CHOSEN, EARLY), config: on("1.6", "1.2.1") },
    "an annotation that every template repeats": {
      text: labelled("RayCluster", { annotations: [ML] }, "head", onPods, "worker", onPods),
    },
    "a label `queue` that means something else": { text: cluster("queue: orders"), config: on("1.6") },
  },
});

testRule("yunikorn/key-not-read", {
  reports: {
    "the long label on 1.5": { text: head({ labels: [ML] }), config: on("1.5"), line: ML, fixed: "queue: root.ml" },
    "the annotation on 1.5.1": {
      text: head({ annotations: [ML] }),
      config: on("1.5.1"),
      line: ML,
      message: "admission controller",
    },
    "a key that no release reads": { text: barePod({ annotations: [EARLY] }), line: EARLY, fixed: ML },
  },
  quiet: {
    "the long label on 1.6": { text: head({ labels: [ML] }), config: on("1.6") },
    "the annotation on 1.5.2": { text: head({ annotations: [ML] }), config: on("1.5.2") },
    "the long label beside the short one": { text: head({ labels: [ML, "queue: root.ml"] }), config: on("1.4") },
  },
});

testRule("yunikorn/key-misspelt", {
  reports: {
    "a resource's label": { text: cluster(`${Y}appId: run-1`), line: `${Y}appId: run-1`, fixed: ID },
    "another domain": {
      text: cluster("yunikorn.apache.com/queue: root.ml"),
      line: "yunikorn.apache.com/queue: root.ml",
      fixed: ML,
    },
    "a pod's annotation": {
      text: barePod({ annotations: [`${Y}queues: root.ml`] }),
      line: `${Y}queues: root.ml`,
      fixed: ML,
    },
  },
  quiet: {
    "YuniKorn's other keys": {
      text: head({
        annotations: [
          "task-group-name",
          "schedulingPolicyParameters",
          "allow-preemption",
          "user.info",
          "parentqueue",
        ].map((name) => `${Y}${name}: a`),
      }),
    },
    "the early keys, which have their own finding": { text: cluster(EARLY, `${Y}application-id: run-1`) },
  },
});

const ORDERS = "queue: orders";
testRule("yunikorn/unintended-queue", {
  reports: { "a head's label": { text: head({ labels: [ORDERS] }), config: on("1.7"), line: ORDERS } },
  quiet: {
    "a path": { text: head({ labels: ["queue: root.ml"] }), config: on("1.7") },
    "a head that has YuniKorn's other short label": {
      text: head({ labels: [ORDERS, "applicationId: a"] }),
      config: on("1.7"),
    },
    "a label that KubeRay overwrites": { text: head({ labels: [ORDERS] }, [ML]), config: on("1.7") },
    "no YuniKorn in sight": { text: head({ labels: [ORDERS] }) },
    "another scheduler": { text: head({ labels: [ORDERS] }), config: { kuberay: { batchScheduler: "volcano" } } },
  },
});

const inQueue = (name, version = "1.7") => ({
  text: head({ annotations: [`${Y}queue: ${name}`] }),
  config: on(version),
  line: `${Y}queue: ${name}`,
});
testRule("yunikorn/invalid-queue-name", {
  reports: {
    "a space": inQueue("root.ml team"),
    "an empty part": inQueue("root..ml"),
    "a long part": inQueue(`root.${"q".repeat(65)}`),
    "an at sign on 1.5": inQueue("root.me@ml", "1.5"),
    "no root, once for all pods": {
      text: cluster(`${Y}queue: team.ml`),
      line: `${Y}queue: team.ml`,
      fixed: `${Y}queue: root.team.ml`,
    },
  },
  quiet: { "an at sign on 1.6": inQueue("root.me@ml", "1.6"), "a single name": inQueue("ml") },
});
