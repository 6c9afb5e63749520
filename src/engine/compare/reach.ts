import { SETTINGS_PATH } from "../../config/settings.js";
import type { Scope } from "./scope.js";
import type { Sides } from "./sides.js";

/** Two changes can alter each other's result only if one changes what the other reads. The settings file stands for all facts. */
export interface Reach {
  /** The inputs of the targets that it reaches. A folder ends in `/`. */
  reads: string[];
  changes: string[];
}

/** @param consulted The files of the other objects that rules looked up. */
export function reachOf({ head, base }: Sides, scope: Scope, consulted: readonly string[] = []): Reach {
  const targets = [...scope.head, ...scope.base].filter(({ onlyWhenChanged }) => !onlyWhenChanged);
  const facts = (isIncluded: boolean): string[] => (isIncluded ? [SETTINGS_PATH] : []);
  return {
    reads: [...new Set([...targets.flatMap(({ inputs }) => inputs), ...consulted, ...facts(targets.length > 0)])],
    changes: [...scope.changed, ...facts(head.statedFacts !== base?.statedFacts)],
  };
}
