// What applies the objects around Ray's: plain files, overlays and releases of the repository's charts.
import { getOrCreate, uniqueBy } from "../../data/collections.js";
import type { Route } from "../../data/pin.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { folderOf, foldersAbove, inFolder, lastPartOf } from "../../repo/paths.js";
import { Tree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import { extract, extractAround } from "../extract.js";
import { DeployedFolders } from "../gitops/directories.js";
import { Routes, routesIn, routesOf } from "../gitops/routes.js";
import { inputsOf, withSubcharts } from "../helm/charts.js";
import { ownChartTarget } from "../helm/targets.js";
import { findOverlays } from "../kustomize/overlays.js";
import { KUSTOMIZATION_FILES, kustomizationIn } from "../kustomize/references.js";
import { manifestTarget } from "../manifest/read.js";
import type { Target } from "../source.js";
import { kindsByFile } from "./index.js";

/** Objects that are applied together. */
export interface Batch {
  target: Target;
  /** That of its root. */
  folder: string;
  routes: Route[];
  /** Its inputs that exist. */
  files: string[];
  /** Loading it runs helm or kustomize. */
  isBuilt: boolean;
  /** It is a file that lies beside this kustomization, and that none lists. */
  unlistedBy?: string;
}

function filesOf({ inputs }: Target, tree: Tree): string[] {
  return inputs.flatMap((input) =>
    input === "" || input.endsWith("/") ? tree.under(input) : tree.has(input) ? input : [],
  );
}

function batchOf(target: Target, routes: Routes, tree: Tree): Batch {
  const isBuilt = target.isRelease === true || KUSTOMIZATION_FILES.includes(lastPartOf(target.root));
  return {
    target,
    folder: folderOf(target.root),
    routes: routes.ofTarget(target),
    files: filesOf(target, tree),
    isBuilt,
  };
}

async function chartTargets(whole: Tree, releases: readonly HelmRelease[]): Promise<Target[]> {
  const kinds = await kindsByFile(whole);
  const targets: Target[] = [];
  for (const release of uniqueBy(releases, ({ id }) => id)) {
    if (!("folder" in release.chart) || release.pinsOnly) continue;
    const { folder } = release.chart;
    if (whole.under(folder).some((path) => kinds.has(path)))
      targets.push(ownChartTarget(release, folder, await inputsOf(whole, await withSubcharts(whole, folder)), true));
  }
  return targets;
}

/** Everything but Ray's own targets that contains or deploys one of some files. */
async function othersAround(whole: Tree, seeds: readonly string[], taken: ReadonlySet<string>): Promise<Batch[]> {
  const [found, ofRay, kinds] = await Promise.all([extractAround(whole, seeds), extract(whole), kindsByFile(whole)]);
  const { tree, directories } = found;
  const [routes, overlays, charts, kustomizations] = await Promise.all([
    routesOf(found),
    findOverlays(tree, directories, () => undefined, [...kinds.keys()]),
    chartTargets(whole, [...found.releases, ...ofRay.releases]),
    whole.withTrait("kustomization"),
  ]);
  const folders = new DeployedFolders(directories, kustomizations);
  const templates = new Set((await whole.withTrait("chart")).map((path) => inFolder(folderOf(path), "templates")));
  const [claimed, wanted, ofRayAlone] = [
    new Set([...overlays.claimed, ...kustomizations]),
    new Set(seeds),
    new Set(await whole.withTrait("ray")),
  ];
  const plain = [...kinds.keys()].flatMap((path): Batch[] => {
    if (claimed.has(path) || ofRayAlone.has(path) || foldersAbove(path).some((above) => templates.has(above)))
      return [];
    const deployer = folders.deployerOf(path);
    if (!deployer && (overlays.listed.has(path) || !wanted.has(path))) return [];
    const unlistedBy = deployer ? undefined : kustomizationIn(whole, folderOf(path));
    return [{ ...batchOf(manifestTarget(path, deployer), routes, whole), unlistedBy }];
  });
  const built = [...overlays.targets, ...charts].filter(
    ({ id, onlyWhenChanged }) => !onlyWhenChanged && !taken.has(id),
  );
  return [...plain, ...built.map((target) => batchOf(target, routes, whole))];
}

/** A tree's batches. Those of other objects are found on demand, since a large repository has thousands. */
export class Batches {
  private readonly ofTargets = new Map<Target, Batch>();

  private constructor(
    readonly tree: Tree,
    private readonly rayTargets: readonly Target[],
    private readonly routes: Routes,
    private readonly isIgnored: (path: string) => boolean,
  ) {}

  static async of(tree: Tree, targets: readonly Target[], isIgnored: (path: string) => boolean): Promise<Batches> {
    const deployed = targets.filter(({ onlyWhenChanged }) => !onlyWhenChanged);
    return new Batches(tree, deployed, await routesIn(tree), isIgnored);
  }

  ofTarget(target: Target): Batch {
    return getOrCreate(this.ofTargets, target, () => batchOf(target, this.routes, this.tree));
  }

  /** All of Ray's, and at least the others that have one of these files among their inputs. */
  async around(seeds: readonly string[]): Promise<Batch[]> {
    const { tree, rayTargets } = this;
    const kinds = await kindsByFile(tree);
    const hasOthers = [...kinds.values()].some((own) => own.some((kind) => !isRayKind(kind)));
    const taken = new Set(rayTargets.map(({ id }) => id));
    const others = hasOthers && seeds.length > 0 ? await othersAround(tree, seeds, taken) : [];
    const all = [...rayTargets.map((target) => this.ofTarget(target)), ...others];
    return all.filter(({ target }) => !this.isIgnored(target.root));
  }
}
