// Whole results, so that moving code provably changes none of them.
import fs from "node:fs";
import { expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { testWith } from "../support/harness.js";
import { exampleInput } from "../support/manifests.js";
import { RULES } from "../support/rules.js";

function filesIn(root) {
  const paths = fs.readdirSync(root, { recursive: true }).filter((path) => fs.statSync(`${root}/${path}`).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, fs.readFileSync(`${root}/${path}`, "utf8")]));
}

test("the order of the rules", () => {
  expect([...RULES.keys()]).toMatchSnapshot();
});

test("the demo", async () => {
  const base = filesIn("demo/base");
  expect(await check({ base, files: { ...base, ...filesIn("demo/change") } })).toMatchSnapshot();
});

for (const { id, example } of RULES.values()) {
  testWith(...(example.needs ? [example.needs] : []))(id, async () => {
    expect(JSON.stringify(await check(exampleInput(example, "bad")))).toMatchSnapshot();
  });
}
