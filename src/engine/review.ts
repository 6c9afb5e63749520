import { isDeepStrictEqual } from "node:util";
import type { MovedPin } from "../config/change.js";
import type { CrdFiles } from "../config/facts.js";
import { chunked, uniqueBy } from "../data/collections.js";
import { type CheckResult, emptyResult } from "../data/result.js";
import type { SourceDiagnostic } from "../repo/diagnostics.js";
import type { Target } from "../sources/source.js";
import { account, requireTools } from "./compare/accounts.js";
import { Collector, onAnyCluster } from "./compare/collect.js";
import { compare, type Comparison, type Loading } from "./compare/comparison.js";
import { deploymentOf, impactOf, withNotices } from "./compare/impacts.js";
import { inspectionsOf } from "./compare/inspection.js";
import { type Reach, reachOf } from "./compare/reach.js";
import { scopeOf, type Selection } from "./compare/scope.js";
import type { Side } from "./compare/side.js";
import { Sides, type SidesInput } from "./compare/sides.js";
import { staleVersions } from "./compare/stale-versions.js";
import { undeployed } from "./compare/undeployed.js";
import { unusedGlobs } from "./compare/unused-globs.js";
import { versionsInForce, versionsUsedBy, type VersionUse } from "./compare/versions-in-force.js";
import { dropClashingFixes } from "./fix/clashes.js";
import { CHECKS_AT_ONCE, type Setup } from "./run/check-resource.js";
import { checkAll } from "./run/check-targets.js";
import { type LocatedDiagnostic, newAmong } from "./run/diagnostic.js";
import { inspect, type Inspection } from "./run/inspect.js";
import { isReported, resolveSeverities } from "./run/source-diagnostics.js";
import { reviewIgnores } from "./suppress/inline-ignores.js";

export interface ReviewInput extends SidesInput, Selection, Loading {
  /** A program that a reached target needs and this machine lacks is an error of the machine, instead of being listed. */
  requiresTools?: boolean;
  /** Older findings get no fix, since nothing will show or apply it. Verifying one may take a rendering. */
  onlyNewFixes?: boolean;
  /** The head is to be judged as it is, although the base branch has moved on. */
  isMerged?: boolean;
  /** Adds `reach` to the result. With `only`, nothing is checked. */
  reach?: "also" | "only";
}

export type Review = CheckResult & { reach?: Reach };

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
  const { sides, scope, pairs } = comparison;
  const accounts = await account(comparison);
  const collector = new Collector();
  const inspections: Inspection[] = [];
  const versionUses: VersionUse[] = [];
  const movedPins: MovedPin[] = [];
  const findingsOf = new Map<Target, LocatedDiagnostic[]>();
  const all = await inspectionsOf(comparison, accounts);
  for (const chunk of chunked(all, CHECKS_AT_ONCE)) {
    const unlocated = checkAll(chunk.flat());
    for (const onClusters of chunk) {
      input.onProgress?.("Checking", inspections.length, all.length);
      const found: LocatedDiagnostic[][] = [];
      for (const inspection of onClusters) {
        const findings = await inspect(inspection, unlocated, input.onlyNewFixes);
        found.push(findings);
        versionUses.push(...versionsUsedBy(inspection, findings));
        if (inspection.resources.length > 0) movedPins.push(...inspection.facts.movedPins);
      }
      const [first] = onClusters;
      const { target } = first;
      const findings = onAnyCluster(found);
      inspections.push(first);
      findingsOf.set(target, findings);
      collector.add(findings, first.enforcement, { id: target.id, label: target.label ?? target.root });
    }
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
  const own = resolveSeverities(
    [
      ...ofHead,
      ...staleVersions(movedPins),
      ...(sides.base || (input.paths && !input.paths.includes("")) ? [] : unusedGlobs(sides.head, scope.head)),
      ...ignores.diagnostics,
    ],
    setup,
  );
  const introduced = newAmong(own, resolveSeverities([...ofBase, ...ignores.earlierDiagnostics], setup));
  collector.add(
    own.map((finding) => ({ ...finding, introduced: introduced.has(finding) })),
    enforcement,
  );

  const left = undeployed(comparison);
  const effects = resolveSeverities(
    left.map(({ diagnostic }) => diagnostic),
    setup,
  );
  collector.add(
    effects.map((finding) => ({ ...finding, isEffect: true })),
    enforcement,
  );
  const { findings } = collector;
  await dropClashingFixes(findings, sides.head.tree);
  const checked = inspections.flatMap(({ resources }) => resources.map(({ head }) => head));
  const unchecked = inspections.flatMap(({ loaded }) => loaded.unchecked).filter((item) => isReported(item, accounts));
  if (input.requiresTools) requireTools(unchecked);
  const impacts = sides.base
    ? [
        ...checked.map((head) => withNotices(impactOf(pairs.get(head), head, comparison), findingsOf.get(head.target))),
        ...left.map(({ impact }) => impact),
        ...accounts.deleted.map((base) => impactOf(base, undefined, comparison)),
      ]
    : [];
  return {
    failed: findings.some(({ blocking }) => blocking),
    findings,
    checked: checked.map(({ name, target }) => ({ ...name, file: target.root, ...deploymentOf(target) })),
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
  if (input.reach === "only") return { ...emptyResult(), reach: reachOf(sides, scope) };
  const comparison = await compare(sides, scope, input);
  const result = await check(comparison, input);
  const consulted = [...comparison.lookups.values()].flatMap(({ files }) => [...files]);
  const reach = input.reach && { reach: reachOf(sides, scope, consulted) };
  return { ...(merge ? await merge.inHead(result) : result), ...reach };
}
