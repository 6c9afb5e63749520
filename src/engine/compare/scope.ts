import { isDeepStrictEqual } from "node:util";
import { governedPaths } from "../../config/governing.js";
import { SETTINGS_PATH } from "../../config/settings.js";
import { changedPaths } from "../../repo/snapshot.js";
import type { HelmSetting } from "../../sources/deployers.js";
import { discover } from "../../sources/discover.js";
import { isInput, type Target } from "../../sources/source.js";
import { policyGapIn } from "../suppress/enforcement.js";
import { dependentsAmong } from "./dependents.js";
import { checkedOnBothSides } from "./fixtures.js";
import { changedBehindLinks, changedLinks } from "./links.js";
import { batchesOf, type BatchesOfSides } from "./neighbourhood.js";
import { pairTargets } from "./pairing.js";
import type { Sides } from "./sides.js";

export interface Selection {
  /** With a base: leave out the targets that the change cannot reach. */
  affectedOnly?: boolean;
  /** Only targets that read something under these. A folder ends in `/`. */
  paths?: readonly string[];
  /** The earlier path of each moved file, where the caller knows it. */
  renames?: ReadonlyMap<string, string>;
}

/** The targets that a review looks at. */
export interface Scope {
  head: Target[];
  base: Target[];
  /** What each head target was before. */
  earlier: Map<Target, Target>;
  changed: ReadonlySet<string>;
  isChanged: (target: Target) => boolean;
  batches: BatchesOfSides;
}

/** A pull request that drops an entry doesn't stop its values files from being checked. */
function helmSettings({ head, tip }: Sides): HelmSetting[] {
  const own = head.settings.helm;
  const claimed = new Set(own.flatMap(({ values }) => head.tree.matching(values)));
  const dropped =
    tip === head
      ? []
      : tip.settings.helm.filter(({ values }) => !head.tree.matching(values).some((path) => claimed.has(path)));
  return [...own, ...dropped.map((entry) => ({ ...entry, place: undefined }))];
}

function changeTest(changed: ReadonlySet<string>): (target: Target) => boolean {
  const touched = new Set(changed);
  for (const path of changed) for (const { index } of path.matchAll(/\//g)) touched.add(path.slice(0, index + 1));
  if (changed.size > 0) touched.add("");
  return ({ inputs }) => inputs.some((input) => touched.has(input));
}

export async function scopeOf(sides: Sides, selection: Selection): Promise<Scope> {
  const { head, base } = sides;
  const { paths, affectedOnly, renames = new Map<string, string>() } = selection;
  const [inHead, inBase] = await Promise.all([
    discover(head.tree, helmSettings(sides), policyGapIn(sides)),
    base ? discover(base.tree, base.settings.helm, policyGapIn(sides)) : [],
  ]);
  const pair = (before: readonly Target[], after: readonly Target[]): Map<Target, Target> =>
    pairTargets(before, after, renames, (path, isHead) => (isHead ? head : base)?.tree.snapshot.files.get(path));
  const { head: found, base: baseAll } = checkedOnBothSides(inBase, inHead, pair(inBase, inHead));
  const changed = base ? changedPaths(base.tree.snapshot, head.tree.snapshot) : new Set<string>();
  const links = base ? changedLinks(base.tree.snapshot, head.tree.snapshot, baseAll) : [];
  for (const path of await changedBehindLinks(head.tree.snapshot, found, changed)) changed.add(path);
  const headAll = [...found, ...links];
  const hasChangedInput = changeTest(changed);
  const earlier = pair(baseAll, headAll);
  // Such as a chart whose only Application is removed: it stands alone now, but the base had it just as it is.
  const uncovered = base
    ? found.filter((target) => !earlier.has(target) && !target.delivery && !hasChangedInput(target))
    : [];
  for (const target of uncovered) earlier.set(target, target);

  const isChanged = (target: Target): boolean => {
    const before = earlier.get(target);
    return (
      !before ||
      links.includes(target) ||
      hasChangedInput(target) ||
      hasChangedInput(before) ||
      before.delivery?.apply !== target.delivery?.apply
    );
  };
  const hasOtherCluster = (target: Target): boolean =>
    sides.clustersOf(target).some(({ facts }) => facts.changed.length > 0) ||
    !isDeepStrictEqual(head.routesOf(target), base?.routesOf(earlier.get(target) ?? target));
  const isAsked = ({ inputs }: Target): boolean =>
    !paths ||
    inputs.some(
      (input) => isInput(paths, input) || paths.some((path) => path !== SETTINGS_PATH && isInput([input], path)),
    );
  const isWanted = (target: Target): boolean => {
    if (target.onlyWhenChanged)
      return base ? hasChangedInput(target) : target.isListedInFull === true || paths?.includes(target.root) === true;
    return !affectedOnly || !base || isChanged(target) || hasOtherCluster(target);
  };
  const asked = headAll.filter(isAsked);
  const direct = new Set(asked.filter(isWanted));
  const batches = await batchesOf(sides, found, baseAll);
  const others = asked.filter(
    (target) => !direct.has(target) && !target.onlyWhenChanged && !sides.isIgnored(governedPaths(target)),
  );
  const dependents = await dependentsAmong(others, sides, batches, { changed, hasChangedInput, earlier });
  const wanted = asked.filter((target) => direct.has(target) || dependents.has(target));
  const [kept, paired] = [new Set(wanted.map((target) => earlier.get(target))), new Set(earlier.values())];
  return {
    head: wanted,
    base: [...baseAll, ...uncovered].filter((target) => kept.has(target) || !paired.has(target)),
    earlier,
    changed,
    isChanged,
    batches,
  };
}
