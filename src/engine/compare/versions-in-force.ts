import { describeVersion } from "../../config/versions.js";
import { groupBy } from "../../data/collections.js";
import type { VersionInForce } from "../../data/result.js";
import { isMap, valueAt } from "../../data/value.js";
import { JOB_TEMPLATE } from "../../model/kuberay/schema/template-form.js";
import { COMPONENTS, RELEASES } from "../../model/releases.js";
import type { LocatedDiagnostic } from "../run/diagnostic.js";
import type { Inspection } from "../run/inspect.js";

export interface VersionUse {
  version: VersionInForce;
  root: string;
}

/** A scheduler's assumed version is only worth naming where a resource uses it. */
export function versionsUsedBy(
  { facts, resources, target }: Inspection,
  findings: readonly LocatedDiagnostic[],
): VersionUse[] {
  if (resources.length === 0) return [];
  const labelKeys = resources
    .flatMap(({ head }) => [head.value, valueAt(head.value, JOB_TEMPLATE)])
    .map((owner) => valueAt(owner, ["metadata", "labels"]))
    .flatMap((labels) => (isMap(labels) ? Object.keys(labels) : []));
  const isUsed = (component: string): boolean =>
    findings.some((finding) => finding.component === component) ||
    labelKeys.some((key) => key.startsWith(`${component}.`));
  return COMPONENTS.filter(
    (component) => component === "kuberay" || facts.after[component] !== undefined || isUsed(component),
  ).map((component) => ({ version: describeVersion(component, facts.after), root: target.root }));
}

/** Each version once, by component. */
export function versionsInForce(uses: readonly VersionUse[]): VersionInForce[] {
  return COMPONENTS.flatMap((component) => {
    const own = uses.filter(({ version }) => version.component === RELEASES[component].title);
    const groups = [...groupBy(own, ({ version }) => JSON.stringify(version)).values()];
    return groups.map((group) =>
      groups.length > 1
        ? { ...group[0].version, files: [...new Set(group.map(({ root }) => root))] }
        : group[0].version,
    );
  });
}
