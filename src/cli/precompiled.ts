// Compiling is half of a short check's time, so the build saves V8's bytecode for it. Node 20 can load that only for a
// script, not for a module. Another V8 rejects the bytecode, and compiles the script as usual.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

type Check = typeof import("./check.js");
/** What `scripts/build.mjs` wraps the bundle in. */
type Wrapper = (module: object, require: NodeJS.Require, moduleUrl: string) => void;

export const BYTECODE = new URL("check.bytecode", import.meta.url);

export function loadCheck(): { command: Check; script: Script } {
  const url = new URL("check.script.js", import.meta.url);
  // Node 20 decodes it more slowly where `readFileSync` is given the encoding.
  const script = new Script(readFileSync(url).toString(), {
    filename: fileURLToPath(url),
    cachedData: existsSync(BYTECODE) ? readFileSync(BYTECODE) : undefined,
  });
  const module = { exports: {} as Check };
  (script.runInThisContext() as Wrapper)(module, createRequire(url), url.href);
  return { command: module.exports, script };
}
