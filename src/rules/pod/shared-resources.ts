import { getOrCreate } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { addedSizes } from "../../model/kuberay/pod-additions.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { Container } from "../../model/kubernetes/generated/kubernetes-types.js";
import type { Nanos } from "../../model/kubernetes/quantity.js";
import { DNS_LABEL, repaired, SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { move, type RuleTable, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { inContainers, inPods } from "../shared/subjects.js";
import { isHugePages, namesIn, nanosOf } from "./resources.js";

/** CPU, memory and a few page sizes. The cap keeps the work linear. */
const MAX_BUDGETS = 8;

const claimNames = new WeakMap<Pod, Set<string>>();
const isPodLevel = (name: string): boolean => name === "cpu" || name === "memory" || isHugePages(name);

function requestOf({ resources }: Pick<Container, "resources">, name: string): Nanos {
  return nanosOf(resources?.requests?.[name] ?? resources?.limits?.[name]) ?? 0n;
}

/** Sidecars add to what starts after them; another init container only has to fit while it runs. */
function totalRequest({ spec, group }: Pod, name: string): Nanos {
  const added = addedSizes(group);
  let [running, peak] = [0n, 0n];
  for (const container of [...(spec.initContainers ?? []), ...added.initContainers]) {
    const needed = running + requestOf(container, name);
    if (container.restartPolicy === "Always") running = needed;
    if (needed > peak) peak = needed;
  }
  for (const container of [...spec.containers, ...added.containers]) running += requestOf(container, name);
  return running > peak ? running : peak;
}

function checkBudget(pod: Pod, check: Checks): void {
  const { resources } = pod.spec;
  if (!resources) return;
  if (known(() => resources.claims?.length))
    check.refuse(at(resources, "claims"), "Only a container's `resources` may have `claims`");
  each(namesIn(resources), (name) => {
    if (isPodLevel(name)) return;
    const [only, ...others] = known(() => pod.spec.containers) ?? [];
    const isMisplaced = only !== undefined && others.length === 0 && !has(only, "resources");
    const side = has(resources.limits, name) ? "limits" : "requests";
    check.refuse(at(resources, side, name), `The pod as a whole cannot ask for ${code(name)}`, {
      advice: "Move it to the container that uses it.",
      fix: isMisplaced
        ? unsafeFix("Move `resources` into the container", move(at(pod.spec, "resources"), at(only, "resources")))
        : undefined,
    });
  });
  each(namesIn(resources).filter(isPodLevel).slice(0, MAX_BUDGETS), (name) => {
    const limit = nanosOf(resources.limits?.[name]);
    const request = nanosOf(resources.requests?.[name]);
    // These have findings of their own.
    if ((limit ?? 0n) < 0n || (request ?? 0n) < 0n || (limit !== undefined && (request ?? 0n) > limit)) return;
    const greedy = pod.spec.containers.find(
      (container) => limit !== undefined && (nanosOf(container.resources?.limits?.[name]) ?? 0n) > limit,
    );
    if (greedy)
      return check.refuse(at(resources, "limits", name), `The pod's limit on ${code(name)} is below a container's`, {
        also: [{ at: at(greedy, "resources", "limits", name), message: "The container's limit" }],
      });
    const side = has(resources.requests, name) ? "requests" : "limits";
    const budget = nanosOf(resources[side]?.[name]);
    if (budget !== undefined && totalRequest(pod, name) > budget)
      check.refuse(at(resources, side, name), `The containers together request more ${code(name)} than the pod has`, {
        advice: pod.group && "Those that the operator adds count too.",
        also: [{ at: at(pod.spec, "containers"), message: "The containers" }],
      });
  });
}

function checkPodClaims({ spec }: Pod, check: Checks): void {
  each(spec.resourceClaims, (claim) => {
    check.syntax(claim, "name", DNS_LABEL, "claim name", "refused");
    // Up to KubeRay 1.2 the CRD has `source` in place of these two.
    if (check.context.kuberay.version.before("1.3")) return;
    check.exactlyOne(claim, ["resourceClaimName", "resourceClaimTemplateName"], "The claim");
    check.syntax(claim, "resourceClaimName", SUBDOMAIN, "ResourceClaim name", "refused");
    check.syntax(claim, "resourceClaimTemplateName", SUBDOMAIN, "ResourceClaimTemplate name", "refused");
  });
}

export const podSharedResources: RuleTable = {
  title: "Resources of the pod as a whole",
  rules: [
    {
      id: "pod/invalid-pod-resources",
      severity: "error",
      summary: "The pod's own `resources` don't cover its containers, or name a device",
      explanation:
        "A pod's own `resources` may name only `cpu`, `memory` and huge pages. Its request must cover the containers' requests together, and its limit each container's limit.",
      example: {
        in: "workerPod",
        bad: "resources:\n  limits:\n    memory: 4Gi",
        good: "resources:\n  limits:\n    memory: 10Gi",
      },
      ...inPods(checkBudget),
    },
    {
      id: "pod/invalid-resource-claim",
      severity: "error",
      summary: "A container uses a claim that the pod lacks, or a claim is malformed",
      explanation:
        "Each name in a container's `resources.claims` must be in the pod's `resourceClaims`, where it refers to either a ResourceClaim or a ResourceClaimTemplate.",
      example: {
        in: "workerPod",
        bad: "resourceClaims:\n  - name: gpu",
        good: "resourceClaims:\n  - name: gpu\n    resourceClaimTemplateName: single-gpu",
      },
      ...inContainers(({ spec, pod }, check) => {
        each(spec.resources?.claims, (claim) => {
          check.syntax(claim, "request", DNS_LABEL, "request name");
          const names = getOrCreate(
            claimNames,
            pod,
            () => new Set(pod.spec.resourceClaims?.flatMap(({ name }) => [name, repaired(name, DNS_LABEL) ?? name])),
          );
          if (!names.has(claim.name) && check.isWhole(pod.spec))
            check.refuse(at(claim, "name"), `The pod's \`resourceClaims\` have no claim ${code(claim.name)}`, {
              also: [{ at: at(pod.spec, "resourceClaims"), message: "The pod's claims" }],
            });
        });
      }, checkPodClaims),
    },
  ],
};
