import type { Place } from "./place.js";

/** One way in which Argo CD or Flux brings a file to a cluster. */
export interface Route {
  /** The cluster's name or address, where that is not the one that the deployer runs in. */
  destination?: string;
  /** The file of the outermost Application or Flux object on the way. */
  top: string;
}

/** A destination is a cluster's address or its name, and one of each may mean the same cluster. */
export const isAddress = (destination: string): boolean => destination.includes("://");

/** A place in the repository that installs a component. */
export interface Pin {
  component: "kuberay" | "kueue" | "yunikorn";
  /** A release, or a floating name such as `nightly`. Undefined where it installs one without naming a version. */
  version?: string;
  /** The line that holds the version. */
  place: Place;
  /** The file that it is deployed from, such as the overlay that patches it. By default that of `place`. */
  home?: string;
  routes?: Route[];
  /** The cluster that its deployer sends it to, where that is not the one that the deployer runs in. */
  destination?: string;
  /** A script or a workflow installs it when someone runs it, so a deployer's pin that is as near counts instead. */
  isScripted?: true;
  featureGates?: { value: Record<string, boolean>; place: Place };
  batchScheduler?: { value: string; place: Place };
  manageJobsWithoutQueueName?: { value: boolean; place: Place };
  /** The namespace that KubeRay's operator runs in. */
  namespace?: string;
  /** The only namespaces that it watches, which may be placeholders. */
  watches?: { value: string[]; place: Place };
  /** Some of the operator's settings are out of sight, so a gate that it doesn't show may still be on. */
  incomplete?: boolean;
}

/** The length of the path of the innermost folder that contains both. */
function sharedLength(a: string, b: string): number {
  let shared = 0;
  for (let at = 0; at < a.length && a[at] === b[at]; at++) if (a[at] === "/") shared = at + 1;
  return shared;
}

/** The items that share the most folders with a file. */
export function nearestTo<Item>(file: string, items: readonly Item[], fileOf: (item: Item) => string): Item[] {
  const depths = items.map((item) => sharedLength(file, fileOf(item)));
  const deepest = depths.reduce((a, b) => Math.max(a, b), 0);
  return items.filter((_item, index) => depths[index] === deepest);
}
