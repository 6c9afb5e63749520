import { spawnSync } from "node:child_process";
import { describe, expect, test } from "@jest/globals";
import { groupBy } from "../../src/data/collections.js";
import { applyLineEdits } from "../../src/data/place.js";
import { check } from "../../src/index.js";
import { manifest } from "./manifests.js";
import { RULES } from "./rules.js";

export const SETTINGS = ".github/ray-review.yml";

export const isInstalled = (tool) => spawnSync(tool, ["--help"], { stdio: "ignore" }).error === undefined;

/** `test`, or a visible skip where a tool is missing. `.ci/run` installs every tool, so there nothing may skip. */
export function testWith(...tools) {
  return process.env.REQUIRE_TOOLS || tools.every(isInstalled) ? test : test.skip;
}

export function applyFix(files, { edits }) {
  const fixed = { ...files };
  for (const [file, own] of groupBy(edits, (edit) => edit.file)) fixed[file] = applyLineEdits(files[file], own);
  return fixed;
}

export const lineOf = (files, { file, line }) => files[file].split(/\r?\n/)[line - 1].trim();

/** Checks, then applies every fix and checks again: its finding must be gone, and no new error may come. */
export async function checkAndVerify(input) {
  const result = await check(input);
  const count = (findings, rule, severity) =>
    findings.filter((finding) => finding.rule === rule && finding.severity === severity).length;
  for (const finding of result.findings) {
    expect(RULES.has(finding.rule) || finding.rule).toBe(true);
    expect(finding.message).not.toMatch(/\bundefined\b|\[object |NaN/);
    if (!finding.fix) continue;
    const { findings: after } = await check({ ...input, files: applyFix(input.files, finding.fix) });
    expect(count(after, finding.rule, finding.severity)).toBeLessThan(
      count(result.findings, finding.rule, finding.severity),
    );
    expect(after.filter(({ rule }) => count(after, rule, "error") > count(result.findings, rule, "error"))).toEqual([]);
  }
  return result;
}

function inputOf({ in: scope, yaml, text, files, before, base, kuberay, config }) {
  const tree = files ?? { "ray.yaml": text ?? manifest(scope, yaml) };
  const earlier = base ?? (before === undefined ? undefined : { "ray.yaml": scope ? manifest(scope, before) : before });
  return {
    files: tree,
    base: earlier,
    config: kuberay ? { ...config, kuberay: { ...config?.kuberay, version: kuberay } } : config,
  };
}

/**
 * Tests one rule. A case gives its input as `in` and `yaml` (see `manifest`), as `text`, or as `files`; perhaps with
 * `before` or `base`, `kuberay` (a version) and `config`.
 *
 * A case in `reports` must get exactly one finding of the rule. It states the trimmed text of its `line`, and may state
 * its `severity` (by default the rule's) and a part of its `message`. Where the finding has a fix, `fixed` must give the
 * lines that the fix writes, trimmed and joined by newlines. A case in `quiet` must get no finding of the rule.
 */
export function testRule(id, { reports = {}, quiet = {} }) {
  describe(id, () => {
    for (const [name, item] of Object.entries(reports)) {
      test(`reports ${name}`, async () => {
        const input = inputOf(item);
        const found = (await checkAndVerify(input)).findings.filter(({ rule }) => rule === id);
        const seen = found.map((finding) => ({
          line: lineOf(input.files, finding),
          severity: finding.severity,
          message: finding.message,
          fixed: finding.fix?.edits.flatMap(({ lines }) => lines.map((line) => line.trim())).join("\n"),
        }));
        expect(seen).toEqual([
          {
            line: item.line,
            severity: item.severity ?? RULES.get(id).severity,
            message: expect.stringContaining(item.message ?? ""),
            fixed: item.fixed,
          },
        ]);
      });
    }
    for (const [name, item] of Object.entries(quiet)) {
      test(`accepts ${name}`, async () => {
        const { findings, checked } = await check(inputOf(item));
        expect(RULES.has(id)).toBe(true);
        expect(checked).not.toEqual([]);
        expect(findings.filter(({ rule }) => rule === id || rule.startsWith("settings/"))).toEqual([]);
      });
    }
  });
}
