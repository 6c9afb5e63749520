import { isMap } from "../../data/value.js";
import type { Node } from "../../repo/node.js";
import { resolvePath } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { type Declaration, knownText } from "../declarations.js";
import type { DeployedFolder } from "../deployers.js";
import { fluxKustomizationsOf, rayFoldersOf, rayPatchesIn } from "../gitops/extract.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { upstreamManifestPins } from "../pins/flags.js";
import { combineExtractions, type Extraction } from "../source.js";
import { destinationOf, type Lookup, revisionOf } from "./references.js";

/** The name that `flux bootstrap` gives to the source of the repository itself. */
export const OWN_SOURCE = "flux-system";

const hasOwnSource = (object: Declaration): boolean => object.at("spec", "sourceRef", "name").value === OWN_SOURCE;

/** Flux substitutes nothing where it has no variable at all. */
function variablesOf(postBuild: Node, mayBePatched: boolean): DeployedFolder["variables"] {
  const names = postBuild.at("substitute").entries.map(([name]) => name);
  const hasSources = postBuild.at("substituteFrom").items.length > 0;
  return names.length > 0 || hasSources
    ? { names, hasMore: hasSources || mayBePatched, place: postBuild.place }
    : undefined;
}

export async function deployedByKustomizations(tree: Tree, lookup: Lookup): Promise<Extraction> {
  const [kustomizations, rayFolders] = [await fluxKustomizationsOf(tree), await rayFoldersOf(tree)];
  const patchers = kustomizations.length > 0 ? await tree.yamlWithTrait("kustomization") : [];
  const isPatched = [
    ...patchers.filter(({ node }) => !node.at("spec").exists).map(({ text }) => text),
    ...kustomizations.map((object) => JSON.stringify(object.at("spec", "patches").value)),
  ].some((text) => text.includes("postBuild"));
  const isBootstrapped = kustomizations.some(hasOwnSource);
  const found = combineExtractions([]);
  for (const object of kustomizations) {
    const spec = object.at("spec");
    const path = knownText(spec.at("path").string ?? "");
    const source = lookup(object, spec.at("sourceRef"));
    const url = source?.at("spec", "url");
    const destination = destinationOf(object);
    const pins = source && url ? upstreamManifestPins(url.text, path, revisionOf(source) ?? url, object) : [];
    found.pins.push(...pins.map((pin) => ({ ...pin, destination })));

    const folder = path === undefined ? undefined : resolvePath("", path);
    // Every repository has a root, so there the path alone doesn't show that this one is meant.
    const isForeignRoot =
      folder === "" &&
      !hasOwnSource(object) &&
      (isBootstrapped || spec.at("sourceRef", "kind").value !== "GitRepository");
    if (folder === undefined || isForeignRoot || !isMap(spec.value) || object.isTemplate) continue;
    const rayPatches = rayPatchesIn(spec, (component) => rayFolders.has(resolvePath(folder, component)));
    const mayOverwrite = rayPatches.length > 0 || "images" in spec.value || "components" in spec.value;
    const namespace = spec.at("targetNamespace").text;
    found.directories.push({
      folder,
      delivery: { tool: "Flux", place: spec.at("path").place, apply: "server-side", destination },
      placement: { namespace, isForced: namespace !== undefined, application: object.id },
      substitutes: isPatched || mayOverwrite || isMap(spec.at("postBuild").value),
      variables: variablesOf(spec.at("postBuild"), isPatched),
      takes: (file) => /\.ya?ml$/.test(file),
      rayPatches,
      rewrites: rewritesOf(spec.value, rayPatches.length > 0),
    });
  }
  return found;
}
