import type { Facts } from "../../config/facts.js";
import type { Enforcement } from "../../config/settings.js";
import { environmentOf } from "../../config/versions.js";
import { groupBy, uniqueBy } from "../../data/collections.js";
import { formatPath, stringAt, type ValueMap } from "../../data/value.js";
import type { ApplyMode, Delivery, Environment } from "../../model/environment.js";
import { builtInSchemas } from "../../model/kuberay/schema/kinds.js";
import type { OwnSchemas } from "../../model/kuberay/schema/own.js";
import type { Neighbours } from "../../model/neighbours/lookup.js";
import { ownApplyMode } from "../../model/sync-options.js";
import { prefixOf } from "../../rules/families.js";
import { BUILT_IN_RULES, type RuleSet } from "../../rules/rule-set.js";
import { type Diagnostic, isError, isTeamRule } from "./diagnostic.js";
import { allowingForNewer } from "./newer-versions.js";
import { type RuleInput, runRules } from "./run-rules.js";
import { withUncertainty } from "./uncertain-versions.js";

/** Everything beside the object that decides its findings. */
export interface Setup {
  facts: Facts;
  rules: RuleSet;
  severities: Enforcement["severities"];
  delivery?: Delivery;
  /** The team's own CRDs. */
  ownSchemas?: OwnSchemas;
  neighbours?: Neighbours;
}

export function applyModeOf(
  { facts, delivery }: Pick<Setup, "facts" | "delivery">,
  object?: ValueMap,
): ApplyMode | undefined {
  const own = ownApplyMode(object, delivery);
  if (own) return own;
  if (delivery?.apply === "server-side") return "server-side";
  return facts.apply?.value ?? delivery?.apply;
}

const isBuiltIn = (diagnostic: Diagnostic): boolean => !isTeamRule(diagnostic);

function oneErrorToAField(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return [...groupBy(diagnostics, ({ path }) => formatPath(path)).values()].flatMap((onField) => {
    const error = onField.find(isError);
    return uniqueBy(error ? onField.filter(({ rule }) => rule === error.rule) : onField, ({ message }) => message);
  });
}

function withoutWaiting(diagnostics: Diagnostic[], rules: RuleSet): Diagnostic[] {
  const mayHideAKey = (own: Diagnostic): boolean =>
    isError(own) || (own.severity === "warning" && ["schema", "serve", "env"].includes(prefixOf(own.rule)));
  return diagnostics.some(mayHideAKey)
    ? diagnostics.filter(({ rule }) => !rules.get(rule)?.waitsForOthers)
    : diagnostics;
}

/** The findings on one object under the versions in effect, with the settings' severities and one error to a field. */
export function checkResource(
  object: ValueMap,
  { facts, rules, severities, delivery, ownSchemas, neighbours }: Setup,
  before?: ValueMap,
): Diagnostic[] {
  const inForce: Environment = { delivery, apply: applyModeOf({ facts, delivery }, object), ...environmentOf(facts) };
  const [kind = "", apiVersion = ""] = [stringAt(object, ["kind"]), stringAt(object, ["apiVersion"])];
  const isOn = ({ rule }: Diagnostic): boolean => (severities[rule] ?? rules.defaultSeverityOf(rule)) !== "off";
  const runUnder = (environment: Environment, own: RuleInput["rules"]): Diagnostic[] => {
    const { version } = environment.kuberay;
    const schemas = ownSchemas?.lookup(version) ?? builtInSchemas(version);
    return runRules({ object, before, environment, schemas, rules: own, neighbours }).filter(isOn);
  };
  const found = runUnder(inForce, rules);
  if (found.length === 0) return found;
  const schema = ownSchemas?.decides(kind) ? "own" : builtInSchemas(inForce.kuberay.version)(kind, apiVersion);
  const certain = withUncertainty(facts, inForce, withoutWaiting(found.filter(isBuiltIn), rules), (other, only) =>
    runUnder(other, only ? BUILT_IN_RULES.only(only) : BUILT_IN_RULES),
  );
  return [...oneErrorToAField(allowingForNewer(facts, schema, certain)), ...found.filter(isTeamRule)].map(
    (diagnostic) => {
      const chosen = severities[diagnostic.rule];
      return chosen && chosen !== "off" && !diagnostic.isFailure ? { ...diagnostic, severity: chosen } : diagnostic;
    },
  );
}
