import { edit, editUnder } from "../../support/edits.js";
import { testRule } from "../../support/harness.js";

const cluster = (shared, change, rest) => editUnder("RayCluster", shared, change, rest);
const ports = (...ports) => ["headContainer", `ports:\n${ports.map((port) => `  - {${port}}`).join("\n")}`];
const [GCS, SERVE] = ["name: gcs, containerPort: 6379", "name: serve, containerPort: 8000"];
const storage = (fields) => ["cluster", `gcsFaultToleranceOptions:\n  backend: rocksdb\n  storage:\n    ${fields}`];
const INGRESS = ["head", "enableIngress: true"];

testRule("edit/head-service-not-updated", {
  reports: {
    "another type, also with Recreate": cluster(
      ["cluster", "upgradeStrategy: {type: Recreate}"],
      ["head", "serviceType: NodePort"],
      {
        line: "serviceType: NodePort",
      },
    ),
    "an annotation": cluster([], ["cluster", "headServiceAnnotations:\n  a: b"], { line: "a: b" }),
    "a new port": edit("RayCluster", ports(GCS), ports(GCS, SERVE), { line: `- {${SERVE}}` }),
    "the label that it selects": cluster(
      [],
      ["head", "template:\n  metadata:\n    labels:\n      app.kubernetes.io/name: a"],
      {
        severity: "warning",
        line: "app.kubernetes.io/name: a",
        message: "cannot reach the next head pod",
      },
    ),
  },
  quiet: {
    "the default type, spelt out": cluster([], ["head", "serviceType: ClusterIP"]),
    "reordered ports": edit("RayCluster", ports(GCS, SERVE), ports(SERVE, GCS)),
    "a worker's ports": cluster([], ["workerContainer", `ports: [{${SERVE}}]`]),
    "a RayService": editUnder("RayService", [], ["head", "serviceType: NodePort"]),
  },
});

testRule("edit/ingress-left-behind", {
  reports: {
    "turning it off": cluster(INGRESS, ["head", "enableIngress: false"], { line: "enableIngress: false" }),
    "removing the field": edit("RayCluster", INGRESS, [], { line: "headGroupSpec:" }),
  },
  quiet: { "turning it on": cluster([], INGRESS) },
});

testRule("edit/storage-not-updated", {
  reports: {
    "another size": edit("RayCluster", storage("size: 1Gi"), storage("size: 2Gi"), {
      line: "size: 2Gi",
      message: "`size`",
    }),
  },
  quiet: {
    "another spelling": edit("RayCluster", storage("size: 1Gi"), storage("size: 1024Mi")),
    "a first claim": cluster([], storage("size: 1Gi")),
    "a claim of the team's own": edit("RayCluster", storage("size: 1Gi"), storage("claimName: state")),
  },
});
