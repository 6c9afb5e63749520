import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { SOUND } from "../support/review.js";

const RECIPES = new Map(
  [...readFileSync("docs/policies.md", "utf8").matchAll(/```yaml\n(policies:\n {2}- id: (\S+)\n.*?)```/gs)].map(
    ([, text, id]) => [id, text],
  ),
);

const image = (name) => SOUND.replaceAll("rayproject/ray:2.56.0", name);
const gpus = (count) => ["workerContainer", `resources: {limits: {nvidia.com/gpu: ${count}}}`];
const labels = (entries, kind = "RayCluster") => manifest(kind, `metadata: {labels: {${entries}}}`);
const memory = (amount) => manifest("workerContainer", `resources: {limits: {memory: ${amount}}}`);
const KEPT_RUNNING = "shutdownAfterJobFinishes: (left out)";

const CASES = {
  "our-registry": {
    broken: [SOUND, image("registry.acme.example.org/ray:2.56.0")],
    kept: [image("registry.acme.example/ray:2.56.0")],
  },
  "fixed-tag": {
    broken: [image("rayproject/ray:latest-gpu"), image("rayproject/ray"), image("acme.example:5000/ray")],
    kept: [SOUND, image("acme.example:5000/ray@sha256:0a")],
  },
  "cost-labels": { broken: [SOUND, labels("team: ads")], kept: [labels('team: ads, cost-centre: "12"')] },
  "gpu-cap": {
    broken: [manifest(...gpus(8)), { "teams/research/ray.yaml": manifest(...gpus(64)) }],
    kept: [manifest(...gpus(4)), { "teams/research/ray.yaml": manifest(...gpus(8)) }],
  },
  "gpu-job-shuts-down": {
    broken: [manifest("job", KEPT_RUNNING, ...gpus(1)), manifest("job", "shutdownAfterJobFinishes: false", ...gpus(1))],
    kept: [manifest("job", "", ...gpus(1)), manifest("job", KEPT_RUNNING), manifest(...gpus(1))],
  },
  "idle-gpus": {
    broken: [manifest(...gpus(1))],
    kept: [
      SOUND,
      manifest("worker", "minReplicas: 0", ...gpus(1)),
      manifest("RayCluster", "metadata: {namespace: prod}", ...gpus(1)),
    ],
  },
  "memory-limit": {
    broken: [memory("1Ti")],
    kept: [memory("256Gi"), memory("1000000"), manifest("workerContainer", "resources: (left out)")],
  },
  "same-team": {
    before: labels("team: ads", "RayService"),
    broken: [labels("team: search", "RayService"), manifest("RayService")],
    kept: [labels("team: ads, tier: gold", "RayService")],
  },
};

test("every recipe of the manual has cases", () => {
  expect([...RECIPES.keys()]).toEqual(Object.keys(CASES));
});

test.each(Object.entries(CASES))("%s", async (id, { before, broken, kept }) => {
  const settings = { [SETTINGS]: RECIPES.get(id) };
  const [, message] = /message: "?(\S+ \S+)/.exec(RECIPES.get(id));
  async function messagesOn(input) {
    const files = { ...settings, ...(typeof input === "string" ? { "ray.yaml": input } : input) };
    const { findings } = await check({ files, base: { ...settings, ...(before && { "ray.yaml": before }) } });
    return findings.filter(({ rule }) => /^(?:policy|settings)\//.test(rule)).map((finding) => finding.message);
  }
  for (const input of broken) expect((await messagesOn(input))[0]).toMatch(new RegExp(`^(?:${message}|Research may)`));
  for (const input of kept) expect(await messagesOn(input)).toEqual([]);
});
