import { expect, test } from "@jest/globals";
import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { applicationSet, argo, fluxKustomization, reviewed, SERVER_SIDE } from "../gitops.js";

const WITH_NULL = manifest("workerContainer", "env:");
const folder = (source, rest = SERVER_SIDE) => argo(`source: {${source}}\n${rest}`);
const generated = (path) =>
  applicationSet(`- git:\n    directories: [{path: ${path}}]`, `source: {path: "{{path}}"}\n${SERVER_SIDE}`);

// A null is an error under server-side apply, nothing under client-side apply, and otherwise a warning.
test.each([
  ["an Application's folder", folder("path: ml/prod"), "error"],
  ["the same, written otherwise", folder("path: ./ml/prod/"), "error"],
  ["the same, applied client-side", folder("path: ml/prod", ""), undefined],
  ["a folder above, which is not searched", folder("path: ml"), "warning"],
  ["a folder above, with `recurse`", folder("path: ml, directory: {recurse: true}"), "error"],
  ["the root of what may be another repository", folder("path: ., directory: {recurse: true}"), "warning"],
  ["a file that is excluded", folder("path: ml, directory: {recurse: true, exclude: 'prod/*'}"), "warning"],
  ["a file that is included", folder("path: ml/prod, directory: {include: '{a,cluster}.yaml'}"), "error"],
  ["a folder whose name starts alike", folder("path: ml/pro"), "warning"],
  ["a directory generator", generated("ml/*"), "error"],
  ["a directory generator for other folders", generated("web/*"), "warning"],
  ["a Flux Kustomization", fluxKustomization("path: ./ml"), "error"],
  ["a Flux Kustomization of the root", fluxKustomization("prune: true"), "error"],
  [
    "two deployers, of which one is strict",
    `${folder("path: ml/prod", "")}---\n${fluxKustomization("path: ml")}`,
    "error",
  ],
])("the apply mode through %s", async (_name, deployer, severity) => {
  const { found } = await reviewed({ "apps/app.yaml": deployer, "ml/prod/cluster.yaml": WITH_NULL });
  expect(found).toEqual(severity ? [`${severity} schema/null-field ml/prod/cluster.yaml: env:`] : []);
});

test("turning on server-side apply makes an untouched manifest's null a new error", async () => {
  const tree = (rest) => ({ "app.yaml": folder("path: ml", rest), "ml/cluster.yaml": WITH_NULL });
  const { failed, fixes } = await reviewed(tree(SERVER_SIDE), { base: tree("") });
  expect({ failed, fixes }).toEqual({ failed: true, fixes: [["ml/cluster.yaml: env: []"]] });
});

test.each([
  fluxKustomization("path: ml\npatches:\n  - {target: {kind: RayCluster}, patch: '[]'}"),
  folder("path: ml, kustomize: {patches: [{target: {kind: RayCluster}, patch: '[]'}]}"),
])("a deployer's own patch on Ray is listed as not checked", async (deployer) => {
  const { reasons, names } = await reviewed({ "app.yaml": deployer, "ml/cluster.yaml": manifest("cluster") });
  expect({ reasons, names }).toEqual({ reasons: [expect.stringContaining("is not applied")], names: ["demo"] });
});

const IMAGE = "image: rayproject/ray:${TAG}";
const deployed = (deployer, yaml = IMAGE) => ({
  files: { "app.yaml": deployer, "ml/cluster.yaml": manifest("workerContainer", yaml) },
});

testRule("deploy/unfilled-placeholder", {
  reports: {
    "a variable under Argo CD": { ...deployed(folder("path: ml")), line: IMAGE, message: "Argo CD applies this" },
    "a variable under Flux": { ...deployed(fluxKustomization("path: ml")), line: IMAGE, message: "`postBuild`" },
    "a blank in `env`": {
      ...deployed(folder("path: ml"), "env:\n  - name: BUCKET\n    value: <your-bucket>"),
      line: "value: <your-bucket>",
    },
  },
  quiet: {
    "a folder that nothing deploys": deployed(folder("path: web")),
    "Flux's `postBuild`": deployed(fluxKustomization("path: ml\npostBuild: {substitute: {TAG: 2.56.0}}")),
    "Flux's `images`": deployed(fluxKustomization("path: ml\nimages: [{name: rayproject/ray, newTag: 2.56.0}]")),
    "an Argo CD plugin": deployed(folder("path: ml, plugin: {name: envsubst}")),
    "variables that the pod expands": deployed(
      folder("path: ml"),
      "args: ['echo ${HOME}']\nenv:\n  - {name: URL, value: 'http://$(HOST)'}",
    ),
  },
});
