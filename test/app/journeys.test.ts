import { describe, expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { suggestionIn } from "../stand-in/repository.js";
import { BROKEN, failRequests, holdRequest, installed, named, SOUND, writesTo } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

const TWICE_BROKEN = BROKEN.replace("memory: 8Gi", "memory: 8GB");
const isFixed = ({ body }) => body.startsWith("**Fixed.**");

test("suggestions that are committed one by one turn the check green, and nothing is posted twice", async () => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": TWICE_BROKEN });
  const [first, second] = pull.comments;
  await after(pull.applySuggestions([first]));
  expect([pull.check.output.title, pull.comments]).toEqual(["1 error", [second]]);
  await after(pull.applySuggestions([second]));
  expect([pull.check.conclusion, pull.comments, pull.reviews.length]).toEqual(["success", [], 1]);
});

test.each([
  ["was resolved", (_pull, comment) => (comment.isResolved = true)],
  ["has replies", (pull, comment) => pull.reply(comment, "Thanks")],
])("a fixed finding that comes back gets a suggestion again, where its thread %s", async (_name, act) => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": BROKEN });
  const [comment] = pull.comments;
  act(pull, comment);
  await after(pull.push({ "ray.yaml": SOUND }));
  await after(pull.push({ "ray.yaml": BROKEN }));
  expect(isFixed(comment)).toBe(true);
  await after(pull.applySuggestions());
  expect([pull.text("ray.yaml"), pull.check.conclusion]).toEqual([SOUND, "success"]);
});

test("a fixed finding's resolved thread doesn't swallow the same fault in another resource", async () => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": BROKEN });
  pull.comments[0].isResolved = true;
  await after(pull.push({ "ray.yaml": SOUND }));
  await after(pull.push({ "ray.yaml": `${SOUND}---\n${named(BROKEN, "other")}` }));
  expect(pull.comments.map(isFixed)).toEqual([true, false]);
});

test("a push that breaks a file's YAML fixes none of its findings", async () => {
  const { open, after } = await installed();
  const pull = await open({ "ray.yaml": TWICE_BROKEN });
  const earlier = [...pull.comments];
  earlier[0].isResolved = true;
  await after(pull.push({ "ray.yaml": `${TWICE_BROKEN}status: [\n` }));
  expect(pull.comments.map(isFixed)).toEqual([false, false, false]);
  await after(pull.push({ "ray.yaml": TWICE_BROKEN }));
  expect(pull.comments).toEqual(earlier);
});

test("a comment that GitHub has not yet moved to the new head keeps its suggestion", async () => {
  const { github, open, after } = await installed();
  const pull = await open({ "ray.yaml": BROKEN });
  const from = github.requests.length;
  await after(pull.push({ "ray.yaml": `# Moved\n${BROKEN}` }, { lagging: true }));
  expect(writesTo(github, from).filter((route) => route.includes("/pulls/"))).toEqual([]);
  pull.moveComments();
  await after(pull.applySuggestions());
  expect(pull.text("ray.yaml")).toBe(`# Moved\n${SOUND}`);
});

test.each([
  ["its threads cannot be read", /graphql/],
  ["an old comment cannot be deleted", /^DELETE/],
])("a new finding gets its comment also where %s", async (_name, pattern) => {
  const { github, open, after } = await installed();
  const pull = await open({ "a.yaml": BROKEN });
  failRequests(github, pattern, failure(500));
  await after(pull.push({ "a.yaml": SOUND, "b.yaml": named(SOUND, "b").replace("memory: 8Gi", "memory: 8GB") }));
  expect(pull.comments.map(({ path }) => path)).toEqual(["a.yaml", "b.yaml"]);
  expect(pull.check.output.summary).toContain("could not be brought up to date");
});

test("a fixed finding's thread is resolved also after a first try fails", async () => {
  const { github, open, after } = await installed({}, { permissions: { contents: "write" } });
  const pull = await open({ "ray.yaml": BROKEN });
  const [comment] = pull.comments;
  pull.reply(comment, "Thanks");
  let calls = 0;
  github.intercept = (route, answer) => (route.includes("graphql") && ++calls === 2 ? failure(502) : answer());
  await after(pull.push({ "ray.yaml": SOUND }));
  expect([isFixed(comment), comment.isResolved]).toEqual([true, true]);
});

test("a pull request that closes during its review gets no comment", async () => {
  const { github, repository, app } = await installed();
  const held = holdRequest(github, /\/files$/);
  const pull = repository.open({ "ray.yaml": BROKEN });
  await held.reached;
  await pull.close();
  held.release();
  await app.settled();
  expect(pull.reviews).toEqual([]);
});

test("an upgrade's comment follows its findings from push to push, and goes with the last", async () => {
  const long = (letter) => named(SOUND, letter.repeat(60));
  const version = (number) => ({ [SETTINGS]: `kuberay:\n  version: ${number}\n` });
  const { open, after } = await installed({ ...version("1.2.2"), "a.yaml": long("a"), "b.yaml": long("b") });
  const pull = await open(version("1.4.2"));
  const places = () =>
    pull.comments.filter(({ path }) => path === SETTINGS).map(({ body }) => body.match(/\w(?=\.yaml:)/g));
  expect(places()).toEqual([["a", "b"]]);
  await after(pull.push({ "a.yaml": null }));
  expect(places()).toEqual([["b"]]);
  await after(pull.push(version("1.5.1")));
  expect(places()).toEqual([["b"]]);
  await after(pull.push({ "b.yaml": null }));
  expect([pull.check.conclusion, pull.comments, pull.reviews.length]).toEqual(["success", [], 1]);
});

describe("a suggestion", () => {
  test("mends a last line that has no line ending", async () => {
    const { open, after } = await installed({ "ray.yaml": SOUND });
    const pull = await open({ "ray.yaml": `${SOUND}  suspend: "true"` });
    await after(pull.applySuggestions());
    expect(pull.text("ray.yaml")).toBe(`${SOUND}  suspend: true`);
  });

  test("mends a file of one line, whose hunk has no line count", async () => {
    const { open, after } = await installed();
    const pod = '{"spec": {"containers": [{"name": "head", "image": "rayproject/ray:2.56.0"}]}}';
    const spec = `{"suspend": "true", "headGroupSpec": {"template": ${pod}}}`;
    const text = `{"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "demo"}, "spec": ${spec}}\n`;
    const pull = await open({ "ray.json": text });
    await after(pull.applySuggestions());
    expect(pull.text("ray.json")).toContain('"suspend": true');
  });

  test("mends a renamed file whose path and base branch need encoding", async () => {
    const [base, path] = ["release/1.0+ü#2%", "a b/ü#1%20?/ray.yaml"];
    const { repository, open, after } = await installed();
    repository.commitTo(base, { "ray.yaml": SOUND });
    const pull = repository.open({ "ray.yaml": null, [path]: BROKEN }, { base, quietly: true });
    repository.commitTo(base, { [SETTINGS]: "overrideLabel: skip" });
    await after(pull.label("skip", "on-call"));
    expect(pull.check.conclusion).toBe("neutral");
    expect(pull.check.output.summary).toContain("/a%20b/%C3%BC%231%2520%3F/ray.yaml#L");
    await after(pull.applySuggestions());
    expect(pull.text(path)).toBe(SOUND);
    expect((await open({ "notes.md": "x" }, { base })).check.conclusion).toBe("success");
  });

  test("that spans deleted lines says that GitHub cannot commit it", async () => {
    const withEnv = (value) => manifest("headContainer", `env:\n  A: a\n  B: ${value}`);
    const { open } = await installed({ "ray.yaml": withEnv("b").replace("env:", "envs:") });
    const pull = await open({ "ray.yaml": withEnv("c") });
    const [comment] = pull.comments;
    expect([pull.spansDeletion(comment), comment.body]).toEqual([true, expect.stringContaining("by hand")]);
  });

  test("is left out where it would garble bytes that are not UTF-8", async () => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": Buffer.from(BROKEN.replace('replicas: "2"', "$& # café"), "latin1") });
    expect(pull.comments.map(({ body }) => suggestionIn(body))).toEqual([undefined]);
  });
});

test.each([
  ["the base", {}, { "ray.yaml": BROKEN }, "1 error"],
  ["the head", { "ray.yaml": BROKEN }, { "ray.yaml": null }, "1 RayCluster deleted"],
])("a pull request is reviewed where %s has no files", async (_name, files, changes, title) => {
  const { open } = await installed({ "README.md": null, ...files });
  expect((await open(changes)).check.output.title).toBe(title);
});
