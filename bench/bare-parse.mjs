// The yardstick: reads and parses every file of a folder with `yaml`, and does nothing else.
import fs from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";

const [folder] = process.argv.slice(2);
const paths = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".yaml"));
for (const path of paths)
  for (const document of parseAllDocuments(fs.readFileSync(join(folder, path), "utf8"))) document.toJS();
console.log(paths.length);
