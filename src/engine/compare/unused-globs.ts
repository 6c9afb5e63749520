import { governedPaths } from "../../config/governing.js";
import { DROPPED_GLOB } from "../../config/settings.js";
import { code } from "../../data/words.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { isExclusion, matcher } from "../../repo/globs.js";
import type { Target } from "../../sources/source.js";
import { Side } from "./side.js";

/** The globs of `ignore` and `overrides` that govern nothing in a whole tree. */
export function unusedGlobs({ settings, tree, pins }: Side, targets: readonly Target[]): SourceDiagnostic[] {
  const { globs } = settings;
  const governed = globs.length > 0 ? [...targets.flatMap(governedPaths), ...pins.map(({ place }) => place.file)] : [];
  return globs.flatMap(({ glob, key, place }): SourceDiagnostic[] => {
    const isMatch = matcher([glob]);
    if (isExclusion(glob) || glob === DROPPED_GLOB || governed.some(isMatch)) return [];
    const shared = targets.flatMap(({ inputs }) => inputs).find((path) => tree.has(path) && isMatch(path));
    // An ignored path may hold pins, which are then not found.
    if (key === "ignore" && shared === undefined && tree.under("").some(isMatch)) return [];
    const why =
      shared === undefined
        ? "It matches no file that deploys Ray"
        : `It matches ${code(shared)}, which is neither a deployment's root nor a values file that only one deployment reads`;
    return [
      {
        rule: "settings/unused-glob",
        place: place(),
        subject: `${key} ${glob}`,
        message: `${code(glob)} governs nothing. ${why}.`,
      },
    ];
  });
}
