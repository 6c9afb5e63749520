// A release carries the Action's bundle. Any other commit is built first.
import { execFileSync } from "node:child_process";
import fs from "node:fs";

const bundle = new URL("../dist/action.js", import.meta.url);
if (!fs.existsSync(bundle)) {
  console.log("This commit of ray-review is no release, so it is built first. Use a tag such as v0 to save that time.");
  // The token is none of the build's business.
  const { INPUT_TOKEN: _token, ...env } = process.env;
  execFileSync(process.execPath, ["scripts/get-ready.mjs"], {
    cwd: new URL("..", import.meta.url),
    env,
    stdio: "inherit",
  });
}
await import(bundle);
