import { isDeepStrictEqual } from "node:util";
import { uniqueBy } from "../../data/collections.js";
import { overlap } from "../../data/place.js";
import type { Fix } from "../../data/result.js";
import type { Origin } from "../../repo/origin.js";
import type { LocatedDiagnostic } from "../run/diagnostic.js";
import type { FixVerifier } from "./verify-fix.js";

async function fixOf(
  findings: readonly LocatedDiagnostic[],
  origin: Origin,
  verifier: FixVerifier,
): Promise<Fix | undefined> {
  const diagnostics = findings.flatMap(({ fixable }) => fixable ?? []);
  const fixes = diagnostics.flatMap(({ fix }) => fix ?? []);
  if (fixes.length < findings.length || verifier.isSpent) return undefined;
  const changes = uniqueBy(
    fixes.flatMap((fix) => fix.changes),
    (change) => JSON.stringify(change),
  );
  const edit = await origin.edit(changes);
  if (!edit) {
    await verifier.countAttemptIn(findings[0]?.place.file ?? "");
    return undefined;
  }
  if (!(await verifier.resolves(diagnostics, edit))) return undefined;
  return {
    safe: edit.safe ?? fixes.every(({ safe }) => safe),
    title: edit.title ?? [...new Set(fixes.map(({ title }) => title))].join(". "),
    edits: edit.edits,
  };
}

function collide({ fix: a }: LocatedDiagnostic, { fix: b }: LocatedDiagnostic): boolean {
  return a?.edits.some((edit) => b?.edits.some((other) => overlap(edit, other))) ?? false;
}

/** Adds its verified fix to each of one resource's findings, and a joint one to new findings whose fixes touch one line. */
export async function addFixes(
  findings: readonly LocatedDiagnostic[],
  origin: Origin,
  verifier: FixVerifier,
): Promise<void> {
  let groups: LocatedDiagnostic[][] = [];
  for (const finding of findings) {
    finding.fix = await fixOf([finding], origin, verifier);
    if (!finding.fix || !finding.introduced || finding.severity === "notice") continue;
    const joined = groups.filter((group) => group.some((other) => collide(finding, other)));
    groups = [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), finding]];
  }
  for (const group of groups.filter(([first, ...rest]) =>
    rest.some(({ fix }) => !isDeepStrictEqual(fix?.edits, first?.fix?.edits)),
  )) {
    const jointFix = await fixOf(group, origin, verifier);
    for (const finding of group) finding.jointFix = jointFix;
  }
}
