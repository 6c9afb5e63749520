import { getOrCreate } from "../../data/collections.js";
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { deletionPoliciesOf, type DeletionPolicy, touchesCluster } from "../../model/kuberay/deletion-policies.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { remove, type RuleTable, safeFix, unsafeFix } from "../rule.js";
import { reject, requireGate } from "../shared/rejection.js";
import { selectorOf } from "./selector.js";

type DeletionRule = NonNullable<NonNullable<JobSpec["deletionStrategy"]>["deletionRules"]>[number];

const STAGES: DeletionPolicy[] = ["DeleteWorkers", "DeleteCluster", "DeleteSelf"];
const SHUTDOWN = "shutdownAfterJobFinishes";
const KEEP = `${SHUTDOWN}: false\n`;

function rulesExample(...rules: [DeletionPolicy, number][]): string {
  const items = rules.map(
    ([policy, ttl]) => `\n    - policy: ${policy}\n      condition: {jobStatus: FAILED, ttlSeconds: ${ttl}}`,
  );
  return `deletionStrategy:\n  deletionRules:${items.join("")}`;
}

const VALID = KEEP + rulesExample(["DeleteCluster", 60]);
const ttlOf = ({ condition }: DeletionRule): number => condition.ttlSeconds;

export const jobDeletion: RuleTable = {
  title: "Deletion policies",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "job/feature-gate-off",
      severity: "error",
      summary: "A deletion policy is set while its feature gate is disabled",
      explanation:
        "`deletionPolicy` (KubeRay 1.3 and 1.4) and `deletionStrategy` (from 1.5) require the gate `RayJobDeletionPolicy`, which is enabled by default from 1.6. List your operator's gates in `kuberay.featureGates`.",
      example: { in: "job", settings: 'kuberay:\n  version: "1.5"', bad: VALID, good: `${SHUTDOWN}: true` },
      job(job, context) {
        each(["deletionPolicy", "deletionStrategy"] as const, (field) => {
          if (job[field]) requireGate(context, "RayJobDeletionPolicy", at(job, field), code(field));
        });
      },
    },
    {
      id: "job/deletion-policy-conflict",
      severity: "error",
      summary: "A deletion policy contradicts the rest of the job",
      explanation:
        "The operator rejects `DeleteCluster` and `DeleteWorkers` with `clusterSelector`, and `DeleteWorkers` with autoscaling. With `shutdownAfterJobFinishes: true`, it rejects `DeleteNone`, and any `deletionRules`.",
      example: { in: "job", bad: `${SHUTDOWN}: true\n${rulesExample(["DeleteCluster", 60])}`, good: VALID },
      job(job, context) {
        const shutdown = { at: at(job, SHUTDOWN), message: "Deletes the cluster" };
        const leaveToPolicy = unsafeFix(`Remove ${code(SHUTDOWN)}`, remove(shutdown.at));
        const policies = deletionPoliciesOf(job);
        const [isSelecting, shutsDown] = [known(() => hasSelector(job)), known(() => job.shutdownAfterJobFinishes)];
        each(policies, ({ policy, ref, field }) => {
          if (isSelecting && touchesCluster(policy))
            reject(context, {
              at: ref,
              also: selectorOf(job),
              problem: `${code(policy)} cannot be used with \`clusterSelector\`.`,
              advice: "Remove the policy, or give the job its own `rayClusterSpec`.",
            });
          else if (policy === "DeleteWorkers" && job.rayClusterSpec?.enableInTreeAutoscaling)
            reject(context, {
              at: ref,
              also: [{ at: at(job.rayClusterSpec, "enableInTreeAutoscaling"), message: "Autoscaling is enabled" }],
              problem: "`DeleteWorkers` cannot be used with an autoscaling cluster.",
              advice: "Use another policy: the autoscaler removes idle workers down to `minReplicas`.",
            });
          else if (policy === "DeleteNone" && field !== "deletionRules" && shutsDown)
            reject(context, {
              at: ref,
              also: [shutdown],
              problem: `\`DeleteNone\` keeps the cluster, but ${code(SHUTDOWN)} deletes it.`,
              advice: `Remove ${code(SHUTDOWN)} to let the policy decide.`,
              fix: leaveToPolicy,
            });
        });
        if (shutsDown && job.deletionStrategy?.deletionRules)
          reject(context, {
            at: shutdown.at,
            also: [{ at: at(job.deletionStrategy, "deletionRules"), message: "The rules" }],
            problem: `${code(SHUTDOWN)} and \`deletionRules\` cannot be used together.`,
            advice: `Remove ${code(SHUTDOWN)} to let the rules decide.`,
            fix: leaveToPolicy,
          });
      },
    },
    {
      id: "job/deletion-policy-missing",
      severity: "error",
      summary: "`onSuccess` or `onFailure` has no `policy`",
      explanation:
        "`policy` is optional in the schema of `onSuccess` and `onFailure`, but the operator has no default for it.",
      example: {
        in: "job",
        bad: "deletionStrategy:\n  onSuccess: {policy: DeleteCluster}\n  onFailure: {}",
        good: VALID,
      },
      job({ deletionStrategy: strategy }, context) {
        each(["onSuccess", "onFailure"] as const, (outcome) => {
          if (!strategy?.[outcome] || has(strategy[outcome], "policy")) return;
          reject(context, {
            at: at(strategy, outcome),
            problem: `${code(outcome)} has no \`policy\`.`,
            advice: "Set `policy` to `DeleteCluster`, `DeleteWorkers`, `DeleteSelf` or `DeleteNone`.",
          });
        });
      },
    },
    {
      id: "job/deletion-rules-conflict",
      severity: "error",
      summary: "Two deletion rules repeat or contradict each other",
      explanation:
        "For each status, the operator allows each policy only once. Their `ttlSeconds` must not decrease in this order: `DeleteWorkers`, `DeleteCluster`, `DeleteSelf`.",
      example: {
        in: "job",
        bad: KEEP + rulesExample(["DeleteWorkers", 600], ["DeleteCluster", 60]),
        good: KEEP + rulesExample(["DeleteWorkers", 60], ["DeleteCluster", 600]),
      },
      job(job, context) {
        const byStatus = new Map<string, Map<DeletionPolicy, DeletionRule>>();
        each(job.deletionStrategy?.deletionRules, (rule) => {
          const status = rule.condition.jobStatus ?? rule.condition.jobDeploymentStatus;
          if (!status) return;
          const rules = getOrCreate(byStatus, status, () => new Map<DeletionPolicy, DeletionRule>());
          const first = rules.get(rule.policy);
          if (!first) return void rules.set(rule.policy, rule);
          const isDuplicate = known(() => ttlOf(first) === ttlOf(rule));
          reject(context, {
            at: at(rule, "policy"),
            also: [{ at: at(first), message: "The first rule" }],
            problem: `This is the second ${code(rule.policy)} rule for the status ${code(status)}.`,
            advice: "Remove one of them.",
            fix: isDuplicate ? safeFix("Remove the duplicate", remove(at(rule))) : undefined,
          });
        });
        for (const [status, rules] of byStatus) {
          const stages = STAGES.flatMap((policy) => rules.get(policy) ?? []);
          each(stages, (rule, index) => {
            const earlier = stages[index - 1];
            if (!earlier || ttlOf(rule) >= ttlOf(earlier)) return;
            reject(context, {
              at: at(rule.condition, "ttlSeconds"),
              also: [{ at: at(earlier.condition, "ttlSeconds"), message: "The stage that must come first" }],
              problem: `For the status ${code(status)}, ${code(rule.policy)} (after ${ttlOf(rule)} s) runs before ${code(earlier.policy)} (after ${ttlOf(earlier)} s).`,
              advice: "`ttlSeconds` must not decrease from `DeleteWorkers` to `DeleteCluster` to `DeleteSelf`.",
            });
          });
        }
      },
    },
    {
      id: "job/deprecated-deletion-fields",
      severity: "notice",
      summary: "`onSuccess` and `onFailure` are deprecated",
      explanation: "KubeRay still reads them, but has announced their removal in favour of `deletionRules`.",
      references: ["kuberay:ray-operator/apis/ray/v1/rayjob_types.go"],
      example: {
        in: "job",
        bad: "deletionStrategy:\n  onSuccess: {policy: DeleteSelf}\n  onFailure: {policy: DeleteCluster}",
        good: VALID,
      },
      job({ deletionStrategy: strategy }, { report }) {
        if (!strategy?.onSuccess?.policy || !strategy.onFailure?.policy) return;
        report({
          at: at(strategy, "onSuccess"),
          message: "`onSuccess` and `onFailure` are deprecated and will be removed. Use `deletionRules` instead.",
        });
      },
    },
  ],
};
