import { groupBy, uniqueBy } from "../data/collections.js";
import { applyLineEdits, type LineEdit, overlap } from "../data/place.js";
import type { CheckResult, Fix } from "../data/result.js";
import type { WorkTree } from "./work-tree.js";

export interface Fixed {
  result: CheckResult;
  count: number;
  /** The first text of each file that changed. */
  originals: Map<string, string>;
}

/** One fix can uncover the next, and a target gets only so many in one pass. */
const MAX_PASSES = 30;

function withoutOverlaps(fixes: readonly Fix[]): Fix[] {
  const taken = new Map<string, LineEdit[]>();
  return fixes.filter(({ edits }) => {
    if (edits.some((edit) => taken.get(edit.file)?.some((other) => overlap(edit, other)))) return false;
    for (const edit of edits) taken.set(edit.file, [...(taken.get(edit.file) ?? []), edit]);
    return true;
  });
}

function isWorse(after: CheckResult, before: CheckResult): boolean {
  const counts = ({ findings }: CheckResult) =>
    groupBy(
      findings.filter(({ severity, rule }) => severity === "error" || rule.startsWith("source/")),
      ({ rule }) => rule,
    );
  const earlier = counts(before);
  return [...counts(after)].some(([rule, found]) => found.length > (earlier.get(rule)?.length ?? 0));
}

/** Applies fixes to the tree's texts in memory until none is left. */
export async function fixAll(
  tree: WorkTree,
  first: CheckResult,
  isAllowed: (fix: Fix) => boolean,
  check: () => Promise<CheckResult>,
): Promise<Fixed> {
  const fixed: Fixed = { result: first, count: 0, originals: new Map() };

  async function tryApplying(fixes: readonly Fix[]): Promise<boolean> {
    const before = new Map<string, string>();
    for (const [file, edits] of groupBy(
      fixes.flatMap((fix) => fix.edits),
      (edit) => edit.file,
    )) {
      before.set(file, tree.exactTextOf(file));
      tree.setText(file, applyLineEdits(tree.exactTextOf(file), edits));
    }
    const result = await check();
    const isKept = !isWorse(result, fixed.result);
    for (const [file, text] of before) {
      if (!isKept) tree.setText(file, text);
      else if (!fixed.originals.has(file)) fixed.originals.set(file, text);
    }
    if (isKept) Object.assign(fixed, { result, count: fixed.count + fixes.length });
    return isKept;
  }

  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const fixes = withoutOverlaps(
      fixed.result.findings.flatMap(({ fix, introduced }) => (fix && introduced && isAllowed(fix) ? [fix] : [])),
    );
    // Each fix was verified alone. Where they clash together, one a file goes first.
    if (
      fixes.length === 0 ||
      !((await tryApplying(fixes)) || (await tryApplying(uniqueBy(fixes, ({ edits }) => edits[0]?.file))))
    )
      break;
  }
  return fixed;
}
