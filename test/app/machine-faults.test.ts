import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { BAD_MEMORY, CHART, deployed } from "../sources/helm/chart.js";
import { finishedCheck, until } from "../stand-in/hosting.js";
import { BROKEN } from "../support/app.js";
import { testWith } from "../support/harness.js";
import { helmStandIn } from "../support/helm.js";
import { folderWith, readiness, runProgram, started } from "../support/processes.js";

const FILES = { ...CHART, ...deployed("prod", "valueFiles: [prod.yaml]"), "chart/prod.yaml": "team: ads\n" };
const INTERNAL = "Internal error: nothing was checked";

const FAULTS = {
  "the temporary folder is missing"() {
    const TMPDIR = join(folderWith({}), "missing");
    return { env: { TMPDIR }, mend: () => fs.mkdirSync(TMPDIR), status: 503, said: "temporary folder" };
  },
  "helm is killed"() {
    const helm = helmStandIn("kill -9 $$");
    return { env: { PATH: helm.folder }, mend: helm.mend, status: 200, said: "helm could not run" };
  },
  "helm is not installed"() {
    const helm = helmStandIn();
    return { env: { PATH: helm.folder }, mend: helm.mend, status: 503, said: "needed helm" };
  },
};

testWith("helm").each(Object.keys(FAULTS))(
  "while %s, a review is an internal error that heals itself",
  async (name) => {
    const { env, mend, status, said } = FAULTS[name]();
    const { repository, app } = await started({ ...env, SWEEP_SECONDS: "2" }, FILES);
    const pulls = [BAD_MEMORY, "team: speech\n"].map((text) => repository.open({ "chart/prod.yaml": text }));
    for (const pull of pulls)
      expect(await finishedCheck(pull)).toMatchObject({ conclusion: "failure", output: { title: INTERNAL } });
    expect((await readiness(app, status)).text).toContain(said);
    expect(app.logs.filter(({ msg }) => msg === "A review failed")).not.toEqual([]);
    mend();
    await until(() => pulls.every(({ check }) => check.conclusion && check.output.title !== INTERNAL), "the retries");
    expect(pulls.map(({ check, comments }) => [check.conclusion, comments.length])).toEqual([
      ["failure", 1],
      ["success", 0],
    ]);
    await readiness(app, 200);
  },
);

test("a change that doesn't reach the chart needs no helm", async () => {
  const { repository, app } = await started({ PATH: folderWith({}) }, FILES);
  expect((await finishedCheck(repository.open({ "ray.yaml": BROKEN }))).output.title).toBe("1 error");
  await readiness(app, 200);
});

testWith("ps")("a review that runs out of time leaves no process and no folder", async () => {
  const [TMPDIR, pids] = [folderWith({}), join(folderWith({}), "pids")];
  const { folder } = helmStandIn(`echo $$ $PPID >> ${pids}; exec /bin/sleep 100`);
  const { repository, app } = await started({ PATH: folder, TMPDIR, REVIEW_SECONDS: "5" }, FILES);
  const { output } = await finishedCheck(repository.open({ "chart/prod.yaml": BAD_MEMORY }));
  expect(output.summary).toContain("5 seconds");
  const own = [String(app.pid), ...fs.readFileSync(pids, "utf8").trim().split(/\s/)];
  const all = (await runProgram("ps", ["-A", "-o", "pid=,ppid="])).stdout
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/ +/));
  expect(all.filter((row) => row.some((pid) => own.includes(pid))).map(([pid]) => pid)).toEqual([String(app.pid)]);
  expect(fs.readdirSync(TMPDIR)).toEqual([]);
});
