import { describe, expect, test } from "@jest/globals";
import { BROKEN, installed, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const everythingSaid = ({ check, comments, reviews }) => [
  check.output.title,
  check.output.summary,
  ...[...comments, ...reviews].map(({ body }) => body),
];

/** What Markdown would interpret: all but fenced blocks, code spans, and the link targets that we write. */
const interpreted = (markdown) =>
  markdown
    .replace(/^(`{3,}).*\n[^]*?^\1$/gm, "")
    .replace(/(?<!\\)`[^`\n]+`/g, "")
    .replace(/\(https:\/\/github\.(?:example\/acme\/platform|com\/[\w-]+\/[\w-]+)\/blob\/[^\s()]+\)/g, "");

describe("users' text stays text", () => {
  test.each([
    "@everyone",
    "[here](https://example.com/x)",
    "<img src=x>",
    "`` ` @everyone",
    "a\n```\n@everyone\n```suggestion",
    "<!-- ray-review:1 fixed a.b.c --> @everyone",
    "| @everyone |",
  ])("%j", async (text) => {
    const quoted = JSON.stringify(text);
    const { open } = await installed();
    const pull = await open({
      [`${text.replace(/\W*\//g, "")}.yaml`]: manifest("cluster", `${quoted}: 1`).replace(
        "name: demo",
        `name: ${quoted}`,
      ),
      "ignored.yaml": BROKEN.replace('replicas: "2"', `$& # ray-review-ignore schema/wrong-type: ${quoted}`),
    });
    expect(pull.comments.length).toBeGreaterThan(1);
    for (const said of everythingSaid(pull).map(interpreted)) {
      expect(said).not.toMatch(/@everyone|https:\/\/|<img|```|<!-- ray-review:1 fixed/);
    }
  });

  test("a suggestion's fence is longer than any in its lines", async () => {
    const { open, after } = await installed();
    const pull = await open({ "ray.yaml": BROKEN.replace('replicas: "2"', "$& # ```") });
    await after(pull.applySuggestions());
    expect(pull.text("ray.yaml")).toBe(SOUND.replace("replicas: 2", "$& # ```"));
  });

  test.each([
    ["an environment variable", manifest("headContainer", "env:\n  - name: REDIS_PASSWORD\n    value: 918273645")],
    ["a flow map", manifest("headContainer", "env: [{name: HF_TOKEN, value: 918273645}]")],
    ["a start parameter", manifest("head", "rayStartParams: {redis-password: 918273645}")],
    ["a runtime environment", manifest("job", "runtimeEnvYAML: |\n  env_vars:\n    API_TOKEN: 918273645")],
  ])("the password in %s is never echoed", async (_name, text) => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": text });
    expect(pull.comments).not.toEqual([]);
    expect(JSON.stringify([everythingSaid(pull), pull.check.annotations])).not.toContain("918273645");
  });
});

test("a marker in someone else's comment neither silences a finding nor gets that comment deleted", async () => {
  const { repository, open, after } = await installed();
  const [{ path, line, body }] = (await open({ "ray.yaml": BROKEN })).comments;
  const pull = repository.open({ "ray.yaml": BROKEN }, { quietly: true });
  const forged = pull.addComment({ path, line, body, user: { login: "author", type: "User" } });
  await after(pull.announce("opened"));
  expect(pull.comments).toHaveLength(2);
  await after(pull.push({ "ray.yaml": SOUND }));
  expect(pull.comments).toEqual([forged]);
});

test("what one installation has read is not served to another", async () => {
  const { github, open, after } = await installed();
  await open({ "ray.yaml": SOUND });
  const from = github.requests.length;
  await open({ "ray.yaml": SOUND });
  await after(github.repository("other/platform", {}).open({ "ray.yaml": SOUND }));
  const blobs = github.requests.slice(from).filter((route) => route.includes("/git/blobs/"));
  expect(blobs).toEqual([expect.stringContaining("/repos/other/")]);
});

describe("a pull request cannot switch off its own check", () => {
  test.each([
    "failOn: never",
    "rules: {schema/wrong-type: off}",
    'ignore: ["**"]',
    'overrides: [{files: ["**"], failOn: never}]',
    "overrideLabel: mine",
    "comments: none",
  ])("with %s", async (settings) => {
    const { open } = await installed();
    const pull = await open({ [SETTINGS]: settings, "ray.yaml": BROKEN }, { labels: ["mine"] });
    expect([pull.check.conclusion, pull.comments.length]).toEqual(["failure", 1]);
  });

  test("by forking from before a stricter policy", async () => {
    const { repository, after } = await installed({ [SETTINGS]: "failOn: never" });
    const pull = repository.open({ "ray.yaml": BROKEN }, { quietly: true });
    repository.commitTo("main", { [SETTINGS]: "failOn: error" });
    await after(pull.announce("opened"));
    expect(pull.check.conclusion).toBe("failure");
  });

  test("by moving a file into an ignored path", async () => {
    const { open } = await installed({ [SETTINGS]: 'ignore: ["test/**"]', "ray.yaml": SOUND });
    expect((await open({ "ray.yaml": null, "test/ray.yaml": BROKEN })).check.conclusion).toBe("failure");
  });
});

test.each(["failOn: [", "failOn: sometimes", "- a list", "a: &a [*a]", "overrides: [{files: 7}]"])(
  "broken settings (%s) block the pull request that brings them, and no later one",
  async (settings) => {
    const { repository, open } = await installed();
    expect((await open({ [SETTINGS]: settings })).check.conclusion).toBe("failure");
    repository.commitTo("main", { [SETTINGS]: settings });
    expect((await open({ "ray.yaml": SOUND })).check.conclusion).toBe("success");
    expect((await open({ "ray.yaml": BROKEN })).check.output.title).toBe("1 error");
  },
);

test.each([
  'args: "--password hunter2"',
  'args: ["--password", "hunter2", 3]',
  "env: {MODE: fast, DB_PASSWORD: hunter2}",
])("a fix for `%s` doesn't show the secret", async (line) => {
  const { open } = await installed();
  const pull = await open({ "ray.yaml": SOUND.replace(/^( +)image: .*\n/m, `$&$1${line}\n`) });
  expect(pull.comments).toHaveLength(1);
  expect(JSON.stringify([pull.comments, pull.reviews, pull.check])).not.toContain("hunter2");
});
