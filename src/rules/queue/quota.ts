import { at, type Ref } from "../../data/ref.js";
import { capitalised, code, listed } from "../../data/words.js";
import { partsOf } from "../../model/kuberay/built-pods.js";
import { amountText, type Nanos } from "../../model/kubernetes/quantity.js";
import { requestIn } from "../../model/kubernetes/requests.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { fieldOf, type Neighbour, titleOf } from "../../model/neighbours/neighbour.js";
import {
  canBeAssigned,
  cohortOf,
  type CountedPods,
  countedPodsOf,
  type Flavor,
  flavorsOf,
  type Mismatch,
  mismatchOf,
  mostOf,
  requestedBy,
  resourceGroupsOf,
} from "../../model/neighbours/queues.js";
import { requirementText, taintText } from "../../model/neighbours/selectors.js";
import { type Context, type Report, type Rule, type RuleTable, WHERE, writeFix } from "../rule.js";
import { workersInNamespace } from "../shared/neighbour-examples.js";
import { amountRef, becauseOf, cited, podsOf, provenBy, subjectOf } from "../shared/neighbours.js";
import { queued, queues } from "./examples.js";
import { STAYS_SUSPENDED, whenQueued } from "./hooks.js";

interface Choice {
  set: CountedPods;
  flavors: Flavor[];
  /** Why each of the other flavors is not for it. */
  mismatches: Mismatch[];
}

interface GroupFit {
  queue: Neighbour;
  resources: string[];
  flavors: Flavor[];
  choices: Choice[];
  report: (report: Report) => void;
}

/** Visits each resource group of the ClusterQueue, with the flavors that each pod set may take in it. */
function inResourceGroups(visit: (fit: GroupFit, context: Context) => void): Pick<Rule, "needs" | "resource"> {
  return {
    needs: ["ClusterQueue"],
    ...whenQueued(({ local, cluster: queue, isDefault }, context) => {
      const { neighbours, kueue } = context;
      if (!queue) return;
      const sets = countedPodsOf(context, neighbours);
      each(resourceGroupsOf(queue), (group) => {
        const [resources, flavors] = [group.at("coveredResources").texts, flavorsOf(group, neighbours)];
        const users =
          flavors.length > 0 ? sets.filter(({ requests }) => resources.some((name) => requests.has(name))) : [];
        const choices = users.map((set) => {
          const all = flavors.map((flavor) => known(() => mismatchOf(set.pod, flavor, flavors, kueue)));
          return {
            set,
            flavors: flavors.filter((_own, index) => !all[index]),
            mismatches: all.flatMap((own) => own ?? []),
          };
        });
        // Kueue may not be set up to manage Ray's kinds, which only a queue name shows.
        const report = (own: Report): void =>
          context.report(
            provenBy(
              [local, queue, ...flavors.map(({ object }) => object)],
              isDefault ? { ...own, severity: "warning" } : own,
            ),
          );
        visit({ queue, resources, flavors, choices, report }, context);
      });
    }),
  };
}

function sizeRef({ pod, count, requests }: CountedPods, resource: string, most: Nanos): Ref {
  const [main] = pod.containers;
  const isTooMany = count > 1 && (requests.get(resource) ?? 0n) / BigInt(count) <= most;
  if (pod.group?.role === "worker" && (isTooMany || resource === "pods")) return at(pod.group.spec, "replicas");
  return main && resource !== "pods" ? amountRef(main, "requests", resource) : pod.ref;
}

function checkQuota({ queue, resources, flavors, choices, report }: GroupFit, context: Context): void {
  const fits = (some: readonly Choice[], names = resources): boolean => canBeAssigned(queue, some, names);
  if (choices.some((choice) => choice.flavors.length === 0) || fits(choices)) return;
  const scarce = resources.find((name) => !fits(choices, [name]));
  const names = scarce === undefined ? resources : [scarce];
  const last = choices.find((_choice, index) => !fits(choices.slice(0, index + 1), names));
  const resource = scarce ?? resources.find((name) => last?.set.requests.has(name)) ?? "";
  const bounds = (last?.flavors ?? []).flatMap((flavor) => {
    const bound = mostOf(queue, flavor, resource);
    return bound ? { ...bound, name: flavor.name } : [];
  });
  const [largest] = bounds.toSorted((a, b) => Number(b.most - a.most));
  if (!last || !largest) return;
  const sharing = choices.filter((choice) => choice.flavors.some((flavor) => last.flavors.includes(flavor)));
  const sets = sharing.map(({ set }) => set).filter(({ requests }) => requests.has(resource));
  const submitter = sets.some(({ pod }) => !pod.group) ? " with its submitter" : "";
  const amounts = bounds
    .slice(0, 4)
    .map(({ most, name }) => `${amountText(resource, most)}${flavors.length > 1 ? ` in ${code(name)}` : ""}`);
  const cohort = cohortOf(queue) === undefined ? "and no cohort" : "with all that it may borrow";
  const note = bounds.length > 1 ? " Each group takes all its resources from one flavor." : "";
  report({
    at: sizeRef(last.set, resource, largest.most),
    message: `${capitalised(subjectOf(context))} needs ${amountText(resource, requestedBy(sets, resource))}${submitter}; ${largest.quota.title} has ${listed(amounts)}${bounds.length > 1 ? "," : ""} ${cohort} (${WHERE}).${note} ${STAYS_SUSPENDED} Ask for less, or raise the quota.`,
    because: becauseOf(largest.quota),
    identity: at(context.resource, "spec"),
    offending: `${queue.name} ${resource}`,
  });
}

const withPool = (pool: string): string => queued(workersInNamespace(`nodeSelector: {pool: ${pool}}`));
const sized = (limits: string): string => queued(workersInNamespace("", `resources:\n  limits: {${limits}}`));

export const queueQuota: RuleTable = {
  title: "Flavors and quota",
  references: ["kueue:pkg/scheduler/flavorassigner/flavorassigner.go", "kueue:pkg/cache/scheduler/resource_node.go"],
  rules: [
    {
      id: "queue/over-quota",
      severity: "error",
      summary: "The resource needs more than its ClusterQueue can ever hold",
      explanation:
        "Kueue admits a resource as a whole: the head, `replicas` times `numOfHosts` of each group, and a job's submitter. Each of these takes one flavor of a resource group, so the quotas of two flavors don't add up for one group. A queue can hold its `nominalQuota`, and in a cohort its `borrowingLimit` too. In a cohort without that limit nothing is reported, because a queue outside the repository may lend to it.",
      example: {
        in: "RayCluster",
        beside: queues(),
        bad: sized("cpu: 8, memory: 8Gi"),
        good: sized("cpu: 7, memory: 8Gi"),
      },
      ...inResourceGroups(checkQuota),
    },
    {
      id: "queue/no-matching-flavor",
      severity: "error",
      summary: "No flavor of the queue matches a pod's node selector or tolerations",
      explanation:
        "A pod can only take a flavor whose `nodeLabels` agree with its `nodeSelector` and required affinity, and whose `nodeTaints` it tolerates. Keys that the flavor lacks are ignored. The head and the submitter need the tolerations too where CPU and GPUs share a flavor.",
      example: {
        in: "RayCluster",
        beside: queues({ flavor: "nodeLabels: {pool: general}" }),
        bad: withPool("highmem"),
        good: withPool("general"),
      },
      ...inResourceGroups(({ queue, resources, choices, report }, context) => {
        for (const { set, flavors, mismatches } of choices) {
          const { field, requirement } = mismatches.find((own) => own.requirement) ?? mismatches[0] ?? {};
          if (flavors.length > 0 || !field) continue;
          const reason = requirement
            ? `has ${field.exists ? code(`${requirement.key}: ${field.text ?? ""}`) : `no label ${code(requirement.key)}`}, and the pods require ${requirementText(requirement)}`
            : `has the taint ${taintText(field)}, which the pods don't tolerate`;
          const wanted = resources
            .filter((name) => set.requests.has(name))
            .slice(0, 3)
            .map(code);
          const meant =
            requirement?.values?.length === 1 && requirement.operator === "In" && mismatches.length === 1
              ? field.text
              : undefined;
          report({
            at: requirement?.ref ?? set.pod.ref,
            message: `No flavor of ${titleOf(queue)} for ${listed(wanted)} suits ${podsOf(set.pod, context)}: ${cited(field)} ${reason}. ${STAYS_SUSPENDED}`,
            because: becauseOf(...new Set([field, ...mismatches.map((own) => own.field)])),
            fix: requirement && writeFix(requirement.ref, meant),
          });
        }
      }),
    },
    {
      id: "queue/resource-not-covered",
      severity: "warning",
      summary: "A pod requests a resource that the ClusterQueue doesn't cover",
      explanation:
        "Every resource that a pod requests must be among the `coveredResources` of some resource group, `ephemeral-storage` and RDMA devices too. This is only a warning because Kueue's configuration can exclude a resource. Where the repository has `excludeResourcePrefixes`, `transformations` or `quotaCheckStrategy`, they are taken into account.",
      example: {
        in: "RayCluster",
        beside: queues(),
        bad: sized("cpu: 2, memory: 8Gi, ephemeral-storage: 50Gi"),
        good: queued(),
      },
      needs: ["ClusterQueue"],
      ...whenQueued(({ cluster }, context) => {
        const { neighbours } = context;
        const isLenient = neighbours
          .all("KueueConfiguration")
          .some((own) => fieldOf(own, "ignoresUndeclared").text === "true");
        if (!cluster || isLenient) return;
        const seen = new Set([
          "pods",
          ...resourceGroupsOf(cluster).flatMap((group) => group.at("coveredResources").texts),
        ]);
        const witness = fieldOf(cluster, "spec", "resourceGroups");
        for (const { pod, requests } of countedPodsOf(context, neighbours))
          for (const name of [...requests.keys()].filter((own) => !seen.has(own))) {
            const part = partsOf(pod).find(({ resources }) => requestIn(resources, name) !== undefined);
            seen.add(name);
            context.report({
              at: part ? amountRef(part, "requests", name) : pod.ref,
              message: `${capitalised(subjectOf(context))} requests ${code(name)}, which ${cited(witness)} doesn't cover. Unless Kueue is configured to ignore that, it is never admitted. Add it to \`coveredResources\` with a quota, or don't request it.`,
              because: becauseOf(witness),
              offending: name,
            });
          }
      }),
    },
  ],
};
