import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { finishedCheck, until } from "../stand-in/hosting.js";
import {
  BROKEN,
  failRequests,
  holdRequest,
  installed,
  named,
  nockedGitHub,
  runApp,
  sweeps,
  SOUND,
} from "../support/app.js";
import { SETTINGS } from "../support/harness.js";

const POST_REVIEW = /^POST .*\/reviews$/;
const WRITE_CHECK = /^(?:POST|PATCH) .*\/check-runs/;
const count = (github, pattern) => github.requests.filter((route) => pattern.test(route)).length;

function expectOneOfEach(pull) {
  expect(pull.check).toMatchObject({ conclusion: "failure", output: { title: "1 error" } });
  expect([pull.reviews.length, pull.comments.length, pull.check.annotations.length]).toEqual([1, 1, 1]);
  expect(pull.repository.runs).toHaveLength(1);
}

describe.each([
  ["the review", POST_REVIEW],
  ["the check", WRITE_CHECK],
  ["a read", /\/git\//],
])("%s", (_name, pattern) => {
  test.each([false, true])("survives a 502 (after it took effect: %s)", async (isLate) => {
    const { github, open } = await installed();
    failRequests(github, pattern, failure(502), { times: 2, isLate });
    expectOneOfEach(await open({ "ray.yaml": BROKEN }));
  });

  test.each([
    ["", "application/json"],
    ['{"id":', "application/json"],
    ["<h1>Maintenance</h1>", "text/html"],
  ])("survives a success whose body is %j", async (body, type) => {
    const { github, open } = await installed();
    failRequests(github, pattern, { status: 200, headers: { "content-type": type }, body }, { times: 1 });
    expectOneOfEach(await open({ "ray.yaml": BROKEN }));
  });

  test.each([false, true])("survives a timeout (after it took effect: %s)", async (isLate) => {
    const { github, open } = await installed({}, { env: { REQUEST_TIMEOUT_MS: "700" } });
    failRequests(github, pattern, () => sleep(1000, failure(504)), { times: 1, isLate });
    expectOneOfEach(await open({ "ray.yaml": BROKEN }));
  });
});

describe("rate limits", () => {
  const reset = () => ({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 1) });
  test.each([
    ["a secondary one", () => failure(403, "You have exceeded a secondary rate limit", { "retry-after": "1" })],
    ["a 429", () => failure(429, "Too many requests", { "retry-after": "1" })],
    ["a spent quota", () => failure(403, "API rate limit exceeded", reset())],
  ])("%s is waited out", async (_name, reply) => {
    const { github, open } = await installed();
    const times = [];
    failRequests(github, POST_REVIEW, reply, { times: 1 });
    const failing = github.intercept;
    github.intercept = (route, answer) => (POST_REVIEW.test(route) && times.push(Date.now()), failing(route, answer));
    expectOneOfEach(await open({ "ray.yaml": BROKEN }));
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
  });

  test("a lasting one on comments doesn't hold back the check", async () => {
    const { github, repository } = await installed();
    failRequests(github, POST_REVIEW, failure(403, "A secondary rate limit", { "retry-after": "11" }));
    const pull = repository.open({ "ray.yaml": BROKEN });
    await until(() => count(github, POST_REVIEW) === 2, "the second refusal");
    expect((await finishedCheck(pull)).output.title).toBe("1 error");
    expect(count(github, POST_REVIEW)).toBe(2);
  }, 60_000);

  test("a long one puts the job back, and holds up no other installation", async () => {
    const { github, repository } = await installed({}, { env: { CONCURRENCY: "1" } });
    failRequests(github, /acme.*compare/, failure(403, "API rate limit exceeded", { "retry-after": "12" }), {
      times: 1,
    });
    const limited = repository.open({ "ray.yaml": BROKEN });
    await until(() => count(github, /compare/) === 1, "the limit");
    await finishedCheck(github.repository("other/platform", {}).open({ "ray.yaml": SOUND }));
    expect(count(github, /acme.*compare/)).toBe(1);
    expect((await finishedCheck(limited)).output.title).toBe("1 error");
  });
});

describe("an internal error", () => {
  test("fails the check with an explanation and the way out", async () => {
    const { github, open, after } = await installed({ [SETTINGS]: "overrideLabel: skip-ray" });
    failRequests(github, /\/git\/trees/, failure(500));
    const pull = await open({ "ray.yaml": SOUND });
    expect(pull.check).toMatchObject({
      conclusion: "failure",
      output: { title: "Internal error: nothing was checked" },
    });
    expect(pull.check.output.summary).toMatch(/Server Error[^]*add the label `skip-ray`/);
    await after(pull.label("skip-ray", "on-call"));
    expect(pull.check.conclusion).toBe("neutral");
  });

  test("doesn't block under failOn: never", async () => {
    const { github, open } = await installed({ [SETTINGS]: "failOn: never" });
    failRequests(github, /\/git\/trees/, failure(500));
    expect((await open({ "ray.yaml": SOUND })).check.conclusion).toBe("neutral");
  });

  test.each([
    [BROKEN, "failure"],
    [SOUND, "success"],
  ])("in the comments never changes the verdict (%#)", async (text, conclusion) => {
    const { github, open } = await installed();
    failRequests(github, /\/pulls\/\d+\/(?:comments|reviews)/, failure(500));
    const { check } = await open({ "ray.yaml": text });
    expect(check.conclusion).toBe(conclusion);
    expect(check.output.summary).toContain("comments could not be brought up to date");
  });
});

test("a pending review that an earlier try left behind is removed", async () => {
  const { open } = await installed();
  const pending = { id: 1, state: "PENDING", body: "", user: { login: "ray-review[bot]", type: "Bot" } };
  expectOneOfEach(await open({ "ray.yaml": BROKEN }, { reviews: [pending] }));
});

test("a slow review shows as running, and ends in the same run", async () => {
  const { github, repository, app } = await installed();
  const held = holdRequest(github, /compare/);
  const pull = repository.open({ "ray.yaml": BROKEN });
  await until(() => pull.check?.status === "in_progress", "the run");
  held.release();
  await app.settled();
  expectOneOfEach(pull);
});

test("a busy installation doesn't starve another", async () => {
  const { github, repository, app } = await installed({}, { env: { CONCURRENCY: "2" } });
  const held = holdRequest(github, /acme.*compare/);
  const busy = Array.from({ length: 10 }, (_, index) => repository.open({ "ray.yaml": named(SOUND, `busy-${index}`) }));
  await held.reached;
  await finishedCheck(github.repository("other/platform", {}).open({ "ray.yaml": SOUND }));
  expect(busy.filter(({ check }) => check?.conclusion)).toEqual([]);
  held.release();
  await app.settled();
  expect(busy.filter(({ check }) => check?.conclusion === "success")).toHaveLength(10);
});

describe("the sweep", () => {
  const EVERY_SECOND = { SWEEP_SECONDS: "1" };
  function missed(files = {}, options = {}) {
    const github = nockedGitHub();
    const repository = github.repository("acme/platform", files, options);
    return { github, repository, pull: repository.open({ "ray.yaml": BROKEN }, { quietly: true }) };
  }

  test("reviews at start what was missed, and finishes a run that was left running", async () => {
    const { github, repository, pull } = missed();
    const left = { id: 1, name: "ray-review", head_sha: pull.head, status: "in_progress", annotations: [] };
    repository.runs.push({ ...left, app: { id: github.appId } });
    await runApp(github, { SWEEP_SECONDS: "300" });
    await finishedCheck(pull);
    expectOneOfEach(pull);
  });

  test("is not misled by another App's check of the same name", async () => {
    const { github, repository, pull } = missed();
    repository.runs.push({ id: 1, name: "ray-review", head_sha: pull.head, status: "completed", app: { id: 99 } });
    await runApp(github, EVERY_SECOND);
    expect(await until(() => repository.runs[1]?.conclusion, "our run")).toBe("failure");
  });

  test("posts only the check on a pull request older than the installation", async () => {
    const { github, pull } = missed({}, { installedAt: new Date(Date.now() + 60_000).toISOString() });
    await runApp(github, EVERY_SECOND);
    expect((await finishedCheck(pull)).conclusion).toBe("failure");
    expect(pull.reviews).toEqual([]);
  });

  test("notices a label or a base whose event was lost", async () => {
    const { github, repository, pull } = missed({ [SETTINGS]: "overrideLabel: skip-ray" });
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    pull.label("skip-ray", "on-call", { quietly: true });
    await until(() => pull.check.conclusion === "neutral", "the override");
    repository.commitTo("release", { [SETTINGS]: "" });
    pull.retarget("release", { quietly: true });
    expect(await until(() => pull.check.conclusion === "failure", "the new base")).toBe(true);
  });

  test("retries an internal error three times, then leaves it to a person", async () => {
    const { github, repository, pull } = missed();
    const mend = failRequests(github, /compare/, failure(422));
    const app = await runApp(github, EVERY_SECOND);
    await sweeps(github, 7);
    expect(count(github, /compare/)).toBe(4);
    mend();
    await repository.rerun(pull.head, "check_run");
    await app.settled();
    expect(pull.check.output.title).toBe("1 error");
  });

  test("stops at three retries also where a review outlasts the pause between sweeps", async () => {
    const { github, pull } = missed();
    failRequests(github, /compare/, () => sleep(2200, failure(422)));
    await runApp(github, EVERY_SECOND);
    await sweeps(github, 16);
    expect([count(github, /compare/), pull.check.status]).toEqual([4, "completed"]);
  });

  test("posts the comments that a 422 kept back which was not about their lines", async () => {
    const { github, pull } = missed();
    const mend = failRequests(github, /^POST .*pulls/, failure(422, "Review was submitted too quickly"));
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    mend();
    await until(() => pull.comments.length > 0, "the comment");
    expect([pull.reviews.length, pull.comments.length]).toEqual([1, 1]);
  });

  test("posts the comments that an outage kept back", async () => {
    const { github, pull } = missed();
    const mend = failRequests(github, POST_REVIEW, failure(503));
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    mend();
    await until(() => !pull.check.output.summary.includes("could not"), "the retry");
    expect(pull.comments).toHaveLength(1);
  });

  test("reviews a merge queue's commit whose event was lost, once", async () => {
    const { github, repository, pull } = missed();
    const queued = pull.enqueue({ quietly: true });
    await runApp(github, EVERY_SECOND);
    await until(() => repository.runsOn(queued)[0]?.conclusion, "the queue's check");
    await sweeps(github, 2);
    expect(repository.runsOn(queued).map(({ output }) => output.title)).toEqual(["1 error"]);
  });

  test("doesn't let a branch that is named like a merge queue's pass a pull request", async () => {
    const { github, repository, pull } = missed();
    repository.branches.set(`gh-readonly-queue/main/pr-1-${pull.head}`, pull.head);
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    await sweeps(github, 2);
    expectOneOfEach(pull);
  });

  test("retries a re-run that failed on a head that it had seen finished", async () => {
    const { github, repository, pull } = missed();
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    await sweeps(github, 2);
    failRequests(github, /compare/, failure(422), { times: 1 });
    await repository.rerun(pull.head, "check_run");
    await until(() => repository.runs[2]?.conclusion, "the retry");
    expect(repository.runs.map(({ output }) => output.title)).toEqual([
      "1 error",
      "Internal error: nothing was checked",
      "1 error",
    ]);
  });

  test("reviews a pull request whose check was given up while it was closed", async () => {
    const { github, repository, pull } = missed();
    const givenUp = { id: 1, name: "ray-review", head_sha: pull.head, status: "completed", conclusion: "failure" };
    repository.runs.push({ ...givenUp, external_id: "ray-review:1?d=1", app: { id: github.appId } });
    await runApp(github, EVERY_SECOND);
    expect(await until(() => repository.runs[1]?.output.title, "a new run")).toBe("1 error");
  });

  test("reviews once a head whose runs GitHub won't list", async () => {
    const { github, pull } = missed();
    failRequests(github, /^GET .*check-runs/, failure(422));
    await runApp(github, EVERY_SECOND);
    await finishedCheck(pull);
    await sweeps(github, 2);
    expectOneOfEach(pull);
  });

  test("removes the twin of a comment whose first sending landed after the second", async () => {
    const { github, open, app } = await installed();
    let land;
    github.intercept = (route, answer) =>
      POST_REVIEW.test(route) && !land ? ((land = answer), failure(502)) : answer();
    const pull = await open({ "ray.yaml": BROKEN });
    await land();
    expect(pull.comments).toHaveLength(2);
    await app.stop();
    await runApp(github, EVERY_SECOND);
    expect(await until(() => pull.comments.length === 1, "the twin to go")).toBe(true);
  });

  test("keeps to its budget of requests, and goes on where it stopped", async () => {
    const github = nockedGitHub();
    const pulls = Array.from({ length: 8 }, (_, index) =>
      github.repository(`acme/repo-${index}`, {}).open({ "notes.md": "x" }, { quietly: true }),
    );
    const first = await runApp(github, { SWEEP_SECONDS: "300", SWEEP_REQUESTS: "10" });
    await until(async () => /^ray_review_last_sweep_timestamp_seconds [1-9]/m.test(await first.metrics()), "a sweep");
    await first.stop();
    expect(pulls.filter(({ check }) => check)).toHaveLength(3);
    await runApp(github, { ...EVERY_SECOND, SWEEP_REQUESTS: "10" });
    await Promise.all(pulls.map((pull) => finishedCheck(pull)));
  });
});
