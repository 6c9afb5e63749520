import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { RULE_TABLES } from "../../src/rules/index.js";
import { checkAndVerify, testWith } from "../support/harness.js";
import { exampleInput, manifest } from "../support/manifests.js";

const rules = RULE_TABLES.flatMap((table) => table.rules);

test("rule ids and pages are unique and well formed", () => {
  const [ids, pages] = [rules.map(({ id }) => id), RULE_TABLES.map(({ page }) => page)];
  expect(ids.filter((id, index) => ids.indexOf(id) !== index || !/^[a-z]+\/[a-z\d]+(-[a-z\d]+)*$/.test(id))).toEqual(
    [],
  );
  expect(pages.filter((page, index) => pages.indexOf(page) !== index || !/^[a-z-]+$/.test(page))).toEqual([]);
});

test.each(["RayCluster", "RayJob", "RayService", "RayCronJob"])("the sound %s gets no finding", async (kind) => {
  const config = { kuberay: { version: "1.7", featureGates: { RayCronJob: true } } };
  expect((await check({ files: { "ray.yaml": manifest(kind) }, config })).findings).toEqual([]);
});

describe("the manual's example", () => {
  for (const { id, example } of rules) {
    testWith(...(example.needs ? [example.needs] : []))(id, async () => {
      const bad = await checkAndVerify(exampleInput(example, "bad"));
      expect(bad.findings.map(({ rule }) => rule)).toContain(id);
      expect((await check(exampleInput(example, "good"))).findings).toEqual([]);
    });
  }
});
