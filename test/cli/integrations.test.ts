import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { parse, stringify } from "yaml";
import { BROKEN, SOUND } from "../support/app.js";
import { testWith } from "../support/harness.js";
import { folderWith, runCli, runProgram } from "../support/processes.js";
import { pullWithToken } from "../support/pull-request.js";

const read = (path) => fs.readFileSync(path, "utf8");

describe("the GitHub Action", () => {
  const { runs, inputs } = parse(read("action.yml"));
  const { run: script } = runs.steps.find(({ name }) => name === "Review the pull request");
  const runStep = (env) =>
    runProgram("bash", ["-e", "-c", script], {
      env: { GITHUB_ACTION_PATH: process.cwd(), GITHUB_REPOSITORY: "acme/platform", ...env },
    });

  testWith("actionlint")("passes actionlint, in the example workflow and step by step", () => {
    // actionlint reads an action's metadata, but not its steps. They are checked as a workflow's.
    const asWorkflow = {
      on: {
        workflow_call: { inputs: Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: "string" }])) },
      },
      jobs: { steps: { "runs-on": "ubuntu-latest", steps: runs.steps } },
    };
    const cwd = folderWith({
      ".git/HEAD": "",
      "action.yml": read("action.yml"),
      ".github/workflows/example.yml": read("deploy/workflow.yml").replace(/uses: .*/, "uses: ./"),
      ".github/workflows/upstream.yml": read(".github/workflows/upstream.yml"),
      ".github/workflows/steps.yml": stringify(asWorkflow),
    });
    expect(spawnSync("actionlint", { cwd, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "", stderr: "" });
  });

  test("posts the review, and fails the job", async () => {
    const { pull, env } = await pullWithToken({ "ray.yaml": BROKEN });
    expect((await runStep({ ...env, PULL: "1" })).status).toBe(1);
    expect([pull.check.conclusion, pull.comments.length]).toEqual(["failure", 1]);
  });

  test("names an event that has no pull request", async () => {
    const { status, stdout } = await runStep({ PULL: "", GITHUB_EVENT_NAME: "push" });
    expect([status, stdout]).toEqual([2, expect.stringContaining("not on push")]);
  });
});

test("the pre-commit hook checks the files that it is given, whatever their names", async () => {
  const [{ entry, files }] = parse(read(".pre-commit-hooks.yaml"));
  const cwd = folderWith({ "--fix.yaml": BROKEN, "sound.yml": SOUND });
  const hook = (file) => runCli([...entry.split(" ").slice(1), file], { cwd });
  expect([(await hook("--fix.yaml")).status, (await hook("sound.yml")).status]).toEqual([1, 0]);
  expect(["a.yml", "templates/_a.tpl", "a.py"].map((name) => new RegExp(files).test(name))).toEqual([
    true,
    true,
    false,
  ]);
});
