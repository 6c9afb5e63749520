import { expect, test } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { fluxKustomization, indent, reviewed } from "../gitops.js";

const BAD = manifest("RayJob", "", "worker", 'replicas: "2"');
const FOUND = ['error schema/wrong-type ml/w.yaml: replicas: "2"'];

const appWrapper = (text) =>
  `apiVersion: workload.codeflare.dev/v1beta2\nkind: AppWrapper\nmetadata:\n  name: demo\nspec:\n  components:\n    - template: {apiVersion: v1, kind: Secret}\n    - template:\n${indent(text, 8)}`;
const oldAppWrapper = (text) =>
  `apiVersion: workload.codeflare.dev/v1beta1\nkind: AppWrapper\nmetadata:\n  name: demo\nspec:\n  resources:\n    GenericItems:\n      - generictemplate:\n${indent(text, 10)}`;
const templates = (text, action = "create") =>
  `templates:\n  - name: submit\n    resource:\n      action: ${action}\n      manifest: |\n${indent(text, 8)}`;
const workflow = (spec, kind = "WorkflowTemplate") =>
  `apiVersion: argoproj.io/v1alpha1\nkind: ${kind}\nmetadata:\n  name: demo\nspec:\n${indent(spec, 2)}`;
const inFile = (text, more) => reviewed({ "ml/w.yaml": text }, more);

test.each([
  ["an AppWrapper", appWrapper(BAD)],
  ["an older AppWrapper", oldAppWrapper(BAD)],
  ["a WorkflowTemplate", workflow(templates(BAD))],
  ["a CronWorkflow", workflow(`workflowSpec:\n${indent(templates(BAD, "apply"), 2)}`, "CronWorkflow")],
])("a resource in %s gets the comment and the suggestion on its line", async (_name, text) => {
  expect(await inFile(text)).toMatchObject({ found: FOUND, fixes: [["ml/w.yaml: replicas: 2"]] });
});

test("a workflow's parameters are unknown, quoted or not", async () => {
  const text = BAD.replace("name: demo", "name: {{workflow.name}}")
    .replace("minReplicas: 1", "minReplicas: {{inputs.parameters.min}}")
    .replace("memory: 8Gi", 'memory: "{{inputs.parameters.memory}}"');
  const files = { "ml/w.yaml": workflow(templates(text)), "flux.yaml": fluxKustomization("path: ml") };
  expect(await reviewed(files)).toMatchObject({ found: FOUND, fixes: [["ml/w.yaml: replicas: 2"]] });
});

test.each(["patch", "delete", "get"])("a manifest to %s is only a fragment", async (action) => {
  const fragment = "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata:\n  name: demo\nspec:\n  suspend: true\n";
  expect(await inFile(workflow(templates(fragment, action)))).toMatchObject({ found: [], names: [] });
});

test("a workflow's manifest that is not YAML is an error on the broken line", async () => {
  const { found } = await inFile(workflow(templates(manifest("job").replace("-m train", "a: b"))));
  expect(found).toEqual(["error source/invalid-yaml ml/w.yaml: entrypoint: python a: b"]);
});

test("a null inside a wrapper is dropped, however the wrapper is applied", async () => {
  const files = {
    "ml/w.yaml": appWrapper(manifest("workerContainer", "env:")),
    "flux.yaml": fluxKustomization("path: ml"),
  };
  expect(await reviewed(files)).toMatchObject({ found: [], names: ["demo"] });
});
