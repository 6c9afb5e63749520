import { isMap, listAt, stringAt, valueAt } from "../../data/value.js";
import { resolvePath } from "../../repo/paths.js";
import { type Declaration, literal } from "../declarations.js";
import type { DeployedDirectory, RayFolderTest } from "../deployers.js";
import { rewritesOf } from "../rewrites.js";

/** The name that `flux bootstrap` gives to the source of the repository itself. */
const OWN_SOURCE = "flux-system";

const sourceNameOf = ({ value }: Declaration): string | undefined => stringAt(value, ["spec", "sourceRef", "name"]);

/** @param isPatched Whether some patch gives Flux Kustomizations a `postBuild`. */
export function directoriesOfFlux(
  kustomizations: readonly Declaration[],
  isPatched: boolean,
  holdsRay: RayFolderTest,
): DeployedDirectory[] {
  const hasOwnSource = kustomizations.some((kustomization) => sourceNameOf(kustomization) === OWN_SOURCE);
  const mayAllSubstitute =
    isPatched ||
    kustomizations.some(({ value }) => JSON.stringify(listAt(value, ["spec", "patches"])).includes("postBuild"));
  return kustomizations.flatMap((kustomization): DeployedDirectory[] => {
    const { value } = kustomization;
    const path = literal(stringAt(value, ["spec", "path"]) ?? "");
    const folder = path === undefined ? undefined : resolvePath("", path);
    // Every repository has a root, so there the path alone doesn't show that this one is meant.
    const isForeignRoot =
      folder === "" &&
      sourceNameOf(kustomization) !== OWN_SOURCE &&
      (hasOwnSource || stringAt(value, ["spec", "sourceRef", "kind"]) !== "GitRepository");
    if (folder === undefined || isForeignRoot || !isMap(value.spec)) return [];
    const rayPatches = kustomization.rayPatchesAt(["spec"], (component) => holdsRay(folder, component));
    const mayOverwrite = rayPatches.length > 0 || "images" in value.spec || "components" in value.spec;
    return [
      {
        folder,
        delivery: { tool: "Flux", place: kustomization.place(["spec", "path"]), apply: "server-side" },
        substitutes: mayAllSubstitute || mayOverwrite || isMap(valueAt(value, ["spec", "postBuild"])),
        takes: (file) => /\.ya?ml$/.test(file),
        rayPatches,
        rewrites: rewritesOf(value.spec, rayPatches.length > 0),
      },
    ];
  });
}
