import { describe } from "@jest/globals";
import { testCases } from "../sandbox/cases.js";
import { CHART, chartWith, deployed, HELPERS, TEMPLATE, VALUES } from "./chart.js";

const broken = (at, message) => ({ rule: "helm/broken-template", severity: "error", introduced: true, at, message });
const notChecked = (at, message) => ({ rule: "source/not-checked", severity: "notice", at, message });
const breaking = (file, from, to, line, message) => ({
  base: CHART,
  files: chartWith(file, from, to),
  findings: [broken(`${file}: ${line}`, message)],
});

describe("a template that the change breaks is an error on its line", () => {
  const [valid, mistyped] = [CHART, chartWith(TEMPLATE, "team | quote", "team | qoute")];
  const misspelled = chartWith(TEMPLATE, ".Values.head.resources", ".Values.haed.resources");
  const misspelledLine = `${TEMPLATE}: {{- toYaml .Values.haed.resources | nindent 14 }}`;
  testCases("helm", {
    "an unknown function": breaking(
      TEMPLATE,
      "team | quote",
      "team | qoute",
      "team: {{ .Values.team | qoute }}",
      "qoute",
    ),
    "an unclosed action": breaking(TEMPLATE, "{{ .max }}", "{{ .max }", "maxReplicas: {{ .max }"),
    "a block without its end": breaking(TEMPLATE, "    {{- end }}\n", "", "{{- range .Values.groups }}", "`end`"),
    "an end too many": breaking(TEMPLATE, "spec:\n", "{{ end }}\nspec:\n", "{{ end }}"),
    "a named template that does not exist": breaking(
      HELPERS,
      'include "trainer.image"',
      'include "trainer.img"',
      'image: {{ include "trainer.img" . }}',
      "trainer.img",
    ),
    "a line indented wrongly": breaking(TEMPLATE, "      minReplicas", "       minReplicas", "minReplicas: {{ .min }}"),
    "a block indented wrongly": breaking(
      TEMPLATE,
      "env | nindent 14",
      "env | nindent 8",
      "{{- toYaml .Values.head.env | nindent 8 }}",
      "renders invalid YAML",
    ),
    "a path that a release's values lack": {
      files: { ...misspelled, ...deployed("prod") },
      findings: [broken(misspelledLine, "nil pointer")],
    },
    "a path that the defaults lack, which rendered before": {
      base: CHART,
      files: misspelled,
      findings: [{ ...broken(misspelledLine, "nil pointer"), rule: "source/coverage-lost" }],
    },
    "an inner block without its end": breaking(
      TEMPLATE,
      "      rayStartParams: {}\n      template",
      "      {{- if .spot }}\n      rayStartParams: {}\n      template",
      "{{- if .spot }}",
    ),
    "`.Values` inside a range": breaking(
      TEMPLATE,
      "{{ .max }}",
      "{{ .Values.batch }}",
      "maxReplicas: {{ .Values.batch }}",
    ),
    "a template without Ray in it": {
      base: CHART,
      files: { ...CHART, "chart/templates/account.yaml": "kind: ServiceAccount\nmetadata: {{ nope }}\n" },
      findings: [broken("chart/templates/account.yaml: metadata: {{ nope }}")],
    },
    "once for all releases": {
      base: { ...valid, ...deployed("dev"), ...deployed("prod") },
      files: { ...mistyped, ...deployed("dev"), ...deployed("prod") },
      findings: [broken(`${TEMPLATE}: team: {{ .Values.team | qoute }}`)],
    },
    "but not new where the base has it": {
      base: mistyped,
      files: { ...mistyped, [TEMPLATE]: `# The cluster\n${mistyped[TEMPLATE]}` },
      findings: [{ ...broken(`${TEMPLATE}: team: {{ .Values.team | qoute }}`), introduced: false }],
    },
    "a required value that a release lacks": {
      files: { ...chartWith(TEMPLATE, ".Values.name", 'required "Name it" .Values.id'), ...deployed("prod") },
      findings: [broken(`${TEMPLATE}: name: {{ required "Name it" .Values.id }}`, "Name it")],
    },
    "defaults that are not YAML": {
      files: chartWith(VALUES, "  tag: 2.56.0", "  tag: 2: 56"),
      findings: [{ rule: "source/invalid-yaml", at: `${VALUES}: tag: 2: 56` }],
    },
  });
});

describe("what is not the chart's fault is listed as not checked", () => {
  const dependency = '- {name: common, version: 2.0.0, repository: "oci://charts.example/common"}';
  const withDependency = (files) => ({
    ...files,
    "chart/Chart.yaml": `${CHART["chart/Chart.yaml"]}dependencies:\n  ${dependency}\n`,
  });
  const guard = '{{- if not .Values.licence }}{{ fail "Accept the licence" }}{{ end }}';

  testCases("helm", {
    "a remote dependency that a template needs": {
      files: withDependency(chartWith(TEMPLATE, ".Values.name", 'include "common.names.fullname" .')),
      checked: [],
      findings: [notChecked(`chart/Chart.yaml: ${dependency}`, "dependency `common`")],
    },
    "but not one that the Ray templates do without": { files: withDependency(CHART), checked: ["demo"] },
    "nor one that only another template needs": {
      files: withDependency({
        ...CHART,
        "chart/templates/account.yaml": 'kind: ServiceAccount\nmetadata:\n  name: {{ include "common.name" . }}\n',
      }),
      checked: ["demo"],
    },
    "a chart that rejects its own defaults": {
      files: chartWith(TEMPLATE, "apiVersion", `${guard}\napiVersion`),
      findings: [notChecked(`${TEMPLATE}: ${guard}`, "Accept the licence")],
    },
    "but not where only its Secret does": {
      files: { ...CHART, "chart/templates/secret.yaml": `kind: Secret\n${guard}\n` },
      checked: ["demo"],
    },
    "a chart that asks the cluster": {
      files: {
        ...chartWith(TEMPLATE, ".Values.name", '(lookup "v1" "ConfigMap" "ray" "names").data.ray'),
        ...deployed("prod"),
      },
      findings: [notChecked(`${TEMPLATE}: name: {{ (lookup "v1" "ConfigMap" "ray" "names").data.ray }}`)],
    },
    "a values file that is missing": {
      files: { ...CHART, ...deployed("prod", "valueFiles:\n  - gone.yaml") },
      findings: [
        {
          ...notChecked("apps/prod.yaml: - gone.yaml", "gone.yaml"),
          rule: "deploy/values-file-missing",
          severity: "warning",
        },
      ],
    },
  });
});

describe("a template that only tests the cluster", () => {
  const test = '{{- if not (.Capabilities.APIVersions.Has "keda.sh/v1") }}{{ fail "install KEDA" }}{{ end }}\n';
  testCases("helm", {
    "loses no coverage": { base: CHART, files: { ...CHART, "chart/templates/needs.yaml": test }, checked: ["demo"] },
  });
});
