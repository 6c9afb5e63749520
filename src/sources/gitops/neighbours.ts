// Argo CD and Flux apply a folder as a whole, so one file that they cannot read holds back its Ray resources too.
import { refusalOf, type Unchecked } from "../../repo/diagnostics.js";
import { foldersAbove } from "../../repo/paths.js";
import type { Tree } from "../../repo/tree.js";
import { LARGEST_PARSED } from "../declarations.js";
import type { DeployedDirectory, DeployedFolder } from "../deployers.js";
import { notAnObject } from "../manifest/refusals.js";
import { nothingLoaded, type Target } from "../source.js";
import type { DeployedFolders } from "./directories.js";

const MANIFEST_KEYS = ["apiVersion:", "kind:", "metadata:"];

async function faultsIn(tree: Tree, path: string, { delivery: { tool } }: DeployedFolder): Promise<Unchecked[]> {
  const file = await tree.yaml(path);
  const lacking = MANIFEST_KEYS.filter((key) => !file?.text.includes(key)).length;
  // Argo CD passes over a broken file that doesn't look like a manifest.
  if (!file || (tool === "Argo CD" && lacking > 0)) return [];
  return file.documents
    .filter(({ text }) => text.length <= LARGEST_PARSED)
    .flatMap((document) => refusalOf(path, document) ?? ((lacking < 2 && notAnObject(file, document)) || []))
    .filter(({ fault }) => fault && fault.rule !== "source/over-limit")
    .map((own) => ({ ...own, reason: `${own.reason}. ${tool} then applies none of the Ray resources in this folder` }));
}

/** The other YAML files that are applied together with Ray's manifests. Each is only read once it changes. */
export function neighboursOf(
  manifests: readonly Target[],
  directories: readonly DeployedDirectory[],
  deployed: DeployedFolders,
  tree: Tree,
): Target[] {
  const rayFiles = new Set(manifests.map(({ root }) => root));
  const withRay = new Set(manifests.flatMap(({ root, delivery }) => (delivery ? deployed.deployersOf(root) : [])));
  const isCertain = ({ substitutes, delivery }: DeployedFolder): boolean => !substitutes || delivery.tool === "Flux";
  const folders = new Set(directories.filter((own) => withRay.has(own) && isCertain(own)).map(({ folder }) => folder));
  const outermost = [...folders].filter((own) => own === "" || !foldersAbove(own).some((above) => folders.has(above)));
  return outermost
    .flatMap((folder) => tree.under(folder))
    .filter((path) => /\.ya?ml$/.test(path) && !/(?:^|\/)\./.test(path) && !rayFiles.has(path))
    .map((path) => ({
      id: `${path}#neighbour`,
      root: path,
      inputs: [path],
      onlyWhenChanged: true,
      async load(current) {
        const deployer = deployed.deployersOf(path).find((own) => withRay.has(own) && isCertain(own));
        return { ...nothingLoaded(), unchecked: deployer ? await faultsIn(current, path, deployer) : [] };
      },
    }));
}
