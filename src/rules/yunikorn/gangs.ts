import { at, atPath } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { parseGoObjects } from "../../model/formats/go-text.js";
import { effectOfEdit, liveEditOf } from "../../model/kuberay/edits.js";
import { annotationRef, labelRef, type TextMap } from "../../model/kuberay/metadata.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import type { Group, ResourceView } from "../../model/kuberay/views.js";
import { isUnder } from "../../model/kubernetes/differences.js";
import { SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { asksForGang, GANG_LABEL, hasGangLabel, integrationOf } from "../../model/schedulers/batch-scheduler.js";
import {
  APPLICATION,
  QUEUE,
  scheduledGroup,
  type Statement,
  TASK_GROUPS,
  winnerOf,
} from "../../model/schedulers/yunikorn.js";
import { type Context, type ObjectContext, type Report, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { indented, workerWith } from "../shared/cluster-examples.js";
import { onScheduledPods } from "./hooks.js";

/** A placeholder pod's name holds this much of the application id, and of the task group's name. */
const ID_IN_PLACEHOLDER = 28;
const GROUP_IN_PLACEHOLDER = 20;

function isGang(context: Context): boolean {
  return context.kuberay.version.atLeast("1.2.2") && asksForGang(context) && integrationOf(context) === "yunikorn";
}

/** Whether KubeRay works the task groups out, and doesn't take the resource's own. */
function isComputedGang(context: Context): boolean {
  const { resource, kuberay } = context;
  return isGang(context) && !(kuberay.version.atLeast("1.5") && has(resource.metadata.annotations, TASK_GROUPS));
}

function reportOnGang({ report }: Context, finding: Report): void {
  report({
    ...finding,
    also: [{ at: labelRef(GANG_LABEL), message: "This asks for a gang." }, ...(finding.also ?? [])],
  });
}

function applicationOf(group: Group, context: ResourceView): Statement | undefined {
  const pod = scheduledGroup(group, context);
  return pod && winnerOf(pod, APPLICATION, context.yunikorn.version);
}

/** Whether the id is given where it isn't read, which has a finding of its own. */
function isIdMisplaced({ resource: { metadata }, cluster }: Context): boolean {
  const keys = [APPLICATION.key, APPLICATION.earlyLabel, APPLICATION.legacyLabel];
  const holders = [metadata, ...(cluster?.groups ?? []).map(({ spec }) => spec.template.metadata)];
  return holders.some((holder) => keys.some((key) => has(holder?.labels, key) || has(holder?.annotations, key)));
}

/** Completes "The task groups …". */
function taskGroupsFault(text: string): string | undefined {
  const groups = parseGoObjects(text);
  if (!groups) return "are not a JSON list of objects";
  for (const group of groups) {
    const [name, members, resources] = ["name", "minmember", "minresource"].map((key) => group.get(key));
    if (typeof name !== "string" || name === "") return "include one without a `name`";
    if (typeof members !== "number" || !Number.isInteger(members) || members < 1)
      return `give ${code(name)} no \`minMember\` of at least 1, without quotes`;
    if (typeof resources !== "object" || resources === null || Array.isArray(resources))
      return `give ${code(name)} no \`minResource\` map`;
  }
  return undefined;
}

function checkTaskGroups(annotations: TextMap | undefined, { report }: ObjectContext): void {
  const text = annotations?.[TASK_GROUPS];
  const fault = text && taskGroupsFault(text);
  if (!annotations || !fault) return;
  const message = `The task groups ${fault}. YuniKorn discards the whole annotation, and schedules the pods one by one.`;
  report({ at: at(annotations, TASK_GROUPS), message });
}

function gang(minReplicas: number, id = "run-1"): string {
  const labels = [`${GANG_LABEL}: "true"`, `${QUEUE.key}: root.ml`, ...(id ? [`${APPLICATION.key}: ${id}`] : [])];
  const workers = workerWith(`replicas: 2\nminReplicas: ${minReplicas}\nrayStartParams: {}`);
  return `metadata:\n  labels:\n    ${labels.join("\n    ")}\nspec:\n${indented(workers, 2)}`;
}

const servedGang = (id: string, cpus: string): string =>
  `metadata:\n  labels:\n    ${GANG_LABEL}: "true"\n    ${APPLICATION.key}: ${id}\nspec:\n  rayClusterConfig:\n    enableInTreeAutoscaling: true\n    headGroupSpec:\n      rayStartParams:\n        num-cpus: "${cpus}"`;

const withTaskGroup = (members: string): string =>
  `template:\n  metadata:\n    annotations:\n      ${TASK_GROUPS}: '[{"name": "head", "minMember": ${members}, "minResource": {"cpu": "2"}}]'`;

export const yunikornGangs: RuleTable = {
  title: "YuniKorn: gangs that silently aren't",
  rules: [
    {
      id: "yunikorn/gang-with-empty-group",
      severity: "warning",
      summary: "A worker group with `minReplicas: 0` switches the whole gang off",
      explanation:
        "KubeRay makes a task group of `minReplicas` members for each worker group. YuniKorn accepts no task group of 0, and discards them all, the head's included. `minReplicas` is 0 when left out. Make it at least 1 in every group or, from KubeRay 1.5, write your own `yunikorn.apache.org/task-groups` annotation on the resource.",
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
          message: `\`minReplicas\` is 0, so KubeRay asks for a task group with no members. YuniKorn then discards every task group of the cluster, and schedules its pods one by one. Set it to ${size > 0 ? size : "at least 1"}.`,
          fix: size > 0 ? unsafeFix(`Set \`minReplicas\` to ${size}`, set(ref, size)) : undefined,
        });
      },
    },
    {
      id: "yunikorn/partial-gang",
      severity: "warning",
      summary: "The gang covers only some of a group's pods",
      explanation:
        "KubeRay reserves room for `minReplicas` workers, not `replicas`, and before 1.5 it overlooks `numOfHosts`. A cluster of fixed size can then start with only part of its workers, which is what a gang is meant to prevent. With autoscaling, a gang of the minimum size is taken to be meant.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_task_groups.go"],
      example: { in: "RayCluster", bad: gang(1), good: gang(2) },
      group({ role, spec, cluster }, context) {
        if (role !== "worker" || spec.minReplicas < 1 || !isComputedGang(context)) return;
        const replicas = desiredReplicas(spec);
        if (!cluster.spec.enableInTreeAutoscaling && replicas > spec.minReplicas) {
          reportOnGang(context, {
            at: at(spec, "minReplicas"),
            message: `The gang reserves room for \`minReplicas\`, which is ${spec.minReplicas} of this group's ${replicas} replicas. The cluster can start while the others wait. Set it to ${replicas} to start all or none.`,
            fix: unsafeFix(`Set \`minReplicas\` to ${replicas}`, set(at(spec, "minReplicas"), replicas)),
            also: [{ at: at(spec, "replicas"), message: "The group runs this many." }],
          });
        }
        const hosts = spec.numOfHosts ?? 1;
        if (hosts < 2 || context.kuberay.version.atLeast("1.5")) return;
        reportOnGang(context, {
          at: at(spec, "numOfHosts"),
          message: `Before 1.5 KubeRay leaves \`numOfHosts\` out of the gang, which reserves room for ${counted(spec.minReplicas, "pod")} instead of ${spec.minReplicas * hosts}. Upgrade KubeRay to start all or none.`,
        });
      },
    },
    {
      id: "yunikorn/gang-without-application",
      severity: "warning",
      summary: "A gang has no application id that YuniKorn can use",
      explanation:
        "Task groups belong to an application, and only those of its first pod count. Pods without an id join the one application of their namespace, or get one each. The id also goes into the names of the placeholder pods, so with a capital or an underscore they cannot be created, and YuniKorn falls back to scheduling pods one by one. Give the resource a label `yunikorn.apache.org/app-id` of its own, in lower case.",
      references: ["yunikorn:pkg/common/utils/utils.go", "yunikorn:pkg/cache/gang_utils.go"],
      example: { in: "RayCluster", bad: gang(2, ""), good: gang(2) },
      cluster({ groups }, context) {
        if (!isGang(context)) return;
        const ids = groups.map((group) => applicationOf(group, context));
        const id = ids.find((statement) => statement !== undefined);
        if (ids.includes(undefined) && (id || !isIdMisplaced(context))) {
          return context.report({
            at: labelRef(GANG_LABEL),
            message: `${id ? "Some" : "The"} pods of this gang have no application id, so they share the namespace's application, or get one each, and the task groups may never be used. Add the label ${code(APPLICATION.key)}, with a value that no other resource has.`,
            also: [{ at: labelRef(APPLICATION.key), message: "The id belongs here." }],
          });
        }
        if (!id || !SUBDOMAIN.fault(`tg-${id.value.slice(0, ID_IN_PLACEHOLDER)}-x`)) return;
        const valid = id.value.toLowerCase().replace(/[^a-z\d-]/g, "-");
        reportOnGang(context, {
          at: id.ref,
          message: `YuniKorn names the gang's placeholder pods after the application id, and ${code(id.value)} cannot be part of a pod's name. It falls back to scheduling the pods one by one. Use lower-case letters, digits and hyphens.`,
          fix: writeFix(id.ref, valid),
        });
      },
    },
    {
      id: "yunikorn/gang-group-name",
      severity: "warning",
      summary: "A capital in a worker group's name breaks the gang",
      explanation:
        "KubeRay names each task group after its worker group, and YuniKorn puts that name, as it is, into the names of the placeholder pods. With a capital they cannot be created, and YuniKorn falls back to scheduling pods one by one. Name the group in lower case.",
      references: ["yunikorn:pkg/cache/gang_utils.go"],
      example: { in: "RayCluster", bad: gang(2).replace("groupName: workers", "groupName: GPU"), good: gang(2) },
      group({ role, spec }, context) {
        if (role !== "worker" || !isComputedGang(context)) return;
        if (!/[A-Z]/.test(spec.groupName.slice(0, GROUP_IN_PLACEHOLDER))) return;
        const [ref, valid] = [at(spec, "groupName"), spec.groupName.toLowerCase()];
        reportOnGang(context, {
          at: ref,
          message: `YuniKorn names the gang's placeholder pods after the group, and ${code(spec.groupName)} cannot be part of a pod's name. It falls back to scheduling the pods one by one. Write the name in lower case.`,
          fix: writeFix(ref, valid),
        });
      },
    },
    {
      id: "yunikorn/rollout-without-gang",
      severity: "warning",
      summary: "A RayService's new cluster joins the application of the old one",
      explanation:
        "A RayService hands its application id to every cluster that it makes. During an upgrade the old cluster still runs, so the new pods join its application. YuniKorn keeps the queue and the task groups of an application's first pod, so the new cluster gets no gang. Change the id together with the cluster.",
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
        "The annotation `yunikorn.apache.org/task-groups` is a JSON list. Each entry needs a `name`, a `minMember` of at least 1 and a `minResource` map. With any fault YuniKorn discards all of it, records an event, and schedules the pods without a gang.",
      references: ["yunikorn:pkg/cache/utils.go"],
      example: { in: "head", bad: withTaskGroup('"1"'), good: withTaskGroup("1") },
      resource: ({ metadata }, context) => checkTaskGroups(metadata.annotations, context),
      ...onScheduledPods(({ annotations }, context) => checkTaskGroups(annotations, context)),
    },
    {
      id: "yunikorn/task-groups-unused",
      severity: "warning",
      summary: "The task groups that are written never reach YuniKorn",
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
        const advice = isCopied ? "Move them to the resource's annotations" : "Remove them, or the gang label";
        if (inTemplate && isComputedGang(context))
          return reportOnGang(context, {
            at: at(inTemplate, TASK_GROUPS),
            message: `With the gang label, KubeRay overwrites these task groups with its own. ${advice}.`,
          });
        if (inTemplate || !has(resource.metadata.annotations, TASK_GROUPS) || resource.kind === "RayCronJob") return;
        if (isCopied && hasGangLabel(resource)) return;
        report({
          at: annotationRef(TASK_GROUPS),
          message: isCopied
            ? `KubeRay copies these task groups to the pods only with the label ${code(GANG_LABEL)}, so there is no gang. Add the label.`
            : "KubeRay copies a resource's own task groups to its pods only from 1.5, so these are not used. Upgrade KubeRay, or remove them.",
          fix: isCopied ? unsafeFix("Turn gang scheduling on", set(labelRef(GANG_LABEL), "true")) : undefined,
          also: [{ at: labelRef(GANG_LABEL), message: "The gang label belongs here." }],
        });
      },
    },
  ],
};
