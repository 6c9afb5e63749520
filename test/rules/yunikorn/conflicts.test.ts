import { testRule } from "../../support/harness.js";
import { labelled, podsWith } from "../kueue/cases.js";
import { barePod, GANG, head, on, Y } from "./cases.js";

const [ML, ADS] = [`${Y}queue: root.ml`, `${Y}queue: root.ads`];
const [RUN_1, RUN_2] = [`${Y}app-id: run-1`, `${Y}app-id: run-2`];
const legacy = head({ labels: ["queue: root.ml"], annotations: [ADS] });
const onWorkers = (own, labels = []) => labelled("RayCluster", { labels }, "worker", podsWith({ labels: own }));
const apart = (first, second, labels = []) =>
  labelled("RayCluster", { labels }, "head", podsWith({ labels: first }), "worker", podsWith({ labels: second }));

testRule("yunikorn/queue-conflict", {
  reports: {
    "a label against an annotation": {
      text: head({ labels: [ML], annotations: [ADS] }),
      line: ADS,
      fixed: ML,
      message: "Earlier releases use `root.ads`",
    },
    "a Pod of its own": { text: barePod({ labels: [ML], annotations: [ADS] }), line: ADS, fixed: ML },
    "the short label on 1.5, where it wins": {
      text: legacy,
      config: on("1.5"),
      line: ADS,
      fixed: ML,
      message: "it will use `root.ads`",
    },
    "the short label on 1.6, where it loses": {
      text: legacy,
      config: on("1.6"),
      line: "queue: root.ml",
      fixed: "queue: root.ads",
    },
    "a template against the resource": {
      text: head({ annotations: [ADS] }, [ML]),
      config: on("1.7"),
      line: ADS,
      fixed: ML,
      message: "uses `root.ads`",
    },
    "a group's own labels": {
      text: labelled("RayCluster", { labels: [ML] }, "worker", `labels:\n  ${ADS}`),
      line: ADS,
      fixed: ML,
    },
  },
  quiet: {
    "one value twice": { text: head({ labels: [ML], annotations: [ML] }) },
    "an empty value": { text: head({ labels: [ML], annotations: [`${Y}queue: ""`] }) },
    "a placeholder": { text: head({ labels: [ML], annotations: [`${Y}queue: \${QUEUE}`] }) },
    "a short label that KubeRay overwrites": { text: head({ labels: ["queue: root.ads"] }, [ML]), config: on("1.7") },
    "another scheduler": { text: legacy, config: { kuberay: { batchScheduler: "volcano" } } },
  },
});

testRule("yunikorn/app-id-conflict", {
  reports: {
    "Spark's label": {
      text: head({ labels: [RUN_1, "spark-app-selector: run-2"] }),
      line: "spark-app-selector: run-2",
      fixed: "spark-app-selector: run-1",
    },
    "a template against the resource on 1.5": {
      text: head({ labels: [RUN_2] }, [RUN_1]),
      config: on("1.5"),
      line: RUN_2,
      fixed: RUN_1,
      message: "uses `run-1`",
    },
  },
  quiet: { "no YuniKorn in sight": { text: head({ labels: ["applicationId: a", "spark-app-selector: b"] }) } },
});

testRule("yunikorn/split-application", {
  reports: {
    "an id on the head alone": {
      text: head({ labels: [RUN_1] }),
      config: on("1.7"),
      line: "template:",
      message: "no application id",
    },
    "two ids": { text: apart([RUN_1], [RUN_2]), line: RUN_2, fixed: RUN_1 },
    "two ids and two queues in a gang": { text: apart([RUN_1, ML], [RUN_2, ADS], [GANG]), line: RUN_2, fixed: RUN_1 },
  },
  quiet: {
    "workers with an id for a queue of their own": { text: onWorkers([RUN_2, ADS]), config: on("1.7") },
    "an id on the head of a gang, which has its own finding": {
      text: head({ labels: [RUN_1] }, [GANG]),
      config: on("1.7"),
    },
    "an id that the resource fails to hand down, which has its own finding": {
      text: labelled("RayCluster", { annotations: [RUN_1] }, "head", podsWith({ labels: [RUN_1] })),
      config: on("1.7"),
    },
    "workers that nothing hands to YuniKorn": { text: head({ labels: [RUN_1] }) },
    "two ids for two queues": { text: apart([RUN_1, ML], [RUN_2, ADS]) },
    "a template that differs from the resource, which has its own finding": {
      text: head({ labels: [RUN_2] }, [RUN_1]),
    },
  },
});

testRule("yunikorn/split-queue", {
  reports: {
    "two queues in one application": { text: apart([ML], [ADS], [RUN_1]), line: ADS, fixed: ML },
    "a queue on the workers alone": { text: onWorkers([ADS], [RUN_1]), line: ADS, message: "The head has no queue" },
  },
  quiet: {
    "a queue on the head alone": { text: head({ labels: [ML] }, [RUN_1]) },
    "a workers' label that means something else": { text: onWorkers(["queue: orders"], [RUN_1]) },
    "two applications": { text: apart([RUN_1, ML], [RUN_2, ADS]) },
  },
});
