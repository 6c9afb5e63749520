import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, test } from "@jest/globals";
import { readOptions } from "../../src/app/options.js";
import { CLI, until } from "../stand-in/hosting.js";
import { folderWith, freePort, runCli, servedGitHub } from "../support/processes.js";

test("--setup offers GitHub the least permissions, and saves what the App needs to start", async () => {
  const github = await servedGitHub();
  const created = {
    id: 42,
    pem: github.privateKey,
    webhook_secret: "0f3a",
    html_url: `http://${github.host}/apps/ours`,
  };
  github.intercept = () => ({
    status: 201,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(created),
  });
  const [port, cwd] = [await freePort(), folderWith({ ".env": fs.readFileSync(".env.example") })];
  const env = { HOST: "127.0.0.1", PORT: String(port), GHE_HOST: github.host, GHE_PROTOCOL: "http" };
  const child = spawn(process.execPath, [CLI, "serve", "--setup", `http://127.0.0.1:${port}/`], { cwd, env });
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`, { redirect: "manual" });
  try {
    const page = await (await until(() => get("/probot").catch(() => undefined), "the setup page")).text();
    const manifest = JSON.parse(/name="manifest"[^>]*value='([^']*)'/.exec(page)[1]);
    expect(manifest).toMatchObject({
      public: false,
      url: `http://127.0.0.1:${port}/`,
      hook_attributes: { url: `http://127.0.0.1:${port}/api/github/webhooks` },
    });
    expect(manifest.default_permissions).toEqual({
      checks: "write",
      pull_requests: "write",
      contents: "read",
      metadata: "read",
      merge_queues: "read",
    });
    expect((await get("/probot/setup?code=abc")).status).toBe(302);
  } finally {
    child.kill("SIGINT");
  }
  expect(github.requests).toEqual(["POST /app-manifests/abc/conversions"]);
  expect(fs.statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  const options = readOptions(parseEnv(fs.readFileSync(join(cwd, ".env"), "utf8")));
  expect([options.appId, options.secret, options.privateKey.trim()]).toEqual([42, "0f3a", github.privateKey.trim()]);
});

test.each([
  ["example.com", {}, "--setup must be the address"],
  ["http://127.0.0.1", { APP_ID: "7" }, "registered already"],
])("--setup %s with %j is refused", async (url, env, advice) => {
  const { status, stderr } = await runCli(["serve", "--setup", url], { env });
  expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
});
