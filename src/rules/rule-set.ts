import { getOrCreate } from "../data/collections.js";
import type { Severity } from "../data/result.js";
import { familyOf } from "../data/rule-ids.js";
import type { Policy } from "../model/policy.js";
import { FAMILIES, prefixOf } from "./families.js";
import { RULE_TABLES } from "./index.js";
import { ruleOfPolicy } from "./policy.js";
import type { ActiveRule, Hooks } from "./rule.js";

/** Rules have many shapes, so looking a hook up on each costs as much as many a hook does. */
interface Hooked {
  rule: ActiveRule;
  needs: ActiveRule["needs"];
  run: (subject: unknown, context: unknown) => void;
}

const BUILT_IN = Object.values(RULE_TABLES).flatMap(({ rules, references }) =>
  rules.map((rule): ActiveRule => ({
    component: FAMILIES[prefixOf(rule.id)]?.[0] ?? "ray-review",
    references,
    ...rule,
  })),
);

export type Runnable = Pick<RuleSet, "withHook" | "precedenceOf">;

const hookedOf = (rules: readonly ActiveRule[], hook: keyof Hooks): Hooked[] =>
  rules.filter((rule) => rule[hook]).map((rule) => ({ rule, needs: rule.needs, run: rule[hook] as Hooked["run"] }));

/** The rules of one review. Workers serve many repositories, so a team's rules are kept nowhere else. */
export class RuleSet {
  readonly all: readonly ActiveRule[];
  readonly ids: readonly string[];
  private readonly order: Map<string, number>;
  private readonly hooked = new Map<keyof Hooks, Hooked[]>();

  constructor(policies: readonly Policy[] = []) {
    this.all = [...BUILT_IN, ...policies.map(ruleOfPolicy)];
    this.order = new Map(this.all.map(({ id }, index) => [id, index]));
    this.ids = [...this.order.keys()];
  }

  get(id: string): ActiveRule | undefined {
    return this.all[this.precedenceOf(id)];
  }

  precedenceOf(id: string): number {
    return this.order.get(id) ?? Infinity;
  }

  /** The severity that a rule has unless the settings give it another. */
  defaultSeverityOf(id: string): Severity | "off" {
    const rule = this.get(id);
    return !rule || rule.offByDefault ? "off" : rule.severity;
  }

  /** The settings' severities by rule id. A family's entry doesn't switch on a rule that is off by default. */
  severitiesById<Chosen>(stated: Readonly<Record<string, Chosen>>): Readonly<Record<string, Chosen>> {
    if (!Object.keys(stated).some((key) => key.endsWith("/*"))) return stated;
    const chosen = this.all.flatMap(({ id, offByDefault }) => {
      const severity = stated[id] ?? (offByDefault ? undefined : stated[familyOf(id)]);
      return severity === undefined ? [] : [[id, severity] as const];
    });
    return Object.fromEntries(chosen);
  }

  withHook(hook: keyof Hooks): readonly Hooked[] {
    return getOrCreate(this.hooked, hook, () => hookedOf(this.all, hook));
  }

  only(ids: readonly string[]): Runnable {
    const rules = [...new Set(ids)].flatMap((id) => this.get(id) ?? []);
    return { withHook: (hook) => hookedOf(rules, hook), precedenceOf: (id) => this.precedenceOf(id) };
  }
}

export const BUILT_IN_RULES = new RuleSet();
