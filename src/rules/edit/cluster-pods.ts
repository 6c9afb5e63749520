import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isOrWasSuspended, type LiveEdit } from "../../model/kuberay/edits.js";
import { POD_SHAPING_ANNOTATIONS } from "../../model/kuberay/metadata.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { changesHash } from "../../model/kuberay/rollout.js";
import type { ClusterSpec, WorkerGroupSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { type Difference, isUnder } from "../../model/kubernetes/differences.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { requeuesOnEdit } from "../../model/schedulers/kueue-pod-sets.js";
import type { Context, RuleTable } from "../rule.js";
import { workerWith } from "../shared/cluster-examples.js";
import { changesAnnotation, isUnderAny, namesOf, onStoredEdit, reportChanges } from "../shared/live-edit.js";
import { isHeadServiceChange, isStorageChange } from "./cluster-objects.js";

type ClusterEdit = LiveEdit<"RayCluster">;

const inGroups = (fields: string[]): string[] =>
  fields.flatMap((field) => [`spec.headGroupSpec.${field}`, `spec.workerGroupSpecs.*.${field}`]);

const POD_FIELDS = [
  ...inGroups(["template", "rayStartParams", "labels", "resources"]),
  "spec.gcsFaultToleranceOptions",
  "spec.authOptions",
  "spec.tlsOptions",
  "spec.historyServerOptions",
];
const READ_CONTINUOUSLY = [
  "spec.autoscalerOptions.idleTimeoutSeconds",
  "spec.autoscalerOptions.upscalingMode",
  "spec.gcsFaultToleranceOptions.storage.deletionPolicy",
];

const isAutoscaled = (spec: ClusterSpec): boolean => spec.enableInTreeAutoscaling === true;
const groupsByName = (spec: ClusterSpec): Map<string, WorkerGroupSpec> =>
  new Map(spec.workerGroupSpecs?.map((group) => [group.groupName, group]));

function shapesPods(change: Difference, { before, after }: ClusterEdit): boolean {
  const { path, type } = change;
  if (type === "reordered" && path.at(-1) !== "containers" && path.at(-1) !== "initContainers") return false;
  if (isUnderAny(change, READ_CONTINUOUSLY) || isHeadServiceChange(change) || isStorageChange(change)) return false;
  if (isUnder(path, "spec.enableInTreeAutoscaling")) return isAutoscaled(before.spec) !== isAutoscaled(after.spec);
  if (isUnder(path, "spec.autoscalerOptions")) return isAutoscaled(before.spec) && isAutoscaled(after.spec);
  return isUnderAny(change, POD_FIELDS) || changesAnnotation(change, POD_SHAPING_ANNOTATIONS);
}

const isHashed = ({ path: [root, ...path], type }: Difference, { kuberay }: Context): boolean =>
  root === "spec" && changesHash({ path, type }, kuberay.version);

/** The changes for which `upgradeStrategy.type: Recreate` deletes every pod. */
function recreatingChanges({ after, changes }: ClusterEdit, context: Context): Difference[] {
  return after.spec.upgradeStrategy?.type === "Recreate" ? changes.filter((change) => isHashed(change, context)) : [];
}

function keepsItsPods(edit: ClusterEdit, context: Context): boolean {
  return !isOrWasSuspended(context) && recreatingChanges(edit, context).length === 0 && !requeuesOnEdit(context);
}

/** Omits the changes of groups that, as far as the files show, have no pod that outlives the edit. */
function inGroupsWithPods(changes: readonly Difference[], { before, after }: ClusterEdit): Difference[] {
  const earlier = known(() => groupsByName(before.spec));
  return changes.filter(({ path }) => {
    const group = path[1] === "workerGroupSpecs" ? after.spec.workerGroupSpecs?.[Number(path[2])] : undefined;
    if (!group) return true;
    const old = earlier ? earlier.get(group.groupName) : group;
    return old !== undefined && (known(() => desiredReplicas(old) > 0 && desiredReplicas(group) > 0) ?? true);
  });
}

function mayHavePods(group: WorkerGroupSpec, cluster: ClusterSpec): boolean {
  return (
    known(() => !group.suspend && (isAutoscaled(cluster) ? group.maxReplicas : desiredReplicas(group)) > 0) ?? true
  );
}

const autoscaledGroup = (counts: string): string => `enableInTreeAutoscaling: true\n${workerWith(counts)}`;

export const editClusterPods: RuleTable = {
  title: "Edits of a RayCluster's pods",
  references: ["kuberay:ray-operator/controllers/ray/raycluster_controller.go"],
  rules: [
    {
      id: "edit/pods-not-updated",
      severity: "notice",
      summary: "An edit of a RayCluster doesn't update its running pods",
      explanation:
        "Unlike a Deployment, a RayCluster has no rollout. A change to a pod template, to `rayStartParams`, to autoscaling or to fault tolerance only applies to pods that are created later. The cluster then has both old and new pods, and a worker with a different Ray version cannot join the old head. Delete the pods after the change, or suspend and resume the cluster. From KubeRay 1.6, `upgradeStrategy.type: Recreate` recreates the pods for every change, except changes to tolerations or scheduling gates.",
      example: {
        in: "RayCluster",
        before: 'spec:\n  headGroupSpec:\n    rayStartParams:\n      num-cpus: "1"',
        bad: 'spec:\n  headGroupSpec:\n    rayStartParams:\n      num-cpus: "0"',
        good: 'spec:\n  upgradeStrategy:\n    type: Recreate\n  headGroupSpec:\n    rayStartParams:\n      num-cpus: "0"',
      },
      edit: onStoredEdit("RayCluster", (edit, context) => {
        if (!keepsItsPods(edit, context)) return;
        const shaping = edit.changes.filter((change) => known(() => shapesPods(change, edit)));
        const stale = inGroupsWithPods(shaping, edit);
        const isNoticed = stale.some((change) => isHashed(change, context));
        const automatic =
          isNoticed && context.kuberay.version.atLeast("1.6")
            ? " From KubeRay 1.6, `upgradeStrategy.type: Recreate` does this for you, including for the head."
            : "";
        reportChanges(
          context,
          stale,
          `If this RayCluster is running, its pods keep their old settings: KubeRay only applies this change to pods that it creates later. After you apply it, delete the pods, or suspend and resume the cluster.${automatic}`,
        );
      }),
    },
    {
      id: "edit/all-pods-recreated",
      severity: "notice",
      summary: "An edit that needs no new pods restarts the whole RayCluster",
      explanation:
        "With `upgradeStrategy.type: Recreate`, the operator deletes every pod, including the head, on almost any change to the spec. This includes changes that would take effect without a restart, such as a new worker group or a different idle timeout. Running jobs and actors are lost. Merge the change when the cluster is idle. Replica counts can change without a restart.",
      example: {
        in: "cluster",
        before: "upgradeStrategy:\n  type: Recreate\nenableInTreeAutoscaling: true",
        bad: "upgradeStrategy:\n  type: Recreate\nenableInTreeAutoscaling: true\nautoscalerOptions:\n  idleTimeoutSeconds: 300",
        good: "upgradeStrategy:\n  type: None\nenableInTreeAutoscaling: true\nautoscalerOptions:\n  idleTimeoutSeconds: 300",
      },
      edit: onStoredEdit("RayCluster", (edit, context) => {
        const needsNewPods = (change: Difference): boolean =>
          shapesPods(change, edit) ||
          isUnder(change.path, "spec.rayVersion") ||
          (change.type === "removed" && change.path.at(-1) === "workerGroupSpecs");
        if (isOrWasSuspended(context) || edit.changes.some(needsNewPods)) return;
        reportChanges(
          context,
          recreatingChanges(edit, context),
          "With `upgradeStrategy.type: Recreate`, this change makes KubeRay delete every pod of a running cluster, including the head, although the change doesn't require new pods. Running jobs are lost. Merge the change when the cluster is idle, or set the type to `None`.",
        );
      }),
    },
    {
      id: "edit/worker-group-removed",
      severity: "warning",
      summary: "A worker group that may have pods is removed or renamed",
      explanation:
        "The operator only manages the groups that a RayCluster lists. The pods of a removed or renamed group keep running, and keep their nodes, until the whole cluster is deleted. Scale the group to zero first and remove it in a later change, or delete its pods by the label `ray.io/group`.",
      example: {
        in: "worker",
        before: "groupName: workers",
        bad: "groupName: cpu",
        good: "replicas: 0\nminReplicas: 0\nmaxReplicas: 0",
      },
      edit: onStoredEdit("RayCluster", (edit, context) => {
        const { before, after } = edit;
        if (!keepsItsPods(edit, context)) return;
        const [earlier, later] = [groupsByName(before.spec), groupsByName(after.spec)];
        const gone = [...earlier.values()].filter(
          (group) => !later.has(group.groupName) && mayHavePods(group, before.spec),
        );
        const [first] = gone;
        if (!first) return;
        const successor = after.spec.workerGroupSpecs?.[before.spec.workerGroupSpecs?.indexOf(first) ?? -1];
        const isRenamed = successor !== undefined && !earlier.has(successor.groupName);
        const groups = `${gone.length > 1 ? "groups" : "group"} ${namesOf(gone, ({ groupName }) => groupName)}`;
        context.report({
          at: isRenamed ? at(successor, "groupName") : at(after.spec, "workerGroupSpecs"),
          message: `If this RayCluster is running, the pods of the ${isRenamed ? "replaced" : "removed"} worker ${groups} keep running: KubeRay only manages the listed groups. First set \`replicas\`, \`minReplicas\` and \`maxReplicas\` to 0 in a separate change, or delete the pods afterwards by their \`ray.io/group\` label.`,
        });
      }),
    },
    {
      id: "edit/scale-down-ignored",
      severity: "warning",
      summary: "`replicas` is lowered on an autoscaled RayCluster",
      explanation:
        "With autoscaling enabled, the operator deletes only the workers that the autoscaler selects, so lowering `replicas` removes no workers. Lower `maxReplicas` to limit the group's size, or lower `minReplicas` to allow idle workers to be removed.",
      example: {
        in: "cluster",
        before: autoscaledGroup("replicas: 4\nmaxReplicas: 4"),
        bad: autoscaledGroup("replicas: 2\nmaxReplicas: 4"),
        good: autoscaledGroup("replicas: 2\nmaxReplicas: 2"),
      },
      edit: onStoredEdit("RayCluster", (edit, context) => {
        const { before, after } = edit;
        if (!isAutoscaled(before.spec) || !isAutoscaled(after.spec) || !keepsItsPods(edit, context)) return;
        const earlier = groupsByName(before.spec);
        each(after.spec.workerGroupSpecs, (group) => {
          const old = earlier.get(group.groupName);
          const ref = at(group, "replicas");
          if (!old || group.suspend || desiredReplicas(group) >= desiredReplicas(old)) return;
          if (group.minReplicas < old.minReplicas || group.maxReplicas < old.maxReplicas) return;
          if (typeof context.written(ref) !== "number" || has(group.scaleStrategy, "workersToDelete")) return;
          context.report({
            at: ref,
            message: `With autoscaling enabled, lowering \`replicas\` doesn't delete any running workers of ${code(group.groupName)}: only the autoscaler removes them. Lower \`maxReplicas\` to limit the group's size.`,
          });
        });
      }),
    },
  ],
};
