import { afterEach, describe, expect, test } from "@jest/globals";
import { review } from "../../src/engine/review.js";
import { check } from "../../src/index.js";
import { snapshotOfTexts } from "../../src/sources/index.js";
import { runCapped } from "../../src/sources/sandbox/process.js";
import { startProcessesWith } from "../../src/sources/sandbox/run.js";
import { lineOf, testWith } from "../support/harness.js";
import { deployment, IMAGE, operatorApplication } from "../support/pins.js";
import { BROKEN, GROUP_LABELS, LONG_NAME, outline, renamed, settings, SOUND } from "../support/review.js";
import { growsLinearly } from "../support/timing.js";
import { argo } from "../sources/gitops.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const each = (count, filesOf) => Object.assign({}, ...times(count, filesOf));
const QUOTED_NUMBER = SOUND.replace("replicas: 2", 'replicas: "2"');

describe("one change among many deployments takes linear time", () => {
  const versionOf = (index) => `1.${3 + (index % 5)}.0`;
  const override = (index) => `  - {files: ["apps/c${index}/**"], kuberay: {version: "${versionOf(index)}"}}`;
  const pinsIn = (folder) => (count) =>
    each(count, (index) => ({ [`${folder}/c${index}/operator.yaml`]: operatorApplication(versionOf(index)) }));

  test.each([
    ["with an override each", (count) => settings(`overrides:\n${times(count, override).join("\n")}`)],
    ["with a pin beside each", pinsIn("apps")],
    ["with a pin for each one's cluster", pinsIn("clusters")],
  ])("%s", async (_name, versions) => {
    const prepare = (count) => {
      const base = { ...each(count, (index) => ({ [`apps/c${index}/ray.yaml`]: SOUND })), ...versions(count) };
      return async () => {
        const result = await check({ base, files: { ...base, "apps/c0/ray.yaml": BROKEN } });
        expect([result.failed, result.versions.length]).toEqual([true, count]);
      };
    };
    expect(await growsLinearly(prepare, 120)).toBe(true);
  });
});

test("a resource gets the same findings among many as alone", async () => {
  const texts = [SOUND, BROKEN, LONG_NAME, GROUP_LABELS, QUOTED_NUMBER];
  const policy = "policies: [{id: no-demo, require: \"object.metadata.name != 'demo'\", message: No demos}]";
  const shared = settings(`overrides:\n  - files: [odd]\n    kuberay: {version: "1.3"}\n    ${policy}`);
  const files = each(150, (index) => ({ [`${index % 2 ? "odd" : "even"}/${index}.yaml`]: texts[index % 5] }));
  const { findings } = await check({ files: { ...files, ...shared } });
  expect(new Set(findings.map(({ rule }) => rule))).toContain("policy/no-demo");
  for (const [file, text] of Object.entries(files).slice(60, 70)) {
    const isOwn = (finding) => finding.file === file;
    const alone = await check({ files: { [file]: text, ...shared } });
    expect(findings.filter(isOwn)).toEqual(alone.findings.filter(isOwn));
  }
});

test("an older finding gets its fix unless only new ones are asked for", async () => {
  const base = { "old.yaml": QUOTED_NUMBER };
  const sides = {
    base: snapshotOfTexts(base),
    head: snapshotOfTexts({ ...base, "new.yaml": renamed(QUOTED_NUMBER, "b") }),
  };
  const fixed = ({ findings }) => findings.filter(({ fix }) => fix).map(({ file }) => file);
  expect(fixed(await review(sides))).toEqual(["new.yaml", "old.yaml"]);
  expect(fixed(await review({ ...sides, onlyNewFixes: true }))).toEqual(["new.yaml"]);
});

describe("vendored CRDs", () => {
  const fields = times(20_000, (index) => `      field${index}: {}\n`).join("");
  const CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayclusters.ray.io
spec:
  names:
    kind: RayCluster
  schema:
    headGroupSpec:
${fields}`;

  test("are not read by a review", async () => {
    const [snapshot, read] = [snapshotOfTexts({ "ray.yaml": SOUND, "crds.yaml": `${CRD}---\n${CRD}` }), []];
    const { checked } = await review({
      head: { ...snapshot, read: (paths) => (read.push(...paths), snapshot.read(paths)) },
    });
    expect([checked.length, read]).toEqual([1, ["ray.yaml"]]);
  });

  test("hide neither an operator nor a resource in their file", async () => {
    const files = { "all.yaml": `${CRD}---\n${deployment(IMAGE)}\n---\n${CRD}---\n${QUOTED_NUMBER}` };
    const { versions, findings } = await check({ files });
    expect([versions[0].place, findings[0]].map((place) => lineOf(files, place))).toEqual([
      expect.stringContaining(IMAGE),
      expect.stringContaining('replicas: "2"'),
    ]);
  });
});

describe("what several deployments share", () => {
  afterEach(() => startProcessesWith(runCapped));

  async function counted(input) {
    let runs = 0;
    startProcessesWith((command) => (runs++, runCapped(command)));
    const result = await check(input);
    return { runs, ...result };
  }
  const withImage = (text) => text.replace(/(name: ray-head\n *image: \S+)/, "$1-gpu");

  testWith("kustomize")("is built once for each side of each, where no patch names the changed field", async () => {
    const patches = [
      "[{op: replace, path: /spec/workerGroupSpecs/0/maxReplicas, value: 9}]",
      "{kind: RayCluster, apiVersion: ray.io/v1, metadata: {name: demo}, spec: {suspend: false}}",
    ].map((patch) => `  - target: {kind: RayCluster}\n    patch: |\n      ${patch.replace(/^\[(.*)\]$/, "- $1")}\n`);
    const overlay = (index) => `resources: [../base]\nnamespace: team-${index}\npatches:\n${patches.join("")}`;
    const base = {
      "base/kustomization.yaml": "resources: [ray.yaml]\n",
      "base/ray.yaml": SOUND,
      ...each(4, (index) => ({ [`team-${index}/kustomization.yaml`]: overlay(index) })),
    };
    const files = { ...base, "base/ray.yaml": withImage(SOUND) };
    const { runs, findings } = await counted({ base, files });
    expect(findings.map((own) => [own.file, lineOf(files, own)])).toContainEqual([
      "base/ray.yaml",
      expect.stringMatching(/-gpu/),
    ]);
    expect(runs).toBe(8);
  });

  const chart = (template) => ({
    "chart/Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
    "chart/templates/ray.yaml": template.replace("name: demo", "name: {{ .Release.Name }}"),
    ...each(4, (index) => ({
      [`team-${index}.yaml`]: argo(
        `source: {path: chart, helm: {valuesObject: {odd: ${index % 2 === 1}}}}`,
        `team-${index}`,
      ),
    })),
  });

  testWith("helm")("is rendered once for each side of each, and once more to find a line", async () => {
    const files = chart(withImage(SOUND));
    const { runs, findings } = await counted({ base: chart(SOUND), files });
    expect(findings.map((own) => lineOf(files, own))).toContainEqual(expect.stringMatching(/-gpu/));
    expect(runs).toBe(9);
  });

  testWith("helm")("gives each release the line of its own branch", async () => {
    const branches = "spec:\n  {{- if .Values.odd }}\n  suspend: 1\n  {{- else }}\n  suspend: 1\n  {{- end }}\n";
    const result = await check({ files: chart(SOUND.replace("spec:\n", branches)) });
    expect(outline(result)).toEqual(times(2, () => "blocking error schema/wrong-type chart/templates/ray.yaml"));
    expect(result.findings.map(({ deployments }) => deployments.map((label) => label[5]))).toEqual([
      ["1", "3"],
      ["0", "2"],
    ]);
  });
});
