import { getOrCreate } from "../data/collections.js";
import type { Severity } from "../data/result.js";
import { FAMILIES, prefixOf } from "./families.js";
import { RULE_TABLES } from "./index.js";
import type { Hooks, Rule, RuleComponent } from "./rule.js";

/** A rule that a team defines for itself. Its id can never be a built-in one's. */
export type TeamRule = Omit<Rule, "example" | "component"> & { id: `policy/${string}` };

/** A rule with what it inherits from its table and family. */
export type ActiveRule = Omit<Rule, "example"> & { component: RuleComponent };

/** Rules have many shapes, so looking a hook up on each costs as much as many a hook does. */
interface Hooked {
  rule: ActiveRule;
  run: (subject: unknown, context: unknown) => void;
}

const BUILT_IN = Object.values(RULE_TABLES).flatMap(({ rules, references }) =>
  rules.map((rule): ActiveRule => ({
    component: FAMILIES[prefixOf(rule.id)]?.[0] ?? "ray-review",
    references,
    ...rule,
  })),
);

/** The rules of one review. Workers serve many repositories, so a team's rules are kept nowhere else. */
export class RuleSet {
  readonly all: readonly ActiveRule[];
  readonly ids: readonly string[];
  private readonly order: Map<string, number>;
  private readonly hooked = new Map<keyof Hooks, Hooked[]>();

  constructor(teamRules: readonly TeamRule[] = []) {
    this.all = [...BUILT_IN, ...teamRules.map((rule): ActiveRule => ({ ...rule, component: "team" }))];
    this.ids = this.all.map(({ id }) => id);
    this.order = new Map(this.ids.map((id, index) => [id, index]));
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

  withHook(hook: keyof Hooks): readonly Hooked[] {
    return getOrCreate(this.hooked, hook, () =>
      this.all.flatMap((rule) => (rule[hook] ? [{ rule, run: rule[hook] as Hooked["run"] }] : [])),
    );
  }
}
