import { deletionPoliciesOf } from "../../model/kuberay/deletion-policies.js";
import { isOrWasSuspended } from "../../model/kuberay/edits.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { isUnder } from "../../model/kubernetes/differences.js";
import { known } from "../../model/kubernetes/unknown.js";
import { requeuesOnEdit } from "../../model/schedulers/kueue-pod-sets.js";
import type { RuleTable } from "../rule.js";
import { isUnderAny, namesOf, onStoredEdit, reportChanges } from "../shared/live-edit.js";

/** The fields that are only read when the job starts. The operator keeps reading the others. */
function fieldsReadOnce(job: JobSpec): string[] {
  const isInteractive = known(() => job.submissionMode === "InteractiveMode" || job.submissionMode === "UserMode");
  return [
    "entrypoint",
    "entrypointNumCpus",
    "entrypointNumGpus",
    "entrypointResources",
    "runtimeEnvYAML",
    "metadata",
    "submissionMode",
    "submitterPodTemplate",
    "submitterConfig",
    "clusterSelector",
    ...(known(() => hasSelector(job)) ? [] : ["rayClusterSpec"]),
    // An interactive job waits for its id to be filled in.
    ...(isInteractive ? [] : ["jobId"]),
  ].map((field) => `spec.${field}`);
}

function deletesItself(job: JobSpec): boolean {
  return deletionPoliciesOf(job).some(({ policy, field }) => policy === "DeleteSelf" && field !== "onFailure");
}

export const editJob: RuleTable = {
  title: "Edits of a RayJob",
  rules: [
    {
      id: "edit/job-not-rerun",
      severity: "notice",
      summary: "A RayJob that may have been submitted is edited",
      explanation:
        "A RayJob runs once. After its cluster is created and its entrypoint is submitted, the operator ignores changes to them, and a finished job never runs again. Give the job a new name, or delete it before the change is applied. Deadlines, `suspend`, `backoffLimit` and the clean-up settings are read continuously. The rule skips a job that is suspended, deletes itself, has a `generateName`, is a Helm or Argo CD hook, or has the Argo CD sync options `Force=true,Replace=true`. It is a warning where Argo CD or Flux applies the job in place, since nothing there deletes it first.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: {
        in: "RayJob",
        before: "spec:\n  entrypoint: python -m train --epochs 1",
        bad: "spec:\n  entrypoint: python -m train --epochs 9",
        good: "metadata:\n  name: demo-2\nspec:\n  entrypoint: python -m train --epochs 9",
      },
      edit: onStoredEdit("RayJob", ({ before, after, changes }, context) => {
        if (requeuesOnEdit(context) || isOrWasSuspended(context) || deletesItself(before.spec)) return;
        const fields = fieldsReadOnce(after.spec);
        const ignored = changes.filter(
          (change) =>
            isUnderAny(change, fields) && !(change.type === "reordered" && isUnder(change.path, "spec.rayClusterSpec")),
        );
        const { delivery } = context;
        const advice = delivery
          ? `${delivery.tool} applies it in place, so give the RayJob a new name to run it again.`
          : "Give the RayJob a new name, or delete it before you apply this change.";
        reportChanges(
          context,
          ignored,
          `If this RayJob has started, KubeRay ignores the change to ${namesOf(ignored, ({ path }) => path[1])}: it neither updates a running job nor runs a finished one again. ${advice}`,
          delivery ? "warning" : undefined,
        );
      }),
    },
  ],
};
