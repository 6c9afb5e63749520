import { expect, test } from "@jest/globals";
import { appEnvironment } from "../stand-in/hosting.js";
import { testWith } from "../support/harness.js";
import { folderWith, freePort, redisServer, runCli, started } from "../support/processes.js";

async function doctor(prepare = () => undefined) {
  const { github, repository } = await started();
  await github.send("ping", {});
  const env = { ...appEnvironment(github), GHE_HOST: github.host, GHE_PROTOCOL: "http", RETRY_BACKOFF_MS: "1" };
  await prepare({ github, installation: repository.installation, env });
  const from = github.requests.length;
  const result = await runCli(["doctor"], { env });
  expect(github.requests.slice(from).filter((route) => !route.startsWith("GET "))).toEqual([]);
  expect(result.stdout + result.stderr).not.toContain(github.secret);
  return { ...result, problems: result.stdout.split("\n").filter((line) => line.startsWith("problem")) };
}

testWith("helm", "kustomize")("a sound installation has no problem", async () => {
  expect(await doctor()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^(?:ok .*\n){7}\nNo problems found/),
  });
});

test.each([
  ["a missing setting", ({ env }) => delete env.WEBHOOK_SECRET, "Set WEBHOOK_SECRET"],
  [
    "a key that GitHub rejects",
    ({ github }) => (github.intercept = () => ({ status: 401, headers: {}, body: "" })),
    "GitHub rejects the credentials",
  ],
  [
    "a permission that is too low",
    ({ github }) => (github.registration.permissions.checks = "read"),
    "The App lacks the permission `checks: write`",
  ],
  [
    "a missing event",
    ({ github }) => (github.registration.events = ["check_run", "check_suite", "pull_request"]),
    "the event `merge_group`",
  ],
  [
    "a permission that was not accepted",
    ({ installation }) => delete installation.permissions.merge_queues,
    "`acme` lacks the permission `merge_queues: read`. An owner must accept",
  ],
  ["a suspension", ({ installation }) => (installation.suspended_at = "2024-01-01T00:00:00Z"), "is suspended"],
  ["no installation", ({ github }) => github.installations.clear(), "installed nowhere"],
  [
    "a URL without the path",
    ({ github }) => (github.webhookUrl = "https://ray.example/"),
    "end it with `/api/github/webhooks`",
  ],
  ["another secret", ({ github }) => github.send("ping", {}, "other"), "to the same value"],
  ["no helm", ({ env }) => (env.PATH = ""), "helm is not on PATH"],
  ["a temporary folder that is missing", ({ env }) => (env.TMPDIR = `${folderWith({})}/none`), "Set TMPDIR"],
  [
    "a Redis that is down",
    async ({ env }) => (env.REDIS_URL = `redis://127.0.0.1:${await freePort()}`),
    "Redis doesn't answer",
  ],
])("it names %s", async (_name, prepare, advice) => {
  const { status, problems } = await doctor(prepare);
  expect([status, problems]).toEqual([1, expect.arrayContaining([expect.stringContaining(advice)])]);
});

testWith("redis-server")("it names a Redis that may drop jobs", async () => {
  const { url } = await redisServer(undefined, ["--maxmemory-policy", "allkeys-lru"]);
  expect((await doctor(({ env }) => (env.REDIS_URL = url))).problems.join()).toContain("Set it to `noeviction`");
});

test("a GitHub that cannot be reached is status 2", async () => {
  const result = await doctor(async ({ env }) => (env.GHE_HOST = `127.0.0.1:${await freePort()}`));
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("Cannot ask GitHub at") });
});
