import { describe } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { edited, testCases } from "../sandbox/cases.js";
import { CHART, chartWith, deployed, HELPERS, TEMPLATE, VALUES } from "./chart.js";

const quantity = (at, fixed) => ({ rule: "schema/invalid-quantity", at, fixed });
const unknownField = (at, fixed) => ({ rule: "schema/unknown-field", at, fixed });

describe("an error in the values is on its values line", () => {
  testCases("helm", {
    "none in a valid chart": { files: CHART, checked: ["demo"] },
    "through toYaml": {
      files: chartWith(VALUES, "      memory: 8Gi", "      memory: 8GB"),
      findings: [quantity(`${VALUES}: memory: 8GB`, "memory: 8G")],
    },
    "in one item of a range": {
      files: chartWith(VALUES, "16Gi", "16GiB"),
      findings: [
        { ...quantity(`${VALUES}: memory: 16GiB`, "memory: 16Gi"), related: [`${TEMPLATE}: memory: {{ .memory }}`] },
      ],
    },
    "in two items with the same text": {
      files: chartWith(VALUES, "16Gi", "8GiB", VALUES, "3\n    memory: 8Gi\n", "3\n    memory: 8GiB\n"),
      findings: [20, 24].map((line) => ({ ...quantity(`${VALUES}: memory: 8GiB`, "memory: 8Gi"), line })),
    },
    "as a misspelled key inside toYaml": {
      files: chartWith(VALUES, "value: train", "valeu: train"),
      findings: [unknownField(`${VALUES}: valeu: train`, "value: train")],
    },
    "as a misspelled key of a map inside toYaml": {
      files: chartWith(VALUES, "    limits:", "    requests: {cpu: 2, memory: 8Gi}\n    limit:"),
      findings: [unknownField(`${VALUES}: limit:`, "limits:")],
    },
    "as a number inside toYaml": {
      files: chartWith(VALUES, "value: train", "value: 7"),
      findings: [{ rule: "schema/wrong-type", at: `${VALUES}: value: 7`, fixed: 'value: "7"' }],
    },
    "as a missing field inside toYaml": {
      files: chartWith(VALUES, "- name: MODE\n      value", "- value"),
      findings: [{ rule: "schema/missing-field", at: `${VALUES}: - value: train` }],
    },
    "through quote": {
      files: chartWith(VALUES, "team: vision", "team: machine vision"),
      findings: [
        { rule: "schema/invalid-label", at: `${VALUES}: team: machine vision`, fixed: "team: machine-vision" },
      ],
    },
    "as a part of a name": {
      files: chartWith(VALUES, "name: demo", "name: Demo_1", TEMPLATE, ".Values.name }}", ".Values.name }}-ray"),
      findings: [{ rule: "names/invalid", at: `${VALUES}: name: Demo_1`, fixed: "name: demo-1" }],
    },
    "with a suffix from the template": {
      files: chartWith(VALUES, "3\n    memory: 8Gi", "3\n    memory: 8", TEMPLATE, ".memory }}", ".memory }}Gi"),
      findings: [quantity(`${VALUES}: memory: 16Gi`)],
    },
    "in a whole spec that is printed as it is": {
      files: {
        ...CHART,
        [VALUES]: manifest("worker", "maxReplica: 4\nmaxReplicas: (left out)"),
        [TEMPLATE]: "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata:\n  name: a\nspec: {{ toJson .Values.spec }}\n",
      },
      findings: [unknownField(`${VALUES}: maxReplica: 4`, "maxReplicas: 4")],
    },
    "in a file with CRLF line ends": {
      files: Object.fromEntries(
        Object.entries(chartWith(VALUES, "16Gi", "16GiB")).map(([path, text]) => [path, text.replaceAll("\n", "\r\n")]),
      ),
      findings: [quantity(`${VALUES}: memory: 16GiB`, "memory: 16Gi")],
    },
    "in an Application's parameter": {
      files: { ...CHART, ...deployed("a", "parameters:\n  - name: head.resources.limits.memory\n    value: 9GiB") },
      findings: [quantity("apps/a.yaml: value: 9GiB", "value: 9Gi")],
    },
    "in an Application's inline values": {
      files: { ...CHART, ...deployed("a", "values: |\n  head:\n    resources:\n      limits:\n        memory: 9GiB") },
      findings: [quantity("apps/a.yaml: memory: 9GiB", "memory: 9Gi")],
    },
    "in the parent of a subchart": {
      files: {
        ...Object.fromEntries(Object.entries(CHART).map(([path, text]) => [`top/charts/${path}`, text])),
        "top/Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\n",
        "top/values.yaml": "trainer:\n  head:\n    resources:\n      limits:\n        memory: 9GiB\n",
      },
      findings: [quantity("top/values.yaml: memory: 9GiB", "memory: 9Gi")],
    },
    "under the alias of a dependency in the tree": {
      files: {
        ...CHART,
        "top/Chart.yaml": `apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies:
  - {name: trainer, alias: one, version: 1.0.0, repository: "file://../chart"}
  - {name: trainer, alias: two, version: 1.0.0, repository: "file://../chart"}\n`,
        "top/values.yaml": "one: {name: one}\ntwo:\n  name: two\n  head: {resources: {limits: {memory: 9GiB}}}\n",
      },
      checked: ["one", "two"],
      findings: [
        quantity(
          "top/values.yaml: head: {resources: {limits: {memory: 9GiB}}}",
          "head: {resources: {limits: {memory: 9Gi}}}",
        ),
      ],
    },
  });
});

describe("an error in a template is on its template line", () => {
  testCases("helm", {
    "a literal value": {
      files: chartWith(TEMPLATE, 'cpu: "4"', 'cpu: "4 cores"'),
      findings: [quantity(`${TEMPLATE}: cpu: "4 cores"`, 'cpu: "4"')],
    },
    "a misspelled key before an action, once for all items of a range": {
      files: chartWith(TEMPLATE, "maxReplicas:", "maxReplica:"),
      findings: [unknownField(`${TEMPLATE}: maxReplica: {{ .max }}`, "maxReplicas: {{ .max }}")],
    },
    "a misspelled key above toYaml": {
      files: chartWith(TEMPLATE, "  env:", "  envs:"),
      findings: [unknownField(`${TEMPLATE}: envs:`, "env:")],
    },
    "a misspelled key in a named template, once for all that include it": {
      files: chartWith(HELPERS, "workingDir", "workingdir"),
      findings: [unknownField(`${HELPERS}: workingdir: /home/ray`, "workingDir: /home/ray")],
    },
    "a number that it leaves unquoted": {
      files: chartWith(TEMPLATE, ".Values.batch | quote", ".Values.batch"),
      findings: [
        {
          rule: "schema/wrong-type",
          at: `${TEMPLATE}: value: {{ .Values.batch }}`,
          fixed: "value: {{ .Values.batch | quote }}",
          related: [`${VALUES}: batch: 32`],
        },
      ],
    },
    "a number that it quotes": {
      files: chartWith(TEMPLATE, "{{ .max }}", '"{{ .max }}"'),
      findings: [
        { rule: "schema/wrong-type", at: `${TEMPLATE}: maxReplicas: "{{ .max }}"`, fixed: "maxReplicas: {{ .max }}" },
      ],
    },
    "a unit that it puts after a valid value": {
      files: chartWith(TEMPLATE, "memory: {{ .memory }}", "memory: {{ $.Values.batch }}GiB"),
      findings: [quantity(`${TEMPLATE}: memory: {{ $.Values.batch }}GiB`, "memory: {{ $.Values.batch }}Gi")],
    },
    "a default that it falls back on": {
      files: chartWith(TEMPLATE, "memory: {{ .memory }}", 'memory: {{ .mem | default "8GiB" }}'),
      findings: [quantity(`${TEMPLATE}: memory: {{ .mem | default "8GiB" }}`, 'memory: {{ .mem | default "8Gi" }}')],
    },
    "a missing field": {
      files: chartWith(TEMPLATE, "- groupName: {{ .name }}\n      replicas", "- replicas"),
      findings: [{ rule: "schema/missing-field", at: `${TEMPLATE}: - replicas: {{ .min }}` }],
    },
    "a key that it gives twice": {
      files: chartWith(
        TEMPLATE,
        "    serviceType: ClusterIP\n",
        "    serviceType: NodePort\n    serviceType: ClusterIP\n",
      ),
      findings: [{ rule: "source/duplicate-key", at: `${TEMPLATE}: serviceType: ClusterIP` }],
    },
    "in the second object of a file": {
      files: {
        ...CHART,
        [TEMPLATE]: `apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n---\n# The cluster\n${CHART[TEMPLATE].replace("serviceType", "servicetype")}`,
      },
      findings: [unknownField(`${TEMPLATE}: servicetype: ClusterIP`, "serviceType: ClusterIP")],
    },
    "a name that is the release's": {
      files: {
        ...chartWith(TEMPLATE, ".Values.name", ".Release.Name"),
        ...deployed("a", "releaseName: 3d-models"),
      },
      findings: [{ rule: "names/invalid", at: "apps/a.yaml: releaseName: 3d-models" }],
    },
  });
});

describe("a Serve config", () => {
  const service = (config, values) => ({
    "chart/Chart.yaml": CHART["chart/Chart.yaml"],
    [VALUES]: values,
    [TEMPLATE]: manifest("RayService").replace(/ {2}serveConfigV2[^]*entry\n/, `  serveConfigV2: |\n${config}\n`),
  });
  const inTemplate = service(
    "    applications:\n      - name: app\n        import_path: app:entry\n        route_prefix: {{ .Values.route }}",
    "route: /api\n",
  );
  const applications = "applications:\n    - name: app\n      import_path: app:entry\n      route_prefix: api\n";
  const route = { rule: "serve/invalid-route", at: `${VALUES}: route_prefix: api`, fixed: "route_prefix: /api" };

  testCases("helm", {
    "with a value printed into it": {
      files: edited(inTemplate, VALUES, "/api", "api"),
      findings: [{ rule: route.rule, at: `${VALUES}: route: api`, fixed: "route: /api" }],
    },
    "with an error in the template's own lines": {
      files: edited(inTemplate, TEMPLATE, "route_prefix", "route_prefx"),
      findings: [
        {
          rule: "serve/ignored-key",
          at: `${TEMPLATE}: route_prefx: {{ .Values.route }}`,
          fixed: "route_prefix: {{ .Values.route }}",
        },
      ],
    },
    "that is a map in the values": {
      files: service("    {{- toYaml .Values.serve | nindent 4 }}", `serve:\n  ${applications}`),
      findings: [route],
    },
    "that is a string in the values": {
      files: service("    {{- .Values.serve | nindent 4 }}", `serve: |\n  ${applications}`),
      findings: [route],
    },
    "that is a file of the chart, through tpl": {
      files: {
        ...service('    {{- tpl (.Files.Get "serve.yaml") . | nindent 4 }}', "app: app\n"),
        "chart/serve.yaml": applications.replace("name: app", "name: {{ .Values.app }}"),
      },
      findings: [{ ...route, at: "chart/serve.yaml: route_prefix: api" }],
    },
    "that is a file of the chart": {
      files: {
        ...service('    {{- .Files.Get "files/serve.yaml" | nindent 4 }}', "{}\n"),
        "chart/files/serve.yaml": applications,
      },
      findings: [{ ...route, at: "chart/files/serve.yaml: route_prefix: api" }],
    },
  });
});

describe("an error is where it would be fixed", () => {
  const release = "a".repeat(50);
  testCases("helm", {
    "a map's key that a range prints": {
      files: chartWith(
        TEMPLATE,
        "    team: {{ .Values.team | quote }}",
        "    {{- range $name, $_ := .Values.teams }}\n    team: {{ $name }}\n    {{- end }}",
        VALUES,
        "batch: 32",
        "batch: 32\nteams:\n  deep vision: {size: 3}",
      ),
      findings: [{ rule: "schema/invalid-label", at: `${VALUES}: deep vision: {size: 3}` }],
    },
    "valid values that the template indents too little": {
      files: chartWith(TEMPLATE, "head.resources | nindent 14", "head.resources | nindent 12"),
      findings: [unknownField(`${TEMPLATE}: {{- toYaml .Values.head.resources | nindent 12 }}`)],
    },
    "a long release name with the chart's suffix": {
      files: { ...chartWith(TEMPLATE, "{{ .Values.name }}", "{{ .Release.Name }}-cluster"), ...deployed(release) },
      findings: [{ rule: "names/too-long", at: `apps/${release}.yaml: name: ${release}` }],
    },
  });
});
