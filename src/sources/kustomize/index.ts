import { mayContainYaml } from "../../repo/traits.js";
import { combineExtractions, type Source } from "../source.js";
import { installsOf } from "./operators.js";

/** What a generator or a patch may read. */
const OTHER_INPUT = /\.(?:env|properties|patch)$/;

export const kustomize: Source = {
  traits: {
    kustomization: (path) => /(?:^|\/)(?:kustomization\.ya?ml|Kustomization)$/.test(path),
    /** Such as `argocd-cm`, or the values of Argo CD's chart. */
    "no-load-restrictions": (_path, text) => text.includes("LoadRestrictionsNone"),
  },
  reads: (path) => mayContainYaml(path) || OTHER_INPUT.test(path),
  searches: mayContainYaml,
  prefiltered: ["kustomization"],
  async extract(tree, charts) {
    const files = await tree.yamlWithTrait("kustomization");
    return combineExtractions(await Promise.all(files.map((file) => installsOf(file, charts, tree))));
  },
};
