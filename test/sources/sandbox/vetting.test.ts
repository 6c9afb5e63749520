import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect } from "@jest/globals";
import { review } from "../../../src/engine/review.js";
import { check } from "../../../src/index.js";
import { snapshotOfTexts } from "../../../src/sources/index.js";
import { testWith } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { CHART, chartWith, TEMPLATE } from "../helm/chart.js";
import { overlay, PROD } from "../kustomize/overlay.js";
import { expectFindings } from "./cases.js";

const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  response.end(manifest("RayCluster", "metadata: {name: fetched}"));
});
let outside;
const url = () => `http://127.0.0.1:${server.address().port}`;

beforeAll(async () => {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  // It lies beside the folders that the tools run in.
  outside = mkdtempSync(join(tmpdir(), "outside-"));
  writeFileSync(join(outside, "kustomization.yaml"), "resources: [ray.yaml]\n");
  writeFileSync(join(outside, "ray.yaml"), manifest("RayCluster", "metadata: {name: outside}"));
});
afterEach(() => expect(requests.splice(0)).toEqual([]));
afterAll(() => {
  server.close();
  rmSync(outside, { recursive: true });
});

const builtIn = (list, kind, keys) =>
  `${list}:\n  - |\n    apiVersion: builtin\n    kind: ${kind}\n    metadata: {name: own}\n    ${keys}`;

/** Each place where a kustomization can name a file. */
const REFERENCES = {
  resources: (file) => `  - ${file}`,
  bases: (file) => `bases: ["${file}"]`,
  components: (file) => `components: ["${file}"]`,
  patches: (file) => `patches: [{path: "${file}"}]`,
  "patches, in capitals": (file) => `Patches: [{PATH: "${file}"}]`,
  patchesStrategicMerge: (file) => `patchesStrategicMerge: ["${file}"]`,
  patchesJson6902: (file) => `patchesJson6902: [{path: "${file}", target: {kind: RayCluster, name: demo}}]`,
  replacements: (file) => `replacements: [{path: "${file}"}]`,
  crds: (file) => `crds: ["${file}"]`,
  configurations: (file) => `configurations: ["${file}"]`,
  openapi: (file) => `openapi: {path: "${file}"}`,
  generators: (file) => `generators: ["${file}"]`,
  transformers: (file) => `transformers: ["${file}"]`,
  "an inline transformer": (file) => builtIn("transformers", "PatchTransformer", `path: ${file}`),
  "an inline merge transformer": (file) =>
    builtIn("transformers", "PatchStrategicMergeTransformer", `paths: ["${file}"]`),
  "a chart's values": (file) => `helmCharts: [{name: ray-cluster, version: 1.6.2, valuesFile: "${file}"}]`,
};

/** No rule reads what these give, so the overlay is built without it. */
const DATA_REFERENCES = {
  "a generator's files": (file) => `configMapGenerator: [{name: own, files: ["key=${file}"]}]`,
  "a generator's envs": (file) => `secretGenerator: [{name: own, envs: ["${file}"]}]`,
  "an inline generator": (file) => builtIn("generators", "ConfigMapGenerator", `files: ["${file}"]`),
  validators: (file) => `validators: ["${file}"]`,
};

describe("kustomize gets no reference that leaves the repository", () => {
  const targets = () => [
    [`${url()}/ray.yaml`, "is remote"],
    [`../../${basename(outside)}`, "outside the repository"],
    [`${outside}/ray.yaml`, "outside the repository"],
  ];
  for (const [name, keys] of Object.entries(REFERENCES))
    testWith("kustomize")(`from ${name}`, async () => {
      for (const [target, reason] of targets()) {
        const { notChecked, checked, failed } = await check({ files: overlay(keys(target)) });
        expect(notChecked).toEqual([{ file: PROD, line: expect.any(Number), reason: expect.stringContaining(reason) }]);
        expect(checked.filter((resource) => resource.name !== "demo")).toEqual([]);
        expect(failed).toBe(false);
      }
    });
  for (const [name, keys] of Object.entries(DATA_REFERENCES))
    testWith("kustomize")(`from ${name}`, async () => {
      for (const [target] of targets()) await expectFindings({ files: overlay(keys(target)), checked: ["demo"] });
    });

  testWith("kustomize")("a message leaves out a URL's credentials", async () => {
    const address = `${url().replace("//", "//bot:hunter2@")}/ray.yaml?token=hunter2`;
    const result = await check({ files: overlay(`  - ${address}`) });
    expect(result.notChecked).toHaveLength(1);
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });
});

describe("an overlay is not built with", () => {
  const plugin = "apiVersion: example.test/v1\nkind: Rewriter\nmetadata: {name: own}\n";
  const cases = {
    "an unknown key": ["includes: [more.yaml]", "no field `includes`"],
    "an unknown key in an entry": ["patches: [{patch: '[]', from: more.yaml}]", "no field `from`"],
    "an unknown key in a transformer": [builtIn("transformers", "PrefixTransformer", "path: more.yaml"), "key `path`"],
    "a transformer plugin": ["transformers: [plugin.yaml]", "`Rewriter` is a plugin"],
    "a generator plugin": ["generators: [plugin.yaml]", "plugins are never run"],
    "the generator that runs helm": [builtIn("generators", "HelmChartInflationGenerator", "name: a"), "never run"],
  };
  for (const [name, [keys, reason]] of Object.entries(cases))
    testWith("kustomize")(name, async () => {
      const { notChecked, failed } = await check({ files: overlay(keys, { "prod/plugin.yaml": plugin }) });
      expect(notChecked.map((item) => item.reason)).toEqual([expect.stringContaining(reason)]);
      expect(failed).toBe(reason.startsWith("no field"));
    });
});

describe("helm", () => {
  testWith("helm")("gets no schema to follow, of the chart or of a subchart", async () => {
    const schema = JSON.stringify({ $ref: `${url()}/schema.json` });
    const files = {
      ...CHART,
      "chart/values.schema.json": schema,
      "chart/charts/part/Chart.yaml": "apiVersion: v2\nname: part\nversion: 1.0.0\n",
      "chart/charts/part/values.schema.json": schema,
    };
    await expectFindings({ files, checked: ["demo"] });
  });

  testWith("helm")("fetches no dependency, and takes none from outside the repository", async () => {
    const dependencies = [url(), `file://${outside}`, `file://../../${basename(outside)}`].map(
      (repository, index) => `\n  - {name: part-${index}, version: 1.0.0, repository: "${repository}"}`,
    );
    const files = {
      ...CHART,
      "chart/Chart.yaml": `${CHART["chart/Chart.yaml"]}dependencies:${dependencies.join("")}\n`,
    };
    await expectFindings({ files, checked: ["demo"] });
  });

  testWith("helm")("reads no file outside the chart", async () => {
    const read = `.Files.Get "../../${basename(outside)}/kustomization.yaml" | len | printf "read-%d"`;
    await expectFindings({ files: chartWith(TEMPLATE, ".Values.name", read), checked: ["read-0"] });
  });

  testWith("helm")("gets no file whose path leaves its folder", async () => {
    const { notChecked } = await check({ files: { ...CHART, "chart/templates/../../../escaped.yaml": "a: b\n" } });
    expect(notChecked.map(({ reason }) => reason)).toEqual([expect.stringContaining("can be written safely")]);
  });

  testWith("helm")("is stopped at the limit of its output", async () => {
    const files = { ...CHART, "chart/templates/big.yaml": 'data: {{ repeat 17000000 "x" }}\n' };
    const { notChecked, failed } = await check({ files });
    expect(notChecked.map(({ reason }) => reason)).toEqual(["`helm` went over the limit of 16 MiB of output"]);
    expect(failed).toBe(false);
  });

  for (const [manner, template] of [
    ["in one piece", '{{ $_ := repeat 4000000000 "x" }}'],
    ["bit by bit", '{{ $all := list }}{{ range until 30 }}{{ $all = append $all (repeat 50000000 "x") }}{{ end }}'],
  ])
    testWith("helm")(`is stopped at the limit of its memory, taken ${manner}`, async () => {
      const { notChecked } = await check({ files: { ...CHART, "chart/templates/big.yaml": template } });
      expect(notChecked.map(({ reason }) => reason)).toEqual(["`helm` went over the limit of 1024 MiB of memory"]);
    });
});

describe("a symbolic link is not followed", () => {
  const reasonsWith = async (files, link) => {
    const head = { ...snapshotOfTexts(files), links: new Map([[link, "target"]]) };
    return (await review({ head })).notChecked.map(({ reason }) => reason);
  };
  testWith("helm")("among a chart's templates", async () => {
    expect(await reasonsWith(CHART, "chart/templates/more.yaml")).toEqual([expect.stringContaining("symbolic link")]);
  });
  testWith("kustomize")("to a folder of an overlay", async () => {
    const files = overlay("patches: [{path: linked/patch.yaml}]");
    expect(await reasonsWith(files, "prod/linked")).toEqual([expect.stringContaining("symbolic link")]);
  });
});
