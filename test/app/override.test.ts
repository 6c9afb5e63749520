import { expect, test } from "@jest/globals";
import { until } from "../stand-in/hosting.js";
import { BROKEN, installed, named, runApp, SOUND } from "../support/app.js";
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
