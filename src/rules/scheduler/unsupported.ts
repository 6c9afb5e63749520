import { at, atPath } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { BatchScheduler } from "../../model/environment.js";
import { parseGoInteger } from "../../model/formats/go-text.js";
import { annotationOf, inheritedLabels, labelRef } from "../../model/kuberay/metadata.js";
import { hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { has } from "../../model/kubernetes/unknown.js";
import { GANG_LABEL, hasGangLabel, integrationOf, INTEGRATIONS } from "../../model/schedulers/batch-scheduler.js";
import { TASK_GROUPS } from "../../model/schedulers/yunikorn.js";
import { type Context, type Report, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";

const TOPOLOGY_MODE = "volcano.sh/network-topology-mode";
const HIGHEST_TIER = "volcano.sh/network-topology-highest-tier-allowed";

interface Failure extends Omit<Report, "message"> {
  /** Completes "KubeRay's Volcano integration …". */
  problem: string;
  advice: string;
}

/** Where only the labels point to the integration, the operator may not run it, so the finding cannot block. */
function reportFailure(integration: BatchScheduler, { problem, advice, ...finding }: Failure, context: Context): void {
  const { resource, kuberay, cluster, report } = context;
  const isConfigured = kuberay.batchScheduler !== undefined;
  // Pods that set their own scheduler need no integration.
  if (!isConfigured && cluster?.groups.some(({ spec }) => has(spec.template.spec, "schedulerName"))) return;
  const outcome = resource.kind === "RayCronJob" ? "its jobs never start" : `the ${resource.kind} never starts`;
  const condition = isConfigured ? "" : ` if the operator runs with \`--batch-scheduler=${integration}\``;
  report({
    ...finding,
    severity: isConfigured ? "error" : "warning",
    message: `KubeRay's ${INTEGRATIONS[integration].title} integration ${problem}, so ${outcome}${condition}. ${advice}`,
  });
}

function failureOf(integration: BatchScheduler, job: JobSpec, { resource, kuberay }: Context): Failure | undefined {
  const isOnExistingCluster = (): boolean => hasSelector(job) && !has(job, "rayClusterSpec");
  if (integration === "scheduler-plugins" || (integration === "kai-scheduler" && kuberay.version.before("1.6"))) {
    const fix = integration === "kai-scheduler" ? "Upgrade KubeRay to 1.6, or run" : "Run";
    return {
      at: atPath(["kind"]),
      problem: "rejects every RayJob",
      advice: `${fix} the work on a RayCluster, through Ray's own job submission.`,
    };
  }
  if (integration === "kai-scheduler" && hasSubmitterJob(job)) {
    const mode = hasSelector(job) ? "HTTPMode" : "SidecarMode";
    return {
      at: at(job, "submissionMode"),
      offending: "K8sJobMode",
      problem: "rejects a job in `K8sJobMode`, the default",
      advice: `Use another \`submissionMode\`, such as ${code(mode)}.`,
      fix: unsafeFix(`Use ${code(mode)}`, set(at(job, "submissionMode"), mode)),
    };
  }
  if (integration === "volcano" && isOnExistingCluster()) {
    return {
      at: at(job, "clusterSelector"),
      problem: "rejects a job on an existing cluster",
      advice: "Give the job a `rayClusterSpec`, or submit the work to the cluster through Ray's own job submission.",
    };
  }
  if (integration !== "yunikorn" || !hasGangLabel(resource) || !isOnExistingCluster()) return undefined;
  if (!hasSubmitterJob(job) || annotationOf(resource, TASK_GROUPS)) return undefined;
  return {
    at: labelRef(GANG_LABEL),
    problem: "cannot compute a gang for a job on an existing cluster",
    advice: "Remove the gang label: the cluster's pods are already running.",
    also: [{ at: at(job, "clusterSelector"), message: "The job doesn't create its own cluster." }],
  };
}

const inTopology = (tier: string): string =>
  `metadata:\n  labels:\n    ${TOPOLOGY_MODE}: hard\n    ${HIGHEST_TIER}: ${tier}`;

export const schedulerUnsupported: RuleTable = {
  title: "Resources that a batch scheduler integration never starts",
  rules: [
    {
      id: "scheduler/job-not-supported",
      severity: "error",
      summary: "The operator's batch scheduler cannot handle this RayJob",
      explanation: [
        "From KubeRay 1.5 the batch scheduler's integration handles every RayJob, with or without labels. A job that it rejects stays `Initializing`. This is only a warning if `kuberay.batchScheduler` is not known and only the job's labels indicate the scheduler.",
        "",
        "| Scheduler | Never starts |",
        "|---|---|",
        "| scheduler-plugins | Any RayJob |",
        "| KAI | On 1.5, any RayJob. From 1.6, a RayJob in `K8sJobMode`, the default |",
        "| Volcano | A RayJob with a `clusterSelector` and no `rayClusterSpec` |",
        "| YuniKorn | A RayJob with a `clusterSelector` and no `rayClusterSpec`, in `K8sJobMode` and with the gang label |",
      ].join("\n"),
      references: [
        "kuberay:ray-operator/controllers/ray/batchscheduler/kai-scheduler/kai_scheduler.go",
        "kuberay:ray-operator/controllers/ray/batchscheduler/scheduler-plugins/scheduler_plugins.go",
      ],
      example: {
        settings: 'kuberay:\n  version: "1.6"\n  batchScheduler: kai-scheduler',
        in: "RayJob",
        bad: "metadata:\n  labels:\n    kai.scheduler/queue: team-a\nspec:\n  submissionMode: K8sJobMode",
        good: "metadata:\n  labels:\n    kai.scheduler/queue: team-a\nspec:\n  submissionMode: SidecarMode",
      },
      job(job, context) {
        const { kuberay } = context;
        const integration = kuberay.version.atLeast("1.5") ? integrationOf(context) : undefined;
        const failure = integration && failureOf(integration, job, context);
        if (failure) reportFailure(integration, failure, context);
      },
    },
    {
      id: "scheduler/invalid-network-topology",
      severity: "error",
      summary: "Volcano's network topology labels are invalid, so no PodGroup is created",
      explanation:
        "From 1.5 KubeRay puts the labels `volcano.sh/network-topology-mode` and `volcano.sh/network-topology-highest-tier-allowed` in the PodGroup. With a mode other than `hard` or `soft`, or a tier that is not a whole number, no PodGroup and no pods are created. A tier without a mode is ignored, and is reported as a warning.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/volcano/volcano_scheduler.go"],
      example: {
        settings: 'kuberay:\n  version: "1.6"\n  batchScheduler: volcano',
        in: "RayCluster",
        bad: inTopology("rack"),
        good: inTopology('"1"'),
      },
      resource(resource, context) {
        const { kuberay, report } = context;
        const labels = inheritedLabels(context);
        const [mode, tier] = [labels?.[TOPOLOGY_MODE], labels?.[HIGHEST_TIER]];
        if ((mode ?? tier) === undefined || kuberay.version.before("1.5") || integrationOf(context) !== "volcano")
          return;
        const also = [{ at: labelRef(TOPOLOGY_MODE), message: "The tier is only read with a mode." }];
        if (mode === undefined) {
          const message = `KubeRay reads the tier only if ${code(TOPOLOGY_MODE)} is also set. Without that label, the tier has no effect on where pods are placed. Set the label to \`hard\` or \`soft\`.`;
          return report({ at: labelRef(HIGHEST_TIER), severity: "warning", message, also });
        }
        if (!["", "hard", "soft"].includes(mode)) {
          const [ref, lower] = [labelRef(TOPOLOGY_MODE), mode.toLowerCase()];
          const fix = ["hard", "soft"].includes(lower) ? writeFix(ref, lower) : undefined;
          const problem = `cannot create a PodGroup with the mode ${code(mode)}`;
          reportFailure("volcano", { at: ref, problem, advice: "Use `hard` or `soft`.", fix }, context);
        }
        if (tier === undefined || parseGoInteger(tier, 64) !== undefined) return;
        const [problem, advice] = [`cannot read the tier ${code(tier)}`, "Use a whole number, in quotes."];
        reportFailure("volcano", { at: labelRef(HIGHEST_TIER), problem, advice, also }, context);
      },
    },
  ],
};
