/** The rules that code outside `rules/` reports or treats specially. */
export const NAMED_RULE_IDS = [
  "chart/map-for-list",
  "chart/number-rewritten",
  "chart/partial-image",
  "chart/quotes-dropped",
  "chart/render-fails",
  "chart/renders-null",
  "chart/unread-key",
  "chart/zero-max-replicas",
  "deploy/unfilled-placeholder",
  "deploy/values-ignored",
  "helm/broken-template",
  "helm/no-ray-by-default",
  "kustomize/build-fails",
  "kustomize/list-replaced",
  "kustomize/missing-resource",
  "schema/invalid-choice",
  "schema/not-served",
  "schema/unknown-field",
  "settings/invalid-crd",
  "settings/invalid-value",
  "settings/misplaced",
  "settings/stale-version",
  "settings/unknown-key",
  "settings/unknown-name",
  "settings/unreadable",
  "source/coverage-lost",
  "source/duplicate-key",
  "source/duplicate-resource",
  "source/invalid-ignore",
  "source/invalid-yaml",
  "source/not-checked",
  "source/over-limit",
] as const;

export type NamedRuleId = (typeof NAMED_RULE_IDS)[number];

export const isRule = ({ rule }: { rule: string }, ...ids: NamedRuleId[]): boolean => ids.some((id) => id === rule);
