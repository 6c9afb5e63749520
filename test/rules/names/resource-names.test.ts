import { testRule } from "../../support/harness.js";
import { on, ONLY_SELECTOR } from "../cluster/specs.js";

const letters = (count) => "a".repeat(count);
const named = (kuberay, kind, name, ...more) => on(kuberay, kind, `metadata:\n  name: ${name}`, ...more);
const generated = (kuberay, kind, prefix) =>
  on(kuberay, kind, `metadata:\n  name: (left out)\n  generateName: ${prefix}`);
const renamed = (kuberay, kind, name, to, rest) => ({
  ...named(kuberay, kind, name),
  line: `name: ${name}`,
  fixed: `name: ${to}`,
  ...rest,
});
const OWN_SERVICE = ["head", "headService:\n  metadata:\n    name: ray-head"];
const LONG = "recommendation-embedding-batch-inference-prod";

testRule("names/missing", {
  reports: { "an empty name": { ...named("1.7", "RayJob", '""'), line: 'name: ""' } },
  quiet: {
    "a generated name": generated("1.7", "RayJob", "train-"),
    "a placeholder": named("1.7", "RayJob", "${NAME}"),
  },
});

testRule("names/invalid", {
  reports: {
    "capitals and underscores on any release": renamed("1.1", "RayCluster", "My_Model", "my-model", {
      message: "The API server rejects it",
    }),
    "a trailing hyphen": renamed("1.7", "RayJob", "model-", "model"),
    "a leading digit": renamed("1.4", "RayCluster", "7b-chat", "ray-7b-chat", { message: "never start it" }),
    "a leading digit with the Service that an old operator makes": renamed(
      "1.3",
      "RayCluster",
      "1-sample",
      "ray-1-sample",
      { severity: "warning", message: "`r-sample-head-svc`" },
    ),
    "a leading digit with the upgrade that will reject it": renamed("1.1", "RayService", "1-sample", "ray-1-sample", {
      severity: "warning",
      message: "`r-sample-serve-svc`. KubeRay 1.1 still accepts it, but it will fail after an upgrade to 1.4",
    }),
    "a dot that reaches an old operator's Service": renamed("1.3", "RayCluster", "my.model", "my-model", {
      message:
        "`my.model` is not a valid Service name: it contains a dot. KubeRay 1.3 names a Service `my.model-head-svc`",
    }),
    "a dot that trimming removes": {
      ...renamed("1.3", "RayCluster", `a.${letters(45)}`, `a-${letters(39)}`),
      severity: "warning",
    },
    "a dot next to a cluster's own Service name": {
      ...renamed("1.3", "RayCluster", "my.model", "my-model"),
      ...named("1.3", "RayCluster", "my.model", ...OWN_SERVICE),
      severity: "warning",
    },
    "a dot next to a job's own Service name": {
      ...renamed("1.3", "RayJob", "my.model", "my-model"),
      ...named("1.3", "RayJob", "my.model", ...OWN_SERVICE),
      severity: "warning",
    },
    "a cron job": renamed("1.6", "RayCronJob", "3am", "ray-3am", { message: "never runs a job" }),
    "a prefix": {
      ...generated("1.7", "RayJob", "Train-"),
      line: "generateName: Train-",
      fixed: "generateName: train-",
    },
  },
  quiet: {
    "one letter": named("1.7", "RayCluster", "a"),
    "a prefix that ends in a hyphen": generated("1.7", "RayJob", "train-"),
  },
});

testRule("names/too-long", {
  reports: {
    "a cluster of 54": renamed("1.4", "RayCluster", letters(54), letters(53), {
      message: "the limit for a RayCluster is 53",
    }),
    "a job of 48": renamed("1.7", "RayJob", letters(48), letters(47)),
    "a service of 48": renamed("1.7", "RayService", letters(48), letters(47)),
    "a cluster of 54 before the upgrade, with a name that is not trimmed": renamed(
      "1.3",
      "RayCluster",
      letters(54),
      letters(41),
      { severity: "warning", message: `\`${letters(41)}-head-svc\`` },
    ),
    "a cluster that overflows its label": renamed("1.3", "RayCluster", letters(64), letters(41), {
      message: "into a label",
    }),
    "a job whose cluster overflows its label": renamed("1.3", "RayJob", letters(47), letters(46), {
      message: "-raycluster-xxxxx",
    }),
    "a selecting job whose submitter is rejected": {
      ...renamed("1.3", "RayJob", letters(64), letters(46)),
      ...named("1.3", "RayJob", letters(64), "job", ONLY_SELECTOR),
      message: "submitter Job",
    },
    "a selecting job that only the upgrade rejects": {
      ...renamed("1.3", "RayJob", letters(63), letters(46)),
      ...named("1.3", "RayJob", letters(63), "job", ONLY_SELECTOR),
      severity: "warning",
    },
    "a cron job of 37": renamed("1.7", "RayCronJob", letters(37), letters(36)),
    "a cron job of 37 before the upgrade": renamed("1.6", "RayCronJob", letters(37), letters(36), {
      severity: "warning",
      message: "will fail after an upgrade to 1.7",
    }),
    "a cron job whose jobs are rejected": renamed("1.6", "RayCronJob", letters(42), letters(36)),
    "a prefix with its random suffix": {
      ...generated("1.7", "RayJob", `${letters(42)}-`),
      line: `generateName: ${letters(42)}-`,
      fixed: `generateName: ${letters(41)}-`,
      message: "48 characters with its random suffix",
    },
  },
  quiet: {
    "a cluster of 53": named("1.7", "RayCluster", letters(53)),
    "a job of 47": named("1.4", "RayJob", letters(47)),
    "a job of 46 on an old operator": named("1.3", "RayJob", letters(46)),
    "a cron job of 36": named("1.6", "RayCronJob", letters(36)),
    "a name that is invalid as well": named("1.7", "RayJob", `7${letters(60)}`),
  },
});

testRule("names/trimmed", {
  reports: {
    "a service": renamed("1.3", "RayService", LONG, "recommendation-embedding-batch-inference", {
      message: "`mendation-embedding-batch-inference-prod-serve-svc`",
    }),
    "a cluster": renamed("1.1", "RayCluster", LONG, "recommendation-embedding-batch-inference", {
      message: "`mmendation-embedding-batch-inference-prod-head-svc`",
    }),
    "a cut that lands on a hyphen": renamed("1.3", "RayCluster", `b-${letters(40)}`, `b-${letters(39)}`, {
      message: `\`r${letters(40)}-head-svc\``,
    }),
  },
  quiet: {
    "a newer operator": named("1.4", "RayService", LONG),
    "a job": named("1.3", "RayJob", LONG),
    "a cluster of 41": named("1.3", "RayCluster", letters(41)),
    "a service of 40": named("1.3", "RayService", letters(40)),
    "a Service with its own name": named("1.3", "RayCluster", LONG, ...OWN_SERVICE),
  },
});
