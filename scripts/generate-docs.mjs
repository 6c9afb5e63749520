// Writes the rules' pages and the settings' JSON Schema. With --check it writes nothing, and exits 1 if any is stale.
import fs from "node:fs";
import { dirname } from "node:path";
import { loadSource } from "./load-source.mjs";
import { familyPage, indexPage, tablePage } from "./rule-pages.mjs";
import { runExample } from "./run-example.mjs";

const FOLDER = "docs/rules";
const source = await loadSource([
  "index",
  "config/definition",
  "model/releases",
  "rules/families",
  "rules/index",
  "rules/references",
  "rules/rule-set",
  "../test/support/manifests",
]);

const wanted = new Map([["settings.schema.json", `${JSON.stringify(source.settingsJsonSchema(), null, 2)}\n`]]);
const ruleSet = new source.RuleSet();
const all = [];
for (const [path, { title, rules }] of Object.entries(source.RULE_TABLES)) {
  const own = [];
  for (const rule of rules.map(({ id }) => ruleSet.get(id)))
    own.push({ ...rule, path, links: (rule.references ?? []).map(source.linkOf), ...(await runExample(rule, source)) });
  wanted.set(`${FOLDER}/${path}.md`, tablePage(title, own));
  all.push(...own);
}
const families = Object.entries(source.FAMILIES).map(([family, [, covers]]) => ({
  family,
  covers,
  rules: all.filter(({ id }) => source.prefixOf(id) === family),
}));
for (const { family, covers, rules } of families)
  wanted.set(`${FOLDER}/${family}/README.md`, familyPage(family, covers, rules));
wanted.set(`${FOLDER}/README.md`, indexPage(families));

const present = fs.existsSync(FOLDER)
  ? fs
      .readdirSync(FOLDER, { recursive: true })
      .filter((name) => name.endsWith(".md"))
      .map((name) => `${FOLDER}/${name}`)
  : [];
const stale = [...new Set([...wanted.keys(), ...present])].filter(
  (path) => !fs.existsSync(path) || fs.readFileSync(path, "utf8") !== wanted.get(path),
);

if (process.argv.includes("--check")) {
  if (stale.length > 0) console.error(`Out of date; run \`npm run docs\`:\n${stale.join("\n")}`);
  process.exitCode = stale.length > 0 ? 1 : 0;
} else {
  for (const path of stale) {
    fs.mkdirSync(dirname(path), { recursive: true });
    if (wanted.has(path)) fs.writeFileSync(path, wanted.get(path));
    else fs.rmSync(path);
  }
}
