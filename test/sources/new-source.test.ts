// What adding a tool takes. This one is made up: a `.ship` file names a chart, with its version and values.
import { expect, jest, test } from "@jest/globals";
import { check } from "../../src/index.js";
import { faultOf } from "../../src/repo/diagnostics.js";
import { declarationsIn } from "../../src/sources/declarations.js";
import { plainRelease } from "../../src/sources/deployers.js";
import { isReadBySource, SOURCES } from "../../src/sources/index.js";
import { pinsIn } from "../support/pins.js";
import { FRACTION, fractionIn, indent, reviewed, WHOLE } from "./gitops.js";

const extract = jest.fn(async (tree, charts) => {
  const files = await tree.yamlWithTrait("ship");
  const releases = declarationsIn(files).flatMap((object) => {
    const chart = charts.published(object.at("ships"), object.at("version"));
    const values = (current) => object.valuesIn(current, (own) => own.valuesAt(own.at("with")));
    return chart ? { ...plainRelease(object.at("ships").place, chart), values } : [];
  });
  const unreadable = files.flatMap(({ path, documents }) => documents.flatMap((one) => faultOf(path, one) ?? []));
  return { releases, unreadable };
});

const wasRead = isReadBySource("train.ship");
SOURCES.push({
  traits: { ship: (_path, text) => text.includes("ships:") },
  reads: (path) => path.endsWith(".ship"),
  extract,
});

const cluster = (values) => ({ "train.ship": `ships: ray-cluster\nversion: 1.7.0\nwith:\n${indent(values, 2)}` });
const OPERATOR = {
  "operator.ship": "ships: kuberay-operator\nversion: 1.5.1\nwith:\n  batchScheduler: {name: volcano}\n",
};

test("a change to its file is reviewed", () => {
  expect([wasRead, isReadBySource("train.ship")]).toEqual([false, true]);
});

test("its release of Ray's chart is checked, and fixed where it is written", async () => {
  expect(await reviewed(cluster(FRACTION))).toMatchObject({
    found: [fractionIn("train.ship")],
    fixes: [['train.ship: cpu: "0.5"']],
  });
});

test("its release of the operator's chart is a pin", async () => {
  expect(await pinsIn(OPERATOR)).toMatchObject([{ component: "kuberay", batchScheduler: { value: "volcano" } }]);
  const { versions } = await check({ files: { ...OPERATOR, ...cluster(WHOLE) } });
  expect(versions).toMatchObject([{ version: "1.5.1", source: "pin", place: { file: "operator.ship", line: 2 } }]);
});

test("breaking its file is an error", async () => {
  const { failed, findings } = await check({ base: cluster(WHOLE), files: cluster("worker: [\n") });
  expect(failed).toBe(true);
  expect(findings).toMatchObject([{ rule: "source/invalid-yaml", file: "train.ship", severity: "error" }]);
});

test("it reads a tree once, for pins and targets together", async () => {
  extract.mockClear();
  await check({ files: { ...OPERATOR, ...cluster(WHOLE) } });
  expect(extract).toHaveBeenCalledTimes(1);
});
