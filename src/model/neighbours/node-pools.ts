// Whether a Karpenter NodePool can make a node for a pod.
import { type BuiltPod, partsOf } from "../kuberay/built-pods.js";
import type { NodeSelectorRequirement } from "../kubernetes/generated/kubernetes-types.js";
import { type Nanos, parseQuantity } from "../kubernetes/quantity.js";
import { requestIn, totalRequest } from "../kubernetes/requests.js";
import { devicesOf } from "../ray/devices.js";
import { Field, fieldOf, nameFieldOf, type Neighbour } from "./neighbour.js";
import { equalTo, meets, type NodeRequirement, requirementOf, untolerated } from "./selectors.js";

export const NODE_POOL_LABEL = "karpenter.sh/nodepool";

/** Karpenter, a cloud provider or a node's own agents set these, so a pool may leave them open. */
const WELL_KNOWN =
  /^(?:[\w.-]+\.)?(?:kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh|amazonaws\.com|azure\.com|google\.com|nvidia\.com)\//;

const ALIASES = new Map([
  ["failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
  ["beta.kubernetes.io/arch", "kubernetes.io/arch"],
  ["beta.kubernetes.io/os", "kubernetes.io/os"],
  ["beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"],
]);

const keyOf = (key: string): string => ALIASES.get(key) ?? key;

export type Obstacle =
  | { is: "taint"; field: Field }
  /** `allowed` is undefined where the pool doesn't define the label. */
  | { is: "label"; field: Field; requirement: NodeRequirement; allowed?: NodeSelectorRequirement }
  | { is: "limit"; field: Field; resource: string; amount: Nanos };

export function requirementsOf(pool: Neighbour, key: string): { field: Field; allowed: NodeSelectorRequirement }[] {
  const template = fieldOf(pool, "spec", "template");
  const labels = template.at("metadata", "labels");
  return [
    { field: nameFieldOf(pool), allowed: equalTo(NODE_POOL_LABEL, pool.name) },
    ...labels.keys.map((own) => ({ field: labels.at(own), allowed: equalTo(own, labels.at(own).text ?? "") })),
    ...template
      .at("spec", "requirements")
      .items.flatMap((field) =>
        keyOf(field.at("key").text ?? "") === keyOf(key) ? { field, allowed: requirementOf(field) } : [],
      ),
  ].filter(({ allowed }) => keyOf(allowed.key) === keyOf(key));
}

function areDisjoint(a: NodeSelectorRequirement, b: NodeSelectorRequirement): boolean {
  const [closed, other] = a.operator === "In" ? [a, b] : [b, a];
  return closed.operator === "In" && !closed.values?.some((value) => meets(other, value));
}

/** Whether a requirement names this pool, or a label of the team's own that the pool gives. */
export function isTiedTo(pool: Neighbour, requirement: NodeRequirement): boolean {
  if (requirement.operator !== "In" || (WELL_KNOWN.test(requirement.key) && requirement.key !== NODE_POOL_LABEL))
    return false;
  return requirementsOf(pool, requirement.key).some(({ allowed }) => !areDisjoint(requirement, allowed));
}

function unmetBy(pool: Neighbour, requirement: NodeRequirement): Obstacle | undefined {
  const own = requirementsOf(pool, requirement.key);
  if (own.length === 0 && !WELL_KNOWN.test(requirement.key) && !meets(requirement, null))
    return { is: "label", field: nameFieldOf(pool), requirement };
  const conflict = own.find(({ allowed }) => areDisjoint(requirement, allowed));
  return conflict && { is: "label", ...conflict, requirement };
}

export function obstacleIn(pool: Neighbour, pod: BuiltPod, choice: readonly NodeRequirement[]): Obstacle | undefined {
  const label = choice.map((requirement) => unmetBy(pool, requirement)).find(Boolean);
  if (label) return label;
  // EKS and GKE let a pod tolerate the taint that is named after a device which it requests.
  const devices = partsOf(pod).flatMap((part) => devicesOf(part));
  const implied = devices.map(({ name }) => ({ key: name, operator: "Exists", effect: "NoSchedule" }));
  const taint = untolerated(fieldOf(pool, "spec", "template", "spec", "taints"), [
    ...(pod.spec.tolerations ?? []),
    ...implied,
  ]);
  if (taint) return { is: "taint", field: taint };
  const limits = fieldOf(pool, "spec", "limits");
  for (const resource of limits.keys) {
    const amount = totalRequest(pod, ({ resources }) => parseQuantity(requestIn(resources, resource)) ?? 0n);
    if (amount > (limits.at(resource).quantity ?? amount))
      return { is: "limit", field: limits.at(resource), resource, amount };
  }
  return undefined;
}
