import type { KubernetesTypes } from "./kubernetes.js";
import type { Schema } from "./schema.js";

// How each KubeRay release's CRDs differ from the generated Kubernetes types. Keys are `Type.field`.

/** The first KubeRay release that has a field. */
export const FIELD_SINCE: Record<string, string[]> = {
  "1.2": [
    "LifecycleHandler.sleep",
    "LoadBalancerIngress.ipMode",
    "PersistentVolumeClaimSpec.volumeAttributesClassName",
    "PodAffinityTerm.matchLabelKeys",
    "PodAffinityTerm.mismatchLabelKeys",
    "PodSecurityContext.appArmorProfile",
    "SecurityContext.appArmorProfile",
    "ServiceSpec.trafficDistribution",
    "VolumeMount.recursiveReadOnly",
    "VolumeProjection.clusterTrustBundle",
  ],
  "1.3.1": [
    "PodResourceClaim.resourceClaimName",
    "PodResourceClaim.resourceClaimTemplateName",
    "PodSecurityContext.seLinuxChangePolicy",
    "PodSecurityContext.supplementalGroupsPolicy",
    "PodSpec.resources",
    "ResourceClaim.request",
    "Volume.image",
  ],
  "1.4": ["Lifecycle.stopSignal"],
  "1.5": [
    "Container.restartPolicyRules",
    "EphemeralContainer.restartPolicyRules",
    "EnvVarSource.fileKeyRef",
    "PodSpec.hostnameOverride",
    "VolumeProjection.podCertificate",
  ],
  "1.6": ["PodCertificateProjection.userAnnotations", "PodSpec.workloadRef"],
  "1.7": ["PodSpec.schedulingGroup"],
};

/** The first KubeRay release that no longer has a field. */
export const FIELD_REMOVED_IN: Record<string, string[]> = {
  "1.2": ["VolumeResourceRequirements.claims"],
  "1.3.1": ["PodResourceClaim.source"],
  "1.7": ["PodSpec.workloadRef"],
};

export const REQUIRED_SINCE: Record<string, string[]> = {
  "1.2": ["HostAlias.ip"],
  "1.3.1": ["PortStatus.error"],
};

/** Lists in which earlier releases allow repeats. */
export const UNIQUE_SINCE: Record<string, string[]> = {
  "1.2": [
    "Container.env",
    "Container.volumeDevices",
    "Container.volumeMounts",
    "EphemeralContainer.env",
    "EphemeralContainer.volumeDevices",
    "EphemeralContainer.volumeMounts",
    "PodSpec.containers",
    "PodSpec.ephemeralContainers",
    "PodSpec.hostAliases",
    "PodSpec.imagePullSecrets",
    "PodSpec.initContainers",
    "PodSpec.volumes",
  ],
};

/** Fields from Kubernetes releases older or newer than the generated types. */
export const EXTRA_FIELDS: KubernetesTypes = {
  ClaimSource: { resourceClaimName: "string", resourceClaimTemplateName: "string" },
  PodCertificateProjection: { userAnnotations: "string{}" },
  PodResourceClaim: { source: "ClaimSource" },
  PodSchedulingGroup: { podGroupName: "string" },
  PodSpec: { schedulingGroup: "PodSchedulingGroup", workloadRef: "WorkloadReference" },
  VolumeResourceRequirements: { claims: { type: "ResourceClaim[]", uniqueBy: ["name"] } },
  WorkloadReference: {
    name: { type: "string", required: true },
    podGroup: { type: "string", required: true },
    podGroupReplicaKey: "string",
  },
  /** A CRD keeps only these of the metadata of an object inside it. */
  EmbeddedMeta: {
    annotations: "string{}",
    finalizers: "string[]",
    labels: "string{}",
    name: "string",
    namespace: "string",
  },
};

const NAMED_REFERENCES = [
  "ConfigMapEnvSource",
  "ConfigMapKeySelector",
  "ConfigMapProjection",
  "ConfigMapVolumeSource",
  "LocalObjectReference",
  "SecretEnvSource",
  "SecretKeySelector",
  "SecretProjection",
];
const CONDITION_TYPE =
  /^(?:[a-z\d](?:[-a-z\d]*[a-z\d])?(?:\.[a-z\d](?:[-a-z\d]*[a-z\d])?)*\/)?(?:[A-Za-z\d][-\w.]*)?[A-Za-z\d]$/;

/** Defaults and limits that differ, from `since` up to but not including `until`. */
export const ADJUSTMENTS: { fields: string[]; since?: string; until?: string; to: Partial<Schema> }[] = [
  { fields: ["AzureDiskVolumeSource.cachingMode", "AzureDiskVolumeSource.kind"], to: { default: undefined } },
  {
    fields: [
      "AzureDiskVolumeSource.fsType",
      "ISCSIVolumeSource.iscsiInterface",
      "RBDVolumeSource.keyring",
      "RBDVolumeSource.pool",
      "RBDVolumeSource.user",
      "ScaleIOVolumeSource.fsType",
      "ScaleIOVolumeSource.storageMode",
    ],
    until: "1.3.1",
    to: { default: undefined },
  },
  { fields: ["AzureDiskVolumeSource.readOnly", "FileKeySelector.optional"], since: "1.3.1", to: { default: false } },
  { fields: ["GRPCAction.service"], since: "1.3.1", to: { default: "" } },
  { fields: NAMED_REFERENCES.map((type) => `${type}.name`), since: "1.2", to: { default: "" } },
  { fields: ["PortStatus.protocol"], until: "1.3.1", to: { default: "TCP" } },
  { fields: ["Condition.type", "PortStatus.error"], to: { maxLength: 316, pattern: CONDITION_TYPE } },
  { fields: ["Condition.message"], to: { maxLength: 32768 } },
  { fields: ["Condition.observedGeneration"], to: { minimum: 0 } },
  { fields: ["Condition.reason"], to: { minLength: 1, maxLength: 1024, pattern: /^[A-Za-z](?:[\w,:]*\w)?$/ } },
  { fields: ["Condition.status"], to: { enum: ["True", "False", "Unknown"] } },
];
