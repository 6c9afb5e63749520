import { groupBy } from "../../data/collections.js";
import type { Place, RelatedPlace } from "../../data/place.js";
import { type Fix, type ResourceName, type Severity, SEVERITY_RANK } from "../../data/result.js";

/** What tells findings apart within one resource, or among one deployment's own. */
export interface Identity {
  rule: string;
  field: string;
  offending: string;
  severity: Severity;
}

/** A located finding of one deployment, before those of all deployments are merged. */
export interface LocatedDiagnostic extends Identity {
  place: Place;
  message: string;
  related: RelatedPlace[];
  resource?: ResourceName;
  introduced: boolean;
  fix?: Fix;
  jointFix?: Fix;
  cause?: RelatedPlace;
}

export const identityKey = ({ rule, field, offending }: Identity): string => `${rule}\n${field}\n${offending}`;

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
