import { expect, test } from "@jest/globals";
import { argo, FRACTION, fractionIn, indent, reviewed, SERVER_SIDE, WHOLE } from "../gitops.js";

const UPSTREAM = "name: ray-cluster, repository: 'https://ray-project.github.io/kuberay-helm/'";
const list = (...entries) => `dependencies:\n${entries.map((entry) => `  - {${entry}}\n`).join("")}`;
const chart = (name, ...entries) => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${list(...entries)}`;
const under = (key, text) => `${key}:\n${indent(text, 2)}`;
const WRAPPER = { "ml/Chart.yaml": chart("ml", `${UPSTREAM}, version: 1.7.0`) };

test("a dependency's values lie under its name", async () => {
  const { found, fixes } = await reviewed({
    ...WRAPPER,
    "ml/values.yaml": `own: 1\n${under("ray-cluster", FRACTION)}`,
  });
  expect({ found, fixes }).toEqual({ found: [fractionIn("ml/values.yaml")], fixes: [['ml/values.yaml: cpu: "0.5"']] });
});

test("each alias is a cluster of its own, unless its condition is off", async () => {
  const aliases = ["a", "b", "c"].map(
    (alias) => `${UPSTREAM}, version: 1.7.0, alias: ${alias}, condition: ${alias}.use`,
  );
  const { found, names } = await reviewed({
    "ml/Chart.yaml": chart("ml", ...aliases),
    "ml/values.yaml": under("a", `use: true\n${WHOLE}`) + under("b", FRACTION) + under("c", `use: false\n${FRACTION}`),
  });
  expect(found).toEqual([fractionIn("ml/values.yaml")]);
  expect(names).toHaveLength(2);
});

test.each([
  [
    "in requirements.yaml",
    { "ml/Chart.yaml": "name: ml\n", "ml/requirements.yaml": list(`${UPSTREAM}, version: 1.7.0`) },
  ],
  [
    "from a mirror, in a wrapper of the same name",
    { "ml/Chart.yaml": chart("ray-cluster", "name: ray-cluster, repository: '@mirror', version: 1.7.0") },
  ],
])("a dependency is found %s", async (_name, files) => {
  const { found } = await reviewed({ ...files, "ml/values.yaml": under("ray-cluster", FRACTION) });
  expect(found).toEqual([fractionIn("ml/values.yaml")]);
});

test("a range means the version in the lock file", async () => {
  const files = {
    "ml/Chart.yaml": chart("ml", `${UPSTREAM}, version: ^1.1.0`),
    "ml/values.yaml": under("ray-cluster", "head:\n  runtimeClassName: nvidia"),
  };
  expect((await reviewed(files)).found).toEqual([]);
  expect((await reviewed({ ...files, "ml/Chart.lock": list(`${UPSTREAM}, version: 1.5.2`) })).found).toEqual([
    "warning chart/unread-key ml/values.yaml: runtimeClassName: nvidia",
  ]);
});

test("the Application of the parent gives its values, its name and its apply mode", async () => {
  const { found, names } = await reviewed({
    ...WRAPPER,
    "ml/values.yaml": under("ray-cluster", FRACTION),
    "ml/prod.yaml": under("ray-cluster", `${WHOLE}  disabled: true`),
    "app.yaml": argo(`source:\n  path: ml\n  helm: {valueFiles: [prod.yaml]}\n${SERVER_SIDE}`),
  });
  expect({ found, names }).toEqual({
    found: ["error chart/renders-null ml/prod.yaml: disabled: true"],
    names: ["demo-kuberay"],
  });
});

test("an umbrella chart's values override those of the wrapper that it holds", async () => {
  const of = (inner, outer) =>
    reviewed({
      ...WRAPPER,
      "ml/values.yaml": under("ray-cluster", inner),
      "all/Chart.yaml": chart("all", "name: ml, repository: 'file://../ml', version: 1.0.0"),
      "all/values.yaml": under("ml", under("ray-cluster", outer)),
    });
  expect((await of(WHOLE, FRACTION)).found).toEqual([fractionIn("all/values.yaml")]);
  expect(await of(FRACTION, WHOLE)).toMatchObject({ found: [], names: [expect.anything()] });
});

test("charts that hold each other are still checked", async () => {
  const { found } = await reviewed({
    "ml/Chart.yaml": chart("ml", `${UPSTREAM}, version: 1.7.0`, "name: all, repository: 'file://../all'"),
    "ml/values.yaml": under("ray-cluster", FRACTION),
    "all/Chart.yaml": chart("all", "name: ml, repository: 'file://../ml'"),
  });
  expect(found).toEqual([fractionIn("ml/values.yaml")]);
});

test("a default left empty is for the installer to fill in", async () => {
  const files = { ...WRAPPER, "ml/values.yaml": under("ray-cluster", 'image:\n  tag: ""') };
  expect((await reviewed(files)).found).toEqual([]);
  expect((await reviewed({ ...files, "app.yaml": argo("source: {path: ml}") })).found).toEqual([
    "error chart/partial-image ml/values.yaml: image:",
  ]);
});

test("a changed values file beside the chart that nothing names is listed once", async () => {
  const { reasons } = await reviewed(
    { ...WRAPPER, "ml/values-eu.yaml": under("ray-cluster", FRACTION) },
    { base: WRAPPER },
  );
  expect(reasons).toEqual([expect.stringContaining("helm: [{chart: ml, values: [ml/values-eu.yaml]}]")]);
});

test.each([
  ["at the top level", WRAPPER, WHOLE, "worker:", "`ray-cluster`."],
  [
    "under the name of a dependency that has aliases",
    { "ml/Chart.yaml": chart("ml", ...["a", "b"].map((alias) => `${UPSTREAM}, version: 1.7.0, alias: ${alias}`)) },
    under("ray-cluster", WHOLE),
    "ray-cluster:",
    "`a` or `b`.",
  ],
])("values %s never reach the dependency", async (_name, files, values, line, home) => {
  const { found, messages } = await reviewed({ ...files, "ml/values.yaml": values });
  expect(found).toEqual([`warning chart/unread-key ml/values.yaml: ${line}`]);
  expect(messages[0]).toContain(`Move these values under ${home}`);
});

test.each([
  [
    "a template of the parent reads",
    { "ml/values.yaml": WHOLE, "ml/templates/NOTES.txt": "{{ .Values.head }} {{ .Values.worker }}" },
  ],
  ["holds an anchor", { "ml/values.yaml": "worker: &shared\n  replicas: 2\nray-cluster:\n  worker: *shared\n" }],
])("a top-level block that %s is left alone", async (_name, files) => {
  expect(await reviewed({ ...WRAPPER, ...files })).toMatchObject({ found: [], names: [expect.anything()] });
});

test("a null is certain to delete a default only in a release's values", async () => {
  const emptied = under("ray-cluster", "head:\n");
  expect(await reviewed({ ...WRAPPER, "ml/values.yaml": emptied })).toMatchObject({
    found: [],
    names: [expect.anything()],
  });
  const deployed = { "ml/prod.yaml": emptied, "app.yaml": argo("source: {path: ml, helm: {valueFiles: [prod.yaml]}}") };
  expect((await reviewed({ ...WRAPPER, ...deployed })).found).toEqual(["error chart/render-fails ml/prod.yaml: head:"]);
});

test.each(['""', "null"])("a key that the chart doesn't read is left alone where it is %s", async (blank) => {
  const values = under("ray-cluster", `head:\n  schedulerName: ${blank}`);
  expect((await reviewed({ ...WRAPPER, "ml/values.yaml": values })).found).toEqual([]);
});
