import { isDeepStrictEqual } from "node:util";
import { uniqueBy } from "../../data/collections.js";
import { overlap } from "../../data/place.js";
import type { Fix } from "../../data/result.js";
import type { Origin } from "../../repo/origin.js";
import type { RuleDiagnostic } from "../run/locate.js";
import type { FixVerifier } from "./verify-fix.js";

async function fixOf(
  findings: readonly RuleDiagnostic[],
  origin: Origin,
  verifier: FixVerifier,
): Promise<Fix | undefined> {
  const fixes = findings.flatMap(({ diagnostic, exact }) => (exact && diagnostic.fix ? [diagnostic.fix] : []));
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
  const diagnostics = findings.map(({ diagnostic }) => diagnostic);
  if (!(await verifier.resolves(diagnostics, edit))) return undefined;
  return {
    safe: edit.safe ?? fixes.every(({ safe }) => safe),
    title: edit.title ?? [...new Set(fixes.map(({ title }) => title))].join(". "),
    edits: edit.edits,
  };
}

function collide({ fix: a }: RuleDiagnostic, { fix: b }: RuleDiagnostic): boolean {
  return a?.edits.some((edit) => b?.edits.some((other) => overlap(edit, other))) ?? false;
}

/** Adds its verified fix to each of one resource's findings, and a joint one to new findings whose fixes touch one line. */
export async function addFixes(
  findings: readonly RuleDiagnostic[],
  origin: Origin,
  verifier: FixVerifier,
): Promise<void> {
  let groups: RuleDiagnostic[][] = [];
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
