import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { applyFix } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { change, outline, settings } from "../../support/review.js";

const on = (version) => settings(`kuberay: {version: "${version}", featureGates: {RayCronJob: true}}`);
const FLAT = manifest("cronJob");
const NESTED = FLAT.replace(/(?<=jobTemplate:\n)[^]*/, (job) => `    spec:\n${job.replace(/^(?=.)/gm, "  ")}`);

test("an upgrade to 1.8 that leaves a flat template is blocked, and its suggestion migrates it", async () => {
  const files = { ...on("1.8"), "ray.yaml": FLAT };
  const result = await check({ base: { ...files, ...on("1.7") }, files });
  expect(outline(result)).toEqual(["blocking error cron/template-form ray.yaml"]);
  expect(applyFix(files, result.findings[0].fix)["ray.yaml"]).toBe(NESTED);
});

test("an upgrade that migrates passes", async () => {
  expect(await change({ ...on("1.7"), "ray.yaml": FLAT }, { ...on("1.8"), "ray.yaml": NESTED })).toEqual([]);
});

test("without a version, neither form blocks or gets a safe fix", async () => {
  const gate = settings("kuberay: {featureGates: {RayCronJob: true}}");
  expect((await check({ files: { ...gate, "ray.yaml": NESTED } })).findings).toEqual([]);
  expect((await check({ files: { ...gate, "ray.yaml": FLAT } })).findings).toMatchObject([
    { rule: "cron/template-form", severity: "warning", fix: { safe: false } },
  ]);
});
