import { expect, jest, test } from "@jest/globals";
import { review } from "../../src/engine/review.js";
import { Tree } from "../../src/repo/tree.js";
import { discover } from "../../src/sources/discover.js";
import { snapshotOfTexts } from "../../src/sources/index.js";
import { YamlDocument } from "../../src/yaml/document.js";
import { manifest } from "../support/manifests.js";
import { operatorApplication } from "../support/pins.js";
import {
  argo,
  chartAndValues,
  chartSource,
  FRACTION,
  fractionIn,
  indent,
  reviewed,
  SERVER_SIDE,
  WHOLE,
} from "./gitops.js";

const app = (name, version, ...files) =>
  argo(chartAndValues(version, `valueFiles: [${files.map((file) => `$values/${file}`).join(", ")}]`), name);
const BASE = {
  "apps/dev.yaml": app("dev", "1.7.0", "common.yaml", "dev.yaml"),
  "apps/prod.yaml": app("prod", "1.6.2", "common.yaml", "prod.yaml"),
  "common.yaml": WHOLE,
  "dev.yaml": "worker: {replicas: 1}\n",
  "prod.yaml": "worker: {replicas: 2}\n",
  "other/cluster.yaml": manifest("cluster"),
};

test.each([
  ["common.yaml", ["dev-kuberay", "prod-kuberay"]],
  ["prod.yaml", ["prod-kuberay"]],
  ["apps/dev.yaml", ["dev-kuberay"]],
  ["README.md", []],
])("a change to %s reaches %j", async (path, names) => {
  const head = snapshotOfTexts({ ...BASE, [path]: `${BASE[path] ?? ""}# more\n` });
  const { checked } = await review({ head, base: snapshotOfTexts(BASE), affectedOnly: true });
  expect(checked.map(({ name }) => name)).toEqual(names);
});

test("an error in shared values is one finding, which names the deployments", async () => {
  const { found, findings } = await reviewed({ ...BASE, "common.yaml": FRACTION }, { base: BASE });
  expect(found).toEqual([fractionIn("common.yaml")]);
  expect(findings.filter(({ blocking }) => blocking)).toMatchObject([
    { deployments: ["apps/dev.yaml (dev)", "apps/prod.yaml (prod)"] },
  ]);
});

test("an error that moves from inline values to a file is still old", async () => {
  const base = { "app.yaml": argo(`source:\n${indent(chartSource("1.7.0", `values: |\n${indent(FRACTION, 2)}`), 2)}`) };
  const { found, failed } = await reviewed(
    { "app.yaml": app("demo", "1.7.0", "v.yaml"), "v.yaml": FRACTION },
    { base },
  );
  expect({ found, failed }).toEqual({ found: [fractionIn("v.yaml")], failed: false });
});

test("a key of a file that another chart reads too is left alone", async () => {
  const files = { "a.yaml": app("demo", "1.7.0", "common.yaml"), "common.yaml": "architecture: standalone\n" };
  expect((await reviewed(files)).found).toHaveLength(1);
  const redis = argo("source: {chart: redis, helm: {valueFiles: [$values/common.yaml]}}");
  expect((await reviewed({ ...files, "b.yaml": redis })).found).toEqual([]);
});

const UNRELATED = {
  "apps/web.yaml": `# unrelated\n${argo("source: {path: web/prod}")}`,
  "apps/db.yaml": `# unrelated\n${argo("source: {path: db, helm: {valueFiles: [big.yaml]}}")}`,
  "db/Chart.yaml": "# unrelated\nname: db\n",
  "db/big.yaml": "# unrelated\nreplicas: 3\n",
  "web/base/kustomization.yaml": "# unrelated\nresources: [deployment.yaml]\n",
  "web/base/deployment.yaml": "# unrelated\nkind: Deployment\n",
  "web/prod/kustomization.yaml": "# unrelated\nresources: [../base]\n",
};
const OVERLAID = {
  "apps/ml.yaml": argo(`source: {path: "ml/prod eu"}\n${SERVER_SIDE}`),
  "ml/base/kustomization.yaml": "resources: [cluster.yaml]\n",
  "ml/base/cluster.yaml": manifest("cluster"),
  "ml/prod eu/kustomization.yaml": "resources: [../base]\ncomponents: [../../shared/labels]\n",
  "shared/labels/kustomization.yaml": "kind: Component\npatches: [{path: team.yaml}]\n",
  "shared/labels/team.yaml": "[]\n",
};

async function discovered(files) {
  const spy = jest.spyOn(YamlDocument.prototype, "value", "get");
  const deployments = await discover(new Tree(snapshotOfTexts(files)), [], () => undefined);
  const parsed = spy.mock.contexts.map(({ text }) => text);
  spy.mockRestore();
  return { deployments, parsed };
}

test("in a repository without Ray, nothing is parsed", async () => {
  expect(await discovered(UNRELATED)).toEqual({ deployments: [], parsed: [] });
});

test("an operator's Application is parsed, and still none of the others", async () => {
  const { parsed } = await discovered({ ...UNRELATED, "apps/operator.yaml": operatorApplication("1.4.2") });
  expect(new Set(parsed)).toEqual(new Set([operatorApplication("1.4.2")]));
});

test("what leads to Ray without naming it is followed, and nothing else is parsed", async () => {
  const { deployments, parsed } = await discovered({ ...UNRELATED, ...OVERLAID });
  expect(deployments).toMatchObject([
    {
      root: "ml/prod eu/kustomization.yaml",
      delivery: { apply: "server-side" },
      inputs: expect.arrayContaining(["shared/labels/team.yaml", "apps/ml.yaml"]),
    },
  ]);
  expect(parsed).not.toEqual([]);
  expect(parsed.filter((text) => text.includes("# unrelated"))).toEqual([]);
});
