import { describe, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { check } from "../../src/index.js";
import { applyFix } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { outline, SOUND } from "../support/review.js";

const config = { kuberay: { version: "1.7" } };
const run = (text, before?) => check({ files: { "ray.yaml": text }, base: before && { "ray.yaml": before }, config });
const fixed = (text, { fix }) => applyFix({ "ray.yaml": text }, fix)["ray.yaml"];

/** Moves the lines from the first that contains `from`. */
function shifted(text, from, count, by) {
  const rows = text.split("\n");
  const first = rows.findIndex((row) => row.includes(from));
  const shift = (row) => (by < 0 ? row.slice(-by) : " ".repeat(by) + row);
  return rows.map((row, index) => (index >= first && index < first + count ? shift(row) : row)).join("\n");
}

describe("a block at the wrong depth is one finding, whose fix restores it", () => {
  const sized = manifest("headContainer", "resources:\n  requests:\n    cpu: 1\n    memory: 4Gi");
  const labelled = manifest("RayCluster", "metadata:\n  labels:\n    team: ml\n    tier: batch");
  const placed = manifest("workerPod", "nodeSelector:\n  pool: gpu\nserviceAccountName: ray\npriorityClassName: high");

  test.each([
    ["amounts, and the key after them", sized, 'cpu: "2"', 5, -2],
    ["labels", labelled, "team: ml", 2, -2],
    ["fields of a pod, outside its spec", placed, "nodeSelector", 4, -2],
    ["fields of a pod, inside its container", placed, "nodeSelector", 4, 4],
  ])("%s", async (_name, sound, from, count, by) => {
    const text = shifted(sound, from, count, by);
    const result = await run(text);
    expect(outline(result)).toEqual(["blocking error schema/unknown-field ray.yaml"]);
    expect(parse(fixed(text, result.findings[0]))).toEqual(parse(sound));
  });

  test("but an old misplaced key does not hide a new one", async () => {
    const { findings } = await run(
      shifted(labelled, "team: ml", 2, -2),
      shifted(labelled, "team: ml", 2, -2).replace(/ *tier.*\n/, ""),
    );
    expect(findings.map(({ field, blocking }) => [field, blocking])).toEqual([
      ["metadata.team", false],
      ["metadata.tier", true],
    ]);
  });
});

test("of two fixes that would write the same key, only one is offered", async () => {
  const { findings } = await run(manifest("workerPod", "serviceAcountName: a\nhostname: x\nserviceAccontName: b"));
  expect(findings.map(({ fix }) => fix?.title)).toEqual(["Rename it to `serviceAccountName`", undefined]);
});

describe("a bump is completed, not reverted", () => {
  const bump = (text, line, from, to) => text.replace(new RegExp(`(${line}[^]*?)${from}`), `$1${to}`);
  const old = SOUND.replaceAll("2.56.0", "2.46.0");

  test.each(["name: ray-head", "name: ray-worker", "rayVersion"])("from %s", async (line) => {
    const text = bump(old, line, "2.46.0", "2.56.0");
    const { findings } = await run(text, old);
    expect(
      fixed(
        text,
        findings.find(({ comment }) => comment),
      ),
    ).toBe(SOUND);
  });

  test.each(["name: ray-head", "name: ray-worker"])("of Python, from %s", async (line) => {
    const before = SOUND.replaceAll("ray:2.56.0", "ray:2.56.0-py311");
    const text = bump(before, line, "py311", "py312");
    const { findings } = await run(text, before);
    expect(
      fixed(
        text,
        findings.find(({ comment }) => comment),
      ),
    ).toBe(before.replaceAll("py311", "py312"));
  });
});
