import { mayHoldYaml } from "../../repo/traits.js";
import { installerFiles } from "../declarations.js";
import type { Source } from "../source.js";
import { manifestPins } from "./operators.js";
import { mayHoldRay } from "./read.js";

export const manifest: Source = {
  traits: {
    ray: (_path, text) => mayHoldRay(text),
    "yunikorn-pod": (_path, text) => text.includes("yunikorn") && /kind["']?\s*:\s*["']?Pod\b/.test(text),
  },
  reads: mayHoldYaml,
  extract: async (tree) => ({ pins: manifestPins(await installerFiles(tree)) }),
};
