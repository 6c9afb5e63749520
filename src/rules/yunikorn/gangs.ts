import { at, atPath } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { parseGoObjects } from "../../model/formats/go-text.js";
import { effectOfEdit, liveEditOf } from "../../model/kuberay/edits.js";
import {
  annotationRef,
  dropsMetadata,
  labelRef,
  type TextMap,
  workloadMetadata,
} from "../../model/kuberay/metadata.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import type { Group, ResourceView } from "../../model/kuberay/views.js";
import { isUnder } from "../../model/kubernetes/differences.js";
import { SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { GANG_LABEL, hasGangLabel, integrationOf, requestsGang } from "../../model/schedulers/batch-scheduler.js";
import {
  APPLICATION_ID,
  QUEUE,
  scheduledGroup,
  type Statement,
  TASK_GROUPS,
  winnerOf,
} from "../../model/schedulers/yunikorn.js";
import { type Context, type ObjectContext, type Report, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { indented, workerWith } from "../shared/cluster-examples.js";
import { onScheduledPods } from "./hooks.js";

/** A placeholder pod's name contains this much of the application id, and of the task group's name. */
const ID_IN_PLACEHOLDER = 28;
const GROUP_IN_PLACEHOLDER = 20;

function isGang(context: Context): boolean {
  return context.kuberay.version.atLeast("1.2.2") && requestsGang(context) && integrationOf(context) === "yunikorn";
}

/** Whether KubeRay computes the task groups, instead of using the resource's own. */
function isComputedGang(context: Context): boolean {
  const { resource, kuberay } = context;
  return (
    isGang(context) && !(kuberay.version.atLeast("1.5") && has(workloadMetadata(resource).annotations, TASK_GROUPS))
  );
}

function reportOnGang({ report }: Context, finding: Report): void {
  report({
    ...finding,
    also: [{ at: labelRef(GANG_LABEL), message: "This label enables gang scheduling." }, ...(finding.also ?? [])],
  });
}

function invalidInPlaceholder(noun: string, value: string): string {
  return `YuniKorn uses the ${noun} in the names of the gang's placeholder pods, but ${code(value)} is not valid in a pod name. YuniKorn falls back to scheduling the pods one by one.`;
}

function applicationOf(group: Group, context: ResourceView): Statement | undefined {
  const pod = scheduledGroup(group, context);
  return pod && winnerOf(pod, APPLICATION_ID, context.yunikorn.version);
}

/** Whether the id is set where it isn't read, which has a separate finding. */
function isIdMisplaced({ resource: { metadata }, cluster }: Context): boolean {
  const keys = [APPLICATION_ID.key, APPLICATION_ID.earlyLabel, APPLICATION_ID.legacyLabel];
  const holders = [metadata, ...(cluster?.groups ?? []).map(({ spec }) => spec.template.metadata)];
  return holders.some((holder) => keys.some((key) => has(holder?.labels, key) || has(holder?.annotations, key)));
}

function taskGroupsError(text: string): string | undefined {
  const groups = parseGoObjects(text);
  if (!groups) return "The task groups are not a JSON list of objects";
  for (const group of groups) {
    const [name, members, resources] = ["name", "minmember", "minresource"].map((key) => group.get(key));
    if (typeof name !== "string" || name === "") return "A task group has no `name`";
    if (typeof members !== "number" || !Number.isInteger(members) || members < 1)
      return `The task group ${code(name)} requires a \`minMember\` of at least 1, without quotes`;
    if (typeof resources !== "object" || resources === null || Array.isArray(resources))
      return `The task group ${code(name)} requires a \`minResource\` map`;
  }
  return undefined;
}

function checkTaskGroups(annotations: TextMap | undefined, { report }: ObjectContext): void {
  const text = annotations?.[TASK_GROUPS];
  const error = text && taskGroupsError(text);
  if (!annotations || !error) return;
  const message = `${error}. YuniKorn discards the whole annotation, and schedules the pods one by one.`;
  report({ at: at(annotations, TASK_GROUPS), message });
}

function gang(minReplicas: number, id = "run-1"): string {
  const labels = [`${GANG_LABEL}: "true"`, `${QUEUE.key}: root.ml`, ...(id ? [`${APPLICATION_ID.key}: ${id}`] : [])];
  const workers = workerWith(`replicas: 2\nminReplicas: ${minReplicas}\nrayStartParams: {}`);
  return `metadata:\n  labels:\n    ${labels.join("\n    ")}\nspec:\n${indented(workers, 2)}`;
}

const servedGang = (id: string, cpus: string): string =>
  `metadata:\n  labels:\n    ${GANG_LABEL}: "true"\n    ${APPLICATION_ID.key}: ${id}\nspec:\n  rayClusterConfig:\n    enableInTreeAutoscaling: true\n    headGroupSpec:\n      rayStartParams:\n        num-cpus: "${cpus}"`;

const withTaskGroup = (members: string): string =>
  `template:\n  metadata:\n    annotations:\n      ${TASK_GROUPS}: '[{"name": "head", "minMember": ${members}, "minResource": {"cpu": "2"}}]'`;

export const yunikornGangs: RuleTable = {
  title: "YuniKorn: gang scheduling that silently fails",
  rules: [
    {
      id: "yunikorn/gang-with-empty-group",
      severity: "warning",
      summary: "A worker group with `minReplicas: 0` disables gang scheduling for the whole cluster",
      explanation:
        "KubeRay creates a task group of `minReplicas` members for each worker group. If a task group has 0 members, YuniKorn discards all task groups, including the head's. `minReplicas` defaults to 0. Set it to at least 1 in every group. From KubeRay 1.5 you can instead set your own `yunikorn.apache.org/task-groups` annotation on the resource.",
      references: [
        "kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_task_groups.go",
        "yunikorn:pkg/cache/utils.go",
      ],
      example: { in: "RayCluster", bad: gang(0), good: gang(2) },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || spec.minReplicas !== 0 || !isComputedGang(context)) return;
        const ref = at(spec, "minReplicas");
        const size = cluster.spec.enableInTreeAutoscaling ? 0 : desiredReplicas(spec);
        reportOnGang(context, {
          at: ref,
          offending: 0,
          message: `\`minReplicas\` is 0, so KubeRay requests a task group with no members. YuniKorn then discards every task group of the cluster, and schedules its pods one by one. Set \`minReplicas\` to ${size > 0 ? size : "at least 1"}.`,
          fix: size > 0 ? unsafeFix(`Set \`minReplicas\` to ${size}`, set(ref, size)) : undefined,
        });
      },
    },
    {
      id: "yunikorn/partial-gang",
      severity: "warning",
      summary: "The gang covers only some of a group's pods",
      explanation:
        "KubeRay reserves room for `minReplicas` workers, not `replicas`, and before 1.5 it ignores `numOfHosts`. A fixed-size cluster can then start with only some of its workers, which is what a gang is meant to prevent. With autoscaling, a gang of the minimum size is assumed to be intended.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_task_groups.go"],
      example: { in: "RayCluster", bad: gang(1), good: gang(2) },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || spec.minReplicas < 1 || !isComputedGang(context)) return;
        const replicas = desiredReplicas(spec);
        if (!cluster.spec.enableInTreeAutoscaling && replicas > spec.minReplicas) {
          reportOnGang(context, {
            at: at(spec, "minReplicas"),
            message: `The gang only reserves room for \`minReplicas\`, which is ${spec.minReplicas} of this group's ${replicas} replicas. The cluster can start while the other replicas wait. Set \`minReplicas\` to ${replicas} to start all replicas together.`,
            fix: unsafeFix(`Set \`minReplicas\` to ${replicas}`, set(at(spec, "minReplicas"), replicas)),
            also: [{ at: at(spec, "replicas"), message: "The group runs this many replicas." }],
          });
        }
        const hosts = spec.numOfHosts ?? 1;
        if (hosts < 2 || context.kuberay.version.atLeast("1.5")) return;
        reportOnGang(context, {
          at: at(spec, "numOfHosts"),
          message: `KubeRay before 1.5 ignores \`numOfHosts\`, so the gang reserves room for ${counted(spec.minReplicas, "pod")} instead of ${spec.minReplicas * hosts}. Upgrade KubeRay to start all pods together.`,
        });
      },
    },
    {
      id: "yunikorn/gang-without-application",
      severity: "warning",
      summary: "A gang has no application id that YuniKorn can use",
      explanation:
        "Task groups belong to an application, and only the task groups of its first pod are used. Pods without an id join the shared application of their namespace, or each get their own. The id is also part of the names of the placeholder pods. If it contains an uppercase letter or an underscore, these pods cannot be created, and YuniKorn falls back to scheduling pods one by one. Set the resource's label `yunikorn.apache.org/app-id` to a unique, lowercase value.",
      references: ["yunikorn:pkg/common/utils/utils.go", "yunikorn:pkg/cache/gang_utils.go"],
      example: { in: "RayCluster", bad: gang(2, ""), good: gang(2) },
      cluster({ groups }, context) {
        if (!isGang(context)) return;
        const ids = groups.map((group) => applicationOf(group, context));
        const id = ids.find((statement) => statement !== undefined);
        if (ids.includes(undefined) && (id || !isIdMisplaced(context))) {
          return context.report({
            at: labelRef(GANG_LABEL),
            message: `${id ? "Some" : "The"} pods of this gang have no application id. They share the namespace's application or each get their own, so the task groups may never be used. Add the label ${code(APPLICATION_ID.key)}, with a value that no other resource has.`,
            also: [{ at: labelRef(APPLICATION_ID.key), message: "The id belongs here." }],
          });
        }
        if (!id || !SUBDOMAIN.fault(`tg-${id.value.slice(0, ID_IN_PLACEHOLDER)}-x`)) return;
        const valid = id.value.toLowerCase().replace(/[^a-z\d-]/g, "-");
        const message = `${invalidInPlaceholder("application id", id.value)} Use only lowercase letters, digits and \`-\`.`;
        reportOnGang(context, { at: id.ref, message, fix: writeFix(id.ref, valid) });
      },
    },
    {
      id: "yunikorn/gang-group-name",
      severity: "warning",
      summary: "An uppercase letter in a worker group's name breaks gang scheduling",
      explanation:
        "KubeRay names each task group after its worker group, and YuniKorn uses that name unchanged in the names of the placeholder pods. If it contains an uppercase letter, these pods cannot be created, and YuniKorn falls back to scheduling pods one by one. Use a lowercase group name.",
      references: ["yunikorn:pkg/cache/gang_utils.go"],
      example: { in: "RayCluster", bad: gang(2).replace("groupName: workers", "groupName: GPU"), good: gang(2) },
      group({ role, spec }, context) {
        if (role !== "worker" || !isComputedGang(context)) return;
        if (!/[A-Z]/.test(spec.groupName.slice(0, GROUP_IN_PLACEHOLDER))) return;
        const [ref, valid] = [at(spec, "groupName"), spec.groupName.toLowerCase()];
        const message = `${invalidInPlaceholder("group name", spec.groupName)} Use a lowercase name.`;
        reportOnGang(context, { at: ref, message, fix: writeFix(ref, valid) });
      },
    },
    {
      id: "yunikorn/rollout-without-gang",
      severity: "warning",
      summary: "A RayService's new cluster joins the application of the old one",
      explanation:
        "A RayService passes its application id to every cluster that it creates. During an upgrade the old cluster still runs, so the new pods join its application. YuniKorn keeps the queue and the task groups of an application's first pod, so the new cluster is not gang-scheduled. Change the id whenever you change the cluster.",
      references: ["yunikorn:pkg/cache/context.go"],
      example: {
        in: "RayService",
        before: servedGang("serve-1", "0"),
        bad: servedGang("serve-1", "1"),
        good: servedGang("serve-2", "1"),
      },
      edit(before, context) {
        const { cluster } = context;
        const oldHead = before.cluster?.head;
        if (!oldHead || !cluster?.head || !isGang(context)) return;
        if (effectOfEdit(context) !== "second-cluster") return;
        const id = applicationOf(cluster.head, context);
        if (!id || id.value !== applicationOf(oldHead, before)?.value) return;
        const changes = liveEditOf(context)?.changes ?? [];
        const change = changes.find(({ path }) => isUnder(path, "spec.rayClusterConfig"));
        if (!change) return;
        context.report({
          at: atPath(change.path),
          message: `If this RayService is running, this change starts a second cluster in the same YuniKorn application, ${code(id.value)}. YuniKorn keeps that application's queue and task groups, so the new pods are scheduled one by one. Change the application id as well.`,
          also: [{ at: id.ref, message: "Both clusters get this id." }],
        });
      },
    },
    {
      id: "yunikorn/invalid-task-groups",
      severity: "warning",
      summary: "YuniKorn cannot read the task groups",
      explanation:
        "The annotation `yunikorn.apache.org/task-groups` is a JSON list. Each entry requires a `name`, a `minMember` of at least 1 and a `minResource` map. If any part is invalid, YuniKorn discards the whole annotation, records an event, and schedules the pods without a gang.",
      references: ["yunikorn:pkg/cache/utils.go"],
      example: { in: "head", bad: withTaskGroup('"1"'), good: withTaskGroup("1") },
      resource: (resource, context) => checkTaskGroups(workloadMetadata(resource).annotations, context),
      ...onScheduledPods(({ annotations }, context) => checkTaskGroups(annotations, context)),
    },
    {
      id: "yunikorn/task-groups-unused",
      severity: "warning",
      summary: "The specified task groups never reach YuniKorn",
      explanation:
        "KubeRay copies the resource's own `yunikorn.apache.org/task-groups` annotation to its pods from 1.5, and only with the label `ray.io/gang-scheduling-enabled`. With that label it overwrites the annotation in every pod template.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_scheduler.go"],
      example: {
        in: "RayCluster",
        bad: `metadata:\n  annotations:\n    ${TASK_GROUPS}: '[{"name": "headgroup", "minMember": 1, "minResource": {"cpu": "2"}}]'`,
        good: gang(2),
      },
      cluster({ groups }, context) {
        const { resource, kuberay, report } = context;
        const inTemplate = groups
          .map(({ spec }) => known(() => spec.template.metadata?.annotations))
          .find((annotations) => has(annotations, TASK_GROUPS));
        const isCopied = kuberay.version.atLeast("1.5");
        const advice = isCopied ? "Move them to the resource's annotations" : "Remove them, or remove the gang label";
        if (inTemplate && isComputedGang(context))
          return reportOnGang(context, {
            at: at(inTemplate, TASK_GROUPS),
            message: `The gang label is set, so KubeRay overwrites these task groups with its own. ${advice}.`,
          });
        if (inTemplate || !has(workloadMetadata(resource).annotations, TASK_GROUPS) || dropsMetadata(resource)) return;
        if (isCopied && hasGangLabel(resource)) return;
        report({
          at: annotationRef(TASK_GROUPS),
          message: isCopied
            ? `KubeRay copies these task groups to the pods only if the label ${code(GANG_LABEL)} is set. Without it, there is no gang. Add the label.`
            : "KubeRay before 1.5 doesn't copy a resource's task groups to its pods, so these task groups are not used. Upgrade KubeRay, or remove them.",
          fix: isCopied ? unsafeFix("Enable gang scheduling", set(labelRef(GANG_LABEL), "true")) : undefined,
          also: [{ at: labelRef(GANG_LABEL), message: "The gang label belongs here." }],
        });
      },
    },
  ],
};
