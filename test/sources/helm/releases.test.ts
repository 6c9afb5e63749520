import { describe, expect } from "@jest/globals";
import { testCases } from "../sandbox/cases.js";
import { BAD_MEMORY, CHART, chartWith, deployed, TEMPLATE, VALUES } from "./chart.js";

const badMemory = (file) => ({ rule: "schema/invalid-quantity", at: `${file}: memory: 32GB`, fixed: "memory: 32G" });
const BAD_DEFAULT = chartWith(VALUES, "      memory: 8Gi", "      memory: 32GB");

describe("the values that a chart is rendered with", () => {
  testCases("helm", {
    "an Application's files, of which the last wins": {
      files: {
        ...CHART,
        ...deployed("prod", "valueFiles: [common.yaml, ../envs/prod.yaml]"),
        "chart/common.yaml": BAD_MEMORY,
        "envs/prod.yaml": BAD_MEMORY,
      },
      findings: [badMemory("envs/prod.yaml")],
    },
    "not a default that every release overrides": {
      files: { ...BAD_DEFAULT, ...deployed("prod", "valuesObject: {head: {resources: {limits: {memory: 9Gi}}}}") },
    },
    "a parameter's whole number, which stays whole": {
      files: {
        ...chartWith(
          TEMPLATE,
          ".Values.name }}",
          '.Values.name }}-{{ index .Values.ids "a.b" }}-{{ first .Values.ids.list }}',
        ),
        ...deployed(
          "prod",
          `parameters: [{name: 'ids.a\\.b', value: "20000000"}, {name: "ids.list[0]", value: "3000000"}]`,
        ),
      },
      checked: ["demo-20000000-3000000"],
    },
    "a HelmRelease's": {
      files: {
        ...CHART,
        "flux/release.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: trainer}
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: platform}
  values:
${BAD_MEMORY.replace(/^(?=.)/gm, "    ")}`,
      },
      findings: [badMemory("flux/release.yaml")],
    },
    "those that the settings name": {
      files: { ...CHART, "envs/dev.yaml": "name: dev\n", "envs/prod.yaml": `name: prod\n${BAD_MEMORY}` },
      config: { helm: [{ chart: "chart", values: ["envs/*.yaml"] }] },
      checked: ["dev", "prod"],
      findings: [badMemory("envs/prod.yaml")],
    },
    "a generic chart's, where they hold a Ray resource": {
      files: {
        "chart/Chart.yaml": CHART["chart/Chart.yaml"],
        "chart/templates/all.yaml": "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n",
        "chart/job.yaml": `objects:
  - apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: report}
    spec:
      entrypoint: python -m report
      clusterSelector: {ray.io/cluster: shared}
      jobID: nightly
`,
        ...deployed("prod", "valueFiles: [job.yaml]"),
      },
      findings: [{ rule: "schema/unknown-field", at: "chart/job.yaml: jobID: nightly", fixed: "jobId: nightly" }],
    },
  });
});

describe("what the defaults leave open is unknown", () => {
  testCases("helm", {
    "an empty name": { files: chartWith(VALUES, "name: demo", 'name: ""') },
    "a null": { files: chartWith(VALUES, "name: demo", "name:", VALUES, "memory: 16Gi", "memory:") },
    "an empty quantity inside toYaml": { files: chartWith(VALUES, "cpu: 2", 'cpu: ""') },
    "an empty image": { files: chartWith(VALUES, "rayproject/ray", '""', VALUES, "2.56.0", '""') },
    "a key that is left out": { files: chartWith(VALUES, "name: demo\n", "") },
    "a map that is left out": { files: chartWith(TEMPLATE, ".Values.name", ".Values.cluster.name") },
    "a required value": { files: chartWith(TEMPLATE, ".Values.name", 'required "Name it" .Values.cluster') },
    "a word to be replaced": { files: chartWith(VALUES, "name: demo", "name: CHANGE_ME") },
    "a placeholder": { files: chartWith(VALUES, "16Gi", "${MEMORY}", VALUES, "name: demo", "name: <your name>") },
    "the release's name": { files: chartWith(TEMPLATE, ".Values.name", ".Release.Name") },
    "a random name": { files: chartWith(TEMPLATE, ".Values.name", "randAlphaNum 60") },
    "empty resources": {
      files: chartWith(VALUES, "  resources:\n    limits:\n      cpu: 2\n      memory: 8Gi\n", "  resources: {}\n"),
    },
    "no groups": { files: chartWith(VALUES, "groups:", "groups: []\nunused:") },
    "but an error beside it is found": {
      files: chartWith(VALUES, "name: demo", 'name: ""', VALUES, "16Gi", "32GB"),
      findings: [badMemory(VALUES)],
    },
    "but not where the chart is deployed with it": {
      files: { ...chartWith(VALUES, "name: demo", 'name: ""'), ...deployed("prod") },
      findings: [{ rule: "names/missing", at: `${VALUES}: name: ""` }],
    },
  });
});

describe("what a change reaches", () => {
  const releases = {
    ...deployed("dev", "valuesObject: {name: dev}"),
    ...deployed("prod", "valuesObject: {name: prod}"),
  };
  const both = [expect.stringContaining("dev"), expect.stringContaining("prod")];
  const unclaimed = (path) => ({
    base: CHART,
    files: { ...CHART, [path]: BAD_MEMORY },
    findings: [{ rule: "source/not-checked", at: `${path}: head:`, message: `{chart: chart, values: [${path}]}` }],
  });

  testCases("helm", {
    "a default is one finding for all releases": {
      base: { ...CHART, ...releases },
      files: { ...BAD_DEFAULT, ...releases },
      findings: [{ ...badMemory(VALUES), introduced: true, deployments: both }],
    },
    "so is a template's line": {
      base: { ...CHART, ...releases },
      files: { ...chartWith(TEMPLATE, "serviceType", "servicetype"), ...releases },
      findings: [
        {
          rule: "schema/unknown-field",
          at: `${TEMPLATE}: servicetype: ClusterIP`,
          fixed: "serviceType: ClusterIP",
          deployments: both,
        },
      ],
    },
    "an error that the base has is not new": {
      base: BAD_DEFAULT,
      files: { ...BAD_DEFAULT, [VALUES]: `# Defaults\n${BAD_DEFAULT[VALUES]}` },
      findings: [{ ...badMemory(VALUES), introduced: false }],
    },
    "a changed values file in the chart that nothing claims is listed": unclaimed("chart/values-prod.yaml"),
    "so is one elsewhere that has the chart's keys": unclaimed("envs/prod/values.yaml"),
    "so is one that is named for its environment": unclaimed("envs/prod.yaml"),
    "one that did not change is not": {
      base: { ...CHART, "chart/values-prod.yaml": BAD_MEMORY },
      files: { ...chartWith(VALUES, "vision", "speech"), "chart/values-prod.yaml": BAD_MEMORY },
    },
    "nor are the values of something else": {
      base: CHART,
      files: { ...CHART, "grafana/values.yaml": "image: {tag: '11'}\ndashboards: {}\n" },
    },
  });
});
