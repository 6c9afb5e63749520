import { describe, expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { check } from "../../../src/index.js";
import { crd, forkedCrd, modelCrds } from "../../support/crds.js";
import { lineOf, SETTINGS } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";
import { change, GROUP_LABELS, LONG_NAME, outline, pullRequest, settings, SOUND } from "../../support/review.js";

const CRD = "crds/ray.yaml";
const naming = (rest = "") => settings(`kuberay:\n  crds:\n    - crds/*\n${rest}`);
const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
/** Without the fork's CRD, a near miss of a field of Ray's own. */
const BROKEN = manifest("cluster", "rayVersions: mild");
const FORK = forkedCrd({ rayVersions: { type: "string" } });
const PLAIN = forkedCrd();
const UNKNOWN_FIELD = "blocking error schema/unknown-field ray.yaml";
const tree = (text, ray, rest) => ({ ...naming(rest), [CRD]: text, ...(ray && { "ray.yaml": ray }) });
const under = async (text, ray, rest) => outline(await check({ files: tree(text, ray, rest) }));

describe("forms of a CRD file", () => {
  const small = crd("RayCluster", { v1: OPEN });
  const other = { ...small, spec: { group: "example.com" } };

  test.each([
    ["YAML", stringify(small)],
    ["JSON", JSON.stringify(small, null, "\t")],
    ["a JSON list", JSON.stringify([other, small])],
    ["a List", stringify({ apiVersion: "v1", kind: "List", items: [small] })],
    ["several documents", `---\nkind: Namespace\n---\n${stringify(other)}---\n${stringify(small)}`],
    ["CRLF with a byte order mark", `\ufeff${stringify(small).replaceAll("\n", "\r\n")}`],
  ])("%s", async (_name, text) => {
    expect(await under(text, BROKEN)).toEqual([]);
  });

  test("a folder, with other files beside the CRDs", async () => {
    const files = {
      [CRD]: FORK,
      "crds/kustomization.yml": "resources: []\n",
      "crds/README.md": "a: b: c",
      "ray.yaml": BROKEN,
    };
    expect(outline(await check({ files, config: { kuberay: { crds: ["./crds/"] } } }))).toEqual([]);
  });

  test("one of 3 MB", async () => {
    const text = forkedCrd({ rayVersions: { type: "string" } }).replaceAll(
      '"type":"string"',
      `"description":"${"word ".repeat(400)}","type":"string"`,
    );
    expect(text.length).toBeGreaterThan(3_000_000);
    expect(await under(text, BROKEN)).toEqual([]);
  }, 60_000);
});

describe("the schema in force", () => {
  test("rejects what the CRDs lack, whatever the version", async () => {
    const old = forkedCrd({}, "1.4");
    expect(await under(old, GROUP_LABELS)).toEqual([UNKNOWN_FIELD]);
    expect(await under(PLAIN, BROKEN, '  version: "1.9"')).toEqual([UNKNOWN_FIELD]);
  });

  test.each(
    [
      [{ type: "integer" }, "mild", "schema/wrong-type"],
      [{ type: "string", enum: ["hot"] }, "mild", "schema/invalid-choice"],
      [
        { type: "string", "x-kubernetes-validations": [{ rule: "self in ['hot', 'sweet']" }] },
        "mild",
        "schema/invalid-choice",
      ],
      [{ type: "string", pattern: "(?i)^HOT$" }, "mild", "schema/out-of-range", "hot"],
      [{ type: "integer", minimum: 0, exclusiveMinimum: true }, "0", "schema/out-of-range", "1"],
      [
        { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" },
        "[a, a]",
        "schema/duplicate-item",
        "[a, b]",
      ],
      [{ ...OPEN, required: ["constructor"] }, "{a: 1}", "schema/missing-field", "{constructor: 1}"],
      [{ type: "object", additionalProperties: { type: "string" } }, "{a: 1}", "schema/wrong-type", "{a: b}"],
      [
        { ...OPEN, "x-kubernetes-validations": [{ rule: "self.a < self.b" }] },
        "{a: 2, b: 1}",
        "schema/failed-condition",
        "{a: 1, b: 2}",
      ],
      [
        { type: "string", "x-kubernetes-validations": [{ rule: "size(self) < 4" }] },
        "mild",
        "schema/failed-condition",
        "hot",
      ],
      [
        { type: "string", "x-kubernetes-validations": [{ rule: "self.matches('^h')" }] },
        "mild",
        "schema/failed-condition",
        "hot",
      ],
      [
        { type: "number", "x-kubernetes-validations": [{ rule: "self / 2.0 > 1.0" }] },
        "2",
        "schema/failed-condition",
        "3",
      ],
      [{ type: "string", pattern: "^[[:alpha:]]+$" }, "m1ld", "schema/out-of-range", "mild"],
      [{ type: "string", pattern: "^(a+)+$" }, `${"a".repeat(60)}!`, "schema/out-of-range", "aaa"],
    ].map(([schema, bad, rule, good]) => ({ schema, bad, rule, good })),
  )("$schema rejects $bad", async ({ schema, bad, rule, good }) => {
    const text = JSON.stringify(crd("RayCluster", { v1: { ...OPEN, properties: { flavour: schema } } }));
    expect(await under(text, manifest("cluster", `flavour: ${bad}`))).toEqual([`blocking error ${rule} ray.yaml`]);
    if (good) expect(await under(text, manifest("cluster", `flavour: ${good}`))).toEqual([]);
  });

  test.each([
    ["a condition that needs more of CEL", { "x-kubernetes-validations": [{ rule: "isURL(self)" }] }],
    ["a condition on updates", { "x-kubernetes-validations": [{ rule: "self == 'b' && oldSelf == 'b'" }] }],
    ["a pattern that only Go reads", { pattern: "^[[:alpha:]]+!$" }],
    ["a pattern that Go cannot read", { pattern: "^(?=b)" }],
    ["a pattern that costs too much", { pattern: `^${"b{1000}".repeat(3000)}` }],
  ])(
    "%s rejects nothing",
    async (_name, keywords) => {
      const text = JSON.stringify(
        crd("RayCluster", { v1: { ...OPEN, properties: { flavour: { type: "string", ...keywords } } } }),
      );
      expect(await under(text, manifest("cluster", `flavour: ${"a".repeat(60)}!`))).toEqual([]);
    },
    30_000,
  );

  test("a condition says nothing of a placeholder", async () => {
    const flavour = {
      type: "object",
      additionalProperties: { type: "string" },
      "x-kubernetes-validations": [{ rule: "self.a == 'hot'" }],
    };
    const text = JSON.stringify(crd("RayCluster", { v1: { ...OPEN, properties: { flavour } } }));
    expect(await under(text, manifest("cluster", 'flavour: {a: "${HEAT}"}'))).toEqual([]);
    expect(await under(text, manifest("cluster", 'flavour: {a: mild, b: "${HEAT}"}'))).toEqual([
      "blocking error schema/failed-condition ray.yaml",
    ]);
  });

  test("the other rules still run, and never see a value of a type that they don't expect", async () => {
    const open = JSON.stringify(crd("RayCluster", { v1: OPEN }));
    expect(await under(open, LONG_NAME)).toEqual(["blocking error names/too-long ray.yaml"]);
    expect(
      await under(open, manifest("cluster", "headGroupSpec: 3\nworkerGroupSpecs: [null, {template: []}]")),
    ).toEqual([]);
  });

  test("a kind that only the CRDs have is checked against them", async () => {
    const text = JSON.stringify(crd("RayPool", { v2: { type: "object", properties: { size: { type: "integer" } } } }));
    const pool = (size) => `apiVersion: ray.io/v2\nkind: RayPool\nmetadata: {name: a}\nspec: {size: ${size}}\n`;
    expect(await under(text, pool("3"))).toEqual([]);
    expect(await under(text, pool("big"))).toEqual(["blocking error schema/wrong-type ray.yaml"]);
  });

  test("a kind that is left out keeps the built-in schema, unless the set is whole", async () => {
    expect(await under(FORK, manifest("job", "entrypoints: mild"))).toEqual([UNKNOWN_FIELD]);
    const whole = JSON.stringify(["RayCluster", "RayJob", "RayService"].map((kind) => crd(kind, { v1: OPEN })));
    expect(await under(whole, manifest("cronJob"))).toEqual(["blocking error schema/not-served ray.yaml"]);
  });

  test("the model's own CRDs give the model's findings", async () => {
    const ray = manifest(
      "job",
      "deletionStrategy: {}\nmanagedBy: me",
      "workerContainer",
      "resources: {limits: {memory: 8GB}}",
    );
    const own = await under(JSON.stringify(modelCrds("1.7", ["RayJob"], ["v1"])), ray, '  version: "1.7"');
    expect(own).toHaveLength(3);
    expect(own).toEqual(outline(await check({ files: { "ray.yaml": ray }, config: { kuberay: { version: "1.7" } } })));
  });

  test("an override names CRDs for its own paths", async () => {
    const files = {
      ...settings("overrides:\n  - {files: [fork], kuberay: {crds: [crds]}}"),
      [CRD]: FORK,
      "fork/ray.yaml": BROKEN,
      "ray.yaml": BROKEN,
    };
    expect(outline(await check({ files }))).toEqual([UNKNOWN_FIELD]);
  });
});

describe("a CRD file that cannot be used", () => {
  const small = stringify(crd("RayCluster", { v1: { type: "object", properties: { flavour: { type: "boolean" } } } }));

  test.each(
    [
      ["is missing", undefined, SETTINGS, "- crds/*", "matches no file."],
      ["is empty", "", SETTINGS, "- crds/*", "contains a CRD of the group `ray.io`"],
      ["is not YAML", `${small}a: b: c\n`, CRD, "a: b: c", "not valid YAML"],
      [
        "has an unknown type",
        small.replace("boolean", "flag"),
        CRD,
        "type: flag",
        "`properties.flavour.type` is not an OpenAPI type",
      ],
      ["has a list without items", small.replace("boolean", "array"), CRD, "flavour:", "is a list without `items`"],
      [
        "has no schema",
        small.replace("openAPIV3Schema", "other"),
        CRD,
        "schema:",
        "must be a map that contains a schema",
      ],
      ["has no versions", small.replace("versions", "version"), CRD, "spec:", "must list a version"],
      [
        "is of a removed API",
        small.replace("k8s.io/v1", "k8s.io/v1beta1"),
        CRD,
        "apiVersion: apiextensions.k8s.io/v1beta1",
        "must be",
      ],
      ["is too large", `# ${"x".repeat(9 * 2 ** 20)}`.replace("#", "a: 1\n#"), CRD, "a: 1", "over the limit of 8 MiB"],
    ].map(([name, text, file, line, message]) => ({ name, text, file, line, message })),
  )("$name", async ({ text, file, line, message }) => {
    const files = { ...naming(), ...(text !== undefined && { [CRD]: text }), "ray.yaml": BROKEN };
    const { findings } = await check({ files });
    expect(findings).toMatchObject([
      { rule: "settings/invalid-crd", severity: "error", file, message: expect.stringContaining(message) },
      { rule: "schema/unknown-field" },
    ]);
    expect(lineOf(files, findings[0])).toBe(line);
  });

  test("blocks the pull request that breaks or deletes it, though it touches no resource", async () => {
    const base = tree(small);
    expect(outline(await pullRequest({ base, head: tree("a: b: c") }))).toEqual([
      `blocking error settings/invalid-crd ${CRD}`,
    ]);
    expect(outline(await pullRequest({ base, head: naming() }))).toEqual([
      `blocking error settings/invalid-crd ${SETTINGS}`,
    ]);
  });

  test("blocks no later one", async () => {
    expect(await change(tree("a: b: c"), tree("\n\na: b: c", SOUND))).toEqual([
      `old error settings/invalid-crd ${CRD}`,
    ]);
    expect(await change(naming(), { ...naming(), "ray.yaml": SOUND })).toEqual([
      `old error settings/invalid-crd ${SETTINGS}`,
    ]);
  });

  test("a glob that is no text is reported once", async () => {
    expect(outline(await check({ files: settings("kuberay: {crds: [3]}") }))).toEqual([
      `blocking error settings/invalid-value ${SETTINGS}`,
    ]);
  });
});

describe("a change to the CRDs", () => {
  test("reaches the resources that it doesn't touch, and is named as the cause", async () => {
    const result = await pullRequest({ base: tree(FORK, BROKEN), head: tree(PLAIN, BROKEN) });
    expect(outline(result)).toEqual([UNKNOWN_FIELD]);
    expect(result.findings[0].cause).toMatchObject({ file: CRD, message: "Changing the CRDs" });
  });

  test("doesn't admit a field that the same pull request starts to use", async () => {
    expect(await change(tree(PLAIN, SOUND), tree(FORK, BROKEN))).toEqual([UNKNOWN_FIELD]);
    expect(await change({ "ray.yaml": SOUND }, tree(FORK, BROKEN))).toEqual([UNKNOWN_FIELD]);
    expect(await change(tree(FORK, SOUND), tree(FORK, BROKEN))).toEqual([]);
  });

  test("with an upgrade admits what that release has, and no more", async () => {
    const base = tree(forkedCrd({}, "1.4"), undefined, '  version: "1.4"');
    expect(await change(base, tree(FORK, GROUP_LABELS, '  version: "1.7"'))).toEqual([]);
    expect(await change(base, tree(FORK, BROKEN, '  version: "1.7"'))).toEqual([UNKNOWN_FIELD]);
  });

  test("on the base branch since the pull request began holds for it", async () => {
    expect(outline(await pullRequest({ base: tree(PLAIN), tip: tree(FORK), head: tree(PLAIN, BROKEN) }))).toEqual([]);
    expect(outline(await pullRequest({ base: tree(FORK), tip: tree(PLAIN), head: tree(FORK, BROKEN) }))).toEqual([
      UNKNOWN_FIELD,
    ]);
  });
});
