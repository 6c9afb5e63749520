import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

/** What these modules of `src/` export. Scripts need parts of the source that the package doesn't offer. */
export async function loadSource(modules) {
  // From there the bundle finds the project's packages.
  const folder = fs.mkdtempSync(join(root, "node_modules/.source-"));
  process.once("exit", () => fs.rmSync(folder, { recursive: true }));
  const outfile = join(folder, "source.mjs");
  await build({
    stdin: {
      contents: modules.map((name) => `export * from "./${name}.ts";`).join("\n"),
      resolveDir: join(root, "src"),
    },
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    outfile,
  });
  return import(pathToFileURL(outfile));
}
