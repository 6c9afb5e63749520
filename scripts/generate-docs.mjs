// Writes the rules' pages and the settings' JSON Schema. With --check it writes nothing, and exits 1 if any is stale.
import fs from "node:fs";
import { dirname } from "node:path";
import { loadSource } from "./load-source.mjs";

const FOLDER = "docs/rules";
const { RULE_TABLES, indexPage, tablePage, settingsJsonSchema } = await loadSource([
  "rules/index",
  "report/rule-pages",
  "config/definition",
]);

const wanted = new Map([
  ["settings.schema.json", `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`],
  [`${FOLDER}/README.md`, indexPage()],
]);
for (const [page, table] of Object.entries(RULE_TABLES)) wanted.set(`${FOLDER}/${page}.md`, tablePage(table));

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
