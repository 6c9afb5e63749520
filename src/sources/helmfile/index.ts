import { mayContainYaml } from "../../repo/traits.js";
import { evaluatedAnew } from "../evaluated.js";
import type { Source } from "../source.js";

const HAS_ITS_KEYS = /^(?:releases|helmfiles):/m;

export const helmfile: Source = {
  traits: {
    helmfile: (path, text) =>
      HAS_ITS_KEYS.test(text) && (/helmfile/i.test(path) || /^[ \t-]{1,80}(?:chart|inherit|<<):/m.test(text)),
  },
  reads: mayContainYaml,
  extract: evaluatedAnew(async (tree, charts) => {
    const paths = await tree.withTrait("helmfile");
    const isOfUse = paths.length > 0 && (await tree.withTrait("pin", "ray", "ray-values", "ray-release")).length > 0;
    return isOfUse ? (await import("./files.js")).releasesOfHelmfiles(tree, charts, paths) : {};
  }),
};
