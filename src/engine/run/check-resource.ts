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

/** For `runRules`. More take more memory, and no less time. */
export const CHECKS_AT_ONCE = 24;

/** An object with all that decides its findings. */
export interface Check {
  object: ValueMap;
  setup: Setup;
  before?: ValueMap;
}

function inputOf({ object, before, setup: { ownSchemas, neighbours } }: Check, environment: Environment): RuleInput {
  const { version } = environment.kuberay;
  return { object, before, environment, schemas: ownSchemas?.lookup(version) ?? builtInSchemas(version), neighbours };
}

function environmentInForce({ object, setup }: Check): Environment {
  return { delivery: setup.delivery, apply: applyModeOf(setup, object), ...environmentOf(setup.facts) };
}

function judged(check: Check, reports: readonly Diagnostic[]): Diagnostic[] {
  const { facts, rules, severities, ownSchemas } = check.setup;
  const isOn = ({ rule }: Diagnostic): boolean => (severities[rule] ?? rules.defaultSeverityOf(rule)) !== "off";
  const found = reports.filter(isOn);
  if (found.length === 0) return found;
  const inForce = environmentInForce(check);
  const [kind = "", apiVersion = ""] = [stringAt(check.object, ["kind"]), stringAt(check.object, ["apiVersion"])];
  const schema = ownSchemas?.decides(kind) ? "own" : builtInSchemas(inForce.kuberay.version)(kind, apiVersion);
  const certain = withUncertainty(facts, inForce, withoutWaiting(found.filter(isBuiltIn), rules), (others, only) =>
    runRules(
      only ? BUILT_IN_RULES.only(only) : BUILT_IN_RULES,
      others.map((other) => inputOf(check, other)),
    ).map((own) => own.filter(isOn)),
  );
  return [...oneErrorToAField(allowingForNewer(facts, schema, certain)), ...found.filter(isTeamRule)].map(
    (diagnostic) => {
      const chosen = severities[diagnostic.rule];
      return chosen && chosen !== "off" && !diagnostic.isFailure ? { ...diagnostic, severity: chosen } : diagnostic;
    },
  );
}

/** The findings on each object under the versions in effect, with the settings' severities and one error to a field. */
export function checkResources(checks: readonly Check[]): Diagnostic[][] {
  const results = new Map<Check, Diagnostic[]>();
  for (const [rules, own] of groupBy(checks, ({ setup }) => setup.rules)) {
    const reports = runRules(
      rules,
      own.map((check) => inputOf(check, environmentInForce(check))),
    );
    for (const [index, check] of own.entries()) results.set(check, judged(check, reports[index] ?? []));
  }
  return checks.map((check) => results.get(check) ?? []);
}

export const checkResource = (object: ValueMap, setup: Setup, before?: ValueMap): Diagnostic[] =>
  checkResources([{ object, setup, before }]).flat();
