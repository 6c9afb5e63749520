import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { effectPhrase, footprintPhrase } from "../../src/report/effects.js";
import { brief, inline } from "../sources/gitops.js";
import { testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const IMAGE = ["workerContainer", "image: example.com/ray-app:next"];
const GPUS = ["workerContainer", "resources: {limits: {nvidia.com/gpu: 4}}"];
const INCREMENTAL = ["service", "upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}"];
const one = (kind, ...parts) => ({ "ray.yaml": manifest(kind, "", ...parts) });
const inQueue = (name) => manifest("RayCluster", `metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: ${name}`);

const lineOf = (impact) =>
  `${impact.file} ${impact.resource.name}: ${effectPhrase(impact)}; ${footprintPhrase(impact)}`;
const lines = async (base, files, config) => (await check({ base, files, config })).impacts.map(lineOf);

/** The findings about edits, and what merging will do. */
async function outcome(base, files, config) {
  const result = await check({ base, files, config });
  return [...brief(files, result).filter((line) => / (?:edit|kueue)\//.test(line)), ...result.impacts.map(lineOf)];
}

describe("what merging will do", () => {
  test.each([
    ["default", "updated in place"],
    ["other", "replaces `demo`"],
  ])("naming the namespace %s means: %s", async (namespace, effect) => {
    const named = one("RayCluster", "RayCluster", `metadata: {namespace: ${namespace}}`);
    expect(await lines(one("RayCluster"), named)).toEqual([`ray.yaml demo: ${effect}; no change in size`]);
  });

  test("gives the totals on both sides", async () => {
    const scaled = ["cluster", "enableInTreeAutoscaling: true", "worker", "maxReplicas: 8"];
    const { impacts } = await check({ base: one("RayCluster", ...GPUS), files: one("RayCluster", ...GPUS, ...scaled) });
    const range = (min, max, unit = 1) => ({ min: min * unit, max: max * unit });
    expect(impacts).toEqual([
      {
        resource: { kind: "RayCluster", name: "demo" },
        file: "ray.yaml",
        effect: "updated",
        notices: [{ rule: "edit/pods-not-updated", message: expect.stringContaining("keep their old settings") }],
        before: { cpus: range(6, 6), memory: range(24, 24, 2 ** 30), gpus: range(8, 8) },
        after: { cpus: range(4, 18), memory: range(16, 72, 2 ** 30), gpus: range(4, 32) },
      },
    ]);
  });

  const hook = ["RayJob", "metadata: {annotations: {argocd.argoproj.io/hook: Sync}}"];
  const generated = ["RayJob", "metadata: {name: (left out), generateName: train-}"];
  test.each([
    ["a new file", {}, one("RayJob", ...GPUS), "demo: created; CPUs 0 → 6, memory 0 → 24 GiB, GPUs 0 → 8"],
    ["a deleted file", one("RayService"), {}, "demo: deleted; CPUs 6 → 0, memory 24 GiB → 0"],
    [
      "more workers",
      one("RayCluster"),
      one("RayCluster", "worker", "replicas: 4"),
      "demo: updated in place; CPUs 6 → 10, memory 24 GiB → 40 GiB",
    ],
    [
      "a new name",
      one("RayCluster"),
      one("RayCluster", "RayCluster", "metadata: {name: next}"),
      "next: replaces `demo`; no change in size",
    ],
    [
      "a new namespace",
      one("RayJob", "RayJob", "metadata: {namespace: a}"),
      one("RayJob", "RayJob", "metadata: {namespace: b}"),
      "demo: replaces `a/demo`; no change in size",
    ],
    [
      "a service's new image",
      one("RayService"),
      one("RayService", ...IMAGE),
      "demo: rolled out as a second cluster next to the first; no change in size",
    ],
    [
      "an edited hook",
      one("RayJob", ...hook),
      one("RayJob", ...hook, ...IMAGE),
      "demo: replaces `demo`; no change in size",
    ],
    [
      "a job with a generated name",
      one("RayJob", ...generated),
      one("RayJob", ...generated, ...IMAGE),
      "train-: created; CPUs 0 → 6, memory 0 → 24 GiB",
    ],
    [
      "a size that becomes a placeholder",
      one("RayCluster"),
      one("RayCluster", "worker", 'replicas: "${N}"'),
      "demo: updated in place; CPUs 6 → unknown, memory 24 GiB → unknown",
    ],
  ])("says it for %s", async (_name, base, files, line) => {
    expect(await lines(base, files)).toEqual([`ray.yaml ${line}`]);
  });

  test.each([
    [{}, "updated"],
    [{ RayServiceIncrementalUpgrade: true }, "second-cluster"],
  ])("with the gates %j, an incremental upgrade on 1.6 is %s", async (featureGates, effect) => {
    const [base, files] = [one("RayService", ...INCREMENTAL), one("RayService", ...INCREMENTAL, ...IMAGE)];
    const { impacts } = await check({ base, files, config: { kuberay: { version: "1.6", featureGates } } });
    expect(impacts).toMatchObject([{ effect }]);
  });

  test("another kind under the same name is another object", async () => {
    const { impacts } = await check({ base: one("RayCluster"), files: one("RayService") });
    expect(impacts.map(({ resource, effect }) => `${resource.kind} ${effect}`)).toEqual([
      "RayService created",
      "RayCluster deleted",
    ]);
  });

  const text = manifest("RayCluster");
  test.each([
    ["no base", undefined, { "ray.yaml": text }],
    ["a comment", { "ray.yaml": text }, { "ray.yaml": `# Shared\n${text}` }],
    ["a moved file", { "ray.yaml": text }, { "clusters/shared.yaml": text }],
    ["a file that can no longer be read", { "ray.yaml": text }, { "ray.yaml": `${text}  oops: [\n` }],
  ])("says nothing for %s", async (_name, base, files) => {
    expect(await lines(base, files)).toEqual([]);
  });
});

describe("an edit is matched", () => {
  const changed = (file) => `warning kueue/queue-changed ${file}: kueue.x-k8s.io/queue-name: b`;
  const updated = (file, name = "demo") => `${file} ${name}: updated in place; no change in size`;

  test("across a moved and renamed file", async () => {
    expect(await outcome({ "ray.yaml": inQueue("a") }, { "ml/train.yaml": inQueue("b") })).toEqual([
      changed("ml/train.yaml"),
      updated("ml/train.yaml"),
    ]);
  });

  test("within its own environment", async () => {
    const base = { "dev/ray.yaml": inQueue("b"), "prod/ray.yaml": inQueue("a") };
    expect(await outcome(base, { ...base, "prod/ray.yaml": inQueue("b") })).toEqual([
      changed("prod/ray.yaml"),
      updated("prod/ray.yaml"),
    ]);
  });

  test("within its own environment when all of them move", async () => {
    const base = { "dev/ray.yaml": inQueue("a"), "prod/ray.yaml": inQueue("b") };
    const files = Object.fromEntries(Object.entries(base).map(([path, text]) => [`envs/${path}`, `# Moved\n${text}`]));
    expect(await outcome(base, files)).toEqual([]);
  });

  test("but not with a copy for another environment", async () => {
    const base = { "dev/ray.yaml": inQueue("a") };
    expect(await outcome(base, { ...base, "prod/ray.yaml": inQueue("b") })).toEqual([
      "prod/ray.yaml demo: created; CPUs 0 → 6, memory 0 → 24 GiB",
    ]);
  });

  test("through the ray-cluster chart", async () => {
    const values = (tag, replicas) => inline("1.4.2", `image:\n  tag: ${tag}\nworker:\n  replicas: ${replicas}`);
    expect(await outcome(values("2.46.0", 1), values("2.47.0", 3))).toEqual([
      "app.yaml demo-kuberay: updated in place; CPUs 2 → 4, memory 2.79 GiB → 4.66 GiB",
    ]);
  });

  testWith("helm")(
    "through the repository's own chart",
    async () => {
      const chart = (queue) => ({
        "chart/Chart.yaml": "apiVersion: v2\nname: ray\nversion: 1.0.0\n",
        "chart/values.yaml": `queue: ${queue}\n`,
        "chart/templates/ray.yaml": inQueue("QUEUE").replace("QUEUE", "{{ .Values.queue }}"),
      });
      expect(await outcome(chart("a"), chart("b"))).toEqual([
        "warning kueue/queue-changed chart/values.yaml: queue: b",
        updated("chart/Chart.yaml"),
      ]);
    },
    30_000,
  );

  testWith("kustomize")(
    "through an overlay",
    async () => {
      const overlay = (queue) =>
        `resources: [../base]\nlabels:\n  - pairs:\n      kueue.x-k8s.io/queue-name: ${queue}\n`;
      const base = {
        "base/kustomization.yaml": "resources: [ray.yaml]\n",
        "base/ray.yaml": manifest("RayCluster"),
        "dev/kustomization.yaml": overlay("b"),
        "prod/kustomization.yaml": overlay("a"),
      };
      expect(await outcome(base, { ...base, "prod/kustomization.yaml": overlay("b") })).toEqual([
        changed("prod/kustomization.yaml"),
        updated("prod/kustomization.yaml"),
      ]);
    },
    30_000,
  );
});
