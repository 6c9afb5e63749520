import { spawnSync } from "node:child_process";
import { describe, expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { check } from "../../../src/index.js";
import { Tree } from "../../../src/repo/tree.js";
import { affects } from "../../../src/report/phrases.js";
import { renderApplications } from "../../../src/sources/argo/app-charts.js";
import { snapshotOfTexts } from "../../../src/sources/index.js";
import { testWith } from "../../support/harness.js";
import { folderWith } from "../../support/processes.js";
import { job, outline, pullRequest, settings } from "../../support/review.js";
import { applicationSet, argo, chartAndValues, FRACTION, fractionIn, indent, reviewed, WHOLE } from "../gitops.js";

describe("an app of apps", () => {
  const APPS = {
    "apps/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 0.1.0\n",
    "apps/values.yaml":
      "version: 1.7.0\ndefaults: {worker: {replicas: 1}}\nteams:\n  ads: {enabled: true}\n  old: {enabled: false}\n",
    "apps/templates/_helpers.tpl":
      '{{- define "name" -}}\n{{ printf "ray-%s" . | trunc 63 | trimSuffix "-" }}\n{{- end }}\n',
    "apps/templates/ray.yaml": `{{- range $name, $team := .Values.teams }}
{{- if $team.enabled }}
---
${argo(chartAndValues("{{ $team.version | default $.Values.version }}", 'valueFiles: ["$values/teams/{{ $name }}.yaml"]\nvaluesObject:\n  {{- mergeOverwrite (deepCopy $.Values.defaults) ($team.values | default dict) | toYaml | nindent 10 }}'), '{{ include "name" $name }}')}{{- end }}
{{- end }}
`,
    "teams/ads.yaml": WHOLE,
    "teams/old.yaml": WHOLE,
  };
  const PROD = {
    "root.yaml": argo("source: {path: apps, helm: {valueFiles: [prod.yaml]}}", "root"),
    "apps/prod.yaml": `teams:\n  old:\n    enabled: true\n    values:\n${indent(FRACTION, 6)}`,
  };

  test("is rendered with its defaults, and followed", async () => {
    expect(await reviewed({ ...APPS, "teams/ads.yaml": FRACTION })).toMatchObject({
      found: [fractionIn("teams/ads.yaml")],
      names: ["ray-ads-kuberay"],
    });
  });

  test("is rendered with the values of the Application that deploys it, where a finding and its fix then are", async () => {
    expect(await reviewed({ ...APPS, ...PROD })).toMatchObject({
      found: [fractionIn("apps/prod.yaml")],
      fixes: [[expect.stringMatching(/^apps\/prod.yaml: cpu: /)]],
      reasons: [],
    });
  });

  test("shows a team that is turned off as deleted, and blocks a broken template", async () => {
    const changed = (path, from, to) =>
      pullRequest({ base: APPS, head: { ...APPS, [path]: APPS[path].replace(from, to) } });
    expect(await changed("apps/values.yaml", "true", "false")).toMatchObject({
      failed: false,
      impacts: [{ effect: "deleted", deployment: "ray-ads" }],
    });
    const broken = await changed("apps/templates/ray.yaml", "{{- end }}", "");
    expect([outline(broken), broken.impacts]).toEqual([
      ["blocking error helm/broken-template apps/templates/ray.yaml"],
      [],
    ]);
  });

  testWith("helm")("gives the Applications that helm gives", async () => {
    const files = {
      ...APPS,
      "apps/values.yaml": `${APPS["apps/values.yaml"]}  new: {enabled: true, version: 1.6.2, values: {worker: {labels: {a: "1"}}, list: [1, {b: null}]}}\n`,
    };
    const { stdout } = spawnSync("helm", ["template", "apps"], { cwd: folderWith(files), encoding: "utf8" });
    const { objects } = await renderApplications(new Tree(snapshotOfTexts(files)), "apps", ["apps/templates/ray.yaml"]);
    expect(objects).toHaveLength(2);
    expect(objects.map(({ value }) => value)).toEqual(parseAllDocuments(stdout).map((document) => document.toJS()));
  });
});

const TEAMS = "- git:\n    directories: [{path: teams/*}]";
const setOf = (generators, files, more = "") => ({
  "set.yaml": applicationSet(
    generators,
    chartAndValues("1.7.0", `valueFiles: ${JSON.stringify(files.map((file) => `$values/${file}`))}${more}`),
  ).replace("{{name}}", "{{path.basename}}"),
});

describe("the clusters generator", () => {
  const matrix = (clusters) => `- matrix:\n    generators:\n      - clusters: ${clusters}\n${indent(TEAMS, 6)}`;
  const secret = (name, env) =>
    `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n  labels: {argocd.argoproj.io/secret-type: cluster, env: ${env}}\nstringData: {name: ${name}}\n`;

  test("has the clusters that values files show", async () => {
    const { found, checked, reasons } = await reviewed({
      ...setOf(matrix("{}"), ["{{path}}/common.yaml", "{{path}}/{{name}}.yaml"], "\nignoreMissingValueFiles: true"),
      "teams/ads/common.yaml": WHOLE,
      "teams/ads/eu.yaml": FRACTION,
      "teams/ads/us.yaml": WHOLE,
      "teams/search/common.yaml": WHOLE,
    });
    expect([found, reasons]).toEqual([[fractionIn("teams/ads/eu.yaml")], []]);
    expect(checked.map(({ deployment }) => deployment)).toEqual(["ads on eu", "ads on us", "search"]);
  });

  test("has the clusters that Secrets show, with their labels", async () => {
    const { found, checked } = await reviewed({
      ...setOf(matrix("{selector: {matchLabels: {env: prod}}}"), ["{{path}}/{{metadata.labels.env}}.yaml"]),
      "clusters.yaml": `${secret("eu", "prod")}---\n${secret("lab", "dev")}`,
      "teams/ads/prod.yaml": FRACTION,
      "teams/ads/dev.yaml": "worker: {replicas: two}\n",
    });
    expect([found, checked.map(({ deployment }) => deployment)]).toEqual([
      [fractionIn("teams/ads/prod.yaml")],
      ["ads on eu"],
    ]);
  });
});

describe("settings for each team", () => {
  const files = (own, ads = FRACTION) => ({
    ...settings(own),
    ...setOf(TEAMS, ["common.yaml", "{{path}}/values.yaml"]),
    "common.yaml": "worker: {replicas: 1}\n",
    "teams/ads/values.yaml": ads,
    "teams/search/values.yaml": WHOLE,
  });

  test.each([
    ["ignore: [teams/ads/**]", []],
    ["overrides: [{files: [teams/ads/**], failOn: never}]", ["new error schema/wrong-type teams/ads/values.yaml"]],
    ["ignore: [teams/search/**, common.yaml]", ["blocking error schema/wrong-type teams/ads/values.yaml"]],
  ])("%s matches the values that only one team reads", async (own, wanted) => {
    expect(outline(await pullRequest({ base: files(own, WHOLE), head: files(own) }))).toEqual(wanted);
  });

  test("a team has its own version", async () => {
    const { versions } = await check({ files: files('overrides: [{files: [teams/ads], kuberay: {version: "1.4"}}]') });
    expect(versions.map(({ source }) => source)).toEqual(["settings", "assumed"]);
  });

  test("a change cannot switch off its check by adding an ignored values file", async () => {
    const of = (paths, text) => ({
      ...settings("ignore: [test/**]"),
      "app.yaml": argo(chartAndValues("1.7.0", `valueFiles: [${paths}]`)),
      "a.yaml": text,
      "test/b.yaml": "{}\n",
    });
    expect(
      (
        await pullRequest({
          base: of("$values/a.yaml", WHOLE),
          head: of("$values/a.yaml, $values/test/b.yaml", FRACTION),
        })
      ).failed,
    ).toBe(true);
  });

  test("a whole check notes the globs that govern nothing", async () => {
    const { findings } = await check({
      files: files("ignore:\n  - teams/ads/**\n  - team/search/**\n  - common.yaml"),
    });
    expect(findings.filter(({ rule }) => rule === "settings/unused-glob").map(({ line }) => line)).toEqual([3, 4]);
  });

  test("deployments are named by what tells them apart", async () => {
    const base = files("failOn: error", "{}\n");
    const { findings, impacts } = await pullRequest({
      base,
      head: { ...base, "common.yaml": "worker: {replicas: 2, maxReplica: 3}\n" },
    });
    expect(affects(findings.find(({ rule }) => rule === "chart/unread-key"))).toBe(
      "Affects `ads` and `search` of `set.yaml`.",
    );
    expect(impacts.map(({ deployment }) => deployment)).toEqual(["ads", "search"]);
  });
});

describe("a deployed folder", () => {
  const FOLDER = { "app.yaml": argo("source: {path: jobs, directory: {recurse: true}}"), "jobs/b.yaml": job() };

  test.each(["jobs/a.yaml", "jobs/more/c.yaml"])("warns on %s, a copy that keeps its name", async (path) => {
    const files = { ...FOLDER, [path]: job("ttlSecondsAfterFinished: 0") };
    for (const result of [await pullRequest({ base: FOLDER, head: files }), await check({ base: FOLDER, files })])
      expect(outline(result)).toEqual([`new warning source/duplicate-resource ${path}`]);
  });

  test("allows the name in another namespace or folder", async () => {
    const files = {
      ...FOLDER,
      "jobs/a.yaml": job().replace("name: demo", "name: demo\n  namespace: b"),
      "other/b.yaml": job(),
    };
    expect(outline(await check({ files }))).toEqual([]);
  });

  test("shows what goes with its Application", async () => {
    const { impacts, failed } = await pullRequest({ base: FOLDER, head: { "jobs/b.yaml": job() } });
    expect([failed, impacts]).toMatchObject([
      false,
      [{ effect: "deleted", notices: [{ rule: "deploy/no-longer-deployed" }] }],
    ]);
  });

  test.each([
    ["", ["new warning deploy/generated-name jobs/b.yaml"]],
    ["\n  annotations: {argocd.argoproj.io/hook: Sync}", []],
  ])("takes generateName only for a hook%j", async (more, wanted) => {
    expect(
      outline(
        await check({ files: { ...FOLDER, "jobs/b.yaml": job().replace("name: demo", `generateName: a-${more}`) } }),
      ),
    ).toEqual(wanted);
  });
});

describe("values without the wrapper's prefix", () => {
  const wrapper = (values, template = "name: {{ .Values.name }}") => ({
    "chart/Chart.yaml":
      "apiVersion: v2\nname: team\nversion: 1.0.0\ndependencies:\n  - {name: ray-cluster, alias: ray, version: 1.7.0}\n",
    "chart/templates/a.yaml": `${template}\n`,
    "chart/values.yaml": values,
  });

  test.each([
    ["worker:\n  replicas: 2\n", "ray:"],
    ["ray-cluster:\n  worker: {replicas: 2}\n", "ray:"],
  ])("%j gets a warning and a fix", async (values, line) => {
    const { found, fixes } = await reviewed(wrapper(values));
    expect([found, fixes[0]?.[0]]).toEqual([
      [expect.stringContaining("warning chart/unread-key")],
      `chart/values.yaml: ${line}`,
    ]);
  });

  test.each(["{{ .Values.worker.replicas }}", "{{ toYaml .Values }}"])(
    "are left alone where a template has %s",
    async (template) => {
      expect((await reviewed(wrapper("worker:\n  replicas: 2\n", template))).found).toEqual([]);
    },
  );
});
