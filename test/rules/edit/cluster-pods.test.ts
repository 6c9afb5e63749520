import { edit, editUnder, groups } from "../../support/edits.js";
import { testRule } from "../../support/harness.js";

const cluster = (shared, change, rest) => editUnder("RayCluster", shared, change, rest);
const between = (before, after, rest) => edit("RayCluster", before, after, rest);

const IMAGE = "image: example.com/ray-app:next";
const NEW_IMAGE = ["workerContainer", IMAGE];
const RECREATE = ["cluster", "upgradeStrategy: {type: Recreate}"];
const AUTOSCALING = ["cluster", "enableInTreeAutoscaling: true"];
const SUSPENDED = ["cluster", "suspend: true"];
const QUEUED = ["RayCluster", "metadata: {labels: {kueue.x-k8s.io/queue-name: a}}"];
const ELASTIC = ["RayCluster", 'metadata: {annotations: {kueue.x-k8s.io/elastic-job: "true"}}'];
const env = (...names) => ["headContainer", `env:\n${names.map((name) => `  - {name: ${name}, value: x}`).join("\n")}`];
const [A, B, C] = ["a", "b", "c"].map((name) => `groupName: ${name}\n    replicas: 1`);

testRule("edit/pods-not-updated", {
  reports: {
    "a new image, once for all groups": cluster([], ["headContainer", IMAGE, ...NEW_IMAGE], {
      line: IMAGE,
      message: "`upgradeStrategy.type: Recreate`",
    }),
    "a variable that is put first": between(env("A", "B"), env("C", "A", "B"), { line: "- {name: C, value: x}" }),
    "a removed variable": between(env("A", "B"), env("B"), { line: "env:" }),
    "a start parameter": cluster([], ["head", 'rayStartParams:\n  num-cpus: "0"'], {
      kuberay: "1.1",
      line: 'num-cpus: "0"',
    }),
    "turning autoscaling on": cluster([], AUTOSCALING, { line: "enableInTreeAutoscaling: true" }),
    "the autoscaler's image": cluster(AUTOSCALING, ["cluster", `autoscalerOptions:\n  ${IMAGE}`], { line: IMAGE }),
    "fault tolerance by annotation": cluster(
      [],
      ["RayCluster", 'metadata:\n  annotations:\n    ray.io/ft-enabled: "true"'],
      {
        line: 'ray.io/ft-enabled: "true"',
      },
    ),
    "tolerations, which Recreate doesn't notice": cluster(
      RECREATE,
      ["workerPod", "tolerations:\n  - operator: Exists"],
      {
        line: "- operator: Exists",
      },
    ),
    "an elastic cluster under Kueue": cluster([...QUEUED, ...ELASTIC], NEW_IMAGE, { line: IMAGE }),
    "a group whose size is a placeholder": cluster(["worker", 'replicas: "${N}"'], NEW_IMAGE, { line: IMAGE }),
  },
  quiet: {
    scaling: cluster([], ["worker", "replicas: 3\nmaxReplicas: 9"]),
    "a new group": between(groups(A), groups(B, A)),
    "reordered groups": between(groups(A, B), groups(B, A)),
    "reordered variables": between(env("A", "B"), env("B", "A")),
    "another spelling of a quantity": cluster([], ["headContainer", "resources: {limits: {cpu: 2000m}}"]),
    "a default that is spelt out": cluster([], ["cluster", "enableInTreeAutoscaling: false"]),
    "what the autoscaler reads all along": cluster(AUTOSCALING, [
      "cluster",
      "autoscalerOptions: {idleTimeoutSeconds: 9}",
    ]),
    Recreate: cluster([], [...RECREATE, ...NEW_IMAGE]),
    "resuming a cluster": between(SUSPENDED, NEW_IMAGE),
    "suspending a cluster": cluster([], [...SUSPENDED, ...NEW_IMAGE]),
    "a group without pods": cluster(["worker", "replicas: 0\nminReplicas: 0"], NEW_IMAGE),
    "a cluster that Kueue requeues": cluster(QUEUED, NEW_IMAGE),
    "a cluster that Kueue requeues without a queue name": cluster([], NEW_IMAGE, {
      config: { kueue: { manageJobsWithoutQueueName: true } },
    }),
    "a change that rides on a requeue": cluster(QUEUED, ["worker", 'replicas: 3\nrayStartParams: {num-cpus: "1"}']),
    "the fix of a value that was rejected": between(["headContainer", "resources: {limits: {memory: 8GB}}"], []),
    "the head's ports, which are the Service's": cluster([], ["headContainer", "ports: [{name: a, containerPort: 1}]"]),
    "a RayService": editUnder("RayService", [], NEW_IMAGE),
  },
});

testRule("edit/all-pods-recreated", {
  reports: {
    "a new group": between([...RECREATE, ...groups(A)], [...RECREATE, ...groups(A, B)], { line: "- groupName: b" }),
  },
  quiet: {
    "a new image": cluster(RECREATE, NEW_IMAGE),
    scaling: cluster(RECREATE, ["worker", "replicas: 3\nmaxReplicas: 9"]),
    "turning it on": cluster([], RECREATE),
    "a removed group": between([...RECREATE, ...groups(A, B)], [...RECREATE, ...groups(A)]),
    "a new group without it": between(groups(A), groups(A, B)),
    suspending: cluster(RECREATE, SUSPENDED),
  },
});

testRule("edit/worker-group-removed", {
  reports: {
    "a rename, which Kueue doesn't see": cluster(QUEUED, ["worker", "groupName: cpu"], { line: "- groupName: cpu" }),
    "a removed group": between(groups(A, B), groups(B), {
      line: "workerGroupSpecs:",
      message: "removed worker group `a`",
    }),
    "a renamed group": between(groups(A, B), groups(A, C), { line: "- groupName: c", message: "group `b`" }),
    "all groups": between(groups(A, B), ["cluster", "workerGroupSpecs: (left out)"], {
      line: "spec:",
      message: "groups `a` and `b`",
    }),
    "an autoscaled group that starts empty": between(
      [...AUTOSCALING, ...groups(A, "groupName: b")],
      [...AUTOSCALING, ...groups(A)],
      {
        line: "workerGroupSpecs:",
      },
    ),
  },
  quiet: {
    "a group without replicas": between(groups(A, "groupName: b"), groups(A)),
    "an autoscaled group that was capped at zero": between(
      [...AUTOSCALING, ...groups(A, "groupName: b\n    maxReplicas: 0")],
      [...AUTOSCALING, ...groups(A)],
    ),
    "a suspended group": between(groups(A, `${B}\n    suspend: true`), groups(A)),
    "a name that becomes a placeholder": between(groups(A), groups('groupName: "${GROUP}"')),
    Recreate: between(groups(A, B), [...RECREATE, ...groups(A)]),
    "a cluster that Kueue requeues": between([...QUEUED, ...groups(A, B)], [...QUEUED, ...groups(A)]),
    "a RayService": edit("RayService", groups(A, B), groups(A)),
  },
});

testRule("edit/scale-down-ignored", {
  reports: { "fewer replicas": cluster(AUTOSCALING, ["worker", "replicas: 1"], { line: "replicas: 1" }) },
  quiet: {
    "no autoscaling": cluster([], ["worker", "replicas: 1"]),
    "more replicas": cluster(AUTOSCALING, ["worker", "replicas: 3"]),
    "a lower maximum": cluster(AUTOSCALING, ["worker", "replicas: 1\nmaxReplicas: 1"]),
    "a lower minimum": cluster(AUTOSCALING, ["worker", "replicas: 0\nminReplicas: 0"]),
    "leaving replicas to the autoscaler": cluster(AUTOSCALING, ["worker", "replicas: (left out)"]),
    "named workers": cluster(AUTOSCALING, ["worker", "replicas: 1\nscaleStrategy: {workersToDelete: [w]}"]),
  },
});
