import { isDeepStrictEqual } from "node:util";
import type { MovedPin } from "../config/change.js";
import type { CrdFiles, Facts } from "../config/facts.js";
import { groupBy, uniqueBy } from "../data/collections.js";
import type { CheckResult } from "../data/result.js";
import type { SourceDiagnostic } from "../repo/diagnostics.js";
import type { Loaded, Target } from "../sources/source.js";
import { Collector, onAnyCluster } from "./compare/collect.js";
import { impactOf, withNotices } from "./compare/impacts.js";
import { pairByResources, pairResources, type TargetResource } from "./compare/pairing.js";
import { type Scope, scopeOf, type Selection } from "./compare/scope.js";
import { type Cluster, type Side, Sides, type SidesInput } from "./compare/sides.js";
import { staleVersions } from "./compare/stale-versions.js";
import { versionsInForce, versionsUsedBy, type VersionUse } from "./compare/versions-in-force.js";
import { dropClashingFixes } from "./fix/clashes.js";
import type { Setup } from "./run/check-resource.js";
import { type LocatedDiagnostic, newAmong } from "./run/diagnostic.js";
import { inspect, type Inspection } from "./run/inspect.js";
import { loadAll, type LoadedTree } from "./run/load.js";
import { resolveSeverities } from "./run/source-diagnostics.js";
import { enforcementOfMoved } from "./suppress/enforcement.js";
import { reviewIgnores } from "./suppress/inline-ignores.js";

export interface ReviewInput extends SidesInput, Selection {
  /** The most resources that are checked. */
  maxResources?: number;
  onProgress?: (step: "Reading" | "Checking", done: number, total: number) => void;
}

/** Both sides, loaded and paired. */
interface Comparison {
  sides: Sides;
  scope: Scope;
  after: LoadedTree;
  before?: LoadedTree;
  /** What each head resource was before. */
  pairs: Map<TargetResource, TargetResource>;
}

async function compare(input: ReviewInput): Promise<Comparison> {
  const sides = await Sides.open(input);
  const { head, base } = sides;
  const scope = await scopeOf(sides, input);
  // A changed target in an ignored path is loaded, to see whether its resources were moved there.
  const heads = scope.head.filter((target) => !sides.isIgnored(target.root) || (base && scope.isChanged(target)));
  const [after, before] = await Promise.all([
    loadAll(head.tree, heads, input.maxResources, (done) => input.onProgress?.("Reading", done, heads.length)),
    base &&
      loadAll(
        base.tree,
        scope.base.filter(({ root }) => !sides.isIgnored(root)),
        input.maxResources,
      ),
  ]);
  const pairs = pairResources(before?.resources ?? [], after.resources, scope.earlier);
  pairByResources(scope.earlier, pairs);
  return { sides, scope, after, before, pairs };
}

async function inspectionOf(
  { sides, scope, before, pairs }: Comparison,
  target: Target,
  loaded: Loaded,
  own: readonly TargetResource[],
  { route, facts }: Cluster,
): Promise<Inspection | undefined> {
  const previous = scope.earlier.get(target);
  const earlier = previous && before?.loaded.get(previous);
  const isIgnored = sides.isIgnored(target.root);
  const resources = own.filter((resource) => !isIgnored || pairs.has(resource));
  if (isIgnored && resources.length === 0 && !earlier) return undefined;

  const earlierRoots = [previous, ...resources.map((resource) => pairs.get(resource)?.target)].flatMap(
    (other) => other?.root ?? [],
  );
  const enforcement = enforcementOfMoved(sides, target.root, earlierRoots);
  const setupOf = async (under: Facts, { delivery } = target): Promise<Setup> => ({
    facts: under,
    rules: sides.rules,
    severities: enforcement.severities,
    delivery,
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
      base: resource && sides.base && { resource, setup: await baseSetupOf(resource.target), tree: sides.base.tree },
    };
  };
  return {
    tree: sides.head.tree,
    target,
    loaded,
    earlier: earlier && { loaded: earlier, setup: await baseSetupOf(previous) },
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

/** The faults of the head's settings and the base's. CRDs are large, so a review that needs none leaves them unread. */
async function settingsDiagnostics({ sides, after }: Comparison): Promise<SourceDiagnostic[][]> {
  const { head, base, crds } = sides;
  const named = (side: Side): CrdFiles[] => side.settings.crds.map(({ value }) => side.crdFiles(value));
  const needsCrds = !base || after.resources.length > 0 || !isDeepStrictEqual(named(base), named(head));
  return Promise.all(
    [head, base].map(async (side) =>
      side ? [...side.checkSettings(sides.rules.ids), ...(needsCrds ? await crds.diagnosticsOf(side) : [])] : [],
    ),
  );
}

/** Resources that are gone, leaving out those whose target is still there but could not be read. */
function deletedResources({ scope, after, before, pairs }: Comparison): TargetResource[] {
  const kept = new Set(pairs.values());
  const unread = [...after.loaded].flatMap(([target, { unchecked }]) => (unchecked.length > 0 ? target : []));
  const unreadBefore = new Set(unread.map((target) => scope.earlier.get(target)));
  // The id of a chart's dependency continues that of the chart's release.
  const isUnread = (target: Target): boolean =>
    unreadBefore.has(target) || unread.some(({ id }) => id.includes("#") && target.id.startsWith(`${id}#`));
  return (before?.resources ?? []).filter((resource) => !kept.has(resource) && !isUnread(resource.target));
}

/** Checks a tree, and compares it with the one before it. */
export async function review(input: ReviewInput): Promise<CheckResult> {
  const comparison = await compare(input);
  const { sides, scope, after, pairs } = comparison;
  const resourcesOf = groupBy(after.resources, ({ target }) => target);
  const collector = new Collector();
  const inspections: Inspection[] = [];
  const versionUses: VersionUse[] = [];
  const movedPins: MovedPin[] = [];
  const findingsOf = new Map<Target, LocatedDiagnostic[]>();
  for (const [index, [target, loaded]] of [...after.loaded].entries()) {
    input.onProgress?.("Checking", index, after.loaded.size);
    const found: LocatedDiagnostic[][] = [];
    let last: Inspection | undefined;
    for (const cluster of sides.clustersOf(target)) {
      last = await inspectionOf(comparison, target, loaded, resourcesOf.get(target) ?? [], cluster);
      if (!last) break;
      const findings = await inspect(last);
      found.push(findings);
      versionUses.push(...versionsUsedBy(last, findings));
      if (last.resources.length > 0) movedPins.push(...cluster.facts.movedPins);
    }
    if (!last) continue;
    inspections.push(last);
    const findings = onAnyCluster(found);
    findingsOf.set(target, findings);
    collector.add(findings, last.enforcement, { id: target.id, label: target.label ?? target.root });
  }

  const enforcement = sides.enforcementFor("");
  const setup: Setup = { facts: {}, rules: sides.rules, severities: enforcement.severities };
  const ignores = await reviewIgnores(
    sides,
    inspections.map(({ target }) => target),
    scope.changed,
    input.renames,
  );
  const [ofHead = [], ofBase = []] = await settingsDiagnostics(comparison);
  const own = resolveSeverities([...ofHead, ...staleVersions(movedPins), ...ignores.diagnostics], setup);
  const introduced = newAmong(own, resolveSeverities([...ofBase, ...ignores.earlierDiagnostics], setup));
  collector.add(
    own.map((finding) => ({ ...finding, introduced: introduced.has(finding) })),
    enforcement,
  );

  const { findings } = collector;
  await dropClashingFixes(findings, sides.head.tree);
  const checked = inspections.flatMap(({ resources }) => resources.map(({ head }) => head));
  const unchecked = inspections.flatMap(({ loaded }) => loaded.unchecked);
  const impacts = sides.base
    ? [
        ...checked.map((head) => withNotices(impactOf(pairs.get(head), head, sides), findingsOf.get(head.target))),
        ...deletedResources(comparison).map((base) => impactOf(base, undefined, sides)),
      ]
    : [];
  return {
    failed: findings.some(({ blocking }) => blocking),
    findings,
    checked: checked.map(({ name, target }) => ({ ...name, file: target.root })),
    notChecked: uniqueBy(
      unchecked.map(({ place: { file, line }, reason }) => ({ file, line, reason })),
      (item) => JSON.stringify(item),
    ),
    versions: versionsInForce(versionUses),
    impacts: impacts.filter((impact) => impact !== undefined),
    addedIgnores: ignores.added,
  };
}
