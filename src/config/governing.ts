// Which pins speak for a target.
import { memoized } from "../data/collections.js";
import { isAddress, nearestTo, type Pin, type Route } from "../data/pin.js";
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

/** Of `clusters/dev/a.yaml` and `clusters/prod/a.yaml`, the first is for `apps/dev/ray.yaml`. */
function ofSameEnvironment(root: string, pins: readonly Pin[]): Pin[] | undefined {
  const paths = pins.map(({ place }) => place.file.split("/"));
  const [first = []] = paths;
  const differing = [...first.keys()].filter((depth) => paths.some((path) => path[depth] !== first[depth]));
  const [depth] = differing;
  if (depth === undefined || differing.length > 1 || paths.some(({ length }) => length !== first.length))
    return undefined;
  const folders = root.split("/").slice(0, -1);
  const own = pins.filter((_pin, index) => folders.includes(paths[index]?.[depth] ?? ""));
  return own.length > 0 ? own : undefined;
}

/** The pins that go to a cluster with a name or an address, or else those that are not seen to go elsewhere. */
function sentTo(cluster: string, pins: readonly Pin[]): Pin[] {
  const tests: ((destination: string | undefined) => boolean)[] = [
    (other) => other === cluster,
    // An ApplicationSet for every cluster.
    (other) => other !== undefined && isPlaceholder(other),
    // A name and an address may mean the same cluster.
    (other) => other === undefined || isPlaceholder(cluster) || isAddress(other) !== isAddress(cluster),
  ];
  const passing = tests.map((test) => pins.filter(({ routes }) => routes?.some((route) => test(route.destination))));
  return passing.find(({ length }) => length > 0) ?? [];
}

/** Each cluster that runs its own deployer has a folder of objects that say what it gets. */
function deployedBeside(top: string, pins: readonly Pin[]): Pin[] {
  const ways = pins.flatMap((pin) =>
    (pin.routes ?? [])
      .filter(({ destination }) => destination === undefined || isPlaceholder(destination))
      .map((route) => ({ pin, file: route.top })),
  );
  return [...new Set(nearestTo(top, ways, ({ file }) => file).map(({ pin }) => pin))];
}

function ofCluster({ destination, top }: Route, pins: readonly Pin[]): Pin[] {
  return destination === undefined ? deployedBeside(top, pins) : sentTo(destination, pins);
}

/** @param pins Those of one component. */
export function governingPins({ root, route }: Deployment, pins: readonly Pin[]): Pin[] {
  if (pins.length === 0) return [];
  const reaching = pins.filter((pin) => reaches(pin, root));
  const routed = route ? ofCluster(route, reaching) : [];
  const nearest = nearestTo(root, routed.length > 0 ? routed : reaching, ({ place }) => place.file);
  const installed = nearest.filter((pin) => !isInCheckout(pin));
  const declared = installed.filter(({ isScripted }) => !isScripted);
  const strongest = [declared, installed].find((own) => own.some(({ version }) => version)) ?? nearest;
  return ofSameEnvironment(root, strongest) ?? strongest;
}

export const governedPaths = ({ root, ownFiles = [] }: Deployment): string[] => [root, ...ownFiles];
