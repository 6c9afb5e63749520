import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { failure } from "../stand-in/github.js";
import { BROKEN, failRequests, named, SOUND, writesTo } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { SERVED, withCode } from "../support/neighbours.js";
import { folderWith, runProgram } from "../support/processes.js";
import { pullWithToken } from "../support/pull-request.js";

const QUIETLY = { quietly: true };
const { runs, outputs: DECLARED } = parse(fs.readFileSync("action.yml", "utf8"));
const WORKFLOW = parse(fs.readFileSync("deploy/workflow.yml", "utf8"));
const [JOB] = Object.keys(WORKFLOW.jobs);

/** Runs the Action as a runner runs a release: nothing is there but its two files, and no program is on PATH. */
async function runAction({ env }, name, event, more = {}) {
  const root = folderWith({
    "event.json": JSON.stringify(event),
    "outputs.txt": "",
    "summary.md": "",
    ...Object.fromEntries(["package.json", runs.main, "dist/action.js"].map((path) => [path, fs.readFileSync(path)])),
  });
  const result = await runProgram(process.execPath, [join(root, runs.main)], {
    env: {
      PATH: "",
      INPUT_TOKEN: env.GITHUB_TOKEN,
      GITHUB_API_URL: env.GITHUB_API_URL,
      GITHUB_REPOSITORY: "acme/platform",
      GITHUB_JOB: JOB,
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: join(root, "event.json"),
      GITHUB_OUTPUT: join(root, "outputs.txt"),
      GITHUB_STEP_SUMMARY: join(root, "summary.md"),
      ...more,
    },
  });
  const read = (path) => fs.readFileSync(join(root, path), "utf8");
  const outputs = Object.fromEntries(
    [...read("outputs.txt").matchAll(/^(.*?)=(.*)$/gm)].map((match) => match.slice(1)),
  );
  return { ...result, outputs, summary: read("summary.md") };
}

/** GitHub shows the job as a check of the head. */
async function onPull(setting, action = "synchronize", event = {}, more = {}) {
  const { github, pull } = setting;
  const run = { id: github.nextId(), name: JOB, head_sha: pull.head, started_at: new Date().toISOString() };
  if (!more.GITHUB_JOB) pull.repository.runs.push({ ...run, status: "completed", annotations: [] });
  return runAction(setting, "pull_request", { action, pull_request: pull.toJSON(), ...event }, more);
}

function inQueue(setting) {
  const { pull } = setting;
  const [head, base] = [pull.enqueue(QUIETLY), pull.repository.branches.get("main")];
  const ref = `refs/heads/gh-readonly-queue/main/pr-${pull.number}-${base}`;
  const group = { head_sha: head, head_ref: ref, base_sha: base, base_ref: "refs/heads/main" };
  return runAction(setting, "merge_group", { action: "checks_requested", merge_group: group });
}

test("goes red with a comment, an annotation, a summary and outputs, and green after the fix", async () => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN });
  const { github, pull } = setting;
  const red = await onPull(setting, "opened");
  expect(red).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^::error file=ray.yaml,line=\d+/m),
    summary: expect.stringMatching(/^## 1 error[^]*What merging will do/),
    outputs: { conclusion: "failure", errors: "1", warnings: "0", "not-checked": "0" },
  });
  expect(Object.keys(red.outputs).sort()).toEqual(Object.keys(DECLARED).sort());
  expect(pull.comments).toHaveLength(1);

  pull.push({ "ray.yaml": SOUND }, QUIETLY);
  expect(await onPull(setting)).toMatchObject({ status: 0, outputs: { conclusion: "success", errors: "0" } });
  expect(pull.comments).toEqual([]);
  expect([JOB, writesTo(github).filter((route) => route.includes("check-runs"))]).toEqual(["ray-review", []]);
});

test("a job of another name sets the check itself", async () => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN });
  expect((await onPull(setting, "opened", {}, { GITHUB_JOB: "lint" })).status).toBe(1);
  expect(setting.pull.check).toMatchObject({ name: "ray-review", conclusion: "failure" });
});

test("the bundle has the libraries that are loaded on demand", async () => {
  const files = { [SETTINGS]: "policies: [{id: none, require: 'false', message: No.}]" };
  const { stdout } = await onPull(await pullWithToken(withCode(SERVED), { files }));
  expect(stdout).toContain("policy/none");
});

test.each([
  ["names it", () => undefined],
  ["won't name it", (github) => failRequests(github, /graphql/, failure(403, "Forbidden"))],
])("under an App's token it knows its own comments, where GitHub %s", async (_name, prepare) => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN }, { user: { login: "acme-ci[bot]", type: "Bot" } });
  prepare(setting.github);
  await onPull(setting);
  await onPull(setting, "edited");
  expect([setting.pull.comments.length, setting.pull.reviews.length]).toEqual([1, 1]);
});

test("a read-only token still gives the verdict", async () => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN }, { permissions: {} });
  expect(await onPull(setting)).toMatchObject({ status: 1, stdout: expect.stringContaining("::error file=") });
});

test("judges the event's commit, where a newer one has come", async () => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN });
  const stale = setting.pull.toJSON();
  setting.pull.push({ "ray.yaml": SOUND }, QUIETLY);
  expect((await onPull(setting, "opened", { pull_request: stale })).status).toBe(1);
  expect(setting.pull.comments).toEqual([]);
});

test("does nothing on a closed pull request, whether or not the event says so", async () => {
  const setting = await pullWithToken({ "ray.yaml": BROKEN });
  const open = setting.pull.toJSON();
  setting.pull.state = "closed";
  for (const event of [{}, { pull_request: open }])
    expect(await onPull(setting, "edited", event)).toMatchObject({ status: 0, outputs: { conclusion: "skipped" } });
  expect(setting.github.requests).toEqual(["GET /repos/acme/platform/pulls/1"]);
});

test.each([
  ["kustomize", { "app/kustomization.yaml": "resources: [ray.yaml]\nnamePrefix: a-\n", "app/ray.yaml": SOUND }],
  [
    "helm",
    {
      "app/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
      "app/templates/ray.yaml": named(SOUND, "{{ .Release.Name }}"),
    },
  ],
])("fails where the runner lacks %s, also in the queue", async (tool, files) => {
  const setting = await pullWithToken(files);
  for (const result of [await onPull(setting), await inQueue(setting)])
    expect(result).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(`^::error .*Install ${tool} in an earlier step`),
    });
});

test.each([
  ["push", {}, {}, "not on push"],
  ["pull_request", { pull_request: { number: 1 } }, { INPUT_TOKEN: "" }, "The input `token` is empty"],
  ["pull_request", { pull_request: { number: 1 } }, { INPUT_TOKEN: "expired" }, "the token is not valid"],
])("on %s with %j and %j it says what is wrong", async (name, event, env, advice) => {
  const result = await runAction(await pullWithToken({ "ray.yaml": SOUND }), name, event, env);
  expect(result).toMatchObject({
    status: 2,
    stdout: expect.stringContaining(advice),
    outputs: { conclusion: "failure" },
  });
});

describe("the merge queue gives the pull request's verdict", () => {
  const both = async (setting) => [(await onPull(setting, "edited")).status, (await inQueue(setting)).status];

  test.each([
    ["none", "{}", BROKEN, 1],
    ["a rule that is off", 'rules: {"schema/*": off}', BROKEN, 0],
    ["a policy", "policies: [{id: none, require: 'false', message: No.}]", SOUND, 1],
  ])("under the owner's settings: %s", async (_name, settings, text, status) => {
    const setting = await pullWithToken({ "ray.yaml": text });
    setting.github.repository("acme/.github", { [SETTINGS]: settings });
    expect(await both(setting)).toEqual([status, status]);
  });

  async function labelled({ isAtOpening } = {}) {
    const setting = await pullWithToken({ "ray.yaml": BROKEN }, { files: { [SETTINGS]: "overrideLabel: skip" } });
    if (!isAtOpening) await onPull(setting, "opened");
    await sleep(5);
    setting.pull.label("skip", "on-call", QUIETLY);
    await sleep(5);
    const result = await onPull(setting, "labeled", { label: { name: "skip" }, sender: { login: "on-call" } });
    expect(result).toMatchObject({
      status: 0,
      outputs: { conclusion: "neutral", title: expect.stringContaining("on-call") },
    });
    return setting;
  }

  function pushBackdated({ pull }, changes, options) {
    pull.push(changes, { ...QUIETLY, ...options });
    pull.repository.git.commits.get(pull.head).date = "2020-01-01T00:00:00Z";
  }

  test.each([[false], [true]])(
    "under the label, which covers no later error (set at opening: %s)",
    async (isAtOpening) => {
      const setting = await labelled({ isAtOpening });
      setting.pull.push({ "README.md": "More\n" }, QUIETLY);
      expect(await both(setting)).toEqual([0, 0]);
      pushBackdated(setting, { "other.yaml": named(BROKEN, "other") });
      expect(await both(setting)).toEqual([1, 1]);
    },
  );

  test("another label doesn't let it through", async () => {
    const setting = await pullWithToken({ "ray.yaml": BROKEN }, { files: { [SETTINGS]: "overrideLabel: skip" } });
    setting.pull.label("docs", "author", QUIETLY);
    expect(await both(setting)).toEqual([1, 1]);
  });

  test("but fails a commit that only the merge breaks", async () => {
    const setting = await pullWithToken({ "ray.yaml": SOUND });
    const { pull } = setting;
    const base = pull.repository.branches.get("main");
    const head = pull.repository.git.commit(base, { "ray.yaml": BROKEN });
    const ref = `refs/heads/gh-readonly-queue/main/pr-1-${base}`;
    const group = { head_sha: head, head_ref: ref, base_sha: base, base_ref: "refs/heads/main" };
    expect(await runAction(setting, "merge_group", { merge_group: group })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("::error file=ray.yaml"),
    });
  });

  test("after a force push that drops the labelled commit", async () => {
    const setting = await labelled();
    pushBackdated(setting, { "ray.yaml": BROKEN, "other.yaml": named(BROKEN, "other") }, { force: true });
    expect(await both(setting)).toEqual([1, 1]);
  });
});
