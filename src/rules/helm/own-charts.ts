import type { RuleTable } from "../rule.js";

const chart = (enabled: boolean): Record<string, string> => ({
  "chart/Chart.yaml": "apiVersion: v2\nname: report\nversion: 1.0.0\n",
  "chart/values.yaml": `enabled: ${String(enabled)}\nscript: report.py\n`,
});

const template = (entrypoint: string): Record<string, string> => ({
  "chart/templates/job.yaml": `{{- if .Values.enabled }}
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: report
spec:
  clusterSelector: {ray.io/cluster: shared}
  entrypoint: python ${entrypoint}
{{- end }}
`,
});

export const helmOwnCharts: RuleTable = {
  title: "The repository's own charts",
  rules: [
    {
      id: "helm/broken-template",
      severity: "error",
      summary: "A template in a chart with Ray resources fails to render",
      explanation:
        "`helm template` rejects the chart, so nothing in it can be installed or checked. A template that cannot be parsed, or that renders invalid YAML, is always an error. A template that fails on a missing value is only an error if the repository contains all the values that the chart is deployed with. Otherwise the chart is listed as not checked.",
      references: ["helm:pkg/engine/engine.go"],
      example: {
        files: chart(true),
        bad: template("{{ .Values.script | qoute }}"),
        good: template("{{ .Values.script }}"),
        needs: "helm",
      },
    },
    {
      id: "helm/values-schema",
      severity: "error",
      summary: "A release's values break the chart's `values.schema.json`",
      explanation:
        "Helm refuses to install the chart. A `$ref` to another file or a URL is not followed, and `format` is not checked. Where the repository doesn't show all values, a missing or empty value is not reported, and a wrong default is a warning.",
      references: ["helm:pkg/chart/common/util/jsonschema.go"],
      example: {
        files: {
          ...chart(true),
          ...template("{{ .Values.script }}"),
          "chart/values.schema.json": '{ "properties": { "script": { "pattern": "[.]py$" } } }\n',
          ".github/ray-review.yml": "helm:\n  - {chart: chart, values: [prod.yaml]}\n",
        },
        bad: { "prod.yaml": "script: daily\n" },
        good: { "prod.yaml": "script: daily.py\n" },
        needs: "helm",
      },
    },
    {
      id: "helm/no-ray-by-default",
      severity: "notice",
      summary: "A chart's Ray resources are disabled in its default values",
      explanation:
        "Nothing in the repository says which values the chart is deployed with. Its defaults disable the Ray templates, so they were not checked. List the values files under `helm` in the settings.",
      example: { files: template("{{ .Values.script }}"), bad: chart(false), good: chart(true), needs: "helm" },
    },
  ],
};
