import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { annotationOf, annotationRef } from "../../model/kuberay/metadata.js";
import { isClusterValidated, isElastic, isValidated } from "../../model/schedulers/kueue-management.js";
import { ELASTIC_JOB, hasChange, isKueueGateOn, MULTIKUEUE } from "../../model/schedulers/kueue.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { kueueName, rejection, reportQueued } from "./reporting.js";

const GATE = "ElasticJobsViaWorkloadSlices";
const ELASTIC_ANNOTATION = `\`${ELASTIC_JOB}: "true"\``;

/** Whether this release lets the kind autoscale as an elastic job. A RayCronJob cannot annotate its jobs. */
function canBeElastic({ resource: { kind }, kueue: { version } }: Context): boolean {
  if (kind === "RayCronJob") return false;
  return kind === "RayJob" ? hasChange(version, "0.14.7", "0.15.2") : version.atLeast("0.14");
}

/** A few releases check the autoscaling of every RayJob, before they ask whether it has a queue. */
function checksEveryJob({ job, kueue: { version, assumed } }: Context): boolean {
  return (
    job !== undefined && !assumed && hasChange(version, "0.14.7", "0.15.2") && !hasChange(version, "0.15.4", "0.16.1")
  );
}

function adviceFor(context: Context, isAnnotated: boolean): string {
  const { resource, kueue } = context;
  if (!canBeElastic(context)) {
    const first = resource.kind === "RayJob" ? "0.14.7 and 0.15.2" : "0.14";
    return `Turn autoscaling off${resource.kind === "RayCronJob" ? "" : `; elastic jobs, which may autoscale, come with Kueue ${first}`}.`;
  }
  if (isAnnotated)
    return `It is annotated as an elastic job, but the feature gate ${code(GATE)} is off. Turn autoscaling off, or turn the gate on and state that under \`kueue.featureGates\`.`;
  const gate = kueue.assumed
    ? `, which before Kueue 0.18 also needs the feature gate ${code(GATE)}`
    : isKueueGateOn(GATE, kueue)
      ? ""
      : ` and the feature gate ${code(GATE)}`;
  return `Turn autoscaling off, or make it an elastic job with the annotation ${ELASTIC_ANNOTATION}${gate}.`;
}

export const kueueAutoscaling: RuleTable = {
  title: "Kueue and autoscaling",
  rules: [
    {
      id: "kueue/autoscaling",
      severity: "error",
      summary: "A queued resource autoscales without being an elastic job",
      explanation:
        'Kueue reserves quota for a fixed size, so its webhook refuses `enableInTreeAutoscaling: true` on what it manages. The exception is an elastic job: the annotation `kueue.x-k8s.io/elastic-job: "true"` on the resource, with the feature gate `ElasticJobsViaWorkloadSlices`, which is on by default from 0.18. A RayCluster or RayService can be elastic from 0.14, and a RayJob from 0.14.7 and 0.15.2. Kueue 0.14.7, 0.14.8, 0.15.2, 0.15.3 and 0.16.0 refuse an autoscaling RayJob that is not elastic even when it names no queue.',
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
          ? "it autoscales, and quota is reserved for a fixed size"
          : "it autoscales, which this release checks even on a job that names no queue";
        const isAnnotationEnough = !kueue.assumed && canBeElastic(context) && isKueueGateOn(GATE, kueue);
        reportQueued(context, {
          at: ref,
          message: `${rejection(context)}: ${reason}. ${adviceFor(context, annotationOf(resource, ELASTIC_JOB) === "true")}`,
          fix: isAnnotationEnough
            ? unsafeFix("Make it an elastic job", set(annotationRef(ELASTIC_JOB), "true"))
            : unsafeFix("Turn autoscaling off", set(ref, false)),
        });
      },
    },
    {
      id: "kueue/autoscaling-job-suspended",
      severity: "error",
      summary: "An autoscaling RayJob is created suspended",
      explanation:
        "Kueue 0.14.7, 0.14.8, 0.15.2, 0.15.3 and 0.16.0 queue the RayCluster of an autoscaling RayJob in place of the job, and refuse to create such a job with `suspend: true`. Remove `suspend`, or upgrade Kueue.",
      references: ["kueue@v0.15.3:pkg/controller/jobs/rayjob/rayjob_webhook.go"],
      example: {
        settings: 'kueue:\n  version: "0.15.3"\n  featureGates: {ElasticJobsViaWorkloadSlices: true}',
        in: "RayJob",
        bad: 'metadata:\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  suspend: true\n  rayClusterSpec:\n    enableInTreeAutoscaling: true',
        good: 'metadata:\n  annotations:\n    kueue.x-k8s.io/elastic-job: "true"\nspec:\n  rayClusterSpec:\n    enableInTreeAutoscaling: true',
      },
      job(job, context) {
        const { kueue } = context;
        if (!checksEveryJob(context) || !job.suspend || !job.rayClusterSpec?.enableInTreeAutoscaling) return;
        if (!isElastic(context)) return;
        reportQueued(context, {
          at: at(job, "suspend"),
          message: `${kueueName(kueue)} refuses to create an autoscaling RayJob that is suspended, because it queues the job's cluster instead. Remove \`suspend\`, or upgrade to Kueue 0.15.4, or 0.16.1 or later.`,
          fix: unsafeFix("Remove `suspend`", remove(at(job, "suspend"))),
          also: [{ at: at(job.rayClusterSpec, "enableInTreeAutoscaling"), message: "The job autoscales." }],
        });
      },
    },
    {
      id: "kueue/multikueue-autoscaling",
      severity: "error",
      summary: "An elastic RayCluster autoscales under MultiKueue",
      explanation:
        "MultiKueue cannot follow Ray's autoscaler. From Kueue 0.18.5 and 0.19.1 the webhook refuses an elastic RayCluster that autoscales and has `managedBy: kueue.x-k8s.io/multikueue`.",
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
          message: `${rejection(context)}: under MultiKueue a cluster cannot autoscale, even as an elastic job. Turn autoscaling off, or run the cluster without MultiKueue.`,
          also: [{ at: at(spec, "managedBy"), message: "MultiKueue manages the cluster." }],
        });
      },
    },
  ],
};
