import { at } from "../../data/ref.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { has } from "../../model/kubernetes/unknown.js";
import { isManaged, isValidated, needsShutdown, skipsValidation } from "../../model/schedulers/kueue-management.js";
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
      summary: "A queued RayJob doesn't shut its cluster down",
      explanation:
        "A cluster that outlives its job would hold resources after Kueue has given the quota back, so on every release the webhook refuses a managed RayJob without `shutdownAfterJobFinishes: true`. A `deletionStrategy` doesn't stand in for it. To look at the cluster after the job, add `ttlSecondsAfterFinished`.",
      example: {
        in: "RayJob",
        bad: `${QUEUED}spec:\n  shutdownAfterJobFinishes: false`,
        good: `${QUEUED}spec:\n  shutdownAfterJobFinishes: true`,
      },
      job(job, context) {
        if (job.shutdownAfterJobFinishes || !needsShutdown(context)) return;
        const ref = at(job, "shutdownAfterJobFinishes");
        const hasRules = has(job.deletionStrategy, "deletionRules");
        reportQueued(context, {
          at: ref,
          offending: false,
          message: `${rejection(context)}: a queued job must give up its cluster when it ends. Write \`shutdownAfterJobFinishes: true\`${hasRules ? " in place of `deletionRules`, which KubeRay refuses beside it" : ""}.`,
          fix: hasRules ? undefined : unsafeFix("Shut the cluster down after the job", set(ref, true)),
        });
      },
    },
    {
      id: "kueue/job-on-existing-cluster",
      severity: "error",
      summary: "A queued RayJob selects an existing cluster",
      explanation:
        "Kueue queues the pods that a job brings, so it has nothing to queue for one with a `clusterSelector`. Its webhook refuses the selector beside a `rayClusterSpec`, and before 0.13.7 and 0.14.2 on its own too. Later releases accept it alone, which is a warning: they suspend the job and then skip it, so it never starts. Put the queue label on the RayCluster instead.",
      example: { in: "RayJob", bad: `${QUEUED}${ON_SHARED_CLUSTER}`, good: ON_SHARED_CLUSTER },
      job(job, context) {
        const { kueue } = context;
        if (!hasSelector(job) || !isValidated(context)) return;
        const advice =
          isManaged(context) && !kueue.manageJobsWithoutQueueName
            ? "Remove the queue name and queue the RayCluster itself, or give the job a `rayClusterSpec` in place of the selector."
            : "Give the job a `rayClusterSpec` in place of the selector, or run it in a namespace that Kueue leaves alone.";
        const isAccepted = skipsValidation(context);
        reportQueued(context, {
          at: at(job, "clusterSelector"),
          severity: isAccepted ? "warning" : "error",
          message: isAccepted
            ? `Kueue cannot queue a job that runs on an existing cluster. It suspends the job and then skips it, so the job never starts. ${advice}`
            : `${rejection(context)}: a queued job cannot run on an existing cluster. ${advice}`,
        });
      },
    },
  ],
};
