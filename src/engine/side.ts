import { type CrdFiles, type Facts, factsFor } from "../config/facts.js";
import { DROPPED_GLOB, Settings, type SettingsFile } from "../config/settings.js";
import { remembered } from "../data/collections.js";
import type { Pin } from "../data/pin.js";
import { isExclusion, matcher } from "../repo/globs.js";
import { findPins } from "../sources/pins/index.js";
import type { Snapshot } from "../sources/snapshot.js";
import type { Problem } from "../sources/source.js";
import { isYamlFile } from "../sources/traits.js";
import { Tree } from "../sources/tree.js";
import { type GivenSettings, readSettings } from "./read-settings.js";

/** One of the trees of a review, with what it says about settings and versions. */
export class Side {
  private readonly namedCrds = new Map<string, CrdFiles>();

  private constructor(
    readonly tree: Tree,
    readonly settings: Settings,
    readonly settingsProblems: Problem[],
    private readonly pins: Pin[],
  ) {}

  static async open(snapshot: Snapshot, given: GivenSettings): Promise<Side> {
    const tree = new Tree(snapshot);
    const [{ files, problems }, pins]: [{ files: SettingsFile[]; problems: Problem[] }, Pin[]] = await Promise.all([
      readSettings(tree, given),
      findPins(tree),
    ]);
    const settings = new Settings(files);
    const { isIgnored } = settings.policyFor("");
    return new Side(
      tree,
      settings,
      problems,
      pins.filter(({ place }) => !isIgnored(place.file)),
    );
  }

  factsFor(root: string): Facts {
    return factsFor(root, this.settings, this.pins, (globs) => this.crdFiles(globs));
  }

  /** A folder stands for the YAML and JSON files in it. */
  crdFiles(globs: readonly string[]): CrdFiles {
    return remembered(this.namedCrds, globs.join("\n"), () => {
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
