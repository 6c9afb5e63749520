import { uniqueBy } from "../../data/collections.js";
import { at, type Ref } from "../../data/ref.js";
import { capitalised, code, listed } from "../../data/words.js";
import { type BuiltPod, builtPodsOf, countsOf, partsOf, type PodPart } from "../../model/kuberay/built-pods.js";
import { serveTemplateOf, typeOf } from "../../model/kuberay/built-services.js";
import { amountText, fromNanos, type Nanos, ONE } from "../../model/kubernetes/quantity.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type LimitFault, LimitRanges } from "../../model/neighbours/limit-ranges.js";
import { fieldOf, type Neighbour } from "../../model/neighbours/neighbour.js";
import {
  hasScopes,
  isInScope,
  mustBeStated,
  quotaEntriesOf,
  type QuotaEntry,
  usageOf,
} from "../../model/neighbours/quotas.js";
import type { Context, Report, RuleTable } from "../rule.js";
import { outcomeFor } from "../shared/hooks.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";
import { amountRef, becauseOf, cited, podsOf, provenBy, subjectOf } from "../shared/neighbours.js";

const quota = (hard: string): Record<string, string> =>
  beside(objectText("v1", "ResourceQuota", "budget", `spec:\n  hard:\n    ${hard}`, "ml"));
const withLimits = (limits: string): string => workersInNamespace("", `resources:\n  limits: {${limits}}`);

const NOUNS = { requests: "request", limits: "limit" };

function boundText({ is, bound, resource, side, amount, part }: LimitFault): [allowed: string, actual: string] {
  const [own, each] = [amountText(resource, bound.quantity ?? 0n), `for each ${part ? "container" : "pod"}`];
  const actual =
    amount === undefined
      ? `has no ${code(resource)} ${NOUNS[side]}`
      : `has a ${NOUNS[side]} of ${amountText(resource, amount)}`;
  if (is === "default") return [`sets a limit of ${own} where there is none`, actual];
  if (is !== "maxLimitRequestRatio")
    return [`${is === "max" ? "allows at most" : "requires at least"} ${own} ${each}`, actual];
  return [
    `allows a ${code(resource)} limit of at most ${bound.text ?? ""} times the request ${each}`,
    amount === undefined ? actual : `has ${Number(fromNanos(amount).toFixed(2))} times`,
  ];
}

function adviceFor(part: PodPart | undefined, pod: BuiltPod): string {
  if (!part)
    return partsOf(pod).some(({ written }) => !written) ? "That includes the containers that the operator adds." : "";
  if (part.written) return "Change its `resources`, or the LimitRange.";
  const { resources } = part.setBy ?? {};
  return `The operator adds that container, ${resources ? `so set ${code(resources)}` : "and no field changes its size"}.`;
}

function checkLimitRanges(context: Context): void {
  const objects = context.neighbours.all("LimitRange");
  const ranges = new LimitRanges(objects);
  each(builtPodsOf(context), (pod) => {
    const { sentence, severity } = outcomeFor(pod);
    for (const fault of uniqueBy(ranges.faultsOf(pod), ({ part, resource }) => `${part?.name ?? ""} ${resource}`)) {
      const { part, bound, resource, side, amount } = fault;
      const [allowed, actual] = boundText(fault);
      const shown = part ?? pod.containers[0];
      // The operator can be told to add no init container, and another LimitRange may fill in what is not set.
      const isDoubtful = part?.isCopy ?? (amount === undefined && !context.neighbours.isComplete("LimitRange"));
      const report: Report = {
        at: shown ? amountRef(shown, side, resource) : pod.ref,
        message:
          `${cited(bound)} ${allowed}, but ${part ? `the container ${code(part.name)} in ` : pod.role === "worker" ? "each of " : ""}${podsOf(pod, context)} ${actual}. ${sentence} ${adviceFor(part, pod)}`.trim(),
        severity: isDoubtful ? "warning" : severity,
        because: becauseOf(bound),
        offending: `${fault.is} ${resource}`,
      };
      context.report(provenBy(objects, report));
    }
  });
}

function countRef({ group, ref }: BuiltPod): Ref {
  if (group?.role !== "worker") return ref;
  const isLeast = group.cluster.spec.enableInTreeAutoscaling === true || group.spec.minReplicas > group.spec.replicas;
  return at(group.spec, isLeast ? "minReplicas" : "replicas");
}

function checkQuota(object: Neighbour, entry: QuotaEntry, ranges: LimitRanges, context: Context): void {
  const { hard, resource, side, key } = entry;
  const allowed = hard.quantity;
  // A pod whose size is unknown can only add to the total.
  const used = builtPodsOf(context).flatMap(
    (pod) =>
      known(() =>
        isInScope(object, pod, ranges) ? { pod, each: usageOf(pod, entry, ranges), counts: countsOf(pod) } : undefined,
      ) ?? [],
  );
  const totalOf = (some: typeof used): Nanos => some.reduce((sum, own) => sum + own.each * BigInt(own.counts[0]), 0n);
  if (allowed === undefined) return;
  const over = used.find((_own, index) => totalOf(used.slice(0, index + 1)) > allowed);
  const { pod, each: perPod = 0n } = over ?? used.find((own) => own.counts[1] > 0 && own.each > allowed) ?? {};
  if (!pod) return;
  const [main] = pod.containers;
  const isTooLarge = resource !== "pods" && (perPod > allowed || pod.role === "head");
  const needs = over
    ? `${capitalised(subjectOf(context))} needs ${amountText(resource, totalOf(used))}${side === "limits" ? " in limits" : ""} at its smallest`
    : `Each of ${podsOf(pod, context)} needs ${amountText(resource, perPod)}`;
  const outcome = over
    ? "Kubernetes rejects the pods that don't fit, so it never becomes ready."
    : "The group can never be scaled up from zero.";
  const report: Report = {
    at: main && isTooLarge ? amountRef(main, side, resource) : countRef(pod),
    message: `${needs}, and ${cited(hard)} allows ${code(`${key}: ${hard.text ?? ""}`)} for the whole namespace. ${outcome} Ask for less, or raise the quota.`,
    severity: over ? undefined : "warning",
    because: becauseOf(hard),
    identity: at(context.resource, "spec"),
    offending: `${object.name} ${key}`,
  };
  const defaults = resource.includes("/") || resource === "pods" ? [] : context.neighbours.all("LimitRange");
  context.report(provenBy([object, ...defaults], report));
}

function checkServiceQuota(object: Neighbour, context: Context): void {
  const { cluster, resource, kuberay } = context;
  const head = cluster?.head?.spec;
  if (!head || hasScopes(object) || !builtPodsOf(context).some(({ group }) => group)) return;
  const serve =
    resource.kind === "RayService"
      ? [{ role: "serve", head, template: serveTemplateOf(resource.spec, kuberay) } as const]
      : [];
  const services = [{ role: "head", head, template: head.headService } as const, ...serve];
  for (const [key, types] of [
    ["services.loadbalancers", ["LoadBalancer"]],
    ["services.nodeports", ["NodePort"]],
  ] as const) {
    const hard = fieldOf(object, "spec", "hard", key);
    const counted = services.filter((service) => types.some((type) => type === typeOf(service)));
    const last = counted.at(-1);
    if (!last || BigInt(counted.length) * ONE <= (hard.quantity ?? BigInt(counted.length) * ONE)) continue;
    const report: Report = {
      at: last.template?.spec?.type ? at(last.template.spec, "type") : at(head, "serviceType"),
      message: `${capitalised(subjectOf(context))} gets a Service of the type ${code(types[0])}, and ${cited(hard)} allows ${code(`${key}: ${hard.text ?? ""}`)}. Kubernetes rejects the ${last.role} Service. Use \`ClusterIP\`, or raise the quota.`,
      because: becauseOf(hard),
    };
    context.report(provenBy([object], report));
  }
}

export const namespaceLimits: RuleTable = {
  title: "LimitRanges and ResourceQuotas",
  references: [
    "kubernetes:plugin/pkg/admission/limitranger/admission.go",
    "kubernetes:pkg/quota/v1/evaluator/core/pods.go",
  ],
  rules: [
    {
      id: "namespace/outside-limit-range",
      severity: "error",
      summary: "A container or a pod is outside the namespace's LimitRange",
      explanation:
        "The API server rejects a pod that is above a LimitRange's `max` or `maxLimitRequestRatio`, or below its `min`. A request without a limit must also stay within the default limit. The containers that the operator adds count too: the autoscaler has 500m and 512Mi, a worker's `wait-gcs-ready` 200m and 256Mi, and a job's default submitter requests 500m and 200Mi with limits of 1 CPU and 1Gi.",
      example: {
        in: "RayCluster",
        beside: beside(
          objectText(
            "v1",
            "LimitRange",
            "sizes",
            "spec:\n  limits:\n    - type: Container\n      max: {memory: 16G}",
            "ml",
          ),
        ),
        bad: withLimits("cpu: 2, memory: 16Gi"),
        good: withLimits("cpu: 2, memory: 14Gi"),
      },
      needs: ["LimitRange"],
      resource: (_resource, context) => checkLimitRanges(context),
    },
    {
      id: "namespace/over-quota",
      severity: "error",
      summary: "The resource needs more than the namespace's whole quota",
      explanation:
        "The head, the fewest workers that the cluster may have and a job's submitter are added up, and compared with each ResourceQuota whose scopes take them in. `maxReplicas` is not counted, nor is what other workloads use. GPUs only count under `requests.nvidia.com/gpu`: a quota on `limits.nvidia.com/gpu` limits nothing. Quotas on load balancers and node ports apply to the Services that the operator creates.",
      example: {
        in: "RayCluster",
        beside: quota('requests.nvidia.com/gpu: "8"'),
        bad: withLimits("cpu: 2, memory: 8Gi, nvidia.com/gpu: 8"),
        good: withLimits("cpu: 2, memory: 8Gi, nvidia.com/gpu: 4"),
      },
      needs: ["ResourceQuota"],
      resource(_resource, context) {
        const ranges = new LimitRanges(context.neighbours.all("LimitRange"));
        each(context.neighbours.all("ResourceQuota"), (object) => {
          each(quotaEntriesOf(object), (entry) => checkQuota(object, entry, ranges, context));
          checkServiceQuota(object, context);
        });
      },
    },
    {
      id: "namespace/required-by-quota",
      severity: "warning",
      summary: "A container lacks a request or a limit that the quota counts",
      explanation:
        "Where a ResourceQuota counts CPU or memory, the API server rejects a pod in which any container doesn't state it, sidecars and init containers included. This is only a warning because a LimitRange outside the repository may fill it in.",
      example: {
        in: "RayCluster",
        beside: quota('limits.cpu: "64"'),
        bad: workersInNamespace("initContainers:\n  - {name: prepare, image: 'busybox:1.36'}"),
        good: workersInNamespace(
          "initContainers:\n  - {name: prepare, image: 'busybox:1.36', resources: {limits: {cpu: 1}}}",
        ),
      },
      needs: ["ResourceQuota"],
      resource(_resource, context) {
        const { neighbours } = context;
        const ranges = new LimitRanges(neighbours.all("LimitRange"));
        each(neighbours.isComplete("LimitRange") ? builtPodsOf(context) : [], (pod) => {
          const quotas = pod.spec.resources
            ? []
            : neighbours.all("ResourceQuota").filter((own) => isInScope(own, pod, ranges));
          const entries = quotas.flatMap(quotaEntriesOf).filter(mustBeStated);
          each(partsOf(pod), (part) => {
            const lacking = entries.filter(({ side, resource }) => !ranges.amountOf(part, side, resource));
            const [first] = lacking;
            if (!first) return;
            const fields = [...new Set(lacking.map(({ side, resource }) => code(`${side}.${resource}`)))];
            context.report({
              at: part.written ? at(part.written, "resources") : part.ref,
              message: `${cited(first.hard)} counts ${listed(fields)}, which the container ${code(part.name)} in ${podsOf(pod, context)} doesn't set. Unless a LimitRange fills that in, ${outcomeFor(pod).sentence} Set it in ${code(part.setBy?.resources ?? "resources")}.`,
              because: becauseOf(first.hard),
              offending: "",
            });
          });
        });
      },
    },
  ],
};
