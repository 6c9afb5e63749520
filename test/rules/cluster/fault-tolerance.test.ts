import { testRule } from "../../support/harness.js";
import { env, on } from "./specs.js";

const OPTIONS = "gcsFaultToleranceOptions:\n  redisAddress: redis:6379\n";
const ADDRESS = env("RAY_REDIS_ADDRESS", "redis:6379");
const annotated = (kind, annotation) => [kind, `metadata:\n  annotations:\n    ${annotation}`];
const ENABLED = 'ray.io/ft-enabled: "true"';
const fromSecret = (name) => `env:\n  - name: ${name}\n    valueFrom:\n      secretKeyRef: {name: redis, key: value}`;

testRule("cluster/fault-tolerance-mixed", {
  reports: {
    "the annotation": { ...on("1.3", ...annotated("RayJob", ENABLED), "cluster", OPTIONS), line: ENABLED, fixed: "" },
    "the storage annotation": {
      ...on("1.7", ...annotated("RayCluster", "ray.io/external-storage-namespace: one"), "cluster", OPTIONS),
      line: "ray.io/external-storage-namespace: one",
      fixed: "redisAddress: redis:6379\nexternalStorageNamespace: one",
    },
    "the address": {
      ...on("1.7", "cluster", OPTIONS, "headContainer", ADDRESS),
      line: "- name: RAY_REDIS_ADDRESS",
      fixed: "",
    },
    "a variable and the flag that passes it on, once": {
      ...on(
        "1.7",
        "cluster",
        OPTIONS,
        "head",
        "rayStartParams:\n  redis-password: $REDIS_PASSWORD",
        "headContainer",
        fromSecret("REDIS_PASSWORD"),
      ),
      line: "- name: REDIS_PASSWORD",
      fixed: "redisAddress: redis:6379\nredisPassword:\nvalueFrom:\nsecretKeyRef: {name: redis, key: value}",
    },
    "a literal password, without repeating it in a fix": {
      ...on("1.7", "cluster", OPTIONS, "head", "rayStartParams:\n  redis-password: swordfish"),
      line: "redis-password: swordfish",
    },
  },
  quiet: {
    "an empty flag": on("1.7", "cluster", OPTIONS, "head", 'rayStartParams:\n  redis-password: ""'),
    "a worker's password": on("1.7", "cluster", OPTIONS, "workerContainer", fromSecret("REDIS_PASSWORD")),
    "a cron job's annotation, which its jobs never get": on(
      "1.7",
      ...annotated("RayCronJob", ENABLED),
      "cluster",
      OPTIONS,
    ),
  },
});

testRule("cluster/redis-username-on-head", {
  reports: {
    "the variable": { ...on("1.3", "headContainer", env("REDIS_USERNAME", "ray")), line: "- name: REDIS_USERNAME" },
    "the flag on an older operator": {
      ...on("1.2", "head", "rayStartParams:\n  redis-username: ray"),
      line: "redis-username: ray",
      severity: "warning",
    },
  },
});

testRule("cluster/redis-without-fault-tolerance", {
  reports: {
    "the address alone": {
      ...on("1.3", "headContainer", ADDRESS),
      line: "- name: RAY_REDIS_ADDRESS",
      fixed: 'name: demo\nannotations:\nray.io/ft-enabled: "true"',
    },
    "an annotated cron job": {
      ...on("1.7", ...annotated("RayCronJob", ENABLED), "headContainer", ADDRESS),
      line: "- name: RAY_REDIS_ADDRESS",
      message: "passes no annotations",
    },
  },
  quiet: {
    "the annotation in any case": on(
      "1.7",
      ...annotated("RayService", 'ray.io/ft-enabled: "True"'),
      "headContainer",
      ADDRESS,
    ),
  },
});

testRule("cluster/fault-tolerance-without-redis", {
  reports: {
    "the annotation alone": { ...on("1.2", ...annotated("RayCluster", ENABLED)), line: ENABLED },
    "empty options": { ...on("1.7", "cluster", "gcsFaultToleranceOptions: {}"), line: "gcsFaultToleranceOptions: {}" },
  },
  quiet: {
    "options that the release lacks": on(
      "1.2",
      "RayCluster",
      'metadata:\n  annotations: {ray.io/ft-enabled: "true"}',
      "cluster",
      "gcsFaultToleranceOptions: {redisAddress: redis}",
    ),
    "variables from a Secret": on(
      "1.2",
      ...annotated("RayCluster", ENABLED),
      "headContainer",
      "envFrom:\n  - secretRef: {name: redis}",
    ),
    "embedded storage": on("1.7", "cluster", "gcsFaultToleranceOptions:\n  backend: rocksdb"),
  },
});
