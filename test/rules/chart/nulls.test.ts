import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { brief, inline, release, SERVER_SIDE } from "../../sources/gitops.js";
import { applyFix, checkAndVerify, testRule } from "../../support/harness.js";

const HARMLESS = "head:\n  resources:\n    limits: {cpu: 2, memory: 8Gi}\n    requests: {cpu: 2, memory: 8Gi}";
const OPTIONS = "argocd.argoproj.io/sync-options";
const config = { kuberay: { version: "1.1" } };

test("chart 1.1.1 under server-side apply gets one error, whose one edit fixes it", async () => {
  const files = inline("1.1.1", HARMLESS, SERVER_SIDE);
  const result = await checkAndVerify({ files, config });
  expect(brief(files, result)).toEqual(["error chart/renders-null app.yaml: values: |"]);
  const { message, fix } = result.findings.find(({ severity }) => severity === "error");
  expect(message).toContain("renders `env: null` and `ports: null`");
  expect(fix.edits).toHaveLength(1);
  const fixed = applyFix(files, fix);
  expect(brief(fixed, await check({ files: fixed, config }))).toEqual([]);
});

test("turning server-side apply on introduces it, and a later edit does not", async () => {
  const files = inline("1.1.1", HARMLESS, SERVER_SIDE);
  expect((await check({ files, base: inline("1.1.1", HARMLESS), config })).failed).toBe(true);
  expect((await check({ files, base: inline("1.1.1", "nameOverride: ray", SERVER_SIDE), config })).failed).toBe(false);
});

testRule("chart/renders-null", {
  reports: {
    "an Application without values": {
      files: { "app.yaml": release("1.2.1", "releaseName: demo", SERVER_SIDE) },
      line: "helm:",
      message: "renders `ports: null`",
      fixed: "releaseName: demo\nvaluesObject:\nworker:\nports: []",
    },
    "a group's image without a pull policy": {
      files: inline("1.7.0", "worker:\n  image:\n    repository: example/ray\n    tag: b7", SERVER_SIDE),
      line: "image:",
      fixed: "tag: b7\npullPolicy: IfNotPresent",
    },
    "a cluster without workers": {
      files: inline("1.2.1", "worker:\n  disabled: true", SERVER_SIDE),
      line: "disabled: true",
      message: "`workerGroupSpecs: null`",
      fixed: 'disabled: false\nreplicas: 0\nminReplicas: 0\nmaxReplicas: "0"\nports: []',
    },
    "server-side apply that the resource's annotation asks for": {
      files: inline("1.2.1", `annotations: {${OPTIONS}: ServerSideApply=true}\nworker:\n  replicas: 1`),
      line: "worker:",
      message: "set `ports: []` under `worker`",
      fixed: "replicas: 1\nports: []",
    },
    "a new group": {
      files: inline("1.3.2", "additionalWorkerGroups:\n  gpu:\n    resources: {}", SERVER_SIDE),
      line: "gpu:",
      fixed: "resources: {}\nsecurityContext: {}\nannotations: {}\nnodeSelector: {}\naffinity: {}\ntolerations: []",
    },
  },
  quiet: {
    "client-side apply": { files: inline("1.1.1", HARMLESS) },
    "Replace=true": { files: inline("1.1.1", HARMLESS, `${SERVER_SIDE}\n    - Replace=true`) },
    "a resource that opts out": {
      files: inline("1.1.1", `annotations: {${OPTIONS}: ServerSideApply=false}`, SERVER_SIDE),
    },
    "chart 1.2.2": { files: inline("1.2.2", HARMLESS, SERVER_SIDE) },
  },
});
