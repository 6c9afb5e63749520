import { describe, expect, test } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { testPins } from "../../support/pins.js";
import { applicationSet, chartSource, helmRelease, indent, reviewed } from "../gitops.js";

const ofOperator = (text) => text.replace("ray-cluster", "kuberay-operator");
const replacing = (kind, path, value) =>
  `patches:\n  - target: {kind: ${kind}}\n    patch: |\n      - op: replace\n        path: ${path}\n        value: ${value}\n`;

describe("an overlay of an ApplicationSet", () => {
  const overlaid = (generators, version, path) => ({
    "base/set.yaml": applicationSet(generators, `source:\n${indent(ofOperator(chartSource(version)), 2)}`),
    "base/kustomization.yaml": "resources: [set.yaml]\n",
    "prod/kustomization.yaml": `resources: [../base]\n${replacing("ApplicationSet", path, "1.4.2")}`,
  });
  const inTemplate = overlaid("- clusters: {}", "1.2.2", "/spec/template/spec/source/targetRevision");
  testPins({
    "sets the version in the template": [inTemplate, "kuberay 1.4.2 at value: 1.4.2"],
    "sets the version in a generator": [
      overlaid(
        "- list: {elements: [{name: a, version: 1.2.2}]}",
        '"{{version}}"',
        "/spec/generators/0/list/elements/0/version",
      ),
      "kuberay 1.4.2 at value: 1.4.2",
    ],
    "leaves the base's version to another overlay": [
      { ...inTemplate, "dev/kustomization.yaml": "resources: [../base]\n" },
      "kuberay 1.2.2 at targetRevision: 1.2.2",
      "kuberay 1.4.2 at value: 1.4.2",
    ],
  });
});

describe("a gate that an operator's HelmRelease leaves off", () => {
  const renderer = (options) => `postRenderers:\n  - kustomize:\n${indent(options, 6)}`;
  const args = replacing("Deployment", "/spec/template/spec/containers/0/args", "[--config=operator.yaml]");
  test.each([
    ["error", "no post-renderer", ""],
    ["error", "a post-renderer of images", renderer("images: [{name: busybox, newTag: stable}]")],
    ["warning", "a post-renderer that may switch it on", renderer(args)],
  ])("is a finding of severity %s with %s", async (severity, _name, spec) => {
    const files = {
      "operator.yaml": ofOperator(helmRelease(spec, "1.4.2")),
      "ray.yaml": manifest("job", "shutdownAfterJobFinishes: (left out)\ndeletionPolicy: DeleteCluster"),
    };
    expect((await reviewed(files, { config: undefined })).found).toEqual([
      `${severity} job/feature-gate-off ray.yaml: deletionPolicy: DeleteCluster`,
    ]);
  });
});
