import { edit, editUnder, groups } from "../../support/edits.js";
import { testRule } from "../../support/harness.js";

const service = (shared, change, rest) => editUnder("RayService", shared, change, rest);

const IMAGE = "image: example.com/ray-app:next";
const NEW_IMAGE = ["workerContainer", IMAGE];
const MAXIMUM = ["worker", "maxReplicas: 9"];
const TOLERATION = ["workerPod", "tolerations:\n  - operator: Exists"];
const inQueue = (name) => ["RayService", `metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: ${name}`];
const withKueue = (version) => ({ config: { kueue: { version } } });
const NONE = ["service", "upgradeStrategy: {type: None}"];
const INCREMENTAL = ["service", "upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}"];
const SERVE_TYPE = ["service", "serveService:\n  spec:\n    type: NodePort"];
const SERVE_ANNOTATION = ["service", "serveService:\n  metadata:\n    annotations:\n      a: b"];

testRule("edit/service-change-ignored", {
  reports: {
    replicas: service([], ["worker", "replicas: 3"], { kuberay: "1.1", line: "replicas: 3", message: "KubeRay 1.1" }),
    "the maximum from 1.2": service([], MAXIMUM, { kuberay: "1.2", line: "maxReplicas: 9", message: "`maxReplicas`" }),
    "several counts once": service([], [...MAXIMUM, "worker", "replicas: 3"], {
      line: "replicas: 3",
      message: "`replicas` and `maxReplicas`",
    }),
    "tolerations from 1.5.2": service([], TOLERATION, {
      kuberay: "1.5.2",
      line: "- operator: Exists",
      message: "`tolerations`",
    }),
    "the cluster's suspend on 1.7": service([], ["cluster", "suspend: true"], {
      line: "suspend: true",
      message: "`spec.suspend`",
    }),
    "an annotation that shapes pods": service(
      [],
      ["RayService", 'metadata:\n  annotations:\n    ray.io/ft-enabled: "true"'],
      {
        line: 'ray.io/ft-enabled: "true"',
        message: "`ray.io/ft-enabled`",
      },
    ),
    "a queue that Kueue reads from the cluster": edit("RayService", inQueue("a"), inQueue("b"), {
      ...withKueue("0.16"),
      line: "kueue.x-k8s.io/queue-name: b",
      message: "Kueue doesn't move a running cluster",
    }),
    "replicas before Kueue 0.17": service(inQueue("a"), ["worker", "replicas: 3"], {
      ...withKueue("0.16"),
      line: "replicas: 3",
    }),
  },
  quiet: {
    "a queue that Kueue reads from the service": edit("RayService", inQueue("a"), inQueue("b"), withKueue("0.17")),
    "replicas for which Kueue requeues it": service(inQueue("a"), ["worker", "replicas: 3"], withKueue("0.17")),
    "the maximum on 1.1": service([], MAXIMUM, { kuberay: "1.1" }),
    "tolerations on 1.5.1": service([], TOLERATION, { kuberay: "1.5.1" }),
    "the cluster's suspend on 1.6": service([], ["cluster", "suspend: true"], { kuberay: "1.6" }),
    "a change that rides on a new cluster": service([], [...MAXIMUM, ...NEW_IMAGE]),
    "a change that rides on an appended group": edit(
      "RayService",
      groups("groupName: a"),
      groups("groupName: a\n    replicas: 2", "groupName: b"),
    ),
    "dropping replicas": service([], ["worker", "replicas: (left out)"]),
    "a suspended service": service(["service", "suspend: true"], MAXIMUM),
    "the Serve config": service([], ["service", "serveConfigV2: 'applications: []'"]),
    "another annotation": service([], ["RayService", "metadata: {annotations: {owner: a}}"]),
  },
});

testRule("edit/service-upgrade-off", {
  reports: {
    "a new image": service(NONE, NEW_IMAGE, { kuberay: "1.3", line: IMAGE, message: "is `None`" }),
    "an incremental upgrade without its gate": service(INCREMENTAL, NEW_IMAGE, {
      kuberay: "1.6",
      line: IMAGE,
      severity: "warning",
      message: "gate",
    }),
  },
  quiet: {
    "the default strategy": service([], NEW_IMAGE),
    "an incremental upgrade with its gate": service(INCREMENTAL, NEW_IMAGE, { kuberay: "1.7" }),
    "turning upgrades on": edit("RayService", NONE, NEW_IMAGE),
    "an appended group": edit(
      "RayService",
      [...NONE, ...groups("groupName: a")],
      [...NONE, ...groups("groupName: a", "groupName: b")],
    ),
    "the Serve config": service(NONE, ["service", "serveConfigV2: 'applications: []'"]),
  },
});

testRule("edit/serve-service-not-updated", {
  reports: {
    "its type": service([], SERVE_TYPE, { line: "type: NodePort", message: "when it switches" }),
    "an annotation, even with a new cluster": service([], [...SERVE_ANNOTATION, ...NEW_IMAGE], {
      line: "a: b",
      message: "never",
    }),
  },
  quiet: {
    "its type with a new cluster": service([], [...SERVE_TYPE, ...NEW_IMAGE]),
    "a Service of another name": service([], [...SERVE_TYPE, "service", "serveService: {metadata: {name: public}}"]),
  },
});
