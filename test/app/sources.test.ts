import { expect, test } from "@jest/globals";
import { installed, lineWith, named, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const application = (name, source) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ${name}
spec:
  destination: {namespace: ${name}}
${source}`;

const KUBERAY_CHARTS = "https://ray-project.github.io/kuberay-helm/";

const rayApplication = (name) =>
  application(
    name,
    `  sources:
    - repoURL: ${KUBERAY_CHARTS}
      chart: ray-cluster
      targetRevision: 1.4.2
      helm:
        valueFiles: [$values/values/ray.yaml]
    - repoURL: https://github.example/acme/platform
      ref: values
`,
  );

const operator = (version) =>
  application(
    "operator",
    `  source:\n    repoURL: ${KUBERAY_CHARTS}\n    chart: kuberay-operator\n    targetRevision: ${version}\n`,
  );

test("a change of values alone is checked for every Application that reads them, in one comment", async () => {
  const values = "image:\n  tag: 2.56.0\nworker:\n  replicas: 2\n";
  const { open, after } = await installed({
    "apps/dev.yaml": rayApplication("dev"),
    "apps/prod.yaml": rayApplication("prod"),
    "values/ray.yaml": values,
  });
  const changed = `${values}  resources:\n    limits:\n      memory: 8GB\n`;
  const pull = await open({ "values/ray.yaml": changed });
  const errors = pull.comments.filter(({ body }) => body.includes("**Error**"));
  expect(pull.check.conclusion).toBe("failure");
  expect(errors).toMatchObject([{ path: "values/ray.yaml", line: lineWith(changed, "8GB") }]);
  expect(errors[0].body).toMatch(/Affects `apps\/dev\.yaml.*` and `apps\/prod\.yaml/);
  await after(pull.applySuggestions());
  expect(pull.text("values/ray.yaml")).toContain("memory: 8G\n");
  expect(pull.check.conclusion).toBe("success");
});

test.each([
  ["a pin", "infra/operator.yaml", operator],
  ["the settings", SETTINGS, (version) => `kuberay:\n  version: ${version}\n`],
])("an upgrade in %s is blocked by one comment on its line that lists each place", async (_name, path, stating) => {
  const long = (letter) => named(SOUND, letter.repeat(60));
  const { open } = await installed({
    [path]: stating("1.2.2"),
    "a.yaml": long("a"),
    "b.yaml": long("b"),
    "c.yaml": SOUND,
  });
  const pull = await open({ [path]: stating("1.4.2") });
  expect(pull.check.conclusion).toBe("failure");
  expect(pull.comments).toMatchObject([{ path, line: lineWith(stating("1.4.2"), "1.4.2") }]);
  expect(pull.comments[0].body.match(/`\w\.yaml:\d+`/g)).toEqual(["`a.yaml:4`", "`b.yaml:4`"]);
  expect(pull.check.annotations.map((annotation) => annotation.path)).toEqual(["a.yaml", "b.yaml"]);
});

test("an edit that a live cluster ignores gets no comment, and its row says what merging will do", async () => {
  const before = SOUND.replace(
    /(name: ray-worker[^]*)memory: 8Gi/,
    "$1memory: 8Gi\n                  nvidia.com/gpu: 2",
  );
  const { open } = await installed({ "ray.yaml": before });
  const edited = before.replace("gpu: 2", "gpu: 8");
  const pull = await open({ "ray.yaml": edited });
  expect(pull.check.conclusion).toBe("success");
  expect(pull.comments).toEqual([]);
  const { title, summary } = pull.check.output;
  expect(title).toBe("No findings in 1 resource; GPUs 4 → 16");
  expect(summary).toMatch(
    /^\| RayCluster `demo` \| `ray.yaml` \| updated in place<br>.*keep their old settings.*edit\/pods-not-updated.* \| GPUs 4 → 16 \|$/m,
  );
  expect(summary).not.toContain("### Findings");
});

test("switching on server-side apply gets the comment on that line", async () => {
  const deployer = application("ml", "  source: {path: ml}\n");
  const { open } = await installed({ "app.yaml": deployer, "ml/ray.yaml": manifest("workerContainer", "env:") });
  const changed = `${deployer}  syncPolicy:\n    syncOptions:\n      - ServerSideApply=true\n`;
  const { check, comments } = await open({ "app.yaml": changed });
  expect(check.conclusion).toBe("failure");
  expect(comments).toMatchObject([
    { path: "app.yaml", line: lineWith(changed, "ServerSideApply"), body: expect.stringContaining("ml/ray.yaml") },
  ]);
});

test("where versions differ by path, the summary says which files got which", async () => {
  const settings = 'kuberay: {version: "1.5"}\noverrides: [{files: [old], kuberay: {version: "1.2"}}]';
  const { open } = await installed({ [SETTINGS]: settings });
  const { check } = await open({ "old/ray.yaml": SOUND, "new/ray.yaml": SOUND });
  expect(check.output.summary).toMatch(
    /KubeRay 1\.5 for `new\/ray\.yaml`, from .*\n- KubeRay 1\.2 for `old\/ray\.yaml`/,
  );
});
