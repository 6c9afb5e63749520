import { expect, test } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { argo, fluxKustomization, FRACTION, helmRelease, indent, reviewed } from "../gitops.js";

const application = (kustomize) => argo(`source: {path: ml, kustomize: {${kustomize}}}`);
const flux = (spec) => fluxKustomization(`path: ml\n${spec}`);
const severities = async (deployer, cluster, more = {}) => {
  const { findings } = await reviewed({ "app.yaml": deployer, "ml/cluster.yaml": cluster, ...more });
  return findings.map(({ severity }) => severity).filter((severity) => severity !== "notice");
};

const SOUND = manifest("cluster");
const NUMBERED = SOUND.replace("name: demo", "name: 7b");
const BAD_NAMESPACE = SOUND.replace("name: demo", "name: demo\n  namespace: Set_Later");
const WITH_REDIS = manifest("headContainer", "env:\n  - {name: RAY_REDIS_ADDRESS, value: redis:6379}");
const NO_SUCH_FIELD = manifest("cluster", "colour: red");
const PATCH = "{target: {kind: RayCluster}, patch: '[{op: remove, path: /spec/colour}]'}";

test.each([
  ["a prefix", NUMBERED, "namePrefix: llm-", "namePrefix: llm-"],
  ["a namespace", BAD_NAMESPACE, "namespace: ml", "targetNamespace: ml"],
  [
    "an annotation",
    WITH_REDIS,
    "commonAnnotations: {ray.io/ft-enabled: 'true'}",
    "commonMetadata: {annotations: {ray.io/ft-enabled: 'true'}}",
  ],
])("%s that the deployer sets fixes an error", async (_name, cluster, inArgo, inFlux) => {
  expect(await severities(application("commonLabels: {team: a}"), cluster)).toEqual(["error"]);
  expect(await severities(application(inArgo), cluster)).toEqual([]);
  expect(await severities(flux(inFlux), cluster)).toEqual([]);
});

test("only the image that the deployer replaces is unknown", async () => {
  const cluster = manifest("workerContainer", "image: registry.example/ray:${TAG}");
  expect(await severities(application("images: ['registry.example/ray=rayproject/ray:2.56.0']"), cluster)).toEqual([]);
  expect(await severities(application("images: ['redis:7']"), cluster)).toEqual(["warning"]);
});

test("what the deployer sets applies to an overlay too", async () => {
  const overlay = { "ml/kustomization.yaml": "resources: [cluster.yaml]\n" };
  expect(await severities(application("namespace: ml"), NUMBERED, overlay)).toEqual(["error"]);
  expect(await severities(application("namePrefix: llm-"), NUMBERED, overlay)).toEqual([]);
});

test.each([
  [application(`patches: [${PATCH}]`), "warning"],
  [flux(`patches: [${PATCH}]`), "warning"],
  [flux("components: [../parts/ray]"), "warning"],
  [flux("components: [../parts/backup]"), "error"],
  [flux(`patches: [${PATCH.replace("RayCluster", "Deployment")}]`), "error"],
])("an error that the deployer's patch may fix is a warning", async (deployer, severity) => {
  const parts = {
    "parts/ray/kustomization.yaml": `kind: Component\npatches: [${PATCH}]\n`,
    "parts/backup/kustomization.yaml": "kind: Component\n",
  };
  expect(await severities(deployer, NO_SUCH_FIELD, parts)).toEqual([severity]);
});

test("a HelmRelease's post-renderer may fix an error", async () => {
  const spec = `values:\n${indent(FRACTION, 2)}postRenderers: [{kustomize: {patches: [${PATCH}]}}]`;
  const { found } = await reviewed({ "app.yaml": helmRelease(spec) });
  expect(found).toEqual(["warning schema/wrong-type app.yaml: cpu: 0.5"]);
});

test("a change cannot excuse its own error by adding a patch, nor hide one by removing it", async () => {
  const tree = (spec, cluster) => ({ "app.yaml": flux(spec), "ml/cluster.yaml": cluster });
  const patched = tree(`patches: [${PATCH}]`, NO_SUCH_FIELD);
  expect((await reviewed(patched, { base: tree("", SOUND) })).failed).toBe(true);
  expect((await reviewed(tree("", NO_SUCH_FIELD), { base: patched })).failed).toBe(true);
});
