// The head's resources are judged with the head's objects, and the base's with the base's.
import { Batches } from "../../sources/neighbours/batches.js";
import { Lookups } from "../../sources/neighbours/lookups.js";
import { Pool } from "../../sources/neighbours/pool.js";
import type { Target } from "../../sources/source.js";
import type { TargetResource } from "./pairing.js";
import { Sides } from "./sides.js";

/** Each side's batches. Ignored paths are those of the base branch, so that a change cannot hide a neighbour. */
export interface BatchesOfSides {
  head: Batches;
  base?: Batches;
}

export async function batchesOf(
  sides: Sides,
  head: readonly Target[],
  base: readonly Target[],
): Promise<BatchesOfSides> {
  const { isIgnored } = sides.enforcementFor("");
  return {
    head: await Batches.of(sides.head.tree, head, isIgnored),
    base: sides.base && (await Batches.of(sides.base.tree, base, isIgnored)),
  };
}

/** The lookups of each head resource and of the one that it was. */
export async function lookupsOf(
  sides: Sides,
  batches: BatchesOfSides,
  resources: readonly { head: TargetResource; base?: TargetResource }[],
  changed: ReadonlySet<string>,
): Promise<Map<TargetResource, Lookups>> {
  const all = new Map<TargetResource, Lookups>();
  if (resources.length === 0) return all;
  // The base is also asked for the names that only the head uses, to see whether the change removes them.
  const earlier = resources.flatMap(({ head, base }) => (base ? [base, { ...head, target: base.target }] : []));
  const [after, before] = await Promise.all([
    Pool.open(
      batches.head,
      resources.map(({ head }) => head),
      sides.head.pins,
      changed,
    ),
    batches.base && earlier.length > 0 ? Pool.open(batches.base, earlier, sides.base?.pins ?? [], changed) : undefined,
  ]);
  for (const { head, base } of resources) {
    const old = base && before && new Lookups(before, base);
    if (base && old) all.set(base, old);
    all.set(head, new Lookups(after, head, old));
  }
  return all;
}
