// Whether two batches reach the same cluster.
import { groupBy, memoized, perObject } from "../../data/collections.js";
import { isAddress, type Route } from "../../data/pin.js";
import { folderOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Batch } from "./batches.js";

/**
 * - `together`: one deployer applies both.
 * - `same-cluster`: their deployers are seen to send them to one cluster.
 * - `same-folder`: nothing deploys them, and they lie side by side.
 * - `likely`: nothing speaks against it.
 * - `possible`: enough to keep a name from being called missing, and no more.
 */
export const CLOSENESS = ["together", "same-cluster", "same-folder", "likely", "possible"] as const;
export type Closeness = (typeof CLOSENESS)[number];

/** Each pattern has the spellings of one name. */
const ENVIRONMENTS = {
  stage: [
    /^dev(?:elop(?:ment)?)?$/,
    /^(?:stag(?:e|ing)|stg)$/,
    /^(?:prod(?:uction)?|prd)$/,
    /^qa$/,
    /^uat$/,
    /^(?:local|kind|minikube)$/,
    /^sandbox$/,
  ],
  cloud: [/^(?:aws|eks)$/, /^(?:gcp|gke)$/, /^(?:azure|aks)$/],
};
const NAMES_A_CLUSTER = /(?:^|\/)(clusters?|envs?|environments?|overlays|regions?)\/([^/]+)\//g;
const SAMPLE =
  /^(?:[^/]+\/)*?(?:examples?|samples?|tutorials?|demos?|tests?|testdata|e2e|fixtures|docs?)\/(?:[^/]+\/)?/;

/** For each way of naming a cluster in a path, the names that this one has. */
type ClusterNames = ReadonlyMap<string, string[]>;

const clusterNamesIn = memoized((path): ClusterNames => {
  const words = path.toLowerCase().split(/[/._ -]/);
  const named = Object.entries(ENVIRONMENTS).flatMap(([kind, patterns]) =>
    patterns.filter((pattern) => words.some((word) => pattern.test(word))).map(({ source }) => [kind, source] as const),
  );
  const folders = [...path.matchAll(NAMES_A_CLUSTER)].map(([, kind = "", name = ""]) => [kind, name] as const);
  const all = [...named, ...folders.filter(([, name]) => !/^_?(?:bases?|common|shared|all)$/.test(name))];
  return new Map([...groupBy(all, ([kind]) => kind)].map(([kind, own]) => [kind, own.map(([, name]) => name)]));
});

/** Such as `clusters/a/` and `clusters/b/`, or `quota-dev.yaml` and `prod/ray.yaml`. */
function areOtherClusters(a: ClusterNames, b: ClusterNames): boolean {
  for (const [kind, names] of a) if (b.get(kind)?.every((name) => !names.includes(name))) return true;
  return false;
}

const nameOtherClusters = (a: string, b: string): boolean => areOtherClusters(clusterNamesIn(a), clusterNamesIn(b));

/** What a batch's paths say. Each resource asks about many batches. */
const pathsOf = perObject(({ target: { root, ownFiles = [] }, routes }: Batch) => ({
  clusterNames: clusterNamesIn([root, ...ownFiles, ...routes.map(({ top }) => top)].join(" /")),
  sample: SAMPLE.exec(root)?.[0] ?? "",
}));

function ofRoutes(own: Route, other: Route, roots: readonly [string, string]): Closeness | undefined {
  const [here, there] = [own.destination, other.destination];
  const isApart = nameOtherClusters(own.top, other.top) || nameOtherClusters(...roots);
  if (here === undefined && there === undefined)
    return isApart ? undefined : folderOf(own.top) === folderOf(other.top) ? "same-cluster" : "likely";
  // An ApplicationSet for every cluster.
  if ([here, there].some((name) => name !== undefined && isPlaceholder(name))) return isApart ? undefined : "likely";
  if (here === there) return "same-cluster";
  // A name and an address may mean the same cluster.
  const areAlike = here === undefined || there === undefined || isAddress(here) === isAddress(there);
  return areAlike || isApart ? undefined : "possible";
}

/**
 * Undefined where they go to different clusters.
 * @param hasRay The other has Ray resources of its own, for which its objects are meant unless a deployer says more.
 */
export function closenessOf(own: Batch, other: Batch, hasRay: boolean): Closeness | undefined {
  const { target: here } = own;
  const { target: there } = other;
  const application = here.placement?.application;
  if (here.id === there.id || (application !== undefined && application === there.placement?.application))
    return "together";
  if (own.routes.length > 0 && other.routes.length > 0) {
    const all = own.routes.flatMap((route) => other.routes.map((one) => ofRoutes(route, one, [here.root, there.root])));
    return CLOSENESS.find((closeness) => all.includes(closeness));
  }
  const { clusterNames, sample } = pathsOf(other);
  if (areOtherClusters(pathsOf(own).clusterNames, clusterNames)) return undefined;
  if (hasRay || !here.root.startsWith(sample)) return "possible";
  return own.folder === other.folder && !own.isBuilt ? "same-folder" : "likely";
}
