import type { Enforcement } from "../../config/settings.js";
import { SEVERITY_RANK } from "../../data/result.js";
import type { RuleSet } from "../../rules/rule-set.js";
import type { Sides } from "../compare/sides.js";

const FAIL_ON_BY_STRICTNESS: Enforcement["failOn"][] = ["warning", "error", "never"];

function stricter(a: Enforcement, b: Enforcement, rules: RuleSet): Enforcement {
  const rankOf = (enforcement: Enforcement, id: string): number => {
    const severity = enforcement.severities[id] ?? rules.defaultSeverityOf(id);
    return severity === "off" ? -1 : SEVERITY_RANK[severity];
  };
  const severities = Object.keys({ ...a.severities, ...b.severities }).flatMap((id) => {
    const severity = (rankOf(a, id) >= rankOf(b, id) ? a : b).severities[id];
    return severity ? [[id, severity] as const] : [];
  });
  const failOn = FAIL_ON_BY_STRICTNESS.find((level) => level === a.failOn || level === b.failOn) ?? a.failOn;
  return {
    ...a,
    failOn,
    severities: Object.fromEntries(severities),
    inlineIgnores: a.inlineIgnores && b.inlineIgnores,
  };
}

/** Moving a file under a laxer override doesn't relax the review of the move itself. */
export function enforcementOfMoved(
  { tip: { settings }, rules }: Sides,
  root: string,
  earlierRoots: readonly string[],
): Enforcement {
  return [...new Set([root, ...earlierRoots].map((path) => settings.enforcementFor(path)))].reduce((a, b) =>
    stricter(a, b, rules),
  );
}
