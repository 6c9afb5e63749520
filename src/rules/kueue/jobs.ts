import { at } from "../../data/ref.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { has } from "../../model/kubernetes/unknown.js";
import { isManaged, isValidated, requiresShutdown, skipsValidation } from "../../model/schedulers/kueue-management.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { QUEUED, rejection, reportQueued } from "./reporting.js";

const ON_SHARED_CLUSTER =
  "spec:\n  shutdownAfterJobFinishes: (left out)\n  rayClusterSpec: (left out)\n  clusterSelector:\n    ray.io/cluster: shared";

export const kueueJobs: RuleTable = {
  title: "Kueue and RayJob",
  references: ["kueue:pkg/controller/jobs/rayjob/rayjob_webhook.go"],
  rules: [
    {
      id: "kueue/job-keeps-cluster",
      severity: "error",
      summary: "A queued RayJob doesn't shut down its cluster",
      explanation:
        "A cluster that outlives its job would still use resources after Kueue has released the quota. So in every release the webhook rejects a managed RayJob without `shutdownAfterJobFinishes: true`. A `deletionStrategy` doesn't replace this field. To inspect the cluster after the job, add `ttlSecondsAfterFinished`.",
      example: {
        in: "RayJob",
        bad: `${QUEUED}spec:\n  shutdownAfterJobFinishes: false`,
        good: `${QUEUED}spec:\n  shutdownAfterJobFinishes: true`,
      },
      job(job, context) {
        if (job.shutdownAfterJobFinishes || !requiresShutdown(context)) return;
        const ref = at(job, "shutdownAfterJobFinishes");
        const hasRules = has(job.deletionStrategy, "deletionRules");
        reportQueued(context, {
          at: ref,
          offending: false,
          message: `A queued job must shut down its cluster when it finishes. ${rejection(context)}. Set \`shutdownAfterJobFinishes: true\`${hasRules ? " and remove `deletionRules`, because KubeRay rejects the two together" : ""}.`,
          fix: hasRules ? undefined : unsafeFix("Shut down the cluster after the job", set(ref, true)),
        });
      },
    },
    {
      id: "kueue/job-on-existing-cluster",
      severity: "error",
      summary: "A queued RayJob selects an existing cluster",
      explanation:
        "Kueue queues the pods that a job creates, so it has nothing to queue for a job with a `clusterSelector`. Its webhook rejects the selector together with a `rayClusterSpec`. Before 0.13.7 and 0.14.2 it also rejects the selector alone. Later releases accept the selector alone, but they suspend the job and then skip it, so it never starts. That case is reported as a warning. Put the queue label on the RayCluster instead.",
      example: { in: "RayJob", bad: `${QUEUED}${ON_SHARED_CLUSTER}`, good: ON_SHARED_CLUSTER },
      job(job, context) {
        const { kueue } = context;
        if (!hasSelector(job) || !isValidated(context)) return;
        const advice =
          isManaged(context) && !kueue.manageJobsWithoutQueueName
            ? "Remove the queue name and queue the RayCluster itself, or replace the selector with a `rayClusterSpec`."
            : "Replace the selector with a `rayClusterSpec`, or run the job in a namespace that Kueue doesn't manage.";
        const isAccepted = skipsValidation(context);
        reportQueued(context, {
          at: at(job, "clusterSelector"),
          severity: isAccepted ? "warning" : "error",
          message: isAccepted
            ? `Kueue cannot queue a job that runs on an existing cluster. It suspends the job and then skips it, so the job never starts. ${advice}`
            : `A queued job cannot run on an existing cluster. ${rejection(context)}. ${advice}`,
        });
      },
    },
  ],
};
