import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { parse, parseAllDocuments } from "yaml";
import { SETTINGS, testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { folderWith, runCli } from "../support/processes.js";
import { BROKEN, renamed, SOUND, TEMPLATE } from "../support/review.js";

const WORKFLOW = ".github/workflows/ray-review.yml";
const WARNED = manifest("head", "serviceType: LoadBalancer");
const install = (version) => `helm install kuberay kuberay/kuberay-operator --version ${version}\n`;
const OVERLAY = {
  "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\n",
  "base/kustomization.yaml": "resources: [ray.yaml]\n",
  "base/ray.yaml": SOUND,
};

async function inRepository(files, args, { folder = "", ...options } = {}) {
  const root = folderWith({ ".git/HEAD": "", ...files });
  const result = await runCli(args, { cwd: join(root, folder), ...options });
  return { ...result, root, read: (path) => fs.readFileSync(join(root, path), "utf8") };
}

describe("init", () => {
  test("states the version that it finds, at the repository's root, and says what is checked and what is next", async () => {
    const files = {
      "install.sh": install("1.4.2"),
      "ray/a.yaml": SOUND,
      "ray/b.yaml": renamed(BROKEN, "b"),
      "ray/c.yaml": TEMPLATE,
    };
    const { status, stdout, read, root } = await inRepository(files, ["init"], { folder: "ray" });
    expect([status, parse(read(SETTINGS))]).toEqual([
      0,
      { kuberay: { version: "1.4.2" }, overrideLabel: "ray-review-skip" },
    ]);
    expect(stdout).toMatch(
      /KubeRay 1.4.2, from `install.sh`[^]*2 RayClusters[^]*Not checked\n {2}ray\/c.yaml[^]*to see 1 error[^]*require the status check/,
    );
    expect((await runCli(["check"], { cwd: root })).stdout).not.toContain("settings/");
  });

  test.each([
    ["none is found", {}, "State your versions"],
    [
      "clusters differ",
      { "a/install.sh": install("1.4.2"), "a/ray.yaml": renamed(SOUND, "a"), "install.sh": install("1.5.1") },
      "follows the pin of its cluster",
    ],
  ])("states no version where %s", async (_name, files, note) => {
    const { stdout, read } = await inRepository({ "ray.yaml": SOUND, ...files }, ["init"]);
    expect([parse(read(SETTINGS)), stdout]).toEqual([
      { overrideLabel: "ray-review-skip" },
      expect.stringContaining(note),
    ]);
  });

  test("keeps the gates of the pin in effect", async () => {
    const flags = " --set featureGates[0].name=RayJobDeletionPolicy --set featureGates[0].enabled=true\n";
    const job = manifest("job", "shutdownAfterJobFinishes: (left out)\ndeletionPolicy: DeleteCluster");
    const { root } = await inRepository({ "install.sh": install("1.3.2").trim() + flags, "job.yaml": job }, ["init"]);
    expect((await runCli(["check"], { cwd: root })).status).toBe(0);
    fs.writeFileSync(join(root, "install.sh"), install("1.3.2"));
    expect((await runCli(["check"], { cwd: root })).stdout).toContain("job/feature-gate-off");
  });

  test("adds the workflow", async () => {
    const { read } = await inRepository({}, ["init", "--action", "acme/ray-review@v0"]);
    expect(parse(read(WORKFLOW)).jobs["ray-review"].steps).toEqual([{ uses: "acme/ray-review@v0" }]);
  });

  test("overwrites nothing, and doesn't hide settings under a wrong name", async () => {
    const files = { [SETTINGS]: "failOn: never\n", [WORKFLOW]: "# mine\n" };
    const { stdout, read } = await inRepository(files, ["init", "--action", "acme/ray-review@v0"]);
    expect([read(SETTINGS), read(WORKFLOW)]).toEqual(Object.values(files));
    expect(stdout).toMatch(/^Kept .*\nKept [^]*Set an `overrideLabel`/);
    const misnamed = await inRepository({ ".github/ray-review.yaml": "failOn: never\n" }, ["init"]);
    expect([fs.existsSync(join(misnamed.root, SETTINGS)), misnamed.stdout]).toEqual([
      false,
      expect.stringContaining("Its name should be"),
    ]);
  });
});

describe("render", () => {
  const documents = (text) => parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());

  test("prints each Ray resource under its source, and nothing else", async () => {
    const tricky = manifest(
      "headContainer",
      'env: [{name: A, value: "on"}, {name: B, value: "a\\nb: #"}, {name: C, value: "0755"}]',
    );
    const other = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    const files = { "a.yaml": tricky + other, "test/b.yaml": SOUND, [SETTINGS]: "ignore: [test]" };
    const { status, stdout } = await inRepository(files, ["render"]);
    expect([status, documents(stdout), stdout.match(/^#.*/gm)]).toEqual([0, documents(tricky), ["# Source: a.yaml"]]);
  });

  test("prints a chart's resource, and keeps a placeholder", async () => {
    const files = {
      "values.yaml": "head: {serviceAccountName: '${ACCOUNT}'}\n",
      [SETTINGS]: "helm: [{chart: ray-cluster, releaseName: train, values: [values.yaml]}]",
    };
    const { stdout } = await inRepository(files, ["render"]);
    expect(documents(stdout)).toMatchObject([{ kind: "RayCluster", metadata: { name: "train-kuberay" } }]);
    expect(stdout).toMatch(/only known when it is deployed[^]*\$\{ACCOUNT\}/);
  });

  testWith("kustomize")("prints an overlay, and not its base", async () => {
    expect(documents((await inRepository(OVERLAY, ["render"])).stdout)).toMatchObject([
      { metadata: { name: "prod-demo" } },
    ]);
  });

  test.each([
    ["a missing tool", OVERLAY, 2],
    ["a broken file", { "ray.yaml": `${SOUND}  a: [\n` }, 1],
    ["a template of another engine", { "ray.yaml": TEMPLATE }, 0],
  ])("names what it leaves out for %s", async (_name, files, status) => {
    const result = await inRepository(files, ["render"], { env: { PATH: "" } });
    expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining("Not rendered: ") });
  });
});

test("explain shows the repository's policies", async () => {
  const cap = (most) => `policies: [{id: cap, require: totals.gpus.max <= ${most}, message: Too many GPUs.}]`;
  const explain = async (...args) =>
    (
      await inRepository(
        { [SETTINGS]: `${cap(8)}\noverrides: [{files: [lab], ${cap(64)}}]`, "lab/a": "" },
        ["explain", ...args],
        { folder: "lab" },
      )
    ).stdout;
  expect(await explain("policy")).toMatch(/^policy\/cap +error +Too many GPUs.\n$/);
  expect(await explain()).toMatch(/names\/invalid[^]*policy\/cap/);
  expect(await explain("policy/cap")).toMatch(/requires `totals.gpus.max <= 8`[^]*<= 64`[^]*Only for: lab/);
});

describe("check", () => {
  test.each([
    [WARNED, "warning", 1],
    [WARNED, "error", 0],
    [BROKEN, "never", 0],
  ])("--fail-on wins over the settings (%#)", async (text, level, status) => {
    const files = {
      "ray.yaml": text,
      [SETTINGS]: `overrides: [{files: ["**"], failOn: ${status ? "never" : "warning"}}]`,
    };
    expect((await inRepository(files, ["check", "--fail-on", level])).status).toBe(status);
  });

  test.each(["text", "json", "sarif", "github"])("--quiet leaves warnings out of %s", async (format) => {
    const files = { "a.yaml": WARNED, "b.yaml": renamed(BROKEN, "b") };
    const { status, stdout } = await inRepository(files, ["check", "--quiet", "--format", format]);
    expect([status, stdout.includes("schema/unknown-field"), stdout.includes("svc/public")]).toEqual([1, true, false]);
  });

  test("--quiet prints nothing on a pass, and a warning that fails", async () => {
    expect(await inRepository({ "a.yaml": WARNED }, ["check", "--quiet"])).toMatchObject({ status: 0, stdout: "" });
    expect((await inRepository({ "a.yaml": WARNED }, ["check", "--quiet", "--fail-on=warning"])).stdout).toContain(
      "svc/public",
    );
  });
});

test.each([
  ["check --fromat json", "check has no flag --fromat. Did you mean --format?"],
  ["check -fix", "check has no flag -fix. Did you mean --fix?"],
  ["check --base", "--base needs a value. `ray-review --help` says which."],
  ["check --base --fix", "--base needs a value. `ray-review --help` says which."],
  ["check --fix=yes", "--fix takes no value."],
  ["check --fail-on all", '--fail-on must be error, warning or never, not "all".'],
  ["pr a/b#1 --verbose", "pr has no flag --verbose. It has --post and --format."],
  ["render --constructor", "render has no flag --constructor. It has --config."],
  ["explain -x", "explain has no flag -x. It has --config."],
  ["doctor --all", "doctor has no flag --all. It has none."],
  ["serve now", 'serve takes no argument, but got "now".'],
  ["init --action ray-review", '--action must be OWNER/REPO@REF, such as acme/ray-review@v0, not "ray-review".'],
])("%s gets our own message", async (line, message) => {
  expect(await runCli(line.split(" "))).toEqual({ status: 2, stdout: "", stderr: `ray-review: ${message}\n` });
});
