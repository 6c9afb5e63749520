import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { ResourceRequirements } from "../../model/kubernetes/generated/kubernetes-types.js";
import { type Nanos, ONE, parseQuantity } from "../../model/kubernetes/quantity.js";
import { QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { each, eachEntry, has, known } from "../../model/kubernetes/unknown.js";
import { rename, type Report, type RuleTable, set, unsafeFix } from "../rule.js";
import { type Checks, invalid } from "../shared/checks.js";
import { inContainers } from "../shared/hooks.js";

const MILLI: Nanos = ONE / 1000n;
const STANDARD = ["cpu", "memory", "ephemeral-storage"];
const HUGE_PAGES = "hugepages-";
const SIDES = ["limits", "requests"] as const;
const USUALLY_MEANT = new Map([
  ["gpu", "nvidia.com/gpu"],
  ["gpus", "nvidia.com/gpu"],
  ["nvidia-gpu", "nvidia.com/gpu"],
  ["tpu", "google.com/tpu"],
  ["storage", "ephemeral-storage"],
  ["disk", "ephemeral-storage"],
  ["mem", "memory"],
  ["ram", "memory"],
]);

export const isHugePages = (name: string): boolean => name.startsWith(HUGE_PAGES);
const isExtended = (name: string): boolean => name.includes("/") && !name.includes("kubernetes.io/");
const isExclusive = (name: string): boolean => (isExtended(name) || isHugePages(name)) && !nameError(name);

/** The amount that Kubernetes compares: it first rounds up to thousandths. */
export function nanosOf(quantity: string | number | undefined): Nanos | undefined {
  const nanos = parseQuantity(quantity);
  return nanos === undefined || nanos < 0n ? nanos : ((nanos + MILLI - 1n) / MILLI) * MILLI;
}

function nameError(name: string): string | undefined {
  if (!name.includes("/") && !STANDARD.includes(name) && !isHugePages(name))
    return "must be `cpu`, `memory`, `ephemeral-storage` or `hugepages-…`, or have a domain, like `nvidia.com/gpu`";
  if (isExtended(name) && name.startsWith("requests.")) return "starts with `requests.`, which is only for quotas";
  return QUALIFIED_NAME.fault(name);
}

function amountError(name: string, nanos: Nanos): string | undefined {
  if (nanos < 0n) return "must not be negative";
  if (isExtended(name)) return nanos % ONE === 0n ? undefined : "must be a whole number";
  if (!isHugePages(name)) return undefined;
  const page = parseQuantity(name.slice(HUGE_PAGES.length));
  if (!page || page < 0n || page % ONE !== 0n) return "must have a page size such as `2Mi` in its name";
  return ((nanos + ONE - 1n) / ONE) % (page / ONE) === 0n ? undefined : "must be a whole number of pages";
}

/** Visits the resources of each container, and the pod's own. */
function inResources(visit: (resources: ResourceRequirements, check: Checks) => void): ReturnType<typeof inContainers> {
  const visitOwner = ({ spec }: { spec: Pick<Pod["spec"], "resources"> }, check: Checks): void =>
    spec.resources && visit(spec.resources, check);
  return inContainers(visitOwner, visitOwner);
}

export function namesIn(resources: ResourceRequirements): string[] {
  const limits = known(() => resources.limits);
  const requested = Object.keys(known(() => resources.requests) ?? {});
  return Object.keys(limits ?? {}).concat(requested.filter((name) => !has(limits, name)));
}

/** Reports a resource's name once, with a fix that renames it in both `limits` and `requests`. */
export function misnamed(resources: ResourceRequirements, name: string, meant?: string): Omit<Report, "message"> {
  const refs = SIDES.filter((side) => has(resources[side], name)).map((side) => at(resources, side, name));
  const isFree = meant !== undefined && !SIDES.some((side) => has(resources[side], meant));
  const fix = isFree ? unsafeFix(`Use ${code(meant)}`, ...refs.map((ref) => rename(ref, meant))) : undefined;
  return { at: refs[0] ?? at(resources), offending: "", fix };
}

function checkName(name: string, resources: ResourceRequirements, check: Checks): void {
  const error = nameError(name);
  if (!error) return;
  const meant =
    USUALLY_MEANT.get(name.toLowerCase()) ??
    nearest(name, [...STANDARD, "nvidia.com/gpu"]) ??
    /^requests\.(.*\/.*)$/.exec(name)?.[1];
  const { at: ref, ...details } = misnamed(resources, name, meant);
  const advice = meant && `Did you mean ${code(meant)}?`;
  check.reject(ref, invalid(name, "resource name", error), { ...details, advice });
}

function checkAmount(name: string, resources: ResourceRequirements, check: Checks): void {
  if (nameError(name)) return;
  for (const side of SIDES) {
    const amount = known(() => resources[side]?.[name]);
    const nanos = nanosOf(amount);
    const error = nanos === undefined ? undefined : amountError(name, nanos);
    if (amount === undefined || !error) continue;
    const isShare = name.endsWith("/gpu") && error.includes("whole");
    return check.reject(at(resources, side, name), `${code(name)} is ${code(amount)}, but ${error}`, {
      advice: isShare ? "Request whole GPUs here, and share them with a fractional `num_gpus` in Ray." : undefined,
    });
  }
}

/** Visits each request that has a limit, where both are valid on their own. */
function eachPair(
  resources: ResourceRequirements,
  visit: (name: string, request: string | number, limit: string | number, excess: Nanos) => void,
): void {
  eachEntry(resources.requests, (name, request) => {
    const limit = resources.limits?.[name];
    const [requested, allowed] = [nanosOf(request), nanosOf(limit)];
    if (limit === undefined || requested === undefined || allowed === undefined || requested === allowed) return;
    if (!nameError(name) && !amountError(name, requested) && !amountError(name, allowed))
      visit(name, request, limit, requested - allowed);
  });
}

function checkLimitsExist(own: ResourceRequirements, check: Checks): void {
  const { requests, limits } = own;
  const unlimited = Object.keys(requests ?? {}).filter((name) => isExclusive(name) && !has(limits, name));
  // A limit under a misspelled name may be the one that seems to be missing.
  if (unlimited.length === 0 || !check.isWhole(limits ?? own) || Object.keys(limits ?? {}).some(nameError)) return;
  each(unlimited, (name) => {
    const [request, limitRef] = [requests?.[name], at(own, "limits", name)];
    if (request === undefined || amountError(name, nanosOf(request) ?? 0n)) return;
    check.reject(at(own, "requests", name), `${code(name)} has a request, so it also requires a limit`, {
      advice: "Add a limit of the same amount.",
      also: [{ at: limitRef, message: "The limit belongs here" }],
      fix: unsafeFix("Add the limit", set(limitRef, request)),
    });
  });
}

export const podResources: RuleTable = {
  title: "Requests and limits",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-resource-name",
      severity: "error",
      summary: "A container requests a resource that Kubernetes doesn't know",
      explanation:
        "A container can request `cpu`, `memory`, `ephemeral-storage`, `hugepages-<size>`, and resources with a domain, such as `nvidia.com/gpu`. Ray's own custom resources belong in the group's `resources` or `rayStartParams`.",
      example: {
        in: "workerContainer",
        bad: "resources:\n  limits:\n    gpu: 1",
        good: "resources:\n  limits:\n    nvidia.com/gpu: 1",
      },
      ...inResources((own, check) => each(namesIn(own), (name) => checkName(name, own, check))),
    },
    {
      id: "pod/invalid-resource-amount",
      severity: "error",
      summary: "An amount is negative, or is a fraction where a whole number is required",
      explanation:
        "An amount must not be negative. GPUs and other extended resources must be whole numbers. Huge pages must be a whole number of pages.",
      example: {
        in: "workerContainer",
        bad: "resources:\n  limits:\n    nvidia.com/gpu: 500m",
        good: "resources:\n  limits:\n    nvidia.com/gpu: 1",
      },
      ...inResources((own, check) => each(namesIn(own), (name) => checkAmount(name, own, check))),
    },
    {
      id: "pod/request-above-limit",
      severity: "error",
      summary: "A request is larger than its limit",
      explanation:
        "Kubernetes compares the exact amounts, so `8Gi` is more than `8G`. This also applies to `autoscalerOptions.resources`.",
      example: {
        in: "workerContainer",
        bad: "resources:\n  requests:\n    memory: 12Gi\n  limits:\n    memory: 8Gi",
        good: "resources:\n  requests:\n    memory: 12Gi\n  limits:\n    memory: 12Gi",
      },
      ...inResources((own, check) =>
        eachPair(own, (name, request, limit, excess) => {
          if (excess < 0n || isExclusive(name)) return;
          const limitRef = at(own, "limits", name);
          const problem = `The request for ${code(name)} is ${code(request)}, which is above its limit of ${code(limit)}`;
          check.reject(at(own, "requests", name), problem, {
            advice: "Raise the limit or lower the request.",
            also: [{ at: limitRef, message: "The limit" }],
            fix: unsafeFix(`Raise the limit to ${code(request)}`, set(limitRef, request)),
          });
        }),
      ),
    },
    {
      id: "pod/request-needs-equal-limit",
      severity: "error",
      summary: "A request for GPUs or huge pages has no equal limit",
      explanation:
        "GPUs, other extended resources and huge pages cannot be overcommitted, so a request requires a limit of the same amount. A limit alone is enough. KubeRay passes the limit to Ray.",
      example: {
        in: "workerContainer",
        bad: "resources:\n  requests:\n    nvidia.com/gpu: 1",
        good: "resources:\n  limits:\n    nvidia.com/gpu: 1",
      },
      ...inResources((own, check) => {
        known(() => checkLimitsExist(own, check));
        eachPair(own, (name, request, limit) => {
          if (!isExclusive(name)) return;
          const ref = at(own, "requests", name);
          const problem = `The request for ${code(name)} must equal its limit of ${code(limit)}, but is ${code(request)}`;
          check.reject(ref, problem, {
            also: [{ at: at(own, "limits", name), message: "The limit" }],
            fix: unsafeFix(`Request ${code(limit)}`, set(ref, limit)),
          });
        });
      }),
    },
    {
      id: "pod/huge-pages-alone",
      severity: "error",
      summary: "A container requests huge pages but neither CPU nor memory",
      explanation: "Kubernetes gives huge pages only to a container that also has a `cpu` or `memory` amount.",
      example: {
        in: "workerPod",
        bad: "initContainers:\n  - name: warm-up\n    image: busybox:1.37\n    resources:\n      limits:\n        hugepages-2Mi: 1Gi",
        good: "initContainers:\n  - name: warm-up\n    image: busybox:1.37\n    resources:\n      limits:\n        hugepages-2Mi: 1Gi\n        memory: 1Gi",
      },
      ...inContainers(({ spec: { resources: own } }, check) => {
        const name = own && namesIn(own).find(isHugePages);
        if (!name || namesIn(own).some(nameError)) return;
        const sides = SIDES.map((side) => own[side]).filter((side) => side !== undefined);
        if (sides.some((side) => has(side, "cpu") || has(side, "memory"))) return;
        if ([own, ...sides].every((map) => check.isWhole(map)))
          check.reject(at(own), `The container requests ${code(name)}, but neither \`cpu\` nor \`memory\``);
      }),
    },
  ],
};
