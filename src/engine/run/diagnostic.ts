import { groupBy } from "../../data/collections.js";
import type { Place, RelatedPlace } from "../../data/place.js";
import { type Fix, type ResourceName, type Severity, SEVERITY_RANK } from "../../data/result.js";
import type { Path } from "../../data/value.js";
import { inEitherForm } from "../../model/kuberay/schema/template-form.js";
import type { Report, RuleComponent, RuleFix } from "../../rules/rule.js";

/** What tells findings apart within one resource, or among one target's own. */
export interface Identity {
  rule: string;
  component: RuleComponent;
  field: string;
  offending: string;
  severity: Severity;
}

/** A rule's report on a value, before it has a place in a file. */
export interface Diagnostic extends Identity {
  message: string;
  path: Path;
  also: { path: Path; message: string }[];
  fix?: RuleFix<Path>;
  because?: Report["because"];
  isOnNeighbour?: true;
  isFailure?: true;
  block?: Report["block"];
}

/** A finding of one target, before those of all targets are merged. */
export interface LocatedDiagnostic extends Identity {
  place: Place;
  message: string;
  related: RelatedPlace[];
  resource?: ResourceName;
  introduced: boolean;
  /** The rule's report, where its place is exact enough for its fix to be tried. */
  fixable?: Diagnostic;
  fix?: Fix;
  jointFix?: Fix;
  cause?: RelatedPlace;
  /** What it rests on outside the resource. */
  witnesses?: { title: string; inputs: readonly string[]; place: Place }[];
  isEffect?: true;
  block?: Report["block"];
}

export const isError = ({ severity }: Identity): boolean => severity === "error";

export const withoutSafeFix = (diagnostic: Diagnostic): Diagnostic =>
  diagnostic.fix ? { ...diagnostic, fix: { ...diagnostic.fix, safe: false } } : diagnostic;

/** For an error on what may be sound. Its fix would then change something that works, so it is not safe. */
export const asWarning = (diagnostic: Diagnostic, why: string): Diagnostic => ({
  ...withoutSafeFix(diagnostic),
  severity: "warning",
  message: `${diagnostic.message} ${why}`,
});

/** A team's rule states no component's behaviour, so neither versions nor other rules' errors have a say in it. */
export const isTeamRule = ({ component }: Identity): boolean => component === "team";

const identityKey = ({ rule, field, offending }: Identity): string => `${rule}\n${inEitherForm(field)}\n${offending}`;

/** Those of `head` that `base` lacks at the same or a higher severity. Each base finding accounts for one. */
export function newAmong<Item extends Identity>(head: readonly Item[], base: readonly Identity[]): Set<Item> {
  const available = groupBy(base, identityKey);
  return new Set(
    head.filter((item) => {
      const candidates = available.get(identityKey(item)) ?? [];
      const index = candidates.findLastIndex(({ severity }) => SEVERITY_RANK[severity] >= SEVERITY_RANK[item.severity]);
      if (index !== -1) candidates.splice(index, 1);
      return index === -1;
    }),
  );
}
