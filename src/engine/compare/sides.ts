import { type FactsOfChange, factsOfChange, factsOfTree } from "../../config/change.js";
import type { Deployment } from "../../config/governing.js";
import type { GivenSettings } from "../../config/read-settings.js";
import type { Enforcement, Paths } from "../../config/settings.js";
import { getOrCreate, uniqueBy } from "../../data/collections.js";
import type { Route } from "../../data/pin.js";
import type { Policy } from "../../model/policy.js";
import type { Snapshot } from "../../repo/snapshot.js";
import { Tree } from "../../repo/tree.js";
import { BUILT_IN_RULES, RuleSet } from "../../rules/rule-set.js";
import type { Target } from "../../sources/source.js";
import { OwnCrds } from "../run/own-crds.js";
import { ChangedLines } from "./changed-lines.js";
import { Side } from "./side.js";

export interface SidesInput extends GivenSettings {
  head: Snapshot;
  /** The tree before the change: the merge base. */
  base?: Snapshot;
  /** The base branch's current tip, where it has moved on from `base`. */
  tip?: Snapshot;
}

/** A cluster that a target is sent to. */
export interface Cluster {
  route?: Route;
  facts: FactsOfChange;
}

/** The trees of one review. A change cannot set its own policy: that comes from the tip. */
export class Sides {
  private readonly clusters = new Map<Target, [Cluster, ...Cluster[]]>();
  readonly crds: OwnCrds;
  private readonly enforcements = new Map<Enforcement, Enforcement>();
  private readonly facts = new Map<string, FactsOfChange>();
  private readonly ruleSets = new Map<readonly Policy[], RuleSet>();
  /** Every rule that may be named, also a policy that the change adds. `rulesUnder` gives those that run. */
  readonly rules: RuleSet;
  readonly changedLines?: ChangedLines;

  private constructor(
    readonly head: Side,
    readonly base: Side | undefined,
    /** Without a base, the head. */
    readonly tip: Side,
  ) {
    const stated = [...new Set([head, tip])].flatMap(({ settings }) => settings.policies);
    this.rules = this.rulesUnder({ policies: stated.map(({ policy }) => policy) });
    this.changedLines = base && new ChangedLines(base.tree, head.tree);
    this.crds = new OwnCrds([head, tip, base].flatMap((side) => side?.tree ?? []));
  }

  static async open(input: SidesInput): Promise<Sides> {
    const tree = new Tree(input.head);
    const open = async (snapshot: Snapshot | undefined): Promise<Side | undefined> =>
      snapshot && Side.open(tree.beside(snapshot), input);
    const [head, base, tip] = await Promise.all([Side.open(tree, input), open(input.base), open(input.tip)]);
    return new Sides(head, base, tip ?? base ?? head);
  }

  enforcementFor(paths: Paths): Enforcement {
    const stated = this.tip.settings.enforcementFor(paths);
    return getOrCreate(this.enforcements, stated, () => ({
      ...stated,
      severities: this.rules.severitiesById(stated.severities),
    }));
  }

  rulesUnder({ policies }: Pick<Enforcement, "policies">): RuleSet {
    return policies.length === 0 ? BUILT_IN_RULES : getOrCreate(this.ruleSets, policies, () => new RuleSet(policies));
  }

  isIgnored(paths: Paths): boolean {
    return this.tip.settings.isIgnored(paths);
  }

  /** Of clusters with the same facts, only the first. */
  clustersOf(target: Target, side = this.head): [Cluster, ...Cluster[]] {
    return getOrCreate(this.clusters, target, () => {
      const all = side.routesOf(target).map((route) => ({ route, facts: this.factsFor({ ...target, route }) }));
      const valuesOf = ({ facts: { before, after } }: Cluster): string =>
        JSON.stringify([before, after], (key, value: unknown) => (key === "place" ? undefined : value));
      const [first = { facts: this.factsFor(target) }, ...others] = all.length > 1 ? uniqueBy(all, valuesOf) : all;
      return [first, ...others];
    });
  }

  /** Most deployments have the same settings and pins as many others. */
  private factsFor(deployment: Deployment): FactsOfChange {
    const own = this.head.evidenceFor(deployment);
    const base = this.base?.evidenceFor(deployment);
    const tip = base && (this.tip === this.base ? base : this.tip.evidenceFor(deployment));
    return getOrCreate(this.facts, [own.key, base?.key, tip?.key].join("\n"), () =>
      base && tip ? factsOfChange(tip, base, own) : factsOfTree(own),
    );
  }
}
