import { type Evidence, type FactsOfChange, factsOfChange, factsOfTree } from "../../config/change.js";
import { type CrdFiles, factsFor } from "../../config/facts.js";
import { type Deployment, governedPaths, governingPins, reaches } from "../../config/governing.js";
import { type GivenSettings, type ReadSettings, readSettings } from "../../config/read-settings.js";
import { DROPPED_GLOB, type Enforcement, type Paths, Settings } from "../../config/settings.js";
import { getOrCreate, uniqueBy } from "../../data/collections.js";
import type { Pin, Route } from "../../data/pin.js";
import type { Policy } from "../../model/policy.js";
import { COMPONENTS } from "../../model/releases.js";
import { isExclusion, matcher } from "../../repo/globs.js";
import type { Snapshot } from "../../repo/snapshot.js";
import { isYamlFile } from "../../repo/traits.js";
import { Tree } from "../../repo/tree.js";
import { BUILT_IN_RULES, RuleSet } from "../../rules/rule-set.js";
import { type Routes, routesIn } from "../../sources/gitops/routes.js";
import { findPins } from "../../sources/pins/index.js";
import type { Target } from "../../sources/source.js";
import { OwnCrds } from "../run/own-crds.js";
import { ChangedLines } from "./changed-lines.js";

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
    const open = async (snapshot: Snapshot | undefined): Promise<Side | undefined> =>
      snapshot && Side.open(snapshot, input);
    const [head, base, tip] = await Promise.all([Side.open(input.head, input), open(input.base), open(input.tip)]);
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

  private factsFor(deployment: Deployment): FactsOfChange {
    const own = this.head.evidenceFor(deployment);
    if (!this.base) return factsOfTree(own);
    const base = this.base.evidenceFor(deployment);
    return factsOfChange(this.tip === this.base ? base : this.tip.evidenceFor(deployment), base, own);
  }
}

/** One of the trees of a review, with what it says about settings and versions. */
export class Side {
  private readonly namedCrds = new Map<string, CrdFiles>();

  private constructor(
    readonly tree: Tree,
    readonly settings: Settings,
    readonly checkSettings: ReadSettings["check"],
    readonly pins: Pin[],
    /** The versions that its prose names. */
    private readonly mentions: Pin[],
    /** Undefined where there is no pin to choose. */
    private readonly routes?: Routes,
  ) {}

  static async open(snapshot: Snapshot, given: GivenSettings): Promise<Side> {
    const tree = new Tree(snapshot);
    const [{ files, check }, { pins, mentions }] = await Promise.all([readSettings(tree, given), findPins(tree)]);
    const settings = new Settings(files);
    const { isIgnored } = settings.enforcementFor("");
    return new Side(
      tree,
      settings,
      check,
      pins.filter(({ place }) => !isIgnored(place.file)),
      mentions.filter(({ place }) => !isIgnored(place.file)),
      pins.length > 1 ? await routesIn(tree) : undefined,
    );
  }

  /** What it says about clusters outside the settings file, as text to compare. */
  get statedFacts(): string {
    const crds = this.settings.crds.map(({ value }) => this.crdFiles(value).hashes);
    return JSON.stringify([this.pins, crds], (key, value: unknown) =>
      /^(?:end)?(?:line|column)$/i.test(key) ? undefined : value,
    );
  }

  routesOf(target: Target): Route[] {
    return this.routes?.ofTarget(target) ?? [];
  }

  evidenceFor(deployment: Deployment): Evidence {
    const pins = COMPONENTS.flatMap((component) =>
      governingPins(
        deployment,
        this.pins.filter((pin) => pin.component === component),
      ),
    );
    return {
      facts: factsFor(governedPaths(deployment), this.settings, pins, (globs) => this.crdFiles(globs)),
      pins,
      mentions: this.mentions.filter((mention) => reaches(mention, deployment.root)),
      statedAnywhere: (component) => this.settings.versionsOf(component),
    };
  }

  /** A folder stands for the YAML and JSON files in it. */
  crdFiles(globs: readonly string[]): CrdFiles {
    return getOrCreate(this.namedCrds, globs.join("\n"), () => {
      const excluded = globs.filter(isExclusion);
      const matches = globs.flatMap((glob, index) => {
        if (glob === DROPPED_GLOB || excluded.includes(glob)) return [];
        const isMatch = matcher([glob, ...excluded]);
        return {
          glob,
          index,
          paths: this.tree.under("").filter((path) => (isYamlFile(path) || path === glob) && isMatch(path)),
        };
      });
      const hashes = matches
        .flatMap(({ paths }) => paths)
        .map((path) => [path, this.tree.snapshot.files.get(path) ?? ""] as const);
      return { matches, hashes: Object.fromEntries(hashes) };
    });
  }
}
