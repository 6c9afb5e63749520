import { atPath } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { isOrWasSuspended, type LiveEdit } from "../../model/kuberay/edits.js";
import { POD_SHAPING_ANNOTATIONS } from "../../model/kuberay/metadata.js";
import { INCREMENTAL, isIncremental, neverUpgrades, type Rollout, rolloutOf } from "../../model/kuberay/rollout.js";
import { type Difference, isUnder } from "../../model/kubernetes/differences.js";
import { known } from "../../model/kubernetes/unknown.js";
import { hasWebhook, queueRef } from "../../model/schedulers/kueue-management.js";
import { requeuesOnEdit } from "../../model/schedulers/kueue-pod-sets.js";
import { PRIORITY_CLASS, QUEUE_NAME } from "../../model/schedulers/kueue.js";
import type { Context, RuleTable } from "../rule.js";
import { changesAnnotation, isUnderAny, namesOf, onStoredEdit, reportChanges } from "../shared/live-edit.js";

type ServiceEdit = LiveEdit<"RayService">;

const SERVE_METADATA = ["spec.serveService.metadata.labels", "spec.serveService.metadata.annotations"];
const NEW_CLUSTER =
  "roll out a new cluster by also changing something else in `rayClusterConfig`, such as a pod annotation";

const fromRoot = ({ path, type }: Difference): Difference => ({ path: ["spec", "rayClusterConfig", ...path], type });

/** Undefined where the service is suspended on either side, or by Kueue in between: it gets a new cluster on resuming. */
function liveRollout({ before, after }: ServiceEdit, context: Context): Rollout | undefined {
  const isStopped = isOrWasSuspended(context) || requeuesOnEdit(context);
  return isStopped ? undefined : rolloutOf(before.spec, after.spec, context.kuberay.version);
}

/** A Kueue without a webhook for the kind reads these from the service's cluster. */
function changesClusterQueue({ path }: Difference, context: Context): boolean {
  const isKueueLabel = isUnder(path, "metadata.labels") && (path[2] === QUEUE_NAME || path[2] === PRIORITY_CLASS);
  return isKueueLabel && !hasWebhook(context);
}

/** Whether a change that the operator doesn't see was meant to change anything. */
function isMeant({ path, type }: Difference, { before, after }: ServiceEdit, context: Context): boolean {
  const [field, , groupField] = path;
  if (type === "reordered" || field === "upgradeStrategy") return false;
  if (field === "suspend") {
    const [was, is] = [before, after].map(({ spec }) => spec.rayClusterConfig?.suspend === true);
    return was !== is && !queueRef(context);
  }
  if (groupField === "scaleStrategy") return type !== "removed";
  // Leaving `replicas` to the autoscaler is tidying up.
  return groupField !== "replicas" || typeof context.written(atPath(fromRoot({ path, type }).path)) === "number";
}

function fieldNameOf({ path }: Difference): Difference["path"][number] | undefined {
  const depth = path.indexOf("template");
  return path[0] === "metadata" ? path[2] : depth === -1 ? (path[4] ?? path[2]) : path[depth + 2];
}

export const editService: RuleTable = {
  title: "Edits of a RayService",
  references: ["kuberay:ray-operator/controllers/ray/rayservice_controller.go"],
  rules: [
    {
      id: "edit/service-change-ignored",
      severity: "warning",
      summary: "An edit of a RayService changes fields that the operator ignores",
      explanation:
        "The operator rolls out a new cluster when `rayClusterConfig` changes. But it doesn't compare some fields, and doesn't copy them to the running cluster either. These are a worker group's `replicas` and `scaleStrategy`; from KubeRay 1.2, a worker group's `minReplicas` and `maxReplicas`; from 1.5.2, tolerations and scheduling gates; and from 1.7, the cluster's `suspend` (`rayClusterConfig.suspend`, not a worker group's `suspend`). The RayService's own annotations and labels aren't compared either, and Kueue before 0.17 reads the queue and priority class only from the service's cluster. These changes take effect only with the next new cluster. Make the change on the live RayCluster too, or also change a pod annotation to start a rollout.",
      references: ["kuberay:ray-operator/controllers/ray/utils/util.go"],
      example: {
        in: "service",
        before: "rayClusterConfig:\n  headGroupSpec:\n    template:\n      spec:\n        tolerations: []",
        bad: "rayClusterConfig:\n  headGroupSpec:\n    template:\n      spec:\n        tolerations:\n          - {key: spot, operator: Exists}",
        good: 'rayClusterConfig:\n  headGroupSpec:\n    template:\n      metadata:\n        annotations:\n          example.com/revision: "2"\n      spec:\n        tolerations:\n          - {key: spot, operator: Exists}',
      },
      edit: onStoredEdit("RayService", (edit, context) => {
        const rollout = liveRollout(edit, context);
        if (rollout?.action !== "nothing") return;
        const ignored = [
          ...rollout.unseen.filter((change) => known(() => isMeant(change, edit, context))).map(fromRoot),
          ...edit.changes.filter(
            (change) => changesAnnotation(change, POD_SHAPING_ANNOTATIONS) || changesClusterQueue(change, context),
          ),
        ];
        const advice = ignored.every(({ path }) => path.at(-1) === "suspend")
          ? "Use the RayService's own `spec.suspend`."
          : ignored.some((change) => changesClusterQueue(change, context))
            ? `Kueue doesn't move a running cluster, so ${neverUpgrades(edit.after.spec, context.kuberay) ? "delete the service's RayCluster after you apply this change" : NEW_CLUSTER}.`
            : neverUpgrades(edit.after.spec, context.kuberay)
              ? "Make the same change on its live RayCluster."
              : `Make the same change on its live RayCluster, or ${NEW_CLUSTER}.`;
        reportChanges(
          context,
          ignored,
          `If this RayService is running, KubeRay ${context.kuberay.version.toString()} ignores the change to ${namesOf(ignored, fieldNameOf)}: it neither updates the cluster nor creates a new one. ${advice}`,
        );
      }),
    },
    {
      id: "edit/service-upgrade-off",
      severity: "notice",
      summary: "A RayService's cluster is edited while upgrades are disabled",
      explanation:
        "With `upgradeStrategy.type: None`, a change that requires a new cluster, such as a different image, has no effect. `NewClusterWithIncrementalUpgrade` behaves the same way while the feature gate `RayServiceIncrementalUpgrade` is disabled, which is a warning. Set the type to `NewCluster`, or delete the RayService's RayCluster after the change and accept the downtime.",
      example: {
        in: "service",
        before: "upgradeStrategy:\n  type: None",
        bad: 'upgradeStrategy:\n  type: None\nrayClusterConfig:\n  headGroupSpec:\n    rayStartParams:\n      num-cpus: "0"',
        good: 'upgradeStrategy:\n  type: NewCluster\nrayClusterConfig:\n  headGroupSpec:\n    rayStartParams:\n      num-cpus: "0"',
      },
      edit: onStoredEdit("RayService", (edit, context) => {
        const rollout = liveRollout(edit, context);
        if (rollout?.action !== "new-cluster" || !neverUpgrades(edit.after.spec, context.kuberay)) return;
        const cause =
          edit.after.spec.upgradeStrategy?.type === "None"
            ? "`upgradeStrategy.type` is `None`"
            : `${code(INCREMENTAL)} behaves like \`None\` while the feature gate \`RayServiceIncrementalUpgrade\` is disabled`;
        reportChanges(
          context,
          rollout.seen.filter(({ type }) => type !== "reordered").map(fromRoot),
          `If this RayService is running, this change has no effect: it requires a new cluster, but ${cause}. Set the type to \`NewCluster\`, or delete the service's RayCluster after you apply this change and accept the downtime.`,
          edit.after.spec.upgradeStrategy?.type === "None" ? undefined : "warning",
        );
      }),
    },
    {
      id: "edit/serve-service-not-updated",
      severity: "notice",
      summary: "An edit of `serveService` doesn't update the Service",
      explanation:
        "The operator only rewrites the serve Service's spec when it switches to a new cluster, and never updates its labels or annotations. Delete the Service after the change, and the operator creates it again. A load balancer may then get a different address. Alternatively, make the same change on the live Service.",
      example: {
        in: "service",
        before: "serveService:\n  spec:\n    type: ClusterIP",
        bad: "serveService:\n  spec:\n    type: LoadBalancer",
        good: "serveService:\n  metadata:\n    name: demo-public\n  spec:\n    type: LoadBalancer",
      },
      edit: onStoredEdit("RayService", (edit, context) => {
        const { before, after, changes } = edit;
        const rollout = liveRollout(edit, context);
        const nameOf = ({ metadata, spec }: typeof after): string =>
          spec.serveService?.metadata?.name || `${known(() => metadata.name) ?? ""}-serve-svc`;
        // Under another name it is a new Service, and an incremental upgrade doesn't use `serveService` at all.
        if (!rollout || nameOf(before) !== nameOf(after) || isIncremental(after.spec, context.kuberay)) return;
        const switches = rollout.action === "new-cluster" && !neverUpgrades(edit.after.spec, context.kuberay);
        const inMetadata = changes.filter((change) => isUnderAny(change, SERVE_METADATA));
        const inSpec = changes.filter(
          ({ path, type }) => !switches && type !== "reordered" && isUnder(path, "spec.serveService.spec"),
        );
        const limit =
          inMetadata.length > 0
            ? "never updates the labels or annotations of its serve Service"
            : "only updates its serve Service when it switches to a new cluster, and this change doesn't create one";
        reportChanges(
          context,
          [...inMetadata, ...inSpec],
          `If this RayService is running, KubeRay ${limit}. Make the same change on the live Service, or delete the Service after you apply this change so that KubeRay creates it again.`,
        );
      }),
    },
  ],
};
