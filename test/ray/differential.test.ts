// The rules about Ray, against real releases of it. docs/measurements.md has the method.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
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

describe("real Ray", () => {
  if (!folder) test.skip("judges the rules (run scripts/get-ray.sh, and set RAY_RELEASES=.tools/ray)", () => {});
  const releases = Promise.all(versions.map((version) => oracle(version).schemas()));

  for (const version of versions)
    test.concurrent(
      `${version} accepts nothing that gets an error, and an error finds nearly all that it refuses`,
      async () => {
        const result = await compare(oracle(version), await releases, review, applied);
        const { missed, falseErrors, refusedFixes, ...figures } = result;
        process.stdout.write(`${JSON.stringify(figures)}\n`);
        if (reports) writeFileSync(join(reports, `ray-${version}.json`), JSON.stringify(result, null, 2));

        expect({ falseErrors, refusedFixes }).toEqual({ falseErrors: [], refusedFixes: [] });
        // An oracle that is broken refuses everything or nothing.
        expect(Math.min(figures.accepted, figures.all.refused)).toBeGreaterThan(figures.inputs / 4);
        const isEnough = ({ caught, refused }) => caught >= refused * LEAST_CAUGHT;
        expect(isEnough(figures.all) && isEnough(figures.llm) ? [] : missed).toEqual([]);
      },
      TIMEOUT,
    );
});
