import { createServer } from "node:http";
import { expect, test } from "@jest/globals";
import { readOptions } from "../../src/app/options.js";
import { failure, GitHub } from "../stand-in/github.js";
import { appEnvironment, finishedCheck } from "../stand-in/hosting.js";
import { BROKEN, failRequests, installed, SOUND } from "../support/app.js";
import { testWith } from "../support/harness.js";
import { appProcess, behindTls, forward, listening, servedGitHub } from "../support/processes.js";

const blobsRead = ({ requests }) => requests.filter((route) => route.includes("/git/blobs/")).length;
const OTHERS = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`vendor/${index}.yaml`, `n: ${index}\n`]));

test.each([
  ["github.example", "https://github.example/api/v3"],
  ["acme.ghe.com", "https://api.acme.ghe.com"],
  ["api.acme.ghe.com", "https://api.acme.ghe.com"],
])("the API of %s is at %s", (host, url) => {
  expect(readOptions({ ...appEnvironment(new GitHub()), GHE_HOST: host }).baseUrl).toBe(url);
});

testWith("openssl").each([
  [{}, true],
  [{ NO_PROXY: "localhost" }, false],
])("with HTTPS_PROXY and %j, GitHub is reached through the proxy: %s", async (more, isProxied) => {
  const github = await servedGitHub();
  const { port, env } = await behindTls(Number(github.host.split(":")[1]));
  const asked = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.add(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    forward(socket, port);
  });
  const HTTPS_PROXY = `http://127.0.0.1:${await listening(proxy)}`;
  await appProcess(github, { ...env, ...more, GHE_HOST: `localhost:${port}`, GHE_PROTOCOL: "https", HTTPS_PROXY });
  const pull = github.repository("acme/platform", {}).open({ "ray.yaml": BROKEN });
  expect((await finishedCheck(pull)).output.title).toBe("1 error");
  expect([...asked]).toEqual(isProxied ? [`localhost:${port}`] : []);
});

test("files that the archive lacks are fetched up to a cap, the likeliest first, and the rest is listed", async () => {
  const { github, repository, open } = await installed({ ...OTHERS, "vendor/ray.yaml": BROKEN });
  repository.git.exportIgnore = /^vendor\//;
  const { check } = await open({ "vendor/ray.yaml": `${BROKEN}# Note\n` });
  expect(blobsRead(github)).toBeLessThan(110);
  expect(check).toMatchObject({ conclusion: "success", output: { title: expect.stringContaining("not checked") } });
  expect(check.output.summary).toMatch(
    /vendor\/ray\.yaml[^]*500 unchanged files|500 unchanged files[^]*vendor\/ray\.yaml/,
  );
});

test.each([
  ["without Ray", {}, "success"],
  ["with Ray", { "ray.yaml": SOUND }, "failure"],
])("an archive that fails in a repository %s", async (_name, files, conclusion) => {
  const { github, open } = await installed({ ...OTHERS, ...files });
  failRequests(github, /tarball/, failure(500));
  expect((await open({ "other.yaml": "a: b\n" })).check.conclusion).toBe(conclusion);
  expect(blobsRead(github)).toBeLessThan(110);
});
