import { testRule } from "../../support/harness.js";
import { inMl } from "../../support/neighbours.js";
import { application, deployment, IMAGE, operatorApplication } from "../../support/pins.js";

const watching = (values) => operatorApplication("1.7.0", `skipCrds: true\nvaluesObject:\n  ${values}`);
const withRay = (files) => ({ files: { "ray.yaml": inMl("RayCluster"), ...files } });

testRule("install/namespace-not-watched", {
  reports: {
    "a Deployment's flag": {
      ...withRay({ "operator.yaml": deployment(`${IMAGE}\nargs: ["--watch-namespace=search,ads"]`) }),
      line: "namespace: ml",
      message: "`search` and `ads`",
    },
  },
  quiet: {
    "a second operator for it": withRay({
      "a.yaml": watching("watchNamespace: [search]"),
      "b.yaml": watching("watchNamespace: [ml]"),
    }),
    "a second operator for all": withRay({ "a.yaml": watching("watchNamespace: [search]"), "b.yaml": watching("{}") }),
    "a placeholder among the namespaces": withRay({ "a.yaml": watching('watchNamespace: [search, "${TEAM}"]') }),
    "an operator whose own namespace is unknown": withRay({ "a.yaml": watching("singleNamespaceInstall: true") }),
  },
});

const CRDS = "path: helm-chart/kuberay-operator/crds";
const ofCrds = (rest = "") =>
  application(`source:\n  repoURL: https://github.com/ray-project/kuberay\n  targetRevision: v1.7.0\n  ${CRDS}${rest}`);

testRule("install/crds-too-large", {
  reports: { "an Application of the CRDs alone": { ...withRay({ "a.yaml": ofCrds() }), line: CRDS } },
  quiet: {
    "`Replace=true`": withRay({ "a.yaml": ofCrds("\nsyncPolicy:\n  syncOptions: [Replace=true]") }),
    "`skipCrds`": withRay({ "a.yaml": watching("{}") }),
  },
});
