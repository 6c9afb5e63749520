// Label selectors, node selectors and taints.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { NodeSelectorRequirement, PodSpec, Toleration } from "../kubernetes/generated/kubernetes-types.js";
import { Field, fieldOf, type Neighbour } from "./neighbour.js";

/** Undefined where the files don't show enough to say. */
export type Verdict = boolean | undefined;

/** A label's value: `null` where there is no such label, and undefined where that is unknown. */
export type Labels = (key: string) => string | null | undefined;

export const allHold = (verdicts: readonly Verdict[]): Verdict =>
  verdicts.includes(false) ? false : verdicts.includes(undefined) ? undefined : true;

export const anyHolds = (verdicts: readonly Verdict[]): Verdict =>
  verdicts.includes(true) ? true : verdicts.includes(undefined) ? undefined : false;

export function meets({ operator, values = [] }: NodeSelectorRequirement, value: string | null): boolean {
  if (value === null) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator === "Gt") return Number(value) > Number(values[0]);
  return operator === "Lt" ? Number(value) < Number(values[0]) : operator !== "DoesNotExist";
}

export const requirementOf = (field: Field): NodeSelectorRequirement => ({
  key: field.at("key").text ?? "",
  operator: field.at("operator").text ?? "",
  values: field.at("values").texts,
});

export const equalTo = (key: string, value: string): NodeSelectorRequirement => ({
  key,
  operator: "In",
  values: [value],
});

export function selects(selector: Field, labels: Labels): Verdict {
  const requirements = [
    ...Object.entries(selector.at("matchLabels").textMap).map(([key, value]) => equalTo(key, value)),
    ...selector.at("matchExpressions").items.map(requirementOf),
  ];
  return allHold(
    requirements.map((requirement) => {
      const value = labels(requirement.key);
      return value === undefined ? undefined : meets(requirement, value);
    }),
  );
}

/** A namespace's labels, from each object that sets some. Without one, only the automatic label is known. */
export function namespaceLabels(name: string | undefined, objects: readonly Neighbour[]): Labels {
  return (key) => {
    if (key === "kubernetes.io/metadata.name") return name;
    const values = objects.map((object) => fieldOf(object, "metadata", "labels", key).text);
    return objects.length > 0 ? (values.find((value) => value !== undefined) ?? null) : undefined;
  };
}

/** What a pod requires of a node's label, and where it says so. */
export type NodeRequirement = NodeSelectorRequirement & { ref: Ref };

/** The sets of requirements, one of which a node must meet: the `nodeSelector` with each term of the required affinity. */
export function nodeChoicesOf(spec: PodSpec): NodeRequirement[][] {
  const selected = Object.entries(spec.nodeSelector ?? {}).map(([key, value]) => ({
    ...equalTo(key, value),
    ref: at(spec, "nodeSelector", key),
  }));
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const choices = terms.map(({ matchExpressions = [] }) => [
    ...selected,
    ...matchExpressions.map((own) => ({ ...own, ref: own.values?.length === 1 ? at(own, "values", 0) : at(own) })),
  ]);
  return choices.length > 0 ? choices : [selected];
}

export function requirementText({ key, operator, values = [] }: NodeSelectorRequirement): string {
  const [only] = values;
  if (operator === "In" && values.length === 1) return code(`${key}: ${only ?? ""}`);
  return code(`${key} ${operator} ${values.join(", ")}`.trim());
}

export const tolerationOf = (field: Field): Toleration => ({
  key: field.at("key").text,
  operator: field.at("operator").text,
  value: field.at("value").text,
  effect: field.at("effect").text,
});

/** The first taint of a list that keeps a pod away. */
export function untolerated(taints: Field, tolerations: readonly Toleration[]): Field | undefined {
  return taints.items.find((field) => {
    const taint = tolerationOf(field);
    const tolerates = ({ key, operator, value = "", effect }: Toleration): boolean =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      ((operator || "Equal") !== "Equal" || value === (taint.value ?? ""));
    return (taint.effect === "NoSchedule" || taint.effect === "NoExecute") && !tolerations.some(tolerates);
  });
}

export function taintText(field: Field): string {
  const { key = "", value, effect = "" } = tolerationOf(field);
  return code(`${key}${value ? `=${value}` : ""}:${effect}`);
}
