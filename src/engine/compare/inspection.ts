import { isDeepStrictEqual } from "node:util";
import type { Facts } from "../../config/facts.js";
import { governedPaths } from "../../config/governing.js";
import type { Enforcement } from "../../config/settings.js";
import { groupBy } from "../../data/collections.js";
import type { Loaded, Target } from "../../sources/source.js";
import type { Setup } from "../run/check-resource.js";
import type { Inspection } from "../run/inspect.js";
import { enforcementOfMoved } from "../suppress/enforcement.js";
import type { Accounts } from "./accounts.js";
import type { Comparison } from "./comparison.js";
import type { TargetResource } from "./pairing.js";
import type { Cluster } from "./sides.js";

/** What a head target is checked with, and compared to, on one cluster. Undefined where it is ignored. */
async function inspectionOf(
  { sides, scope, before, pairs, lookups }: Comparison,
  accounts: Accounts,
  target: Target,
  loaded: Loaded,
  own: readonly TargetResource[],
  { route, facts }: Cluster,
): Promise<Inspection | undefined> {
  const previous = scope.earlier.get(target);
  const earlier = previous && before?.loaded.get(previous);
  const isIgnored = sides.isIgnored(governedPaths(target));
  const resources = own.filter((resource) => !isIgnored || pairs.has(resource));
  if (isIgnored && resources.length === 0 && !earlier) return undefined;

  const olds = [previous, ...resources.map((resource) => pairs.get(resource)?.target)].filter(
    (old) => old !== undefined,
  );
  const enforcement = enforcementOfMoved(sides, [target, ...olds].map(governedPaths));
  const enforcementOf = (own: Target): Enforcement =>
    own === target || isDeepStrictEqual(governedPaths(own), governedPaths(target))
      ? enforcement
      : sides.enforcementFor(governedPaths(own));
  const setupOf = async (under: Facts, subject = target): Promise<Setup> => ({
    facts: under,
    rules: sides.rulesUnder(enforcementOf(subject)),
    severities: enforcementOf(subject).severities,
    delivery: subject.delivery,
    ownSchemas: resources.length > 0 ? await sides.crds.schemasOf(under.crds?.value) : undefined,
  });
  const baseSetupOf = (old: Target): Promise<Setup> => {
    const clusters = sides.clustersOf(old, sides.base);
    const same = clusters.find((other) => isDeepStrictEqual(other.route, route)) ?? clusters[0];
    return setupOf(same.facts.before, old);
  };
  const withBase = async (head: TargetResource): Promise<Inspection["resources"][number]> => {
    const resource = pairs.get(head);
    return {
      head,
      neighbours: lookups.get(head),
      base: resource &&
        sides.base && {
          resource,
          setup: { ...(await baseSetupOf(resource.target)), neighbours: lookups.get(resource) },
          tree: sides.base.tree,
          enforcement: enforcementOf(resource.target),
        },
    };
  };
  return {
    tree: sides.head.tree,
    target,
    loaded,
    earlier: earlier && { loaded: earlier, setup: await baseSetupOf(previous), enforcement: enforcementOf(previous) },
    accounts,
    changed: scope.changed,
    changes: sides.changedLines,
    enforcement,
    facts,
    setups: {
      before: await setupOf(facts.before),
      after: await setupOf(facts.after),
      alsoUnder: facts.alsoUnder && (await setupOf(facts.alsoUnder)),
    },
    resources: await Promise.all(resources.map(withBase)),
  };
}

/** For each head target that is not ignored, one inspection for each of its clusters. */
export async function inspectionsOf(
  comparison: Comparison,
  accounts: Accounts,
): Promise<[Inspection, ...Inspection[]][]> {
  const { sides, after } = comparison;
  const resourcesOf = groupBy(after.resources, ({ target }) => target);
  const all: Inspection[] = [];
  for (const [target, loaded] of after.loaded) {
    for (const cluster of sides.clustersOf(target)) {
      const own = await inspectionOf(comparison, accounts, target, loaded, resourcesOf.get(target) ?? [], cluster);
      if (own) all.push(own);
    }
  }
  return [...groupBy(all, ({ target }) => target).values()];
}
