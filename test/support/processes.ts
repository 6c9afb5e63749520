import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { afterEach } from "@jest/globals";
import { GitHub } from "../stand-in/github.js";
import { CLI, serve, spawnApp, until } from "../stand-in/hosting.js";

const cleanups = [];

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** The stand-in on a loopback port. */
export async function servedGitHub() {
  const github = new GitHub();
  cleanups.push(await serve(github));
  return github;
}

export async function appProcess(github, env) {
  const app = await spawnApp(github, { SWEEP_SECONDS: "0", RETRY_BACKOFF_MS: "5", RATE_LIMIT_SCALE: "1000", ...env });
  cleanups.push(app.stop);
  return app;
}

/** The App as a process, installed on one repository. */
export async function started(env, files = {}) {
  const github = await servedGitHub();
  const repository = github.repository("acme/platform", files);
  return { github, repository, app: await appProcess(github, env) };
}

export const readiness = ({ url }, status) =>
  until(async () => {
    const response = await fetch(`${url}/ready`);
    return response.status === status && { text: await response.text() };
  }, `/ready to answer ${status}`);

export function folderWith(files) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ray-review-test-")));
  cleanups.push(() => fs.rmSync(root, { recursive: true, force: true }));
  writeFiles(root, files);
  return root;
}

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
}

export const runCli = (args, options) => runProgram(process.execPath, [CLI, ...args], options);

export async function runProgram(program, args, { cwd = folderWith({}), env, input = "" } = {}) {
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, ...env } });
  child.stdin.on("error", () => undefined).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { stdout, stderr, status };
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function redisServer(given, more = []) {
  const port = given ?? (await freePort());
  const args = ["--port", String(port), "--bind", "127.0.0.1", "--save", "", ...more];
  const child = spawn("redis-server", args, { cwd: folderWith({}) });
  const exited = once(child, "exit");
  const stop = () => (child.kill("SIGKILL"), exited);
  cleanups.push(stop);
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  await until(() => output.includes("Ready to accept"), "Redis");
  const ask = async (...words) => (await runProgram("redis-cli", ["-p", port, ...words].map(String))).stdout.trim();
  return { url: `redis://127.0.0.1:${port}`, port, stop, ask };
}

/** Listens on a loopback port until the test ends. */
export async function listening(server) {
  const sockets = [];
  await once(server.on("connection", (socket) => sockets.push(socket)).listen(0, "127.0.0.1"), "listening");
  cleanups.push(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return server.address().port;
}

export const forward = (socket, port) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => undefined);

/** TLS in front of a port. Like a managed service, it has a certificate only for a client that names `localhost`. */
export async function behindTls(port) {
  const cwd = folderWith({});
  const request =
    "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  await runProgram("openssl", request.split(" "), { cwd });
  const context = tls.createSecureContext({
    key: fs.readFileSync(join(cwd, "key")),
    cert: fs.readFileSync(join(cwd, "cert")),
  });
  const server = tls.createServer({ SNICallback: (_name, done) => done(null, context) }, (socket) =>
    forward(socket, port),
  );
  return { port: await listening(server), env: { NODE_EXTRA_CA_CERTS: join(cwd, "cert") } };
}
