import { testRule } from "../../support/harness.js";
import { on, SELECTOR } from "../cluster/specs.js";

const labelled = (label) => `template:\n  metadata:\n    labels:\n      team: search\n      ${label}`;
const APP = "app.kubernetes.io/name: trainer";
const removed = (kuberay, kind, role, label, rest) => ({
  ...on(kuberay, kind, "", role, labelled(label)),
  line: label,
  fixed: "",
  ...rest,
});
const labelledOn = (kuberay, kind, role, label) => on(kuberay, kind, "", role, labelled(label));

testRule("labels/app-name-on-head", {
  reports: {
    "a cluster on 1.1": removed("1.1", "cluster", "head", APP, { severity: "error", message: "never becomes ready" }),
    "a job on 1.1": removed("1.1", "job", "head", APP, { severity: "error", message: "the job never starts" }),
    "a service on 1.1, which runs": removed("1.1", "service", "head", APP, { message: "no endpoints" }),
    "a service on 1.7": removed("1.7", "service", "head", APP, { message: "stable head Service" }),
    "a job from 1.5": removed("1.5", "job", "head", APP, { message: "stable head Service" }),
    "the group's own labels, which no Service follows": {
      ...on("1.5", "head", `labels:\n  team: search\n  ${APP}`),
      line: APP,
      fixed: "",
      message: "workers never join",
    },
  },
  quiet: {
    "a cluster from 1.2": labelledOn("1.2", "cluster", "head", APP),
    "a job without a stable Service": labelledOn("1.4", "job", "head", APP),
    "the operator's value": labelledOn("1.1", "job", "head", "app.kubernetes.io/name: kuberay"),
    "a placeholder": labelledOn("1.1", "job", "head", "app.kubernetes.io/name: ${APP}"),
    workers: labelledOn("1.1", "job", "worker", APP),
    "the resource itself": on("1.1", "RayJob", `metadata:\n  labels:\n    ${APP}`),
    "a spec that a selector leaves unused": on("1.1", "job", SELECTOR, "head", labelled(APP)),
    "a cluster whose group and template agree": on("1.7", "head", `labels:\n  ${APP}\n${labelled(APP)}`),
  },
});

testRule("labels/head-selector-overridden", {
  reports: {
    "another creator": removed("1.7", "cluster", "head", "app.kubernetes.io/created-by: platform"),
    "an identifier that a job's random name cannot match": removed(
      "1.1",
      "job",
      "head",
      "ray.io/identifier: demo-head",
    ),
  },
  quiet: {
    "the operator's creator": labelledOn("1.7", "job", "head", "app.kubernetes.io/created-by: kuberay-operator"),
    "the operator's identifier": labelledOn("1.7", "cluster", "head", "ray.io/identifier: demo-head"),
    workers: labelledOn("1.7", "cluster", "worker", "app.kubernetes.io/created-by: platform"),
  },
});

testRule("labels/serve-overridden", {
  reports: {
    "a head that opts out": removed("1.3", "service", "head", 'ray.io/serve: "false"', {
      fixed: "spec:\nexcludeHeadPodFromServeSvc: true",
    }),
    "a head on a release without the switch": removed("1.2", "service", "head", 'ray.io/serve: "false"', {
      fixed: undefined,
    }),
    workers: removed("1.7", "service", "worker", 'ray.io/serve: "false"', { fixed: undefined }),
  },
  quiet: {
    "a cluster": labelledOn("1.7", "cluster", "head", 'ray.io/serve: "false"'),
    "the operator's value": labelledOn("1.7", "service", "worker", 'ray.io/serve: "true"'),
    "an excluded head": on(
      "1.7",
      "service",
      "excludeHeadPodFromServeSvc: true",
      "head",
      labelled('ray.io/serve: "false"'),
    ),
  },
});

testRule("labels/reserved", {
  reports: {
    "a group that an old operator loses": removed("1.2", "cluster", "worker", "ray.io/group: gpu", {
      message: "keeps creating more",
    }),
    "a group that a newer one ignores": removed("1.3", "cluster", "worker", "ray.io/group: gpu", {
      message: "ignores `gpu`",
    }),
    "a job's name, which is not its cluster's": removed("1.1", "job", "head", "ray.io/cluster: demo"),
  },
  quiet: {
    "the group's own name": labelledOn("1.2", "cluster", "worker", "ray.io/group: workers"),
    "the cluster's own name": labelledOn("1.2", "cluster", "head", "ray.io/cluster: demo"),
    "a label that an old operator doesn't find the head by": labelledOn("1.2", "cluster", "head", "ray.io/group: main"),
  },
});
