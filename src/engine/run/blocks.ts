// One block at the wrong depth makes each of its keys an unknown field. That is one cause, with one fix.
import { groupBy } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import { code, listed } from "../../data/words.js";
import type { LocatedDiagnostic } from "./diagnostic.js";

const MAX_NAMED = 5;

function joined([first, ...others]: readonly [LocatedDiagnostic, ...LocatedDiagnostic[]]): LocatedDiagnostic {
  if (others.length === 0) return first;
  const fixes = [first, ...others].flatMap(({ fixable }) => fixable?.fix ?? []);
  const changes = fixes.flatMap((fix) => fix.changes);
  const keys = others.map(({ block }) => code(block?.key ?? ""));
  const fix = fixes.length > others.length ? { title: "Move the fields", safe: false, changes } : undefined;
  return {
    ...first,
    message: `${first.message} ${listed(keys.length > MAX_NAMED ? [...keys.slice(0, MAX_NAMED), "more"] : keys)} ${keys.length > 1 ? "are" : "is"} at the wrong level too, so check the indentation of the whole block.`,
    related: [...first.related, ...others.map(({ place, message }) => ({ ...placeOnly(place), message }))],
    fixable: first.fixable && { ...first.fixable, fix },
  };
}

/** It runs after the comparison with the base, so that an old key of a block never hides a new one. */
export function oneForEachBlock(findings: readonly LocatedDiagnostic[]): LocatedDiagnostic[] {
  const groups = groupBy(findings, (finding) =>
    finding.block === undefined ? finding : JSON.stringify([finding.block.id, finding.introduced, finding.severity]),
  );
  return [...groups.values()].map(joined);
}
