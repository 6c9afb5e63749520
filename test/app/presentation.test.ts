import { describe, expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { BROKEN, failRequests, installed, named, SOUND, writesTo } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const gpus = (count, ...more) =>
  manifest("workerContainer", `resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: ${count}}}`, ...more);
const on = (model) => gpus(1, "workerPod", `nodeSelector: {cloud.google.com/gke-accelerator: ${model}}`);
const twelve = (prefix) =>
  Object.fromEntries(Array.from({ length: 12 }, (_, i) => [`${i}.yaml`, named(gpus(1), `${prefix}${i}`)]));
const UNBOUNDED = gpus(
  1,
  "cluster",
  "enableInTreeAutoscaling: true",
  "worker",
  "minReplicas: 0\nmaxReplicas: (left out)",
);

async function reviewed(before, changes) {
  const { open } = await installed(before);
  const pull = await open(changes);
  return { ...pull.check.output, pull };
}

describe("the title has the largest effect", () => {
  test.each([
    [
      { "a.yaml": gpus(2) },
      { "a.yaml": gpus(2, "worker", "replicas: 200\nmaxReplicas: 200") },
      "No findings in 1 resource; GPUs 4 → 400",
    ],
    [twelve("old"), twelve("new"), "No findings in 12 resources; 12 RayClusters replaced"],
    [{ "a.yaml": gpus(2) }, { "a.yaml": null }, "1 RayCluster deleted, GPUs 4 → 0"],
    [
      { "a.yaml": on("nvidia-l4") },
      { "a.yaml": on("nvidia-h100-80gb") },
      "No findings in 1 resource; GPU type L4 → H100",
    ],
    [{ "a.yaml": gpus(1) }, { "a.yaml": UNBOUNDED }, "No findings in 1 resource; GPUs 2 → 0–unlimited"],
    [{}, { "a.yaml": SOUND }, "No findings in 1 resource; CPUs 0 → 6"],
    [{ "a.yaml": SOUND }, { "a.yaml": `# a remark\n${SOUND}` }, "No findings in 1 resource"],
  ])("%#", async (before, changes, expected) => {
    const { title, summary } = await reviewed(before, changes);
    expect(title).toBe(expected);
    expect(summary).not.toContain("reaches no Ray resource");
  });
});

test("the table has a change of GPU type in its row, and totals that say what they leave out", async () => {
  const { summary } = await reviewed(
    { "a.yaml": on("nvidia-l4"), "b.yaml": named(gpus(1), "b") },
    {
      "a.yaml": on("nvidia-tesla-a100"),
      "b.yaml": named(gpus(4), "b"),
      "c.yaml": named(gpus(2), "c"),
      "d.yaml": named(gpus('"${GPUS}"'), "d"),
    },
  );
  expect(summary).toMatch(/`a.yaml` .*\| GPU type L4 → A100 \|/);
  expect(summary).toContain(
    "| **Total** |  | 4 resources | **CPUs 0 → 12, memory 0 → 48 GiB, GPUs 2 → 12 (and 1 of unknown size)** |",
  );
});

describe("a red check says how to get past a wrong error", () => {
  const IGNORE = "`# ray-review-ignore schema/wrong-type: REASON`";
  test.each([
    ["overrideLabel: skip-it", [IGNORE, "add the label `skip-it`"], ["sets no"]],
    ["{}", [IGNORE, "sets no `overrideLabel`"], ["add the label"]],
    [
      'overrideLabel: skip-it\noverrides: [{files: ["*.yaml"], inlineIgnores: false}]',
      ["`skip-it`"],
      ["ray-review-ignore"],
    ],
  ])("under %s", async (settings, said, unsaid) => {
    const { summary } = await reviewed({ [SETTINGS]: settings }, { "ray.yaml": BROKEN });
    expect([...said, ...unsaid].filter((part) => summary.includes(part))).toEqual(said);
  });

  test("and a green one doesn't", async () => {
    expect((await reviewed({}, { "ray.yaml": SOUND })).summary).not.toMatch(/ray-review-ignore|overrideLabel/);
  });
});

test("a comment explains its rule with the upstream source, and names no command", async () => {
  const [{ body }] = (await reviewed({}, { "ray.yaml": BROKEN })).pull.comments;
  expect(body).toMatch(
    /<details><summary>About <code>schema\/wrong-type<\/code><\/summary>\n\n.{40,}\n\nUpstream: \[.*\]\(https:\/\/github.com\/.*\/blob\//,
  );
  expect(body).not.toContain("ray-review explain");
});

test("a policy's message stays text, and its comment says where the policy is", async () => {
  const settings = "policies: [{id: own, require: 'false', message: 'Ask @acme/ml <b>now</b> 👩\u200d🔬.'}]";
  const [{ body }] = (await reviewed({ [SETTINGS]: settings }, { "ray.yaml": SOUND })).pull.comments;
  expect(body).toMatch(/Ask @&#8203;acme\/ml &lt;b&gt;.*👩\u200d🔬[^]*one of the `policies`/);
});

test("the review's opening counts nothing, and one that did stops once a finding is fixed", async () => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": BROKEN });
  const [{ body }] = pull.reviews;
  expect(body).not.toMatch(/\d|error/);
  pull.reviews[0].body = "ray-review found 1 error that this change introduces.";
  await after(pull.push({ "ray.yaml": SOUND }));
  expect(pull.reviews.map((review) => review.body)).toEqual([body]);
});

describe("summaryComment", () => {
  const ON = { [SETTINGS]: "summaryComment: true", "ray.yaml": gpus(1) };
  const bodies = (pull) => pull.conversation.map(({ body }) => body);

  test("keeps one comment up to date, and writes only when the table changes", async () => {
    const { github, open, after } = await installed(ON);
    const pull = await open({ "ray.yaml": gpus(2) });
    const [{ id }] = pull.conversation;
    expect(bodies(pull)).toEqual([expect.stringMatching(/^### What merging will do[^]*GPUs 2 → 4/)]);
    await after(pull.push({ "ray.yaml": gpus(4) }));
    expect(pull.conversation).toMatchObject([{ id, body: expect.stringContaining("GPUs 2 → 8") }]);
    const from = github.requests.length;
    await after(pull.push({ "README.md": "More\n" }));
    expect(writesTo(github, from).filter((route) => route.includes("issues"))).toEqual([]);
    await after(pull.push({ "ray.yaml": gpus(1) }));
    expect(pull.conversation).toMatchObject([{ id, body: expect.stringContaining("changes no Ray resource") }]);
  });

  test.each([
    ["by default", {}],
    ["on a change without an effect", ON],
  ])("says nothing %s", async (_name, files) => {
    expect((await reviewed(files, { "ray.yaml": `# a remark\n${gpus(1)}` })).pull.conversation).toEqual([]);
  });

  test("leaves a person's copy alone, and removes its own once it is switched off", async () => {
    const { repository, open, after } = await installed(ON);
    const pull = await open({ "ray.yaml": gpus(2) });
    const copy = pull.say(pull.conversation[0].body, { login: "author", type: "User" });
    repository.branches.set("main", repository.git.commit(repository.branches.get("main"), { [SETTINGS]: "{}" }));
    await after(pull.push({ "ray.yaml": gpus(4) }));
    expect(pull.conversation).toEqual([copy]);
  });

  test("is posted once when GitHub's answer is lost", async () => {
    const { github, open } = await installed(ON);
    failRequests(github, /^POST .*issues/, failure(502), { times: 1, isLate: true });
    expect((await open({ "ray.yaml": gpus(2) })).conversation).toHaveLength(1);
  });
});
