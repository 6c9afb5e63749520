import { expect, test } from "@jest/globals";
import { argo, FRACTION, WHOLE } from "../sources/gitops.js";
import { finishedCheck, until } from "../stand-in/hosting.js";
import { installed, named, runApp, SOUND, sweeps } from "../support/app.js";
import { GROUP_LABELS, version } from "../support/review.js";

const env = { SWEEP_SECONDS: "1" };
const chart = (name, rest) => `repoURL: https://ray-project.github.io/kuberay-helm/\n    chart: ${name}\n    ${rest}`;
const pin = (number) => ({
  "operator.yaml": argo(`source:\n    ${chart("kuberay-operator", `targetRevision: ${number}`)}`, "operator"),
});
const APPLICATION = argo(
  `sources:\n  - {repoURL: https://git.example/p.git, ref: values}\n  - ${chart("ray-cluster", "targetRevision: 1.7.0\n    helm: {valueFiles: [$values/common.yaml, $values/prod.yaml]}")}`,
);
const VALUES = { "common.yaml": "worker: {minReplicas: 1, maxReplicas: 9}\n", "prod.yaml": WHOLE };
const reviewsOf = ({ requests }, { head }) => requests.filter((route) => route.endsWith(`...${head}`)).length;

test.each([
  ["the settings", version("1.5"), { "ray.yaml": GROUP_LABELS }, version("1.4")],
  ["a pin", pin("1.5.1"), { "ray.yaml": GROUP_LABELS }, pin("1.4.2")],
  [
    "a file that its deployment reads",
    { ...VALUES, ...version("1.7"), "app.yaml": APPLICATION },
    { "prod.yaml": "worker: {replicas: 5, minReplicas: 5}\n" },
    { "common.yaml": "worker: {minReplicas: 1, maxReplicas: 2}\n" },
  ],
  ["what reads its file", VALUES, { "prod.yaml": FRACTION }, { "app.yaml": APPLICATION }],
  ["a manifest, under the version that it moves to", version("1.5"), version("1.4"), { "ray.yaml": GROUP_LABELS }],
])(
  "a green turns red when the base branch changes %s, and green again when that is undone",
  async (_name, files, changes, move) => {
    const { github, repository, open } = await installed(files, { env });
    const pull = await open(changes);
    expect(pull.check.conclusion).toBe("success");
    await sweeps(github, 2);
    repository.commitTo("main", move);
    await until(() => pull.check.conclusion === "failure", "red", 15_000);
    repository.commitTo("main", Object.fromEntries(Object.keys(move).map((path) => [path, files[path] ?? null])));
    await until(() => pull.check.conclusion === "success", "green", 15_000);
    expect(pull.comments).toEqual([]);
  },
);

test("a move that it doesn't rest on reviews nothing again, and one that it does only once", async () => {
  const { github, repository, app, open } = await installed({ "a.yaml": SOUND }, { env });
  const pulls = [await open({ "a.yaml": `${SOUND}# Note\n` }), await open({ "notes.md": "x" })];
  await sweeps(github, 2);
  const before = pulls.map((pull) => reviewsOf(github, pull));
  const added = () => pulls.map((pull, index) => reviewsOf(github, pull) - before[index]);
  repository.commitTo("main", { "README.md": "New", "b.yaml": named(SOUND, "b") });
  await sweeps(github, 3);
  expect(added()).toEqual([0, 0]);
  repository.commitTo("main", version("1.6"));
  await sweeps(github, 4);
  await app.stop();
  await runApp(github, env);
  await sweeps(github, 3);
  expect(added()).toEqual([1, 0]);
});

test.each([
  ["this release", (id) => id],
  ["the first release", (id) => id.replace(/&[tw]=[^&]*/g, "")],
])("a move while the App was down is seen from the check that %s stored", async (_name, stored) => {
  const { github, repository, app, open } = await installed(version("1.5"));
  const pull = await open({ "ray.yaml": GROUP_LABELS });
  await app.stop();
  pull.check.external_id = stored(pull.check.external_id);
  repository.commitTo("main", version("1.4"));
  await runApp(github, env);
  await until(() => pull.check.conclusion !== "success", "another review", 15_000);
  expect((await finishedCheck(pull)).conclusion).toBe("failure");
});
