import { RULE_TABLES } from "../../src/rules/index.js";

export const RULES = new Map(Object.values(RULE_TABLES).flatMap(({ rules }) => rules.map((rule) => [rule.id, rule])));
