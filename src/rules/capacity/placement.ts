import { groupBy } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { counted } from "../../data/words.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { parseResources } from "../../model/ray/resources.js";
import type { StartCommand } from "../../model/ray/start.js";
import type { Context, Report, RuleTable } from "../rule.js";
import { described, type Need, OWN_OPTIONS, summed } from "../shared/demands.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { NEVER_READY } from "../shared/reading/document.js";
import { eachApplication, serveOf } from "../shared/reading/serve-config.js";
import { deploymentExample } from "../shared/serve-examples.js";
import { isAutoscalingForgotten, nodesIn, overNodes, sourcesOf, timesOn, TOLERANCE, unplaceable } from "./fit.js";
import { type Workload, workloadsOf } from "./workloads.js";

/** Each kind of bundle is compared with every bundle. */
const MOST_KINDS = 32;

function entrypointNeeds(job: JobSpec): Need[] {
  const need = (resource: string, key: keyof JobSpec, amount = 0): Need => ({ resource, amount, ref: at(job, key) });
  const custom = [...(parseResources(known(() => job.entrypointResources)) ?? [])]
    .filter(([resource]) => !OWN_OPTIONS.has(resource))
    .map(([resource, amount]) => need(resource, "entrypointResources", amount));
  const [gpus, cpus] = [known(() => job.entrypointNumGpus), known(() => job.entrypointNumCpus)];
  const needs = [need("GPU", "entrypointNumGpus", gpus), ...custom, need("CPU", "entrypointNumCpus", cpus)];
  return needs.filter(({ amount }) => amount > 0);
}

function unplaceablePart({ parts, partName, fewest }: Workload, context: Context): Report | undefined {
  const outcome = fewest > 0 ? `The replica stays pending. ${NEVER_READY}` : "The replica can never start";
  for (const needs of new Set(parts)) {
    const report = unplaceable(needs, { name: partName, outcome, mayStayAtZero: fewest <= 0 }, context);
    if (report) return report;
  }
  return undefined;
}

function adviceToGrow({ cluster }: Context): string {
  return known(() => cluster?.spec.enableInTreeAutoscaling)
    ? "Raise a group's `maxReplicas`, or request less."
    : "Autoscaling is disabled, so raise a group's `replicas`, or request less.";
}

/** A node takes whole bundles, so the cluster may lack room for them although its totals are enough. */
function tooManyBundles(workload: Workload, nodes: StartCommand[], context: Context): Report | undefined {
  const { parts, fewest, fewestRef } = workload;
  const covers = (part: Need[], { resource, amount }: Need): boolean =>
    part.some((own) => own.resource === resource && own.amount >= amount);
  for (const needs of [...new Set(parts)].slice(-MOST_KINDS).reverse()) {
    const main = needs.find(({ resource }) => resource === "GPU") ?? needs[0];
    const count = parts.filter((part) => needs.every((need) => covers(part, need))).length;
    const room = overNodes(nodes, (node) => timesOn(node, needs));
    // A minimum of zero only defers the first replica.
    if (!main || room === 0 || room >= count * Math.max(fewest, 1)) continue;
    const isOneTooLarge = room < count;
    const who = isOneTooLarge ? "Each replica needs" : `The ${fewest} replicas need`;
    const outcome = fewest > 0 ? NEVER_READY : "No replica can ever start";
    return {
      at: isOneTooLarge ? main.ref : (fewestRef ?? main.ref),
      identity: fewestRef ?? main.ref,
      offending: fewestRef && fewest,
      message: `${who} ${counted(isOneTooLarge ? count : count * fewest, "bundle")} with ${described(main.resource, main.amount)}, but the cluster never has room for more than ${room}. ${outcome}. ${adviceToGrow(context)}`,
      also: [
        ...(isOneTooLarge ? [] : [{ at: main.ref, message: "What each replica requests" }]),
        ...sourcesOf(nodes, main.resource, true),
      ],
    };
  }
  return undefined;
}

/** Where one deployment's replicas don't fit even with the cluster to themselves. */
function tooManyAlone(workload: Workload, nodes: StartCommand[], context: Context): Report | undefined {
  const { parts, fewest, fewestRef, perNode, isSpread } = workload;
  const [needs = [], ...others] = parts;
  const [first] = needs;
  const also = sourcesOf(nodes, first?.resource ?? "CPU", true);
  if (isSpread && first) {
    const able = overNodes(nodes, (node) => (parts.some((part) => timesOn(node, part) > 0) ? 1 : 0));
    const message = `With \`STRICT_SPREAD\`, each of the ${parts.length} bundles needs a separate node, but they fit on at most ${counted(able, "node")}. The replica never starts. ${adviceToGrow(context)}`;
    if (able > 0 && able < parts.length) return { at: first.ref, message, also };
  }
  if (others.length > 0) return tooManyBundles(workload, nodes, context);
  if (!fewestRef) return undefined;
  const room = overNodes(nodes, (node) => Math.min(timesOn(node, needs), perNode?.most ?? Infinity));
  if (room === 0 || room >= fewest) return undefined;
  const isLimited = perNode && overNodes(nodes, (node) => timesOn(node, needs)) > room;
  const main = needs.find(({ resource }) => resource === "GPU") ?? first;
  const size = main ? described(main.resource, main.amount) : "its resources";
  const each = isLimited ? `at most ${perNode.most} per node` : `each with ${size}`;
  return {
    at: fewestRef,
    message: `The deployment needs ${counted(fewest, "replica")}, ${each}, but the cluster never has room for more than ${room}. ${NEVER_READY}. ${adviceToGrow(context)}`,
    also: [
      ...(isLimited ? [{ at: perNode.ref, message: "The limit for each node" }] : []),
      ...needs.slice(0, 3).map(({ ref }) => ({ at: ref, message: "What each replica requests" })),
      ...also,
    ],
  };
}

/** The first resource of which all deployments together need more than there is. */
function tooManyTogether(workloads: Workload[], nodes: StartCommand[], context: Context): Report | undefined {
  const shares = workloads.flatMap(({ parts, fewest, fewestRef }) =>
    summed(parts.flat()).map((need) => ({ ...need, amount: need.amount * fewest, ref: fewestRef ?? need.ref })),
  );
  for (const [resource, parts] of groupBy(shares, (share) => share.resource)) {
    const needed = parts.reduce((sum, { amount }) => sum + amount, 0);
    const offered = overNodes(nodes, (node) => node.resource(resource).most);
    if (offered === 0 || needed <= offered + TOLERANCE) continue;
    const largest = parts.reduce((a, b) => (b.amount > a.amount ? b : a));
    const others = parts.filter((part) => part !== largest).slice(0, 10);
    return {
      at: largest.ref,
      message: `The config's minimum replicas need ${described(resource, needed)} in total, but the cluster never has more than ${described(resource, offered)}. ${NEVER_READY}. ${adviceToGrow(context)}`,
      also: [
        ...others.map(({ ref }) => ({ at: ref, message: "These replicas also request this resource" })),
        ...sourcesOf(nodes, resource, true),
      ],
    };
  }
  return undefined;
}

function checkCpuForCode(nodes: StartCommand[], context: Context): void {
  if (nodes.some((node) => node.resource("CPU").most > 0)) return;
  eachApplication(context, (app) => {
    if (app.deployments?.some((deployment) => has(deployment, "ray_actor_options"))) return;
    context.report({
      at: app.ref,
      severity: "warning",
      message: `No node offers a CPU, but a replica requests one unless the code overrides that. The replica stays pending. ${NEVER_READY}. Add a worker group, or let the head offer CPUs.`,
      also: sourcesOf(nodes, "CPU"),
    });
  });
}

export const capacityPlacement: RuleTable = {
  title: "Work that does not fit on the cluster",
  references: ["ray:python/ray/serve/_private/deployment_state.py"],
  rules: [
    {
      id: "capacity/replica-fits-no-node",
      severity: "error",
      summary: "A Serve replica or one of its bundles does not fit on any node",
      explanation:
        "A replica, a bundle, and a whole `STRICT_PACK` placement group must each fit on one node. A model of `ray.serve.llm` has a bundle of one GPU for each rank, or those of its `placement_group_config`, and its replica's CPU is added to the first. A node offers the amounts in its group's `resources` or `rayStartParams`, or else its Ray container's limits. Without a CPU limit, KubeRay 1.3 and later use the CPU request. This is only a warning if the only obstacle is a group without a GPU limit, since Ray uses any GPU that the container can see. It is also only a warning if the replica fits only on groups that are suspended or stay at zero pods.",
      example: deploymentExample("ray_actor_options:\n  num_cpus: 4", "ray_actor_options:\n  num_cpus: 2"),
      service(_service, context) {
        const nodes = nodesIn(context);
        if (!nodes) return;
        for (const workload of workloadsOf(context)) {
          const report = unplaceablePart(workload, context);
          if (report && workload.isModel && report.severity === "error")
            reportConfigError(context, report, RAY_FACTS.serveLlm);
          else if (report) context.report(report);
        }
        checkCpuForCode(nodes, context);
      },
    },
    {
      id: "capacity/entrypoint-fits-no-node",
      severity: "error",
      summary: "A job's entrypoint does not fit on any node",
      explanation:
        "`entrypointNumCpus`, `entrypointNumGpus` and `entrypointResources` reserve resources for the driver alone, on one node. Its tasks and actors request their own resources. A job whose driver cannot be placed stays pending, and fails after 15 minutes by default. This is only a warning if the only obstacle is a group without a GPU limit, or if the groups that are large enough have no pods.",
      references: ["ray:python/ray/dashboard/modules/job/job_manager.py"],
      example: { in: "job", bad: "entrypointNumCpus: 4", good: "entrypointNumCpus: 1" },
      job(job, context) {
        const needs = entrypointNeeds(job);
        if (needs.length === 0 || hasSelector(job) || job.submissionMode === "InteractiveMode") return;
        const subject = { name: "The entrypoint", outcome: "The job stays pending until it times out" };
        const report = unplaceable(needs, subject, context);
        if (report) context.report(report);
      },
    },
    {
      id: "capacity/replicas-exceed-cluster",
      severity: "warning",
      summary: "The minimum replicas need more than the cluster can ever have",
      explanation:
        "A RayService is ready only when every deployment has its `num_replicas` or `min_replicas`. Their GPUs, CPUs, memory and custom resources are compared with what the head and the worker groups offer. A group is counted at `maxReplicas` with autoscaling, and at `replicas` without it. `max_replicas_per_node`, `STRICT_SPREAD` and the parallelism of `ray.serve.llm` models count too. Deployments that are defined only in the code are not counted, so the real need may be higher.",
      example: deploymentExample(
        "num_replicas: 8\nray_actor_options:\n  num_cpus: 1",
        "num_replicas: 4\nray_actor_options:\n  num_cpus: 1",
      ),
      service(_service, context) {
        const nodes = nodesIn(context);
        if (!nodes || (serveOf(context).config?.target_capacity ?? 100) < 100) return;
        if (isAutoscalingForgotten(context)) return;
        const workloads = workloadsOf(context).filter((one) => !unplaceablePart(one, context));
        const alone = workloads.flatMap((workload) => tooManyAlone(workload, nodes, context) ?? []);
        const together = alone.length === 0 && tooManyTogether(workloads, nodes, context);
        for (const report of together ? [together] : alone) context.report(report);
      },
    },
  ],
};
