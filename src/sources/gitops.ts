// What the Argo CD and Flux objects of a tree deploy.
import { groupBy } from "../data/collections.js";
import { foldersAbove, lastPartOf, resolvePath } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import type { YamlDocument } from "../yaml/document.js";
import { deployedByArgo } from "./argo/index.js";
import { type ChartCatalog, isRayChartName } from "./charts.js";
import { Overlays } from "./declaration-patches.js";
import { type Declaration, declarationsIn, isKind } from "./declarations.js";
import type { Declared, RayFolderTest } from "./deployers.js";
import { directoriesOfFlux } from "./flux/directories.js";
import { releaseOfFlux } from "./flux/releases.js";
import { ValuesHolders } from "./flux/values-holders.js";
import { nothingLoaded, type Target, type Unchecked } from "./source.js";
import { faultOf } from "./values/layers.js";

/** An object without any of these names neither a Ray chart nor anything in the tree, and is not parsed. */
const MENTION = /ray|path|valueFiles|chartRef|GitRepository|OCIRepository|Bucket|\{\{/i;
const DEPLOYER_KIND = /^kind: *["']?(?:Application|ApplicationSet|HelmRelease|Kustomization)\b/m;

export async function deployedByGitOps(tree: Tree, charts: ChartCatalog): Promise<Declared> {
  const all = (await tree.yamlWithTrait("argo", "flux")).flatMap((file) => declarationsIn(file, MENTION));
  const fluxKustomizations = all.filter((one) => isKind(one, "kustomize.toolkit.fluxcd.io", "Kustomization"));
  const fluxSources = all.filter((one) =>
    isKind(one, "source.toolkit.fluxcd.io", "OCIRepository", "HelmChart", "GitRepository", "HelmRepository"),
  );

  let parsed: Promise<Declaration[]> | undefined;
  const kustomizations = (): Promise<Declaration[]> =>
    (parsed ??= tree
      .yamlWithTrait("kustomization")
      .then((files) => files.flatMap((file) => declarationsIn(file, /\S/))));
  const flux = {
    charts,
    holders: new ValuesHolders(tree, kustomizations),
    sources: groupBy(fluxSources, ({ value, name }) => `${value.kind as string}/${name}`),
  };
  const rayFolders = new Set<string | undefined>((await tree.withTrait("ray")).flatMap(foldersAbove));
  const holdsRay: RayFolderTest = (from, path) => rayFolders.has(resolvePath(from, path));
  const deployedBy = async (declaration: Declaration): Promise<Declared> => {
    if (declaration.value.kind !== "HelmRelease") return deployedByArgo(declaration, charts, holdsRay, tree);
    const release = await releaseOfFlux(declaration, flux);
    return { releases: release ? [release] : [], directories: [], unrelatedValues: [] };
  };

  const found: Declared[] = [];
  let overlays: Overlays | undefined;
  for (const declaration of all) {
    if (
      !isKind(declaration, "argoproj.io", "Application", "ApplicationSet") &&
      !isKind(declaration, "helm.toolkit.fluxcd.io", "HelmRelease")
    )
      continue;
    const plain = await deployedBy(declaration);
    if (plain.releases.length === 0) found.push(plain);
    else {
      overlays ??= new Overlays(tree, await kustomizations(), fluxKustomizations);
      for (const variant of await overlays.variantsOf(declaration, await flux.holders.filesFor(declaration)))
        found.push(variant === declaration ? plain : await deployedBy(variant));
    }
  }

  const patchers = fluxKustomizations.length > 0 ? await tree.yamlWithTrait("kustomization") : [];
  const isPatched = patchers.some(({ text }) => text.includes("postBuild"));
  return {
    releases: found.flatMap(({ releases }) => releases),
    directories: [
      ...found.flatMap(({ directories }) => directories),
      ...directoriesOfFlux(fluxKustomizations, isPatched, holdsRay),
    ],
    unrelatedValues: found.flatMap(({ unrelatedValues }) => unrelatedValues),
  };
}

/** Judged from the text alone: whether it names a Ray chart, or a folder that Ray is deployed from. */
function deploysRay({ text }: YamlDocument, rayFolders: ReadonlySet<string>): boolean {
  return [...text.matchAll(/^[ \t-]{0,80}(chart|path): *["']?([\w./-]{1,400})/gm)].some(([, key, name = ""]) => {
    const folder = resolvePath("", name);
    return (
      (key === "chart" && isRayChartName(lastPartOf(name))) ||
      (folder !== undefined && folder !== "" && rayFolders.has(folder))
    );
  });
}

/**
 * The Applications, HelmReleases and Flux Kustomizations that deploy Ray and cannot be read.
 * @param rayPaths The files that Ray is known to be deployed from.
 */
export async function unreadableDeployers(tree: Tree, rayPaths: readonly string[]): Promise<Target[]> {
  const rayFolders = new Set(rayPaths.flatMap(foldersAbove));
  const faultsIn = async (current: Tree, path: string): Promise<Unchecked[]> =>
    ((await current.yaml(path))?.documents ?? []).flatMap((document) => {
      const isBroken = MENTION.test(document.text) && DEPLOYER_KIND.test(document.text) && document.error !== undefined;
      return isBroken && deploysRay(document, rayFolders) ? (faultOf(path, document) ?? []) : [];
    });
  const targets: Target[] = [];
  for (const path of await tree.withTrait("argo", "flux")) {
    if ((await faultsIn(tree, path)).length === 0) continue;
    const load: Target["load"] = async (current) => ({
      ...nothingLoaded(),
      unchecked: await faultsIn(current, path),
    });
    targets.push({ id: `${path}#unreadable`, root: path, inputs: [path], load });
  }
  return targets;
}
