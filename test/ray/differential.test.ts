// The rules about Ray, against real releases of it. docs/measurements.md has the method.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { applyLineEdits } from "../../src/data/place.js";
import { check } from "../../src/index.js";
import { compare, oracleOf } from "./compare.mjs";

const { RAY_RELEASES: folder, RAY_REPORTS: reports } = process.env;
const versions = folder ? readdirSync(folder).filter((name) => existsSync(join(folder, name, "bin/python"))) : [];
if (folder && versions.length === 0) throw new Error(`${folder} has no Ray release. Run scripts/get-ray.sh.`);

const LEAST_CAUGHT = 0.97;
const TIMEOUT = 30 * 60_000;

const oracle = (version) => oracleOf(join(folder, version, "bin/python"));
const review = async (text) =>
  (await check({ files: { "ray.yaml": text }, config: { kuberay: { version: "1.7" } } })).findings;
const applied = (text, { edits }) => applyLineEdits(text, edits);

const isEnough = ({ caught, refused }) => caught >= refused * LEAST_CAUGHT;

(folder ? test : test.skip)(
  "real Ray accepts nothing that gets an error, and nearly all that it refuses gets one (set RAY_RELEASES=.tools/ray)",
  async () => {
    const releases = await Promise.all(versions.map((version) => oracle(version).schemas()));
    const results = await Promise.all(versions.map((version) => compare(oracle(version), releases, review, applied)));
    for (const result of results) {
      process.stdout.write(
        `${JSON.stringify(result, (_key, value) => (Array.isArray(value) ? value.length : value))}\n`,
      );
      if (reports) writeFileSync(join(reports, `ray-${result.ray}.json`), JSON.stringify(result, null, 2));
    }

    for (const { ray, inputs, accepted, all, llm, missed, falseErrors, refusedFixes } of results) {
      expect({ ray, falseErrors, refusedFixes }).toEqual({ ray, falseErrors: [], refusedFixes: [] });
      // An oracle that is broken refuses everything or nothing.
      expect(Math.min(accepted, all.refused)).toBeGreaterThan(inputs / 4);
      expect(isEnough(all) && isEnough(llm) ? [] : missed).toEqual([]);
    }
  },
  TIMEOUT,
);
