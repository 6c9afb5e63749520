// Holds the evaluator against `tofu console`.
import { spawnSync } from "node:child_process";
import { expect } from "@jest/globals";
import fc from "fast-check";
import { parse } from "yaml";
import { ModuleScope } from "../../../src/sources/terraform/scope.js";
import { parseHcl } from "../../../src/sources/terraform/syntax.js";
import { knownValueOf } from "../../../src/sources/terms/term.js";
import { holds } from "../../property/runs.js";
import { testWith } from "../../support/harness.js";
import { folderWith } from "../../support/processes.js";

const DEFINITIONS = `
variable "gpus" { default = 2 }
variable "team" { default = "ads" }
variable "spot" { default = true }
variable "groups" {
  default = { small = { cpu = 1, memory = "8Gi" }, large = { cpu = 8, memory = "64Gi" } }
}
locals {
  zones = ["b", "a", "b"]
}
`;
const FILES = {
  "loop.tftpl":
    "groups:\n%{ for name, group in groups ~}\n  ${name}:\n    cpu: ${group.cpu * 2}\n%{ endfor ~}\nend: $${HOME}\n",
  "choice.tftpl":
    "a: 1\n  %{~ if spot ~}\nspot: true\n  %{~ else ~}\nspot: false\n  %{~ endif ~}\nb: %{ if !spot }x%{ endif }y\n",
  "block.tftpl": "resources:\n  limits:\n    ${indent(4, chomp(yamlencode(limits)))}\n",
  "plain.yaml": "head:\n  env: [a, 1, true]\n",
};
const EXPRESSIONS = [
  '"${var.team}-${var.gpus + 1}x"',
  '"a\\"b\\n$${c} 50%"',
  "1 + 2 * 3 - 8 / 4 % 3",
  "-var.gpus",
  'var.gpus > 1 && !var.spot || var.team == "ads"',
  'var.spot ? var.gpus > 4 ? "many" : "few" : "none"',
  '{ "nvidia.com/gpu" = var.gpus, (var.team) = 1, "a-${var.team}" : null }',
  "[for name, group in var.groups : group.memory if group.cpu > 1]",
  "{ for zone in distinct(local.zones) : zone => upper(zone) }",
  '[for index, zone in local.zones : "${index}${zone}"]',
  "merge(var.groups.small, { cpu = 2 }, null)",
  'concat(local.zones, ["c"])[3]',
  "flatten([[1], [2, [3]]])",
  'compact(["a", "", "b"])',
  "toset(local.zones)",
  'lookup(var.groups["large"], "gpu", 0)',
  "try(var.groups.tiny.cpu, 1)",
  'coalesce("", var.team)',
  "[keys(var.groups), values(var.groups.small), length(local.zones)]",
  '[contains(local.zones, "a"), contains(local.zones, "z")]',
  'format("%s:%d %q 5%%", var.team, var.gpus, "x")',
  'join(",", split("/", "a/b/c"))',
  '[replace("a.b.c", ".", "-"), trimprefix("v1.4", "v"), trimspace(" a\\n"), lower("Ab"), chomp("a\\n\\n")]',
  '[tostring(var.gpus), tonumber("3"), min(1, 2), max(1, 2), floor(1.5), ceil(1.5)]',
  "jsonencode(var.groups)",
  'yamldecode(yamlencode({ a = [{ b = 1, c = [] }, "x: y"], d = {}, e = "1", f = "two\\nlines" }))',
  'yamldecode(file("${path.module}/plain.yaml")).head',
  'templatefile("loop.tftpl", { groups = var.groups })',
  'templatefile("choice.tftpl", { spot = var.spot })',
  'templatefile("choice.tftpl", { spot = false })',
  'yamldecode(templatefile("block.tftpl", { limits = var.groups.large }))',
  "<<-EOT\n    head:\n      team: ${var.team}\n\n    ${var.team}: 1\n    ---\n  EOT\n",
  "<<EOT\n  a: ${var.gpus}\nEOT\n",
  "<<-EOT\n    zones:\n    %{ for zone in local.zones ~}\n    - ${zone}\n    %{ endfor ~}\n  EOT\n",
];

function bothOf(expressions) {
  const text = `${DEFINITIONS}locals {\n${expressions.map((own, index) => `  e${index} = ${own}\n`).join("")}}\n`;
  const cwd = folderWith({ ...FILES, "main.tf": text });
  const input = `base64encode(jsonencode([${expressions.map((_own, index) => `local.e${index}`).join(", ")}]))`;
  const { stdout, stderr } = spawnSync("tofu", ["console", "-no-color"], {
    cwd,
    input,
    encoding: "utf8",
    env: { PATH: process.env.PATH, HOME: cwd },
  });
  const [, encoded] = /^"(.*)"$/m.exec(stdout) ?? [];
  expect(encoded ?? stderr).toMatch(/^[\w+/=]+$/);
  const run = { root: ".", read: (path) => FILES[path] && { path, text: FILES[path] }, budget: { steps: 1e6 } };
  const scope = new ModuleScope(".", [{ path: "main.tf", text, body: parseHcl(text) }], run);
  const named = (values) => expressions.map((own, index) => [own, values[index]]);
  return {
    ours: named(expressions.map((_own, index) => knownValueOf(scope.named(`local.e${index}`)))),
    theirs: named(parse(Buffer.from(encoded, "base64").toString())),
  };
}

testWith("tofu")("each form of expression has the value that OpenTofu gives it", () => {
  const { ours, theirs } = bothOf(EXPRESSIONS);
  expect(ours).toEqual(theirs);
});

const spaced = (...parts) => fc.tuple(...parts).map((words) => words.join(" "));
const { number } = fc.letrec((tie) => ({
  number: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom("1", "2", "7", "var.gpus"),
    spaced(tie("number"), fc.constantFrom("+", "-", "*"), tie("number")),
    fc.tuple(tie("truth"), tie("number"), tie("number")).map(([test, a, b]) => `(${test} ? ${a} : ${b})`),
  ),
  truth: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom("var.spot", "!var.spot"),
    spaced(tie("number"), fc.constantFrom("<", ">=", "==", "!="), tie("number")),
    spaced(tie("truth"), fc.constantFrom("&&", "||"), tie("truth")),
  ),
}));

testWith("tofu")("operators bind as they do in OpenTofu", async () => {
  const property = fc.property(fc.array(number, { minLength: 60, maxLength: 60 }), (expressions) => {
    const { ours, theirs } = bothOf(expressions);
    expect(JSON.stringify(ours)).toBe(JSON.stringify(theirs));
  });
  await holds(property, 0.1);
});
