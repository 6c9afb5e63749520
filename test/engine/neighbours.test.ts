import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { argo, fluxKustomization } from "../sources/gitops.js";
import { lineOf, testWith } from "../support/harness.js";
import {
  clusterQueue,
  gpus,
  inMl,
  joined,
  localQueue,
  object,
  queuedTo,
  quota,
  readsToken,
  SERVED,
  withCode,
} from "../support/neighbours.js";
import { operatorApplication } from "../support/pins.js";
import { outline, pullRequest, renamed, settings } from "../support/review.js";

const SIXTEEN = inMl("RayCluster", ...gpus(8));
const gpuQuota = (count) => quota({ "requests.nvidia.com/gpu": count });
const withoutNamespace = (text) => text.replace("  namespace: ml\n", "");
const app = (path, destination) =>
  argo(`source: {path: ${path}}\ndestination: {${destination}}`, path.replaceAll("/", "-"));
const severityIn = async (files) =>
  (await check({ files })).findings.find(({ rule }) => rule === "namespace/over-quota")?.severity;

describe("a quota that is too small", () => {
  const deployed = (ray, platform) => ({
    "apps/ray.yaml": app("ray", ray),
    "apps/platform.yaml": app("platform", platform),
    "ray/ray.yaml": withoutNamespace(SIXTEEN),
    "platform/quota.yaml": withoutNamespace(gpuQuota(8)),
  });
  const flux = (cluster, path) => ({
    [`clusters/${cluster}/${path}.yaml`]: fluxKustomization(`path: ./${path}`).replace("name: apps", `name: ${path}`),
  });
  const PLAIN = { "ray/ray.yaml": SIXTEEN, "platform/quota.yaml": gpuQuota(8) };

  test.each([
    [
      "is an error where two Applications send both to one namespace",
      deployed("name: a, namespace: ml", "name: a, namespace: ml"),
      "error",
    ],
    ["doesn't count in another namespace", deployed("name: a, namespace: ml", "name: a, namespace: web"), undefined],
    ["doesn't count in another cluster", deployed("name: a, namespace: ml", "name: b, namespace: ml"), undefined],
    [
      "is an error in one of Flux's clusters",
      { ...PLAIN, ...flux("east", "ray"), ...flux("east", "platform") },
      "error",
    ],
    ["doesn't count in another of them", { ...PLAIN, ...flux("east", "ray"), ...flux("west", "platform") }, undefined],
    ["is a warning where nothing deploys either", PLAIN, "warning"],
    [
      "doesn't count for another environment",
      { "ray/prod/ray.yaml": SIXTEEN, "platform/quota-dev.yaml": gpuQuota(8) },
      undefined,
    ],
    [
      "doesn't count from another example",
      { "examples/a/ray.yaml": SIXTEEN, "examples/b/quota.yaml": gpuQuota(8) },
      undefined,
    ],
    ["doesn't count from an ignored path", { ...PLAIN, ...settings('ignore: ["platform/**"]') }, undefined],
    [
      "doesn't count where neither names a namespace",
      { "a/ray.yaml": withoutNamespace(SIXTEEN), "b/quota.yaml": withoutNamespace(gpuQuota(8)) },
      undefined,
    ],
    ["doesn't count where another of its name is as near", { ...PLAIN, "other/quota.yaml": gpuQuota(64) }, undefined],
    [
      "doesn't count where it belongs to another resource's file",
      { "a.yaml": SIXTEEN, "b.yaml": joined(renamed(inMl("RayCluster"), "b"), gpuQuota(8)) },
      undefined,
    ],
    [
      "doesn't count where its deployer patches it",
      {
        ...PLAIN,
        "clusters/a/platform.yaml": fluxKustomization(
          "path: ./platform\npatches:\n  - target: {kind: ResourceQuota}\n    patch: '[]'",
        ),
      },
      undefined,
    ],
  ])("%s", async (_name, files, severity) => {
    expect(await severityIn(files)).toBe(severity);
  });

  testWith("kustomize")("is read as an overlay leaves it, and cited where the patch sets it", async () => {
    const patch =
      "patches:\n  - target: {kind: ResourceQuota}\n    patch: |\n      - op: replace\n        path: /spec/hard/requests.nvidia.com~1gpu\n        value: 8\n";
    const overlay = (namespace) => `namespace: ${namespace}\nresources: [../../base]\n`;
    const { findings } = await check({
      files: {
        "ray/ray.yaml": SIXTEEN,
        "platform/base/kustomization.yaml": "resources: [quota.yaml]\n",
        "platform/base/quota.yaml": withoutNamespace(gpuQuota(64)),
        "platform/teams/ml/kustomization.yaml": overlay("ml") + patch,
        "platform/teams/web/kustomization.yaml": overlay("web"),
      },
    });
    expect(findings.map(({ message }) => message)).toEqual([
      expect.stringContaining("`platform/teams/ml/kustomization.yaml:8`"),
    ]);
  });

  testWith("helm")("is read from a chart of the repository, with its release's values", async () => {
    const files = {
      "apps/ray.yaml": app("ray", "name: a"),
      "apps/tenant.yaml": argo(
        "source: {path: tenant, helm: {valueFiles: [ml.yaml]}}\ndestination: {name: a, namespace: ml}",
      ),
      "ray/ray.yaml": SIXTEEN,
      "tenant/Chart.yaml": "apiVersion: v2\nname: tenant\nversion: 1.0.0\n",
      "tenant/values.yaml": "gpus: 64\n",
      "tenant/ml.yaml": "gpus: 16\n",
      "tenant/templates/quota.yaml": withoutNamespace(gpuQuota(0)).replace(": 0", ": {{ .Values.gpus }}"),
    };
    const result = await pullRequest({ base: files, head: { ...files, "tenant/ml.yaml": "gpus: 8\n" } });
    expect(outline(result)).toEqual(["blocking error namespace/over-quota ray/ray.yaml"]);
    expect(result.findings[0].cause).toMatchObject({ file: "tenant/ml.yaml", line: 1 });
  });
});

describe("a change that leaves the Ray resources alone", () => {
  const QUEUES = joined(localQueue("research"), clusterQueue("shared", { general: { "nvidia.com/gpu": 16 } }));
  const BASE = {
    "apps/ml.yaml": argo("source: {path: ml, directory: {recurse: true}}\ndestination: {name: a}"),
    "apps/operator.yaml": operatorApplication(
      "1.7.0",
      "skipCrds: true\nvaluesObject:\n  watchNamespace: [ml, web]",
    ).replace("spec:", "spec:\n  destination: {name: a}"),
    "ml/jobs/train.yaml": inMl("RayCluster", ...gpus(8), ...queuedTo("research"), ...readsToken("hub")),
    "ml/jobs/small.yaml": renamed(inMl("RayCluster"), "small"),
    "ml/platform/queues.yaml": QUEUES,
    "ml/platform/other-queue.yaml": clusterQueue("other", { general: {} }),
    "ml/platform/secret.yaml": object("Secret", "hub", { stringData: { token: "x" } }),
    "ml/platform/other-secret.yaml": object("Secret", "database", { stringData: { password: "x" } }),
    "ml/platform/other-quota.yaml": gpuQuota(4).replace("namespace: ml", "namespace: web"),
    ...withCode(SERVED, "deployments:\n  - name: Ranker"),
  };
  const without = (file) => Object.fromEntries(Object.entries(BASE).filter(([path]) => path !== file));
  const edited = (file, from, to) => ({ ...BASE, [file]: BASE[file].replaceAll(from, to) });

  test.each([
    [
      "lowers a quota",
      "ml/platform/queues.yaml",
      "nominalQuota: 16",
      "nominalQuota: 8",
      "blocking error queue/over-quota ml/jobs/train.yaml",
    ],
    [
      "renames a LocalQueue",
      "ml/platform/queues.yaml",
      "name: research",
      "name: science",
      "new warning queue/missing-object ml/jobs/train.yaml",
    ],
    [
      "renames a Secret",
      "ml/platform/secret.yaml",
      "name: hub",
      "name: models",
      "new warning reference/missing-object ml/jobs/train.yaml",
    ],
    [
      "renames its key",
      "ml/platform/secret.yaml",
      "token: x",
      "key: x",
      "new warning reference/missing-key ml/jobs/train.yaml",
    ],
    [
      "moves it to another namespace",
      "ml/platform/secret.yaml",
      "namespace: ml",
      "namespace: web",
      "new warning reference/missing-object ml/jobs/train.yaml",
    ],
    [
      "renames an application",
      "app.py",
      "entry = Ranker.bind()",
      "graph = Ranker.bind()",
      "new warning code/missing-attribute deploy/ray.yaml",
    ],
  ])(
    "and %s is checked against those that depend on it, on the changed line",
    async (_name, file, from, to, expected) => {
      const head = edited(file, from, to);
      const result = await pullRequest({ base: BASE, head });
      expect(outline(result)).toEqual([expected]);
      expect(result.checked).toHaveLength(1);
      expect([result.findings[0].cause.file, lineOf(head, result.findings[0].cause)]).toEqual([file, to]);
    },
  );

  test("and renames a Python class gets the comment on the class", async () => {
    const head = edited("app.py", "Ranker", "Scorer");
    const { findings } = await pullRequest({ base: BASE, head });
    expect(findings.map(({ rule, cause }) => [rule, lineOf(head, cause)])).toEqual([
      ["code/missing-deployment", "class Scorer:"],
    ]);
  });

  test.each([
    ["ml/platform/secret.yaml", "reference/missing-object ml/jobs/train.yaml"],
    ["app.py", "code/missing-attribute deploy/ray.yaml"],
  ])("and deletes %s is reported on the resource", async (file, expected) => {
    const head = without(file);
    expect(outline(await pullRequest({ base: BASE, head }))).toEqual([`new warning ${expected}`]);
  });

  test("and narrows the operator's namespaces reaches every resource in the others", async () => {
    const result = await pullRequest({ base: BASE, head: edited("apps/operator.yaml", "[ml, web]", "[web]") });
    expect(result.findings.map(({ rule, cause }) => `${rule} ${cause.file}`)).toEqual(
      Array(3).fill("install/namespace-not-watched apps/operator.yaml"),
    );
  });

  test.each([
    ["another queue", "ml/platform/other-queue.yaml", "nominalQuota: 8", "nominalQuota: 1"],
    ["another Secret", "ml/platform/other-secret.yaml", "password", "key"],
    ["another namespace's quota", "ml/platform/other-quota.yaml", ": 4", ": 0"],
    ["a comment", "ml/platform/queues.yaml", "kind: LocalQueue", "kind: LocalQueue # for research"],
    ["a method's body", "app.py", "    pass", "    version = 2"],
  ])("and edits %s checks none again", async (_name, file, from, to) => {
    const { checked, findings } = await pullRequest({ base: BASE, head: edited(file, from, to) });
    expect([checked, findings]).toEqual([[], []]);
  });

  test("and moves a Secret to Terraform gets no finding", async () => {
    const head = {
      ...without("ml/platform/secret.yaml"),
      "infra/main.tf": 'resource "kubernetes_secret" "own" {\n  metadata {\n    name = "hub"\n  }\n}\n',
    };
    expect(outline(await pullRequest({ base: BASE, head }))).toEqual([]);
  });

  test("and raises a quota that stays too small is not blamed for that", async () => {
    const [base, head] = [4, 8].map((count) =>
      edited("ml/platform/queues.yaml", "nominalQuota: 16", `nominalQuota: ${count}`),
    );
    expect(outline(await pullRequest({ base, head }))).toEqual(["old error queue/over-quota ml/jobs/train.yaml"]);
  });

  test("cannot hide a quota by ignoring its path", async () => {
    const head = {
      ...edited("ml/platform/queues.yaml", "nominalQuota: 16", "nominalQuota: 8"),
      ...settings('ignore: ["ml/platform/**"]'),
    };
    expect((await pullRequest({ base: BASE, head })).failed).toBe(true);
  });
});

test("a change that adds a queue and uses it passes", async () => {
  const base = { "all.yaml": joined(localQueue("batch"), clusterQueue("shared", { general: {} })) };
  const queues = joined(localQueue("batch2", "large"), clusterQueue("large", { general: { "nvidia.com/gpu": 16 } }));
  const head = { "all.yaml": joined(base["all.yaml"], queues, inMl("RayCluster", ...gpus(8), ...queuedTo("batch2"))) };
  const { findings, checked } = await pullRequest({ base, head });
  expect([findings, checked.length]).toEqual([[], 1]);
});

test("a finding on a route is silenced by a comment on the route", async () => {
  const route = object("Ingress", "web", { spec: { defaultBackend: { service: { name: "dmeo-serve-svc" } } } });
  const ignoring = route.replace(
    "serve-svc",
    "serve-svc # ray-review-ignore reference/route-to-nowhere: another team's",
  );
  const rulesWith = async (text) =>
    outline(await check({ files: { "ray.yaml": inMl("RayService"), "route.yaml": text } }));
  expect(await rulesWith(route)).toEqual(["new warning reference/route-to-nowhere route.yaml"]);
  expect(await rulesWith(ignoring)).toEqual([]);
});

testWith("kustomize")("the configuration that the message gives makes Kustomize update the name", async () => {
  const files = {
    "kustomization.yaml":
      "resources: [ray.yaml]\nsecretGenerator:\n  - name: hub\n    namespace: ml\n    literals: [token=x]\n",
    "ray.yaml": inMl("RayCluster", ...readsToken("hub")),
  };
  const { findings } = await check({ files });
  const [configuration] = /nameReference: [^`]+/.exec(findings[0].message);
  const configured = {
    ...files,
    "names.yaml": configuration,
    "kustomization.yaml": `${files["kustomization.yaml"]}configurations: [names.yaml]\n`,
  };
  expect((await check({ files: configured })).findings).toEqual([]);
});
