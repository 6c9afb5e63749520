// Users store rule ids in settings, and fingerprints in comments and code scanning. The lines of `fingerprints.jsonl`
// give what a release reported: add to them, and change one only to correct a wrong result.
import fs from "node:fs";
import { expect } from "@jest/globals";
import { check } from "../../src/index.js";
import { testWith } from "../support/harness.js";
import { exampleInput } from "../support/manifests.js";

const lines = fs.readFileSync(new URL("fingerprints.jsonl", import.meta.url), "utf8");

for (const line of lines.trim().split("\n")) {
  const { name, needs = [], example, input, findings: released } = JSON.parse(line);
  testWith(...needs)(name, async () => {
    const { findings } = await check(input ?? exampleInput(example, "bad"));
    expect(released).not.toEqual([]);
    expect(findings.map(({ rule, fingerprint }) => [rule, fingerprint])).toEqual(expect.arrayContaining(released));
  });
}
