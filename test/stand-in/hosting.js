// Runs the stand-in on a loopback port, and the built App as a process that talks to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/**
 * Serves the API as GitHub Enterprise Server does, under `/api/v3`. An intercept that gives no reply drops the
 * connection, and one whose reply `breaksOff` drops it after the headers.
 */
export async function serve(github) {
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    const url = new URL(request.url, `http://${headers.host}`);
    const reply = body && (await github.handle({ method, url, headers, body }));
    if (reply?.breaksOff) response.writeHead(reply.status, reply.headers).write(" ", () => response.destroy());
    else if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  github.host = `127.0.0.1:${server.address().port}`;
  return () => server.close().closeAllConnections();
}

export function appEnvironment({ appId, privateKey, secret }) {
  return { APP_ID: String(appId), PRIVATE_KEY: privateKey, WEBHOOK_SECRET: secret, HOST: "127.0.0.1", PORT: "0" };
}

/** Starts `ray-review serve`, and points the stand-in's webhooks at it. */
export async function spawnApp(github, env = {}) {
  const child = spawn(process.execPath, [CLI, "serve"], {
    // Away from any `.env` of the developer's.
    cwd: tmpdir(),
    env: { PATH: process.env.PATH, ...appEnvironment(github), GHE_HOST: github.host, GHE_PROTOCOL: "http", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit").then(([status]) => status);
  const logs = [];
  const { port, metricsPort } = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).msg === "Listening") resolve(logs.at(-1));
    });
    void exited.then((status) => reject(new Error(`The App ended with status ${status}`)));
  });
  const url = `http://127.0.0.1:${port}`;
  github.webhookUrl = `${url}/api/github/webhooks`;
  const stop = (signal = "SIGKILL") => (child.kill(signal), exited);
  return { url, webhookUrl: github.webhookUrl, metricsPort, pid: child.pid, logs, stop };
}

/** Waits until `read` gives something. */
export async function until(read, what, timeoutMs = 60_000) {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(10)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** The finished check on a pull request's head. */
export const finishedCheck = (pull, timeoutMs) =>
  until(() => pull.check?.status === "completed" && pull.check, `the check of #${pull.number}`, timeoutMs);
