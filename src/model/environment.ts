import type { Place } from "../data/place.js";
import type { Version } from "./formats/version.js";

export const BATCH_SCHEDULERS = ["volcano", "yunikorn", "kai-scheduler", "scheduler-plugins"] as const;
export type BatchScheduler = (typeof BATCH_SCHEDULERS)[number];

export const APPLY_MODES = ["server-side", "client-side"] as const;
export type ApplyMode = (typeof APPLY_MODES)[number];

/** How files reach the cluster, where something in the repository says. */
export interface Delivery {
  tool: "Argo CD" | "Flux";
  /** The Application, HelmRelease or Flux Kustomization: the line that sets the apply mode, if there is one. */
  place: Place;
  apply?: ApplyMode;
  /** The cluster that it sends the files to, where that is not the one that the tool itself runs in. */
  destination?: string;
  /** The Application's, such as `Replace=true`. */
  syncOptions?: string[];
  /** Argo CD reverts what differs from Git in the live object. */
  selfHeal?: boolean;
  /** The JSON pointers and jq expressions of Argo CD's `ignoreDifferences` that cover Ray kinds. `*` where it names field managers. */
  ignoredDifferences?: string[];
}

interface Installed {
  /** Always within the known range. */
  version: Version;
  /** Nothing states the version, so the engine softens errors that another recent version would accept. */
  assumed: boolean;
  /** The team runs a floating version, or a release that is newer than any known. */
  newerThanKnown: boolean;
}

export type KubeRay = Environment["kuberay"];

/** The cluster that a resource is checked against. */
export interface Environment {
  kuberay: Installed & {
    /** The team runs, or may run, a release that is older than any known. */
    olderThanKnown: boolean;
    featureGates: Readonly<Record<string, boolean>>;
    batchScheduler?: BatchScheduler;
  };
  kueue: Installed & { manageJobsWithoutQueueName: boolean; featureGates: Readonly<Record<string, boolean>> };
  yunikorn: Installed;
  /** The team's own repositories whose tags start with a Ray version. */
  rayImages?: readonly string[];
  /** Undefined where it is unknown. */
  apply?: ApplyMode;
  delivery?: Delivery;
}
