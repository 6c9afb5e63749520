import { expect, test } from "@jest/globals";
import { at } from "../../src/data/ref.js";
import { check } from "../../src/index.js";
import { manifest } from "../support/manifests.js";
import { LONG_NAME, outline, pullRequest, settings, SOUND, version } from "../support/review.js";

const nameRule = (severity, isWrong = () => true) => ({
  id: "policy/name",
  severity,
  summary: "The name is not allowed",
  explanation: "",
  resource({ metadata }, context) {
    if (isWrong(context)) context.report({ at: at(metadata, "name"), message: "Use another name." });
  },
});

const reviewWith = async (rule, text, files = {}) =>
  outline(await pullRequest({ base: files, head: { ...files, "ray.yaml": text }, teamRules: () => [rule] }));

test("a team's rule blocks what a change introduces, and is gone in the next review", async () => {
  expect(await reviewWith(nameRule("error"), SOUND)).toEqual(["blocking error policy/name ray.yaml"]);
  expect((await check({ files: { "ray.yaml": SOUND } })).findings).toEqual([]);
});

test("it is made from the settings at the base branch's tip", async () => {
  const labels = [];
  await pullRequest({
    base: settings("overrideLabel: base"),
    tip: settings("overrideLabel: tip"),
    head: settings("overrideLabel: head"),
    teamRules(own) {
      labels.push(own.enforcementFor("").overrideLabel);
      return [];
    },
  });
  expect(labels).toEqual(["tip"]);
});

test("a built-in error on the field doesn't hide it", async () => {
  expect(await reviewWith(nameRule("warning"), LONG_NAME, version("1.7"))).toEqual([
    "blocking error names/too-long ray.yaml",
    "new warning policy/name ray.yaml",
  ]);
});

test("its error doesn't hide a built-in warning on the field", async () => {
  expect(await reviewWith(nameRule("error"), LONG_NAME, version("1.3"))).toEqual([
    "new warning names/too-long ray.yaml",
    "blocking error policy/name ray.yaml",
  ]);
});

test("an assumed version doesn't lower its error", async () => {
  const onlyOnNewest = nameRule("error", ({ kuberay }) => kuberay.version.atLeast("1.7"));
  expect(await reviewWith(onlyOnNewest, SOUND)).toEqual(["blocking error policy/name ray.yaml"]);
});

test("its error doesn't keep a built-in error that an assumed version lowers", async () => {
  const text = manifest("worker", "labels: {tier: spot}\nrayStartParams: {labels: a=b}");
  const onWorkers = {
    ...nameRule("error"),
    resource: ({ spec }, { report }) => report({ at: at(spec, "workerGroupSpecs"), message: "No workers." }),
  };
  const alone = outline(await pullRequest({ base: {}, head: { "ray.yaml": text } }));
  expect(alone).toEqual([expect.stringMatching(/^new warning /)]);
  expect(await reviewWith(onWorkers, text)).toEqual(["blocking error policy/name ray.yaml", ...alone]);
});

test("the settings and inline ignores can name it", async () => {
  const lowered = settings("rules: {policy/name: warning}");
  expect(await reviewWith(nameRule("error"), SOUND, lowered)).toEqual(["new warning policy/name ray.yaml"]);
  const ignored = SOUND.replace("name: demo", "name: demo # ray-review-ignore policy/name: agreed");
  expect(await reviewWith(nameRule("error"), ignored)).toEqual([]);
});
