import { autoscalerInput } from "./autoscaler/input.js";
import { autoscalerSetup } from "./autoscaler/setup.js";
import { capacityAccelerators } from "./capacity/accelerators.js";
import { capacityPlacement } from "./capacity/placement.js";
import { capacityRequests } from "./capacity/requests.js";
import { chartValues } from "./chart/values.js";
import { clusterAutoscaling } from "./cluster/autoscaling.js";
import { clusterBuiltObjects } from "./cluster/built-objects.js";
import { clusterEmbeddedStorage } from "./cluster/embedded-storage.js";
import { clusterFaultTolerance } from "./cluster/fault-tolerance.js";
import { clusterFeatures } from "./cluster/features.js";
import { clusterGroups } from "./cluster/groups.js";
import { clusterHeadPorts } from "./cluster/head-ports.js";
import { clusterHistoryServer } from "./cluster/history-server.js";
import { clusterIgnoredSettings } from "./cluster/ignored-settings.js";
import { clusterNetwork } from "./cluster/network.js";
import { clusterOverridden } from "./cluster/overridden.js";
import { clusterReplicas } from "./cluster/replicas.js";
import { clusterUnconfirmed } from "./cluster/unconfirmed.js";
import { codePython } from "./code/python.js";
import { cronJobs } from "./cron/cron-jobs.js";
import { cronJobTemplate } from "./cron/job-template.js";
import { deployers } from "./deploy/deployers.js";
import { editClusterObjects } from "./edit/cluster-objects.js";
import { editClusterPods } from "./edit/cluster-pods.js";
import { editImmutableFields } from "./edit/immutable-fields.js";
import { editJob } from "./edit/job.js";
import { editService } from "./edit/service.js";
import { envPackages } from "./env/packages.js";
import { envSources } from "./env/sources.js";
import { envStructure } from "./env/structure.js";
import { helmOwnCharts } from "./helm/own-charts.js";
import { installOperator } from "./install/operator.js";
import { jobDeletion } from "./job/deletion.js";
import { jobLifecycle } from "./job/lifecycle.js";
import { jobSelector } from "./job/selector.js";
import { jobSubmission } from "./job/submission.js";
import { kueueAutoscaling } from "./kueue/autoscaling.js";
import { kueueClusterEdits } from "./kueue/cluster-edits.js";
import { kueueJobs } from "./kueue/jobs.js";
import { kueueLabelEdits } from "./kueue/label-edits.js";
import { kueueLabels } from "./kueue/labels.js";
import { kueuePodSets } from "./kueue/pod-sets.js";
import { kueueTopology } from "./kueue/topology.js";
import { kueueUnreadKeys } from "./kueue/unread-keys.js";
import { kustomizeOverlays } from "./kustomize/overlays.js";
import { labelsOperatorLabels } from "./labels/operator-labels.js";
import { namesResourceNames } from "./names/resource-names.js";
import { namespaceLimits } from "./namespace/limits.js";
import { namespaceNetwork } from "./namespace/network.js";
import { namespacePodSecurity } from "./namespace/pod-security.js";
import { nodePlacement } from "./node/placement.js";
import { podContainers } from "./pod/containers.js";
import { podCredentials } from "./pod/credentials.js";
import { podDevices } from "./pod/devices.js";
import { podEnv } from "./pod/env.js";
import { podMetadata } from "./pod/metadata.js";
import { podMounts } from "./pod/mounts.js";
import { podPlacement } from "./pod/placement.js";
import { podPorts } from "./pod/ports.js";
import { podProbes } from "./pod/probes.js";
import { podResources } from "./pod/resources.js";
import { podRuntimeFailures } from "./pod/runtime-failures.js";
import { podSecurity } from "./pod/security.js";
import { podSettings } from "./pod/settings.js";
import { podSharedResources } from "./pod/shared-resources.js";
import { podSubmitter } from "./pod/submitter.js";
import { podVolumes } from "./pod/volumes.js";
import { queueAdmission } from "./queue/admission.js";
import { queueQuota } from "./queue/quota.js";
import { rayAddresses } from "./ray/addresses.js";
import { rayCommands } from "./ray/commands.js";
import { rayFileSystem } from "./ray/file-system.js";
import { rayImages } from "./ray/images.js";
import { rayPorts } from "./ray/ports.js";
import { rayProbes } from "./ray/probes.js";
import { rayResources } from "./ray/resources.js";
import { raySizes } from "./ray/sizes.js";
import { rayStartParams } from "./ray/start-params.js";
import { rayStartQuoting } from "./ray/start-quoting.js";
import { rayVariables } from "./ray/variables.js";
import { rayVersions } from "./ray/versions.js";
import { referenceObjects } from "./reference/objects.js";
import { referenceRoutes } from "./reference/routes.js";
import type { RuleTable } from "./rule.js";
import { schedulerGangLabel } from "./scheduler/gang-label.js";
import { schedulerQueues } from "./scheduler/queues.js";
import { schedulerUnsupported } from "./scheduler/unsupported.js";
import { schemaFieldValues } from "./schema/field-values.js";
import { schemaMetadata } from "./schema/metadata.js";
import { schemaNulls } from "./schema/nulls.js";
import { schemaStructure } from "./schema/structure.js";
import { serveApplications } from "./serve/applications.js";
import { serveConfigStructure } from "./serve/config-structure.js";
import { serveLlm } from "./serve/llm.js";
import { servePorts } from "./serve/ports.js";
import { serveProxies } from "./serve/proxies.js";
import { serveReplicaResources } from "./serve/replica-resources.js";
import { serveScaling } from "./serve/scaling.js";
import { serviceFields } from "./service/fields.js";
import { serviceUpgrades } from "./service/upgrades.js";
import { settingsFile } from "./settings/settings-file.js";
import { sourceReadingFiles } from "./source/reading-files.js";
import { submitEntrypoint } from "./submit/entrypoint.js";
import { submitterPod } from "./submit/submitter-pod.js";
import { submitterSetup } from "./submit/submitter-setup.js";
import { svcExposure } from "./svc/exposure.js";
import { svcPorts } from "./svc/ports.js";
import { svcServices } from "./svc/services.js";
import { yunikornConflicts } from "./yunikorn/conflicts.js";
import { yunikornGangs } from "./yunikorn/gangs.js";
import { yunikornKeys } from "./yunikorn/keys.js";

/** By path under `src/rules/` and `docs/rules/`, in order of precedence: of two errors on one field, the earlier is reported. */
export const RULE_TABLES: Record<string, RuleTable> = {
  "source/reading-files": sourceReadingFiles,
  "settings/settings-file": settingsFile,
  "schema/structure": schemaStructure,
  "schema/field-values": schemaFieldValues,
  "schema/nulls": schemaNulls,
  "schema/metadata": schemaMetadata,
  "names/resource-names": namesResourceNames,
  "labels/operator-labels": labelsOperatorLabels,
  "cluster/groups": clusterGroups,
  "cluster/replicas": clusterReplicas,
  "cluster/autoscaling": clusterAutoscaling,
  "cluster/features": clusterFeatures,
  "cluster/unconfirmed": clusterUnconfirmed,
  "cluster/fault-tolerance": clusterFaultTolerance,
  "cluster/embedded-storage": clusterEmbeddedStorage,
  "cluster/network": clusterNetwork,
  "cluster/history-server": clusterHistoryServer,
  "cluster/head-ports": clusterHeadPorts,
  "cluster/built-objects": clusterBuiltObjects,
  "cluster/overridden": clusterOverridden,
  "cluster/ignored-settings": clusterIgnoredSettings,
  "job/selector": jobSelector,
  "job/lifecycle": jobLifecycle,
  "job/submission": jobSubmission,
  "job/deletion": jobDeletion,
  "cron/cron-jobs": cronJobs,
  "cron/job-template": cronJobTemplate,
  "service/fields": serviceFields,
  "service/upgrades": serviceUpgrades,
  "pod/containers": podContainers,
  "pod/resources": podResources,
  "pod/shared-resources": podSharedResources,
  "pod/volumes": podVolumes,
  "pod/mounts": podMounts,
  "pod/ports": podPorts,
  "pod/env": podEnv,
  "pod/probes": podProbes,
  "pod/security": podSecurity,
  "pod/placement": podPlacement,
  "pod/settings": podSettings,
  "pod/metadata": podMetadata,
  "pod/submitter": podSubmitter,
  "svc/services": svcServices,
  "svc/ports": svcPorts,
  "pod/runtime-failures": podRuntimeFailures,
  "pod/devices": podDevices,
  "pod/credentials": podCredentials,
  "svc/exposure": svcExposure,
  "kueue/labels": kueueLabels,
  "kueue/unread-keys": kueueUnreadKeys,
  "kueue/autoscaling": kueueAutoscaling,
  "kueue/pod-sets": kueuePodSets,
  "kueue/jobs": kueueJobs,
  "kueue/topology": kueueTopology,
  "kueue/label-edits": kueueLabelEdits,
  "kueue/cluster-edits": kueueClusterEdits,
  "yunikorn/conflicts": yunikornConflicts,
  "yunikorn/keys": yunikornKeys,
  "yunikorn/gangs": yunikornGangs,
  "scheduler/unsupported": schedulerUnsupported,
  "scheduler/gang-label": schedulerGangLabel,
  "scheduler/queues": schedulerQueues,
  "ray/commands": rayCommands,
  "ray/start-params": rayStartParams,
  "ray/start-quoting": rayStartQuoting,
  "ray/file-system": rayFileSystem,
  "ray/variables": rayVariables,
  "ray/addresses": rayAddresses,
  "ray/ports": rayPorts,
  "ray/probes": rayProbes,
  "ray/sizes": raySizes,
  "ray/resources": rayResources,
  "ray/versions": rayVersions,
  "ray/images": rayImages,
  "autoscaler/input": autoscalerInput,
  "autoscaler/setup": autoscalerSetup,
  "submit/entrypoint": submitEntrypoint,
  "submit/submitter-pod": submitterPod,
  "submit/submitter-setup": submitterSetup,
  "serve/config-structure": serveConfigStructure,
  "serve/applications": serveApplications,
  "serve/llm": serveLlm,
  "serve/scaling": serveScaling,
  "capacity/requests": capacityRequests,
  "serve/replica-resources": serveReplicaResources,
  "serve/proxies": serveProxies,
  "serve/ports": servePorts,
  "env/structure": envStructure,
  "env/sources": envSources,
  "env/packages": envPackages,
  "capacity/placement": capacityPlacement,
  "capacity/accelerators": capacityAccelerators,
  "namespace/pod-security": namespacePodSecurity,
  "namespace/limits": namespaceLimits,
  "namespace/network": namespaceNetwork,
  "queue/admission": queueAdmission,
  "queue/quota": queueQuota,
  "node/placement": nodePlacement,
  "reference/objects": referenceObjects,
  "reference/routes": referenceRoutes,
  "install/operator": installOperator,
  "code/python": codePython,
  "edit/immutable-fields": editImmutableFields,
  "edit/cluster-pods": editClusterPods,
  "edit/cluster-objects": editClusterObjects,
  "edit/job": editJob,
  "edit/service": editService,
  "chart/values": chartValues,
  "deploy/deployers": deployers,
  "helm/own-charts": helmOwnCharts,
  "kustomize/overlays": kustomizeOverlays,
};
