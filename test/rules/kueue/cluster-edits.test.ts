import { testRule } from "../../support/harness.js";
import { elastic, GENERATED, groups, K, labelled, on, QUEUE, queued } from "./cases.js";

const SCALED = ["worker", "replicas: 3"];
const HOSTS = ["worker", "numOfHosts: 2"];
const OVER_HTTP = ["job", "submissionMode: HTTPMode"];
const PREBUILT = { labels: [QUEUE, `${K}prebuilt-workload-name: first`] };
const submitter = (image) => [
  "job",
  `submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submit\n        ${image}`,
];
const GATED = ["workerPod", `schedulingGates:\n  - name: ${K}elastic-job`];
const IMAGE = "image: example.com/ray-app:next";

testRule("kueue/elastic-gate-lost", {
  reports: {
    "a change of the worker groups": {
      before: elastic("RayCluster"),
      text: elastic("RayCluster", ...SCALED),
      line: "replicas: 3",
      fixed: `spec:\nschedulingGates:\n- name: ${K}elastic-job`,
    },
    "any other change, since the apply replaces the list": {
      before: elastic("RayCluster"),
      text: elastic("RayCluster", "headContainer", IMAGE),
      line: IMAGE,
      fixed: `spec:\nschedulingGates:\n- name: ${K}elastic-job`,
    },
    "a head with other gates": {
      before: elastic("RayCluster", ...GATED),
      text: elastic("RayCluster", ...GATED, "headPod", "schedulingGates:\n  - name: example.com/budget"),
      line: "- name: example.com/budget",
      message: "add the gate to the head's list",
      fixed: `- name: example.com/budget\n- name: ${K}elastic-job`,
    },
  },
  quiet: {
    "templates with the gate": {
      before: elastic("RayCluster", ...GATED),
      text: elastic("RayCluster", ...GATED, ...SCALED),
    },
    "a new cluster": { text: elastic("RayCluster") },
    "a job": { before: elastic("RayJob"), text: elastic("RayJob", ...SCALED) },
  },
});

testRule("kueue/edit-requeues", {
  reports: {
    "more replicas": { before: queued("RayCluster"), text: queued("RayCluster", ...SCALED), line: "replicas: 3" },
    "a job's new image": { before: queued("RayJob"), text: queued("RayJob", "headContainer", IMAGE), line: IMAGE },
    "another group": {
      before: queued("RayCluster", "cluster", groups("a")),
      text: queued("RayCluster", "cluster", groups("a", "b")),
      line: "- groupName: b",
    },
    "another group of an elastic job": {
      before: elastic("RayJob", "cluster", groups("a")),
      text: elastic("RayJob", "cluster", groups("a", "b")),
      line: "- groupName: b",
      message: "finished doesn't run again",
    },
    "a removed group": {
      before: queued("RayCluster", "cluster", groups("a", "b")),
      text: queued("RayCluster", "cluster", groups("a")),
      line: "workerGroupSpecs:",
    },
    "more hosts": { before: queued("RayCluster"), text: queued("RayCluster", ...HOSTS), line: "numOfHosts: 2" },
    "a submitter's new image": {
      before: queued("RayJob", ...submitter("image: rayproject/ray:2.56.0")),
      text: queued("RayJob", ...submitter(IMAGE)),
      line: IMAGE,
    },
    "a submitter pod that goes": {
      before: queued("RayJob"),
      text: queued("RayJob", ...OVER_HTTP),
      line: "submissionMode: HTTPMode",
    },
    "a prebuilt Workload": {
      before: labelled("RayCluster", PREBUILT),
      text: labelled("RayCluster", PREBUILT, ...SCALED),
      line: "replicas: 3",
      message: "never admits it again",
    },
  },
  quiet: {
    "more hosts before 0.8.3": {
      before: queued("RayCluster"),
      text: queued("RayCluster", ...HOSTS),
      config: on("0.8.2"),
    },
    "a submitter pod that goes before 0.10": {
      before: queued("RayJob"),
      text: queued("RayJob", ...OVER_HTTP),
      config: on("0.9"),
    },
    "the same number of pods": {
      before: queued("RayCluster"),
      text: queued("RayCluster", ...HOSTS, "worker", "replicas: 1"),
    },
    "a renamed group": { before: queued("RayCluster"), text: queued("RayCluster", "worker", "groupName: cpu") },
    "a job with a generated name": {
      before: queued("RayJob", ...GENERATED),
      text: queued("RayJob", ...GENERATED, ...SCALED),
    },
    "a field that Kueue doesn't compare": {
      before: queued("RayCluster"),
      text: queued("RayCluster", "worker", "maxReplicas: 9"),
    },
    "an elastic cluster": { before: elastic("RayCluster"), text: elastic("RayCluster", ...SCALED) },
    "no queue": { before: labelled("RayCluster", {}), text: labelled("RayCluster", {}, ...SCALED) },
    "a service before 0.17": {
      before: queued("RayService"),
      text: queued("RayService", ...SCALED),
      config: on("0.16"),
    },
  },
});
