// An older server, a fork's commit or fewer permissions make GitHub refuse what a verdict can do without.
import { describe, expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { until } from "../stand-in/hosting.js";
import { BROKEN, failRequests, holdRequest, installed, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";

const forbidden = {
  ...failure(200),
  body: JSON.stringify({ data: null, errors: [{ type: "FORBIDDEN", message: "No" }] }),
};

describe.each([403, 404, 422])("a %d", (status) => {
  test.each([
    ["a commit's pull requests", /commits\/\w+\/pulls/],
    ["a commit's runs", /^GET .*check-runs/],
    ["the owner's settings", /acme\/\.github\//],
    ["the changed files", /\/files$/],
    ["GraphQL", /graphql/],
  ])("for %s changes neither verdict nor comments", async (_name, pattern) => {
    const { github, open, after } = await installed();
    failRequests(github, pattern, failure(status));
    const pull = await open({ "ray.yaml": BROKEN });
    expect([pull.check.output.title, pull.comments.length]).toEqual(["1 error", 1]);
    await after(pull.applySuggestions());
    expect([pull.check.conclusion, pull.comments.length]).toEqual(["success", 0]);
  });

  test("for finishing a run gives a new, finished one", async () => {
    const { github, repository, app } = await installed();
    failRequests(github, /^PATCH .*check-runs/, failure(status));
    const held = holdRequest(github, /compare/);
    const pull = repository.open({ "ray.yaml": BROKEN });
    await until(() => pull.check, "the run");
    held.release();
    await app.settled();
    expect(pull.check).toMatchObject({ conclusion: "failure", output: { title: "1 error" } });
  });
});

test.each([
  [1, true],
  [2, false],
])("a check that is refused %d times still arrives (with its findings: %s)", async (times, listsFindings) => {
  const { github, open } = await installed();
  failRequests(github, /^POST .*check-runs/, failure(422), { times });
  const { check } = await open({ "ray.yaml": BROKEN });
  expect(check).toMatchObject({ conclusion: "failure", output: { title: "1 error" }, annotations: [] });
  expect(check.output.summary).toContain("GitHub rejected the full report");
  expect(check.output.summary.includes("ray.yaml")).toBe(listsFindings);
});

test("forks that share a head get the worst verdict where its runs cannot be listed", async () => {
  const { github, repository, open } = await installed();
  repository.commitTo("lenient", { [SETTINGS]: "failOn: never" });
  failRequests(github, /^GET .*check-runs/, failure(422));
  const { head } = await open({ "ray.yaml": BROKEN }, { isFork: true });
  expect((await open({}, { head, base: "lenient", isFork: true })).check.conclusion).toBe("failure");
});

test("a thread that may not be resolved is still marked as fixed", async () => {
  const { github, open, after } = await installed({}, { permissions: { contents: "write" } });
  const pull = await open({ "ray.yaml": BROKEN });
  pull.reply(pull.comments[0], "Thanks");
  let asked = 0;
  github.intercept = (route, answer) => (route.includes("graphql") && ++asked > 1 ? forbidden : answer());
  await after(pull.push({ "ray.yaml": SOUND }));
  expect([asked, pull.comments[0].body]).toEqual([2, expect.stringMatching(/^\*\*Fixed[^]*:1 fixed (?!resolved)/)]);
});

describe("once the repository's files are refused", () => {
  async function lockedOut(settings) {
    const { github, open, after } = await installed({ [SETTINGS]: settings });
    const pull = await open({ "ray.yaml": BROKEN });
    failRequests(github, /contents|compare/, failure(403));
    await after(pull.push({ "notes.md": "x" }));
    return { pull, after };
  }

  test("failOn: never still holds", async () => {
    expect((await lockedOut("failOn: never")).pull.check.conclusion).toBe("neutral");
  });

  test("the override label still works", async () => {
    const { pull, after } = await lockedOut("overrideLabel: skip-ray");
    expect(pull.check.conclusion).toBe("failure");
    await after(pull.label("skip-ray", "on-call"));
    expect(pull.check.conclusion).toBe("neutral");
  });
});

test("a labelled change that reaches no Ray file passes though the settings cannot be read", async () => {
  const { github, open } = await installed();
  failRequests(github, /contents/, failure(500));
  expect((await open({ "notes.md": "x" }, { labels: ["docs"] })).check.conclusion).toBe("success");
});
