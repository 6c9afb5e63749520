import { isDeepStrictEqual } from "node:util";
import type { FactsOfChange } from "../../config/change.js";
import type { Enforcement } from "../../config/settings.js";
import { chunked } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import type { ValueMap } from "../../data/value.js";
import type { Neighbours } from "../../model/neighbours/lookup.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import type { Loaded, Target } from "../../sources/source.js";
import type { Accounts } from "../compare/accounts.js";
import { causeOf } from "../compare/cause.js";
import { ChangedLines } from "../compare/changed-lines.js";
import { isSameObject, nameOf, type TargetResource } from "../compare/pairing.js";
import { addFixes } from "../fix/fixes.js";
import { FixVerifier } from "../fix/verify-fix.js";
import { asGraveAsNow } from "../suppress/enforcement.js";
import { isSilenced } from "../suppress/inline-ignores.js";
import { oneForEachBlock } from "./blocks.js";
import { checkResource, checkResources, CHECKS_AT_ONCE, type Setup } from "./check-resource.js";
import { type Diagnostic, type Identity, isError, isTeamRule, type LocatedDiagnostic, newAmong } from "./diagnostic.js";
import { locate } from "./locate.js";
import { diagnosticsOf, resolveSeverities } from "./source-diagnostics.js";

/** One head target, with all that is needed to find and classify its findings. */
export interface Inspection {
  tree: Tree;
  target: Target;
  loaded: Loaded;
  /** What the target gave before the change, and the setup that this is checked under. */
  earlier?: { loaded: Loaded; setup: Setup; enforcement: Enforcement };
  accounts: Accounts;
  changed: ReadonlySet<string>;
  changes?: ChangedLines;
  /** Each resource that is checked, with the one that it was. */
  resources: {
    head: TargetResource;
    neighbours?: Neighbours;
    base?: { resource: TargetResource; setup: Setup; tree: Tree; enforcement: Enforcement };
  }[];
  enforcement: Enforcement;
  facts: FactsOfChange;
  setups: { before: Setup; after: Setup; alsoUnder?: Setup };
}

const UNDER_OLD_FACTS =
  "This applies to the cluster's versions and settings before this change. If they really have changed, merge that part first.";

/**
 * The findings under the new facts, and the errors that only the old ones give.
 * @param found Those under the new facts, where they are at hand.
 */
function underBoth<Item extends Identity & { message: string }>(
  { before, after, alsoUnder }: Inspection["setups"],
  find: (setup: Setup) => Item[],
  found = find(after),
): Item[] {
  if (!alsoUnder) return found;
  const errorsUnder = (setup: Setup): Item[] => find(setup).filter(isError);
  let oldErrors = [...newAmong(errorsUnder(alsoUnder), found)];
  // New CRDs come with a new operator: the old ones have no say on what upstream's of that version accept.
  if (alsoUnder.ownSchemas && !isDeepStrictEqual(alsoUnder.facts.kuberay?.value, before.facts.kuberay?.value)) {
    const upstream = new Set(errorsUnder({ ...alsoUnder, ownSchemas: undefined }).map(({ field }) => field));
    oldErrors = oldErrors.filter(({ field }) => upstream.has(field));
  }
  const superseded = new Set(oldErrors.filter((error) => !isTeamRule(error)).map(({ field }) => field));
  return [
    ...found.filter((item) => isError(item) || isTeamRule(item) || !superseded.has(item.field)),
    ...oldErrors.map((item) => ({ ...item, message: `${item.message} ${UNDER_OLD_FACTS}` })),
  ];
}

const PATCHED =
  "This is only a warning because the patches in its Application or Flux Kustomization are not applied here, and may fix it.";

function allowingForPatches(diagnostics: Diagnostic[], mayBePatched: boolean | undefined): Diagnostic[] {
  return diagnostics.map((diagnostic) =>
    mayBePatched && diagnostic.severity === "error"
      ? { ...diagnostic, severity: "warning", message: `${diagnostic.message} ${PATCHED}` }
      : diagnostic,
  );
}

function earlierForm(head: Pick<TargetResource, "value" | "name">, base?: TargetResource): ValueMap | undefined {
  if (!base || !isSameObject(base.name, head.name)) return undefined;
  return isDeepStrictEqual(base.value, head.value) ? head.value : base.value;
}

type Checked = Inspection["resources"][number];

/** The findings on each of some resources. */
function checkTargetResources(all: readonly (Checked & Pick<Inspection, "setups">)[]): Diagnostic[][] {
  const checks = all.map(({ head, base, neighbours, setups }) => ({
    object: head.value,
    setup: { neighbours, ...setups.after },
    before: earlierForm(head, base?.resource),
  }));
  const found = checkResources(checks);
  return all.map(({ head, base, neighbours, setups }, index) => {
    const find = (setup: Setup): Diagnostic[] =>
      checkResource(head.value, { neighbours, ...setup }, checks[index]?.before);
    // A change cannot excuse its own errors by adding the first patch.
    const mayBePatched = head.mayBePatched && (!base || base.resource.mayBePatched);
    return allowingForPatches(underBoth(setups, find, found[index]), mayBePatched);
  });
}

/** The findings on the resources of several targets, before they are located. */
export type Unlocated = ReadonlyMap<Checked, Diagnostic[]>;

export function checkAll(inspections: readonly Inspection[]): Unlocated {
  const all = inspections.flatMap(({ resources, setups }) => resources.map((resource) => ({ resource, setups })));
  const found = chunked(all, CHECKS_AT_ONCE).flatMap((chunk) =>
    checkTargetResources(chunk.map(({ resource, setups }) => ({ setups, ...resource }))),
  );
  return new Map(all.map(({ resource }, index) => [resource, found[index] ?? []]));
}

function verifierOf({ tree, target, loaded, resources, setups }: Inspection, unlocated: Unlocated): FixVerifier {
  const originals = new Map(resources.map((resource) => [resource.head.value, resource]));
  const findingsOf = (reloaded: Loaded): Identity[] => [
    ...underBoth(setups, (setup) => resolveSeverities(diagnosticsOf(reloaded), setup)),
    ...reloaded.resources.flatMap((resource, index) => {
      const value = loaded.resources[index]?.value;
      const original = value && originals.get(value);
      // A fix seldom touches more than one of a file's resources, so the others keep their results.
      if (original && isDeepStrictEqual(value, resource.value)) return unlocated.get(original) ?? [];
      const head = { ...resource, target, name: nameOf(resource.value) };
      return checkTargetResources([{ setups, ...original, head }]).flat();
    }),
  ];
  return new FixVerifier(tree, target, loaded, findingsOf);
}

/** Marks what is new, and what of that only the changed facts bring about. */
function classify(
  findings: readonly LocatedDiagnostic[],
  old: readonly Identity[],
  facts: FactsOfChange,
  underOldFacts: () => Identity[],
): void {
  const introduced = newAmong(findings, old);
  const byFacts = facts.changed.length > 0 ? newAmong([...introduced], underOldFacts()) : undefined;
  for (const finding of findings) {
    finding.introduced = introduced.has(finding);
    if (byFacts?.has(finding)) finding.cause = causeOf(facts, finding.component);
  }
}

/** Points the findings that only a new apply mode brings about at the line that sets it. */
function relateApplyMode(
  findings: readonly LocatedDiagnostic[],
  { value }: TargetResource,
  setup: Setup,
  { delivery }: Setup,
): void {
  if (!setup.delivery || setup.delivery.apply === delivery?.apply) return;
  const place = { ...placeOnly(setup.delivery.place), message: "This sets how it is applied" };
  for (const finding of newAmong(findings, checkResource(value, { ...setup, delivery })))
    if (finding.introduced && finding.component === "crd") finding.related.unshift(place);
}

async function inspectSource(inspection: Inspection, verifier: FixVerifier): Promise<LocatedDiagnostic[]> {
  const { tree, loaded, earlier, accounts, enforcement, facts, setups } = inspection;
  const { changed } = inspection;
  const standsHere = ({ twin, place: { file } }: SourceDiagnostic): boolean =>
    twin === undefined || (changed.has(file) === changed.has(twin) ? file > twin : changed.has(file));
  const under = (setup: Setup): LocatedDiagnostic[] =>
    resolveSeverities(diagnosticsOf(loaded, accounts).filter(standsHere), setup);
  const findings = underBoth(setups, under);
  const old = earlier ? resolveSeverities(diagnosticsOf(earlier.loaded), earlier.setup) : [];
  classify(findings, asGraveAsNow(old, earlier?.enforcement, enforcement), facts, () => under(setups.before));
  const kept: LocatedDiagnostic[] = [];
  for (const finding of findings) {
    if (enforcement.inlineIgnores && (await isSilenced(tree, finding.rule, [finding.place]))) continue;
    const isResolved = finding.fix && !verifier.isSpent && (await verifier.resolves([finding], finding.fix));
    kept.push({ ...finding, fix: isResolved ? finding.fix : undefined });
  }
  return kept;
}

/** A target's findings: located, not silenced, compared with the base, and with their fixes verified. */
export async function inspect(
  inspection: Inspection,
  unlocated: Unlocated,
  onlyNewFixes = false,
): Promise<LocatedDiagnostic[]> {
  const { tree, enforcement, facts, setups } = inspection;
  const verifier = verifierOf(inspection, unlocated);
  const findings = await inspectSource(inspection, verifier);
  for (const resource of inspection.resources) {
    const { head, base, neighbours } = resource;
    const diagnostics = unlocated.get(resource) ?? [];
    if (diagnostics.length === 0) continue;
    const found = await locate(head, diagnostics, tree, enforcement);
    if (found.length === 0) continue;
    const earlier = base
      ? allowingForPatches(
          checkResource(base.resource.value, base.setup, base.resource.value),
          base.resource.mayBePatched,
        )
      : [];
    const old = base ? await locate(base.resource, earlier, base.tree, base.enforcement) : [];
    classify(found, asGraveAsNow(old, base?.enforcement, enforcement), facts, () =>
      checkResource(head.value, { neighbours, ...setups.before }, earlierForm(head, base?.resource)),
    );
    if (base) relateApplyMode(found, head, setups.after, base.setup);
    for (const finding of base ? found.filter(({ introduced }) => introduced) : [])
      finding.cause ??= await inspection.changes?.causeOf(
        finding,
        !isDeepStrictEqual(head.value, base?.resource.value),
      );
    const joined = oneForEachBlock(found);
    await addFixes(
      joined.filter(({ introduced }) => introduced || !onlyNewFixes),
      head.origin,
      verifier,
    );
    for (const finding of joined) {
      const isEffect = finding.severity === "notice" && setups.after.rules.get(finding.rule)?.edit !== undefined;
      findings.push(isEffect ? { ...finding, isEffect } : finding);
    }
  }
  return findings;
}
