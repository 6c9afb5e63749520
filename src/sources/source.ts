import { getOrCreate } from "../data/collections.js";
import type { Pin } from "../data/pin.js";
import type { ValueMap } from "../data/value.js";
import type { Delivery } from "../model/environment.js";
import type { SourceDiagnostic, Unchecked } from "../repo/diagnostics.js";
import type { Origin } from "../repo/origin.js";
import type { Trait } from "../repo/traits.js";
import { perTree, type Tree } from "../repo/tree.js";
import type { ChartCatalog } from "./catalog.js";
import type { DeployedDirectory, HelmRelease, Placement } from "./deployers.js";
import type { PinCandidate } from "./pins/settle.js";

/** A tool that deploys things. `index.ts` lists them all. */
export interface Source {
  /** Tests of the text of each file that it searches. `tree.withTrait` gives the files that pass. */
  traits?: Record<Trait, (path: string, text: string) => boolean>;
  /** Whether a change to a file could change what it finds. The App reads nothing for a change that no source does. */
  reads: (path: string) => boolean;
  /** Which files are tested for traits, where that is not all that it reads. The App downloads each of them. */
  searches?: (path: string) => boolean;
  /** Traits that a file keeps only if its words lead to Ray or to an operator, so that the others are never parsed. */
  prefiltered?: Trait[];
  /** @param charts Says which charts are wanted. */
  extract?(tree: Tree, charts: ChartCatalog): Promise<Partial<Extraction>>;
}

/** What a source finds in a tree. */
export interface Extraction {
  /** Of Ray's charts, the operators' and the repository's own. */
  releases: HelmRelease[];
  directories: DeployedDirectory[];
  /** Manifests that its tool puts together. One that `replaces` a template is checked in place of that file. */
  targets: (Target & { replaces?: string })[];
  /** Where an operator is installed without a chart, or is patched. */
  pins: PinCandidate[];
  /** The installs that instructions for people describe. They may be out of date, so they are not pins. */
  mentions: Pin[];
  /** Values files that something other than a Ray chart reads. */
  unrelatedValues: string[];
  /** Its own files that may deploy Ray and cannot be read. */
  unreadable: Unreadable[];
  /** What its tool would do wrong with a folder of Ray's. `inputs` are the other files that decide it. */
  mistakes: (SourceDiagnostic & { inputs: string[] })[];
}

export interface Unreadable extends Unchecked {
  /** It counts only if Ray is deployed from one of these. */
  folders?: string[];
}

export const combineExtractions = (all: readonly Partial<Extraction>[]): Extraction => ({
  releases: all.flatMap(({ releases = [] }) => releases),
  directories: all.flatMap(({ directories = [] }) => directories),
  targets: all.flatMap(({ targets = [] }) => targets),
  pins: all.flatMap(({ pins = [] }) => pins),
  mentions: all.flatMap(({ mentions = [] }) => mentions),
  unrelatedValues: all.flatMap(({ unrelatedValues = [] }) => unrelatedValues),
  mistakes: all.flatMap(({ mistakes = [] }) => mistakes),
  unreadable: all.flatMap(({ unreadable = [] }) => unreadable),
});

export interface Resource {
  value: ValueMap;
  origin: Origin;
  /** Something creates it afresh on each run, so a change to it edits no live object. */
  isCreatedAnew?: true;
  /** Its deployer contains patches that are not applied here, and that may fix any error. */
  mayBePatched?: true;
  /** Its name before a kustomization changed it. */
  writtenName?: string;
}

/** Any other object that a target renders. */
export type OtherObject = Omit<Resource, "isCreatedAnew">;

export interface Loaded {
  resources: Resource[];
  /** Its objects of the kinds that rules look up. Undefined where it was not rendered. */
  objects?: OtherObject[];
  /** It may have objects that were not read. */
  hasMoreObjects?: boolean;
  diagnostics: SourceDiagnostic[];
  unchecked: Unchecked[];
}

/** One thing that is applied to a cluster: a manifest, an overlay, a release of a chart. */
export interface Target {
  /** The same on both sides of a change. It contains `root`, so that a moved file can be followed. */
  id: string;
  /** The manifest, kustomization, Application or values file. Settings' globs and pins are matched against it. */
  root: string;
  /** The values files that only it reads. The settings' globs are matched against these too. */
  ownFiles?: readonly string[];
  /** How findings name it. By default `root`. */
  label?: string;
  /** The files whose change can change it, existing or not. A folder ends in `/`, and the whole tree is `""`. */
  inputs: readonly string[];
  delivery?: Delivery;
  placement?: Placement;
  /** It is a chart with its defaults, which whoever installs it may change. */
  isOpen?: boolean;
  /** Its root is the object that `delivery` describes, and not a file that this deploys. */
  isRelease?: true;
  /** It says nothing unless one of its inputs changed, such as a values file that nothing claims. */
  onlyWhenChanged?: boolean;
  /** It is also listed in a check without a base, where it would otherwise look checked. */
  isListedInFull?: boolean;
  /** It only says why a target of the base is not found in the head. */
  isStandIn?: boolean;
  /** Set on a test's fixture, which is only listed: the target that checks it. */
  asDeployment?: Target;
  /**
   * Must read everything from `tree`: a fix is verified by loading again from a tree with the fix applied.
   * @param hadRay It is the base's target, and `tree` is a head in which it is no longer found.
   */
  load(tree: Tree, hadRay?: boolean): Promise<Loaded>;
}

/** How the policy for one file falls short of that for another, which it builds on. */
export type PolicyGap = (user: string, used: string) => "ignored" | "laxer" | undefined;

export const nothingLoaded = (): Loaded => ({ resources: [], diagnostics: [], unchecked: [] });

/** A target that only lists a file, or parts of it, as not checked. */
export function uncheckedTarget(id: string, root: string, ...unchecked: Unchecked[]): Target {
  return { id, root, inputs: [root], load: () => Promise.resolve({ ...nothingLoaded(), unchecked }) };
}

export function isInput(inputs: readonly string[], path: string): boolean {
  return inputs.some((input) => (input === "" || input.endsWith("/") ? path.startsWith(input) : path === input));
}

/** Loading may start a renderer. */
export const LOADS_AT_ONCE = 4;

const loadsOf = perTree(() => new Map<Target, Promise<Loaded>>());

/** A target is needed for its own check, and for those of the resources that use its objects. */
export const loadOnce = (target: Target, tree: Tree): Promise<Loaded> =>
  getOrCreate(loadsOf(tree), target, () => target.load(tree));
