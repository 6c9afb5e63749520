// Bundles the package into dist/. The libraries that `check` needs go into the bundle, since loading their many
// files would double the command's start-up time.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname } from "node:path";
import { build } from "esbuild";
import ts from "typescript";

const BUNDLED = ["@exodus/bytes", "diff", "fastest-levenshtein", "js-yaml", "lru-cache", "picomatch", "yaml", "zod"];
const PUBLIC_TYPES = ["index", "data/result", "data/place"];
const { dependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));

fs.rmSync("dist", { recursive: true, force: true });
const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  // yaml's other build is the same code as ES modules, without debugging hooks, so unused parts can be left out.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  logLevel: "warning",
};
await build({
  ...common,
  entryPoints: {
    index: "src/index.ts",
    cli: "src/cli/main.ts",
    precompiled: "src/cli/precompiled.ts",
    worker: "src/app/worker.ts",
  },
  outdir: "dist",
  format: "esm",
  splitting: true,
});
await build({
  ...common,
  entryPoints: ["src/cli/check.ts"],
  outfile: "dist/check.script.js",
  format: "cjs",
  // The whole text is read on each start. Names and short lines keep a stack trace of use.
  minifyWhitespace: true,
  lineLimit: 200,
  define: { "import.meta.url": "moduleUrl" },
  banner: { js: "(function (module, require, moduleUrl) {" },
  footer: { js: "})" },
});
// The Action runs without node_modules, so it holds every library that it uses.
const { metafile } = await build({
  ...common,
  entryPoints: ["src/cli/action.ts"],
  outfile: "dist/action.js",
  format: "esm",
  external: [],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  metafile: true,
});
execFileSync(process.execPath, ["scripts/save-bytecode.mjs"], { stdio: ["ignore", "ignore", "inherit"] });

for (const name of PUBLIC_TYPES) {
  const source = fs.readFileSync(`src/${name}.ts`, "utf8");
  fs.mkdirSync(dirname(`dist/types/${name}`), { recursive: true });
  fs.writeFileSync(`dist/types/${name}.d.ts`, ts.transpileDeclaration(source, {}).outputText);
}

const inAction = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licences = [...new Set([...BUNDLED.map((name) => `node_modules/${name}`), ...inAction])].sort().map((folder) => {
  const { name, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} (${license})\n\n${file ? fs.readFileSync(`${folder}/${file}`, "utf8") : ""}`;
});
fs.writeFileSync("dist/BUNDLED-LICENSES.txt", licences.join("\n\n"));
