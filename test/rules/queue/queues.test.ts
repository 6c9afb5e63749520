import { testRule } from "../../support/harness.js";
import { clusterQueue, gpus, inMl, localQueue, object, queuedTo, together } from "../../support/neighbours.js";

const LABEL = "kueue.x-k8s.io/queue-name: research";
const queued = (...more) => inMl("RayCluster", ...queuedTo("research"), ...more);
const flavor = (name, spec) => object("ResourceFlavor", name, { spec });
const inQueue = (ray, ...objects) => together(ray, localQueue("research"), ...objects);
const kueue = (version) => ({ config: { kueue: { version } } });
const SHARED = clusterQueue("shared", { general: {} });

testRule("queue/missing-object", {
  reports: {
    "the ClusterQueue's name for the LocalQueue's": {
      ...together(inMl("RayCluster", ...queuedTo("shared")), localQueue("research"), SHARED),
      line: "kueue.x-k8s.io/queue-name: shared",
      message: "only has the ClusterQueue `shared`",
    },
    "a misspelt ClusterQueue": {
      ...together(queued(), localQueue("research", "shraed"), SHARED),
      line: LABEL,
      message: "Did you mean `shared`?",
    },
    "a misspelt flavor": { ...inQueue(queued(), SHARED, flavor("generl")), line: LABEL, message: "inactive" },
    "a misspelt priority class": {
      ...together(
        queued("RayCluster", "metadata:\n  labels:\n    kueue.x-k8s.io/priority-class: urgnet"),
        object("WorkloadPriorityClass", "urgent"),
      ),
      line: "kueue.x-k8s.io/priority-class: urgnet",
      fixed: "kueue.x-k8s.io/priority-class: urgent",
    },
  },
  quiet: {
    "a queue that is kept elsewhere, beside another": together(queued(), localQueue("batch"), SHARED),
    "flavors that are kept elsewhere": inQueue(queued(), SHARED),
    "a LocalQueue that may be named like its ClusterQueue": together(inMl("RayCluster", ...queuedTo("shared")), SHARED),
  },
});

const borrowing = (borrowingLimit, key = "cohortName") =>
  clusterQueue("shared", { general: { "nvidia.com/gpu": { nominalQuota: 4, borrowingLimit } } }, { [key]: "lab" });
const SCALING = [
  "cluster",
  "enableInTreeAutoscaling: true",
  "RayCluster",
  'metadata:\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"',
];
const sixCpus = clusterQueue("shared", { general: { cpu: 6 } });

testRule("queue/over-quota", {
  reports: {
    "more than it may borrow": {
      ...inQueue(queued(...gpus(4)), borrowing(3)),
      line: "replicas: 2",
      message: "needs 8 GPUs; ClusterQueue `shared` has 7 GPUs with all that it may borrow",
    },
    "the same with the older field": { ...inQueue(queued(...gpus(4)), borrowing(3, "cohort")), line: "replicas: 2" },
    "hosts of a replica": {
      ...inQueue(queued(...gpus(4), "worker", "numOfHosts: 2"), SHARED),
      line: "replicas: 2",
      message: "needs 16 GPUs",
    },
    "the autoscaler, from Kueue 0.19": {
      ...inQueue(queued(...SCALING), sixCpus),
      ...kueue("0.19.2"),
      line: "replicas: 2",
      message: "6.5 CPUs",
    },
    "a RuntimeClass's overhead": {
      ...inQueue(
        queued("workerPod", "runtimeClassName: kata"),
        sixCpus,
        object("RuntimeClass", "kata", { overhead: { podFixed: { cpu: "250m" } } }),
      ),
      line: "replicas: 2",
      message: "6.5 CPUs",
    },
    "the default queue, as a warning": {
      ...together(inMl("RayCluster", ...gpus(8)), localQueue("default"), SHARED),
      line: "replicas: 2",
      severity: "warning",
    },
  },
  quiet: {
    "what it may borrow": inQueue(queued(...gpus(4)), borrowing(4)),
    "the autoscaler, before Kueue 0.19": { ...inQueue(queued(...SCALING), sixCpus), ...kueue("0.18.3") },
    "a second flavor that holds it": inQueue(
      queued(...gpus(8)),
      clusterQueue("shared", { small: {}, large: { "nvidia.com/gpu": 16 } }),
    ),
    "a LimitRange's default request in place of the limit": inQueue(
      queued(),
      clusterQueue("shared", { general: { cpu: 3 } }),
      object("LimitRange", "sizes", { spec: { limits: [{ type: "Container", defaultRequest: { cpu: 1 } }] } }),
    ),
    "a resource without a queue": together(inMl("RayCluster", ...gpus(8)), localQueue("research"), SHARED),
  },
});

const TAINT = { key: "dedicated", value: "ml", effect: "NoSchedule" };
const TOLERATING = ["workerPod", "tolerations:\n  - {key: dedicated, operator: Exists}"];
const TWO = clusterQueue("shared", { general: {}, spot: {} });
const ZONED = [
  queued("workerPod", "nodeSelector:\n  zone: b"),
  TWO,
  flavor("general", { nodeLabels: { zone: "a" } }),
  flavor("spot", { nodeLabels: { spot: "true" } }),
];

testRule("queue/no-matching-flavor", {
  reports: {
    "a head that doesn't tolerate the only flavor": {
      ...inQueue(queued(...TOLERATING), SHARED, flavor("general", { nodeTaints: [TAINT] })),
      line: "spec:",
      message: "the head of RayCluster `demo`",
    },
    "a key that only another flavor has, on an older Kueue": {
      ...inQueue(...ZONED),
      ...kueue("0.15.8"),
      line: "zone: b",
    },
  },
  quiet: {
    "the same on a newer one": { ...inQueue(...ZONED), ...kueue("0.19.2") },
    "the flavor's own toleration": inQueue(
      queued(),
      SHARED,
      flavor("general", { nodeTaints: [TAINT], tolerations: [TAINT] }),
    ),
    "a flavor that is kept elsewhere": inQueue(queued(), TWO, flavor("general", { nodeTaints: [TAINT] })),
  },
});

const RACK = "kueue.x-k8s.io/podset-required-topology: rack";
const inRack = (level) =>
  inQueue(
    queued("worker", `template:\n  metadata:\n    annotations:\n      ${RACK}`),
    SHARED,
    flavor("general", { topologyName: "hall", nodeLabels: { pool: "a" } }),
    object("Topology", "hall", { spec: { levels: [{ nodeLabel: level }] } }),
  );

testRule("queue/no-such-topology", {
  reports: { "a level that the Topology lacks": { ...inRack("block"), line: RACK } },
  quiet: { "a level that it has": inRack("rack") },
});
