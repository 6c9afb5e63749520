import { describe, expect, test } from "@jest/globals";
import { suggestionIn } from "../stand-in/repository.js";
import { BROKEN, installed, lineWith, named, SOUND, writesTo } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const QUEUE_LABEL = "metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: gpus\n";

describe("a broken manifest", () => {
  test("fails the check, gets a suggestion on its line, and passes once that is committed", async () => {
    const { open, after } = await installed();
    const pull = await open({ "ray.yaml": BROKEN });
    expect(pull.check).toMatchObject({ name: "ray-review", conclusion: "failure", output: { title: "1 error" } });
    expect(pull.reviews).toMatchObject([{ event: "COMMENT" }]);
    const replicas = lineWith(BROKEN, 'replicas: "2"');
    expect(pull.check.annotations).toMatchObject([
      { path: "ray.yaml", start_line: replicas, annotation_level: "failure" },
    ]);
    expect(pull.comments).toMatchObject([{ path: "ray.yaml", line: replicas }]);
    expect(suggestionIn(pull.comments[0].body)).toEqual(["      replicas: 2"]);

    await after(pull.applySuggestions());
    expect(pull.text("ray.yaml")).toBe(SOUND);
    expect(pull.check.conclusion).toBe("success");
    expect(pull.comments).toEqual([]);
  });

  test("gets one suggestion for two fixes on one line", async () => {
    const { open, after } = await installed();
    const pull = await open({
      "ray.yaml": manifest("headContainer", "env: [{name: A, value: 1}, {name: B, value: 2}]"),
    });
    expect(pull.comments).toHaveLength(1);
    await after(pull.applySuggestions());
    expect(pull.text("ray.yaml")).toContain('env: [{name: A, value: "1"}, {name: B, value: "2"}]');
    expect(pull.check.conclusion).toBe("success");
  });

  test("with CRLF gets a suggestion without a carriage return", async () => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": BROKEN.replaceAll("\n", "\r\n") });
    expect(suggestionIn(pull.comments[0].body)).toEqual(["      replicas: 2"]);
  });

  test.each([
    ["a fork", { isFork: true }],
    ["a draft", { draft: true }],
  ])("is reviewed in %s", async (_name, fields) => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": BROKEN }, fields);
    expect([pull.check.conclusion, pull.comments.length]).toEqual(["failure", 1]);
  });
});

describe("what blocks", () => {
  test("a clean pull request gets a passing check and no comment", async () => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": SOUND });
    expect(pull.check).toMatchObject({
      conclusion: "success",
      output: { title: "No findings in 1 resource; CPUs 0 → 6" },
    });
    expect(pull.check.output.summary).toContain("KubeRay 1.8, assumed");
    expect([pull.comments, pull.reviews]).toEqual([[], []]);
  });

  test("a pull request without Ray gets a passing check", async () => {
    const { open } = await installed({ "ray.yaml": BROKEN });
    const pull = await open({ "README.md": "New\n", "ci.yaml": "a: [\n" });
    expect(pull.check).toMatchObject({ conclusion: "success", output: { title: "No Ray resources to check" } });
  });

  test("an older finding is only counted, also after its file is renamed", async () => {
    const { open } = await installed({ "old/ray.yaml": BROKEN });
    const pull = await open({ "old/ray.yaml": null, "new/ray.yaml": `# Moved\n${BROKEN}` });
    expect(pull.check).toMatchObject({ conclusion: "success", annotations: [] });
    expect(pull.check.output.summary).toContain("1 older finding");
    expect(pull.comments).toEqual([]);
  });

  test("the base is the merge base, not the branch's tip", async () => {
    const { repository, after } = await installed({ "ray.yaml": BROKEN });
    const pull = repository.open({ "ray.yaml": `${BROKEN}# Edited\n` }, { quietly: true });
    repository.commitTo("main", { "ray.yaml": SOUND });
    await after(pull.announce("opened"));
    expect(pull.check.conclusion).toBe("success");
  });

  test("a deleted resource passes, and is listed", async () => {
    const { open } = await installed({ "ray.yaml": BROKEN });
    const pull = await open({ "ray.yaml": null });
    expect(pull.check.conclusion).toBe("success");
    expect(pull.check.output.summary).toContain("| RayCluster `demo` | `ray.yaml` | deleted |");
  });

  test.each([
    ["failOn: never", "success", 1],
    ["comments: none", "failure", 0],
    ['ignore: ["*.yaml"]', "success", 0],
  ])("with %s the check ends in %s, with %d comments", async (settings, conclusion, comments) => {
    const { open } = await installed({ [SETTINGS]: settings });
    const pull = await open({ "ray.yaml": BROKEN });
    expect([pull.check.conclusion, pull.comments.length]).toEqual([conclusion, comments]);
  });

  test("keys that a repository leaves out come from its owner's", async () => {
    const { github, open } = await installed({ [SETTINGS]: "failOn: error" });
    github.repository("acme/.github", { [SETTINGS]: "failOn: never\ncomments: none\n" });
    const pull = await open({ "ray.yaml": BROKEN });
    expect([pull.check.conclusion, pull.comments.length]).toEqual(["failure", 0]);
  });
});

describe("a finding outside the diff", () => {
  test("is annotated on its own line, and commented on the line that caused it", async () => {
    const before = manifest("cluster", "enableInTreeAutoscaling: true");
    const queued = before.replace("metadata:\n", QUEUE_LABEL);
    const { open } = await installed({ "ray.yaml": before, [SETTINGS]: "rules: {kueue/queue-changed: off}" });
    const pull = await open({ "ray.yaml": queued });
    const own = lineWith(queued, "enableInTreeAutoscaling");
    expect(pull.check.annotations).toMatchObject([{ start_line: own, title: "kueue/autoscaling" }]);
    expect(pull.comments).toMatchObject([{ line: lineWith(queued, "queue-name") }]);
    expect(pull.comments[0].body).toContain(`ray.yaml:${own}`);
    expect(suggestionIn(pull.comments[0].body)).toBeUndefined();
  });

  test("goes into the review's body where GitHub gives no patch, and is struck out once fixed", async () => {
    const padding = `# ${"x".repeat(98)}\n`.repeat(6000);
    const { open, after } = await installed();
    const pull = await open({ "ray.yaml": BROKEN + padding });
    expect(pull.comments).toEqual([]);
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining("On lines where GitHub allows no comment") }]);
    await after(pull.push({ "ray.yaml": `# Moved\n${BROKEN}${padding}` }));
    expect(pull.reviews).toHaveLength(1);
    await after(pull.push({ "ray.yaml": SOUND + padding }));
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining("- Fixed: ~~") }]);
  });

  test("one anchor that GitHub refuses loses nothing", async () => {
    const { open } = await installed();
    const files = { "a.yaml": named(BROKEN, "a"), "b.yaml": named(BROKEN, "b") };
    const pull = await open(files, { refusesAnchor: ({ path }) => path === "a.yaml" });
    expect(pull.comments).toMatchObject([{ path: "b.yaml" }]);
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining("a.yaml:") }]);
  });
});

describe("a later push", () => {
  async function reviewed(options) {
    const all = await installed({}, options);
    const pull = await all.open({ "ray.yaml": BROKEN });
    return { ...all, pull, comment: pull.comments[0] };
  }

  test.each([
    ["lines move", { "ray.yaml": `# One\n# Two\n${BROKEN}` }, {}],
    ["the file moves", { "ray.yaml": null, "moved/ray.yaml": BROKEN }, {}],
    ["the resource is renamed", { "ray.yaml": named(BROKEN, "other") }, {}],
    ["it is forced", { "ray.yaml": `${BROKEN}# Again\n` }, { force: true }],
  ])("posts nothing twice when %s", async (_name, changes, options) => {
    const { pull, after, comment } = await reviewed();
    await after(pull.push(changes, options));
    expect(pull.check.conclusion).toBe("failure");
    expect(pull.comments.map(({ id }) => id)).toEqual([comment.id]);
    expect(pull.reviews).toHaveLength(1);
  });

  test("comments only on what is new", async () => {
    const { pull, after } = await reviewed();
    await after(pull.push({ "second.yaml": named(BROKEN, "second") }));
    expect(pull.comments.map(({ path }) => path)).toEqual(["ray.yaml", "second.yaml"]);
    expect(pull.check.annotations).toHaveLength(2);
  });

  test("marks a fixed finding's comment where it has replies, and leaves its thread open", async () => {
    const { pull, after, comment } = await reviewed();
    pull.reply(comment, "Thanks");
    await after(pull.push({ "ray.yaml": SOUND }));
    expect(comment.body).toMatch(/^\*\*Fixed\.\*\*/);
    expect([suggestionIn(comment.body), comment.isResolved, pull.comments.length]).toEqual([undefined, undefined, 2]);
  });

  test("resolves that thread where the installation may write contents, and comments anew if the fault returns", async () => {
    const { pull, after, comment } = await reviewed({ permissions: { contents: "write" } });
    pull.reply(comment, "Thanks");
    await after(pull.push({ "ray.yaml": SOUND }));
    expect(comment.isResolved).toBe(true);
    await after(pull.push({ "ray.yaml": BROKEN }));
    expect(pull.comments.filter(({ body }) => suggestionIn(body))).toHaveLength(1);
  });

  test("keeps quiet in a thread that a person resolved, and marks it once fixed", async () => {
    const { github, pull, after, comment } = await reviewed();
    comment.isResolved = true;
    const from = github.requests.length;
    await after(pull.push({ "ray.yaml": BROKEN.replace('replicas: "2"', 'replicas: "3"') }));
    expect(writesTo(github, from).filter((route) => route.includes("/pulls/"))).toEqual([]);
    expect(pull.check.conclusion).toBe("failure");
    await after(pull.push({ "ray.yaml": SOUND }));
    expect(pull.comments).toMatchObject([{ id: comment.id, body: expect.stringMatching(/^\*\*Fixed/) }]);
  });

  test("deletes the comment where it takes every Ray file out of the pull request", async () => {
    const { pull, after } = await reviewed();
    await after(pull.push({ "README.md": "Only this\n" }, { force: true }));
    expect([pull.check.conclusion, pull.comments]).toEqual(["success", []]);
  });
});

test("an outdated comment says where its finding is now", async () => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": BROKEN });
  await after(pull.push({ "ray.yaml": null, "moved.yaml": BROKEN }));
  expect(pull.comments.map(({ body }) => body)).toEqual([
    expect.stringContaining(`at \`moved.yaml:${lineWith(BROKEN, 'replicas: "2"')}\`:`),
  ]);
});
