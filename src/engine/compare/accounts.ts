// Every Ray resource that the base deployed is accounted for here, by name. It is checked again, or it is deleted, or
// something in the result says why it is neither.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../data/collections.js";
import { MachineFault } from "../../data/machine-fault.js";
import { isRule } from "../../data/rule-ids.js";
import { wordsInText } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { isInput, type Target } from "../../sources/source.js";
import type { Comparison } from "./comparison.js";
import { isSameObject, type TargetResource } from "./pairing.js";
import { addStandIns } from "./stand-ins.js";

export interface Accounts {
  /** Were read on both sides, or their deployment is itself gone. */
  deleted: TargetResource[];
  /** Each reason why a resource that the base checked is no longer. */
  losses: ReadonlySet<Unchecked>;
  /** Each reference to a file that the change removes. */
  removals: ReadonlySet<Unchecked>;
  /** Each reference to a file that was never there, which the change adds to a deployment. */
  additions: ReadonlySet<Unchecked>;
}

/** The head's targets that may now contain what a base target deployed. */
function heirsOf({ scope, after }: Comparison): (old: Target) => Target[] {
  const unread = [...after.loaded].flatMap(([target, { unchecked }]) => (unchecked.length > 0 ? target : []));
  const byEarlier = groupBy(unread, (target) => scope.earlier.get(target));
  const byRoot = groupBy(unread, ({ root }) => root);
  const fresh = (byEarlier.get(undefined) ?? []).filter(({ onlyWhenChanged }) => !onlyWhenChanged);
  return (old) => [
    ...(byEarlier.get(old) ?? []),
    // The id of a chart's dependency continues that of the chart's release.
    ...(byRoot.get(old.root) ?? []).filter(({ id, isRelease }) => !isRelease || old.id.startsWith(`${id}#`)),
    // Such as the templates of a chart that has lost its `Chart.yaml`.
    ...(scope.changed.has(old.root) ? [] : fresh.filter(({ root }) => isInput(old.inputs, root))),
  ];
}

const names = ({ text }: Unchecked, name: string): boolean => text !== undefined && wordsInText(text).includes(name);

/** Whether something unread may be why a resource is missing: its reason is new, or its text now names the resource. */
function mayHide(item: Unchecked, now: readonly Unchecked[], earlier: readonly Unchecked[], name: string): boolean {
  const countIn = (all: readonly Unchecked[]): number => all.filter(({ reason }) => reason === item.reason).length;
  if (item.text !== undefined && earlier.some(({ text }) => text === item.text)) return false;
  return countIn(now) > countIn(earlier) || (names(item, name) && !earlier.some((old) => names(old, name)));
}

function removalsIn({ sides: { base }, after }: Comparison): Set<Unchecked> {
  const all = [...after.loaded.values()].flatMap(({ unchecked }) => unchecked);
  return new Set(all.filter(({ missing }) => missing?.paths.some((path) => base?.tree.has(path))));
}

function additionsIn({ scope, before, after }: Comparison): Set<Unchecked> {
  const added = [...after.loaded].flatMap(([target, { unchecked }]) => {
    const earlier = before?.loaded.get(scope.earlier.get(target) ?? target)?.unchecked;
    return unchecked.filter((item) => item.missing && earlier?.every(({ reason }) => reason !== item.reason));
  });
  return new Set(added);
}

/** Also adds the targets that stand for those that the head no longer has, and parts resources that only look renamed. */
export async function account(comparison: Comparison): Promise<Accounts> {
  await addStandIns(comparison);
  const { scope, before, after, pairs } = comparison;
  const removals = removalsIn(comparison);
  const accounts = {
    deleted: [] as TargetResource[],
    losses: new Set<Unchecked>(),
    removals,
    additions: additionsIn(comparison),
  };
  const heirs = heirsOf(comparison);
  const partners = new Map([...pairs].map(([head, base]) => [base, head]));
  const continued = new Set([...after.loaded.keys()].flatMap((own) => (own.isStandIn ? [] : scope.earlier.get(own))));
  const unreadOf = (targets: readonly (Target | undefined)[], side = after): Unchecked[] =>
    [...new Set(targets)]
      .flatMap((target) => (target && side.loaded.get(target)?.unchecked) ?? [])
      .filter((item) => !item.missing?.isOptional || removals.has(item));

  for (const [old, resources] of groupBy(before?.resources ?? [], ({ target }) => target)) {
    const targets = heirs(old);
    const now = unreadOf(targets);
    const earlier = unreadOf([old, ...targets.map((target) => scope.earlier.get(target))], before);
    for (const resource of resources) {
      const partner = partners.get(resource);
      const { name } = resource.name;
      const causes = now.filter((item) => !item.isExpected && mayHide(item, now, earlier, name));
      const isRenamed =
        !causes.some((item) => names(item, name)) && isDeepStrictEqual(partner?.value.spec, resource.value.spec);
      const isSame = partner && (isSameObject(partner.name, resource.name) || isRenamed);
      if (isSame && (scope.earlier.get(partner.target) === old || !continued.has(old))) continue;
      for (const cause of causes) accounts.losses.add(cause);
      if (partner && !isSame && causes.length > 0) pairs.delete(partner);
      if (!partner && now.every(({ fault }) => fault && isRule(fault, "helm/no-ray-by-default")))
        accounts.deleted.push(resource);
    }
  }
  return accounts;
}

/** Where the check decides a merge, a program that is missing is the operator's to install, and no reason to pass. */
export function requireTools(unchecked: readonly Unchecked[]): void {
  const { needs, place, reason } = unchecked.find((item) => item.needs !== undefined) ?? {};
  if (place) throw new MachineFault(`${place.file} cannot be checked on this machine: ${reason ?? ""}`, needs);
}
