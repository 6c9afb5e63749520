// What one Ray resource sees of a pool's objects.
import { isDeepStrictEqual } from "node:util";
import { nearestTo } from "../../data/pin.js";
import { valueAt } from "../../data/value.js";
import { isRayKind } from "../../model/kuberay/schema/kinds.js";
import { isClusterWide, isSearchedByName, type NeighbourKind } from "../../model/neighbours/kinds.js";
import type { Neighbour } from "../../model/neighbours/neighbour.js";
import { folderOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import { knownText } from "../declarations.js";
import type { Batch } from "./batches.js";
import { type Closeness, CLOSENESS, closenessOf } from "./closeness.js";
import { namespaceOf, type PlacedObject } from "./objects.js";
import { Pool } from "./pool.js";
import type { Site } from "./search.js";

/** An object that may reach the resource's cluster and namespace. */
export interface Seen {
  object: PlacedObject;
  closeness: Closeness;
}

/** Repositories put everything there that has no namespace of its own, so it ties no two files together. */
const isTelling = (namespace: string): boolean => namespace !== "default" && !isPlaceholder(namespace);

export const isBeside = (closeness: Closeness | undefined): boolean =>
  closeness === "together" || closeness === "same-folder";

export class Sight {
  readonly batch: Batch;
  /** It may be a placeholder. */
  readonly namespace: string | undefined;

  constructor(
    readonly pool: Pool,
    readonly site: Site,
  ) {
    this.batch = pool.batches.ofTarget(site.target);
    this.namespace = namespaceOf(site.value, site.target.placement);
  }

  closenessOf(batch: Batch, isRay = false): Closeness | undefined {
    return closenessOf(this.batch, batch, !isRay && this.pool.contents.get(batch)?.hasRay === true);
  }

  /** Those of some objects that may reach the resource's cluster and a namespace. */
  among(objects: readonly PlacedObject[], namespace = this.namespace): Seen[] {
    const isKnown = knownText(namespace) !== undefined;
    const seen: Seen[] = [];
    for (const object of objects) {
      const closeness = this.closenessOfObject(object, namespace, isKnown);
      if (closeness) seen.push({ object, closeness });
    }
    return seen;
  }

  private closenessOfObject(
    object: PlacedObject,
    namespace: string | undefined,
    isKnown: boolean,
  ): Closeness | undefined {
    const own = object.kind === "Namespace" ? object.name : object.namespace;
    const isEverywhere = object.kind !== "Namespace" && isClusterWide(object.kind);
    const areKnown = isKnown && knownText(own) !== undefined;
    if (!isEverywhere && areKnown && own !== namespace) return undefined;
    const closeness = this.closenessOf(object.batch, isRayKind(object.kind));
    if (!closeness) return undefined;
    if (object.batch.unlistedBy) return "possible";
    if (isEverywhere) return closeness;
    const isShown = isBeside(closeness) || (areKnown && (closeness === "same-cluster" || isTelling(own ?? "")));
    if (own === namespace && isShown) return closeness;
    const isDefault = (own ?? "default") === "default" && (namespace ?? "default") === "default";
    return isDefault && this.isAtHand(object, closeness) ? "same-folder" : "possible";
  }

  /** It is beside the resource, or has a name that the resource uses and lies in a folder below it. */
  private isAtHand({ kind, batch }: PlacedObject, closeness: Closeness): boolean {
    if (closeness !== "likely") return isBeside(closeness);
    return isSearchedByName(kind) && folderOf(batch.folder) === this.batch.folder;
  }

  /** Of objects with one name, the one that counts. Undefined where none is likely, or where several are and differ. */
  choose(seen: readonly Seen[]): Neighbour | undefined {
    const best = CLOSENESS.find((closeness) => seen.some((own) => own.closeness === closeness));
    const tier = seen.filter(({ closeness }) => closeness === best && best !== "possible");
    const [first, ...others] = nearestTo(this.site.target.root, tier, ({ object }) => object.batch.target.root);
    const contentOf = ({ object: { value } }: Seen): unknown => ({
      ...value,
      metadata: valueAt(value, ["metadata", "labels"]),
    });
    if (!first || first.object.mayDiffer) return undefined;
    return others.every((other) => isDeepStrictEqual(contentOf(other), contentOf(first)))
      ? this.neighbourOf(first)
      : undefined;
  }

  neighbourOf({ object, closeness }: Seen): Neighbour {
    const isOpen = object.batch.target.isOpen === true || this.site.target.isOpen === true;
    const isCertain = (closeness === "together" || closeness === "same-cluster") && !isOpen;
    return { ...object, isCertain, isBeside: isBeside(closeness) };
  }

  /** Whether something that may reach the cluster has objects of a kind that were not read. */
  mayHaveMore(kind: NeighbourKind): boolean {
    if (this.pool.contents.get(this.batch)?.isPartial && this.batch.isBuilt) return true;
    // Elsewhere, a file that defines an object of such a kind has its name in it.
    return this.pool.partial.some(({ batch, kinds }) => {
      const closeness = kinds.has(kind) ? this.closenessOf(batch) : undefined;
      return isSearchedByName(kind) ? isBeside(closeness) : closeness !== undefined && closeness !== "possible";
    });
  }
}
