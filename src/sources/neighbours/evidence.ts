// Why a name that no object has is likely a mistake. A name that is simply absent rarely is one.
import { nearest } from "../../data/nearest.js";
import { isMap, valueAt } from "../../data/value.js";
import { isNamedByChart } from "../../model/kuberay/derived-names.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { isSearchedByName, type NeighbourKind } from "../../model/neighbours/kinds.js";
import type { Evidence } from "../../model/neighbours/lookup.js";
import { lastPartOf } from "../../repo/paths.js";
import type { PlacedObject } from "./objects.js";
import { lookupKindOf } from "./pool.js";
import { namesUsedBy } from "./search.js";
import { isBeside, type Seen, Sight } from "./sight.js";

/** The kinds that people take for one another. */
const CONFUSED: Partial<Record<NeighbourKind, NeighbourKind[]>> = {
  Secret: ["ConfigMap"],
  ConfigMap: ["Secret"],
  PriorityClass: ["WorkloadPriorityClass"],
  WorkloadPriorityClass: ["PriorityClass"],
  LocalQueue: ["ClusterQueue"],
  RayCluster: ["RayService", "RayJob"],
};

const IS_A_MODEL = /example|sample|template|\.dist\b/i;
/** Controllers copy such objects to other namespaces. */
const IS_COPIED = /reflect|replicat|kubed|sync/;

/** What the resource's own kustomization shows, whatever else the cluster may have. */
export function evidenceInBuild(sight: Sight, kind: NeighbourKind, name: string): Evidence | undefined {
  const { batch, pool } = sight;
  const renamed = pool.contents
    .get(batch)
    ?.objects.find(
      (object) => lookupKindOf(object.kind) === kind && object.writtenName === name && object.name !== name,
    );
  if (renamed) return { is: "renamed", object: renamed };
  const unlisted = pool.named(kind, name).find(({ batch: { unlistedBy, target } }) => {
    // People apply Secrets by hand, unless a deployer does the rest.
    const isByHand = IS_A_MODEL.test(lastPartOf(target.root)) || (kind === "Secret" && !batch.target.delivery);
    return unlistedBy !== undefined && batch.files.includes(unlistedBy) && !isByHand;
  });
  return unlisted && { is: "unlisted", object: unlisted };
}

/** @param earlier The same resource's, before the change. */
export function evidenceInChange(
  sight: Sight,
  earlier: Sight,
  kind: NeighbourKind,
  name: string,
): Evidence | undefined {
  const seen = earlier.among(earlier.pool.named(kind, name));
  const object = seen.find(({ closeness }) => closeness !== "possible")?.object;
  if (!object) return undefined;
  const isInItsPlace = ({ batch }: PlacedObject): boolean => batch.target.id === object.batch.target.id;
  const remaining = sight.pool.named(kind, name).find(isInItsPlace);
  if (remaining)
    return remaining.namespace === sight.namespace ? undefined : { is: "other-namespace", object: remaining };
  const added = sight.pool
    .ofKind(kind)
    .filter((own) => isInItsPlace(own) && !earlier.pool.named(kind, own.name).some(isInItsPlace));
  return { is: "removed", object, successor: added.length === 1 ? added[0] : undefined };
}

export function evidenceNearby(sight: Sight, kind: NeighbourKind, name: string): Evidence | undefined {
  const { pool, site } = sight;
  const isNamed = isSearchedByName(kind) && !isRayKind(kind);
  // Of the kinds that are searched by name, only those in the resource's folder or build are all known.
  const isNear = ({ object, closeness }: Seen): boolean =>
    isNamed ? object.batch === sight.batch || isBeside(closeness) : closeness !== "possible";
  const near = (objects: readonly PlacedObject[]): PlacedObject[] =>
    sight
      .among(isNamed ? objects.filter(({ batch }) => batch.folder === sight.batch.folder) : objects)
      .filter(isNear)
      .map(({ object }) => object);

  const elsewhere = pool.named(kind, name).find(({ batch, value }) => {
    const annotations = valueAt(value, ["metadata", "annotations"]);
    return (
      isBeside(sight.closenessOf(batch)) &&
      !Object.keys(isMap(annotations) ? annotations : {}).some((key) => IS_COPIED.test(key))
    );
  });
  if (elsewhere) return { is: "other-namespace", object: elsewhere };

  const own = near(pool.ofKind(kind));
  const [other] = near((CONFUSED[kind] ?? []).flatMap((confused) => pool.named(confused, name)));
  // A LocalQueue that is kept elsewhere is often named like its ClusterQueue.
  if (other && (kind !== "LocalQueue" || own.length > 0)) return { is: "other-kind", object: other };
  if (own.length === 0) return undefined;

  const used = new Set(namesUsedBy(site.value));
  const unused = own.filter((object) => !used.has(object.name));
  const meant =
    isRayKind(kind) && isNamedByChart(name) ? undefined : nearest(name, new Set(unused.map((object) => object.name)));
  // A chart adds to its release's name.
  const longer =
    kind === "RayCluster"
      ? unused.filter((object) => /^-(?:kube)?ray(?:-?cluster)?$/.test(object.name.replace(name, "")))
      : [];
  const object = unused.find((one) => one.name === meant) ?? longer[0];
  return object && { is: "near-miss", object };
}
