import { at } from "../../data/ref.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { requiresShutdown } from "../../model/schedulers/kueue-management.js";
import { move, remove, type Report, type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { reject } from "../shared/rejection.js";

const SHUTDOWN = "shutdownAfterJobFinishes";

const shutdownOf = (job: JobSpec): Report["also"] => [{ at: at(job, SHUTDOWN), message: "Disabled by default" }];
const shutdownFix = (job: JobSpec): RuleFix =>
  unsafeFix("Delete the cluster when the job finishes", set(at(job, SHUTDOWN), true));

export const jobLifecycle: RuleTable = {
  title: "Suspending, retrying and finishing a job",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "job/suspend-without-shutdown",
      severity: "error",
      summary: "A job is suspended, but keeps its cluster",
      explanation:
        "Suspending a RayJob deletes its cluster, so the operator allows it only with `shutdownAfterJobFinishes: true`, which is disabled by default.",
      example: { in: "job", bad: `suspend: true\n${SHUTDOWN}: false`, good: `suspend: true\n${SHUTDOWN}: true` },
      job(job, context) {
        if (!job.suspend || job.shutdownAfterJobFinishes || known(() => hasSelector(job))) return;
        if (known(() => requiresShutdown(context))) return;
        reject(context, {
          at: at(job, "suspend"),
          also: shutdownOf(job),
          problem: "The job is suspended, but `shutdownAfterJobFinishes` is disabled.",
          advice: "Set `shutdownAfterJobFinishes: true`.",
          fix: shutdownFix(job),
        });
      },
    },
    {
      id: "job/cluster-suspended",
      severity: "warning",
      summary: "A job's cluster is suspended instead of the job",
      explanation:
        "With `rayClusterSpec.suspend`, the job starts and waits for a cluster that has no pods. Changing the field later doesn't update that cluster. To delay a job, set `suspend` on the job itself.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: { in: "job", bad: "rayClusterSpec:\n  suspend: true", good: "suspend: true" },
      job(job, { report }) {
        const cluster = job.rayClusterSpec;
        if (!cluster?.suspend || hasSelector(job)) return;
        const ref = at(cluster, "suspend");
        const canMove = !has(job, "suspend") && known(() => job.shutdownAfterJobFinishes);
        report({
          at: ref,
          message:
            "The job's cluster is suspended. The job waits forever for its pods, even if you change this field later. Set `suspend` on the job instead.",
          fix: canMove ? unsafeFix("Suspend the job instead", move(ref, at(job, "suspend"))) : undefined,
        });
      },
    },
    {
      id: "job/ttl-without-shutdown",
      severity: "error",
      summary: "`ttlSecondsAfterFinished` is set, but the cluster is never shut down",
      explanation:
        "`ttlSecondsAfterFinished` only delays what `shutdownAfterJobFinishes: true` does. KubeRay 1.4 and later reject it without that setting. Earlier releases leave the cluster running.",
      example: {
        in: "job",
        bad: `ttlSecondsAfterFinished: 600\n${SHUTDOWN}: false`,
        good: `ttlSecondsAfterFinished: 600\n${SHUTDOWN}: true`,
      },
      job(job, context) {
        if (job.ttlSecondsAfterFinished <= 0 || job.shutdownAfterJobFinishes) return;
        const isSelecting = known(() => hasSelector(job));
        // A suspended or queued job must shut its cluster down anyway, which gets a separate finding.
        if (!isSelecting && (known(() => job.suspend) || known(() => requiresShutdown(context)))) return;
        const ref = at(job, "ttlSecondsAfterFinished");
        const way = isSelecting
          ? { advice: "Remove it: a selected cluster is never deleted.", fix: unsafeFix("Remove the TTL", remove(ref)) }
          : known(() => has(job.deletionStrategy, "deletionRules"))
            ? { advice: "Remove it, and give each deletion rule its own `ttlSeconds`." }
            : { advice: "Set `shutdownAfterJobFinishes: true`, or remove the TTL.", fix: shutdownFix(job) };
        reject(context, {
          ...way,
          at: ref,
          also: shutdownOf(job),
          since: "1.4",
          problem: "`ttlSecondsAfterFinished` is set, but `shutdownAfterJobFinishes` is disabled.",
        });
      },
    },
    {
      id: "job/number-out-of-range",
      severity: "error",
      summary: "A deadline, TTL or retry count is too low",
      explanation:
        'The schema accepts any number, but the operator rejects an `activeDeadlineSeconds` below 1 and a negative `backoffLimit`. KubeRay 1.4 and later also reject a negative `ttlSecondsAfterFinished`. There is no special value for "unlimited".',
      example: { in: "job", bad: "activeDeadlineSeconds: 0", good: "activeDeadlineSeconds: 3600" },
      job(job, context) {
        const [deadline, retries] = [at(job, "activeDeadlineSeconds"), at(job, "backoffLimit")];
        if (known(() => (job.activeDeadlineSeconds ?? 1) < 1))
          reject(context, {
            at: deadline,
            problem: "`activeDeadlineSeconds` is below 1.",
            advice: "Omit it for no deadline.",
            fix: unsafeFix("Remove the deadline", remove(deadline)),
          });
        if (known(() => (job.backoffLimit ?? 0) < 0))
          reject(context, {
            at: retries,
            problem: "`backoffLimit` is negative.",
            advice: "Set it to the number of retries, or 0 for none.",
          });
        if (job.ttlSecondsAfterFinished < 0)
          reject(context, {
            at: at(job, "ttlSecondsAfterFinished"),
            since: "1.4",
            problem: "`ttlSecondsAfterFinished` is negative.",
            advice: "Use 0 to delete the cluster immediately. To keep the cluster, disable `shutdownAfterJobFinishes`.",
          });
      },
    },
  ],
};
