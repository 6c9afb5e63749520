import { testRule } from "../../support/harness.js";
import { inMl, object, readsToken, together } from "../../support/neighbours.js";

const secret = (name, rest = { stringData: { token: "x" } }) => object("Secret", name, rest);
const reading = (...args) => inMl("RayCluster", ...readsToken(...args));
const account = (name) => `serviceAccountName: ${name}`;

testRule("reference/missing-object", {
  reports: {
    "a name that two groups misspell, once": {
      ...together(
        inMl("RayCluster", "headPod", account("trainr"), "workerPod", account("trainr")),
        object("ServiceAccount", "trainer"),
      ),
      line: account("trainr"),
      fixed: `${account("trainer")}\n${account("trainer")}`,
    },
    "a ConfigMap of that name": {
      ...together(reading("model-hub"), object("ConfigMap", "model-hub")),
      line: "name: model-hub",
      message: "only has the ConfigMap",
    },
  },
  quiet: {
    "a name that is simply absent": together(reading("model-hub"), secret("database")),
    "an optional reference": together(reading("modelhub", "token\n        optional: true"), secret("model-hub")),
    "the target of an ExternalSecret": together(
      reading("modelhub"),
      secret("model-hub"),
      object("ExternalSecret", "other", { spec: { target: { name: "modelhub" } } }),
    ),
    "a Secret that a script creates": {
      files: {
        ...together(reading("modelhub"), secret("model-hub")).files,
        "setup.sh": "kubectl create secret generic modelhub\n",
      },
    },
    "a Secret that cert-manager creates": together(
      reading("modelhub"),
      secret("model-hub"),
      "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a}\nspec: {secretName: modelhub}\n",
    ),
    "a Secret that is copied between namespaces": together(
      reading("model-hub"),
      secret("model-hub", {
        metadata: {
          namespace: "shared",
          annotations: { "reflector.v1.k8s.emberstack.com/reflection-allowed": "true" },
        },
      }),
    ),
    "a near miss in another folder": {
      files: { "a/ray.yaml": reading("modelhub"), "b/secret.yaml": secret("model-hub") },
    },
  },
});

const external = (spec) => object("ExternalSecret", "hub", { spec: { data: [{ secretKey: "raw" }], ...spec } });

testRule("reference/missing-key", {
  reports: {
    "a SealedSecret's": {
      ...together(reading("hub"), object("SealedSecret", "hub", { spec: { encryptedData: { Token: "x" } } })),
      line: "key: token",
      fixed: "key: Token",
    },
    "one that a template replaces": {
      ...together(reading("hub", "raw"), external({ target: { template: { data: { a: "1", b: "2" } } } })),
      line: "key: raw",
      message: "only has `a` and `b`",
    },
    "an item of a volume": {
      ...together(
        inMl(
          "RayCluster",
          "headPod",
          "volumes:\n  - name: a\n    secret:\n      secretName: hub\n      items:\n        - key: tokn\n          path: a",
        ),
        secret("hub"),
      ),
      line: "- key: tokn",
      fixed: "- key: token",
    },
  },
  quiet: {
    "`dataFrom`": together(reading("hub"), external({ dataFrom: [{ extract: { key: "a" } }] })),
    "a template that merges": together(
      reading("hub", "raw"),
      external({ target: { template: { mergePolicy: "Merge", data: { a: "1" } } } }),
    ),
    "an empty Secret that something fills": together(reading("hub"), secret("hub", {})),
  },
});

const backend = (name, number = 8000) =>
  object("Ingress", "web", { spec: { defaultBackend: { service: { name, port: { number } } } } });
const httpRoute = (ref) => object("HTTPRoute", "web", { spec: { rules: [{ backendRefs: [ref] }] } });

testRule("reference/route-to-nowhere", {
  reports: {
    "the dashboard's port on the serve Service": {
      ...together(inMl("RayService"), httpRoute({ name: "demo-serve-svc", port: 8265 })),
      line: "port: 8265",
      message: "only has 8000",
    },
    "a cluster without a serve Service": {
      ...together(inMl("RayCluster"), backend("demo-serve-svc")),
      line: "name: demo-serve-svc",
      message: "ray.io/enable-serve-service",
    },
    "a misspelt host": {
      ...together(
        inMl("RayService"),
        object("VirtualService", "web", {
          spec: { http: [{ route: [{ destination: { host: "dmeo-serve-svc.ml.svc.cluster.local" } }] }] },
        }),
      ),
      line: "host: dmeo-serve-svc.ml.svc.cluster.local",
    },
  },
  quiet: {
    "the head Service": together(inMl("RayService"), backend("demo-head-svc", 8265)),
    "a Service of the repository's own": together(
      inMl("RayCluster"),
      backend("demo-serve-svc"),
      object("Service", "demo-serve-svc"),
    ),
    "another namespace's Service": together(
      inMl("RayService"),
      httpRoute({ name: "demo-serve-svc", namespace: "web", port: 80 }),
    ),
    "a cluster that Helm installs by hand": together(
      inMl("RayCluster").replace("name: demo", "name: raycluster-kuberay"),
      backend("ray-cluster-kuberay-head-svc"),
    ),
  },
});

const selectingCluster = (name) =>
  inMl(
    "RayJob",
    "job",
    `shutdownAfterJobFinishes: false\nrayClusterSpec: (left out)\nclusterSelector:\n  ray.io/cluster: ${name}`,
  );

testRule("reference/missing-cluster", {
  reports: {
    "a RayService's name": {
      ...together(selectingCluster("demo"), inMl("RayService")),
      line: "ray.io/cluster: demo",
      message: "only has the RayService",
    },
  },
  quiet: {
    "a cluster that is kept elsewhere": together(selectingCluster("shared"), inMl("RayCluster")),
    "a cluster that Helm installs by hand": together(
      selectingCluster("ray-cluster-kuberay"),
      inMl("RayCluster").replace("name: demo", "name: raycluster-kuberay"),
    ),
  },
});
