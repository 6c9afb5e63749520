// Finds a rule in the pages under `docs/rules/`, which `scripts/generate-docs.mjs` writes.
import { readFileSync } from "node:fs";
import { RULE_TABLES } from "../rules/index.js";

function pageOf(id: string): string | undefined {
  const [path] = Object.entries(RULE_TABLES).find(([, { rules }]) => rules.some((rule) => rule.id === id)) ?? [];
  return path && `rules/${path}.md`;
}

/** Links into a copy of `docs/` that is served at `docsUrl`. */
export function ruleUrlUnder(docsUrl: string | undefined): ((id: string) => string | undefined) | undefined {
  if (!docsUrl) return undefined;
  return (id) => {
    const page = pageOf(id);
    return page && `${docsUrl.replace(/\/$/, "")}/${page}#${id.replace("/", "")}`;
  };
}

/** The package ships the pages, and the bundle lies one folder below its root. */
export function ruleSection(id: string): string | undefined {
  const page = pageOf(id);
  const sections = page ? readFileSync(new URL(`../docs/${page}`, import.meta.url), "utf8").split(/^(?=## )/m) : [];
  return sections.find((section) => section.split(/\s/, 2)[1] === id)?.trimEnd();
}
