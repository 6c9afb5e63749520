import { governedPaths } from "../config/governing.js";
import type { NotChecked } from "../data/result.js";
import type { ValueMap } from "../data/value.js";
import { BUILT_IN_RULES } from "../rules/rule-set.js";
import { nothingLoaded } from "../sources/source.js";
import { scopeOf } from "./compare/scope.js";
import { Sides } from "./compare/sides.js";
import type { ReviewInput } from "./review.js";
import type { Setup } from "./run/check-resource.js";
import { loadAll } from "./run/load.js";
import { diagnosticsOf, isReported, resolveSeverities } from "./run/source-diagnostics.js";

export interface Rendering {
  resources: { value: ValueMap; source: string; mayBePatched?: true }[];
  /** What is missing from them. `isBroken` where its deployer would fail too, and `needs` a tool that is not installed. */
  unrendered: (NotChecked & { isBroken: boolean; needs?: string })[];
}

const NO_SETTINGS: Setup = { facts: {}, rules: BUILT_IN_RULES, severities: {} };

/** The Ray resources of a tree as they would be deployed. */
export async function render(input: ReviewInput): Promise<Rendering> {
  const sides = await Sides.open(input);
  const targets = (await scopeOf(sides, input)).head.filter((target) => !sides.isIgnored(governedPaths(target)));
  const { resources, loaded } = await loadAll(sides.head.tree, targets);
  const unchecked = [...loaded.values()].flatMap((own) => own.unchecked).filter((item) => isReported(item, {}));
  return {
    resources: resources
      // Without its tool, a target only has what can be told from its files.
      .filter(({ name, target }) => name.kind !== "Pod" && !loaded.get(target)?.unchecked.some(({ needs }) => needs))
      .map(({ value, target, mayBePatched }) => ({ value, source: target.label ?? target.root, mayBePatched })),
    unrendered: unchecked.map((item) => {
      const [own] = resolveSeverities(diagnosticsOf({ ...nothingLoaded(), unchecked: [item] }), NO_SETTINGS);
      const { place, reason, needs } = item;
      return { file: place.file, line: place.line, reason, needs, isBroken: own?.severity === "error" };
    }),
  };
}
