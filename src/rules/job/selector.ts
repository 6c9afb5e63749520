import { at } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { deletionPoliciesOf, touchesCluster } from "../../model/kuberay/deletion-policies.js";
import { CLUSTER_LABEL } from "../../model/kuberay/metadata.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { SUBDOMAIN } from "../../model/kubernetes/syntaxes.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { remove, renameFix, type Report, type RuleTable, unsafeFix } from "../rule.js";
import { hasUnknownBlock } from "../shared/checks.js";
import { reject } from "../shared/rejection.js";

const NO_CLUSTER = "rayClusterSpec: (left out)\nshutdownAfterJobFinishes: (left out)\n";
const SELECTING = `${NO_CLUSTER}clusterSelector:\n  ${CLUSTER_LABEL}: shared`;

export const selectorOf = (job: JobSpec): Report["also"] => [
  { at: at(job, "clusterSelector"), message: "The job runs on an existing cluster" },
];

export const jobSelector: RuleTable = {
  title: "The cluster that a job runs on",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "job/no-cluster",
      severity: "error",
      summary: "A job has no cluster to run on",
      explanation:
        "A RayJob requires either `rayClusterSpec` to create a cluster, or `clusterSelector` to use an existing cluster. The schema doesn't check this, but the operator does.",
      example: { in: "job", bad: NO_CLUSTER, good: SELECTING },
      job(job, context) {
        if (has(job, "rayClusterSpec") || hasSelector(job) || hasUnknownBlock(job, context)) return;
        reject(context, {
          at: at(job, "rayClusterSpec"),
          problem: "The job has no cluster to run on.",
          advice: "Define a cluster in `rayClusterSpec`, or select an existing one with `clusterSelector`.",
        });
      },
    },
    {
      id: "job/selector-without-name",
      severity: "error",
      summary: "`clusterSelector` doesn't specify a cluster name",
      explanation:
        "`clusterSelector` is not a label selector. The operator reads one key from it, `ray.io/cluster`, as the name of a RayCluster in the job's namespace.",
      example: { in: "job", bad: `${NO_CLUSTER}clusterSelector:\n  cluster: shared`, good: SELECTING },
      job(job, context) {
        const { clusterSelector: labels } = job;
        if (!labels || !hasSelector(job) || labels[CLUSTER_LABEL]) return;
        // A label selector's `matchLabels` is already rejected for its type.
        if (isMap(context.written(at(labels, "matchLabels")))) return;
        const advice = `Set ${code(CLUSTER_LABEL)} to the RayCluster's name.`;
        if (has(labels, CLUSTER_LABEL))
          return reject(context, {
            at: at(labels, CLUSTER_LABEL),
            since: "1.5",
            problem: "The cluster's name is empty.",
            advice,
          });
        const [meant, ...others] = Object.keys(labels).filter((key) => /cluster|^name$/i.test(key));
        const isClear = meant !== undefined && others.length === 0;
        reject(context, {
          at: isClear ? at(labels, meant) : at(job, "clusterSelector"),
          problem: `\`clusterSelector\` is missing ${code(CLUSTER_LABEL)}, the only key that the operator reads.`,
          advice,
          fix: isClear ? renameFix(at(labels, meant), CLUSTER_LABEL) : undefined,
        });
      },
    },
    {
      id: "job/impossible-cluster-name",
      severity: "warning",
      summary: "`clusterSelector` refers to a cluster that cannot exist",
      explanation:
        "`ray.io/cluster` must be just the name of a RayCluster in the job's namespace. The operator accepts any text there, but then never finds the cluster.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: { in: "job", bad: `${NO_CLUSTER}clusterSelector:\n  ${CLUSTER_LABEL}: ml/shared`, good: SELECTING },
      job({ clusterSelector: labels }, { report }) {
        const name = labels?.[CLUSTER_LABEL];
        const fault = name && SUBDOMAIN.fault(name);
        if (!name || !fault) return;
        report({
          at: at(labels, CLUSTER_LABEL),
          message: `${code(name)} is not a valid RayCluster name: it ${fault}. The job never starts. Use the name of a RayCluster in the job's namespace.`,
        });
      },
    },
    {
      id: "job/needs-own-cluster",
      severity: "error",
      summary: "A job on an existing cluster uses a feature that requires its own cluster",
      explanation:
        "Suspending and retrying delete the job's cluster, and `SidecarMode` changes its head pod. With `clusterSelector`, the operator rejects `suspend`, `SidecarMode`, and from KubeRay 1.6 a `backoffLimit` above 0.",
      example: { in: "job", bad: `${SELECTING}\nbackoffLimit: 2`, good: SELECTING },
      job(job, context) {
        if (!hasSelector(job)) return;
        const conflict = (field: string, feature: string, fix: string, since?: string): void =>
          reject(context, {
            at: at(job, field),
            also: selectorOf(job),
            since,
            problem: `A job with \`clusterSelector\` cannot ${feature}.`,
            advice: `${fix}, or give the job its own \`rayClusterSpec\`.`,
          });
        if (known(() => job.suspend)) conflict("suspend", "be suspended", "Remove `suspend`");
        if (known(() => (job.backoffLimit ?? 0) > 0))
          conflict("backoffLimit", "be retried", "Remove `backoffLimit`", "1.6");
        if (job.submissionMode === "SidecarMode" && context.kuberay.version.atLeast("1.5"))
          conflict("submissionMode", "use `SidecarMode`", "Use `K8sJobMode` or `HTTPMode`");
      },
    },
    {
      id: "job/cluster-spec-ignored",
      severity: "warning",
      summary: "A job has both `clusterSelector` and `rayClusterSpec`",
      explanation:
        "The selector takes precedence. The job runs on the existing cluster, with that cluster's images and resources, and nothing is created from `rayClusterSpec`.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: { in: "job", bad: `clusterSelector:\n  ${CLUSTER_LABEL}: shared`, good: SELECTING },
      job(job, { report }) {
        if (!job.rayClusterSpec || !job.clusterSelector?.[CLUSTER_LABEL]) return;
        report({
          at: at(job, "clusterSelector"),
          also: [{ at: at(job, "rayClusterSpec"), message: "Never used" }],
          message:
            "The job has both `clusterSelector` and `rayClusterSpec`. It runs on the existing cluster, and nothing is created from the spec. Remove one of them.",
        });
      },
    },
    {
      id: "job/cleanup-ignored",
      severity: "warning",
      summary: "A job on an existing cluster requests a cleanup that never happens",
      explanation:
        "With `clusterSelector`, the operator deletes nothing when the job finishes: neither the cluster nor the RayJob. `shutdownAfterJobFinishes`, `ttlSecondsAfterFinished`, `deletionPolicy` and `deletionStrategy` have no effect.",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: {
        in: "job",
        bad: `rayClusterSpec: (left out)\nclusterSelector:\n  ${CLUSTER_LABEL}: shared\nshutdownAfterJobFinishes: true`,
        good: SELECTING,
      },
      job(job, { report }) {
        // With a cluster spec as well, the selector is more likely the mistake.
        if (!job.clusterSelector?.[CLUSTER_LABEL] || has(job, "rayClusterSpec") || job.suspend) return;
        const policies = deletionPoliciesOf(job).map(({ policy }) => policy);
        const isDeleting = policies.includes("DeleteSelf") && !policies.some(touchesCluster);
        const fields = [
          ...(job.shutdownAfterJobFinishes ? ["shutdownAfterJobFinishes"] : []),
          ...(job.shutdownAfterJobFinishes && job.ttlSecondsAfterFinished ? ["ttlSecondsAfterFinished"] : []),
          ...(isDeleting ? [job.deletionStrategy ? "deletionStrategy" : "deletionPolicy"] : []),
        ];
        const [first] = fields;
        if (!first) return;
        report({
          at: at(job, first),
          also: selectorOf(job),
          message: `With \`clusterSelector\`, the operator deletes nothing when the job finishes: the cluster keeps running and the RayJob stays. Remove ${listed(fields.map(code))}, or give the job its own \`rayClusterSpec\`.`,
          fix: isDeleting
            ? undefined
            : unsafeFix("Remove what has no effect", ...fields.map((field) => remove(at(job, field)))),
        });
      },
    },
  ],
};
