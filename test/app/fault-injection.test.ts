// Drives pull requests through the real App while GitHub fails, helm is killed, a base branch moves and the process is
// restarted. FAULT_PULLS sets how many (CI runs 200), and FAULT_SEED the seed of the scenario and of the faults;
// their timing is the machine's own.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@jest/globals";
import { findOnPath } from "../../src/sources/sandbox/process.js";
import { BAD_MEMORY, CHART, deployed } from "../sources/helm/chart.js";
import { failure } from "../stand-in/github.js";
import { until } from "../stand-in/hosting.js";
import { BROKEN, named, SOUND } from "../support/app.js";
import { SETTINGS, testWith } from "../support/harness.js";
import { helmStandIn } from "../support/helm.js";
import { appProcess, folderWith, redisServer, servedGitHub } from "../support/processes.js";
import { GROUP_LABELS, version } from "../support/review.js";

const PULLS = Number(process.env.FAULT_PULLS ?? 12);
const SEED = Number(process.env.FAULT_SEED ?? 1);
const TIMEOUT_MS = 120_000 + PULLS * 3000;
const REQUEST_TIMEOUT_MS = 1500;
const FILES = ["a", "b", "c"];

function randomFrom(seed) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Each fault by its share of all requests. No reply drops the connection. */
const FAULTS = [
  ["500 before", 0.02, () => failure(500)],
  ["502 after", 0.03, (answer) => answer().then(() => failure(502))],
  ["reset before", 0.01, () => undefined],
  ["reset after", 0.01, (answer) => answer().then(() => undefined)],
  ["body breaks off", 0.01, async (answer) => ({ ...(await answer()), breaksOff: true })],
  ["timeout before", 0.003, () => sleep(REQUEST_TIMEOUT_MS + 100)],
  ["timeout after", 0.003, (answer) => answer().then(() => sleep(REQUEST_TIMEOUT_MS + 100))],
  ["secondary limit", 0.003, () => failure(403, "A secondary rate limit", { "retry-after": "1" })],
  ["429", 0.002, () => failure(429, "Too many requests", { "retry-after": "1" })],
  [
    "primary limit",
    0.002,
    () =>
      failure(403, "Rate limit", {
        "x-ratelimit-remaining": "0",
        "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000)}`,
      }),
  ],
];

function injectFaults(github, replicas, random, seen) {
  const note = (name) => seen.set(name, (seen.get(name) ?? 0) + 1);
  github.intercept = (route, answer) => {
    // Writes are few, and are where a fault can do harm.
    let roll = random() / (route.startsWith("GET") ? 1 : 3);
    const [name, , reply] = FAULTS.find(([, share]) => (roll -= share) < 0) ?? [];
    return reply ? (note(name), reply(answer)) : answer();
  };
  const deliveries = [];
  github.dispatch = (deliver) => {
    const kind = ["lost", "twice", "twice", "late", "late"][Math.floor(random() * 12)] ?? "once";
    note(`webhook ${kind}`);
    const delays = { lost: [], once: [0], twice: [0, random() * 500], late: [random() * 3000] }[kind];
    const target = () => replicas[Math.floor(random() * replicas.length)].webhookUrl;
    deliveries.push(...delays.map((delay) => sleep(delay).then(() => deliver(target()))));
  };
  return () => Promise.all(deliveries);
}

const brokenIn = (pull) =>
  FILES.map((name) => `${name}.yaml`).filter((path) => pull.text(path).includes('replicas: "2"'));
/** What each pull request was like when its label was set. */
const labelled = new Map();

/** The label covers no later error. Where the App missed a commit, it cannot tell that the label came after it. */
function allowedConclusions(pull) {
  const broken = brokenIn(pull);
  const then = pull.labels.length > 0 ? labelled.get(pull) : undefined;
  if (!then) return [broken.length > 0 ? "failure" : "success"];
  if (then.head === pull.head || broken.length === 0) return ["neutral"];
  return broken.every((path) => then.broken.includes(path)) ? ["neutral", "failure"] : ["failure"];
}

async function actOut(repository, index, random) {
  const edit = () => {
    const padding = "# Note\n".repeat(Math.floor(random() * 3));
    return Object.fromEntries(
      FILES.map((name) => [`${name}.yaml`, padding + named(random() < 0.35 ? BROKEN : SOUND, `${name}${index}`)]),
    );
  };
  const pull = repository.open(edit(), { isFork: random() < 0.3 });
  const steps = [
    () => pull.push(edit()),
    () => pull.push(edit()),
    () => pull.push(edit(), { force: true }),
    async () => {
      if (pull.labels.length > 0) return pull.unlabel("skip");
      const wasSeen = repository.runsOn(pull.head).some(({ started_at: at }) => Date.parse(at) < Date.now() - 1000);
      pull.label("skip", "on-call");
      labelled.set(pull, { head: wasSeen ? pull.head : undefined, broken: brokenIn(pull) });
      // GitHub's times are whole seconds.
      await sleep(1100);
    },
    () => repository.rerun(pull.head, "check_suite"),
  ];
  for (let left = Math.floor(random() * 4); left > 0; left--) {
    await sleep(random() * 1500);
    await steps[Math.floor(random() * steps.length)]();
  }
  return { pull };
}

/** Pull requests that are sound until their base branch goes back to an older KubeRay, which it does in the end. */
async function overMovingBase(github) {
  const repository = github.repository("acme/moving", version("1.5"));
  const pulls = [];
  for (const number of ["1.4", "1.6", "1.5", "1.4"]) {
    pulls.push(repository.open({ "ray.yaml": named(GROUP_LABELS, `at${pulls.length}`) }));
    await sleep(PULLS * 40);
    repository.commitTo("main", version(number));
  }
  return pulls.map((pull) => ({ pull, broken: ["ray.yaml"], allowed: ["failure"] }));
}

/** Its first two runs are killed. */
function unsteadyHelm() {
  const killed = folderWith({});
  const script = `for run in 1 2; do /bin/mkdir ${killed}/$run 2>/dev/null && kill -9 $$; done\nexec "${findOnPath("helm")}" "$@"`;
  return { ...helmStandIn(script), kills: () => fs.readdirSync(killed).length };
}

function overChart(github) {
  const repository = github.repository("acme/chart", {
    ...CHART,
    ...deployed("prod", "valueFiles: [prod.yaml]"),
    "chart/prod.yaml": "team: ads\n",
  });
  return [
    { pull: repository.open({ "chart/prod.yaml": BAD_MEMORY }), broken: ["chart/prod.yaml"], allowed: ["failure"] },
    { pull: repository.open({ "chart/prod.yaml": "team: speech\n" }), broken: [], allowed: ["success"] },
  ];
}

function wrongIn({ pull, broken = brokenIn(pull), allowed = allowedConclusions(pull) }) {
  const { conclusion, output, annotations = [] } = pull.check ?? {};
  const paths = (items) => items.map(({ path }) => path).sort();
  const seen = [conclusion, /Internal/.test(output?.title), paths(annotations), paths(pull.comments)];
  const wanted = [allowed.includes(conclusion) ? conclusion : allowed[0], false, broken, broken];
  const unfinished = pull.repository.runsOn(pull.head).filter(({ status }) => status !== "completed").length;
  const isRight = JSON.stringify(seen) === JSON.stringify(wanted) && unfinished === 0;
  return isRight ? [] : [{ pull: `${pull.repository.fullName}#${pull.number}`, seen, wanted, unfinished }];
}

async function drive(replicaCount, extraEnv) {
  const github = await servedGitHub();
  const repositories = ["acme/one", "acme/two", "other/one"].map((name) =>
    github.repository(name, { [SETTINGS]: "overrideLabel: skip" }),
  );
  const helm = unsteadyHelm();
  const env = {
    PATH: helm.folder,
    SWEEP_SECONDS: "3",
    REQUEST_TIMEOUT_MS: String(REQUEST_TIMEOUT_MS),
    RETRY_BACKOFF_MS: "25",
    ...extraEnv,
  };
  const replicas = await Promise.all(Array.from({ length: replicaCount }, () => appProcess(github, env)));
  const seen = new Map();
  const delivered = injectFaults(github, replicas, randomFrom(SEED), seen);

  const acts = [overMovingBase(github), overChart(github)];
  const restartEvery = Math.min(25, Math.floor(PULLS / 2));
  for (let index = 0; index < PULLS; index++) {
    acts.push(actOut(repositories[index % repositories.length], index, randomFrom(SEED * 1000 + index)));
    await sleep(150);
    if (index % restartEvery !== restartEvery - 1) continue;
    const round = Math.floor(index / restartEvery);
    const signal = round % 3 === 1 ? "SIGTERM" : "SIGKILL";
    seen.set(signal, (seen.get(signal) ?? 0) + 1);
    await replicas[round % replicaCount].stop(signal);
    replicas[round % replicaCount] = await appProcess(github, env);
  }
  const pulls = (await Promise.all(acts)).flat();
  await delivered();
  // The faults go on until the end.
  await until(() => pulls.flatMap(wrongIn).length === 0, "every check", TIMEOUT_MS / 2).catch(() => undefined);
  expect(pulls.flatMap(wrongIn)).toEqual([]);
  await Promise.all(replicas.map((replica) => replica.stop("SIGTERM")));
  expect(
    pulls.flatMap(({ pull: { comments } }) =>
      comments.filter((a) => comments.some((b) => a !== b && a.path === b.path)),
    ),
  ).toEqual([]);
  expect(helm.kills()).toBe(2);
  expect(seen.get("502 after")).toBeGreaterThan(0);
  if (process.env.FAULT_PULLS)
    process.stderr.write(`${github.requests.length} requests; ${JSON.stringify(Object.fromEntries(seen))}\n`);
}

testWith("helm")(`${PULLS} pull requests end right, with the queue in the process`, () => drive(1, {}), TIMEOUT_MS);

testWith("helm", "redis-server")(
  `${PULLS} pull requests end right, with two replicas on Redis`,
  async () => drive(2, { REDIS_URL: (await redisServer()).url }),
  TIMEOUT_MS,
);
