import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "@jest/globals";
import { MachineFault } from "../../../src/data/machine-fault.js";
import { CAPS, runTool } from "../../../src/sources/sandbox/run.js";
import { manifest } from "../../support/manifests.js";
import { CHART } from "../helm/chart.js";
import { BASE, mergePatch, overlay, PROD } from "../kustomize/overlay.js";
import { expectFindings } from "./cases.js";

const { PATH } = process.env;
let tools;

beforeEach(() => {
  tools = mkdtempSync(join(tmpdir(), "tools-"));
  process.env.PATH = tools;
});
afterEach(() => {
  process.env.PATH = PATH;
  delete process.env.PRIVATE_KEY;
  rmSync(tools, { recursive: true });
});

/** Runs a script in helm's place. */
function runScript(script, { files = {}, args = [], caps = {} } = {}) {
  writeFileSync(join(tools, "helm"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return runTool("helm", args, new Map(Object.entries(files)), { ...CAPS, ...caps });
}

describe("a tool", () => {
  test("gets nothing of the environment", async () => {
    process.env.PRIVATE_KEY = "not a real key";
    const { stdout } = await runScript("/usr/bin/env");
    const names = stdout.match(/^\w+/gm).filter((name) => !["PWD", "OLDPWD", "SHLVL", "_"].includes(name));
    expect(names.sort()).toEqual(["GOGC", "GOMAXPROCS", "GOMEMLIMIT", "HELM_NO_PLUGINS", "HOME", "PATH"]);
    expect(stdout).toMatch(/^PATH=.*ray-review-\w+\/nowhere$/m);
  });

  test("runs in a fresh folder with only the given files, which is then removed", async () => {
    const { stdout } = await runScript("pwd; /usr/bin/find . ! -type d", { files: { "a/b.yaml": "" } });
    const [folder, ...files] = stdout.trim().split("\n");
    expect(files).toEqual(["./a/b.yaml"]);
    expect(existsSync(folder)).toBe(false);
  });

  test("gets its arguments as they are", async () => {
    expect(await runScript('echo "$1"', { args: ["$(echo a); b"] })).toEqual({
      type: "done",
      stdout: "$(echo a); b\n",
    });
  });

  test("has its memory capped", async () => {
    expect((await runScript("ulimit -d")).stdout).toBe("1048576\n");
  });

  test("is stopped, with its children, at the limit of its time", async () => {
    const start = performance.now();
    const outcome = await runScript("/bin/sleep 50 & wait", { caps: { seconds: 1 } });
    expect(outcome).toEqual({ type: "stopped", reason: "`helm` went over the limit of 1 s" });
    expect(performance.now() - start).toBeLessThan(20_000);
  });

  test("is stopped at the limit of its output", async () => {
    const outcome = await runScript("exec /usr/bin/yes", { caps: { outputBytes: 2 ** 20 } });
    expect(outcome).toEqual({ type: "stopped", reason: "`helm` went over the limit of 1 MiB of output" });
  });

  test("that crashes is not taken to reject its input", async () => {
    expect(await runScript("exit 2")).toEqual({ type: "stopped", reason: "`helm` ended with status 2" });
  });

  test.each([
    ["is killed", "kill -9 $$"],
    ["is told to stop", "kill $$"],
    ["loses its supervisor", "kill -9 $PPID"],
    ["loses its folder", '/bin/rm -r "$PWD"; echo "Error: no chart" >&2; exit 1'],
    ["finds the disk full", 'echo "Error: write x: no space left on device" >&2; exit 1'],
  ])("that %s is the machine's fault, which is not remembered", async (name, script) => {
    await expect(runScript(script, { args: [name] })).rejects.toBeInstanceOf(MachineFault);
    expect(await runScript("echo well", { args: [name] })).toEqual({ type: "done", stdout: "well\n" });
  });

  test.each(["../a.yaml", "/a.yaml", "a//b.yaml", "a\\b.yaml", "a\n.yaml"])("gets no file named %j", async (path) => {
    expect((await runScript("exit 0", { files: { [path]: "" } })).reason).toContain("can be written safely");
  });

  test("is not taken from a relative entry of PATH", async () => {
    process.env.PATH = relative(process.cwd(), tools);
    expect((await runScript("exit 0")).reason).toContain("not on PATH");
  });
});

describe("without the tool", () => {
  const missing = (tool, at) => ({
    rule: "source/not-checked",
    at,
    message: `needs \`${tool}\`, which is not on PATH`,
  });

  test("a chart is listed as not checked", async () => {
    await expectFindings({
      files: CHART,
      checked: [],
      findings: [missing("helm", "chart/Chart.yaml: apiVersion: v2")],
    });
  });

  test("an overlay is listed, and its patch is not checked as a resource", async () => {
    const findings = [missing("kustomize", `${PROD}: resources:`)];
    await expectFindings({ files: mergePatch("suspend: true"), checked: [], findings });
  });

  test("a resource that nothing patches is still checked", async () => {
    await expectFindings({
      files: overlay("namePrefix: prod-", { [BASE]: manifest("cluster", "suspended: true") }),
      findings: [
        { rule: "schema/unknown-field", at: `${BASE}: suspended: true`, fixed: "suspend: true" },
        missing("kustomize", `${PROD}: resources:`),
      ],
    });
  });
});
