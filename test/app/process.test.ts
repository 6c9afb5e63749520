import { describe, expect, test } from "@jest/globals";
import { failure, GitHub } from "../stand-in/github.js";
import { appEnvironment, finishedCheck, until } from "../stand-in/hosting.js";
import { BROKEN, failRequests, holdRequest, named, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { appProcess, runCli, started } from "../support/processes.js";

describe("refusing to start", () => {
  test.each([
    [{ WEBHOOK_SECRET: "" }, "Set WEBHOOK_SECRET"],
    [{ PRIVATE_KEY: "" }, "Set PRIVATE_KEY"],
    [{ PRIVATE_KEY: "not-a-key-918273" }, "PRIVATE_KEY does not contain an RSA private key"],
    [{ PRIVATE_KEY: "", PRIVATE_KEY_PATH: "missing.pem" }, "PRIVATE_KEY_PATH (missing.pem) cannot be read"],
    [{ APP_ID: "mine" }, "Set APP_ID"],
    [{ CONCURRENCY: "0" }, "Set CONCURRENCY to a whole number from 1 to 100"],
    [{ REDIS_URL: "secret-918273@cache" }, "REDIS_URL must be an address"],
  ])("with %j", async (env, advice) => {
    const { status, stderr } = await runCli(["serve"], { env: { ...appEnvironment(new GitHub()), ...env } });
    expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
    expect(stderr).not.toContain("918273");
  });
});

test("on GitHub Enterprise Server: reviews, logs the job, and keeps its metrics on a port of their own", async () => {
  const { repository, app } = await started({ METRICS_PORT: "0" });
  const pull = repository.open({ "ray.yaml": BROKEN });
  await finishedCheck(pull);
  await pull.push({ "ray.yaml": SOUND });
  await until(() => app.logs.some(({ outcome }) => outcome === "success"), "the second job");
  expect(pull.comments).toEqual([]);
  expect(app.logs.find(({ msg }) => msg === "Job finished")).toMatchObject({
    delivery: expect.stringMatching(/^[\w-]{36}$/),
    repository: "acme/platform",
    pull: 1,
    outcome: "failure",
  });
  const statuses = ["ping", "ready", "metrics"].map(async (path) => (await fetch(`${app.url}/${path}`)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  const metrics = await (await fetch(`http://127.0.0.1:${app.metricsPort}/metrics`)).text();
  expect(metrics).toContain('ray_review_reviews_total{outcome="failure"} 1');
});

test.each([
  ["the comments", /^GET .*\/comments$/],
  ["the check runs", /^GET .*\/check-runs$/],
  ["the owner's settings", /\/\.github\/contents\//],
])("an answer with %s that breaks off is read again, not taken for empty", async (_name, pattern) => {
  const { github, repository, app } = await started({ RETRY_BACKOFF_MS: "2" });
  github.repository("acme/.github", { [SETTINGS]: "failOn: never" });
  const jobs = (count) => until(() => app.logs.filter(({ msg }) => msg === "Job finished").length === count, "a job");
  const pull = repository.open({ "ray.yaml": BROKEN });
  await jobs(1);
  failRequests(github, pattern, { ...failure(200), breaksOff: true }, { times: 1 });
  await pull.announce("reopened");
  await jobs(2);
  expect([pull.comments.length, repository.runs.map(({ conclusion }) => conclusion)]).toEqual([1, ["success"]]);
});

test.each([/access_tokens/, /compare/])("a request for %s that is never answered is given up", async (pattern) => {
  const { github, repository } = await started({ REQUEST_TIMEOUT_MS: "1000", RETRY_BACKOFF_MS: "2" });
  holdRequest(github, pattern);
  expect((await finishedCheck(repository.open({ "ray.yaml": BROKEN }), 20_000)).output.title).toBe("1 error");
});

test("a body larger than any webhook is refused", async () => {
  const { app } = await started();
  const response = await fetch(app.webhookUrl, { method: "POST", body: Buffer.alloc(26 * 2 ** 20) });
  expect(response.status).toBe(413);
});

test("answers webhooks within 200 ms while a long review runs", async () => {
  const { repository } = await started();
  const documents = Array.from({ length: 300 }, (_, index) => named(BROKEN, `n${index}`));
  const pull = repository.open({ "ray.yaml": documents.join("---\n") }, { quietly: true });
  await pull.announce("opened");
  const times = [];
  await until(async () => {
    const start = performance.now();
    await pull.announce("edited", { changes: {} });
    times.push(performance.now() - start);
    return pull.check?.status === "completed";
  }, "the review");
  // The slowest few measure this process, which also plays GitHub, and whatever else the machine is doing.
  expect(times.length).toBeGreaterThan(20);
  expect(times.sort((a, b) => a - b)[Math.floor(times.length * 0.9)]).toBeLessThan(200);
});

test("SIGTERM finishes the running review and those that wait", async () => {
  const { github, repository, app } = await started({ CONCURRENCY: "1" });
  const held = holdRequest(github, /compare/);
  const pulls = ["a", "b"].map((name) => repository.open({ "ray.yaml": named(BROKEN, name) }, { quietly: true }));
  await Promise.all([...pulls.map((pull) => pull.announce("opened")), held.reached]);
  const exited = app.stop("SIGTERM");
  await until(() => app.logs.some(({ msg }) => msg === "Draining"), "the drain");
  held.release();
  expect(await exited).toBe(0);
  expect(pulls.map(({ check, comments }) => [check.conclusion, comments.length])).toEqual([
    ["failure", 1],
    ["failure", 1],
  ]);
});

test("after kill -9 between the review and the check, the next start finishes the check and repeats nothing", async () => {
  const { github, repository, app } = await started();
  github.intercept = async (route, answer) => {
    const reply = await answer();
    if (/^POST .*reviews$/.test(route)) await app.stop();
    return reply;
  };
  const pull = repository.open({ "ray.yaml": BROKEN });
  await until(() => pull.reviews.length > 0, "the review");
  await appProcess(github, { SWEEP_SECONDS: "300" });
  expect((await finishedCheck(pull)).conclusion).toBe("failure");
  expect([pull.reviews.length, pull.comments.length]).toEqual([1, 1]);
});
