import { testRule } from "../../support/harness.js";
import { labelled, podsWith } from "../kueue/cases.js";
import { barePod, GANG, head, on, Y } from "./cases.js";

const ID = `${Y}app-id: run-1`;
const SCALES = ["cluster", "enableInTreeAutoscaling: true"];
const taskGroups = (json) => `${Y}task-groups: '${json}'`;
const OWN = taskGroups('[{"name": "headgroup", "minMember": 1, "minResource": {"cpu": "2"}}]');
const gang = (...more) => labelled("RayCluster", { labels: [GANG, ID] }, ...more);
const ownGang = (...more) => labelled("RayCluster", { labels: [GANG, ID], annotations: [OWN] }, ...more);
const EMPTY = ["worker", "minReplicas: 0"];

testRule("yunikorn/gang-with-empty-group", {
  reports: {
    "a group of fixed size": { text: gang(...EMPTY), line: "minReplicas: 0", fixed: "minReplicas: 2" },
    "a group that scales to zero": { text: gang(...EMPTY, ...SCALES), line: "minReplicas: 0", message: "at least 1" },
    "the resource's own task groups on 1.4": {
      text: ownGang(...EMPTY),
      kuberay: "1.4",
      line: "minReplicas: 0",
      fixed: "minReplicas: 2",
    },
  },
  quiet: {
    "no gang": { text: labelled("RayCluster", { labels: [ID] }, ...EMPTY) },
    "the resource's own task groups on 1.5": { text: ownGang(...EMPTY), kuberay: "1.5" },
    "a gang for an unknown scheduler": { text: labelled("RayCluster", { labels: [GANG] }, ...EMPTY) },
  },
});

const HOSTS = ["worker", "minReplicas: 2\nnumOfHosts: 4"];
testRule("yunikorn/partial-gang", {
  reports: {
    "more replicas than the minimum": { text: gang(), line: "minReplicas: 1", fixed: "minReplicas: 2" },
    "hosts on 1.4": { text: gang(...HOSTS), kuberay: "1.4", line: "numOfHosts: 4", message: "instead of 8" },
  },
  quiet: { autoscaling: { text: gang(...SCALES) }, "hosts on 1.5": { text: gang(...HOSTS), kuberay: "1.5" } },
});

testRule("yunikorn/gang-without-application", {
  reports: {
    "no id": { text: labelled("RayCluster", { labels: [GANG] }), config: on("1.7"), line: GANG },
    "an id on the head alone": {
      text: head({ labels: [ID] }, [GANG]),
      config: on("1.7"),
      line: GANG,
      message: "Some pods",
    },
    "an id that cannot name a pod": {
      text: labelled("RayJob", { labels: [GANG, `${Y}app-id: Run_1`] }),
      line: `${Y}app-id: Run_1`,
      fixed: ID,
    },
  },
  quiet: {
    "a placeholder": { text: labelled("RayCluster", { labels: [GANG, `${Y}app-id: \${RUN}`] }) },
    "an id with a finding of its own": {
      text: labelled("RayCluster", { labels: [GANG], annotations: [ID] }),
      config: on("1.7"),
    },
  },
});

const inPod = (json) => ({ text: barePod({ annotations: [taskGroups(json)] }), line: taskGroups(json) });
testRule("yunikorn/invalid-task-groups", {
  reports: {
    "broken JSON": inPod('[{"name": "a",}]'),
    "no name": inPod('[{"minMember": 1, "minResource": {}}]'),
    "no members": { ...inPod('[{"name": "a", "minMember": 0, "minResource": {}}]'), message: "minMember" },
    "no resources": { ...inPod('[{"name": "a", "minMember": 1}]'), message: "minResource" },
  },
  quiet: { "keys in another case": inPod('[{"Name": "a", "MinMember": 1, "MinResource": {"cpu": 1}}]') },
});

testRule("yunikorn/task-groups-unused", {
  reports: {
    "no gang label": {
      text: labelled("RayCluster", { labels: [ID], annotations: [OWN] }),
      line: OWN,
      fixed: `${ID}\n${GANG}`,
    },
    "KubeRay 1.4": { text: ownGang(), kuberay: "1.4", line: OWN, message: "KubeRay before 1.5 doesn't copy" },
    "a template's, which KubeRay overwrites": { text: gang("head", podsWith({ annotations: [OWN] })), line: OWN },
  },
  quiet: {
    "KubeRay 1.5": { text: ownGang(), kuberay: "1.5" },
    "a template's without the gang label": { text: head({ annotations: [OWN] }) },
  },
});

testRule("yunikorn/gang-group-name", {
  reports: {
    "a capital": { text: gang("worker", "groupName: GPU"), line: "- groupName: GPU", fixed: "- groupName: gpu" },
  },
  quiet: {
    "no gang": { text: labelled("RayCluster", { labels: [ID] }, "worker", "groupName: GPU") },
    "a capital that is cut off": { text: gang("worker", `groupName: ${"a".repeat(20)}B`) },
  },
});

const IMAGE = "image: example.com/ray-app:next";
const served = (labels, ...more) => labelled("RayService", { labels }, ...more);
testRule("yunikorn/rollout-without-gang", {
  reports: {
    "a new image": { before: served([GANG, ID]), text: served([GANG, ID], "headContainer", IMAGE), line: IMAGE },
  },
  quiet: {
    "a new id": { before: served([GANG, ID]), text: served([GANG, `${ID}b`], "headContainer", IMAGE) },
    "no gang": { before: served([ID]), text: served([ID], "headContainer", IMAGE) },
    "no new cluster": { before: served([GANG, ID]), text: served([GANG, ID], "worker", "maxReplicas: 9") },
  },
});
