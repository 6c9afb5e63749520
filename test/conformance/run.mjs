// Runs the conformance cases against the built package.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { check } from "../../dist/index.js";
import { compareRun, expectsFinding } from "./compare.mjs";

const USAGE = "Usage: npm run conformance -- [FAMILY…] [--name TEXT] [--show NUMBER] [--cases FOLDER]";
const DISPUTES = "test/conformance-disputes.json";
const OPTIONS = {
  cases: { type: "string", default: fileURLToPath(new URL("cases", import.meta.url)) },
  name: { type: "string", default: "" },
  show: { type: "string", default: "5" },
};

/** The selected cases, by family. */
function readFamilies({ cases: folder, name }, selected) {
  const all = fs.readdirSync(folder).flatMap((file) => (file.endsWith(".jsonl") ? basename(file, ".jsonl") : []));
  return (selected.length > 0 ? selected : all).map((family) => {
    if (!all.includes(family)) throw new Error(`There is no family "${family}". ${folder} has: ${all.join(", ")}`);
    const lines = fs.readFileSync(join(folder, `${family}.jsonl`), "utf8").split("\n");
    const cases = lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
    return [family, cases.filter((item) => item.name.includes(name))];
  });
}

function readArguments() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    if (!/^\d+$/.test(values.show)) throw new Error("--show takes a number");
    return { families: readFamilies(values, positionals), mostShown: Number(values.show) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return { families: [] };
  }
}

const { families, mostShown } = readArguments();
const disputes = fs.existsSync(DISPUTES) ? JSON.parse(fs.readFileSync(DISPUTES, "utf8")) : {};
const missingTools = ["helm", "kustomize"].filter((tool) => spawnSync(tool, ["version"]).error);

async function resultOf(item, run) {
  if (Object.hasOwn(disputes, item.name)) return { isSkipped: true };
  try {
    return await compareRun(check, item, run, missingTools);
  } catch (error) {
    return { problem: `threw ${error.stack}` };
  }
}

function tally(results) {
  const ran = results.filter(({ isSkipped }) => !isSkipped);
  const count = (test) => ran.filter(test).length;
  return {
    passed: count(({ problem }) => !problem),
    failed: count(({ problem }) => problem),
    skipped: results.length - ran.length,
    falseAlarms: count(({ isFalseAlarm }) => isFalseAlarm),
    mistakes: count(({ run }) => expectsFinding(run)),
    fixed: count(({ isFixed }) => isFixed),
  };
}

const all = [];
for (const [family, cases] of families) {
  const results = [];
  for (const item of cases)
    for (const run of item.runs) results.push({ name: item.name, run, ...(await resultOf(item, run)) });
  all.push(...results);
  const { passed, failed, skipped, falseAlarms, mistakes, fixed } = tally(results);
  console.log(
    `${family}: ${passed} of ${passed + failed} agree, ${falseAlarms} false alarms, ${fixed} of ${mistakes} mistakes fixed` +
      (skipped > 0 ? `, ${skipped} skipped` : ""),
  );
  for (const { name, run, problem } of results.filter((result) => result.problem).slice(0, mostShown))
    console.log(`  ${name} ${JSON.stringify(run)}\n${problem.replace(/^/gm, "    ")}`);
}

const { passed, failed, skipped } = tally(all);
for (const tool of missingTools) console.log(`${tool} is not on PATH, so the runs that need it are skipped.`);
console.log(`conformance: ${passed} passed, ${failed} failed, ${skipped} skipped`);
const lacksRequiredTool = process.env.REQUIRE_TOOLS && missingTools.length > 0;
process.exitCode = failed > 0 || passed === 0 || lacksRequiredTool ? 1 : 0;
