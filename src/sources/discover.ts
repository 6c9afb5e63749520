import { groupBy } from "../data/collections.js";
import { folderOf, foldersAbove, inFolder } from "../repo/paths.js";
import type { Tree } from "../repo/tree.js";
import type { HelmRelease, HelmSetting } from "./deployers.js";
import { extract } from "./extract.js";
import { findFixtures, listFixtures } from "./fixtures/find.js";
import { DeployedFolders, unappliedPatches } from "./gitops/directories.js";
import { withNamesakes } from "./gitops/namesakes.js";
import { neighboursOf } from "./gitops/neighbours.js";
import { CHART_FILE } from "./helm/charts.js";
import { dependencyReleases } from "./helm/dependencies.js";
import { releasesToRender } from "./helm/releases.js";
import { releasesOfSettings } from "./helm/settings.js";
import { findCharts, releaseTarget } from "./helm/targets.js";
import { findOverlays } from "./kustomize/overlays.js";
import { manifestTarget } from "./manifest/read.js";
import { wrappedTargets } from "./manifest/wrappers.js";
import { operatorTargets } from "./pins/operator-values.js";
import { renderChart } from "./ray-chart/remote.js";
import { unclaimedValues } from "./ray-chart/unclaimed-values.js";
import {
  type Extraction,
  nothingLoaded,
  type PolicyGap,
  type Target,
  uncheckedTarget,
  type Unreadable,
} from "./source.js";

/** @param entries Files, and folders that end in `/`. */
function coveredBy(entries: readonly string[]): (path: string) => boolean {
  const set = new Set(entries);
  return (path) => set.has(path) || foldersAbove(path).some((folder) => set.has(inFolder(folder, "")));
}

/** Several sources may each take a file for theirs and unclaimed. Only the first reason is listed. */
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

/** @param rayTargets What Ray is known to be deployed from. */
function unreadableTargets(all: readonly Unreadable[], rayTargets: readonly Target[]): Target[] {
  const rayFolders = new Set(
    rayTargets
      .flatMap(({ root, inputs }) => [root, ...inputs.filter((path) => path.endsWith(CHART_FILE))])
      .flatMap(foldersAbove),
  );
  const faults = all.flatMap(({ folders, ...fault }) =>
    (folders?.some((folder) => folder !== "" && rayFolders.has(folder)) ?? true) ? fault : [],
  );
  return [...groupBy(faults, ({ place }) => place.file)].map(([file, own]) =>
    uncheckedTarget(`${file}#unreadable`, file, ...own),
  );
}

function mistakeTargets(all: Extraction["mistakes"]): Target[] {
  return [...groupBy(all, ({ place }) => place.file)].map(([file, diagnostics]) => ({
    id: `${file}#deployer`,
    root: file,
    inputs: [file, ...diagnostics.flatMap(({ inputs }) => inputs)],
    load: () => Promise.resolve({ ...nothingLoaded(), diagnostics }),
  }));
}

/** The first use of a template goes on under the id that the file has as a manifest. */
function asTemplates(targets: Extraction["targets"]): Target[] {
  return [...groupBy(targets, ({ replaces }) => replaces)].flatMap(([id, own]) =>
    own.map((target, index) => (id !== undefined && index === 0 ? { ...target, id } : target)),
  );
}

const isRemote = ({ chart }: HelmRelease): boolean => "name" in chart;

/** Everything in a tree that may deploy Ray. Nothing is rendered until a target is loaded. */
export async function discover(whole: Tree, helm: readonly HelmSetting[], gapBetween: PolicyGap): Promise<Target[]> {
  const { tree, charts: catalog, directories, unrelatedValues, unreadable, mistakes, ...found } = await extract(whole);
  const declared = found.releases.filter(({ chart, pinsOnly }) => !pinsOnly && !("component" in chart));
  const named = releasesToRender(declared, releasesOfSettings(tree, helm, catalog), tree);
  const dependencies = await dependencyReleases(tree, named, catalog, "Ray");
  const releases = [...named, ...dependencies];
  const [charts, overlays] = await Promise.all([
    findCharts(tree, releases, gapBetween),
    findOverlays(tree, directories, gapBetween),
  ]);

  const sharedFiles = new Set([
    ...unrelatedValues,
    ...named.flatMap((release) => (isRemote(release) ? [] : release.inputs)),
  ]);
  const ofDependency = new Set(dependencies);
  const remote = releases
    .filter(isRemote)
    .map((release) =>
      releaseTarget(ofDependency.has(release) ? release : { ...release, sharedFiles }, [release.root], renderChart),
    );

  const composed = asTemplates(found.targets);
  const isClaimed = coveredBy([
    ...charts.claimed,
    ...overlays.claimed,
    ...found.targets.flatMap(({ replaces }) => replaces ?? []),
  ]);
  const folders = new DeployedFolders(directories, await tree.withTrait("kustomization"));
  const manifests = (await tree.withTrait("ray", "yunikorn-pod"))
    .filter((path) => !isClaimed(path))
    .map((path) => withNamesakes(manifestTarget(path, folders.deployerOf(path)), folders))
    .filter(({ root, delivery }) => !overlays.listed.has(root) || delivery);

  const built = [...composed, ...charts.targets, ...overlays.targets];
  const checked = built.filter(({ onlyWhenChanged }) => !onlyWhenChanged);
  const parents = new Set(dependencies.map(({ place }) => folderOf(place.file)));
  const isRead = coveredBy([
    ...[...remote, ...checked].flatMap(({ inputs }) => inputs),
    ...releases.flatMap(({ inputs }) => inputs),
    ...unrelatedValues,
    ...unreadable.map(({ place }) => place.file),
  ]);
  return [
    ...listFixtures([...manifests, ...remote], await findFixtures(whole)),
    ...checked,
    ...oneForEachFile([
      ...built.filter(({ onlyWhenChanged }) => onlyWhenChanged),
      ...(await unclaimedValues(tree, parents, isRead)),
    ]),
    ...unappliedPatches(directories),
    ...(await wrappedTargets(tree, coveredBy(overlays.claimed))),
    ...neighboursOf(manifests, directories, folders, tree),
    ...mistakeTargets(mistakes),
    ...(await operatorTargets(found.releases, tree)),
    ...unreadableTargets(unreadable, [...manifests, ...remote, ...checked]),
  ];
}
