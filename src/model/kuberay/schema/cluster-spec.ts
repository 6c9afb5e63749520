import type * as k8s from "../../kubernetes/generated/kubernetes-types.js";
import {
  flag,
  int32,
  kubernetes,
  limited,
  list,
  object,
  oneOf,
  quantity,
  text,
  textMap,
  type TypeOf,
} from "../../kubernetes/schema/model.js";

export const podTemplate = kubernetes<k8s.PodTemplateSpec>("PodTemplateSpec");
export const service = kubernetes<k8s.Service>("Service");
export const managedBy = limited(oneOf("ray.io/kuberay-operator", "kueue.x-k8s.io/multikueue"), { immutable: true });

const env = list(kubernetes<k8s.EnvVar>("EnvVar"));
const resources = kubernetes<k8s.ResourceRequirements>("ResourceRequirements");
const securityContext = kubernetes<k8s.SecurityContext>("SecurityContext");
const redisCredential = object({ value: text, valueFrom: kubernetes<k8s.EnvVarSource>("EnvVarSource") });

const groupFields = {
  template: [podTemplate, { required: true }],
  rayStartParams: [textMap, { required: { until: "1.4" } }],
  labels: [textMap, { since: "1.5" }],
  resources: [textMap, { since: "1.5" }],
} as const;

const headGroupSpec = object({
  ...groupFields,
  enableIngress: flag,
  headService: service,
  serviceType: text,
  ingressOptions: [
    object({
      host: text,
      path: text,
      pathType: oneOf("Exact", "Prefix", "ImplementationSpecific"),
      tls: list(kubernetes<k8s.IngressTLS>("IngressTLS")),
    }),
    { since: "1.7" },
  ],
});

const scaleGates = limited(list(object({ type: [text, { required: true }] })), { uniqueBy: ["type"] });
const nodeRef = object({ fieldPath: [limited(text, { minLength: 1 }), { required: true }] });

const labelRef = object({
  name: limited(text, { maxLength: 317 }),
  valueFrom: [object({ nodeRef: [nodeRef, { required: true }] }), { required: true }],
});

const workerGroupSpec = object({
  ...groupFields,
  groupName: [text, { required: true }],
  replicas: [int32, { default: 0 }],
  minReplicas: [int32, { required: true, default: 0 }],
  maxReplicas: [int32, { required: true, default: 2147483647 }],
  numOfHosts: [int32, { v1Only: true, default: 1 }],
  scaleStrategy: object({ workersToDelete: list(text), scaleGate: [scaleGates, { since: "1.8" }] }),
  idleTimeoutSeconds: [int32, { since: "1.3" }],
  suspend: [flag, { since: "1.3" }],
  priority: [int32, { since: "1.7", default: 0 }],
  labelRefs: [list(labelRef), { since: "1.8" }],
});

const autoscalerOptions = object({
  env,
  envFrom: list(kubernetes<k8s.EnvFromSource>("EnvFromSource")),
  idleTimeoutSeconds: int32,
  image: text,
  imagePullPolicy: text,
  resources,
  securityContext,
  upscalingMode: oneOf("Default", "Aggressive", "Conservative"),
  volumeMounts: list(kubernetes<k8s.VolumeMount>("VolumeMount")),
  version: [oneOf("v1", "v2"), { since: "1.4" }],
  command: [list(text), { since: "1.7" }],
  args: [list(text), { since: "1.7" }],
});

const positive = limited(int32, { minimum: 1 });

const activePassiveHeadOptions = object({
  enabled: flag,
  leaseDurationSeconds: [positive, { default: 15 }],
  renewDeadlineSeconds: [positive, { default: 10 }],
  retryPeriodSeconds: [positive, { default: 2 }],
});

const gcsFaultToleranceOptions = object({
  externalStorageNamespace: text,
  redisAddress: [text, { required: { until: "1.7" } }],
  redisPassword: redisCredential,
  redisUsername: redisCredential,
  backend: [limited(oneOf("redis", "rocksdb"), { immutable: true }), { since: "1.7" }],
  storage: [
    object({
      accessModes: list(text),
      claimName: text,
      deletionPolicy: oneOf("DeleteWithCluster", "Retain"),
      size: quantity,
      storageClassName: text,
      subPath: text,
    }),
    { since: "1.7" },
  ],
  activePassiveHeadOptions: [activePassiveHeadOptions, { since: "1.8" }],
});

const networkRules = {
  egressRules: list(kubernetes<k8s.NetworkPolicyEgressRule>("NetworkPolicyEgressRule")),
  ingressRules: list(kubernetes<k8s.NetworkPolicyIngressRule>("NetworkPolicyIngressRule")),
};

const networkPolicy = object({
  mode: [oneOf("DenyAll", "DenyAllIngress", "DenyAllEgress"), { default: "DenyAll" }],
  head: object(networkRules),
  worker: object(networkRules),
  workerGroups: limited(list(object({ ...networkRules, groupName: [text, { required: true }] })), {
    uniqueBy: ["groupName"],
  }),
});

export const clusterSpec = object({
  headGroupSpec: [headGroupSpec, { required: true }],
  workerGroupSpecs: list(workerGroupSpec),
  autoscalerOptions,
  enableInTreeAutoscaling: flag,
  headServiceAnnotations: textMap,
  rayVersion: text,
  suspend: flag,
  gcsFaultToleranceOptions: [gcsFaultToleranceOptions, { since: "1.3" }],
  managedBy: [managedBy, { since: "1.3" }],
  authOptions: [
    object({
      mode: oneOf("disabled", "token"),
      enableK8sTokenAuth: [flag, { since: "1.6" }],
      secretName: [text, { since: "1.6" }],
    }),
    { since: "1.5.1" },
  ],
  upgradeStrategy: [object({ type: oneOf("Recreate", "None") }), { since: "1.6" }],
  historyServerOptions: [
    object({
      collectorOptions: object({
        env,
        image: text,
        imagePullPolicy: text,
        resources,
        securityContext: [securityContext, { since: "1.8" }],
      }),
    }),
    { since: "1.7" },
  ],
  networkPolicy: [networkPolicy, { since: "1.7" }],
  tlsOptions: [object({ enabled: flag }), { since: "1.7" }],
  idleSuspend: [flag, { since: "1.8" }],
  idleTerminationOptions: [
    object({ timeoutSeconds: int32, policy: [oneOf("Delete", "Suspend"), { default: "Suspend" }] }),
    { since: "1.8" },
  ],
});

export type ClusterSpec = TypeOf<typeof clusterSpec>;
export type HeadGroupSpec = TypeOf<typeof headGroupSpec>;
export type WorkerGroupSpec = TypeOf<typeof workerGroupSpec>;
