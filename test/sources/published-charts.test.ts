import { expect, test } from "@jest/globals";
import { argo, FRACTION, fractionIn, helmRelease, reviewed, WHOLE } from "./gitops.js";

const chart = (version, folder = "charts/team-ray") => ({
  [`${folder}/Chart.yaml`]: `name: team-ray\nversion: ${version}\ndependencies:\n  - {name: ray-cluster, alias: ray, version: 1.7.0}\n`,
});
const underRay = (values) => `ray:\n${values.replace(/^(?=.)/gm, "  ")}`;
const pinnedAt = (version, values = FRACTION) => ({
  "app.yaml": argo(`sources:
  - repoURL: registry.example.com/charts
    chart: team-ray
    targetRevision: "${version}"
    helm: {valueFiles: [$values/prod.yaml]}
  - {repoURL: "https://git.example.com/infra.git", ref: values}`),
  "prod.yaml": underRay(values),
});
const ANOTHER = expect.stringContaining("`charts/team-ray` contains another version");

test.each(["0.4.0", "v0.4.0", "0.4.x", ">=0.3.0", "*", "latest"])("%s is the copy at 0.4.0", async (version) => {
  expect((await reviewed({ ...chart("0.4.0"), ...pinnedAt(version) })).found).toEqual([fractionIn("prod.yaml")]);
});

test.each(["0.3.0", "0.5.0", "0.4.0-rc.1", "~0.3.0"])("%s is not the copy at 0.4.0", async (version) => {
  expect(await reviewed({ ...chart("0.4.0"), ...pinnedAt(version) })).toMatchObject({ found: [], reasons: [ANOTHER] });
});

test("of several copies, the one with the pinned version is used", async () => {
  const files = { ...chart("0.4.0"), ...chart("0.3.0", "old/team-ray"), ...pinnedAt("0.3.0") };
  expect((await reviewed(files)).found).toEqual([fractionIn("prod.yaml")]);
});

test("a copy that moves on loses no coverage, and deletes nothing", async () => {
  const tree = (version) => ({ ...chart(version), ...pinnedAt("0.3.0", WHOLE) });
  const result = await reviewed(tree("0.4.0"), { base: tree("0.3.0") });
  expect(result).toMatchObject({ found: [], failed: false, reasons: [ANOTHER] });
  expect(result.impacts.map(({ effect }) => effect)).not.toContain("deleted");
});

test("the values are checked when the pin catches up", async () => {
  const tree = (version) => ({ ...chart("0.4.0"), ...pinnedAt(version) });
  expect((await reviewed(tree("0.4.0"), { base: tree("0.3.0") })).failed).toBe(true);
});

test("a values file that is not YAML is an error at any version", async () => {
  const { found } = await reviewed({ ...chart("0.4.0"), ...pinnedAt("0.3.0", "a: [") });
  expect(found).toEqual([expect.stringContaining("error source/invalid-yaml prod.yaml")]);
});

test("a HelmRelease's version counts too", async () => {
  const release = helmRelease("values: {}", "0.3.0").replace("ray-cluster", "team-ray");
  expect((await reviewed({ ...chart("0.4.0"), "release.yaml": release })).reasons).toEqual([ANOTHER]);
});
