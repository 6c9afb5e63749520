import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { metadataKeysOf, workloadMetadata } from "../../model/kuberay/metadata.js";
import { type Cluster, type Group, isClusterBuilt } from "../../model/kuberay/views.js";
import { has } from "../../model/kubernetes/unknown.js";
import { hasGangLabel } from "../../model/schedulers/batch-scheduler.js";
import {
  APPLICATION_ID,
  type Attribute,
  hasYuniKornKeys,
  isAmbiguousLabel,
  QUEUE,
  scheduledGroup,
  type ScheduledPod,
  type Statement,
  statementsOf,
  winnerOf,
} from "../../model/schedulers/yunikorn.js";
import { type Context, type ObjectContext, type RuleTable, set, unsafeFix } from "../rule.js";
import { indented, workerWith } from "../shared/cluster-examples.js";
import { onScheduledPods } from "./hooks.js";

function outcomeOf(pod: ScheduledPod, winner: Statement, attribute: Attribute, { yunikorn }: ObjectContext): string {
  const isEarly = yunikorn.version.before("1.6");
  const other = winnerOf(pod, attribute, Version.of(isEarly ? "1.6" : "1.5"));
  const uses = `uses ${code(winner.value)} and ignores the other values`;
  if (!other || other.value === winner.value || !(isEarly || yunikorn.assumed)) return `YuniKorn ${uses}.`;
  return isEarly
    ? `YuniKorn ${yunikorn.version.toString()} ${uses}. After an upgrade to 1.6, it will use ${code(other.value)}.`
    : `From 1.6, YuniKorn ${uses}. Earlier releases use ${code(other.value)}.`;
}

function checkConflict(pod: ScheduledPod, attribute: Attribute, context: ObjectContext): void {
  const statements = statementsOf(pod, attribute);
  const winner = winnerOf(pod, attribute, context.yunikorn.version);
  // The resource's label applies to every pod, so a template that differs from it is the mistake.
  const meant = statements.find(({ isCopied }) => isCopied) ?? winner;
  const conflicting = statements.filter(({ value }) => value !== meant?.value);
  const [first] = conflicting;
  if (!winner || !meant || !first) return;
  const given = listed(statements.map(({ value, source }) => `${code(value)} in ${source}`));
  context.report({
    at: first.ref,
    message: `The ${attribute.noun} is set to ${given}. ${outcomeOf(pod, winner, attribute, context)} Use one value.`,
    fix: unsafeFix(`Use ${code(meant.value)} everywhere`, ...conflicting.map(({ ref }) => set(ref, meant.value))),
    also: statements
      .filter((statement) => statement !== first)
      .map(({ ref, value }) => ({ at: ref, message: `Here the ${attribute.noun} is ${code(value)}.` })),
  });
}

/** The value that YuniKorn uses for the head and for each worker group. Undefined if a pod has conflicting values. */
function winnersOf(attribute: Attribute, { groups }: Cluster, context: Context): (Statement | undefined)[] | undefined {
  const pods = groups.flatMap((group) => scheduledGroup(group, context) ?? []);
  const all = pods.map((pod) => statementsOf(pod, attribute));
  if (all.some((statements) => statements.some(({ value }) => value !== statements[0]?.value))) return undefined;
  return pods.map((pod) => winnerOf(pod, attribute, context.yunikorn.version));
}

/** The first value that is set, and the first that differs from it. */
function disagreement(winners: (Statement | undefined)[] = []): [Statement, Statement] | undefined {
  const first = winners.find((winner) => winner !== undefined);
  const other = winners.find((winner) => winner && winner.value !== first?.value);
  return first && other && [first, other];
}

function reportSplit([first, other]: [Statement, Statement], message: string, { report }: Context): void {
  report({
    at: other.ref,
    message,
    fix: unsafeFix(`Use ${code(first.value)}`, set(other.ref, first.value)),
    also: [{ at: first.ref, message: `Here it is ${code(first.value)}.` }],
  });
}

/** The groups that set no value at all. A value that is set where it isn't read has a separate finding. */
function groupsWithout(attribute: Attribute, { groups }: Cluster, context: Context): Group[] {
  const { labels, annotations } = workloadMetadata(context.resource);
  const isMisplaced =
    metadataKeysOf(context).includes(attribute.earlyLabel) ||
    [labels, annotations].some((map) => has(map, attribute.key)) ||
    (attribute === APPLICATION_ID && has(labels, attribute.legacyLabel));
  return groups.filter((group) => {
    const pod = isMisplaced ? undefined : scheduledGroup(group, context);
    return pod !== undefined && statementsOf(pod, attribute).length === 0;
  });
}

function checkMissingId(cluster: Cluster, context: Context): void {
  const id = winnersOf(APPLICATION_ID, cluster, context)?.find((winner) => winner !== undefined);
  const [group] = groupsWithout(APPLICATION_ID, cluster, context);
  // A gang without an id has a separate finding.
  if (!id || !group || hasGangLabel(context.resource)) return;
  const queues = winnersOf(QUEUE, cluster, context) ?? [];
  if (queues.slice(1).some((queue) => queue && queue.value !== queues[0]?.value)) return;
  context.report({
    at: at(group.spec, "template"),
    message: `These pods have no application id, but other pods of the cluster are in ${code(id.value)}. YuniKorn puts these pods in another application, and schedules the two applications separately. Set the id once, in the resource's label ${code(APPLICATION_ID.key)}.`,
    also: [{ at: id.ref, message: `Here it is ${code(id.value)}.` }],
  });
}

function checkQueueOfWorkersAlone(cluster: Cluster, context: Context): void {
  const queue = winnersOf(QUEUE, cluster, context)?.find((winner) => winner && !isAmbiguousLabel(winner));
  if (!queue || groupsWithout(QUEUE, cluster, context)[0]?.role !== "head") return;
  context.report({
    at: queue.ref,
    message: `The head has no queue. It is the application's first pod, which decides the queue for all pods, so YuniKorn ignores ${code(queue.value)} here. Set the queue once, in the resource's label ${code(QUEUE.key)}.`,
  });
}

function headAndWorkers(key: string, head: string, workers: string): string {
  const template = (value: string, indent: number): string =>
    `template:\n${indented(`metadata:\n  labels:\n    ${key}: ${value}`, indent)}`;
  const group = workerWith("replicas: 2\nrayStartParams: {}").replace("template:", template(workers, 6));
  return `headGroupSpec:\n  ${template(head, 4)}\n${group}`;
}

export const yunikornConflicts: RuleTable = {
  title: "YuniKorn: conflicting values",
  references: ["yunikorn:pkg/common/utils/utils.go"],
  rules: [
    {
      id: "yunikorn/queue-conflict",
      severity: "warning",
      summary: "A pod's labels and annotations specify different queues",
      explanation:
        "YuniKorn schedules the pod in one queue and ignores the others. From 1.6 the order of precedence is the label `yunikorn.apache.org/queue`, the annotation with that key, and then the label `queue`. In 1.4 and 1.5 the label `queue` overrides the annotation, and the label `yunikorn.apache.org/queue` is not read, so an upgrade can move a pod to another queue. KubeRay copies the resource's own `yunikorn.apache.org/queue` label to each pod as `queue`, so it has the precedence of that label. No release rejects the pod. From 1.6 the pod gets a warning event.",
      example: {
        in: "head",
        bad: "template:\n  metadata:\n    labels:\n      yunikorn.apache.org/queue: root.ml\n    annotations:\n      yunikorn.apache.org/queue: root.ads",
        good: "template:\n  metadata:\n    labels:\n      yunikorn.apache.org/queue: root.ml",
      },
      ...onScheduledPods((pod, context) => checkConflict(pod, QUEUE, context)),
    },
    {
      id: "yunikorn/app-id-conflict",
      severity: "warning",
      summary: "A pod's labels and annotations specify different applications",
      explanation:
        "YuniKorn puts the pod in one application and ignores the others. The order of precedence is the label `yunikorn.apache.org/app-id` (read from 1.6), the annotation with that key, and then the labels `applicationId` and `spark-app-selector`. KubeRay copies the resource's own `yunikorn.apache.org/app-id` label to each pod as `applicationId`, so a template's value overrides it. No release rejects the pod. From 1.6 the pod gets a warning event.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    yunikorn.apache.org/app-id: run-1\nspec:\n  headGroupSpec:\n    template:\n      metadata:\n        annotations:\n          yunikorn.apache.org/app-id: run-2",
        good: "metadata:\n  labels:\n    yunikorn.apache.org/app-id: run-1",
      },
      ...onScheduledPods((pod, context) => checkConflict(pod, APPLICATION_ID, context)),
    },
    {
      id: "yunikorn/split-application",
      severity: "warning",
      summary: "The pods of one cluster are in different applications",
      explanation:
        "YuniKorn orders, gang-schedules and accounts for pods by application. If a cluster's head and workers have different ids, or only some have an id, they are scheduled separately. One part can then use resources while the other never starts. Set the id once, in the label `yunikorn.apache.org/app-id` of the resource. Groups that also use different queues are assumed to be separate on purpose.",
      example: {
        in: "cluster",
        bad: headAndWorkers(APPLICATION_ID.key, "run-1", "run-2"),
        good: headAndWorkers(APPLICATION_ID.key, "run-1", "run-1"),
      },
      cluster(cluster, context) {
        if (!hasYuniKornKeys(context) || !isClusterBuilt(context)) return;
        const ids = disagreement(winnersOf(APPLICATION_ID, cluster, context));
        if (!ids) return checkMissingId(cluster, context);
        // Separate applications are the only way to put groups in separate queues.
        if (!hasGangLabel(context.resource) && disagreement(winnersOf(QUEUE, cluster, context))) return;
        const message = `These pods are in the application ${code(ids[1].value)}, but other pods of the cluster are in ${code(ids[0].value)}. YuniKorn schedules the two applications separately and never as one gang, so one can run while the other waits. Use the same id for all pods.`;
        reportSplit(ids, message, context);
      },
    },
    {
      id: "yunikorn/split-queue",
      severity: "warning",
      summary: "The pods of one application use different queues",
      explanation:
        "An application has one queue, which its first pod decides. The first pod is the head. The queue of every later pod is ignored without a warning, even if the head has no queue. By default, pods with no id also share one application. Use one queue, or give each group its own application.",
      references: ["yunikorn:pkg/cache/context.go"],
      example: {
        in: "cluster",
        bad: headAndWorkers(QUEUE.key, "root.cpu", "root.gpu"),
        good: headAndWorkers(QUEUE.key, "root.gpu", "root.gpu"),
      },
      cluster(cluster, context) {
        if (!hasYuniKornKeys(context) || !isClusterBuilt(context)) return;
        const queues = disagreement(winnersOf(QUEUE, cluster, context));
        const ids = winnersOf(APPLICATION_ID, cluster, context);
        if (!ids || ids.some((id) => id?.value !== ids[0]?.value)) return;
        if (!queues) return checkQueueOfWorkersAlone(cluster, context);
        const message = `These pods use the queue ${code(queues[1].value)}, but other pods of the same application use ${code(queues[0].value)}. YuniKorn puts the whole application in the queue of its first pod. Use one queue, or give each group its own application id.`;
        reportSplit(queues, message, context);
      },
    },
  ],
};
