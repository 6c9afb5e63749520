import { isDeepStrictEqual } from "node:util";
import type { MovedPin } from "../config/change.js";
import type { CrdFiles, Facts } from "../config/facts.js";
import type { Enforcement } from "../config/settings.js";
import { groupBy, uniqueBy } from "../data/collections.js";
import { type CheckResult, emptyResult } from "../data/result.js";
import type { SourceDiagnostic } from "../repo/diagnostics.js";
import type { Loaded, Target } from "../sources/source.js";
import { account, type Accounts, requireTools } from "./compare/accounts.js";
import { Collector, onAnyCluster } from "./compare/collect.js";
import { compare, type Comparison, type Loading } from "./compare/comparison.js";
import { impactOf, withNotices } from "./compare/impacts.js";
import type { TargetResource } from "./compare/pairing.js";
import { type Reach, reachOf } from "./compare/reach.js";
import { scopeOf, type Selection } from "./compare/scope.js";
import { type Cluster, type Side, Sides, type SidesInput } from "./compare/sides.js";
import { staleVersions } from "./compare/stale-versions.js";
import { versionsInForce, versionsUsedBy, type VersionUse } from "./compare/versions-in-force.js";
import { dropClashingFixes } from "./fix/clashes.js";
import type { Setup } from "./run/check-resource.js";
import { type LocatedDiagnostic, newAmong } from "./run/diagnostic.js";
import { inspect, type Inspection } from "./run/inspect.js";
import { isReported, resolveSeverities } from "./run/source-diagnostics.js";
import { enforcementOfMoved } from "./suppress/enforcement.js";
import { reviewIgnores } from "./suppress/inline-ignores.js";

export interface ReviewInput extends SidesInput, Selection, Loading {
  /** A program that a reached target needs and this machine lacks is an error of the machine, instead of being listed. */
  requiresTools?: boolean;
  /** The head is to be judged as it is, although the base branch has moved on. */
  isMerged?: boolean;
  /** Adds `reach` to the result. With `only`, nothing is checked. */
  reach?: "also" | "only";
}

export type Review = CheckResult & { reach?: Reach };

async function inspectionOf(
  { sides, scope, before, pairs }: Comparison,
  accounts: Accounts,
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
  const enforcementOf = ({ root }: Target): Enforcement =>
    root === target.root ? enforcement : sides.enforcementFor(root);
  const setupOf = async (under: Facts, subject = target): Promise<Setup> => ({
    facts: under,
    rules: sides.rules,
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
      base: resource &&
        sides.base && {
          resource,
          setup: await baseSetupOf(resource.target),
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

async function check(comparison: Comparison, input: ReviewInput): Promise<CheckResult> {
  const { sides, scope, after, pairs } = comparison;
  const accounts = await account(comparison);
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
      last = await inspectionOf(comparison, accounts, target, loaded, resourcesOf.get(target) ?? [], cluster);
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
  const unchecked = inspections.flatMap(({ loaded }) => loaded.unchecked).filter((item) => isReported(item, accounts));
  if (input.requiresTools) requireTools(unchecked);
  const impacts = sides.base
    ? [
        ...checked.map((head) => withNotices(impactOf(pairs.get(head), head, sides), findingsOf.get(head.target))),
        ...accounts.deleted.map((base) => impactOf(base, undefined, sides)),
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

/** Checks a tree, and compares it with the one before it. Where the base branch has moved on, that is the merge's tree. */
export async function review(input: ReviewInput): Promise<Review> {
  const { head, base, tip, renames } = input;
  const merge =
    base && tip && !input.isMerged
      ? await (await import("./compare/merge.js")).merged({ head, base, tip }, renames)
      : undefined;
  const sides = await Sides.open({ ...input, ...merge?.sides });
  const scope = await scopeOf(sides, input);
  const reach = input.reach && { reach: reachOf(sides, scope) };
  if (input.reach === "only") return { ...emptyResult(), ...reach };
  const result = await check(await compare(sides, scope, input), input);
  return { ...(merge ? await merge.inHead(result) : result), ...reach };
}
