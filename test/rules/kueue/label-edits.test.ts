import { testRule } from "../../support/harness.js";
import { ELASTIC, elastic, GENERATED, K, labelled, on, QUEUE, queued } from "./cases.js";

const OTHER_QUEUE = `${K}queue-name: team-b`;
const FILLED_IN = ["RayJob", 'metadata: {name: "train-${RUN}"}'];
const moved = (kind, ...more) => ({
  before: queued(kind),
  text: labelled(kind, { labels: [OTHER_QUEUE] }, ...more),
  line: OTHER_QUEUE,
});
const removed = {
  before: queued("RayCluster"),
  text: labelled("RayCluster", { labels: ["team: ml"] }),
  line: "labels:",
};

/** A label of a queued cluster, before and after. */
function edit(key, from, to, version, ...more) {
  const labels = (value) => ({ labels: value ? [QUEUE, `${K}${key}: ${value}`] : [QUEUE] });
  return {
    before: labelled("RayCluster", labels(from)),
    text: labelled("RayCluster", labels(to), ...more),
    config: on(version),
    line: to ? `${K}${key}: ${to}` : "labels:",
  };
}
const SUSPEND = ["cluster", "suspend: true"];

testRule("kueue/queue-changed", {
  reports: {
    "another queue": { ...moved("RayJob"), message: "from `team-a` to `team-b`" },
    "a service, with its own way to suspend": { ...moved("RayService"), message: "spec.rayClusterConfig.suspend" },
    "a file that said `suspend: true` all along": {
      ...moved("RayCluster", ...SUSPEND),
      before: queued("RayCluster", ...SUSPEND),
      message: "Kueue clears `spec.suspend`",
    },
    "a first queue": { before: labelled("RayCluster", {}), text: queued("RayCluster"), line: QUEUE, message: "adds" },
    "a removal on 0.18.6": { ...removed, config: on("0.18.6"), message: "removes" },
    "a removal where everything is managed": { ...removed, config: on("0.12", { manageJobsWithoutQueueName: true }) },
  },
  quiet: {
    "a job with a generated name": { ...moved("RayJob", ...GENERATED), before: queued("RayJob", ...GENERATED) },
    "a job whose name a pipeline fills in": {
      ...moved("RayJob", ...FILLED_IN),
      before: queued("RayJob", ...FILLED_IN),
    },
    "a change that suspends": moved("RayCluster", ...SUSPEND),
    "a removal on 0.19.1": { ...removed, config: on("0.19.1") },
    "a service before 0.17": { ...moved("RayService"), config: on("0.16") },
    "a new resource": { text: queued("RayCluster") },
    "an annotation that becomes the label on 0.14": {
      before: labelled("RayCluster", { annotations: [QUEUE] }),
      text: queued("RayCluster"),
      config: on("0.14"),
    },
  },
});

testRule("kueue/queue-removed", {
  reports: {
    "0.6": { ...removed, config: on("0.6"), message: "`team-a`" },
    "0.19.1": { ...removed, config: on("0.19.1") },
  },
  quiet: {
    "0.19.2, which rejects it": { ...removed, config: on("0.19.2") },
    "a Kueue that manages everything": { ...removed, config: on("0.12", { manageJobsWithoutQueueName: true }) },
    "a service before 0.17": { before: queued("RayService"), text: labelled("RayService", {}), config: on("0.16") },
    "a job with a generated name": {
      before: queued("RayJob", ...GENERATED),
      text: labelled("RayJob", {}, ...GENERATED),
      config: on("0.15"),
    },
  },
});

testRule("kueue/priority-class-changed", {
  reports: {
    "a suspended change on 0.11": {
      ...edit("priority-class", "low", "high", "0.11", ...SUSPEND),
      message: "already exists",
    },
    "a change on 0.14": { ...edit("priority-class", "low", "high", "0.14"), message: "is running" },
    "an addition on 0.19": edit("priority-class", "", "high", "0.19"),
    "a suspended removal": edit("priority-class", "low", "", "0.19", ...SUSPEND),
  },
  quiet: {
    "a suspended change on 0.12": edit("priority-class", "low", "high", "0.12", ...SUSPEND),
    "a change on 0.15": edit("priority-class", "low", "high", "0.15"),
  },
});

testRule("kueue/time-limit-changed", {
  reports: { "a change, even one that suspends": edit("max-exec-time-seconds", '"60"', '"90"', "0.9", ...SUSPEND) },
  quiet: { "0.8": edit("max-exec-time-seconds", '"60"', '"90"', "0.8") },
});

testRule("kueue/prebuilt-workload-changed", {
  reports: { "a change": edit("prebuilt-workload-name", "a", "b", "0.11") },
  quiet: { "a change that suspends": edit("prebuilt-workload-name", "a", "b", "0.11", ...SUSPEND) },
});

const madeElastic = { before: queued("RayJob"), text: elastic("RayJob"), line: ELASTIC };
testRule("kueue/elastic-changed", {
  reports: { "0.18": { ...madeElastic, config: on("0.18") } },
  quiet: { "0.17, where the gate is off": { ...madeElastic, config: on("0.17") } },
});

const gated = (list) => labelled("RayJob", { labels: [QUEUE], annotations: [`${K}admission-gated-by: ${list}`] });
testRule("kueue/admission-gate-added", {
  reports: {
    "a second gate": {
      before: gated("a.io/x"),
      text: gated("a.io/x,a.io/y"),
      line: `${K}admission-gated-by: a.io/x,a.io/y`,
      message: "`a.io/y`",
    },
  },
  quiet: { "a removal": { before: gated("a.io/x,a.io/y"), text: gated("a.io/y") } },
});
