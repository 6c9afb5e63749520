// Installs the dependencies if any is missing, and builds, so that the tests and the demo work in a fresh clone.
// It is also the `prepare` script, which a global install from a Git URL runs without any, and with its own settings.
import { spawnSync } from "node:child_process";
import fs from "node:fs";

const { dependencies, devDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const isInstalled = (name) => fs.existsSync(`node_modules/${name}/package.json`);

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  const install =
    "npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error";
  const { status } = spawnSync(install, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}
await import("./build.mjs");
