import { testRule } from "../../support/harness.js";
import { env, on, withGate } from "./specs.js";

const gated = (options, ...more) =>
  withGate(
    "GCSFaultToleranceEmbeddedStorage",
    on("1.7", "cluster", `gcsFaultToleranceOptions:\n  ${options}`, ...more),
  );
const ROCKSDB = "backend: rocksdb";

testRule("cluster/wrong-storage-backend", {
  reports: {
    "a Redis field": { ...gated(`${ROCKSDB}\n  externalStorageNamespace: one`), line: "externalStorageNamespace: one" },
    "storage without a backend": {
      ...gated("storage: {size: 1Gi}"),
      line: "storage: {size: 1Gi}",
      fixed: "storage: {size: 1Gi}\nbackend: rocksdb",
    },
    "storage next to an address": { ...gated("redisAddress: redis:6379\n  storage: {}"), line: "storage: {}" },
  },
  quiet: { "an empty address": gated(`${ROCKSDB}\n  redisAddress: ""`) },
});

testRule("cluster/storage-claim-conflict", {
  reports: {
    "a size": {
      ...gated(`${ROCKSDB}\n  storage:\n    claimName: gcs\n    size: 1Gi`),
      line: "claimName: gcs",
      fixed: "",
    },
  },
  quiet: { "no access modes": gated(`${ROCKSDB}\n  storage:\n    claimName: gcs\n    accessModes: []`) },
});

testRule("cluster/storage-set-by-hand", {
  reports: {
    "a variable": {
      ...gated(ROCKSDB, "headContainer", env("RAY_gcs_storage", "rocksdb")),
      line: "- name: RAY_gcs_storage",
      fixed: "",
    },
    "the path": {
      ...gated(ROCKSDB, "headContainer", "volumeMounts:\n  - name: data\n    mountPath: /data/gcs"),
      line: "mountPath: /data/gcs",
    },
    "a volume and its mount, once": {
      ...gated(
        ROCKSDB,
        "headPod",
        "volumes: [{name: gcs-storage}]",
        "headContainer",
        "volumeMounts: [{name: gcs-storage, mountPath: /gcs}]",
      ),
      line: "volumes: [{name: gcs-storage}]",
    },
  },
  quiet: { "a worker's volume": gated(ROCKSDB, "workerPod", "volumes: [{name: gcs-storage}]") },
});
