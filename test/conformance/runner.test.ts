import { fileURLToPath } from "node:url";
import { describe, expect, test } from "@jest/globals";
import { folderWith, runProgram } from "../support/processes.js";
import { BROKEN, SOUND } from "../support/review.js";
import { compareRun } from "./compare.mjs";

describe("one run", () => {
  const fixTo = (text, safe = false) => ({ safe, edits: [{ file: "a", line: 2, endLine: 2, lines: [text] }] });
  /** Reports each line that names a severity, with this fix. A line `unread` lists the file. */
  const checker =
    (fix) =>
    async ({ files }) => ({
      findings: files.a.split("\n").flatMap((text, index) => {
        const [severity, rule = "x"] = text.split(" ");
        return /^(notice|warning|error)$/.test(severity) ? { severity, rule, file: "a", line: index + 1, fix } : [];
      }),
      notChecked: files.a.includes("unread") ? [{ file: "a", reason: "" }] : [],
    });
  const compare = (text, run, fix) => compareRun(checker(fix), { files: { a: text }, at: { a: [[2, 2]] } }, run);

  test.each([
    ["\nerror", { expect: "error" }],
    ["\nerror", { expect: "warning", once: true }],
    ["notice\nnotice", { expect: "notice", once: true }],
    ["\nwarning", { expect: "no-error" }],
    ["warning\nnotice", { expect: "quiet" }],
    ["unread", { expect: "listed" }],
    ["\nwarning", { expect: "listed" }],
  ])("%j agrees with %j", async (text, run) => {
    expect(await compare(text, run)).toEqual({});
  });

  test("a fix that works is counted", async () => {
    expect(await compare("\nerror", { expect: "error", fix: true, safe: false }, fixTo(""))).toEqual({ isFixed: true });
  });

  test.each([
    ["the wrong line", "error\n", { expect: "error" }, undefined, "no error within"],
    ["too low a severity", "\nwarning", { expect: "error" }, undefined, "no error within"],
    ["an error anywhere", "error\n", { expect: "no-error" }, undefined, "false alarm"],
    ["an error outside the range", "error\n", { expect: "quiet" }, undefined, "false alarm"],
    ["a warning in the range", "\nwarning", { expect: "quiet" }, undefined, "false alarm"],
    ["silence", "warning\nnotice", { expect: "listed" }, undefined, "neither reported nor listed"],
    ["a missing fix", "\nerror", { expect: "error", fix: true }, undefined, "no fix is offered"],
    ["a fix that doesn't fix", "\nerror", { expect: "error" }, fixTo("error"), "the fix leaves the finding"],
    ["a fix that breaks", "\nerror", { expect: "error" }, fixTo("error y"), "the fix adds an error"],
    ["a guess marked safe", "\nerror", { expect: "error", safe: false }, fixTo("", true), "a fix is marked safe"],
    ["two comments", "warning\nerror", { expect: "error", once: true }, undefined, "more than one"],
    ["a misspelt expectation", "", { expect: "eror" }, undefined, "unknown `expect`"],
  ])("fails on %s", async (_name, text, run, fix, problem) => {
    expect((await compare(text, run, fix)).problem).toContain(problem);
  });
});

describe("the command", () => {
  const RUNNER = fileURLToPath(new URL("run.mjs", import.meta.url));
  const line = (name, files) => `${JSON.stringify({ name, files, runs: [{ expect: "no-error" }] })}\n`;
  const CASES = {
    "cases/plain.jsonl": line("sound", { "ray.yaml": SOUND }) + line("broken", { "ray.yaml": BROKEN }),
    "cases/built.jsonl": line("overlay", { "ray.yaml": SOUND, "kustomization.yaml": "resources: [ray.yaml]\n" }),
  };
  const run = (args, files, env) =>
    runProgram(process.execPath, [RUNNER, "--cases", "cases", ...args], {
      cwd: folderWith({ ...CASES, ...files }),
      env: { PATH: folderWith({}), ...env },
    });
  const ending = (status, counts) => ({ status, stdout: expect.stringMatching(`conformance: ${counts}\n$`) });

  test("fails on a disagreement, and shows it", async () => {
    const result = await run(["plain"]);
    expect(result).toMatchObject(ending(1, "1 passed, 1 failed, 0 skipped"));
    expect(result.stdout).toMatch(/1 false alarms.*\n {2}broken .*\n {4}false alarm\n.*schema\/unknown-field/);
  });

  test.each([[["--name", "no such case"]], [["no-such-family"]]])("fails when %j selects nothing", async (args) => {
    expect(await run(args)).toMatchObject(ending(1, "0 passed, 0 failed, 0 skipped"));
  });

  test("skips a disputed case, and one that needs a missing tool unless tools are required", async () => {
    const disputes = { "test/conformance-disputes.json": '{"broken": "The evidence."}' };
    const result = await run([], disputes);
    expect(result).toMatchObject(ending(0, "1 passed, 0 failed, 2 skipped"));
    expect(result.stdout).toContain("kustomize is not on PATH");
    expect((await run([], disputes, { REQUIRE_TOOLS: "1" })).status).toBe(1);
  });
});
