import { expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { BROKEN, failRequests, SOUND, writesTo } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { runCli } from "../support/processes.js";
import { pullWithToken } from "../support/pull-request.js";

const pr = (env, ...args) => runCli(["pr", "acme/platform#1", ...args], { env });

test("prints the review, and writes nothing", async () => {
  const { github, env } = await pullWithToken({ "ray.yaml": BROKEN });
  const { status, stdout } = await pr(env);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/schema\/wrong-type[^]*replicas: "2"/)]);
  expect(writesTo(github)).toEqual([]);
});

test("--post publishes once, and clears up after a fix", async () => {
  const { pull, env } = await pullWithToken({ "ray.yaml": BROKEN });
  expect([(await pr(env, "--post")).status, (await pr(env, "--post")).status]).toEqual([1, 1]);
  expect([pull.check.conclusion, pull.reviews.length, pull.comments.length]).toEqual(["failure", 1, 1]);
  pull.push({ "ray.yaml": SOUND }, { quietly: true });
  expect((await pr(env, "--post")).status).toBe(0);
  expect([pull.check.conclusion, pull.comments]).toEqual(["success", []]);
});

test("`pr` reviews what a merged pull request changed", async () => {
  const { pull, env } = await pullWithToken({ "ray.yaml": BROKEN });
  pull.repository.branches.set("main", pull.head);
  pull.state = "closed";
  const { status, stdout } = await runCli(["pr", "acme/platform#1"], { env });
  expect([status, stdout]).toEqual([1, expect.stringContaining("1 error")]);
});

test("a person's token posts the comments, and says that it set no check", async () => {
  const permissions = { pull_requests: "write" };
  const { pull, env } = await pullWithToken(
    { "ray.yaml": BROKEN },
    { permissions, user: { login: "author", type: "User" } },
  );
  await pr(env, "--post");
  expect(await pr(env, "--post")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no permission to write checks"),
  });
  expect([pull.check, pull.comments.length]).toEqual([undefined, 1]);
});

test("a read-only token in a workflow gives annotations", async () => {
  const { pull, env } = await pullWithToken({ "ray.yaml": BROKEN }, { permissions: {} });
  const { status, stdout } = await pr({ ...env, GITHUB_ACTIONS: "true" }, "--post");
  expect([status, stdout, pull.comments]).toEqual([1, expect.stringMatching(/^::error file=ray.yaml,line=\d+/), []]);
});

test("the override label passes it, and names who set it", async () => {
  const { pull, env } = await pullWithToken({ "ray.yaml": BROKEN }, { files: { [SETTINGS]: "overrideLabel: skip" } });
  pull.label("skip", "on-call", { quietly: true });
  expect(await pr(env)).toMatchObject({ status: 0, stderr: expect.stringContaining("on-call") });
});

test("a review that fails ends with status 2, and with a finished check", async () => {
  const { github, pull, env } = await pullWithToken({ "ray.yaml": SOUND });
  failRequests(github, /git\/trees/, failure(422, "No tree"));
  expect(await pr(env, "--post")).toMatchObject({ status: 2, stderr: expect.stringContaining("The review failed") });
  expect(pull.check).toMatchObject({ status: "completed", conclusion: "failure" });
});

test.each([
  ["acme/platform#1", { GITHUB_TOKEN: "" }, "Set GITHUB_TOKEN"],
  ["acme/platform#1", { GITHUB_TOKEN: "expired" }, "GITHUB_TOKEN is not valid"],
  ["acme/platform#9", {}, "it doesn't exist"],
  ["platform", {}, "as OWNER/REPO#NUMBER"],
])("%s with %j says what is wrong", async (reference, changed, advice) => {
  const { env } = await pullWithToken({ "ray.yaml": SOUND });
  const { status, stderr } = await runCli(["pr", reference], { env: { ...env, ...changed } });
  expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
});
