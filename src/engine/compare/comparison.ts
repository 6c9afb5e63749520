import { governedPaths } from "../../config/governing.js";
import { Lookups } from "../../sources/neighbours/lookups.js";
import type { Target } from "../../sources/source.js";
import { loadAll, type LoadedTree } from "../run/load.js";
import { lookupsOf } from "./neighbourhood.js";
import { pairByResources, pairResources, type TargetResource } from "./pairing.js";
import type { Scope } from "./scope.js";
import type { Sides } from "./sides.js";

export interface Loading {
  /** The most resources that are checked. */
  maxResources?: number;
  onProgress?: (step: "Reading" | "Checking", done: number, total: number) => void;
}

/** Both sides, loaded and paired. */
export interface Comparison {
  sides: Sides;
  scope: Scope;
  after: LoadedTree;
  before?: LoadedTree;
  /** What each head resource was before. */
  pairs: Map<TargetResource, TargetResource>;
  /** What each resource of either side finds around it. */
  lookups: ReadonlyMap<TargetResource, Lookups>;
}

export async function compare(sides: Sides, scope: Scope, { maxResources, onProgress }: Loading): Promise<Comparison> {
  const { head, base } = sides;
  const isChecked = (target: Target): boolean => !sides.isIgnored(governedPaths(target));
  // A changed target in an ignored path is loaded, to see whether its resources were moved there.
  const heads = scope.head.filter((target) => isChecked(target) || (base && scope.isChanged(target)));
  const [after, before] = await Promise.all([
    loadAll(head.tree, heads, maxResources, (done) => onProgress?.("Reading", done, heads.length)),
    base && loadAll(base.tree, scope.base.filter(isChecked), maxResources),
  ]);
  const pairs = pairResources(before?.resources ?? [], after.resources, scope.earlier);
  pairByResources(scope.earlier, pairs);
  const resources = after.resources.map((own) => ({ head: own, base: pairs.get(own) }));
  const lookups = await lookupsOf(sides, scope.batches, resources, scope.changed);
  return { sides, scope, after, before, pairs, lookups };
}
