import { mayContainYaml } from "../../repo/traits.js";
import { gitOpsObjects, readOverlaid, unreadableObjects } from "../gitops/extract.js";
import { pathsThatNameNothing } from "../gitops/paths.js";
import type { Source } from "../source.js";
import { deployedByArgo } from "./application.js";
import { Repositories } from "./repositories.js";

const KINDS = ["Application", "ApplicationSet"];

export const argo: Source = {
  traits: {
    argo: (_path, text) => text.includes("argoproj.io/") && /kind["']?\s*:\s*["']?Application/.test(text),
    "argo-skipped": (_path, text) => text.includes("+argocd:skip-file-rendering"),
  },
  reads: mayContainYaml,
  prefiltered: ["argo"],
  async extract(tree, charts) {
    const objects = (await gitOpsObjects(tree)).filter((object) => object.is("argoproj.io", ...KINDS));
    const repositories = new Repositories(objects, tree);
    return {
      ...(await readOverlaid(tree, objects, (object) => deployedByArgo(object, charts, tree, repositories))),
      unreadable: [
        ...(await unreadableObjects(tree, "argo", KINDS)),
        ...pathsThatNameNothing(objects, tree, (url) => repositories.ownerOf(url) === "this"),
      ],
    };
  },
};
