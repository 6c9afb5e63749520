import fs from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { keysAt } from "../../src/config/definition.js";
import { check } from "../../src/index.js";
import { applyFix, SETTINGS } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { BROKEN, change, GROUP_LABELS, job, outline, pullRequest, settings, SOUND } from "../support/review.js";

const WARNED = job("suspend: false\nsuspend: false");
const under = (yaml, files) => check({ files: { ...settings(yaml), ...files } });
const verdicts = async (yaml, text) =>
  (await under(yaml, { "ray.yaml": text })).findings.map(({ severity, rule }) => `${severity} ${rule}`);
const filesFaulted = async (yaml, ...paths) =>
  (await under(yaml, Object.fromEntries(paths.map((path) => [path, BROKEN])))).findings.map(({ file }) => file);

describe("a fact changes the verdict:", () => {
  const QUEUED = "metadata:\n  labels: {kueue.x-k8s.io/queue-name: a}";
  const SCALING = "enableInTreeAutoscaling: true";
  const ELASTIC = `${QUEUED}\n  annotations: {kueue.x-k8s.io/elastic-job: "true"}`;

  test.each([
    ["kuberay.version", "kuberay: {version: 1.4}", "kuberay: {version: v1.5.2}", GROUP_LABELS],
    [
      "kuberay.featureGates",
      "kuberay: {version: 1.6}",
      "kuberay: {version: 1.6, featureGates: {RayCronJob: true}}",
      manifest("cronJob"),
    ],
    [
      "kueue.manageJobsWithoutQueueName",
      "kueue: {version: 0.11, manageJobsWithoutQueueName: true}",
      "kueue: {version: 0.11}",
      manifest("cluster", SCALING),
    ],
    [
      "kueue.featureGates",
      "kueue: {version: 0.15}",
      "kueue: {version: 0.15, featureGates: {ElasticJobsViaWorkloadSlices: true}}",
      manifest("RayCluster", ELASTIC, "cluster", SCALING),
    ],
    ["apply", "apply: server-side", "apply: client-side", manifest("headContainer", "env:")],
    [
      "kuberay.batchScheduler",
      "kuberay: {batchScheduler: kai-scheduler}",
      "kuberay: {batchScheduler: volcano}",
      manifest("RayJob", "metadata:\n  labels: {kai.scheduler/queue: a}"),
    ],
  ])("%s", async (_key, refusing, accepting, text) => {
    const [refused, accepted] = [await verdicts(refusing, text), await verdicts(accepting, text)];
    expect(refused.filter((verdict) => !accepted.includes(verdict))).not.toEqual([]);
    expect([...refused, ...accepted].filter((verdict) => verdict.includes("settings/"))).toEqual([]);
    expect(accepted.filter((verdict) => verdict.startsWith("error"))).toEqual([]);
  });

  test("helm", async () => {
    const yaml = 'helm: [{chart: ray-cluster, version: 1.4.2, releaseName: train, values: ["envs/*.yaml"]}]';
    const { checked } = await under(yaml, { "envs/a.yaml": "worker: {replicas: 2}\n" });
    expect(checked).toMatchObject([{ kind: "RayCluster", name: "train-kuberay", file: "envs/a.yaml" }]);
  });
});

describe("policy", () => {
  const flags = async (yaml, flag) =>
    (await under(yaml, { "a.yaml": BROKEN, "b.yaml": WARNED })).findings.map((finding) => finding[flag]);

  test.each([
    ["", [true, false]],
    ["failOn: warning", [true, true]],
    ["failOn: never", [false, false]],
  ])("%j decides what blocks", async (yaml, expected) => expect(await flags(yaml, "blocking")).toEqual(expected));

  test.each([
    ["", [true, true]],
    ["comments: errors", [true, false]],
    ["comments: none", [false, false]],
  ])("%j decides what gets a comment", async (yaml, expected) =>
    expect(await flags(yaml, "comment")).toEqual(expected),
  );

  test.each([
    ["schema/unknown-field: off", BROKEN, []],
    ["schema/unknown-field: notice", BROKEN, ["notice schema/unknown-field"]],
    ["source/duplicate-key: error", WARNED, ["error source/duplicate-key"]],
    ['source/duplicate-key: "off"', WARNED, []],
  ])("rules: {%s}", async (entry, text, expected) =>
    expect(await verdicts(`rules: {${entry}}`, text)).toEqual(expected),
  );

  test.each(['"test/**"', "test", "test/", "/test", "./test", '"**/.a/*.yaml"', '"**", "!live"'])(
    "ignore: [%s]",
    async (globs) => {
      expect(await filesFaulted(`ignore: [${globs}]`, "test/.a/ray.yaml", "live/test.yaml")).toEqual([
        "live/test.yaml",
      ]);
    },
  );

  test("`config` takes the file's place", async () => {
    const files = { ...settings("failOn: never\nnonsense: 1"), "ray.yaml": BROKEN };
    expect(outline(await check({ files, config: {} }))).toEqual(["blocking error schema/unknown-field ray.yaml"]);
  });
});

describe("overrides", () => {
  test("apply to their files, and later ones win key by key", async () => {
    const yaml = `kuberay: {version: 1.7}
overrides:
  - {files: [old], kuberay: {version: 1.2}, failOn: never}
  - {files: [old/strict], failOn: error}
  - {files: [old/new], kuberay: {version: 1.5}}`;
    const paths = ["a.yaml", "old/a.yaml", "old/new/a.yaml", "old/strict/a.yaml"];
    expect(outline(await under(yaml, Object.fromEntries(paths.map((path) => [path, GROUP_LABELS]))))).toEqual([
      "new error schema/unknown-field old/a.yaml",
      "blocking error schema/unknown-field old/strict/a.yaml",
    ]);
  });

  test("keep the rules that they don't name", async () => {
    const yaml = "rules: {schema/unknown-field: warning}\noverrides: [{files: ['**'], rules: {names/too-long: off}}]";
    expect(await verdicts(yaml, BROKEN)).toEqual(["warning schema/unknown-field"]);
  });
});

describe("the owner's settings", () => {
  const inheriting = async (owner, own) =>
    outline(await pullRequest({ owner, base: settings(own), head: { ...settings(own), "a/ray.yaml": GROUP_LABELS } }));
  const OLD = "kuberay: {version: 1.4}\n";
  const REFUSED = ["blocking error schema/unknown-field a/ray.yaml"];

  test.each([
    ["give what the repository leaves out", OLD, "kuberay: {featureGates: {}}", REFUSED],
    ["give what it leaves empty", OLD, "kuberay:", REFUSED],
    ["lose to the repository's", OLD, "kuberay: {version: 1.5}", []],
    ["have their lists replaced", `${OLD}ignore: [a]`, "ignore: []", REFUSED],
    ["give their overrides", `overrides: [{files: [a], ${OLD.trim()}}]`, "kuberay: {version: 1.5}", REFUSED],
    [
      "have their overrides replaced",
      `overrides: [{files: [a], ${OLD.trim()}}]`,
      "kuberay: {version: 1.5}\noverrides: []",
      [],
    ],
    ["get no findings of their own", `${OLD}failOn: sometimes\nnonsense: 1`, "", REFUSED],
  ])("%s", async (_name, owner, own, expected) => expect(await inheriting(owner, own)).toEqual(expected));
});

describe("a bad setting", () => {
  test.each([
    ["failOn: sometimes", "invalid-value", "`error`, `warning` or `never`"],
    ["comments: true", "invalid-value", "`comments`"],
    ["inlineIgnores: maybe", "invalid-value", "`true` or `false`"],
    ['overrideLabel: ""', "invalid-value", "not empty"],
    ["apply: both", "invalid-value", "`server-side`"],
    ["ignore: ray.yaml", "invalid-value", "a list of globs"],
    ["ignore: [1]", "invalid-value", "`ignore[0]`"],
    ['ignore: ["+(a|aa)+(a|aa)b"]', "invalid-value", "repeated groups"],
    ["kuberay: 1.5", "invalid-value", "a map"],
    ["kuberay: {version: latest}", "invalid-value", "a version such as"],
    ["kuberay: {batchScheduler: slurm}", "invalid-value", "`volcano`"],
    ["kueue: {featureGates: {A: 1}}", "invalid-value", "`kueue.featureGates.A`"],
    ["yunikorn: {version: [1]}", "invalid-value", "`yunikorn.version`"],
    ["rules: {schema/unknown-field: loud}", "invalid-value", "`off`"],
    ["helm: [{chart: ray-cluster}]", "invalid-value", "`helm[0].values` is required"],
    ["overrides: [{failOn: never}]", "invalid-value", "`overrides[0].files` is required"],
    ["overrides: [{files: '**', failOn: never}]", "invalid-value", "a list of globs"],
    ["failon: never", "unknown-key", "Did you mean `failOn`?"],
    ["__proto__: {failOn: never}", "unknown-key", "`__proto__`"],
    ["overrides: [{files: [ray.yaml], overrides: []}]", "unknown-key", "`overrides[0].overrides`"],
    ["rules: {schema/unknown-feild: off}", "unknown-name", "Did you mean `schema/unknown-field`?"],
    ["kuberay: {featureGates: {RayCronJobs: true}}", "unknown-name", "Did you mean `RayCronJob`?"],
    ["failOn: never: ever", "unreadable", "The defaults are used"],
    ["- failOn: never", "invalid-value", "The settings must be a map"],
  ])("%s is a finding on its line, and the default holds", async (yaml, fault, message) => {
    const { findings } = await under(`# Settings\n${yaml}`, { "ray.yaml": BROKEN });
    const severity = fault === "unknown-name" ? "warning" : "error";
    expect(findings).toMatchObject([
      { rule: `settings/${fault}`, severity, file: SETTINGS, line: 2, message: expect.stringContaining(message) },
      { rule: "schema/unknown-field", blocking: true },
    ]);
  });

  test("leaves the others in force, also in its own list", async () => {
    expect(await filesFaulted("ignore: [1, a.yaml]", "a.yaml", "b.yaml")).toEqual([SETTINGS, "b.yaml"]);
  });

  test("gets a fix where it is misspelt", async () => {
    const files = settings("failon: never # for now");
    const [{ fix }] = (await check({ files })).findings;
    expect(applyFix(files, fix)).toEqual(settings("failOn: never # for now"));
  });

  test.each(["failOn: sometimes", "nonsense: 1", "ignore: ["])(
    "%s blocks only the change that introduces it",
    async (yaml) => {
      expect(await change({}, settings(yaml))).toEqual([expect.stringMatching(/^blocking error settings/)]);
      expect(await change(settings(yaml), { ...settings(`# Moved\n${yaml}`), "ray.yaml": SOUND })).toEqual([
        expect.stringMatching(/^old error settings/),
      ]);
    },
  );
});

test("the manual names every key", () => {
  const manual = fs.readFileSync("docs/settings.md", "utf8");
  const keys = keysAt([]).flatMap((key) =>
    keysAt([key]).length > 0 ? keysAt([key]).map((inner) => `${key}.${inner}`) : key,
  );
  expect([...keys, ...keysAt(["helm", 0])].filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

describe("settings under a name that is not read", () => {
  test.each([".github/ray-review.yaml", ".ray-review.yml", ".ray-review.yaml"])("%s gets a warning", async (path) => {
    const files = { [path]: "failOn: never\n", "a.yaml": BROKEN };
    expect(outline(await check({ files })).sort()).toEqual([
      "blocking error schema/unknown-field a.yaml",
      `new warning settings/misplaced ${path}`,
    ]);
  });

  test("are left alone beside settings that are read", async () => {
    const files = { ".ray-review.yml": "failOn: never\n" };
    expect(outline(await under("failOn: error", files))).toEqual([]);
    expect(outline(await check({ files, config: {} }))).toEqual([]);
  });
});
