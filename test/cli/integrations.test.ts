import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { BROKEN, SOUND } from "../support/app.js";
import { testWith } from "../support/harness.js";
import { folderWith, runCli } from "../support/processes.js";

const read = (path) => fs.readFileSync(path, "utf8");

testWith("actionlint")("the workflows and the Action's metadata pass actionlint", () => {
  const own = fs.readdirSync(".github/workflows").map((name) => `.github/workflows/${name}`);
  const cwd = folderWith({
    ".git/HEAD": "",
    ...Object.fromEntries(["action.yml", "scripts/start-action.mjs", ...own].map((path) => [path, read(path)])),
    ".github/workflows/example.yml": read("deploy/workflow.yml").replace(/uses: .*/, "uses: ./"),
  });
  expect(own).toContain(".github/workflows/release.yml");
  expect(spawnSync("actionlint", { cwd, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("the image and the package have every file that the bundle reads beside it", () => {
  const bundles = fs.readdirSync("dist").filter((name) => name.endsWith(".js") && name !== "action.js");
  const needed = new Set(
    bundles.flatMap((name) => read(`dist/${name}`).match(/(?<=new URL\(["`]\.\.\/)[\w./]+/g) ?? []),
  );
  const copied = read("Dockerfile")
    .split("FROM")
    .at(-1)
    .match(/(?<=^COPY (?!--)).*/gm)
    .flatMap((line) => line.split(" ").slice(0, -1));
  const lists = [
    copied,
    read(".dockerignore").match(/(?<=^!).*/gm),
    ["package.json", ...JSON.parse(read("package.json")).files],
  ];
  expect([...needed]).toContain("app.yml");
  for (const list of lists) expect([...needed].filter((path) => !list.some((own) => own.startsWith(path)))).toEqual([]);
});

test("the pre-commit hook checks the files that it is given, whatever their names", async () => {
  const [{ entry, files }] = parse(read(".pre-commit-hooks.yaml"));
  const cwd = folderWith({ "--fix.yaml": BROKEN, "sound.yml": SOUND });
  const hook = (file) => runCli([...entry.split(" ").slice(1), file], { cwd });
  expect([(await hook("--fix.yaml")).status, (await hook("sound.yml")).status]).toEqual([1, 0]);
  expect(["a.yml", "templates/_a.tpl", "a.py"].map((name) => new RegExp(files).test(name))).toEqual([
    true,
    true,
    false,
  ]);
});
