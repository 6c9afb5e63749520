// The rules' findings on the resources of targets, under all the facts that a change is checked with.
import { isDeepStrictEqual } from "node:util";
import { chunked } from "../../data/collections.js";
import type { ValueMap } from "../../data/value.js";
import { isSameObject, type TargetResource } from "../compare/pairing.js";
import { checkResource, checkResources, CHECKS_AT_ONCE, type Setup } from "./check-resource.js";
import { type Diagnostic, type Identity, isError, isTeamRule, newAmong } from "./diagnostic.js";

import type { Inspection } from "./inspect.js";

const UNDER_OLD_FACTS =
  "This applies to the cluster's versions and settings before this change. If they really have changed, merge that part first.";

/**
 * The findings under the new facts, and the errors that only the old ones give.
 * @param found Those under the new facts, where they are at hand.
 */
export function underBoth<Item extends Identity & { message: string }>(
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

export function allowingForPatches(diagnostics: Diagnostic[], mayBePatched: boolean | undefined): Diagnostic[] {
  return diagnostics.map((diagnostic) =>
    mayBePatched && diagnostic.severity === "error"
      ? { ...diagnostic, severity: "warning", message: `${diagnostic.message} ${PATCHED}` }
      : diagnostic,
  );
}

export function earlierForm(head: Pick<TargetResource, "value" | "name">, base?: TargetResource): ValueMap | undefined {
  if (!base || !isSameObject(base.name, head.name)) return undefined;
  return isDeepStrictEqual(base.value, head.value) ? head.value : base.value;
}

type Checked = Inspection["resources"][number];

/** The findings on each of some resources. */
export function checkTargetResources(all: readonly (Checked & Pick<Inspection, "setups">)[]): Diagnostic[][] {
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
