import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { derived } from "../../model/derived.js";
import { builtPodOf } from "../../model/kuberay/built-pods.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { Nanos } from "../../model/kubernetes/quantity.js";
import { requestIn, type SizedContainer, totalRequest } from "../../model/kubernetes/requests.js";
import { DNS_LABEL, repaired, SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { move, type RuleTable, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { inContainers, inPods } from "../shared/hooks.js";
import { isHugePages, namesIn, nanosOf } from "./resources.js";

/** CPU, memory and a few page sizes. The cap keeps the work linear. */
const MAX_BUDGETS = 8;

const isPodLevel = (name: string): boolean => name === "cpu" || name === "memory" || isHugePages(name);

/** With the corrected names too: an invalid one is reported separately. */
const claimNamesOf = derived(
  ({ spec }: Pod) => new Set(spec.resourceClaims?.flatMap(({ name }) => [name, repaired(name, DNS_LABEL) ?? name])),
);

function checkBudget(pod: Pod, check: Checks): void {
  const { resources } = pod.spec;
  if (!resources) return;
  if (known(() => resources.claims?.length))
    check.reject(at(resources, "claims"), "Only a container's `resources` can have `claims`");
  each(namesIn(resources), (name) => {
    if (isPodLevel(name)) return;
    const [only, ...others] = known(() => pod.spec.containers) ?? [];
    const isMisplaced = only !== undefined && others.length === 0 && !has(only, "resources");
    const side = has(resources.limits, name) ? "limits" : "requests";
    check.reject(at(resources, side, name), `${code(name)} is not allowed in pod-level \`resources\``, {
      advice: "Move it to the container that uses it.",
      fix: isMisplaced
        ? unsafeFix("Move `resources` into the container", move(at(pod.spec, "resources"), at(only, "resources")))
        : undefined,
    });
  });
  each(namesIn(resources).filter(isPodLevel).slice(0, MAX_BUDGETS), (name) => {
    const limit = nanosOf(resources.limits?.[name]);
    const request = nanosOf(resources.requests?.[name]);
    // These are reported separately.
    if ((limit ?? 0n) < 0n || (request ?? 0n) < 0n || (limit !== undefined && (request ?? 0n) > limit)) return;
    const greedy = pod.spec.containers.find(
      (container) => limit !== undefined && (nanosOf(container.resources?.limits?.[name]) ?? 0n) > limit,
    );
    if (greedy)
      return check.reject(at(resources, "limits", name), `The pod's ${code(name)} limit is below a container limit`, {
        also: [{ at: at(greedy, "resources", "limits", name), message: "The container's limit" }],
      });
    const side = has(resources.requests, name) ? "requests" : "limits";
    const budget = nanosOf(resources[side]?.[name]);
    const requestOf = (container: SizedContainer): Nanos => nanosOf(requestIn(container.resources, name)) ?? 0n;
    if (budget !== undefined && totalRequest(builtPodOf(pod, check.context.job), requestOf) > budget)
      check.reject(at(resources, side, name), `The containers together request more ${code(name)} than the pod has`, {
        advice: pod.group && "This includes the containers that the operator adds.",
        also: [{ at: at(pod.spec, "containers"), message: "The containers" }],
      });
  });
}

function checkPodClaims({ spec }: Pod, check: Checks): void {
  each(spec.resourceClaims, (claim) => {
    check.syntax(claim, "name", DNS_LABEL, "claim name", "rejected");
    // Up to KubeRay 1.2 the CRD has `source` instead of these two.
    if (check.context.kuberay.version.before("1.3")) return;
    check.exactlyOne(claim, ["resourceClaimName", "resourceClaimTemplateName"], "The claim");
    check.syntax(claim, "resourceClaimName", SUBDOMAIN, "ResourceClaim name", "rejected");
    check.syntax(claim, "resourceClaimTemplateName", SUBDOMAIN, "ResourceClaimTemplate name", "rejected");
  });
}

export const podSharedResources: RuleTable = {
  title: "Pod-level resources",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-pod-resources",
      severity: "error",
      summary: "The pod's own `resources` don't cover its containers, or include a device",
      explanation:
        "A pod's own `resources` must contain only `cpu`, `memory` and huge pages. The pod's request must be at least the sum of the containers' requests. The pod's limit must be at least each container's limit.",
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
      summary: "A container uses a claim that the pod doesn't have, or a claim is invalid",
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
          if (!claimNamesOf(pod).has(claim.name) && check.isWhole(pod.spec))
            check.reject(at(claim, "name"), `The claim ${code(claim.name)} is not in the pod's \`resourceClaims\``, {
              also: [{ at: at(pod.spec, "resourceClaims"), message: "The pod's claims" }],
            });
        });
      }, checkPodClaims),
    },
  ],
};
