import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { type Group, rayContainerOf } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type NodeOffer, nodeOffersOf } from "../../model/ray/node-resources.js";
import { groupTitle } from "../../model/ray/start.js";
import { groupAwaitingAutoscaler } from "../autoscaler/setup.js";
import { type Context, rename, type Report, unsafeFix } from "../rule.js";
import { ACCELERATOR_TYPE, described, type Need, OWN_OPTIONS } from "../shared/demands.js";

/** Ray counts resources in ten-thousandths. */
export const TOLERANCE = 1e-5;
const MOST_RELATED = 10;

/** Comparing every deployment with every group is quadratic, and no real cluster has this many. */
const MOST_GROUPS = 200;

export function offersIn({ cluster, kuberay }: Context): NodeOffer[] | undefined {
  return cluster && cluster.groups.length <= MOST_GROUPS ? nodeOffersOf(cluster, kuberay.version) : undefined;
}

/** The most pods that a group can have: up to its maximum under the autoscaler, else as many as it asks for. */
export function mostNodes({ role, spec, cluster }: Group): number {
  if (role === "head") return 1;
  const count = known(() => {
    const replicas = cluster.spec.enableInTreeAutoscaling && !spec.suspend ? spec.maxReplicas : desiredReplicas(spec);
    return Math.max(0, replicas) * Math.max(1, spec.numOfHosts ?? 1);
  });
  return count ?? Infinity;
}

const falls = (offer: NodeOffer, { resource, amount }: Need): boolean =>
  offer.amount(resource).most + TOLERANCE < amount;

/** How many times the needs fit on one node. */
export function timesOn(offer: NodeOffer, needs: readonly Need[]): number {
  return needs.reduce(
    (least, { resource, amount }) => Math.min(least, Math.floor((offer.amount(resource).most + TOLERANCE) / amount)),
    Infinity,
  );
}

/** The fields that decide what the groups offer of a resource, and how many nodes they have. */
export function sourcesOf(offers: readonly NodeOffer[], resource: string, withCounts = false): Report["also"] {
  const parameter = OWN_OPTIONS.get(resource)?.replace("_", "-") ?? "resources";
  return offers.slice(0, MOST_RELATED).flatMap(({ group: { role, spec, cluster } }) => {
    const container = known(() => rayContainerOf(spec));
    const isStated = known(() => spec.rayStartParams?.[parameter]) !== undefined;
    const size = isStated
      ? at(spec, "rayStartParams", parameter)
      : known(() => spec.resources) || !container
        ? at(spec, "resources")
        : at(container, "resources");
    const count = known(() => cluster.spec.enableInTreeAutoscaling) ? "maxReplicas" : "replicas";
    const related = [{ at: size, message: `What ${role === "head" ? "the head" : "a worker of this group"} offers` }];
    return withCounts && role === "worker"
      ? [...related, { at: at(spec, count), message: "The group's size" }]
      : related;
  });
}

function meantResource({ resource, isNamedByKey }: Need, offers: readonly NodeOffer[]): string | undefined {
  if (!isNamedByKey || OWN_OPTIONS.has(resource)) return undefined;
  const builtIn = /^(?:num_|.*\/)?([cgt]pu)s?$/i.exec(resource)?.[1]?.toUpperCase();
  const meant = builtIn ?? nearest(resource, new Set(["memory", ...offers.flatMap(({ declared }) => declared)]));
  return meant === resource ? undefined : meant;
}

function fixFor(need: Need, offers: readonly NodeOffer[]): Pick<Report, "message" | "fix"> {
  const { resource, ref } = need;
  const meant = meantResource(need, offers);
  const option = meant && ref.keys.at(-2) === "resources" ? OWN_OPTIONS.get(meant) : undefined;
  if (option) return { message: `Did you mean ${code(option)}, beside \`resources\`?` };
  if (meant)
    return {
      message: `Did you mean ${code(meant)}?`,
      fix: unsafeFix(`Rename it to ${code(meant)}`, rename(ref, meant)),
    };
  if (resource === "GPU" || resource.startsWith(ACCELERATOR_TYPE))
    return { message: "Give a group's Ray container a GPU limit, such as `nvidia.com/gpu`." };
  return {
    message: OWN_OPTIONS.has(resource) ? "Add a group that has it." : "Declare it in a group's Ray `resources`.",
  };
}

interface Subject {
  /** Such as "Each replica". */
  name: string;
  /** What follows, such as "the job stays pending". */
  outcome: string;
}

/** The finding where no node can hold the needs. An error only if what rules out each group is stated in the files. */
export function unplaceable(needs: readonly Need[], all: readonly NodeOffer[], subject: Subject): Report | undefined {
  const offers = all.filter(({ group }) => group.role === "head" || known(() => group.spec.maxReplicas) !== 0);
  if (offers.some((offer) => !needs.some((need) => falls(offer, need)))) return undefined;
  const alone = needs.find((need) => offers.every((offer) => falls(offer, need)));
  const lacking = needs.filter((need) => offers.some((offer) => falls(offer, need)));
  const blamed = alone ?? lacking[0];
  if (!blamed) return undefined;

  const shown = ({ resource, amount, isDefault }: Need): string =>
    described(resource, amount) + (isDefault ? " by default" : "");
  const most = offers.reduce((largest, offer) => Math.max(largest, offer.amount(blamed.resource).most), 0);
  const isAbsent = alone !== undefined && most === 0;
  const problem = !alone
    ? `${listed(lacking.slice(0, MOST_RELATED).map(shown))} on one node, but no group's nodes offer all of that`
    : isAbsent
      ? `${shown(alone)}, but no node offers any`
      : `${shown(alone)} on one node, but the largest offers ${described(alone.resource, most)}`;
  const { message: advice, fix } = isAbsent
    ? fixFor(alone, offers)
    : { message: "Ask for less, or enlarge a group's pods.", fix: undefined };
  const isCertain = all.every((offer) =>
    needs.some((need) => falls(offer, need) && offer.amount(need.resource).isCertain),
  );
  return {
    at: blamed.ref,
    severity: isCertain ? "error" : "warning",
    message: `${subject.name} needs ${problem}, so ${subject.outcome}. ${advice}`,
    also: sourcesOf(all, blamed.resource),
    fix,
  };
}

/** That has a finding of its own, which explains why the cluster is too small. */
export function isAutoscalingForgotten(context: Context): boolean {
  const { cluster } = context;
  if (!cluster || has(cluster.spec, "enableInTreeAutoscaling")) return false;
  const hasOptions = known(() => Object.keys(cluster.spec.autoscalerOptions ?? {}).length > 0);
  return hasOptions === true || known(() => groupAwaitingAutoscaler(cluster, context)) !== undefined;
}

/** The finding where the needs fit only on groups that never get a pod. */
export function onlyOnEmptyGroups(
  needs: readonly Need[],
  offers: readonly NodeOffer[],
  subject: Subject,
  context: Context,
): Report | undefined {
  const able = offers.filter((offer) => timesOn(offer, needs) > 0);
  const [first] = able;
  const need = needs.find((one) => offers.some((offer) => falls(offer, one)));
  if (!first || !need || able.some(({ group }) => mostNodes(group) > 0)) return undefined;
  const { group } = first;
  if (isAutoscalingForgotten(context) || group.role === "head") return undefined;
  const [state, advice] = known(() => group.spec.suspend)
    ? ["is suspended", "Resume it."]
    : ["stays at zero pods", "Raise its `replicas`, or switch autoscaling on."];
  return {
    at: need.ref,
    severity: "warning",
    message: `${subject.name} needs ${described(need.resource, need.amount)}, but ${groupTitle(group)}, which can hold it, ${state}, so ${subject.outcome}. ${advice}`,
    also: sourcesOf(able, need.resource, true),
  };
}
