import { expect, test } from "@jest/globals";
import { fluxKustomization, FRACTION, fractionIn, helmRelease, indent, reviewed, WHOLE } from "../gitops.js";

const values = (text) => `values:\n${indent(text, 2)}`;
const FROM = "valuesFrom:\n  - {kind: ConfigMap, name: settings}";
const CONFIG_MAP = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  values.yaml: |\n${indent(FRACTION, 4)}`;

test("a HelmRelease's values get the comment and the suggestion", async () => {
  const { found, fixes } = await reviewed({ "hr.yaml": helmRelease(values(FRACTION), '">=1.4.0 <1.6.0"') });
  expect({ found, fixes }).toEqual({ found: [fractionIn("hr.yaml")], fixes: [['hr.yaml: cpu: "0.5"']] });
});

test("the release is named after its target namespace", async () => {
  expect((await reviewed({ "hr.yaml": helmRelease("targetNamespace: ml") })).names).toEqual(["ml-demo-kuberay"]);
});

test("`chartRef` leads to an OCIRepository in another file", async () => {
  const { found } = await reviewed({
    "apps/hr.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: demo\nspec:\n  chartRef: {kind: OCIRepository, name: compute}\n${indent(values(FRACTION), 2)}`,
    "sources/oci.yaml":
      "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata:\n  name: compute\nspec:\n  url: oci://registry.example.com/ray-cluster\n  ref: {tag: 1.7.0}\n",
  });
  expect(found).toEqual([fractionIn("apps/hr.yaml")]);
});

test("`valuesFrom` is read from a ConfigMap, under `values`", async () => {
  const { found, fixes } = await reviewed({ "hr.yaml": helmRelease(FROM), "cm.yaml": CONFIG_MAP });
  expect({ found, fixes }).toEqual({ found: [fractionIn("cm.yaml")], fixes: [['cm.yaml: cpu: "0.5"']] });
  const overridden = { "hr.yaml": helmRelease(`${FROM}\n${values(WHOLE)}`), "cm.yaml": CONFIG_MAP };
  expect((await reviewed(overridden)).found).toEqual([]);
});

test("`valuesFrom` is read from a generated ConfigMap", async () => {
  const { found } = await reviewed({
    "ml/hr.yaml": helmRelease(FROM),
    "ml/kustomization.yaml":
      "resources: [hr.yaml]\nconfigMapGenerator:\n  - {name: settings, files: [values.yaml=own.yaml]}\n",
    "ml/own.yaml": FRACTION,
  });
  expect(found).toEqual([fractionIn("ml/own.yaml")]);
});

test("with values that the repository does not show, no default is held against those that it does", async () => {
  const above = "worker:\n  minReplicas: 9";
  expect((await reviewed({ "hr.yaml": helmRelease(values(above)) })).found).toHaveLength(1);
  const { found, reasons } = await reviewed({ "hr.yaml": helmRelease(`${FROM}\n${values(above)}`) });
  expect({ found, reasons }).toEqual({ found: [], reasons: [expect.stringContaining("`ConfigMap/settings`")] });
});

test("a variable for `postBuild` is unknown", async () => {
  const { found, names } = await reviewed({ "hr.yaml": helmRelease(values("worker:\n  minReplicas: ${MIN}")) });
  expect({ found, names }).toEqual({ found: [], names: ["demo-kuberay"] });
});

test("nulls are an error only where the release states server-side apply", async () => {
  const on = (spec) => reviewed({ "hr.yaml": helmRelease(`${spec}\n${values(WHOLE)}`, "1.2.1") });
  expect((await on("install: {serverSideApply: true}")).found).toEqual(["error chart/renders-null hr.yaml: worker:"]);
  expect((await on("interval: 5m")).found).toEqual([]);
});

test("an overlay's patch is part of the values, and answers for what it sets", async () => {
  const { found, fixes, names } = await reviewed({
    "base/hr.yaml": helmRelease(values(WHOLE)),
    "base/kustomization.yaml": "resources: [hr.yaml]\n",
    "dev/kustomization.yaml": "resources: [../base]\n",
    "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: more.yaml}]\n",
    "prod/more.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: demo\nspec:\n${indent(values(FRACTION), 2)}`,
  });
  expect({ found, fixes }).toEqual({ found: [fractionIn("prod/more.yaml")], fixes: [['prod/more.yaml: cpu: "0.5"']] });
  expect(names).toHaveLength(2);
});

test("a base's error that its only deployer patches away is none", async () => {
  const patch = '- {op: replace, path: /spec/values/worker/resources/requests/cpu, value: "1"}';
  const { found, names } = await reviewed({
    "base/hr.yaml": helmRelease(values(FRACTION)),
    "base/kustomization.yaml": "resources: [hr.yaml]\n",
    "prod.yaml": fluxKustomization(
      `path: ./base\npatches:\n  - target: {kind: HelmRelease}\n    patch: |\n      ${patch}`,
    ),
  });
  expect({ found, names }).toEqual({ found: [], names: ["demo-kuberay"] });
});

const generator = (more = "") => `configMapGenerator:\n  - {name: settings, files: [values.yaml]${more}}\n`;
const OVERLAY = "resources: [../base]\n";
const BASE = { "base/hr.yaml": helmRelease(FROM), "base/kustomization.yaml": "resources: [hr.yaml]\n" };

test.each([
  ["generates", BASE, ""],
  [
    "replaces",
    { ...BASE, "base/kustomization.yaml": `resources: [hr.yaml]\n${generator()}`, "base/values.yaml": FRACTION },
    ", behavior: replace",
  ],
])("each overlay that %s the ConfigMap is a release with its own values", async (_verb, base, behavior) => {
  const { found, reasons, names } = await reviewed({
    ...base,
    "dev/kustomization.yaml": OVERLAY + generator(behavior),
    "dev/values.yaml": WHOLE,
    "prod/kustomization.yaml": OVERLAY + generator(behavior),
    "prod/values.yaml": FRACTION,
  });
  expect({ found, reasons }).toEqual({ found: [fractionIn("prod/values.yaml")], reasons: [] });
  expect(names).toHaveLength(2);
});

test("an overlay's patch of the ConfigMap takes the place of the base's values", async () => {
  const { found } = await reviewed({
    ...BASE,
    "base/kustomization.yaml": "resources: [hr.yaml, cm.yaml]\n",
    "base/cm.yaml": CONFIG_MAP,
    "prod/kustomization.yaml": `${OVERLAY}patches: [{path: cm.yaml}]\n`,
    "prod/cm.yaml": CONFIG_MAP,
  });
  expect(found).toEqual([fractionIn("prod/cm.yaml")]);
});

test("of OCIRepositories with one name, a HelmRelease takes the nearest", async () => {
  const source = (chart) =>
    `apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: app}\nspec:\n  url: oci://example.com/${chart}\n  ref: {tag: 1.7.0}\n`;
  const files = {
    "a/oci.yaml": source("redis"),
    "b/oci.yaml": source("ray-cluster"),
    "b/hr.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: demo}\nspec:\n  chartRef: {kind: OCIRepository, name: app}\n`,
  };
  expect((await reviewed(files)).names).toEqual(["demo-kuberay"]);
});
