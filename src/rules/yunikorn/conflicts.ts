import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { metadataKeysOf } from "../../model/kuberay/metadata.js";
import { type Cluster, type Group, isClusterBuilt } from "../../model/kuberay/views.js";
import { has } from "../../model/kubernetes/unknown.js";
import { hasGangLabel } from "../../model/schedulers/batch-scheduler.js";
import {
  APPLICATION,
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
  const uses = `uses ${code(winner.value)} and ignores the rest`;
  if (!other || other.value === winner.value || !(isEarly || yunikorn.assumed)) return `YuniKorn ${uses}.`;
  return isEarly
    ? `YuniKorn ${yunikorn.version.toString()} ${uses}, and the upgrade to 1.6 will switch to ${code(other.value)}.`
    : `From 1.6 YuniKorn ${uses}; before that, ${code(other.value)} wins.`;
}

function checkConflict(pod: ScheduledPod, attribute: Attribute, context: ObjectContext): void {
  const statements = statementsOf(pod, attribute);
  const winner = winnerOf(pod, attribute, context.yunikorn.version);
  // The resource's label speaks for every pod, so it is the template that differs from it.
  const meant = statements.find(({ isCopied }) => isCopied) ?? winner;
  const misplaced = statements.filter(({ value }) => value !== meant?.value);
  const [first] = misplaced;
  if (!winner || !meant || !first) return;
  const given = listed(statements.map(({ value, source }) => `${code(value)} in ${source}`));
  context.report({
    at: first.ref,
    message: `The ${attribute.noun} is given as ${given}. ${outcomeOf(pod, winner, attribute, context)} Give one value.`,
    fix: unsafeFix(`Use ${code(meant.value)} throughout`, ...misplaced.map(({ ref }) => set(ref, meant.value))),
    also: statements
      .filter((statement) => statement !== first)
      .map(({ ref, value }) => ({ at: ref, message: `Here the ${attribute.noun} is ${code(value)}.` })),
  });
}

/** What YuniKorn makes of the head and of each worker group. Undefined where a pod disagrees with itself. */
function winnersOf(attribute: Attribute, { groups }: Cluster, context: Context): (Statement | undefined)[] | undefined {
  const pods = groups.flatMap((group) => scheduledGroup(group, context) ?? []);
  const all = pods.map((pod) => statementsOf(pod, attribute));
  if (all.some((statements) => statements.some(({ value }) => value !== statements[0]?.value))) return undefined;
  return pods.map((pod) => winnerOf(pod, attribute, context.yunikorn.version));
}

/** The first value that is given, and the first that differs from it. */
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

/** The groups that give no value at all. One that is given where it isn't read has a finding of its own. */
function silentGroups(attribute: Attribute, { groups }: Cluster, context: Context): Group[] {
  const { labels, annotations } = context.resource.metadata;
  const isMisplaced =
    metadataKeysOf(context).includes(attribute.earlyLabel) ||
    [labels, annotations].some((map) => has(map, attribute.key)) ||
    (attribute === APPLICATION && has(labels, attribute.legacyLabel));
  return groups.filter((group) => {
    const pod = isMisplaced ? undefined : scheduledGroup(group, context);
    return pod !== undefined && statementsOf(pod, attribute).length === 0;
  });
}

function checkMissingId(cluster: Cluster, context: Context): void {
  const id = winnersOf(APPLICATION, cluster, context)?.find((winner) => winner !== undefined);
  const [group] = silentGroups(APPLICATION, cluster, context);
  // A gang without an id has a finding of its own.
  if (!id || !group || hasGangLabel(context.resource)) return;
  const queues = winnersOf(QUEUE, cluster, context) ?? [];
  if (queues.slice(1).some((queue) => queue && queue.value !== queues[0]?.value)) return;
  context.report({
    at: at(group.spec, "template"),
    message: `These pods have no application id, while others of the cluster are in ${code(id.value)}. YuniKorn puts them in another application and schedules the two apart. Give the id once, as the resource's label ${code(APPLICATION.key)}.`,
    also: [{ at: id.ref, message: `Here it is ${code(id.value)}.` }],
  });
}

function checkQueueOfWorkersAlone(cluster: Cluster, context: Context): void {
  const queue = winnersOf(QUEUE, cluster, context)?.find((winner) => winner && !isAmbiguousLabel(winner));
  if (!queue || silentGroups(QUEUE, cluster, context)[0]?.role !== "head") return;
  context.report({
    at: queue.ref,
    message: `The head names no queue, and as the application's first pod it decides for all. YuniKorn ignores ${code(queue.value)} here. Give the queue once, as the resource's label ${code(QUEUE.key)}.`,
  });
}

function headAndWorkers(key: string, head: string, workers: string): string {
  const template = (value: string, indent: number): string =>
    `template:\n${indented(`metadata:\n  labels:\n    ${key}: ${value}`, indent)}`;
  const group = workerWith("replicas: 2\nrayStartParams: {}").replace("template:", template(workers, 6));
  return `headGroupSpec:\n  ${template(head, 4)}\n${group}`;
}

export const yunikornConflicts: RuleTable = {
  title: "YuniKorn: values that disagree",
  references: ["yunikorn:pkg/common/utils/utils.go"],
  rules: [
    {
      id: "yunikorn/queue-conflict",
      severity: "warning",
      summary: "A pod's labels and annotations name different queues",
      explanation:
        "YuniKorn schedules the pod in one queue and ignores the others. From 1.6 the label `yunikorn.apache.org/queue` wins, then the annotation of that name, then the label `queue`. In 1.4 and 1.5 the label `queue` beats the annotation, and the long label is not read, so the upgrade can move a pod to another queue. KubeRay copies the resource's own `yunikorn.apache.org/queue` label onto each pod as `queue`, where it ranks as that label does. No release refuses the pod; from 1.6 it gets a warning event.",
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
      summary: "A pod's labels and annotations name different applications",
      explanation:
        "YuniKorn puts the pod in one application and ignores the others. The label `yunikorn.apache.org/app-id` wins (it is read from 1.6), then the annotation of that name, then the labels `applicationId` and `spark-app-selector`. KubeRay copies the resource's own `yunikorn.apache.org/app-id` label onto each pod as `applicationId`, so a template's value beats it. No release refuses the pod; from 1.6 it gets a warning event.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    yunikorn.apache.org/app-id: run-1\nspec:\n  headGroupSpec:\n    template:\n      metadata:\n        annotations:\n          yunikorn.apache.org/app-id: run-2",
        good: "metadata:\n  labels:\n    yunikorn.apache.org/app-id: run-1",
      },
      ...onScheduledPods((pod, context) => checkConflict(pod, APPLICATION, context)),
    },
    {
      id: "yunikorn/split-application",
      severity: "warning",
      summary: "The pods of one cluster are in different applications",
      explanation:
        "YuniKorn orders, gang-schedules and accounts for pods by application. With different ids, or an id on only some of them, a cluster's head and workers wait their turn apart, and one part can hold resources while the other never starts. Give the id once, as the label `yunikorn.apache.org/app-id` of the resource. Groups that also name different queues are taken to be apart on purpose.",
      example: {
        in: "cluster",
        bad: headAndWorkers(APPLICATION.key, "run-1", "run-2"),
        good: headAndWorkers(APPLICATION.key, "run-1", "run-1"),
      },
      cluster(cluster, context) {
        if (!hasYuniKornKeys(context) || !isClusterBuilt(context)) return;
        const ids = disagreement(winnersOf(APPLICATION, cluster, context));
        if (!ids) return checkMissingId(cluster, context);
        // Separate applications are the only way to put groups in separate queues.
        if (!hasGangLabel(context.resource) && disagreement(winnersOf(QUEUE, cluster, context))) return;
        const message = `These pods are in the application ${code(ids[1].value)}, and others of the cluster in ${code(ids[0].value)}. YuniKorn schedules the two apart and never as one gang, so one part can run while the other waits. Give all the same id.`;
        reportSplit(ids, message, context);
      },
    },
    {
      id: "yunikorn/split-queue",
      severity: "warning",
      summary: "The pods of one application name different queues",
      explanation:
        "An application has one queue, which its first pod decides. That is the head, and the queue on every later pod is ignored without a warning, even if the head names none. Pods with no id share one application by default, too. Name one queue, or give each group an application of its own.",
      references: ["yunikorn:pkg/cache/context.go"],
      example: {
        in: "cluster",
        bad: headAndWorkers(QUEUE.key, "root.cpu", "root.gpu"),
        good: headAndWorkers(QUEUE.key, "root.gpu", "root.gpu"),
      },
      cluster(cluster, context) {
        if (!hasYuniKornKeys(context) || !isClusterBuilt(context)) return;
        const queues = disagreement(winnersOf(QUEUE, cluster, context));
        const ids = winnersOf(APPLICATION, cluster, context);
        if (!ids || ids.some((id) => id?.value !== ids[0]?.value)) return;
        if (!queues) return checkQueueOfWorkersAlone(cluster, context);
        const message = `These pods name the queue ${code(queues[1].value)}, and others of the same application ${code(queues[0].value)}. YuniKorn puts the whole application in the queue of its first pod. Name one queue, or give each group its own application id.`;
        reportSplit(queues, message, context);
      },
    },
  ],
};
