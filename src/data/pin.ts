import type { Place } from "./place.js";

/** A place in the repository that installs a component. */
export interface Pin {
  component: "kuberay" | "kueue" | "yunikorn";
  /** Undefined where it installs one without fixing the version. */
  version?: string;
  /** The line that holds the version. */
  place: Place;
  /** The cluster that its deployer sends it to, where that is not the one that the deployer runs in. */
  destination?: string;
  /** A script or a workflow installs it when someone runs it, so a deployer's pin that is as near counts instead. */
  isScripted?: true;
  featureGates?: { value: Record<string, boolean>; place: Place };
  batchScheduler?: { value: string; place: Place };
  manageJobsWithoutQueueName?: { value: boolean; place: Place };
  /** Some of the operator's settings are out of sight, so a gate that it doesn't show may still be on. */
  incomplete?: boolean;
}

const foldersOf = (path: string): string[] => path.split("/").slice(0, -1);

/** The items that share the most folders with a file. */
export function nearestTo<Item>(file: string, items: readonly Item[], fileOf: (item: Item) => string): Item[] {
  const own = foldersOf(file);
  const depths = items.map((item) => {
    const other = foldersOf(fileOf(item));
    const differs = own.findIndex((folder, index) => folder !== other[index]);
    return differs === -1 ? own.length : differs;
  });
  const deepest = depths.reduce((a, b) => Math.max(a, b), 0);
  return items.filter((_item, index) => depths[index] === deepest);
}
