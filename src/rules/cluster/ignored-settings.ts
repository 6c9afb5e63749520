// Annotations that enable a feature of the operator, in places where it doesn't read them.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import {
  annotationOf,
  annotationRef,
  dropsMetadata,
  FT_ENABLED,
  labelOf,
  labelRef,
  SERVE_SERVICE,
  workloadName,
} from "../../model/kuberay/metadata.js";
import { type Cluster, isClusterBuilt } from "../../model/kuberay/views.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { MULTIKUEUE } from "../../model/schedulers/kueue.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { headEnv } from "../shared/env-and-mounts.js";

interface FeatureAnnotation {
  key: string;
  /** Completes "…, so". */
  effect: string;
  reads: (value: string) => boolean;
  /** Whether the feature is enabled in another way, or another rule reports that it is disabled. */
  isCovered: (cluster: Cluster, context: Context) => boolean;
  /** What a RayCronJob that passes no annotations to its jobs can do instead. */
  forCronJob: string;
}

const MEANS_YES = /^(?:true|yes|on|1|enabled?)$/i;

const FEATURES: FeatureAnnotation[] = [
  {
    key: FT_ENABLED,
    effect: "fault tolerance stays disabled",
    reads: (value) => value.toLowerCase() === "true",
    isCovered: ({ spec }, { written }) =>
      Boolean(written(at(spec, "gcsFaultToleranceOptions")) ?? headEnv(spec, "RAY_REDIS_ADDRESS")),
    forCronJob: "Use `gcsFaultToleranceOptions` instead.",
  },
  {
    key: SERVE_SERVICE,
    effect: "no Service for Serve traffic is created",
    reads: (value) => value === "true",
    isCovered: (_cluster, { resource }) => resource.kind === "RayService",
    forCronJob: "Create a separate Service.",
  },
];

function misplaced(key: string, { head }: Cluster, { resource }: Context): { ref: Ref; place: string } | undefined {
  if (MEANS_YES.test(labelOf(resource, key) ?? "")) return { ref: labelRef(key), place: "as a label" };
  const template = head?.spec.template;
  return template && MEANS_YES.test(annotationOf(template, key) ?? "")
    ? { ref: at(template, "metadata", "annotations", key), place: "on a pod template" }
    : undefined;
}

function checkFeature({ key, effect, reads, forCronJob }: FeatureAnnotation, cluster: Cluster, context: Context): void {
  const { resource, report } = context;
  const [value, ref] = [annotationOf(resource, key), annotationRef(key)];
  const [isCronJob, owner] = [dropsMetadata(resource), workloadName(resource)];
  if (value === undefined) {
    const found = misplaced(key, cluster, context);
    if (!found) return;
    report({
      at: found.ref,
      message: `The operator doesn't read ${code(key)} ${found.place}, so ${effect}. ${isCronJob ? forCronJob : `Make it an annotation of the ${owner}.`}`,
      fix: isCronJob ? undefined : unsafeFix(`Annotate the ${owner}`, remove(found.ref), set(ref, "true")),
    });
  } else if (!MEANS_YES.test(value)) return;
  else if (isCronJob)
    report({ at: ref, message: `A RayCronJob passes no annotations to its jobs, so ${effect}. ${forCronJob}` });
  else if (!reads(value))
    report({
      at: ref,
      message: `The operator doesn't read ${code(value)} as true, so ${effect}. Use \`"true"\`.`,
      fix: unsafeFix('Use `"true"`', set(ref, "true")),
    });
}

export const clusterIgnoredSettings: RuleTable = {
  title: "Settings that the operator doesn't read",
  rules: [
    {
      id: "cluster/switch-not-read",
      severity: "warning",
      summary: "An annotation for the operator is misplaced, or has a value that it doesn't read",
      explanation:
        'The operator reads `ray.io/ft-enabled` and `ray.io/enable-serve-service` only as annotations of the resource itself, with the value `"true"`. A RayCronJob passes only those of `jobTemplate.metadata` to its jobs, from KubeRay 1.8.',
      references: [
        "kuberay:ray-operator/controllers/ray/raycluster_controller.go",
        "kuberay:ray-operator/controllers/ray/utils/util.go",
      ],
      example: {
        in: "RayCluster",
        bad: 'metadata:\n  labels:\n    ray.io/enable-serve-service: "true"',
        good: 'metadata:\n  annotations:\n    ray.io/enable-serve-service: "true"',
      },
      cluster(cluster, context) {
        if (!isClusterBuilt(context)) return;
        each(FEATURES, (item) => {
          if (!item.isCovered(cluster, context)) checkFeature(item, cluster, context);
        });
      },
    },
    {
      id: "cluster/nested-managed-by",
      severity: "warning",
      summary: "The cluster of a job or service is managed by MultiKueue",
      explanation:
        "`managedBy` belongs on the resource that is queued. Inside a cluster spec, it makes the operator skip the RayCluster that it has just created, so the job or service waits forever.",
      references: ["kuberay:ray-operator/controllers/ray/raycluster_controller.go"],
      example: {
        in: "job",
        bad: "rayClusterSpec:\n  managedBy: kueue.x-k8s.io/multikueue",
        good: "rayClusterSpec:\n  managedBy: ray.io/kuberay-operator",
      },
      cluster({ spec }, context) {
        const { resource, job, report } = context;
        if (resource.kind === "RayCluster" || spec.managedBy !== MULTIKUEUE || !isClusterBuilt(context)) return;
        const ref = at(spec, "managedBy");
        const isDuplicate = has(job ?? resource.spec, "managedBy");
        report({
          at: ref,
          message: `With this \`managedBy\`, the operator skips the ${resource.kind}'s cluster, so no pod starts. ${isDuplicate ? "Remove it." : `Move it to the ${job ? "job" : "service"} itself.`}`,
          fix: isDuplicate ? unsafeFix("Remove it", remove(ref)) : undefined,
        });
      },
    },
  ],
};
