import { describe } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { BAD_MEMORY, CHART } from "../helm/chart.js";
import { application, edited, testCases } from "../sandbox/cases.js";
import { BASE, HEAD_CONTAINER, mergePatch, operations, overlay, partial, PATCH, PROD } from "./overlay.js";

const fails = (at, message) => ({ rule: "kustomize/build-fails", severity: "error", at, message });
const notChecked = (at, message) => ({ rule: "source/not-checked", severity: "notice", at, message });
const ARGO = { "apps/prod.yaml": application("prod", "path: prod", ["ServerSideApply=true"]) };

describe("an overlay that cannot be built", () => {
  testCases("kustomize", {
    "an operation on a path that is not there": {
      files: overlay(
        operations(["add", "/spec/suspend", " true"], ["replace", "/spec/workerGroupSpecs/3/replicas", " 1"]),
      ),
      findings: [fails(`${PROD}: path: /spec/workerGroupSpecs/3/replicas`)],
    },
    "a patch for a resource that was renamed": {
      base: mergePatch("suspend: true"),
      files: edited(mergePatch("suspend: true"), BASE, "name: demo", "name: train"),
      findings: [{ ...fails(`${PATCH}: name: demo`), introduced: true }],
    },
    "a resource that is listed twice": {
      files: overlay("  - ray.yaml", { "prod/ray.yaml": manifest("RayCluster") }),
      findings: [fails("prod/ray.yaml: apiVersion: ray.io/v1", "already registered")],
    },
    "a cycle": {
      files: overlay("", { "base/kustomization.yaml": "resources:\n  - ray.yaml\n  - ../prod\n" }),
      findings: [fails(`${PROD}: - ../base`, "refers back")],
    },
    "a patch that is not YAML": {
      files: mergePatch("suspend: [true"),
      findings: [{ rule: "source/invalid-yaml", at: `${PATCH}: suspend: [true` }],
    },
    "a missing resource": {
      files: overlay("  - queue.yaml"),
      checked: ["demo"],
      findings: [{ rule: "kustomize/missing-resource", severity: "warning", at: `${PROD}: - queue.yaml` }],
    },
    "a missing resource that Argo CD needs": {
      files: overlay("  - queue.yaml", ARGO),
      findings: [fails(`${PROD}: - queue.yaml`, "not in the repository")],
    },
    "a missing resource that is kept out of Git": {
      files: overlay("  - secret.yaml\n  - local.yaml", { "prod/local.yaml.example": "" }),
      checked: ["demo"],
      findings: [notChecked(`${PROD}: - secret.yaml`), notChecked(`${PROD}: - local.yaml`)],
    },
    "a generator's file that is kept out of Git": {
      files: overlay("secretGenerator:\n  - {name: token, envs: [.env]}"),
      checked: ["demo"],
    },
    "a patch that no kustomization uses": {
      base: mergePatch("suspend: true"),
      files: overlay("", { [PATCH]: partial("suspend: false") }),
      findings: [notChecked(`${PATCH}: apiVersion: ray.io/v1`, "no kustomization uses it")],
    },
    "a patch of any name, in an overlay with a remote base": {
      files: {
        [PROD]: "resources:\n  - ../../elsewhere\npatches:\n  - path: size.yaml\n",
        "prod/size.yaml": partial("suspend: true"),
      },
      checked: [],
      findings: [notChecked(`${PROD}: - ../../elsewhere`)],
    },
  });
});

describe("an overlay that Argo CD or Flux deploys", () => {
  const withNull = { [BASE]: manifest("headContainer", "env: null") };
  const placeholder = operations(["replace", `${HEAD_CONTAINER}/image`, " ${IMAGE}"]);
  const flux = (more) => ({
    "flux/ray.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ray}
spec:
  path: ./prod
  sourceRef: {kind: GitRepository, name: platform}
  ${more}
`,
  });
  testCases("kustomize", {
    "is applied as they apply it": {
      files: overlay("", { ...withNull, ...ARGO }),
      findings: [{ rule: "schema/null-field", severity: "error", at: `${BASE}: env: null`, fixed: "env: []" }],
    },
    "has a placeholder that nothing substitutes": {
      files: overlay(placeholder, flux("prune: true")),
      findings: [{ rule: "deploy/unfilled-placeholder", at: `${PROD}: value: \${IMAGE}` }],
    },
    "has one that Flux substitutes": { files: overlay(placeholder, flux("postBuild: {substitute: {IMAGE: ray}}")) },
    "is checked even though it is another's base": {
      files: overlay("", { ...ARGO, "eu/kustomization.yaml": "resources: [../prod]\nnamePrefix: eu-\n" }),
      checked: ["demo", "eu-demo"],
    },
  });
});

describe("helmCharts", () => {
  const charts = (entry, files = {}) => ({ [PROD]: `helmCharts:\n  - ${entry}\n`, ...files });
  const RAY_CLUSTER = "name: ray-cluster\n    version: 1.6.2\n    releaseName: train\n    ";
  const badMemory = (file) => ({ rule: "schema/invalid-quantity", at: `${file}: memory: 32GB`, fixed: "memory: 32G" });
  const own = Object.fromEntries(
    Object.entries(CHART).map(([path, text]) => [path.replace("chart/", "prod/charts/trainer/"), text]),
  );

  testCases("kustomize", {
    "ray-cluster with a values file": {
      files: charts(`${RAY_CLUSTER}valuesFile: values.yaml`, { "prod/values.yaml": BAD_MEMORY }),
      checked: ["train-kuberay"],
      findings: [badMemory("prod/values.yaml")],
    },
    "ray-cluster with inline values": {
      files: charts(`${RAY_CLUSTER}valuesInline:\n${BAD_MEMORY.replace(/^(?=.)/gm, "      ")}`),
      findings: [badMemory(PROD)],
    },
    "ray-cluster, patched": {
      files: charts(`${RAY_CLUSTER}\n${operations(["add", "/spec/suspended", " true"])}`),
      findings: [{ rule: "schema/unknown-field", at: `${PROD}: path: /spec/suspended`, fixed: "path: /spec/suspend" }],
    },
    "a remote chart without Ray is passed over": {
      files: overlay("helmCharts:\n  - {name: redis, version: 20.0.0}"),
      checked: ["demo"],
    },
  });
  testCases(["kustomize", "helm"], {
    "a chart of the repository's own": {
      files: charts("{name: trainer, valuesFile: values.yaml}", { ...own, "prod/values.yaml": BAD_MEMORY }),
      base: own,
      checked: ["demo"],
      findings: [badMemory("prod/values.yaml")],
    },
  });
});

describe("a file beside an overlay that does not list it", () => {
  const [file, scale] = ["prod/scale.yaml", partial("enableInTreeAutoscaling: true")];
  testCases("kustomize", {
    "is no whole resource if it has no head": {
      base: overlay("patches: [{path: scale.yaml}]", { [file]: scale.replace("true", "false") }),
      files: overlay("", { [file]: scale }),
      findings: [notChecked(`${file}: apiVersion: ray.io/v1`, "looks like a patch")],
    },
    "is checked if it is whole": { files: overlay("", { [file]: manifest("RayCluster") }), checked: ["demo", "demo"] },
  });
});
