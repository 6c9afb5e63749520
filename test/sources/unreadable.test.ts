// How a file that cannot be checked is worded, as a finding and in the "Not checked" list.
import { expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { RULE_TABLES } from "../../src/rules/index.js";
import { testWith } from "../support/harness.js";
import { exampleInput } from "../support/manifests.js";

const RULES = Object.values(RULE_TABLES).flatMap(({ rules }) => rules);

async function wordingOf(id) {
  const { example } = RULES.find((rule) => rule.id === id);
  const { findings, notChecked } = await check(exampleInput(example, "bad"));
  return { message: findings.find(({ rule }) => rule === id)?.message, reason: notChecked[0]?.reason };
}

for (const [id, opening, ...tools] of [
  ["source/invalid-yaml", "Invalid YAML: "],
  ["helm/broken-template", "This template fails to render, so", "helm"],
  ["helm/no-ray-by-default", "The chart renders no Ray resource", "helm"],
  ["kustomize/build-fails", "The overlay cannot be built", "kustomize"],
  ["kustomize/missing-resource", "`queue.yaml` is not in the repository", "kustomize"],
])
  testWith(...tools)(`${id} says what is wrong first, and is listed with the same reason`, async () => {
    const { message, reason } = await wordingOf(id);
    expect(message.slice(0, opening.length)).toBe(opening);
    expect(message.toLowerCase()).toBe(`${reason.toLowerCase()}.`);
  });

test.each(["source/not-checked", "source/coverage-lost", "source/over-limit"])(
  "%s starts with `Not checked`",
  async (id) => {
    const { message, reason } = await wordingOf(id);
    expect(message).toMatch(/^Not checked: /);
    expect(message).toContain(reason);
  },
);
