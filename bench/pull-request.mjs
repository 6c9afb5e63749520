import { setTimeout as sleep } from "node:timers/promises";
import { GitHub } from "../test/stand-in/github.js";
import { finishedCheck, serve, spawnApp } from "../test/stand-in/hosting.js";
import { filesOf } from "./files.mjs";
import { soundManifest, withMistake } from "./manifests.mjs";
import { deployment, platform } from "./other-objects.mjs";
import { median } from "./timing.mjs";

const LATENCY_MS = 50;
const [RAY_FILES, TEAMS, OTHER_FILES] = [500, 40, 4460];
const ROUNDS = 5;
/** Long enough for a request that follows the check to be counted. */
const SETTLE_MS = 200;

const broken = (note) => (index) => `# ${note}\n${withMistake(soundManifest(index), index)}`;

/** In order: the first meets a process that has only just started. */
const PULL_REQUESTS = [
  ["5 Ray files, cold", "failure", filesOf(5, "ray", broken("first"))],
  ["5 Ray files, warm", "failure", filesOf(5, "ray", broken("second"))],
  ["a quota", "success", filesOf(1, "platform", (team) => platform(team).replace('"16"', '"12"'))],
  ["nothing that could affect Ray", "success", { "src/train.py": "print(1)\n" }],
  ["another YAML file", "success", filesOf(1, "services", (index) => `# changed\n${deployment(index)}`)],
];

async function round(files) {
  const github = new GitHub();
  github.latencyMs = LATENCY_MS;
  const repository = github.repository("example/platform", files);
  // Packing the archive is GitHub's work.
  await repository.git.tarball(repository.branches.get("main"));
  const stopGitHub = await serve(github);
  const app = await spawnApp(github, { SWEEP_SECONDS: "0" });
  try {
    const results = [];
    for (const [name, conclusion, changes] of PULL_REQUESTS) {
      const pull = repository.open(changes, { quietly: true });
      const [start, before] = [performance.now(), github.requests.length];
      void pull.announce("opened");
      const check = await finishedCheck(pull);
      const seconds = (performance.now() - start) / 1000;
      if (check.conclusion !== conclusion || /Internal/.test(check.output.title))
        throw new Error(`"${name}" ended with: ${check.output.title}`);
      await sleep(SETTLE_MS);
      results.push({ seconds, requests: github.requests.length - before });
    }
    return results;
  } finally {
    await app.stop();
    stopGitHub();
  }
}

/** The real App against the stand-in, from the webhook to the finished check. */
export async function pullRequestRows() {
  const files = {
    ...filesOf(RAY_FILES, "ray", soundManifest),
    ...filesOf(TEAMS, "platform", platform),
    ...filesOf(OTHER_FILES, "services", deployment),
  };
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(files));
  return PULL_REQUESTS.map(([name], index) => [
    `pull request, ${name}`,
    `${median(rounds.map((results) => results[index].seconds)).toFixed(2)} s`,
    `${Math.max(...rounds.map((results) => results[index].requests))} requests`,
  ]);
}
