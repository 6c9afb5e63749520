import { at, atPath, type Ref } from "../../data/ref.js";
import type { ClusterSpec, WorkerGroupSpec } from "../../model/kuberay/schema/cluster-spec.js";
import type { RayResource } from "../../model/kuberay/schema/kinds.js";
import { clusterSpecOf, hasSelector, jobOf } from "../../model/kuberay/views.js";
import { differences } from "../../model/kubernetes/differences.js";
import type { PodSpec } from "../../model/kubernetes/generated/kubernetes-types.js";
import { known } from "../../model/kubernetes/unknown.js";
import {
  hasSubmitterPodSet,
  hasWebhook,
  isElastic,
  isManaged,
  kueueName,
  prebuiltWorkloadOf,
  QUEUED,
  reportQueued,
} from "../../model/schedulers/kueue-management.js";
import { ELASTIC_JOB, type Kueue, podSetCount } from "../../model/schedulers/kueue.js";
import { type Context, type RuleTable, set, unsafeFix } from "../rule.js";
import { liveEditOf } from "../shared/live-edit.js";

function changedContainers(before: PodSpec | undefined, after: PodSpec | undefined): Ref | undefined {
  const compared = (pod: PodSpec | undefined): object => ({
    containers: pod?.containers,
    initContainers: pod?.initContainers,
  });
  const [change] = differences(compared(before), compared(after));
  return change && after && at(after, ...change.path);
}

function changedCount(before: WorkerGroupSpec, after: WorkerGroupSpec, { version }: Kueue): Ref | undefined {
  if (podSetCount(before, version) === podSetCount(after, version)) return undefined;
  return at(after, before.replicas === after.replicas ? "numOfHosts" : "replicas");
}

function addedOrRemovedGroup(before: ClusterSpec, after: ClusterSpec): Ref | undefined {
  const [earlier, groups] = [
    new Set(before.workerGroupSpecs?.map(({ groupName }) => groupName)),
    after.workerGroupSpecs ?? [],
  ];
  const added = groups.find(({ groupName }) => !earlier.has(groupName));
  return added ? at(added, "groupName") : groups.length < earlier.size ? at(after, "workerGroupSpecs") : undefined;
}

/** Kueue compares pod sets by position, whatever their names. */
function changedPodSet(before: ClusterSpec, after: ClusterSpec, kueue: Kueue): Ref | undefined {
  const [earlier, groups] = [before.workerGroupSpecs ?? [], after.workerGroupSpecs ?? []];
  if (earlier.length !== groups.length) return addedOrRemovedGroup(before, after);
  let change = known(() => changedContainers(before.headGroupSpec.template.spec, after.headGroupSpec.template.spec));
  for (const [index, old] of earlier.entries()) {
    const group = groups[index] ?? old;
    change ??=
      known(() => changedCount(old, group, kueue)) ??
      known(() => changedContainers(old.template.spec, group.template.spec));
  }
  return change;
}

function changedSubmitter(before: RayResource, context: Context): Ref | undefined {
  const [earlier, { job }] = [jobOf(before), context];
  const hasOne = hasSubmitterPodSet(context);
  if (job && hasOne !== hasSubmitterPodSet({ ...context, job: earlier })) return at(job, "submissionMode");
  return hasOne ? changedContainers(earlier?.submitterPodTemplate?.spec, job?.submitterPodTemplate?.spec) : undefined;
}

/** The first change after which the resource no longer matches its Workload. */
function requeuingChange(before: RayResource, context: Context): Ref | undefined {
  const { resource, kueue, job, cluster } = context;
  if (!hasWebhook(resource, kueue) || !isManaged(before, kueue) || !isManaged(resource, kueue)) return undefined;
  const earlier = clusterSpecOf(before);
  if (!earlier || !cluster || hasSelector(job) || liveEditOf(before, context)?.refused.length !== 0) return undefined;
  // An elastic job's Workload follows any change that keeps the names of its pod sets.
  if (isElastic(resource, kueue)) return addedOrRemovedGroup(earlier, cluster.spec);
  return changedPodSet(earlier, cluster.spec, kueue) ?? changedSubmitter(before, context);
}

/** Whether Kueue answers the edit by stopping all the resource's pods and queueing it again. */
export function requeuesOnEdit(before: RayResource, context: Context): boolean {
  return known(() => requeuingChange(before, context)) !== undefined;
}

const GATED = `\n          schedulingGates:\n            - name: ${ELASTIC_JOB}`;

function elasticWith(replicas: number, gates: string): string {
  const container = "{name: ray-worker, image: rayproject/ray:2.56.0, resources: {limits: {cpu: 2, memory: 8Gi}}}";
  return `${QUEUED}  annotations:\n    ${ELASTIC_JOB}: "true"\nspec:\n  workerGroupSpecs:\n    - groupName: workers\n      replicas: ${replicas}\n      rayStartParams: {}\n      template:\n        spec:${gates}\n          containers:\n            - ${container}`;
}

export const kueueClusterEdits: RuleTable = {
  title: "Editing the cluster of a queued resource",
  rules: [
    {
      id: "kueue/elastic-gate-lost",
      severity: "warning",
      summary: "An edit of an elastic RayCluster drops Kueue's scheduling gate",
      explanation:
        "Kueue adds the scheduling gate `kueue.x-k8s.io/elastic-job` to the pod templates of an elastic RayCluster when it is created, and from 0.14 refuses any update that lacks it. Applying any change with kubectl, Argo CD or Flux replaces the whole list of worker groups, gates included. Write the gate in each worker template, and in the head's if it lists other gates.",
      example: {
        in: "RayCluster",
        before: elasticWith(2, GATED),
        bad: elasticWith(3, ""),
        good: elasticWith(3, GATED),
      },
      edit(before, context) {
        const { resource, kueue } = context;
        if (before.kind !== "RayCluster" || resource.kind !== "RayCluster" || kueue.version.before("0.14")) return;
        if (!isManaged(resource, kueue) || !isElastic(before, kueue) || !isElastic(resource, kueue)) return;
        const { headGroupSpec, workerGroupSpecs = [] } = resource.spec;
        const [change] = liveEditOf(before, context)?.changes ?? [];
        // The head's template is merged with the live one, so only a list of its own replaces the gate.
        const head = headGroupSpec.template.spec?.schedulingGates ? [headGroupSpec] : [];
        const ungated = [...head, ...workerGroupSpecs]
          .flatMap(({ template }) => template.spec ?? [])
          .filter(({ schedulingGates = [] }) => !schedulingGates.some(({ name }) => name === ELASTIC_JOB));
        if (!change || ungated.length === 0) return;
        const gate = { name: ELASTIC_JOB };
        reportQueued(context, {
          at: atPath(change.path),
          message: `Applying this drops the scheduling gate that Kueue added to the pod templates. If the RayCluster already exists, ${kueueName(kueue)} refuses the update. Write \`schedulingGates: [{name: ${ELASTIC_JOB}}]\` in each worker's pod spec${head.length > 0 ? ", and list it among the head's gates" : ""}.`,
          fix: unsafeFix(
            "Add Kueue's scheduling gate",
            ...ungated.map((pod) =>
              pod.schedulingGates
                ? set(at(pod, "schedulingGates", pod.schedulingGates.length), gate)
                : set(at(pod, "schedulingGates"), [gate]),
            ),
          ),
        });
      },
    },
    {
      id: "kueue/edit-requeues",
      severity: "warning",
      summary: "An edit sends a running resource back to its queue",
      explanation:
        "Kueue admitted a Workload with certain containers and numbers of pods. When those change, or a worker group or a job's submitter pod comes or goes, it suspends the resource, which deletes all its pods, and queues it afresh. Merge when the work can be interrupted. An elastic job is only requeued when a group is added, removed or renamed.",
      example: {
        in: "RayCluster",
        before: QUEUED,
        bad: `${QUEUED}spec:\n  workerGroupSpecs: []`,
        good: QUEUED,
      },
      edit(before, context) {
        const { resource, kueue } = context;
        const ref = requeuingChange(before, context);
        if (!ref) return;
        const outcome = known(() => prebuiltWorkloadOf(resource, kueue).name)
          ? "and never admits it again with that prebuilt Workload. Name a new one that matches."
          : "and queues it again. Merge when its work can be interrupted.";
        const finished =
          resource.kind === "RayJob" ? " A job that has finished doesn't run again, unless it gets a new name." : "";
        reportQueued(context, {
          at: ref,
          message: `After this change the ${resource.kind} no longer matches the Workload that Kueue admitted. If it is running, Kueue suspends it, which deletes all its pods, ${outcome}${finished}`,
        });
      },
    },
  ],
};
