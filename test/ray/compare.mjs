// Has a Ray release and the product judge the same inputs, and sorts the inputs by how the two answers compare.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { laterStageOf } from "./later-stages.mjs";
import { addLlmInputs } from "./llm-inputs.mjs";
import { Inputs } from "./manifests.mjs";
import { addServeInputs } from "./serve-inputs.mjs";
import { addStartInputs } from "./start-inputs.mjs";

const KEEPS_THE_VALUE = /^(?:Rename|Move|Quote|Make it|Use the only item)/;

async function run(python, script, input = "") {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const running = promisify(execFile)(python, ["-B", path], { maxBuffer: 2 ** 28 });
  // If Python exits early, its own error says why.
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export const oracleOf = (python) => ({
  schemas: async () => (await run(python, "schemas.py"))[0],
  judge: (manifests) =>
    run(python, "oracle.py", manifests.map((manifest, id) => `${JSON.stringify({ id, manifest })}\n`).join("")),
});

/**
 * @param releases The schemas of every release that is installed.
 * @param review Gives the findings of a manifest.
 * @param applied Gives a manifest with a fix.
 */
export async function compare(oracle, releases, review, applied) {
  const inputs = new Inputs(await oracle.schemas(), releases);
  for (const add of [addStartInputs, addServeInputs, addLlmInputs]) add(inputs);
  const rows = [...inputs.all.values()];
  const verdicts = await oracle.judge(rows.map(({ manifest }) => manifest));
  const fixes = [];
  for (const [index, row] of rows.entries()) {
    const findings = (await review(row.manifest)).filter(({ severity }) => severity !== "notice");
    const all = findings.filter(({ severity }) => severity === "error");
    Object.assign(row, verdicts[index], {
      findings,
      all,
      unexplained: all.filter((error) => !laterStageOf(error, row)),
    });
    for (const finding of findings)
      if (finding.fix) fixes.push({ row, finding, manifest: applied(row.manifest, finding.fix) });
  }

  const refusedFixes = [];
  // An input may have a second mistake, which the fix is not for. It must then be reported too.
  let withSecondMistake = 0;
  for (const [index, { verdict, why }] of (await oracle.judge(fixes.map(({ manifest }) => manifest))).entries()) {
    if (verdict !== "refused") continue;
    const { row, finding, manifest } = fixes[index];
    const left = await review(manifest);
    const hasOtherError = left.some(
      ({ rule, severity }) => severity === "error" && row.all.some((other) => other !== finding && other.rule === rule),
    );
    const uncoversMistake =
      KEEPS_THE_VALUE.test(finding.fix.title) &&
      left.some(({ rule, severity }) => severity !== "notice" && rule !== finding.rule && !rule.startsWith("code/"));
    if (hasOtherError || uncoversMistake) withSecondMistake++;
    else refusedFixes.push(`${row.name}: ${finding.rule}: ${finding.fix.title}: ${why}`);
  }

  const [refused, accepted] = ["refused", "accepted"].map((verdict) => rows.filter((row) => row.verdict === verdict));
  // An error about the scheduler doesn't show that the value which Ray refuses was noticed.
  const isCaught = ({ all }) => all.some(({ rule }) => !rule.endsWith("-fits-no-node"));
  const share = (own) => ({ refused: own.length, caught: own.filter(isCaught).length });
  return {
    ray: inputs.schemas.ray,
    inputs: rows.length,
    all: share(refused),
    llm: share(refused.filter(({ isLlm }) => isLlm)),
    accepted: accepted.length,
    later: accepted.filter(({ all, unexplained }) => all.length > 0 && unexplained.length === 0).length,
    fixes: fixes.length,
    withSecondMistake,
    missed: refused.filter((row) => !isCaught(row)).map(({ name, why }) => `${name}: ${why}`),
    falseErrors: accepted.flatMap(({ name, unexplained }) =>
      unexplained.map(({ rule, message }) => `${name}: ${rule}: ${message}`),
    ),
    refusedFixes,
  };
}
