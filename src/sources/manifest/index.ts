import { mayContainYaml } from "../../repo/traits.js";
import { installerFiles } from "../declarations.js";
import type { Source } from "../source.js";
import { manifestPins } from "./operators.js";
import { mayContainRay } from "./read.js";
import { mayWrapRay } from "./wrappers.js";

export const manifest: Source = {
  traits: {
    ray: (_path, text) => mayContainRay(text),
    "wrapped-ray": (_path, text) => mayWrapRay(text),
    "yunikorn-pod": (_path, text) => text.includes("yunikorn") && /kind["']?\s*:\s*["']?Pod\b/.test(text),
  },
  reads: mayContainYaml,
  extract: async (tree) => ({ pins: manifestPins(await installerFiles(tree)) }),
};
