import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { annotationOf, annotationRef, dropsMetadata } from "../../model/kuberay/metadata.js";
import { isClusterValidated, isElastic, isValidated, queueRef } from "../../model/schedulers/kueue-management.js";
import { ELASTIC_JOB, hasChange, isKueueGateEnabled, MULTIKUEUE } from "../../model/schedulers/kueue.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { kueueName, QUEUED, rejection, reportQueued } from "./reporting.js";

const GATE = "ElasticJobsViaWorkloadSlices";
const ELASTIC_ANNOTATION = `\`${ELASTIC_JOB}: "true"\``;

/** Whether this release lets the kind autoscale as an elastic job. */
function canBeElastic({ resource, job, kueue: { version } }: Context): boolean {
  if (dropsMetadata(resource)) return false;
  return job ? hasChange(version, "0.14.7", "0.15.2") : version.atLeast("0.14");
}

/** A few releases check the autoscaling of every RayJob, before they ask whether it has a queue. */
function checksEveryJob({ job, kueue: { version, assumed } }: Context): boolean {
  return (
    job !== undefined && !assumed && hasChange(version, "0.14.7", "0.15.2") && !hasChange(version, "0.15.4", "0.16.1")
  );
}

function adviceFor(context: Context, isAnnotated: boolean): string {
  const { resource, job, kueue } = context;
  if (!canBeElastic(context)) {
    const first = job ? "0.14.7 and 0.15.2" : "0.14";
    return `Disable autoscaling.${dropsMetadata(resource) ? "" : ` Elastic jobs, which can autoscale, were added in Kueue ${first}.`}`;
  }
  if (isAnnotated)
    return `The resource is annotated as an elastic job, but the feature gate ${code(GATE)} is disabled. Disable autoscaling, or enable the gate and set it under \`kueue.featureGates\` in the settings.`;
  const gate = kueue.assumed
    ? `. Before Kueue 0.18, this also requires the feature gate ${code(GATE)}`
    : isKueueGateEnabled(GATE, kueue)
      ? ""
      : ` and the feature gate ${code(GATE)}`;
  return `Disable autoscaling, or make it an elastic job with the annotation ${ELASTIC_ANNOTATION}${gate}.`;
}

export const kueueAutoscaling: RuleTable = {
  title: "Kueue and autoscaling",
  rules: [
    {
      id: "kueue/autoscaling",
      severity: "error",
      summary: "A queued resource enables autoscaling but is not an elastic job",
      explanation:
        'Kueue reserves quota for a fixed size, so its webhook rejects `enableInTreeAutoscaling: true` on the resources that it manages. The exception is an elastic job, which requires the annotation `kueue.x-k8s.io/elastic-job: "true"` on the resource and the feature gate `ElasticJobsViaWorkloadSlices`. The gate is enabled by default from 0.18. A RayCluster or RayService can be elastic from 0.14, and a RayJob from 0.14.7 and 0.15.2. Kueue 0.14.7, 0.14.8, 0.15.2, 0.15.3 and 0.16.0 reject an autoscaling RayJob that is not elastic even when it has no queue name.',
      references: ["kueue:pkg/controller/jobs/raycluster/common.go"],
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: team-a\nspec:\n  enableInTreeAutoscaling: true",
        good: 'metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: team-a\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  enableInTreeAutoscaling: true',
      },
      cluster({ spec }, context) {
        const { resource, kueue } = context;
        if (!spec.enableInTreeAutoscaling || !(isClusterValidated(context) || checksEveryJob(context))) return;
        if (canBeElastic(context) && isElastic(context)) return;
        const ref = at(spec, "enableInTreeAutoscaling");
        const reason = isValidated(context)
          ? "Autoscaling is enabled, but Kueue reserves quota for a fixed size."
          : "Autoscaling is enabled, and this Kueue release checks that even on a job without a queue name.";
        const isAnnotationEnough = !kueue.assumed && canBeElastic(context) && isKueueGateEnabled(GATE, kueue);
        reportQueued(context, {
          at: ref,
          message: `${reason} ${rejection(context)}. ${adviceFor(context, annotationOf(resource, ELASTIC_JOB) === "true")}`,
          fix: isAnnotationEnough
            ? unsafeFix("Make it an elastic job", set(annotationRef(ELASTIC_JOB), "true"))
            : unsafeFix("Disable autoscaling", set(ref, false)),
        });
      },
    },
    {
      id: "kueue/service-upgrade-not-elastic",
      severity: "warning",
      summary: "A queued RayService upgrades with a second cluster but is not an elastic job",
      explanation:
        "A zero-downtime upgrade, which is the default, runs two clusters at once. From Kueue 0.20, a queued RayService must be an elastic job to get the quota for that, or set `upgradeStrategy.type: None`. The gate `RayServiceValidateUpgradeStrategy` turns the check off. This is a warning because it was read from Kueue's changelog and not from its source. It is not reported where Kueue's version is assumed.",
      references: ["kueue@v0.20.0:CHANGELOG/CHANGELOG-0.20.md"],
      example: {
        settings: 'kueue:\n  version: "0.20"',
        in: "RayService",
        bad: QUEUED,
        good: `${QUEUED}  annotations:\n    ${ELASTIC_JOB}: "true"`,
      },
      service(service, context) {
        const { kueue } = context;
        if (kueue.assumed || !isKueueGateEnabled("RayServiceValidateUpgradeStrategy", kueue)) return;
        if (!isValidated(context) || service.upgradeStrategy?.type === "None" || isElastic(context)) return;
        // Autoscaling without the annotation is rejected for its own sake.
        if (service.rayClusterConfig?.enableInTreeAutoscaling) return;
        const isGateOn = isKueueGateEnabled(GATE, kueue);
        reportQueued(context, {
          at: service.upgradeStrategy ? at(service, "upgradeStrategy", "type") : (queueRef(context) ?? at(service)),
          message: `This RayService upgrades with a second cluster, but is not an elastic job. ${rejection(context)}. Add the annotation ${ELASTIC_ANNOTATION}${isGateOn ? "" : ` and enable the feature gate ${code(GATE)}`}, or set \`upgradeStrategy.type: None\`.`,
          fix: isGateOn ? unsafeFix("Make it an elastic job", set(annotationRef(ELASTIC_JOB), "true")) : undefined,
        });
      },
    },
    {
      id: "kueue/autoscaling-job-suspended",
      severity: "error",
      summary: "An autoscaling RayJob is created with `suspend: true`",
      explanation:
        "Kueue 0.14.7, 0.14.8, 0.15.2, 0.15.3 and 0.16.0 queue the RayCluster of an autoscaling RayJob instead of the job. They reject a new autoscaling RayJob that has `suspend: true`. Remove `suspend`, or upgrade Kueue.",
      references: ["kueue@v0.15.3:pkg/controller/jobs/rayjob/rayjob_webhook.go"],
      example: {
        settings: 'kueue:\n  version: "0.15.3"\n  featureGates: {ElasticJobsViaWorkloadSlices: true}',
        in: "RayJob",
        bad: 'metadata:\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  suspend: true\n  rayClusterSpec:\n    enableInTreeAutoscaling: true',
        good: 'metadata:\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  rayClusterSpec:\n    enableInTreeAutoscaling: true',
      },
      job(job, context) {
        if (!checksEveryJob(context) || !job.suspend || !job.rayClusterSpec?.enableInTreeAutoscaling) return;
        if (!isElastic(context)) return;
        reportQueued(context, {
          at: at(job, "suspend"),
          message: `This RayJob enables autoscaling and is suspended. ${kueueName(context.kueue)} rejects it on creation, because it queues the job's cluster instead of the job. Remove \`suspend\`, or upgrade to Kueue 0.15.4, or 0.16.1 or later.`,
          fix: unsafeFix("Remove `suspend`", remove(at(job, "suspend"))),
          also: [{ at: at(job.rayClusterSpec, "enableInTreeAutoscaling"), message: "Autoscaling is enabled here." }],
        });
      },
    },
    {
      id: "kueue/multikueue-autoscaling",
      severity: "error",
      summary: "An elastic RayCluster enables autoscaling under MultiKueue",
      explanation:
        "MultiKueue doesn't support Ray's autoscaler. From Kueue 0.18.5 and 0.19.1 the webhook rejects an elastic RayCluster that autoscales and has `managedBy: kueue.x-k8s.io/multikueue`.",
      references: ["kueue:pkg/controller/jobs/raycluster/raycluster_webhook.go"],
      example: {
        settings: 'kueue:\n  version: "0.19"',
        in: "RayCluster",
        bad: 'metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: team-a\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  managedBy: kueue.x-k8s.io/multikueue\n  enableInTreeAutoscaling: true',
        good: 'metadata:\n  labels:\n    kueue.x-k8s.io/queue-name: team-a\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  managedBy: kueue.x-k8s.io/multikueue',
      },
      cluster({ spec }, context) {
        const { resource, kueue } = context;
        if (resource.kind !== "RayCluster" || spec.managedBy !== MULTIKUEUE || !spec.enableInTreeAutoscaling) return;
        if (!hasChange(kueue.version, "0.18.5", "0.19.1") || !isValidated(context) || !isElastic(context)) return;
        reportQueued(context, {
          at: at(spec, "enableInTreeAutoscaling"),
          message: `A cluster that MultiKueue manages cannot autoscale, even as an elastic job. ${rejection(context)}. Disable autoscaling, or run the cluster without MultiKueue.`,
          also: [{ at: at(spec, "managedBy"), message: "MultiKueue manages the cluster." }],
        });
      },
    },
  ],
};
