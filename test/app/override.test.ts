import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { until } from "../stand-in/hosting.js";
import { BROKEN, failRequests, installed, named, runApp, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";

const FILES = { [SETTINGS]: "overrideLabel: skip-ray" };
const ANOTHER = { "b.yaml": named(BROKEN, "b") };

async function labelled(text = BROKEN) {
  const parts = await installed(FILES);
  const pull = await parts.open({ "a.yaml": text });
  await parts.after(pull.label("skip-ray", "on-call"));
  expect(pull.check.conclusion).toBe("neutral");
  return { ...parts, pull };
}

test("the label goes on covering its errors, and not one that is pushed later, until it is set again", async () => {
  const { pull, after } = await labelled();
  await after(pull.push({ "a.yaml": `# Note\n${BROKEN}` }));
  expect(pull.check.conclusion).toBe("neutral");
  for (const changes of [ANOTHER, { "notes.md": "x" }]) {
    await after(pull.push(changes));
    expect(pull.check).toMatchObject({
      conclusion: "failure",
      output: { summary: expect.stringContaining("not 1 blocking finding that came later") },
    });
  }
  await after(pull.unlabel("skip-ray"));
  await after(pull.label("skip-ray", "on-call"));
  expect(pull.check.conclusion).toBe("neutral");
});

test.each([
  ["the same error", { "a.yaml": `# Note\n${BROKEN}` }, "neutral"],
  ["another", ANOTHER, "failure"],
])("a forced push with %s", async (_name, changes, conclusion) => {
  const { pull, after } = await labelled();
  await after(pull.push(changes, { force: true }));
  expect(pull.check.conclusion).toBe(conclusion);
});

test("a label that was set while all was well covers nothing, also after a re-run and in the merge queue", async () => {
  const { repository, pull, after } = await labelled(SOUND);
  await after(pull.push(ANOTHER));
  await after(repository.rerun(pull.head, "check_run"));
  const queued = await after(pull.enqueue());
  expect([pull.check.conclusion, repository.runsOn(queued).at(-1).conclusion]).toEqual(["failure", "failure"]);
});

test("pushes that the App missed are not covered either", async () => {
  const { github, app, pull } = await labelled();
  await app.stop();
  for (const changes of [ANOTHER, { "notes.md": "x" }]) pull.push(changes, { quietly: true });
  await runApp(github, { SWEEP_SECONDS: "300" });
  expect(await until(() => pull.check?.conclusion, "the check")).toBe("failure");
});

test("a commit that came after the label and was never reviewed covers nothing, though a forced push replaced it", async () => {
  const { pull, after } = await labelled(SOUND);
  pull.push(ANOTHER, { quietly: true });
  await after(pull.push({ ...ANOTHER, "notes.md": "x" }, { force: true }));
  expect(pull.check.conclusion).toBe("failure");
});

test.each([
  ["the settings", /contents|compare/],
  ["the label's time", /events/],
])("a later error is not covered because %s could not be read for a while", async (_name, requests) => {
  const { github, app, repository, pull } = await labelled(SOUND);
  await app.stop();
  await sleep(5);
  pull.push(ANOTHER, { force: true, quietly: true });
  const { settled } = await runApp(github);
  const restore = failRequests(github, requests, failure(500));
  await repository.rerun(pull.head, "check_suite");
  await settled();
  restore();
  await repository.rerun(pull.head, "check_suite");
  await settled();
  expect(pull.check).toMatchObject({ conclusion: "failure", annotations: [{ path: "b.yaml" }] });
});
