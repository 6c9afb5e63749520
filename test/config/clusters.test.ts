import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { applicationSet, argo, fluxKustomization } from "../sources/gitops.js";
import { deployment } from "../support/pins.js";
import { GROUP_LABELS, job, outline, pullRequest } from "../support/review.js";

/** Each Ray file with the KubeRay versions that it is checked under. */
async function versionsOf(files) {
  const { versions, checked } = await check({ files });
  const own = versions.filter(({ component }) => component === "KubeRay");
  const of = (file) =>
    own.filter((one) => one.files?.includes(file) ?? true).map((one) => `${one.version}${one.note ? "?" : ""}`);
  return Object.fromEntries(checked.map(({ file }) => [file, of(file).sort().join(" ")]));
}

const chart = (version) =>
  `source: {repoURL: "https://example.com", chart: kuberay-operator, targetRevision: "${version}", helm: {skipCrds: true}}`;
const operator = (version, destination) =>
  argo(`${chart(version)}\ndestination: {${destination}}`, `operator-${version}`);
const folder = (path, destination) => argo(`source: {path: ${path}}\ndestination: {${destination}}`, path);
const HERE = "server: https://kubernetes.default.svc";

describe("with Argo CD", () => {
  const OPERATORS = { "apps/a.yaml": operator("1.4.2", "name: prod"), "ml/b.yaml": operator("1.5.1", "name: dev") };

  test("a deployment takes the operator of its destination, however near another is", async () => {
    const files = {
      ...OPERATORS,
      "apps/ml.yaml": folder("ml/jobs", "name: prod"),
      "ml/jobs/ray.yaml": job(),
      "ml/loose.yaml": job(),
    };
    expect(await versionsOf(files)).toEqual({ "ml/jobs/ray.yaml": "1.4.2", "ml/loose.yaml": "1.5.1" });
  });

  test("an ApplicationSet for every cluster installs the operator of any", async () => {
    const files = {
      "apps/all.yaml": applicationSet("- clusters: {}", `${chart("1.6.2")}\ndestination: {server: "{{server}}"}`),
      "ml/b.yaml": operator("1.5.1", "name: dev"),
      "apps/ml.yaml": folder("ml/jobs", "name: prod"),
      "ml/jobs/ray.yaml": job(),
    };
    expect(await versionsOf(files)).toEqual({ "ml/jobs/ray.yaml": "1.6.2" });
  });

  test("each cluster's own Argo CD deploys what lies in its folder of Applications", async () => {
    const files = {
      "east/apps/operator.yaml": operator("1.4.2", HERE),
      "east/apps/ml.yaml": folder("ml/first", HERE),
      "west/apps/operator.yaml": operator("1.5.1", HERE),
      "west/apps/ml.yaml": folder("ml/second", "name: in-cluster"),
      "ml/first/ray.yaml": job(),
      "ml/second/ray.yaml": job(),
    };
    expect(await versionsOf(files)).toEqual({ "ml/first/ray.yaml": "1.4.2", "ml/second/ray.yaml": "1.5.1" });
  });

  const inDev = { ...OPERATORS, "apps/dev.yaml": folder("jobs", "name: dev"), "jobs/ray.yaml": GROUP_LABELS };
  const BLOCKED = ["blocking error schema/unknown-field jobs/ray.yaml"];

  test("a folder that goes to two clusters must suit both", async () => {
    const inBoth = { ...inDev, "apps/prod.yaml": folder("jobs", "name: prod") };
    expect(outline(await check({ files: inDev }))).toEqual([]);
    expect(outline(await pullRequest({ base: inDev, head: inBoth }))).toEqual(BLOCKED);
    expect(await versionsOf(inBoth)).toEqual({ "jobs/ray.yaml": "1.4.2 1.5.1" });
  });

  test("a change of destination is checked against the new cluster", async () => {
    const head = { ...inDev, "apps/dev.yaml": folder("jobs", "name: prod") };
    expect(outline(await pullRequest({ base: inDev, head }))).toEqual(BLOCKED);
  });
});

describe("with Flux", () => {
  const release = (version) =>
    `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: kuberay}\nspec:\n  chart:\n    spec: {chart: kuberay-operator, version: ${version}}\n`;
  const cluster = (name, infrastructure, apps) => ({
    [`clusters/${name}/flux-system/sync.yaml`]: fluxKustomization(`path: ./clusters/${name}`),
    [`clusters/${name}/infrastructure.yaml`]: fluxKustomization(`path: ./infrastructure/${infrastructure}`),
    [`clusters/${name}/apps.yaml`]: fluxKustomization(`path: ./apps/${apps}`),
    [`apps/${apps}/ray.yaml`]: job(),
  });
  const FLEET = {
    ...cluster("east", "stable", "serving"),
    ...cluster("west", "canary", "research"),
    "infrastructure/base/kustomization.yaml": "resources: [release.yaml]\n",
    "infrastructure/base/release.yaml": release("1.4.2"),
    "infrastructure/stable/kustomization.yaml": "resources: [../base]\n",
    "infrastructure/canary/kustomization.yaml": "resources: [../base]\npatches: [{path: version.yaml}]\n",
    "infrastructure/canary/version.yaml": release("1.6.2"),
  };

  test("a deployment takes the operator of its cluster's tree, as that cluster's overlay leaves it", async () => {
    expect(await versionsOf(FLEET)).toEqual({ "apps/research/ray.yaml": "1.6.2", "apps/serving/ray.yaml": "1.4.2" });
  });

  test("an upgrade of one cluster reaches only its deployments", async () => {
    const head = { ...FLEET, "infrastructure/canary/version.yaml": release("1.7.0") };
    const { checked } = await pullRequest({ base: FLEET, head });
    expect(checked.map(({ file }) => file)).toEqual(["apps/research/ray.yaml"]);
  });
});

test("a deployer's pin counts over a script's that is as near, but not over one that is nearer", async () => {
  const script = "helm install op kuberay/kuberay-operator --version 1.2.2\n";
  const files = {
    "apps/operator.yaml": operator("1.5.1", HERE),
    "hack/kind.sh": script,
    "hack/ray.yaml": job(),
    "ml/ray.yaml": job(),
  };
  expect(await versionsOf(files)).toEqual({ "hack/ray.yaml": "1.2.2", "ml/ray.yaml": "1.5.1" });
});

test("a script's pin counts over a copy of KubeRay's repository that nothing deploys", async () => {
  const files = {
    "vendor/kuberay/ray-operator/config/manager/manager.yaml": deployment("image: quay.io/kuberay/operator:nightly"),
    "ml/ray.yaml": job(),
  };
  expect(await versionsOf(files)).toEqual({ "ml/ray.yaml": "nightly?" });
  const script = { "setup.sh": "helm install op kuberay/kuberay-operator --version 1.2.2\n" };
  expect(await versionsOf({ ...files, ...script })).toEqual({ "ml/ray.yaml": "1.2.2" });
});
