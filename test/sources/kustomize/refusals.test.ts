import { expect } from "@jest/globals";
import { testWith } from "../../support/harness.js";
import { folderWith, runCli, runProgram } from "../../support/processes.js";
import { change } from "../../support/review.js";
import { application } from "../sandbox/cases.js";
import { BASE, overlay, PROD } from "./overlay.js";

const DEPLOYED = { "app.yaml": application("prod", "path: prod") };
const GENERATOR = "configMapGenerator:\n  - {name: code, files: [train.py]}";
const latin1 = (text) => Buffer.from(`# caf\u00e9\n${text}`, "latin1");

testWith("kustomize").each([
  ["a misspelt key", overlay("patchs: []"), PROD],
  ["a misspelt key in a patch's entry", overlay("patches:\n  - paht: a.yaml"), PROD],
  ["a map for a list", overlay("components: {a: b}"), PROD],
  ["a wrong kind", overlay("kind: Kustomisation"), PROD],
  ["a generator's missing source", overlay(GENERATOR), PROD],
  ["a stray tab", overlay("\t"), PROD],
  ["a Windows-1252 comment", overlay("", { [PROD]: latin1(overlay()[PROD]) }), PROD],
  ["a Windows-1252 comment in a resource", overlay("", { [BASE]: latin1(overlay()[BASE]) }), BASE],
])("%s, which kustomize refuses, is one error", async (_name, files, file) => {
  const cwd = folderWith({ ...files, ...DEPLOYED });
  expect((await runProgram("kustomize", ["build", "prod"], { cwd })).status).toBe(1);
  const { findings } = JSON.parse((await runCli(["check", "--format", "json"], { cwd })).stdout);
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([{ file }]);
});

testWith("kustomize").each([
  ["a resource", BASE, "base/kustomization.yaml"],
  ["a base's kustomization", "base/kustomization.yaml", PROD],
  ["a generator's source", "prod/train.py", PROD],
])("deleting %s that is still listed blocks, also without a deployer", async (_name, path, file) => {
  const base = overlay(GENERATOR, { "prod/train.py": "" });
  const files = Object.fromEntries(Object.entries(base).filter(([own]) => own !== path));
  expect(await change(base, files)).toEqual([`blocking error kustomize/build-fails ${file}`]);
});

testWith("kustomize")("a generator's source that was never in Git is no finding", async () => {
  expect(await change(overlay(), overlay(GENERATOR))).toEqual([]);
});
