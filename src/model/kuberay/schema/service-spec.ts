import { flag, int32, limited, object, text, type TypeOf } from "../../kubernetes/schema/model.js";
import { clusterSpec, managedBy, service } from "./cluster-spec.js";

const subdomain = limited(text, {
  minLength: 1,
  maxLength: 253,
  pattern: /^[a-z\d](?:[-a-z\d]*[a-z\d])?(?:\.[a-z\d](?:[-a-z\d]*[a-z\d])?)*$/,
});

const gatewayRef = object({
  name: [subdomain, { required: true }],
  namespace: limited(text, { maxLength: 63, pattern: /^[a-z\d](?:[-a-z\d]*[a-z\d])?$/ }),
  sectionName: subdomain,
  port: limited(int32, { minimum: 1, maximum: 65535 }),
});

const clusterUpgradeOptions = object(
  {
    gatewayClassName: [text, { required: { until: "1.8" } }],
    gatewayRef: [gatewayRef, { since: "1.8" }],
    intervalSeconds: [int32, { required: true }],
    stepSizePercent: [int32, { required: true }],
    maxSurgePercent: [int32, { default: 100 }],
  },
  [
    {
      since: "1.8",
      field: "gatewayClassName",
      isMet: (value) => "gatewayRef" in value || Boolean(value.gatewayClassName),
      requirement: "requires `gatewayClassName` or `gatewayRef`",
    },
    {
      since: "1.8",
      isMet: (value) => !("gatewayRef" in value && value.gatewayClassName),
      requirement: "must not have both `gatewayClassName` and `gatewayRef`",
    },
  ],
);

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
