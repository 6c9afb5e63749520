import { expect, test } from "@jest/globals";
import { containsSecret, redact } from "../../src/data/secrets.js";
import { check } from "../../src/index.js";
import { chartWith, TEMPLATE, VALUES } from "../sources/helm/chart.js";
import { overlay } from "../sources/kustomize/overlay.js";
import { testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { job } from "../support/review.js";

const SECRET = "73914682";
const env = (...items) => manifest("headContainer", `env:\n${items.map((item) => `  - {${item}}`).join("\n")}`);
const runtimeEnv = (yaml) => job(`runtimeEnvYAML: |\n  ${yaml}`);

test.each([
  ["a number in a variable", env(`name: DB_PASSWORD, value: ${SECRET}`)],
  ...["DB_PASS", "OPENAI_KEY", "SENTRY_DSN", "MYSQL_PWD", "GITHUB_PAT"].map((name) => [
    name,
    env(`name: ${name}, value: ${SECRET}`),
  ]),
  ["a signed URL", runtimeEnv(`working_dir: "https://example.com/code?sv=1&sig=x${SECRET}"`)],
  ["a list in a variable", env(`name: HF_TOKEN, value: [x${SECRET}]`)],
  ["a variable given twice", env(`name: API_KEY, value: a${SECRET}`, `name: API_KEY, value: b${SECRET}`)],
  ["a variable's name and value in one", env(`name: "API_KEY=x${SECRET}"`, `name: "API_KEY=x${SECRET}"`)],
  ["a variable written as text", manifest("headContainer", `env: ["DB_PASSWORD=x${SECRET}"]`)],
  ["variables written as a map", manifest("headContainer", `env: {DB_PASSWORD: x${SECRET}}`)],
  ["a misspelt key in a variable", env(`name: DB_PASSWORD, valeu: x${SECRET}`)],
  ["text in place of a variable's source", env(`name: DB_PASSWORD, valueFrom: x${SECRET}`)],
  ["a number in the start parameters", manifest("head", `rayStartParams: {redis-password: ${SECRET}}`)],
  ["shell characters in the start parameters", manifest("head", `rayStartParams: {redis-password: "a ${SECRET};'b"}`)],
  ["a misspelt start parameter", manifest("head", `rayStartParams: {redis_password: "x${SECRET}"}`)],
  ["a start parameter with dashes", manifest("head", `rayStartParams: {--redis-password: "x${SECRET}"}`)],
  [
    "text in place of a Redis password's map",
    manifest("cluster", `gcsFaultToleranceOptions: {redisAddress: "r:1", redisPassword: x${SECRET}}`),
  ],
  [
    "a number as a Redis password",
    manifest("cluster", `gcsFaultToleranceOptions: {redisAddress: "r:1", redisPassword: {value: ${SECRET}}}`),
  ],
  ["a label", manifest("RayCluster", `metadata:\n  labels: {api-token: "${SECRET}!"}`)],
  ["a runtime environment's variable", runtimeEnv(`env_vars: {HF_TOKEN: ${SECRET}}`)],
  ["a URL", runtimeEnv(`working_dir: "https://me:x${SECRET}@example.com/code"`)],
  ["broken YAML", job(`password: "${SECRET}\\q`)],
  ["a password that reads as an alias", job(`password: *x${SECRET}`)],
  ["a key given twice", job(`metadata: {token: a${SECRET}, token: b${SECRET}}`)],
])("the secret in %s is not echoed", async (_name, text) => {
  const { findings, notChecked } = await check({ files: { "a.yaml": text } });
  const words = findings.flatMap(({ message, field, fix, related }) => [
    message,
    field,
    fix?.title,
    ...related.map((place) => place.message),
  ]);
  expect(findings).not.toEqual([]);
  expect([...words, ...notChecked.map(({ reason }) => reason)].join("\n")).not.toContain(SECRET);
});

test.each([
  ["", `args: ["--password", "${SECRET}", 3]`, 'args: ["--password", ***, 3]'],
  ["", `args: [--api-key,${SECRET}]`, "args: [--api-key,***]"],
  ["  - --redis-password", `  - ${SECRET}`, "  - ***"],
  ['  "--token",\r', `  "${SECRET}",`, "  ***"],
  ["", `[{name: A}, {name: HF_TOKEN, value: ${SECRET}}]`, "[{name: A}, {name: HF_TOKEN, value: ***}]"],
  ["", 'args: ["--ask-password", "--port", "80"]', 'args: ["--ask-password", "--port", "80"]'],
  ["  - --ask-password", "  - --port", "  - --port"],
  ["", `url: https://a.example/b?sv=1&sig=${SECRET}&se=2`, "url: https://a.example/b?sv=1&sig=***"],
  ["", `- curl -H "X: Bearer ${SECRET}"`, '- curl -H "X: Bearer ***"'],
  ["", `dbPass: ${SECRET}`, "dbPass: ***"],
  ["", "{topologyKey: zone, key: gpu, bypass: all}", "{topologyKey: zone, key: gpu, bypass: all}"],
  ["  - --port", "  - 80", "  - 80"],
])("after %j, the line %j is shown as %j", (above, line, shown) => {
  expect(redact(line, above)).toBe(shown);
  expect(containsSecret([above, line])).toBe(shown !== line);
});

const failing = (action) =>
  chartWith(
    VALUES,
    "batch: 32",
    `batch: 32\ndb: {password: x${SECRET}}`,
    TEMPLATE,
    "spec:",
    `# {{ ${action} }}\nspec:`,
  );

testWith("helm", "kustomize").each([
  ["helm's `fail`", failing('fail (printf "bad %s" .Values.db.password)')],
  ["helm's `fail`, encoded", failing("fail (b64enc .Values.db.password)")],
  ["helm's `range`", failing("range .Values.db.password }}{{ end")],
  ["kustomize's generator", overlay(`secretGenerator:\n  - {name: db, literals: [x${SECRET}]}`)],
])("a secret that %s quotes is hidden", async (_name, files) => {
  const said = JSON.stringify(await check({ files }));
  expect(said).toContain("***");
  for (const form of [SECRET, btoa(`x${SECRET}`)]) expect(said).not.toContain(form);
});
