import type { FactsOfChange } from "../../config/change.js";
import type { FactName, Facts } from "../../config/facts.js";
import { type Place, placeOnly, type RelatedPlace, startOf } from "../../data/place.js";
import { COMPONENTS } from "../../model/releases.js";
import type { RuleComponent } from "../../rules/rule.js";

const FACT_NAMES: Record<FactName, string> = {
  kuberay: "KubeRay version",
  kueue: "Kueue version",
  yunikorn: "YuniKorn version",
  kuberayGates: "KubeRay feature gates",
  kueueGates: "Kueue feature gates",
  hiddenGates: "operator's values",
  batchScheduler: "batch scheduler",
  crds: "CRDs",
  manageJobsWithoutQueueName: "`manageJobsWithoutQueueName` setting",
  apply: "apply mode",
  rayImages: "`ray.images` setting",
};

/** Where several facts change at once, the ones that a component's behaviour most likely depends on. */
const LIKELY_FACTS: Partial<Record<RuleComponent, FactName[]>> = {
  kueue: ["kueue", "manageJobsWithoutQueueName", "kueueGates"],
  yunikorn: ["yunikorn", "batchScheduler"],
  ray: ["rayImages"],
  "batch-scheduler": ["batchScheduler"],
  crd: ["kuberay", "crds", "apply"],
};

/** Where the setting stays the same, the change is in one of its files. */
function changedCrdFile({ crds: before }: Facts, { crds: after }: Facts): Place | undefined {
  const globsOf = (crds: Facts["crds"]): string | undefined => crds?.value.matches.map(({ glob }) => glob).join("\n");
  const changed = Object.entries(after?.value.hashes ?? {}).find(([path, hash]) => before?.value.hashes[path] !== hash);
  return changed && globsOf(before) === globsOf(after) ? startOf(changed[0]) : undefined;
}

/** The changed line that brought a finding about. A fact that the change removes has no line. */
export function causeOf({ changed, before, after }: FactsOfChange, affected: RuleComponent): RelatedPlace | undefined {
  const likely = [...(LIKELY_FACTS[affected] ?? []), "kuberay" as const, ...changed];
  const key = likely.find((name) => changed.includes(name));
  const place = (key === "crds" && changedCrdFile(before, after)) || (key && after[key]?.place);
  if (!key || !place) return undefined;
  const component = COMPONENTS.find((name) => name === key);
  const [from, to] = [before, after].map((facts) => component && facts[component]?.value.join(", "));
  const change = to ? `${from ? ` from ${from}` : ""} to ${to}` : "";
  return { ...placeOnly(place), message: `Changing the ${FACT_NAMES[key]}${change}` };
}
