// Holds the reader against real helmfile, on a chart that only prints its values.
import { spawnSync } from "node:child_process";
import { expect } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { Tree } from "../../../src/repo/tree.js";
import { extract } from "../../../src/sources/extract.js";
import { snapshotOfTexts } from "../../../src/sources/index.js";
import { mergeLayers } from "../../../src/sources/values/merge.js";
import { testWith } from "../../support/harness.js";
import { folderWith } from "../../support/processes.js";

const CHART = {
  "ray-echo/Chart.yaml": "apiVersion: v2\nname: ray-echo\nversion: 1.0.0\n",
  "ray-echo/templates/echo.yaml":
    "# rayproject/ray\napiVersion: ray.io/v1\nkind: Echo\nmetadata: {name: {{ .Release.Name }}}\ndata: {{ toJson .Values }}\n",
};
const release = (more, name = "a") => `  - name: ${name}\n    chart: ./ray-echo\n${more.replace(/^/gm, "    ")}\n`;
const ENVIRONMENTS =
  "environments:\n  dev:\n    values: [{size: 1, gpu: {enabled: false}}]\n  prod:\n    values: [common.yaml, prod.yaml.gotmpl]\n";
const STATE = {
  "common.yaml": "size: 2\nteams: {ads: {cpu: 1}, search: {cpu: 2, spot: true}}\ngpu: {enabled: true}\n",
  "prod.yaml.gotmpl": "size: 3\nname: {{ .Environment.Name | upper }}\n",
};

const CASES = {
  "files, inline values and set, in order": {
    "helmfile.yaml": `releases:\n${release("values:\n  - a.yaml\n  - {x: 2, list: [3]}\n  - more/1.yaml\n  - more/2.yaml\nset:\n  - {name: y.z, value: 5}\n  - {name: f, value: 0.5}\n  - {name: l, values: [1, b]}\nsetString:\n  - {name: s, value: 7}")}`,
    "a.yaml": "x: 1\nlist: [1, 2]\ny: {z: 1, w: 1}\n",
    "more/1.yaml": "m: 1\nn: 1\n",
    "more/2.yaml": "m: 2\n",
  },
  "environments, conditions and templated values": {
    ...STATE,
    "helmfile.yaml.gotmpl": `${ENVIRONMENTS}---\nreleases:\n${release('values:\n  - values.yaml.gotmpl\n  - {env: "{{ .Environment.Name }}"}')}${release("condition: gpu.enabled", "gpu")}${release('installed: {{ eq .Environment.Name "dev" }}', "toy")}`,
    "values.yaml.gotmpl": `size: {{ mul .Values.size 2 }}
release: {{ .Release.Name | quote }}
name: {{ .Values | get "name" "none" }}
{{- if and .Values.gpu.enabled (gt .Values.size 2) }}
gpus: 1
{{- else if hasKey .Values "teams" }}
gpus: 2
{{- else }}
gpus: 0
{{- end }}
{{- with .Values | getOrNil "teams" }}
teams:
  {{- toYaml . | nindent 2 }}
{{- range $name, $team := . }}
{{ printf "%s-cpu" $name }}: {{ $team | get "spot" false | ternary 1 $team.cpu }}
{{- end }}
{{- end }}
{{/* A comment */}}
first: {{ index (list "a" "b") 0 | default "c" }}
`,
  },
  "a release for each team": {
    ...STATE,
    "helmfile.yaml.gotmpl": `values: [common.yaml]\n---\nreleases:\n{{- range $name, $team := .Values.teams }}\n${release("values:\n  - cpu: {{ $team.cpu }}", "{{ $name }}")}{{- end }}\n`,
  },
  "release templates": {
    "helmfile.yaml": `templates:
  ray: &ray
    chart: ./ray-echo
    missingFileHandler: Warn
    values: ["{{ .Release.Name }}.yaml", missing.yaml, {from: template, t: 1}]
releases:
  - {name: a, <<: *ray}
  - name: b
    inherit: [{template: ray}]
    values: [{from: release}]
    valuesTemplate: [{from: valuesTemplate, own: "{{ .Release.Name }}"}]
`,
    "a.yaml": "a: 1\n",
    "b.yaml": "b: 1\n",
  },
  "bases and included helmfiles": {
    ...STATE,
    "environments.yaml": ENVIRONMENTS,
    "helmfile.yaml.gotmpl":
      "bases: [environments.yaml]\n---\nhelmfiles:\n  - path: ray/helmfile.yaml.gotmpl\n    values: [{given: {{ .Values.size }}}]\n",
    "ray/helmfile.yaml.gotmpl": `releases:\n${release("values: [own.yaml, {size: {{ .Values.given }}}]").replace("./", "../")}`,
    "ray/own.yaml": "own: 1\n",
  },
};

testWith("helm", "helmfile").each(Object.keys(CASES))("%s give the values that helmfile passes", async (name) => {
  const files = { ...CHART, ...CASES[name] };
  const tree = new Tree(snapshotOfTexts(files));
  const { releases } = await extract(tree);
  const cwd = folderWith(files);
  for (const environment of JSON.stringify(files).includes("environments") ? ["dev", "prod"] : ["default"]) {
    const env = { PATH: process.env.PATH, HOME: folderWith({}), HELMFILE_UPGRADE_NOTICE_DISABLED: "true" };
    const { stdout, stderr, status } = spawnSync("helmfile", ["-e", environment, "template", "--skip-deps"], {
      cwd,
      env,
      encoding: "utf8",
    });
    expect(status === 0 || stderr).toBe(true);
    const theirs = parseAllDocuments(stdout).flatMap((document) => document.toJS({ version: "1.1" }) ?? []);
    const ours = {};
    for (const own of releases.filter(({ id }) => id.includes(`#${environment}/`)))
      ours[own.name] = mergeLayers((await own.values(tree)).layers);
    expect(theirs).not.toEqual([]);
    expect(ours).toEqual(Object.fromEntries(theirs.map(({ metadata, data }) => [metadata.name, data])));
  }
});
