import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { CLI } from "../stand-in/hosting.js";
import { CHART } from "../sources/helm/chart.js";
import { BROKEN, lineWith, named, SOUND } from "../support/app.js";
import { SETTINGS } from "../support/harness.js";
import { operatorApplication } from "../support/pins.js";
import { folderWith, runCli, runProgram, writeFiles } from "../support/processes.js";

const LINE = lineWith(BROKEN, 'replicas: "2"');
const MISNAMED = named(SOUND, "demo.v2");
const checkIn = (files, args = [], options = {}) => runCli(["check", ...args], { cwd: folderWith(files), ...options });
const read = (cwd, path) => fs.readFileSync(join(cwd, path), "utf8");
const found = ({ stdout }) => JSON.parse(stdout).findings.map(({ file, rule }) => `${file} ${rule}`);

function repositoryWith(files) {
  const cwd = folderWith(files);
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd, stdio: "pipe" });
  const commit = (changes) => (writeFiles(cwd, changes), git("add", "-A"), git("commit", "-m", "Change"));
  git("init", "--initial-branch", "main");
  commit({});
  return { cwd, git, commit };
}

describe("exit status", () => {
  test.each([
    [0, "a sound file", { "ray.yaml": SOUND }],
    [0, "nothing of Ray's", { "other.yaml": "a: [" }],
    [1, "an error", { "deep/ray.yaml": BROKEN }],
    [0, "an error under failOn: never", { "ray.yaml": BROKEN, [SETTINGS]: "failOn: never" }],
    [0, "a warning", { "ray.yaml": `${SOUND}kind: RayCluster\n` }],
    [1, "a warning under failOn: warning", { "ray.yaml": `${SOUND}kind: RayCluster\n`, [SETTINGS]: "failOn: warning" }],
  ])("is %i for %s", async (status, _name, files) => {
    expect(await checkIn(files)).toMatchObject({ status, stderr: "" });
  });

  test.each([
    [["check", "missing.yaml"], 'There is no file or folder "missing.yaml"'],
    [["check", "--format", "xml"], '--format must be text, json, sarif or github, not "xml"'],
    [["check", "--kuberay", "newest"], "--kuberay must be a version"],
    [["check", "--config", "missing.yml"], "--config missing.yml cannot be read"],
    [["check", "--base", "main"], "--base main: it requires Git"],
    [["check", "--fixes"], "--fixes"],
    [["lint"], 'There is no command "lint"'],
    [[], "A command is required"],
    [["explain", "names/invalide"], "Did you mean names/invalid?"],
  ])("is 2 for %j", async (args, advice) => {
    expect(await runCli(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(advice) });
  });
});

test("a missing tool is listed, or with --require-tools an error of the command", async () => {
  const run = (...flags) => runCli(["check", ...flags], { cwd: folderWith(CHART), env: { PATH: "" } });
  const said = expect.stringContaining("`helm`, which is not on PATH");
  expect(await run()).toMatchObject({ status: 0, stdout: said });
  expect(await run("--require-tools")).toMatchObject({ status: 2, stderr: said });
});

describe("text", () => {
  test("points at the field, without colour in a pipe", async () => {
    const { stdout } = await checkIn({ "ray.yaml": BROKEN });
    expect(stdout).toContain(`ray.yaml:${LINE}:7 error schema/wrong-type`);
    expect(stdout).toContain(`  ${LINE} |       replicas: "2"\n     |       ^^^^^^^^^^^^^\n`);
    expect(stdout).not.toContain("\u001b");
  });

  test("has colour where it is asked for", async () => {
    const { stdout } = await checkIn({ "ray.yaml": BROKEN }, [], { env: { FORCE_COLOR: "1" } });
    expect(stdout).toContain("\u001b[1;31merror");
  });

  test("passes on no control code or workflow command from a file", async () => {
    const text = `${SOUND}"\\e[2J\\n::stop-commands::x ##[error]": 1 # \u001b]0;title\u0007\n`;
    for (const format of ["text", "github"]) {
      const { stdout } = await checkIn({ "a\u001b[31m.yaml": text }, ["--format", format]);
      expect(stdout).toMatch(/error/);
      expect(["\u001b", "\u0007", "##["].filter((code) => stdout.includes(code))).toEqual([]);
      expect(stdout).not.toMatch(/^\s*::stop/m);
    }
  });
});

test("JSON is the library's result", async () => {
  const files = { "a.yaml": BROKEN, "b/c.yaml": MISNAMED };
  expect(JSON.parse((await checkIn(files, ["--format", "json"])).stdout)).toEqual(await check({ files }));
});

test("the github format is one workflow command a finding", async () => {
  const { stdout } = await checkIn({ "a,b.yaml": BROKEN }, ["--format", "github"]);
  expect(stdout).toMatch(new RegExp(`^::error file=a%2Cb.yaml,line=${LINE},.*title=schema/wrong-type::.+\n1 error\n$`));
});

describe("what is checked", () => {
  test("only the named paths, under the whole repository's settings", async () => {
    const { cwd } = repositoryWith({
      "a/ray.yaml": MISNAMED,
      "b/ray.yaml": BROKEN,
      [SETTINGS]: 'kuberay: {version: "1.5"}',
    });
    const result = await runCli(["check", "ray.yaml", "--format", "json"], { cwd: join(cwd, "a") });
    expect(found(result)).toEqual(["a/ray.yaml names/invalid"]);
    expect(JSON.parse(result.stdout).versions).toMatchObject([{ version: "1.5", source: "settings" }]);
  });

  test("not what Git ignores, unless it is named", async () => {
    const { cwd } = repositoryWith({ ".gitignore": "out/", "out/ray.yaml": BROKEN });
    expect((await runCli(["check"], { cwd })).status).toBe(0);
    expect((await runCli(["check", "out"], { cwd })).status).toBe(1);
  });

  test("standard input", async () => {
    const { stdout, status } = await checkIn({}, ["-"], { input: BROKEN });
    expect([status, stdout]).toEqual([1, expect.stringContaining(`<stdin>:${LINE}:7`)]);
  });

  test("a file in UTF-16, as PowerShell writes it", async () => {
    const result = await checkIn({ "ray.yaml": Buffer.from(`\ufeff${BROKEN}`, "utf16le") }, ["--format", "json"]);
    expect(found(result)).toEqual(["ray.yaml schema/wrong-type"]);
  });

  test("--kuberay wins over the settings, and --config takes their place", async () => {
    const files = {
      "ray.yaml": named(SOUND, "a".repeat(54)),
      [SETTINGS]: 'kuberay: {version: "1.5"}',
      "quiet.yml": "failOn: never",
    };
    const statuses = [[], ["--kuberay", "1.3"], ["--config", "quiet.yml"]].map((args) => checkIn(files, args));
    expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([1, 0, 0]);
  });
});

describe("--base", () => {
  test("blocks only what is new, follows a move, and says what merging will do", async () => {
    const { cwd, git, commit } = repositoryWith({ "old.yaml": BROKEN, "grown.yaml": named(SOUND, "grown") });
    git("switch", "-c", "topic");
    git("mv", "old.yaml", "moved.yaml");
    commit({ "grown.yaml": named(SOUND, "grown").replace("replicas: 2", "replicas: 4") });
    const moved = await runCli(["check", "--base", "main"], { cwd });
    expect([moved.status, moved.stdout]).toEqual([0, expect.stringContaining("1 older finding")]);

    writeFiles(cwd, { "untracked.yaml": named(BROKEN, "new") });
    const added = await runCli(["check", "--base", "main"], { cwd });
    expect(added.status).toBe(1);
    expect(added.stdout).toContain("RayCluster `grown` (grown.yaml): updated in place; CPUs 6 → 10");
    expect(added.stdout).toContain("RayCluster `new` (untracked.yaml): created");
  });

  test("takes the policy from the base's tip", async () => {
    const { cwd, git, commit } = repositoryWith({ "ray.yaml": SOUND, [SETTINGS]: "failOn: never" });
    git("branch", "topic");
    commit({ [SETTINGS]: "failOn: error" });
    git("switch", "topic");
    commit({ "ray.yaml": BROKEN });
    expect((await runCli(["check", "--base", "main"], { cwd })).status).toBe(1);
  });

  test("names a revision that Git lacks", async () => {
    const { stderr, status } = await runCli(["check", "--base", "origin/main"], repositoryWith({ a: "" }));
    expect([status, stderr]).toEqual([2, expect.stringContaining("Git cannot find this commit")]);
  });
});

describe("fixing", () => {
  const files = { "safe.yaml": BROKEN, "unsafe.yaml": MISNAMED };

  test("--fix applies the safe fixes, and --unsafe-fixes the rest", async () => {
    const cwd = folderWith(files);
    expect(await runCli(["check", "--fix"], { cwd })).toMatchObject({
      status: 1,
      stderr: "Applied 1 fix in 1 file.\n",
    });
    expect([read(cwd, "safe.yaml"), read(cwd, "unsafe.yaml")]).toEqual([SOUND, MISNAMED]);
    expect((await runCli(["check", "--fix", "--unsafe-fixes"], { cwd })).status).toBe(0);
    expect(read(cwd, "unsafe.yaml")).toBe(named(SOUND, "demo-v2"));
  });

  test("--diff prints a patch that Git applies, and writes nothing", async () => {
    const { cwd } = repositoryWith(files);
    const { stdout, status } = await runCli(["check", "--diff"], { cwd });
    expect([status, read(cwd, "safe.yaml")]).toEqual([1, BROKEN]);
    execFileSync("git", ["apply"], { cwd, input: stdout });
    expect(read(cwd, "safe.yaml")).toBe(SOUND);
  });

  test("keeps a file's mode, byte order mark, line endings and missing last newline", async () => {
    const styled = (text) => `\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`;
    const cwd = folderWith({ "ray.yaml": styled(BROKEN) });
    fs.chmodSync(join(cwd, "ray.yaml"), 0o640);
    await runCli(["check", "--fix"], { cwd });
    expect([read(cwd, "ray.yaml"), fs.statSync(join(cwd, "ray.yaml")).mode & 0o777]).toEqual([styled(SOUND), 0o640]);
  });

  test("keeps a file's owner and its links", async () => {
    const cwd = folderWith({ "ray.yaml": BROKEN });
    const [path, elsewhere] = [join(cwd, "ray.yaml"), folderWith({})];
    fs.linkSync(path, join(elsewhere, "hard.yaml"));
    fs.symlinkSync(path, join(elsewhere, "soft.yaml"));
    if (process.getuid() === 0) fs.chownSync(path, 1234, 1234);
    const { uid, gid, ino } = fs.statSync(path);
    await runCli(["check", "--fix", "soft.yaml"], { cwd: elsewhere });
    expect(fs.statSync(path)).toMatchObject({ uid, gid, ino });
    expect(fs.readlinkSync(join(elsewhere, "soft.yaml"))).toBe(path);
    expect(read(elsewhere, "hard.yaml")).toBe(SOUND);
  });

  test("leaves a file that is not UTF-8 as it is", async () => {
    const bytes = Buffer.from(`# caf\u00e9\n${BROKEN}`, "latin1");
    const cwd = folderWith({ "ray.yaml": bytes });
    expect((await runCli(["check", "--fix"], { cwd })).status).toBe(1);
    expect(fs.readFileSync(join(cwd, "ray.yaml")).equals(bytes)).toBe(true);
  });

  test("standard input comes back fixed on standard output", async () => {
    expect(await checkIn({}, ["-", "--fix"], { input: BROKEN })).toMatchObject({ status: 0, stdout: SOUND });
  });
});

test("explain prints a rule's page, a family, or all rules", async () => {
  const [page, family, all] = await Promise.all(
    [["names/invalid"], ["kueue"], []].map((args) => runCli(["explain", ...args])),
  );
  expect(page.stdout).toMatch(/^## names\/invalid\n[^]*Reported[^]*Accepted:/);
  expect(
    family.stdout
      .trim()
      .split("\n")
      .filter((line) => !line.startsWith("kueue/")),
  ).toEqual([]);
  expect(all.stdout).toMatch(/^kueue\/autoscaling +error +\w/m);
});

test("check works with bytecode that V8 refuses, as after an upgrade of Node", async () => {
  const cwd = folderWith({ "ray.yaml": BROKEN });
  // V8 also refuses bytecode that was made under other flags.
  const { status, stdout } = await runProgram(process.execPath, ["--no-lazy", CLI, "check"], { cwd });
  expect([status, stdout]).toEqual([1, expect.stringContaining("schema/wrong-type")]);
});

test("outside a repository, another object in a named file doesn't bring in the files around it", async () => {
  const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
  const files = { "ray.yaml": `${SOUND}---\n${configMap}`, "other/operator.yaml": operatorApplication("1.3.0") };
  const { stdout } = await checkIn(files, ["ray.yaml", "--format", "json"]);
  expect(JSON.parse(stdout).versions).toMatchObject([{ source: "assumed" }]);
});

test("the JSON result has the fix of an older finding", async () => {
  const { cwd } = repositoryWith({ "ray.yaml": BROKEN });
  const { stdout } = await runCli(["check", "--base", "main", "--format", "json"], { cwd });
  expect(JSON.parse(stdout).findings).toMatchObject([{ introduced: false, fix: { safe: true } }]);
});
