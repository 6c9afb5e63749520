import { expect } from "@jest/globals";
import { testWith } from "../../support/harness.js";
import { folderWith, runProgram } from "../../support/processes.js";
import { change } from "../../support/review.js";
import { reviewed } from "../gitops.js";
import { CHART, deployed } from "./chart.js";

const SCHEMA = "chart/values.schema.json";
const release = (schema, values, helm = "") => ({
  ...CHART,
  ...deployed("prod", `valueFiles: [prod.yaml]\n${helm}`),
  [SCHEMA]: typeof schema === "string" ? schema : JSON.stringify(schema),
  "chart/prod.yaml": `${values}\n`,
});
const team = (schema) => ({ properties: { team: schema } });

testWith("helm").each([
  ["a type", team({ type: "string" }), "team: 7", "team: speech"],
  ["a pattern", team({ pattern: "^[a-z]+$" }), "team: Speech", "team: speech"],
  ["a choice", team({ enum: ["vision", "speech"] }), "team: ads", "team: speech"],
  ["a required key", { required: ["cost"] }, "team: ads", "cost: 1"],
  ["a closed map", { properties: { more: { additionalProperties: false } } }, "more: {a: 1}", "more: {}"],
  [
    "a definition",
    { definitions: { a: { maxLength: 6 } }, ...team({ $ref: "#/definitions/a" }) },
    "team: research",
    "team: ads",
  ],
  ["one of two forms", team({ anyOf: [{ type: "string" }, { minimum: 9 }] }), "team: 7", "team: 10"],
])("values that break %s are one error, as Helm has it", async (_name, schema, bad, good) => {
  for (const values of [bad, good]) {
    const files = release(schema, values);
    const { status } = await runProgram("helm", ["template", "chart", "-f", "chart/prod.yaml"], {
      cwd: folderWith(files),
    });
    const wanted = values === bad ? [1, [`error helm/values-schema chart/prod.yaml: ${bad}`]] : [0, []];
    expect([status, (await reviewed(files)).found]).toEqual(wanted);
  }
});

testWith("helm")("an outside `$ref` is not followed, and the rest of the schema holds", async () => {
  const schema = { properties: { head: { $ref: "https://schemas.example/head.json" }, team: { type: "string" } } };
  expect((await reviewed(release(schema, "team: 7"))).found).toEqual([
    "error helm/values-schema chart/prod.yaml: team: 7",
  ]);
});

testWith("helm")("a deployer that skips the schema is not held to it", async () => {
  const files = release(team({ type: "string" }), "team: 7", "skipSchemaValidation: true");
  expect(await reviewed(files)).toMatchObject({ found: [], names: ["demo"] });
});

testWith("helm").each([
  ["stricter", team({ type: "string" }), "chart/prod.yaml"],
  ["no JSON", '{"type": "object",}', SCHEMA],
])("a change that makes only the schema %s blocks", async (_name, schema, file) => {
  expect(await change(release({}, "team: 7"), release(schema, "team: 7"))).toEqual([
    `blocking error helm/values-schema ${file}`,
  ]);
});
