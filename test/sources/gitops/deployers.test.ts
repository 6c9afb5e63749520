import { describe, expect, test } from "@jest/globals";
import { testWith } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { job } from "../../support/review.js";
import { applicationSet, argo, reviewed, SERVER_SIDE } from "../gitops.js";

/** A chart whose job is named by a template. */
const chart = (name, more = {}, text = job()) => ({
  "chart/Chart.yaml": "apiVersion: v2\nname: trainer\nversion: 1.0.0\nmaintainers: [{name: platform}]\n",
  "chart/values.yaml": "name: default\n",
  "chart/templates/job.yaml": text.replace("name: demo", `name: ${name}`),
  ...more,
});
const app = (options = "", rest = "") => ({ "app.yaml": argo(`source: {path: chart, ${options}}\n${rest}`) });
const NAMED = "{{ .Values.name }}";
const names = async (files) => (await reviewed(files)).names;
const helmTest = testWith("helm");

describe("Argo CD", () => {
  helmTest("leaves a values file that is named out of a later glob", async () => {
    const values = { "chart/env/a.yaml": "name: first\n", "chart/env/b.yaml": "name: second\n" };
    expect(await names({ ...chart(NAMED, values), ...app('helm: {valueFiles: [env/b.yaml, "env/*.yaml"]}') })).toEqual([
      "first",
    ]);
  });

  helmTest("passes `helm.namespace` and `helm.kubeVersion`", async () => {
    const files = chart("{{ .Release.Namespace }}-{{ .Capabilities.KubeVersion.Minor }}");
    expect(
      await names({ ...files, ...app('helm: {namespace: ray, kubeVersion: "1.29"}', "destination: {namespace: ml}") }),
    ).toEqual(["ray-29"]);
  });

  helmTest("knows the cluster's APIs only where they are stated", async () => {
    const files = chart('{{ if .Capabilities.APIVersions.Has "acme.example/v1" }}Served{{ else }}Absent{{ end }}');
    expect(await names({ ...files, ...app("helm: {apiVersions: [acme.example/v1]}") })).toEqual(["Served"]);
    expect(await names({ ...files, ...app("helm: {apiVersions: [v1]}") })).toEqual(["Absent"]);
    expect((await reviewed({ ...files, ...app() })).found).toEqual([]);
  });

  testWith("helm", "kustomize")("builds a kustomization beside `Chart.yaml`, unless `helm` has options", async () => {
    const files = chart(NAMED, { "chart/kustomization.yaml": "resources: [plain.yaml]\n", "chart/plain.yaml": job() });
    const roots = async (options) => (await reviewed({ ...files, ...app(options) })).checked.map(({ file }) => file);
    expect(await roots("helm: {}")).not.toContain("app.yaml");
    expect(await roots("helm: {releaseName: train}")).toContain("app.yaml");
  });

  helmTest("does not render the working copy of a chart that is held at a tag while its values move on", async () => {
    const sources = (revision) =>
      `sources:\n  - {path: chart, targetRevision: ${revision}, helm: {valueFiles: [$env/prod.yaml]}}\n  - {ref: env, targetRevision: main}`;
    const files = chart('{{ required "set the team" .Values.team }}', { "prod.yaml": "size: 1\n" });
    const at = (revision) => reviewed({ ...files, "app.yaml": argo(sources(revision)) });
    expect((await at("main")).found).toEqual([expect.stringContaining("error helm/broken-template")]);
    expect(await at("v0.9.0")).toMatchObject({ found: [], reasons: [expect.stringContaining("`v0.9.0`")] });
  });

  const ELEMENTS = "- list:\n    elements: [{name: a, tier: gpu}, {name: b, tier: cpu}, {name: c}]\n";
  for (const [selector, expected] of [
    ["matchLabels: {tier: gpu}", ["a"]],
    ["matchExpressions: [{key: tier, operator: In, values: [gpu, cpu]}]", ["a", "b"]],
    ["matchExpressions: [{key: tier, operator: NotIn, values: [gpu]}]", ["b", "c"]],
    ["matchExpressions: [{key: tier, operator: Exists}]", ["a", "b"]],
    ["matchExpressions: [{key: tier, operator: DoesNotExist}]", ["c"]],
  ])
    helmTest(`selects elements with ${selector}`, async () => {
      const set = applicationSet(`${ELEMENTS}  selector: {${selector}}`, "source: {path: chart}");
      expect(await names({ ...chart("{{ .Release.Name }}"), "set.yaml": set })).toEqual(expected);
    });

  helmTest("lets `*` cross folders in the file generator", async () => {
    const set = applicationSet('- git: {files: [{path: "teams/*.json"}]}', "source: {path: chart}");
    const teams = { "teams/a.json": '{"name": "a"}', "teams/east/b.json": '{"name": "b"}' };
    expect(await names({ ...chart("{{ .Release.Name }}"), ...teams, "set.yaml": set })).toEqual(["a", "b"]);
  });

  const TEMPLATE = manifest("workerContainer", 'image: "${IMAGE}"');
  const UNFILLED = ['warning deploy/unfilled-placeholder ml/ray.yaml: image: "${IMAGE}"'];

  test("skips a file with its marker", async () => {
    const found = async (text) =>
      (await reviewed({ "app.yaml": argo("source: {path: ml}"), "ml/ray.yaml": text })).found;
    expect(await found(TEMPLATE)).toEqual(UNFILLED);
    expect(await found(`# +argocd:skip-file-rendering\n${TEMPLATE}`)).toEqual([]);
  });

  test.each([
    ["this repository's, as another Application shows", "git@example.com:acme/ml.git", UNFILLED],
    ["another repository's", "https://example.com/acme/portal", []],
  ])("deploys a root that is %s", async (_name, url, expected) => {
    const files = {
      "apps/root.yaml": argo(`source: {repoURL: "${url}", path: ., directory: {recurse: true}}\n${SERVER_SIDE}`),
      "apps/jobs.yaml": argo("source: {repoURL: https://example.com/acme/ml, path: jobs}"),
      "jobs/ray.yaml": job(),
      "ml/ray.yaml": TEMPLATE,
    };
    expect((await reviewed(files)).found).toEqual(expected);
  });

  test.each([
    ["applies a RayJob in place", "", ["warning edit/job-not-rerun ml/ray.yaml: entrypoint: python audit.py"]],
    ["replaces it by force", "syncPolicy: {syncOptions: [Replace=true, Force=true]}", []],
  ])("where it %s", async (_name, options, expected) => {
    const base = { "app.yaml": argo(`source: {path: ml}\n${options}`), "ml/ray.yaml": job() };
    expect((await reviewed({ ...base, "ml/ray.yaml": job().replace("report", "audit") }, { base })).found).toEqual(
      expected,
    );
  });
});

describe("Flux", () => {
  const release = (options) => ({
    "release.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: demo}\nspec:\n  chart:\n    spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}, ${options}}\n`,
  });
  const files = chart('{{ .Values.name | default "unset" }}', { "chart/prod.yaml": "size: 1\n" });

  for (const [options, name] of [
    ["valuesFiles: [chart/prod.yaml]", "unset"],
    ["valuesFiles: [chart/values.yaml, chart/prod.yaml]", "default"],
    ["valuesFiles: [chart/values.yaml, chart/local.yaml], ignoreMissingValuesFiles: true", "default"],
  ])
    helmTest(options, async () => expect(await names({ ...files, ...release(options) })).toEqual([name]));
});

helmTest("a template may read any field of `Chart.yaml`", async () => {
  expect(await names(chart("{{ (index .Chart.Maintainers 0).Name }}"))).toEqual(["platform"]);
});
