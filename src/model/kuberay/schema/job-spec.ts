import type { ObjectMeta } from "../../kubernetes/generated/kubernetes-types.js";
import {
  decimal,
  flag,
  int32,
  limited,
  list,
  type Model,
  object,
  oneOf,
  text,
  textMap,
  type TypeOf,
} from "../../kubernetes/schema/model.js";
import { clusterSpec, managedBy, podTemplate } from "./cluster-spec.js";
import { NESTED_TEMPLATE_SINCE, nestedTemplate } from "./template-form.js";

const deletionPolicy = oneOf("DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone");

const deletionCondition = object(
  {
    jobStatus: [oneOf("SUCCEEDED", "FAILED"), { required: { until: "1.6" } }],
    jobDeploymentStatus: [oneOf("Failed"), { since: "1.6" }],
    ttlSeconds: [limited(int32, { minimum: 0 }), { default: 0 }],
  },
  [
    {
      since: "1.6",
      isMet: (value) => !("jobStatus" in value && "jobDeploymentStatus" in value),
      requirement: "must not have both `jobStatus` and `jobDeploymentStatus`",
    },
    {
      since: "1.6",
      isMet: (value) => "jobStatus" in value || "jobDeploymentStatus" in value,
      requirement: "requires `jobStatus` or `jobDeploymentStatus`",
    },
  ],
);

const deletionRule = object({
  condition: [deletionCondition, { required: true }],
  policy: [deletionPolicy, { required: true }],
});

const deletionStrategy = object(
  {
    deletionRules: limited(list(deletionRule), { minItems: 1 }),
    onFailure: object({ policy: deletionPolicy }),
    onSuccess: object({ policy: deletionPolicy }),
  },
  [
    {
      isMet: (value) => !(("onSuccess" in value || "onFailure" in value) && "deletionRules" in value),
      requirement: "must have either `deletionRules` or the pair `onSuccess` and `onFailure`, not both",
    },
    {
      isMet: (value) => ("onSuccess" in value && "onFailure" in value) || "deletionRules" in value,
      requirement: "requires `deletionRules`, or both `onSuccess` and `onFailure`",
    },
  ],
);

export const jobSpec = object({
  entrypoint: [text, { required: { until: "1.2.2" } }],
  entrypointNumCpus: decimal,
  entrypointNumGpus: decimal,
  entrypointResources: text,
  jobId: text,
  metadata: textMap,
  runtimeEnvYAML: text,
  rayClusterSpec: clusterSpec,
  clusterSelector: textMap,
  submitterPodTemplate: podTemplate,
  shutdownAfterJobFinishes: flag,
  suspend: flag,
  ttlSecondsAfterFinished: [int32, { default: 0 }],
  activeDeadlineSeconds: [int32, { v1Only: true }],
  submissionMode: [text, { v1Only: true, default: "K8sJobMode" }],
  backoffLimit: [int32, { since: "1.2", default: 0 }],
  submitterConfig: [object({ backoffLimit: int32 }), { since: "1.2" }],
  managedBy: [managedBy, { since: "1.3" }],
  deletionPolicy: [deletionPolicy, { since: "1.3", until: "1.5" }],
  deletionStrategy: [deletionStrategy, { since: "1.5" }],
  preRunningDeadlineSeconds: [limited(int32, { minimum: 1 }), { since: "1.6" }],
});

const jobTemplate: Model<JobSpec | { metadata?: ObjectMeta; spec: JobSpec }> = {
  build(target) {
    const job = jobSpec.build(target);
    return target.kuberay.before(NESTED_TEMPLATE_SINCE) ? job : nestedTemplate(job, target.kuberay);
  },
};

export const cronJobSpec = object({
  jobTemplate: [jobTemplate, { required: true }],
  schedule: [text, { required: true }],
  suspend: flag,
  timeZone: [limited(text, { minLength: 1 }), { since: "1.7" }],
});

export type JobSpec = TypeOf<typeof jobSpec>;
export type CronJobSpec = TypeOf<typeof cronJobSpec>;
