import { describe, expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { manifest } from "../../support/manifests.js";
import { operatorApplication, testPins } from "../../support/pins.js";
import { fluxKustomization, helmRelease } from "../gitops.js";

const base = (text) => ({ "base/operator.yaml": text, "base/kustomization.yaml": "resources: [operator.yaml]\n" });
const patch = (kind, path, value) =>
  `patches:\n  - target: {kind: ${kind}}\n    patch: |\n      - op: add\n        path: ${path}\n        value: ${value}\n`;
const OVERLAY = "resources: [../base]\n";
const BY_ARGO = base(operatorApplication("1.2.2"));
const BY_FLUX = base(helmRelease("", "1.2.2").replace("ray-cluster", "kuberay-operator"));
const RAISED = OVERLAY + patch("Application", "/spec/source/targetRevision", "1.4.2");

describe("overlays of an install", () => {
  testPins({
    "the only one decides": [{ ...BY_ARGO, "prod/kustomization.yaml": RAISED }, "kuberay 1.4.2 at value: 1.4.2"],
    "one that leaves it alone keeps the base's version": [
      { ...BY_ARGO, "dev/kustomization.yaml": OVERLAY, "prod/kustomization.yaml": RAISED },
      "kuberay 1.2.2 at targetRevision: 1.2.2",
      "kuberay 1.4.2 at value: 1.4.2",
    ],
    "one that changes the values may change the gates": [
      { ...BY_ARGO, "prod/kustomization.yaml": OVERLAY + patch("Application", "/spec/source/helm", "{values: a}") },
      "kuberay 1.2.2 at targetRevision: 1.2.2; incomplete",
    ],
    "so may one of a HelmRelease": [
      { ...BY_FLUX, "prod/kustomization.yaml": OVERLAY + patch("HelmRelease", "/spec/values", "{featureGates: []}") },
      "kuberay 1.2.2 at version: 1.2.2; incomplete",
    ],
    "a Flux Kustomization is one": [
      {
        ...BY_FLUX,
        "prod/infra.yaml": fluxKustomization(
          `path: ./base\n${patch("HelmRelease", "/spec/chart/spec/version", "1.4.2")}`,
        ),
      },
      "kuberay 1.4.2 at value: 1.4.2",
    ],
  });
});

test.each([
  ["apps/dev/ray.yaml", "clusters/dev/op.yaml", "clusters/prod/op.yaml", "1.3.2"],
  ["apps/ray.yaml", "clusters/dev/op.yaml", "clusters/prod/op.yaml", "1.4.2"],
  ["apps/ray/a.yaml", "infra/ray/op.yaml", "clusters/prod/op.yaml", "1.4.2"],
  ["apps/ray.yaml", "infra/op.yaml", "examples/new/op.yaml", "1.3.2"],
  ["ml/train/ray.yaml", "infra/op.yaml", "ml/samples/op.yaml", "1.3.2"],
  ["examples/train/ray.yaml", "infra/op.yaml", "examples/new/op.yaml", "1.4.2"],
])("%s, with 1.3.2 in %s and 1.4.2 in %s, is checked as %s", async (root, older, newer, version) => {
  const files = {
    [root]: manifest("RayCluster"),
    [older]: operatorApplication("1.3.2"),
    [newer]: operatorApplication("1.4.2"),
  };
  expect((await check({ files })).versions).toMatchObject([{ version }]);
});
