import { afterAll, afterEach } from "@jest/globals";
import nock from "nock";
import { readOptions } from "../../src/app/options.js";
import { startApp } from "../../src/app/server.js";
import { WorkerPool } from "../../src/app/worker-pool.js";
import { GitHub } from "../stand-in/github.js";
import { appEnvironment, until } from "../stand-in/hosting.js";
import { manifest } from "./manifests.js";

const API = "https://api.github.com";
const WORKER = new URL("../../dist/worker.js", import.meta.url);
const QUICK = {
  LOG_LEVEL: "silent",
  METRICS_PORT: "0",
  SWEEP_SECONDS: "0",
  RETRY_BACKOFF_MS: "2",
  RATE_LIMIT_SCALE: "1000",
};

export const SOUND = manifest("cluster");
/** One error, with a suggestion. */
export const BROKEN = SOUND.replace("replicas: 2", 'replicas: "2"');
export const named = (text, name) => text.replace("name: demo", `name: ${name}`);
export const lineWith = (text, part) => text.split("\n").findIndex((line) => line.includes(part)) + 1;

const running = new Set();
let sharedWorkers;

afterAll(() => sharedWorkers?.close());

/** A new worker takes longer than most tests, so those with the usual options share theirs. */
function workersFor({ workerLimits }, env) {
  if (Object.keys(env).length > 0) return new WorkerPool(WORKER, workerLimits);
  sharedWorkers ??= new WorkerPool(WORKER, workerLimits);
  return { review: sharedWorkers.review, close: async () => undefined };
}

afterEach(async () => {
  await Promise.all([...running].map((app) => app.stop()));
  running.clear();
  nock.cleanAll();
});

/** The stand-in behind nock. Nothing else can be reached but the App's own ports. */
export function nockedGitHub() {
  const github = new GitHub();
  nock.disableNetConnect();
  nock.enableNetConnect("127.0.0.1");
  for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
    nock(API)
      .persist()
      .intercept(/.*/, method)
      .reply(async function (path, body) {
        const text = typeof body === "string" ? body : JSON.stringify(body);
        const reply = await github.handle({ method, url: new URL(path, API), headers: this.req.headers, body: text });
        return [reply.status, reply.body, reply.headers];
      });
  }
  return github;
}

/** Starts the App in this process. `settled` waits until every webhook so far is delivered and its work is done. */
export async function runApp(github, env = {}) {
  const options = readOptions({ ...appEnvironment(github), ...QUICK, ...env });
  const app = await startApp(options, () => workersFor(options, env));
  running.add(app);
  const url = `http://127.0.0.1:${app.port}`;
  github.webhookUrl = `${url}/api/github/webhooks`;
  const deliveries = [];
  github.dispatch = (deliver) => deliveries[deliveries.push(deliver()) - 1];
  const metrics = async () => (await fetch(`http://127.0.0.1:${app.metricsPort}/metrics`)).text();
  const settled = async () => {
    await Promise.all(deliveries);
    await until(
      async () => (await metrics()).match(/^ray_review_jobs_(?:waiting|running) 0$/gm)?.length === 2,
      "the queue",
    );
  };
  return { url, metrics, settled, stop: () => (running.delete(app), app.stop()) };
}

/** An App installed on one repository that holds `files`. `open` gives a pull request once it is reviewed. */
export async function installed(files = {}, { env, ...options } = {}) {
  const github = nockedGitHub();
  const repository = github.repository("acme/platform", { "README.md": "Platform\n", ...files }, options);
  const app = await runApp(github, env);
  const after = async (result) => (await result, await app.settled(), result);
  return { github, repository, app, after, open: (changes, fields) => after(repository.open(changes, fields)) };
}

/** Holds back the first request that matches until `release` is called. `reached` says that it has come. */
export function holdRequest(github, pattern) {
  const gate = {};
  const released = new Promise((resolve) => (gate.release = resolve));
  gate.reached = new Promise((resolve) => {
    const earlier = github.intercept;
    github.intercept = async (route, answer) => {
      if (!pattern.test(route)) return earlier(route, answer);
      github.intercept = earlier;
      resolve();
      await released;
      return answer();
    };
  });
  return gate;
}

/** Answers the first `times` requests that match with `reply`, after letting them take effect if `isLate`. */
export function failRequests(github, pattern, reply, { times = Infinity, isLate = false } = {}) {
  const earlier = github.intercept;
  github.intercept = async (route, answer) => {
    if (!pattern.test(route) || times-- <= 0) return earlier(route, answer);
    if (isLate) await answer();
    return typeof reply === "function" ? reply() : reply;
  };
  return () => (github.intercept = earlier);
}

export const writesTo = (github, from = 0) =>
  github.requests.slice(from).filter((route) => !/^GET |access_tokens|graphql/.test(route));

/** Waits until so many more sweeps have begun. */
export function sweeps(github, more) {
  const begun = () => github.requests.filter((route) => route === "GET /app/installations").length;
  const wanted = begun() + more;
  return until(() => begun() >= wanted, "sweeps");
}
