import { isDeepStrictEqual } from "node:util";
import type { FactsOfChange } from "../../config/change.js";
import type { Enforcement } from "../../config/settings.js";
import { placeOnly } from "../../data/place.js";
import type { Neighbours } from "../../model/neighbours/lookup.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import type { Loaded, Target } from "../../sources/source.js";
import type { Accounts } from "../compare/accounts.js";
import { causeOf } from "../compare/cause.js";
import { ChangedLines } from "../compare/changed-lines.js";
import { nameOf, type TargetResource } from "../compare/pairing.js";
import { addFixes } from "../fix/fixes.js";
import { FixVerifier } from "../fix/verify-fix.js";
import { asGraveAsNow } from "../suppress/enforcement.js";
import { isSilenced } from "../suppress/inline-ignores.js";
import { oneForEachBlock } from "./blocks.js";
import { checkResource, type Setup } from "./check-resource.js";
import { allowingForPatches, checkTargetResources, earlierForm, underBoth, type Unlocated } from "./check-targets.js";
import { type Identity, type LocatedDiagnostic, newAmong } from "./diagnostic.js";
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
    const found = await locate(head, unlocated.get(resource) ?? [], tree, enforcement);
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
