// Which pins speak for a target.
import { getOrCreate, groupBy, indexBy, memoized, perObject } from "../data/collections.js";
import { isAddress, type Pin, type Route } from "../data/pin.js";
import { foldersAbove } from "../repo/paths.js";
import { isPlaceholder } from "../repo/placeholders.js";

/** A target on its way to one cluster. Without a route, nothing in the repository says which. */
export interface Deployment {
  root: string;
  ownFiles?: readonly string[];
  route?: Route;
}

const UPSTREAM_LAYOUT = /(?:^|\/)kuberay\/(?:helm-chart|ray-operator|manifests|apiserver)\//;
const UP_TO_SAMPLES = /^(?:[^/]+\/)*(?:examples?|samples?|tutorials?|testdata|fixtures)\//;

const samplesFolderOf = memoized((file) => UP_TO_SAMPLES.exec(file)?.[0] ?? "");

/** What a sample installs says nothing about the cluster of anything outside the samples. */
export function reaches({ place }: Pin, root: string): boolean {
  return root.startsWith(samplesFolderOf(place.file));
}

/** KubeRay's own repository, copied for its samples or dashboards, and not seen to be deployed. */
function isInCheckout({ place, routes = [] }: Pin): boolean {
  return UPSTREAM_LAYOUT.test(place.file) && routes.every(({ top }) => UPSTREAM_LAYOUT.test(top));
}

type Pins = readonly Pin[];

/** There may be a pin for each of a thousand deployments. So each step gives the same list again, and indexes it once. */
const perList: <Result>(compute: (pins: Pins) => Result) => (pins: Pins) => Result = perObject;

const samplesIn = perList((pins) => ({
  folders: new Set(pins.map(({ place }) => samplesFolderOf(place.file))),
  reaching: new Map<string, Pins>(),
}));

function reachingOf(root: string, pins: Pins): Pins {
  const { folders, reaching } = samplesIn(pins);
  const innermost = foldersAbove(root).find((folder) => folders.has(`${folder}/`)) ?? "";
  return getOrCreate(reaching, innermost, () => pins.filter((pin) => reaches(pin, root)));
}

const inNearestFolder = (file: string, index: ReadonlyMap<string, Pins>): Pins =>
  index.get(foldersAbove(file).find((folder) => index.has(folder)) ?? "") ?? [];

const byFolder = perList((pins) => indexBy(pins, ({ place }) => foldersAbove(place.file)));

/** Each cluster that runs its own deployer has a folder of objects that say what it gets. */
const byDeployersFolder = perList((pins) =>
  indexBy(pins, ({ routes = [] }) =>
    routes.flatMap(({ destination, top }) =>
      destination === undefined || isPlaceholder(destination) ? foldersAbove(top) : [],
    ),
  ),
);

const byDestination = perList((pins) => {
  const sentWhere = (test: (destination: string | undefined) => boolean): Pins =>
    pins.filter(({ routes }) => routes?.some(({ destination }) => test(destination)));
  return {
    named: indexBy(pins, ({ routes = [] }) => routes.map(({ destination }) => destination)),
    // An ApplicationSet for every cluster.
    toEvery: sentWhere((other) => other !== undefined && isPlaceholder(other)),
    toAny: sentWhere(() => true),
    notToAName: sentWhere((other) => other === undefined || isAddress(other)),
    notToAnAddress: sentWhere((other) => other === undefined || !isAddress(other)),
  };
});

/** The pins that go to a cluster with a name or an address, or else those that are not seen to go elsewhere. */
function sentTo(cluster: string, pins: Pins): Pins {
  const { named, toEvery, toAny, notToAName, notToAnAddress } = byDestination(pins);
  // A name and an address may mean the same cluster.
  const possible = isPlaceholder(cluster) ? toAny : isAddress(cluster) ? notToAnAddress : notToAName;
  return named.get(cluster) ?? (toEvery.length > 0 ? toEvery : possible);
}

function ofCluster({ destination, top }: Route, pins: Pins): Pins {
  return destination === undefined ? inNearestFolder(top, byDeployersFolder(pins)) : sentTo(destination, pins);
}

const strongestOf = perList((pins) => {
  const installed = pins.filter((pin) => !isInCheckout(pin));
  const declared = installed.filter(({ isScripted }) => !isScripted);
  return [declared, installed].find((own) => own.some(({ version }) => version)) ?? pins;
});

/** Of `clusters/dev/a.yaml` and `clusters/prod/a.yaml`, the first is for `apps/dev/ray.yaml`. */
const byEnvironment = perList((pins) => {
  const paths = pins.map(({ place }) => place.file.split("/"));
  const [first = []] = paths;
  const [depth, ...others] = [...first.keys()].filter((own) => paths.some((path) => path[own] !== first[own]));
  const areAlike = depth !== undefined && others.length === 0 && paths.every(({ length }) => length === first.length);
  return groupBy(areAlike ? pins.keys() : [], (index) => paths[index]?.[depth ?? 0]);
});

/** @param pins Those of one component. */
export function governingPins({ root, route }: Deployment, pins: Pins): Pins {
  if (pins.length === 0) return pins;
  const reaching = reachingOf(root, pins);
  const routed = route ? ofCluster(route, reaching) : [];
  const strongest = strongestOf(inNearestFolder(root, byFolder(routed.length > 0 ? routed : reaching)));
  const folders = new Set(root.split("/").slice(0, -1));
  const own = [...folders].flatMap((folder) => byEnvironment(strongest).get(folder) ?? []).sort((a, b) => a - b);
  return own.length > 0 ? own.flatMap((index) => strongest[index] ?? []) : strongest;
}

export const governedPaths = ({ root, ownFiles = [] }: Deployment): string[] => [root, ...ownFiles];
