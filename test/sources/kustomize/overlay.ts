import { manifest } from "../../support/manifests.js";

export const BASE = "base/ray.yaml";
export const PROD = "prod/kustomization.yaml";
export const PATCH = "prod/patch.yaml";
export const HEAD_CONTAINER = "/spec/headGroupSpec/template/spec/containers/0";

export const baseOf = (text = manifest("RayCluster")) => ({
  "base/kustomization.yaml": "resources:\n  - ray.yaml\n",
  [BASE]: text,
});

/** A valid base, and an overlay with more keys. */
export const overlay = (keys = "", files = {}) => ({
  ...baseOf(),
  [PROD]: `resources:\n  - ../base\n${keys}\n`,
  ...files,
});

export const partial = (spec) =>
  `apiVersion: ray.io/v1\nkind: RayCluster\nmetadata:\n  name: demo\nspec:\n${spec.replace(/^/gm, "  ")}\n`;

export const mergePatch = (spec, files) =>
  overlay("patches:\n  - path: patch.yaml", { [PATCH]: partial(spec), ...files });

export const operations = (...list) =>
  `patches:\n  - target: {kind: RayCluster}\n    patch: |-\n${list
    .map(([op, path, value]) => `- op: ${op}\n  path: ${path}${value === undefined ? "" : `\n  value:${value}`}`)
    .join("\n")
    .replace(/^/gm, "      ")}`;
