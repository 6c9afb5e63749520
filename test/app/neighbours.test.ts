import { expect, test } from "@jest/globals";
import { argo } from "../sources/gitops.js";
import { installed, lineWith, named } from "../support/app.js";
import {
  clusterQueue,
  gpus,
  inMl,
  joined,
  localQueue,
  object,
  queuedTo,
  SERVED,
  withCode,
} from "../support/neighbours.js";

const queues = (count) =>
  joined(localQueue("research"), clusterQueue("shared", { general: { "nvidia.com/gpu": count } }));
const cluster = (name, count, queue = "research") =>
  named(inMl("RayCluster", ...gpus(count), ...queuedTo(queue)), name);
const configMaps = Array.from({ length: 300 }, (_, index) => [
  `ml/other/${index}.yaml`,
  object("ConfigMap", `other-${index}`),
]);

const FILES = {
  "apps/ml.yaml": argo("source: {path: ml, directory: {recurse: true}}\ndestination: {name: a}"),
  "ml/queues.yaml": queues(16),
  "ml/train.yaml": cluster("train", 8),
  "ml/tune.yaml": cluster("tune", 6),
  "ml/small.yaml": cluster("small", 1),
  ...Object.fromEntries(configMaps),
  ...withCode(SERVED, "deployments:\n  - name: Ranker"),
};

const placesOf = ({ comments }) => comments.map(({ path, line }) => `${path}:${line}`);

test("a misspelt queue gets a suggestion, after which nothing is left", async () => {
  const { open, app } = await installed(FILES);
  const pull = await open({ "ml/new.yaml": cluster("new", 1, "reserch") });
  expect(pull.comments.map(({ body }) => body)).toEqual([
    expect.stringMatching(/suggestion\n +kueue.x-k8s.io\/queue-name: research/),
  ]);
  await pull.applySuggestions();
  await app.settled();
  expect([pull.check.conclusion, pull.comments]).toEqual(["success", []]);
});

test("lowering a quota fails the check, with one comment on that line which names the resources", async () => {
  const { open } = await installed(FILES);
  const pull = await open({ "ml/queues.yaml": queues(11) });
  expect(pull.check.conclusion).toBe("failure");
  expect(placesOf(pull)).toEqual([`ml/queues.yaml:${lineWith(queues(11), "nominalQuota: 11")}`]);
  expect(pull.comments[0].body).toMatch(/`train` needs 16 GPUs[^]*`tune` needs 12 GPUs/);
  expect(pull.comments[0].body).not.toContain("small");
});

test("renaming a Python class gets a comment on the class", async () => {
  const { open } = await installed(FILES);
  const pull = await open({ "app.py": SERVED.replaceAll("Ranker", "Scorer") });
  expect(placesOf(pull)).toEqual([`app.py:${lineWith(SERVED, "class")}`]);
  expect(pull.comments[0].body).toContain("RayService `demo` configures the deployment `Ranker`");
});

test("renaming a service gets a comment on its name about the Ingress", async () => {
  const ingress = object("Ingress", "web", { spec: { defaultBackend: { service: { name: "demo-serve-svc" } } } });
  const { open } = await installed({ ...FILES, "deploy/ingress.yaml": ingress });
  const pull = await open({ "deploy/ray.yaml": named(FILES["deploy/ray.yaml"], "search") });
  expect(placesOf(pull)).toEqual(["deploy/ray.yaml:4"]);
  expect(pull.comments[0].body).toContain("`search-serve-svc`");
});

test("looking other objects and code up costs few requests", async () => {
  const { open, github } = await installed(FILES);
  const requestsFor = async (changes) => {
    const before = github.requests.length;
    await open(changes);
    return github.requests.length - before;
  };
  const edits = (note) =>
    Object.fromEntries(
      ["ml/train.yaml", "ml/tune.yaml", "deploy/ray.yaml"].map((path) => [path, `# ${note}\n${FILES[path]}`]),
    );
  await requestsFor(edits("cold"));
  expect(await requestsFor({ ...edits("warm"), "ml/queues.yaml": queues(11) })).toBeLessThanOrEqual(22);
  expect(await requestsFor({ "app.py": SERVED.replace("pass", "version = 2") })).toBeLessThanOrEqual(6);
});
