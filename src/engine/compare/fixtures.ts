import type { Target } from "../../sources/source.js";

/**
 * Both sides' targets, with a file that is a test's fixture on only one side checked on both. So adding a test doesn't
 * switch off a manifest's check, and removing one doesn't make its fixtures' errors new.
 * @param earlier What each head target was before.
 */
export function checkedOnBothSides(
  base: readonly Target[],
  head: readonly Target[],
  earlier: ReadonlyMap<Target, Target>,
): { base: Target[]; head: Target[] } {
  const checked = new Map<Target, Target>();
  for (const [after, before] of earlier) {
    if (after.asDeployment && !before.asDeployment) checked.set(after, after.asDeployment);
    // The errors of a fixture that is moved out, or that something now deploys, are new.
    const isLeftBehind = !after.asDeployment && after.id === before.id && !after.delivery;
    if (before.asDeployment && isLeftBehind) checked.set(before, before.asDeployment);
  }
  const replace = (targets: readonly Target[]): Target[] => targets.map((target) => checked.get(target) ?? target);
  return { base: replace(base), head: replace(head) };
}
