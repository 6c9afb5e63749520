import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { testRule } from "../../support/harness.js";
import { ELASTIC, elastic, K, labelled, on, QUEUE, queued } from "./cases.js";

const line = "enableInTreeAutoscaling: true";
const SCALES = ["cluster", line];
const fixed = "enableInTreeAutoscaling: false";
const GATE = { featureGates: { ElasticJobsViaWorkloadSlices: true } };
const unqueued = (kind) => labelled(kind, {}, ...SCALES);

testRule("kueue/autoscaling", {
  reports: {
    "a cluster, with no version stated": {
      text: queued("RayCluster", ...SCALES),
      line,
      fixed,
      message: "Before Kueue 0.18",
    },
    "a cluster that one annotation would make elastic": {
      text: queued("RayCluster", ...SCALES),
      config: on("0.19"),
      line,
      fixed: `name: demo\nannotations:\n${ELASTIC}`,
    },
    "an elastic cluster with the gate off": {
      text: elastic("RayCluster", ...SCALES),
      config: on("0.17"),
      line,
      fixed,
      message: "is disabled",
    },
    "an elastic cluster on 0.13, which has the gate but no exception": {
      text: elastic("RayCluster", ...SCALES),
      config: on("0.13", GATE),
      line,
      fixed,
    },
    "an elastic job on 0.14.6": { text: elastic("RayJob", ...SCALES), config: on("0.14.6", GATE), line, fixed },
    "an elastic job on 0.15.1": { text: elastic("RayJob", ...SCALES), config: on("0.15.1", GATE), line, fixed },
    "a service, through its cluster before 0.17": {
      text: queued("RayService", ...SCALES),
      config: on("0.16"),
      line,
      fixed,
      message: "the RayCluster that this RayService creates",
    },
    "a queue in an annotation up to 0.14": {
      text: labelled("RayCluster", { annotations: [QUEUE] }, ...SCALES),
      config: on("0.14"),
      line,
      fixed,
    },
    "a queue that is a placeholder": {
      text: labelled("RayCluster", { labels: [`${K}queue-name: \${QUEUE}`] }, ...SCALES),
      line,
      fixed,
    },
    "a resource managed without a queue": {
      text: unqueued("RayCluster"),
      config: on("0.15", { manageJobsWithoutQueueName: true }),
      line,
      fixed,
      message: "manageJobsWithoutQueueName",
    },
    "the jobs of a cron job that are managed without a queue": {
      text: unqueued("RayCronJob"),
      config: on("0.19", { manageJobsWithoutQueueName: true }),
      line,
      fixed,
      message: "every RayJob",
    },
    "any job on 0.16.0": {
      text: unqueued("RayJob"),
      config: on("0.16.0"),
      line,
      fixed,
      message: "without a queue name",
    },
    "any job on 0.11.4 with queue defaulting": {
      text: unqueued("RayJob"),
      config: on("0.11.4", { featureGates: { LocalQueueDefaulting: true } }),
      line,
      fixed,
    },
  },
  quiet: {
    "no queue": { text: unqueued("RayJob") },
    "no queue on 0.15.4": { text: unqueued("RayJob"), config: on("0.15.4") },
    "no queue on 0.16.1": { text: unqueued("RayJob"), config: on("0.16.1") },
    "no queue on 0.11.5 with queue defaulting": {
      text: unqueued("RayJob"),
      config: on("0.11.5", { featureGates: { LocalQueueDefaulting: true } }),
    },
    "an elastic cluster on 0.18": { text: elastic("RayCluster", ...SCALES), config: on("0.18") },
    "an elastic job on 0.14.7": { text: elastic("RayJob", ...SCALES), config: on("0.14.7", GATE) },
    "an elastic job on 0.15.2": { text: elastic("RayJob", ...SCALES), config: on("0.15.2", GATE) },
    "a queue in an annotation from 0.15": {
      text: labelled("RayCluster", { annotations: [QUEUE] }, ...SCALES),
      config: on("0.15"),
    },
    "a cron job, whose label reaches no job": { text: queued("RayCronJob", ...SCALES) },
  },
});

test("adding the queue label makes the old line a new finding, related to the label", async () => {
  const files = { "ray.yaml": queued("RayCluster", ...SCALES) };
  const { findings } = await check({ files, base: { "ray.yaml": unqueued("RayCluster") } });
  const finding = findings.find(({ rule }) => rule === "kueue/autoscaling");
  expect(finding).toMatchObject({ introduced: true, related: [{ line: 6 }] });
  expect(files["ray.yaml"].split("\n")[5].trim()).toBe(QUEUE);
});

const suspended = elastic("RayJob", ...SCALES, "job", "suspend: true");
testRule("kueue/autoscaling-job-suspended", {
  reports: { "0.14.8": { text: suspended, config: on("0.14.8", GATE), line: "suspend: true", fixed: "" } },
  quiet: { "0.15.4": { text: suspended, config: on("0.15.4", GATE) }, "no version": { text: suspended } },
});

const multi = elastic("RayCluster", ...SCALES, "cluster", `managedBy: ${K}multikueue`);
testRule("kueue/multikueue-autoscaling", {
  reports: {
    "0.18.5": { text: multi, config: on("0.18.5"), line },
    "no version, as a warning": { text: multi, line, severity: "warning", message: "0.19.0" },
  },
  quiet: { "0.18.4": { text: multi, config: on("0.18.4") }, "0.19.0": { text: multi, config: on("0.19.0") } },
});
