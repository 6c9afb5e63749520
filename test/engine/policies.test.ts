import { describe, expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { check } from "../../src/index.js";
import { lineOf, SETTINGS, testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { change, LONG_NAME, outline, pullRequest, renamed, SOUND } from "../support/review.js";
import { millisecondsOf } from "../support/timing.js";

const policy = (require, more) => ({ id: "own", require, message: "Ask the platform team.", ...more });
const file = (values) => ({ [SETTINGS]: stringify(values) });
const NEVER = policy("false");
const REGISTRY = policy('self.image.startsWith("registry.acme.example/")', { each: "container", field: "image" });
const cap = (most) => policy(`totals.gpus.max <= ${most}`);
const gpus = (count, more = "") =>
  manifest("workerContainer", `resources: {limits: {nvidia.com/gpu: ${count}}}`, "cluster", more);
const BLOCKS = "blocking error policy/own ray.yaml";

async function found(own, text = SOUND, more = {}) {
  const files = { "ray.yaml": text };
  const { findings } = await check({ files, config: { policies: [own], ...more } });
  return findings
    .filter(({ rule }) => /^(?:policy|settings)\//.test(rule))
    .map((finding) => ({ ...finding, text: finding.file === "ray.yaml" && lineOf(files, finding) }));
}
const lines = async (...args) => (await found(...args)).map(({ text }) => text);
const edit = (own, before, after) =>
  change(before === undefined ? {} : { "ray.yaml": before }, { "ray.yaml": after }, { policies: [own] });

describe("subjects and places", () => {
  const job = manifest(
    "job",
    "submitterPodTemplate: {spec: {restartPolicy: Never, containers: [{name: submit, image: a}]}}",
    "headPod",
    "initContainers: [{name: prepare, image: b}]",
  );
  test.each([
    ["resource", 1],
    ["workerGroup", 1],
    ["pod", 3],
    ["container", 4],
  ])("each %s", async (each, count) => {
    expect(await found(policy("false", { each }), job)).toHaveLength(count);
  });

  test("a job that selects a cluster has no groups or pods of its own", async () => {
    const text = manifest("job", "clusterSelector: {ray.io/cluster: shared}");
    for (const each of ["workerGroup", "pod"]) expect(await found(policy("false", { each }), text)).toEqual([]);
  });

  test.each([
    [undefined, "name: demo"],
    ["spec.workerGroupSpecs[0].maxReplicas", "maxReplicas: 4"],
    ["spec.workerGroupSpecs.0.minReplicas", "minReplicas: 1"],
    ["metadata.labels.acme.example/team", "acme.example/team: ads"],
    ['metadata.labels["acme.example/team"]', "acme.example/team: ads"],
    ["metadata.annotations.owner", "metadata:"],
  ])("the field %s", async (field, line) => {
    const text = manifest("RayCluster", "metadata:\n  labels:\n    acme: a\n    acme.example/team: ads");
    expect(await lines(policy("false", { field }), text)).toEqual([line]);
  });

  test("a finding in a chart stands on the value", async () => {
    const files = { "values.yaml": "image:\n  repository: someone/ray\n  tag: 2.56.0\n" };
    const config = { policies: [REGISTRY], helm: [{ chart: "ray-cluster", values: ["values.yaml"] }] };
    const { findings } = await check({ files, config });
    const own = findings.filter(({ rule }) => rule === "policy/own");
    expect(own.map((finding) => [finding.file, finding.line > 1])).toEqual([["values.yaml", true]]);
  });

  testWith("kustomize")("an overlay's label counts, though its base lacks it", async () => {
    const files = {
      "ray/kustomization.yaml": "resources: [ray.yaml]\n",
      "ray/ray.yaml": SOUND,
      "prod/kustomization.yaml": "resources: [../ray]\nlabels: [{pairs: {team: ads}}]\n",
    };
    const label = policy("has(object.metadata.labels)");
    const overrides = [{ files: ["prod/**"], policies: [{ ...label, severity: "warning" }] }];
    expect(outline(await check({ files, config: { policies: [label], overrides } }))).toEqual([]);
  });
});

describe("variables", () => {
  test.each([
    "object.spec.workerGroupSpecs[0].numOfHosts == 1",
    "self == object && oldObject == null",
    "totals.cpus.min == 6 && totals.cpus.max / 4 == 1.5",
    'totals.memory.max == quantity("24Gi").asInteger()',
    'quantity(totals.memory.max) == quantity("24Gi")',
    "totals.gpus.max == 0",
  ])("%s", async (require) => {
    expect(await found(policy(require))).toEqual([]);
    expect(await found(policy(`!(${require})`))).toMatchObject([{ severity: "error" }]);
  });

  test("a total without a maximum is infinite, and the message gives what was compared", async () => {
    const unbounded = gpus(1, "enableInTreeAutoscaling: true").replace(/ *maxReplicas: 4\n/, "");
    expect(await found(cap(1e12), unbounded)).toMatchObject([
      { message: "Ask the platform team. Here `totals.gpus.max` is unlimited." },
    ]);
    expect((await found(policy("totals.memory.min < 5")))[0].message).toContain("`totals.memory.min` is 24Gi.");
  });

  test("`oldObject` is the resource before the change, and null only for a new one", async () => {
    const noGrowth = policy("oldObject == null || self.maxReplicas <= oldObject.spec.workerGroupSpecs[0].maxReplicas", {
      each: "workerGroup",
    });
    expect(await edit(noGrowth, SOUND, SOUND.replace("maxReplicas: 4", "maxReplicas: 5"))).toEqual([BLOCKS]);
    expect(await edit(noGrowth, SOUND, SOUND.replace("maxReplicas: 4", "maxReplicas: 3"))).toEqual([]);
    const noNewOnes = policy("oldObject != null");
    expect(await edit(noNewOnes, SOUND, `# a remark\n${SOUND}`)).toEqual([]);
    expect(await edit(noNewOnes, undefined, SOUND)).toEqual([BLOCKS]);
    expect(await edit(noNewOnes, SOUND, renamed(SOUND, "other"))).toEqual([BLOCKS]);
  });
});

describe("unknown values and failures", () => {
  const labelled = (labels) => manifest("RayCluster", `metadata:\n  labels:\n    ${labels}`);
  test.each([
    ["a placeholder", 'object.metadata.labels.team == "ads"', labelled("team: ${TEAM}")],
    ["one that decides nothing", 'object.metadata.labels.team == "ads" && false', labelled("team: ${TEAM}")],
    ["a method of one", 'object.metadata.labels.team.startsWith("a")', labelled("team: ${TEAM}")],
    ["an optional one", 'object.metadata.?labels.team.orValue("") == "ads"', labelled("team: ${TEAM}")],
    ["a key that a placeholder may be", '"team" in object.metadata.labels', labelled("${KEY}: ads")],
    ["the number of such keys", "size(object.metadata.labels) > 3", labelled("${KEY}: ads")],
    ["a field with an error of its own", "self.spec.suspend", manifest("cluster", "suspend: maybe")],
    ["a total of unknown amounts", "totals.gpus.max < 0", gpus('"${GPUS}"')],
    [
      "an item in a loop",
      'object.spec.headGroupSpec.template.spec.containers[0].args.exists(a, a.startsWith("x"))',
      manifest("headContainer", 'args: [a, "{{ more }}"]'),
    ],
  ])("%s says nothing", async (_name, require, text) => {
    expect(await found(policy(require), text)).toEqual([]);
    expect(await found(policy("false", { when: require }), text)).toEqual([]);
  });

  test("a key is there whatever its value", async () => {
    const both = policy('["team", "cost"].all(key, key in object.metadata.labels)');
    expect(await found(both, labelled("team: ${TEAM}"))).toMatchObject([{ severity: "error" }]);
  });

  test.each([
    ["self.securityContext.privileged == false", "`securityContext` is not set"],
    ["self.image > 1", "`>` doesn't take `(string, int)`"],
    ["self.image", "It gives a value of type `string`"],
  ])("%s fails, with one warning for a resource, whatever the settings say", async (require, cause) => {
    const own = await found(policy(require, { each: "container" }), SOUND, { rules: { "policy/own": "error" } });
    expect(own).toMatchObject([{ rule: "policy/own", severity: "warning", message: expect.stringContaining(cause) }]);
    expect(own[0].message).toContain("The policy `own`");
  });

  test("an endless policy ends in bounded time, and the next one still runs", async () => {
    const endless = policy(`${"[0,1,2,3,4,5,6,7,8,9].all(x, ".repeat(12)}true${")".repeat(12)}`, { id: "endless" });
    const files = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`${i}.yaml`, renamed(SOUND, `c${i}`)]));
    let findings;
    const work = async () => ({ findings } = await check({ files, config: { policies: [endless, NEVER] } }));
    expect(await millisecondsOf(work)).toBeLessThan(20_000);
    expect(findings.filter(({ message }) => message.includes("too many steps"))).toHaveLength(50);
    expect(findings.filter(({ rule }) => rule === "policy/own")).toHaveLength(50);
  });
});

describe("what blocks", () => {
  const OLD = "old error policy/own ray.yaml";
  test.each([
    ["another edit", gpus(8).replace("minReplicas: 1", "minReplicas: 0"), OLD],
    ["a smaller total", gpus(6), OLD],
    ["a larger total", gpus(9), BLOCKS],
  ])("over a cap already, %s", async (_name, after, expected) => {
    expect(await edit(cap(4), gpus(8), after)).toEqual([expected]);
  });

  test("one wrong value for another is new, also without `field`", async () => {
    const own = { ...REGISTRY, field: undefined, when: 'self.name == "ray-head"' };
    expect(await edit(own, SOUND, SOUND.replaceAll("rayproject/", "someone/"))).toEqual([BLOCKS]);
  });

  test("policies come from the base branch's tip, and are gone in the next review", async () => {
    const [base, head] = [file({ policies: [] }), { ...file({ policies: [cap(64)] }), "ray.yaml": gpus(8) }];
    expect(outline(await pullRequest({ base, head }))).toEqual([]);
    const reviews = await Promise.all([
      pullRequest({ base, tip: file({ policies: [cap(4)] }), head, isMerged: true }),
      check({ files: { "ray.yaml": gpus(8) } }),
    ]);
    expect(reviews.map(outline)).toEqual([[BLOCKS], []]);
    expect(outline(await check({ files: { "ray.yaml": gpus(8) } }))).toEqual([]);
  });

  test("a policy neither hides a built-in finding on its field nor is hidden by one", async () => {
    const under = async (version, severity) =>
      change({}, { "ray.yaml": LONG_NAME }, { kuberay: { version }, policies: [{ ...NEVER, severity }] });
    expect(await under("1.7", "warning")).toEqual([
      "blocking error names/too-long ray.yaml",
      "new warning policy/own ray.yaml",
    ]);
    expect(await under("1.3", "error")).toEqual(["new warning names/too-long ray.yaml", BLOCKS]);
  });

  test("its error doesn't keep a built-in error that an assumed version lowers", async () => {
    const text = manifest("worker", "labels: {tier: spot}\nrayStartParams: {labels: a=b}");
    const alone = await change({}, { "ray.yaml": text });
    expect(alone).toEqual([expect.stringMatching(/^new warning /)]);
    expect(await edit({ ...NEVER, field: "spec.workerGroupSpecs" }, undefined, text)).toEqual([BLOCKS, ...alone]);
  });

  test("the settings and inline ignores can name it", async () => {
    expect(await found(NEVER, SOUND, { rules: { "policy/own": "warning" } })).toMatchObject([{ severity: "warning" }]);
    expect(await found(NEVER, SOUND, { rules: { "policy/*": "off" } })).toEqual([]);
    const ignoring = (id) => SOUND.replace("name: demo", `name: demo # ray-review-ignore ${id}: agreed`);
    expect(await edit(NEVER, undefined, ignoring("policy/own"))).toEqual([]);
    expect(await edit(NEVER, undefined, ignoring("policy/of-the-owner"))).toEqual([BLOCKS]);
    expect(await edit(NEVER, undefined, ignoring("policy/Own"))).toContain(
      "new warning source/invalid-ignore ray.yaml",
    );
  });
});

describe("merging", () => {
  test("the owner's and the repository's, by id", async () => {
    const owner = stringify({ policies: [cap(4), { ...NEVER, id: "owners" }] });
    const base = file({ policies: [cap(64)] });
    const result = await pullRequest({ base, head: { ...base, "ray.yaml": gpus(8) }, owner });
    expect(outline(result)).toEqual(["blocking error policy/owners ray.yaml"]);
  });

  test("an override's, for its folder; and a move doesn't escape one", async () => {
    const config = { policies: [cap(4)], overrides: [{ files: ["research/**"], policies: [cap(64)] }] };
    const files = { "research/ray.yaml": gpus(8), "ray.yaml": renamed(gpus(8), "ads") };
    expect(await change({}, files, config)).toEqual([BLOCKS]);
    expect(await change({ "ray.yaml": gpus(1) }, { "research/ray.yaml": gpus(8) }, config)).toEqual([
      "blocking error policy/own research/ray.yaml",
    ]);
  });
});

describe("a bad policy is an error on its line, and doesn't run", () => {
  test.each([
    ["require", "totals.gpus.max <=", "is not valid CEL from `<=` on"],
    ["require", "(false", "ends too early"],
    ["require", "total.gpus.max < 1", "names `total`, which is none of `self`"],
    ["require", "self.image.startswith('a')", "calls `startswith`"],
    ["require", "has(self.labels['a'])", '`"key" in map`'],
    ["when", "self.?kind = 'RayJob'", "from `= 'RayJob'` on"],
    ["each", "containers", "`workerGroup`"],
    ["id", "GPU cap", "letters, digits"],
    ["wehn", "false", "Did you mean `when`?"],
  ])("%s: %s", async (key, value, message) => {
    const files = {
      ...file({
        policies: [
          { ...NEVER, [key]: value },
          { ...NEVER, id: "next" },
        ],
      }),
      "ray.yaml": SOUND,
    };
    const { findings } = await check({ files });
    expect(findings.map(({ rule }) => rule)).toEqual([expect.stringMatching(/^settings\//), "policy/next"]);
    expect(findings[0]).toMatchObject({ severity: "error", message: expect.stringContaining(message) });
    expect(lineOf(files, findings[0])).toContain(`${key}:`);
  });

  test("an id that is used twice", async () => {
    const { findings } = await check({ files: file({ policies: [NEVER, { ...NEVER }] }) });
    expect(findings).toMatchObject([{ line: 5, message: expect.stringContaining("used twice") }]);
  });

  test("it blocks only the change that brings it", async () => {
    const base = file({ policies: [policy("(")] });
    expect(await change(base, { ...base, "ray.yaml": SOUND })).toEqual([
      `old error settings/invalid-value ${SETTINGS}`,
    ]);
  });
});

describe("a family under `rules`", () => {
  const under = (rules, more) => change({}, { "ray.yaml": LONG_NAME }, { kuberay: { version: "1.7" }, rules, ...more });
  test("sets all its rules, and a rule's own entry wins", async () => {
    expect(await under({ "names/*": "off" })).toEqual([]);
    expect(await under({ "names/too-long": "warning", "names/*": "off" })).toEqual([
      "new warning names/too-long ray.yaml",
    ]);
  });

  test("a misspelt one warns", async () => {
    const { findings } = await check({ files: file({ rules: { "edits/*": "off", "policy/*": "off" } }) });
    expect(findings).toMatchObject([{ rule: "settings/unknown-name", message: expect.stringContaining("`edit/*`") }]);
  });

  test("doesn't relax a move into its folder", async () => {
    const config = { kuberay: { version: "1.7" }, overrides: [{ files: ["lax/**"], rules: { "names/*": "off" } }] };
    const base = { ...file(config), "ray.yaml": SOUND };
    const head = { ...file(config), "lax/ray.yaml": LONG_NAME };
    expect(outline(await pullRequest({ base, head, renames: { "lax/ray.yaml": "ray.yaml" } }))).toEqual([
      "blocking error names/too-long lax/ray.yaml",
    ]);
  });
});
