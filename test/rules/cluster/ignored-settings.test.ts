import { testRule } from "../../support/harness.js";
import { env, on } from "./specs.js";

const FT = 'ray.io/ft-enabled: "true"';
const SERVE = 'ray.io/enable-serve-service: "true"';
const annotated = (kind, line, ...more) => on("1.7", kind, `metadata:\n  annotations:\n    ${line}`, ...more);
const onHead = (line) => ["head", `template:\n  metadata:\n    annotations:\n      ${line}`];

testRule("cluster/switch-not-read", {
  reports: {
    "one on the head's template": {
      ...on("1.2", ...onHead(FT)),
      line: FT,
      message: "on a pod template",
      fixed: `name: demo\nannotations:\n${FT}\nannotations: {}`,
    },
    "a label on a cron job": { ...on("1.7", "RayCronJob", `metadata:\n  labels:\n    ${SERVE}`), line: SERVE },
    "another word for true": {
      ...annotated("RayJob", 'ray.io/ft-enabled: "yes"'),
      line: 'ray.io/ft-enabled: "yes"',
      fixed: FT,
    },
    "a capital where case matters": {
      ...annotated("RayCluster", 'ray.io/enable-serve-service: "True"'),
      line: 'ray.io/enable-serve-service: "True"',
      fixed: SERVE,
    },
    "one on a cron job": { ...annotated("RayCronJob", FT), line: FT, message: "gcsFaultToleranceOptions" },
  },
  quiet: {
    "a capital where case doesn't matter": annotated("RayCluster", 'ray.io/ft-enabled: "True"'),
    "a switch that is off": annotated("RayCronJob", 'ray.io/ft-enabled: "false"'),
    "a copy on the template": annotated("RayCluster", FT, ...onHead(FT)),
    "fault tolerance by options": on("1.7", "cluster", "gcsFaultToleranceOptions: {redisAddress: r:1}", ...onHead(FT)),
    "an address, which has its own finding": on("1.7", ...onHead(FT), "headContainer", env("RAY_REDIS_ADDRESS", "r:1")),
    "a RayService, which has that Service anyway": on("1.7", "service", "", ...onHead(SERVE)),
  },
});

const MULTIKUEUE = "managedBy: kueue.x-k8s.io/multikueue";

testRule("cluster/nested-managed-by", {
  reports: {
    "a job's cluster": { ...on("1.3", "job", "", "cluster", MULTIKUEUE), line: MULTIKUEUE, message: "the job itself" },
    "a repeat": { ...on("1.7", "service", MULTIKUEUE, "cluster", MULTIKUEUE), line: MULTIKUEUE, fixed: "" },
  },
  quiet: {
    "a RayCluster": on("1.7", "cluster", MULTIKUEUE),
    "the job itself": on("1.7", "job", MULTIKUEUE),
  },
});
