import { describe, expect, test } from "@jest/globals";
import { lineOf } from "../../support/harness.js";
import { applicationSet, chartAndValues, FRACTION, fractionIn, indent, reviewed, WHOLE } from "../gitops.js";

const setOf = (generators, helm, version = "1.7.0") => applicationSet(generators, chartAndValues(version, helm));
const LIST = "- list:\n    elements:\n      - {name: dev, version: 1.5.2}\n      - {name: prod, version: 1.7.0}";
const ENVS = { "envs/dev/values.yaml": WHOLE, "envs/prod/values.yaml": FRACTION };

test.each([
  ["a list", LIST, "envs/{{name}}/values.yaml"],
  ["directories", "- git:\n    directories: [{path: envs/*}]", "{{path}}/values.yaml"],
  [
    "directories, in a Go template",
    "- git:\n    directories: [{path: envs/*}]",
    "envs/{{ .path.basename }}/values.yaml",
  ],
  ["files", "- git:\n    files: [{path: envs/**/values.yaml}]", "{{.path.path}}/{{.path.filename}}"],
  ["a matrix", `- matrix:\n    generators:\n      - clusters: {}\n${indent(LIST, 6)}`, "envs/{{name}}/values.yaml"],
])("each Application of %s has its own values file", async (_name, generators, path) => {
  const { found, names } = await reviewed({
    "set.yaml": setOf(generators, `valueFiles: ["$values/${path}"]`),
    ...ENVS,
  });
  expect(found).toEqual([fractionIn("envs/prod/values.yaml")]);
  expect(names).toHaveLength(2);
});

test("an excluded directory is not deployed", async () => {
  const generators = "- git:\n    directories: [{path: envs/*}, {path: envs/prod, exclude: true}]";
  const files = { "set.yaml": setOf(generators, 'valueFiles: ["$values/{{path}}/values.yaml"]'), ...ENVS };
  expect(await reviewed(files)).toMatchObject({ found: [], names: [expect.anything()] });
});

test("an error in the template is one finding that names every Application", async () => {
  const { found, findings, fixes } = await reviewed({
    "set.yaml": setOf(LIST, `values: |\n${indent(`${FRACTION}  replica: 2`, 2)}`, '"{{version}}"'),
  });
  expect(found).toEqual([fractionIn("set.yaml"), "warning chart/unread-key set.yaml: replica: 2"]);
  expect(fixes).toEqual([['set.yaml: cpu: "0.5"'], ["set.yaml: replicas: 2"]]);
  expect(findings.find(({ severity }) => severity === "error").deployments).toEqual([
    "set.yaml (dev)",
    "set.yaml (prod)",
  ]);
});

test("a value that a generator fills in is unknown, and those beside it are checked", async () => {
  const values = `values: |\n${indent(`${FRACTION}  minReplicas: {{ .min }}\n  groupName: "{{ .name }}"`, 2)}`;
  expect((await reviewed({ "set.yaml": setOf("- clusters: {}", values) })).found).toEqual([fractionIn("set.yaml")]);
});

test.each([
  ['valueFiles: ["$values/envs/${STAGE}/values.yaml"]', "is a template"],
  ["values: |\n  {{- if .gpu }}\n  worker: {replicas: 2}\n  {{- end }}", "is a template"],
])("what only a cluster can settle is listed: %j", async (helm, reason) => {
  const { found, reasons } = await reviewed({ "set.yaml": setOf("- clusters: {}", helm), ...ENVS });
  expect({ found, reasons }).toEqual({ found: [], reasons: [expect.stringContaining(reason)] });
});

test("a new environment with an old environment's error introduces it", async () => {
  const set = setOf("- git:\n    directories: [{path: envs/*}]", 'valueFiles: ["$values/{{path}}/values.yaml"]');
  const base = { "set.yaml": set, ...ENVS };
  const { findings } = await reviewed({ ...base, "envs/eu/values.yaml": FRACTION }, { base });
  expect(findings.filter(({ blocking }) => blocking).map(({ file }) => file)).toEqual(["envs/eu/values.yaml"]);
});

describe("a parameter that the repository gives", () => {
  const SIZES = "- list:\n    elements:\n      - {name: dev, memory: 8Gi}\n      - {name: prod, memory: 8GB}";
  const limit = (text) => `  worker:\n    resources:\n      limits:\n        memory: ${text}`;

  test.each([
    ["`values`", `values: |\n${limit("{{ .memory }}")}`],
    ["`valuesObject`", `valuesObject:\n${limit('"{{memory}}"')}`],
    ["`parameters`", 'parameters:\n  - name: worker.resources.limits.memory\n    value: "{{memory}}"'],
  ])("is checked in %s, and no fix overwrites it", async (_name, helm) => {
    const files = { "set.yaml": setOf(SIZES, helm) };
    const { found, findings, fixes } = await reviewed(files);
    expect(found).toEqual([expect.stringMatching(/^error schema\/invalid-quantity set.yaml: .*memory ?}}/)]);
    expect(fixes).toEqual([undefined]);
    const { deployments, related } = findings.find(({ severity }) => severity === "error");
    expect(deployments).toEqual(["set.yaml (prod)"]);
    expect(related.map((place) => lineOf(files, place))).toEqual(["- {name: prod, memory: 8GB}"]);
  });

  test("blocks the change of a generator's file", async () => {
    const set = setOf("- git:\n    files: [{path: envs/*.yaml}]", `values: |\n${limit("{{ .size.memory }}")}`);
    const sized = (memory) => ({ "set.yaml": set, "envs/prod.yaml": `name: prod\nsize:\n  memory: ${memory}\n` });
    const { findings } = await reviewed(sized("8GB"), { base: sized("8Gi") });
    expect(findings.filter(({ blocking }) => blocking)).toMatchObject([
      { rule: "schema/invalid-quantity", related: [{ file: "envs/prod.yaml", line: 3 }] },
    ]);
  });

  test("is a number in text, and a string in quotes", async () => {
    const found = async (port) => {
      const values = `values: |\n  worker:\n    ports:\n      - containerPort: ${port}`;
      return (await reviewed({ "set.yaml": setOf("- list: {elements: [{name: a, port: '9000'}]}", values) })).found;
    };
    expect(await found("{{ .port }}")).toEqual([]);
    expect(await found('"{{ .port }}"')).toEqual(['error schema/wrong-type set.yaml: - containerPort: "{{ .port }}"']);
  });

  test("stays in place when its key is renamed", async () => {
    const { fixes } = await reviewed({ "set.yaml": setOf(LIST, 'valuesObject:\n  nameOveride: "{{name}}"') });
    expect(fixes).toEqual([['set.yaml: nameOverride: "{{name}}"']]);
  });
});
