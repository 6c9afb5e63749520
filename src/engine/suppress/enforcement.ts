import type { Enforcement, Settings } from "../../config/settings.js";
import { SEVERITY_RANK } from "../../data/result.js";
import { RULES } from "../../rules/index.js";

const FAIL_ON_BY_STRICTNESS: Enforcement["failOn"][] = ["warning", "error", "never"];

function stricter(a: Enforcement, b: Enforcement): Enforcement {
  const rankOf = (enforcement: Enforcement, id: string): number => {
    const rule = RULES.get(id);
    const severity = enforcement.rules[id] ?? (!rule || rule.offByDefault ? "off" : rule.severity);
    return severity === "off" ? -1 : SEVERITY_RANK[severity];
  };
  const rules = Object.keys({ ...a.rules, ...b.rules }).flatMap((id) => {
    const severity = (rankOf(a, id) >= rankOf(b, id) ? a : b).rules[id];
    return severity ? [[id, severity] as const] : [];
  });
  const failOn = FAIL_ON_BY_STRICTNESS.find((level) => level === a.failOn || level === b.failOn) ?? a.failOn;
  return { ...a, failOn, rules: Object.fromEntries(rules), inlineIgnores: a.inlineIgnores && b.inlineIgnores };
}

/** Moving a file under a laxer override doesn't relax the review of the move itself. */
export function enforcementOfMoved(settings: Settings, root: string, earlierRoots: readonly string[]): Enforcement {
  return [...new Set([root, ...earlierRoots].map((path) => settings.enforcementFor(path)))].reduce(stricter);
}
