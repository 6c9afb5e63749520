import { describe, expect, test } from "@jest/globals";
import { NAMED_RULE_IDS } from "../../src/data/rule-ids.js";
import { check } from "../../src/index.js";
import { FAMILIES, prefixOf } from "../../src/rules/families.js";
import { RULE_TABLES } from "../../src/rules/index.js";
import { checkAndVerify, testWith } from "../support/harness.js";
import { exampleInput, manifest } from "../support/manifests.js";

const rules = Object.values(RULE_TABLES).flatMap((table) => table.rules);

test("rule ids are unique and well formed", () => {
  const ids = rules.map(({ id }) => id);
  expect(ids.filter((id, index) => ids.indexOf(id) !== index || !/^[a-z]+\/[a-z\d]+(-[a-z\d]+)*$/.test(id))).toEqual(
    [],
  );
});

test.each(Object.keys(RULE_TABLES))("%s is a table's file, and its folder is its rules' prefix", async (path) => {
  const table = RULE_TABLES[path];
  expect(Object.values(await import(`../../src/rules/${path}.js`))).toContain(table);
  expect(table.rules.filter(({ id }) => id.split("/")[0] !== path.split("/")[0])).toEqual([]);
});

test("the families are the prefixes in use", () => {
  expect(Object.keys(FAMILIES).sort()).toEqual([...new Set(rules.map(({ id }) => prefixOf(id)))].sort());
});

test("every id that the code names is a rule's", () => {
  expect(rules.map(({ id }) => id)).toEqual(expect.arrayContaining([...NAMED_RULE_IDS]));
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
