// The base branch has moved on since the pull request left it.
import { expect, test } from "@jest/globals";
import { FRACTION, argo, WHOLE } from "../sources/gitops.js";
import { lineOf } from "../support/harness.js";
import { BROKEN, outline, pullRequest, SOUND, version } from "../support/review.js";

const file = (text) => ({ ...version("1.7"), "ray.yaml": text });
const withMin = (text, count) => text.replace("minReplicas: 1", `minReplicas: ${count}`);
const SPREAD = SOUND.replace("    maxReplicas", "    # Room\n      # for\n      # both\n      maxReplicas");

test("two changes that are sound alone block together, on the pull request's own line", async () => {
  const head = file(withMin(SPREAD, 2));
  const tip = file(`# Notes\n\n${SPREAD.replace("maxReplicas: 4", "maxReplicas: 1")}`);
  expect(outline(await pullRequest({ base: file(SPREAD), head }))).toEqual([]);
  const { failed, findings } = await pullRequest({
    base: file(SPREAD),
    head,
    tip,
  });
  expect([
    failed,
    lineOf(
      head,
      findings.find(({ blocking }) => blocking),
    ),
  ]).toEqual([true, "minReplicas: 2"]);
});

test("an error that only the base branch added is not the pull request's", async () => {
  const result = await pullRequest({ base: file(SOUND), head: file(withMin(SOUND, 2)), tip: file(BROKEN) });
  expect(outline(result)).toEqual(["old error schema/unknown-field ray.yaml"]);
  expect(result.findings[0]).toMatchObject({ fix: undefined, message: expect.stringContaining("on the base branch") });
});

test("an error that the base branch has fixed is gone", async () => {
  expect(outline(await pullRequest({ base: file(BROKEN), head: file(withMin(BROKEN, 2)), tip: file(SOUND) }))).toEqual(
    [],
  );
});

test("a file is checked by the deployment that the base branch has added for it", async () => {
  const application = argo(
    "sources:\n  - {repoURL: https://git.example/p.git, ref: values}\n  - repoURL: https://ray-project.github.io/kuberay-helm/\n    chart: ray-cluster\n    targetRevision: 1.7.0\n    helm: {valueFiles: [$values/a.yaml]}",
  );
  const base = { "a.yaml": WHOLE };
  const result = await pullRequest({ base, head: { "a.yaml": FRACTION }, tip: { ...base, "app.yaml": application } });
  expect(outline(result)).toEqual(["blocking error schema/wrong-type a.yaml"]);
});

test.each([
  ["conflicts", file(SOUND.replace("replicas: 2", "replicas: 3"))],
  ["was moved", { "prod/ray.yaml": SOUND }],
  ["was deleted", {}],
])("a file that %s on the base branch keeps its finding and its fix", async (_name, tip) => {
  const head = file(SOUND.replace("replicas: 2", 'replicas: "2"'));
  const { findings } = await pullRequest({ base: file(SOUND), head, tip });
  expect(findings).toMatchObject([{ file: "ray.yaml", blocking: true, fix: { edits: [{ file: "ray.yaml" }] } }]);
  expect(lineOf(head, findings[0])).toBe('replicas: "2"');
});
