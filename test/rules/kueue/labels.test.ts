import { testRule } from "../../support/harness.js";
import { K, labelled, on, ON_EXISTING_CLUSTER, QUEUE } from "./cases.js";

const queue = (name, kind = "RayCluster", ...more) => labelled(kind, { labels: [`${K}queue-name: ${name}`] }, ...more);
const label = (line) => ({ text: labelled("RayJob", { labels: [QUEUE, K + line] }), line: K + line });
const annotation = (line) => ({
  text: labelled("RayJob", { labels: [QUEUE], annotations: [K + line] }),
  line: K + line,
});
const annotatedQueue = labelled("RayCluster", { annotations: [`${K}queue-name: Team_A`] });

testRule("kueue/invalid-queue-name", {
  reports: {
    "capitals and underscores": { text: queue("Team_A"), line: `${K}queue-name: Team_A`, fixed: QUEUE },
    "an empty name": { text: queue('""'), line: `${K}queue-name: ""`, message: "is empty" },
    "the annotation on 0.14": {
      text: annotatedQueue,
      config: on("0.14"),
      line: `${K}queue-name: Team_A`,
      fixed: QUEUE,
    },
  },
  quiet: {
    dots: { text: queue("team.a") },
    "a placeholder": { text: queue("${QUEUE}") },
    "the annotation on 0.15": { text: annotatedQueue, config: on("0.15") },
    "a job that the webhook doesn't look at": {
      text: queue("Team_A", "RayJob", "job", ON_EXISTING_CLUSTER),
      config: on("0.15"),
    },
  },
});

testRule("kueue/invalid-priority-class", {
  reports: { capitals: { ...label("priority-class: High"), fixed: `${K}priority-class: high` } },
  quiet: { "an empty value": label('priority-class: ""') },
});

testRule("kueue/invalid-time-limit", {
  reports: {
    "a unit": { ...label("max-exec-time-seconds: 30m"), fixed: `${K}max-exec-time-seconds: "1800"` },
    zero: label('max-exec-time-seconds: "0"'),
    "a fraction": label('max-exec-time-seconds: "1.5"'),
  },
  quiet: {
    seconds: label('max-exec-time-seconds: "1"'),
    "0.8": { ...label("max-exec-time-seconds: 30m"), config: on("0.8") },
  },
});

testRule("kueue/invalid-prebuilt-workload", {
  reports: {
    "any name on 0.10": {
      ...label("prebuilt-workload-name: mine"),
      config: on("0.10"),
      message: "requires Kueue 0.11 or later",
    },
    "the annotation on 0.18": {
      ...annotation("prebuilt-workload-name: Mine"),
      config: on("0.18"),
      fixed: `${K}prebuilt-workload-name: mine`,
    },
  },
  quiet: {
    "a name on 0.11": { ...label("prebuilt-workload-name: mine"), config: on("0.11") },
    "the annotation on 0.17": { ...annotation("prebuilt-workload-name: Mine"), config: on("0.17") },
  },
});

const gates = (list, version = "0.19") => ({ ...annotation(`admission-gated-by: ${list}`), config: on(version) });
testRule("kueue/invalid-admission-gates", {
  reports: {
    "no domain": { ...gates("budget"), message: "not a domain followed by a path" },
    "a repeat": { ...gates("a.io/x, a.io/x"), message: "twice" },
    "an empty entry": { ...gates("a.io/x,"), message: "empty" },
    "a long entry": { ...gates(`a.io/${"x".repeat(59)}`), message: "63" },
  },
  quiet: { "two gates": gates("a.io/x, b.io/y/z"), "0.18, where the gate is off": gates("budget", "0.18") },
});
