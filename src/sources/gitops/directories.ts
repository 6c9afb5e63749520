import { groupBy, uniqueBy } from "../../data/collections.js";
import { folderOf, foldersAbove, pathFrom } from "../../repo/paths.js";
import type { DeployedDirectory, DeployedFolder, Placement } from "../deployers.js";
import { type Target, uncheckedTarget } from "../source.js";
import { mergeRewrites } from "./rewrites.js";

/** A file that several tools deploy must suit the strictest. */
const strictness = ({ delivery, substitutes }: DeployedFolder): number =>
  (delivery.apply === "server-side" ? 4 : 0) + (delivery.selfHeal ? 2 : 0) + (substitutes ? 1 : 0);

/** The resources in a folder are checked as the folder has them, so its deployer's own patches are listed. */
export function unappliedPatches(directories: readonly DeployedDirectory[]): Target[] {
  const places = directories.flatMap(({ rayPatches }) => rayPatches);
  const reason =
    "a patch in an Application or a Flux Kustomization is not applied; one in a `kustomization.yaml` would be";
  return [...groupBy(places, ({ file }) => file)].map(([file, own]) =>
    uncheckedTarget(`${file}#patches`, file, ...uniqueBy(own, ({ line }) => line).map((place) => ({ place, reason }))),
  );
}

/** What several deployers send to different namespaces is in none that is known. */
export function placementOf([first, ...others]: readonly DeployedFolder[]): Placement {
  const isSame = others.every(({ placement }) => placement.namespace === first?.placement.namespace);
  return isSame ? { ...first?.placement } : { ...first?.placement, namespace: "<several>" };
}

/** Says who deploys a plain manifest. */
export class DeployedFolders {
  private readonly byFolder: Map<string, DeployedDirectory[]>;
  private readonly kustomizations: Set<string>;
  private readonly kustomized: Set<string>;

  constructor(directories: readonly DeployedDirectory[], kustomizations: readonly string[]) {
    this.byFolder = groupBy(
      directories.toSorted((a, b) => strictness(b) - strictness(a)),
      ({ folder }) => folder,
    );
    this.kustomizations = new Set(kustomizations);
    this.kustomized = new Set(kustomizations.map(folderOf));
  }

  /** Everything that applies a file as it is written, or that builds it where it is a kustomization. */
  deployersOf(path: string): DeployedFolder[] {
    if (!this.kustomizations.has(path)) return this.taking(path, foldersAbove(path));
    // Flux takes in the kustomizations that it finds below a folder that has none.
    const above = this.taking(path, foldersAbove(path).slice(1)).filter(({ delivery }) => delivery.tool === "Flux");
    return [...(this.byFolder.get(folderOf(path)) ?? []), ...above];
  }

  /** Who applies a file as it is written. */
  deployerOf(path: string): DeployedFolder | undefined {
    const found = this.taking(path, foldersAbove(path));
    const [strictest] = found.sort((a, b) => strictness(b) - strictness(a));
    return (
      strictest && {
        ...strictest,
        substitutes: found.some(({ substitutes }) => substitutes),
        placement: placementOf(found),
        rewrites: mergeRewrites(found.map(({ rewrites }) => rewrites)),
      }
    );
  }

  private taking(path: string, folders: readonly string[]): DeployedFolder[] {
    const found: DeployedFolder[] = [];
    let isBelowKustomization = false;
    for (const folder of folders) {
      const isKustomized = this.kustomized.has(folder);
      isBelowKustomization ||= isKustomized;
      const mayDescend = ({ delivery }: DeployedFolder): boolean => delivery.tool !== "Flux" || !isBelowKustomization;
      const deployers = (this.byFolder.get(folder) ?? []).filter(({ isPlain }) => isPlain || !isKustomized);
      found.push(...deployers.filter((own) => mayDescend(own) && own.takes(pathFrom(folder, path))));
    }
    return found;
  }
}
