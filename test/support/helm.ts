import fs from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../src/sources/sandbox/process.js";
import { folderWith } from "./processes.js";

/** A folder for PATH in which `helm` is a script, or is missing. `mend` makes it the real one. */
export function helmStandIn(script) {
  const folder = folderWith({});
  const become = (text) => {
    fs.writeFileSync(join(folder, "next"), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    fs.renameSync(join(folder, "next"), join(folder, "helm"));
  };
  if (script) become(script);
  return { folder, become, mend: () => become(`exec "${findOnPath("helm")}" "$@"`) };
}
