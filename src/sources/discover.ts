import { groupBy } from "../data/collections.js";
import { folderOf, foldersAbove, inFolder } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import { ChartCatalog, releaseTarget, renderChart } from "./charts.js";
import { dependencyReleases } from "./dependencies.js";
import { DeployedFolders, unappliedPatches } from "./deployed-folders.js";
import type { HelmRelease, HelmSetting } from "./deployers.js";
import { deployedByGitOps, unreadableDeployers } from "./gitops.js";
import { findCharts } from "./helm/index.js";
import { findOverlays } from "./kustomize/index.js";
import { manifestTarget } from "./manifest.js";
import { narrowedToRay } from "./prefilter.js";
import { nothingLoaded, type Target } from "./source.js";
import { releasesOfSettings, unclaimedValues } from "./values-files.js";

/** @param entries Files, and folders that end in `/`. */
function coveredBy(entries: readonly string[]): (path: string) => boolean {
  const set = new Set(entries);
  return (path) => set.has(path) || foldersAbove(path).some((folder) => set.has(inFolder(folder, "")));
}

/** Several sources may each take a file for theirs and unclaimed. The first that says so is heard. */
function oneForEachFile(unclaimed: readonly Target[]): Target[] {
  return [...groupBy(unclaimed, ({ root }) => root).values()].map((own) => ({
    ...own[0],
    isListedInFull: own.some(({ isListedInFull }) => isListedInFull),
    async load(tree) {
      const all = await Promise.all(own.map((target) => target.load(tree)));
      return all.find(({ unchecked }) => unchecked.length > 0) ?? nothingLoaded();
    },
  }));
}

const isRemote = ({ chart }: HelmRelease): boolean => "name" in chart;

/** Everything in a tree that may deploy Ray. Nothing is rendered until a deployment is loaded. */
export async function discover(whole: Tree, helm: readonly HelmSetting[]): Promise<Target[]> {
  const tree = await narrowedToRay(whole);
  const catalog = await ChartCatalog.of(tree);
  const { releases: declared, directories, unrelatedValues } = await deployedByGitOps(tree, catalog);
  const named = [...declared, ...releasesOfSettings(tree, helm, catalog)];
  const dependencies = await dependencyReleases(tree, named, catalog);
  const releases = [...named, ...dependencies];
  const [charts, overlays] = await Promise.all([
    findCharts(tree, releases),
    findOverlays(tree, directories, renderChart),
  ]);

  const sharedFiles = new Set([
    ...unrelatedValues,
    ...named.flatMap((release) => (isRemote(release) ? [] : release.inputs)),
  ]);
  const ofDependency = new Set(dependencies);
  const remote = releases
    .filter(isRemote)
    .map((release) => releaseTarget(ofDependency.has(release) ? release : { ...release, sharedFiles }));

  const isClaimed = coveredBy([...charts.claimed, ...overlays.claimed]);
  const folders = new DeployedFolders(directories, await tree.withTrait("kustomization"));
  const manifests = (await tree.withTrait("ray", "yunikorn-pod"))
    .filter((path) => !isClaimed(path))
    .map((path) => manifestTarget(path, folders.deployerOf(path)));

  const built = [...remote, ...charts.targets, ...overlays.targets];
  const checked = built.filter(({ onlyWhenChanged }) => !onlyWhenChanged);
  const parents = new Set(dependencies.map(({ place }) => folderOf(place.file)));
  const isRead = coveredBy([
    ...checked.flatMap(({ inputs }) => inputs),
    ...releases.flatMap(({ inputs }) => inputs),
    ...unrelatedValues,
  ]);
  return [
    ...manifests,
    ...checked,
    ...oneForEachFile([
      ...built.filter(({ onlyWhenChanged }) => onlyWhenChanged),
      ...(await unclaimedValues(tree, parents, isRead)),
    ]),
    ...unappliedPatches(directories),
    ...(await unreadableDeployers(
      tree,
      [...manifests, ...checked].map(({ root }) => root),
    )),
  ];
}
