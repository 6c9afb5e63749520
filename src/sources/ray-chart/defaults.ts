import { Unknown, type Value, type ValueMap } from "../../data/value.js";
import type { Version } from "../../model/formats/version.js";
import { assign } from "../values/assignments.js";
import { NEWEST } from "./versions.js";

const LOG_VOLUME = { name: "log-volume", emptyDir: {} };

/** The image's tag from each chart version on, newest first. */
const RAY_VERSIONS = [
  ["1.6", "2.52.0"],
  ["1.4", "2.46.0"],
  ["1.3", "2.41.0"],
  ["1.2.2", "2.9.0"],
  ["1.2", "2.34.0"],
] as const;

export function resourcesOf(cpu: Value, memory: string): ValueMap {
  return { limits: { cpu, memory }, requests: { cpu, memory } };
}

/** The chart's own values, without the empty ones that render the same as a missing key. */
export function defaultsOf(version: Version): ValueMap {
  const isRoomier = version.atLeast("1.6");
  const group = (cpu: Value, memory: string): ValueMap => ({
    rayStartParams: {},
    labels: {},
    annotations: {},
    containerEnv: [],
    resources: resourcesOf(cpu, memory),
    securityContext: {},
    nodeSelector: {},
    tolerations: [],
    affinity: {},
    volumes: [{ ...LOG_VOLUME }],
    volumeMounts: [{ mountPath: "/tmp/ray", name: LOG_VOLUME.name }],
  });
  const workers = (cpu: Value, replicas: number): ValueMap => ({
    ...group(cpu, isRoomier ? "1Gi" : "1G"),
    replicas,
    minReplicas: replicas,
    maxReplicas: isRoomier ? 5 : 3,
  });
  const tag = RAY_VERSIONS.find(([since]) => version.atLeast(since))?.[1] ?? "2.9.0";
  return {
    image: { repository: "rayproject/ray", tag, pullPolicy: "IfNotPresent" },
    nameOverride: "kuberay",
    imagePullSecrets: [],
    common: { containerEnv: version.before("1.2") ? {} : [] },
    service: { type: "ClusterIP" },
    ...(version.atLeast("1.5") && { gcsFaultTolerance: { enabled: false } }),
    head: {
      ...group("1", isRoomier ? "5Gi" : "2G"),
      ...(version.before("1.3") && { rayStartParams: { "dashboard-host": "0.0.0.0" } }),
    },
    worker: { ...workers("1", 1), groupName: "workergroup" },
    additionalWorkerGroups: { smallGroup: { ...workers(1, 0), disabled: true } },
  };
}

/** Where nothing states the version: the newest defaults, without those that an earlier chart is more lenient in. */
export function lenientDefaults(): ValueMap {
  const defaults = defaultsOf(NEWEST);
  assign(defaults, ["image", "tag"], new Unknown());
  for (const group of [["head"], ["worker"], ["additionalWorkerGroups", "smallGroup"]])
    assign(defaults, [...group, "resources", "requests", "memory"], new Unknown());
  return defaults;
}
