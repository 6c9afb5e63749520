import { mayContainYaml } from "../../repo/traits.js";
import { gitOpsObjects, onlyPinsOf, readOverlaid, unreadableObjects } from "../gitops/extract.js";
import { pathsThatNameNothing } from "../gitops/paths.js";
import { combineExtractions, type Source } from "../source.js";
import { deployedByKustomizations, OWN_SOURCE } from "./directories.js";
import { lookupIn } from "./references.js";
import { releasesOfFlux, releasesOfPatch } from "./releases.js";
import { holderFilesOf } from "./values-holders.js";

export const flux: Source = {
  traits: {
    flux: (_path, text) => text.includes(".toolkit.fluxcd.io/"),
    /** May be a ConfigMap or Secret that a HelmRelease takes values from. */
    "values-holder": (_path, text) =>
      /^kind: *["']?(?:ConfigMap|Secret)\b/m.test(text) && /^ +["']?[\w.-]{0,200}(?:values|\.ya?ml)["']?:/im.test(text),
  },
  reads: mayContainYaml,
  prefiltered: ["flux"],
  async extract(tree, charts) {
    const objects = await gitOpsObjects(tree);
    const context = { tree, charts, lookup: lookupIn(objects) };
    const helmReleases = objects.filter((object) => object.is("helm.toolkit.fluxcd.io", "HelmRelease"));
    const found = await readOverlaid(
      tree,
      helmReleases,
      async (object) => ({ releases: await releasesOfFlux(object, context) }),
      (object) => holderFilesOf(object, tree),
    );
    const read = new Set(found.releases.flatMap(({ inputs }) => inputs));
    const unapplied = helmReleases.filter(({ address }) => !read.has(address.file));
    return combineExtractions([
      found,
      onlyPinsOf({ releases: (await Promise.all(unapplied.map((patch) => releasesOfPatch(patch, context)))).flat() }),
      await deployedByKustomizations(tree, context.lookup),
      { unreadable: await unreadableObjects(tree, "flux", ["HelmRelease", "Kustomization"]) },
      { unreadable: pathsThatNameNothing(objects, tree, (source) => source === OWN_SOURCE) },
    ]);
  },
};
