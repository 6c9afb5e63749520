import { testRule } from "../../support/harness.js";
import { gpus, inMl, object, together } from "../../support/neighbours.js";

const pool = (name, spec = {}, labels = undefined) =>
  object("NodePool", name, { spec: { template: { metadata: { labels }, spec } } });
const selecting = (lines) => inMl("RayCluster", "workerPod", `nodeSelector:\n  ${lines.join("\n  ")}`);
const TAINTED = { taints: [{ key: "dedicated", effect: "NoSchedule" }] };
const ON_GPU = "karpenter.sh/nodepool: gpu";
const eitherPool = inMl(
  "RayCluster",
  "workerPod",
  "affinity:\n  nodeAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n      nodeSelectorTerms:\n        - matchExpressions:\n            - {key: karpenter.sh/nodepool, operator: In, values: [gpu, spare]}",
);

testRule("node/pool-makes-no-node", {
  reports: {
    "a pool that a label of the team's own selects": {
      ...together(selecting(["team: ml"]), pool("gpu", TAINTED, { team: "ml" })),
      line: "team: ml",
    },
    "a label that the pool doesn't define": {
      ...together(selecting([ON_GPU, "disk: nvme"]), pool("gpu")),
      line: "disk: nvme",
    },
    "a beta key for the same label": {
      ...together(
        selecting([ON_GPU, "beta.kubernetes.io/arch: arm64"]),
        pool("gpu", { requirements: [{ key: "kubernetes.io/arch", operator: "In", values: ["amd64"] }] }),
      ),
      line: "beta.kubernetes.io/arch: arm64",
    },
  },
  quiet: {
    "a second pool with that label": together(
      selecting(["team: ml"]),
      pool("gpu", TAINTED, { team: "ml" }),
      pool("cpu", {}, { team: "ml" }),
    ),
    "a value that no pool gives, which a node group may": together(
      selecting(["team: core"]),
      pool("gpu", TAINTED, { team: "ml" }),
    ),
    "a label that the pool leaves open": together(
      selecting([ON_GPU, "disk: nvme"]),
      pool("gpu", { requirements: [{ key: "disk", operator: "Exists" }] }),
    ),
    "another pool that is kept elsewhere": together(eitherPool, pool("gpu", TAINTED)),
    "a pod that is not tied to Karpenter": together(inMl("RayCluster"), pool("gpu", TAINTED)),
  },
});

const claim = (mode, storageClassName) =>
  object("PersistentVolumeClaim", "models", { spec: { accessModes: [mode], storageClassName } });
const mounting = (scope, ...more) =>
  inMl("RayCluster", scope, "volumes:\n  - name: models\n    persistentVolumeClaim:\n      claimName: models", ...more);

testRule("node/claim-for-one-node", {
  reports: {
    "GPU workers on the default class": {
      ...together(mounting("workerPod", ...gpus(1)), claim("ReadWriteOnce")),
      line: "claimName: models",
    },
    "a claim for one pod": {
      ...together(mounting("workerPod"), claim("ReadWriteOncePod", "local-path")),
      line: "claimName: models",
      message: "Only the first",
    },
  },
  quiet: {
    "the head alone": together(mounting("headPod"), claim("ReadWriteOnce", "gp3")),
    "local storage": together(mounting("workerPod", ...gpus(1)), claim("ReadWriteOnce", "local-path")),
    "workers on one named node": together(
      mounting("workerPod", "workerPod", "nodeSelector:\n  kubernetes.io/hostname: a"),
      claim("ReadWriteOnce", "gp3"),
    ),
  },
});
