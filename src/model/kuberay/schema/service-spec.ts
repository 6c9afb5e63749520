import { flag, int32, limited, object, text, type TypeOf } from "../../kubernetes/schema/model.js";
import { clusterSpec, managedBy, service } from "./cluster-spec.js";

const clusterUpgradeOptions = object({
  gatewayClassName: [text, { required: true }],
  intervalSeconds: [int32, { required: true }],
  stepSizePercent: [int32, { required: true }],
  maxSurgePercent: [int32, { default: 100 }],
});

export const serviceSpec = object({
  rayClusterConfig: [clusterSpec, { required: { since: "1.4" } }],
  serveConfigV2: text,
  serveService: service,
  deploymentUnhealthySecondThreshold: int32,
  serviceUnhealthySecondThreshold: int32,
  excludeHeadPodFromServeSvc: [flag, { since: "1.3" }],
  upgradeStrategy: [
    object({ type: text, clusterUpgradeOptions: [clusterUpgradeOptions, { since: "1.5" }] }),
    { since: "1.3" },
  ],
  rayClusterDeletionDelaySeconds: [limited(int32, { minimum: 0 }), { since: "1.5" }],
  managedBy: [managedBy, { since: "1.6" }],
  suspend: [flag, { since: "1.7" }],
});

export type RayServiceSpec = TypeOf<typeof serviceSpec>;
