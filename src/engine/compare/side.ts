import type { Evidence } from "../../config/change.js";
import { type CrdFiles, factsFor } from "../../config/facts.js";
import { type Deployment, governedPaths, governingPins, reaches } from "../../config/governing.js";
import { type GivenSettings, type ReadSettings, readSettings } from "../../config/read-settings.js";
import { DROPPED_GLOB, Settings } from "../../config/settings.js";
import { getOrCreate } from "../../data/collections.js";
import type { Pin, Route } from "../../data/pin.js";
import { COMPONENTS } from "../../model/releases.js";
import { isExclusion, matcher } from "../../repo/globs.js";
import { isYamlFile } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import { type Routes, routesIn } from "../../sources/gitops/routes.js";
import { findPins } from "../../sources/pins/index.js";
import type { Target } from "../../sources/source.js";

/** One of the trees of a review, with what it says about settings and versions. */
export class Side {
  private readonly namedCrds = new Map<string, CrdFiles>();
  private readonly evidence = new Map<string, Evidence & { key: string }>();
  private readonly pinsByComponent: Pin[][];
  private readonly pinNumbers: Map<Pin, number>;

  private constructor(
    readonly tree: Tree,
    readonly settings: Settings,
    readonly checkSettings: ReadSettings["check"],
    readonly pins: Pin[],
    /** The versions that its prose names. */
    private readonly mentions: Pin[],
    /** Undefined where there is no pin to choose. */
    private readonly routes?: Routes,
  ) {
    this.pinsByComponent = COMPONENTS.map((component) => pins.filter((pin) => pin.component === component));
    this.pinNumbers = new Map([...pins, ...mentions].map((pin, index) => [pin, index]));
  }

  static async open(tree: Tree, given: GivenSettings): Promise<Side> {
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

  /** Two with the same `key` are equal. */
  evidenceFor(deployment: Deployment): Evidence & { key: string } {
    const paths = governedPaths(deployment);
    const pins = this.pinsByComponent.flatMap((own) => governingPins(deployment, own));
    const mentions = this.mentions.filter((mention) => reaches(mention, deployment.root));
    const key = `${this.settings.keyOf(paths)} ${[...pins, ...mentions].map((pin) => this.pinNumbers.get(pin)).join()}`;
    return getOrCreate(this.evidence, key, () => ({
      key,
      facts: factsFor(paths, this.settings, pins, (globs) => this.crdFiles(globs)),
      pins,
      mentions,
      statedAnywhere: (component) => this.settings.versionsOf(component),
    }));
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
