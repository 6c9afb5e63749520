import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { derived } from "../../model/derived.js";
import { desiredReplicas, podsPerReplica } from "../../model/kuberay/replicas.js";
import type { Group } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { ACCELERATOR_TYPE } from "../../model/ray/accelerator-types.js";
import { groupAwaitingAutoscaler } from "../../model/ray/autoscaler.js";
import { RESOURCE_FLAGS } from "../../model/ray/flags.js";
import { declaredResources } from "../../model/ray/resources.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { type Context, renameFix, type Report } from "../rule.js";
import { described, type Need, OWN_OPTIONS } from "../shared/demands.js";
import { groupTitle } from "../shared/ray-start.js";

/** Ray counts resources in ten-thousandths. */
export const TOLERANCE = 1e-5;
const MOST_RELATED = 10;

/** Comparing every deployment with every group is quadratic, and no real cluster has this many. */
const MOST_GROUPS = 200;

/** One node of each group. Undefined where a group is unknown, since it might offer anything. */
export const nodesIn = derived(({ cluster }: Context): StartCommand[] | undefined => {
  if (!cluster || cluster.groups.length > MOST_GROUPS) return undefined;
  const nodes = cluster.groups.flatMap((group) => known(() => startCommand(group)) ?? []);
  return nodes.length === known(() => 1 + (cluster.spec.workerGroupSpecs?.length ?? 0)) ? nodes : undefined;
});

/** The most pods that a group can have: up to its maximum under the autoscaler, else as many as it requests. */
function mostNodes({ role, spec, cluster }: Group): number {
  if (role === "head") return 1;
  const count = known(() => {
    const replicas = cluster.spec.enableInTreeAutoscaling && !spec.suspend ? spec.maxReplicas : desiredReplicas(spec);
    return Math.max(0, replicas) * podsPerReplica(spec);
  });
  return count ?? Infinity;
}

/** The sum over all the nodes that the cluster can have. */
export function overNodes(nodes: StartCommand[], perNode: (node: StartCommand) => number): number {
  return nodes.reduce((sum, node) => {
    const [count, amount] = [mostNodes(node.group), perNode(node)];
    return count === 0 || amount === 0 ? sum : sum + count * amount;
  }, 0);
}

const hasTooLittle = (node: StartCommand, { resource, amount }: Need): boolean =>
  node.resource(resource).most + TOLERANCE < amount;

/** How many times the needs fit on one node. */
export function timesOn(node: StartCommand, needs: Need[]): number {
  return needs.reduce(
    (least, { resource, amount }) => Math.min(least, Math.floor((node.resource(resource).most + TOLERANCE) / amount)),
    Infinity,
  );
}

/** The fields that decide what the groups offer of a resource, and how many nodes they have. */
export function sourcesOf(nodes: StartCommand[], resource: string, withCounts = false): NonNullable<Report["also"]> {
  const parameter = RESOURCE_FLAGS.get(resource) ?? "resources";
  return nodes.slice(0, MOST_RELATED).flatMap((node) => {
    const { role, spec, cluster } = node.group;
    const isStated = known(() => node.param(parameter)) !== undefined;
    const size = isStated
      ? node.paramRef(parameter)
      : at(known(() => spec.resources) ? spec : node.container, "resources");
    const count = known(() => cluster.spec.enableInTreeAutoscaling) ? "maxReplicas" : "replicas";
    const related = [{ at: size, message: `What ${role === "head" ? "the head" : "a worker of this group"} offers` }];
    return withCounts && role === "worker"
      ? [...related, { at: at(spec, count), message: "The group's size" }]
      : related;
  });
}

function meantResource({ resource, isNamedByKey }: Need, nodes: StartCommand[]): string | undefined {
  if (!isNamedByKey || OWN_OPTIONS.has(resource)) return undefined;
  const builtIn = /^(?:num_|.*\/)?([cgt]pu)s?$/i.exec(resource)?.[1]?.toUpperCase();
  const meant = builtIn ?? nearest(resource, new Set(["memory", ...nodes.flatMap(declaredResources)]));
  return meant === resource ? undefined : meant;
}

function fixFor(need: Need, nodes: StartCommand[]): Pick<Report, "message" | "fix"> {
  const { resource, ref } = need;
  const meant = meantResource(need, nodes);
  const option = meant && ref.keys.at(-2) === "resources" ? OWN_OPTIONS.get(meant) : undefined;
  if (option) return { message: `Did you mean ${code(option)}, next to \`resources\`?` };
  if (meant) return { message: `Did you mean ${code(meant)}?`, fix: renameFix(ref, meant) };
  if (resource === "GPU" || resource.startsWith(ACCELERATOR_TYPE))
    return { message: "Give a group's Ray container a GPU limit, such as `nvidia.com/gpu`." };
  if (OWN_OPTIONS.has(resource)) return { message: "Add a group that offers the resource." };
  return { message: "Declare the resource in a group's Ray `resources`." };
}

interface Subject {
  /** Such as "Each replica". */
  name: string;
  /** What happens, such as "The job stays pending". */
  outcome: string;
  /** It need not start, so a group without pods will do. */
  mayStayAtZero?: boolean;
}

/** The finding where the needs fit on no node. An error only if what rules out each group is stated in the files. */
function onNoNode(needs: Need[], all: StartCommand[], subject: Subject): Report | undefined {
  const nodes = all.filter(({ group }) => group.role === "head" || known(() => group.spec.maxReplicas) !== 0);
  if (nodes.some((node) => !needs.some((need) => hasTooLittle(node, need)))) return undefined;
  const alone = needs.find((need) => nodes.every((node) => hasTooLittle(node, need)));
  const unmet = needs.filter((need) => nodes.some((node) => hasTooLittle(node, need)));
  const reported = alone ?? unmet[0];
  if (!reported) return undefined;

  const shown = ({ resource, amount, isDefault }: Need): string =>
    described(resource, amount) + (isDefault ? " by default" : "");
  const most = nodes.reduce((largest, node) => Math.max(largest, node.resource(reported.resource).most), 0);
  const isAbsent = alone !== undefined && most === 0;
  const problem = !alone
    ? `${listed(unmet.slice(0, MOST_RELATED).map(shown))} on one node, but no node offers all of these`
    : isAbsent
      ? `${shown(alone)}, but no node offers this resource`
      : `${shown(alone)} on one node, but the largest node offers ${described(alone.resource, most)}`;
  const { message: advice, fix } = isAbsent
    ? fixFor(alone, nodes)
    : { message: "Request less, or enlarge a group's pods.", fix: undefined };
  const isCertain = all.every((node) =>
    needs.some((need) => hasTooLittle(node, need) && node.resource(need.resource).isCertain),
  );
  return {
    at: reported.ref,
    severity: isCertain ? "error" : "warning",
    message: `${subject.name} requests ${problem}. ${subject.outcome}. ${advice}`,
    also: sourcesOf(all, reported.resource),
    fix,
  };
}

/** That has its own finding, which explains why the cluster is too small. */
export const isAutoscalingForgotten = derived(({ cluster, written }: Context): boolean => {
  if (!cluster || has(cluster.spec, "enableInTreeAutoscaling")) return false;
  const hasOptions = known(() => Object.keys(cluster.spec.autoscalerOptions ?? {}).length > 0);
  return hasOptions === true || known(() => groupAwaitingAutoscaler(cluster, written)) !== undefined;
});

/** The finding where the needs fit only on groups that never get a pod. */
function onlyOnEmptyGroups(needs: Need[], nodes: StartCommand[], subject: Subject): Report | undefined {
  const able = nodes.filter((node) => timesOn(node, needs) > 0);
  const group = able[0]?.group;
  const need = needs.find((one) => nodes.some((node) => hasTooLittle(node, one)));
  if (group?.role !== "worker" || !need || able.some((node) => mostNodes(node.group) > 0)) return undefined;
  const [state, advice] = known(() => group.spec.suspend)
    ? ["is suspended", "Resume the group."]
    : ["stays at zero pods", "Raise the group's `replicas`, or enable autoscaling."];
  return {
    at: need.ref,
    severity: "warning",
    message: `${subject.name} requests ${described(need.resource, need.amount)}. It fits on ${groupTitle(group)}, but that group ${state}. ${subject.outcome}. ${advice}`,
    also: sourcesOf(able, need.resource, true),
  };
}

/** The finding where no node that the cluster can have fits the needs. */
export function unplaceable(needs: Need[], subject: Subject, context: Context): Report | undefined {
  const nodes = nodesIn(context);
  if (!nodes) return undefined;
  const ignoresEmptyGroups = subject.mayStayAtZero || isAutoscalingForgotten(context);
  return onNoNode(needs, nodes, subject) ?? (ignoresEmptyGroups ? undefined : onlyOnEmptyGroups(needs, nodes, subject));
}
