import { isDeepStrictEqual } from "node:util";
import type { Enforcement, Paths } from "../../config/settings.js";
import { type Severity, SEVERITY_RANK } from "../../data/result.js";
import type { RuleSet } from "../../rules/rule-set.js";
import type { PolicyGap } from "../../sources/source.js";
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
    policies: [...new Set([...a.policies, ...b.policies])],
    severities: Object.fromEntries(severities),
    inlineIgnores: a.inlineIgnores && b.inlineIgnores,
  };
}

/** Moving a file under a laxer override doesn't relax the review of the move itself. */
export function enforcementOfMoved(sides: Sides, places: readonly Paths[]): Enforcement {
  return [...new Set(places.map((paths) => sides.enforcementFor(paths)))].reduce((a, b) => stricter(a, b, sides.rules));
}

export const blocks = (severity: Severity, { failOn }: Pick<Enforcement, "failOn">): boolean =>
  failOn !== "never" && SEVERITY_RANK[severity] >= SEVERITY_RANK[failOn];

/** A finding that blocked nothing in a lax folder is no excuse for the same one in a strict folder. */
export function asGraveAsNow<Item extends { severity: Severity }>(
  old: readonly Item[],
  then: Enforcement | undefined,
  now: Enforcement,
): Item[] {
  return old.filter(({ severity }) => blocks(severity, then ?? now) || !blocks(severity, now));
}

export function policyGapIn(sides: Sides): PolicyGap {
  return (user, used) => {
    if (sides.isIgnored(used)) return undefined;
    if (sides.isIgnored(user)) return "ignored";
    const [own, other] = [sides.enforcementFor(user), sides.enforcementFor(used)];
    if (own === other) return undefined;
    // Another form of the same policy, such as a higher cap, is what the override is there for.
    const lacking = other.policies.filter(({ id }) => !own.policies.some((policy) => policy.id === id));
    return isDeepStrictEqual(stricter(own, { ...other, policies: lacking }, sides.rules), own) ? undefined : "laxer";
  };
}
