// Which keys of a group's values the chart reads, and where they go.
import type { Value } from "../../data/value.js";
import type { Version } from "../../model/formats/version.js";

export type Role = "head" | "worker" | "additional";

/** A key that the chart copies into a group's pod template. */
export interface Slot {
  key: string;
  in: "container" | "pod" | "metadata";
  /** Where the field is not named as the key is. */
  field?: string;
  since?: string;
  /** Printed as bare text, not as YAML. */
  isPrinted?: true;
  /** Before this version the field is written even where the key is unset, and then it is null. */
  nullBefore?: string;
  /** What to write to avoid that null. */
  empty?: Value;
}

const SLOTS: readonly Slot[] = [
  { key: "command", in: "container" },
  { key: "args", in: "container" },
  { key: "envFrom", in: "container" },
  { key: "volumeMounts", in: "container" },
  { key: "ports", in: "container", nullBefore: "1.2.2", empty: [] },
  { key: "resources", in: "container", nullBefore: "1.4", empty: {} },
  { key: "lifecycle", in: "container" },
  { key: "securityContext", in: "container", nullBefore: "1.4", empty: {} },
  { key: "annotations", in: "metadata", nullBefore: "1.4", empty: {} },
  { key: "initContainers", in: "pod" },
  { key: "volumes", in: "pod" },
  { key: "dnsConfig", in: "pod", since: "1.3" },
  { key: "nodeSelector", in: "pod", nullBefore: "1.4", empty: {} },
  { key: "affinity", in: "pod", nullBefore: "1.4", empty: {} },
  { key: "tolerations", in: "pod", nullBefore: "1.4", empty: [] },
  { key: "priorityClassName", in: "pod", since: "1.2", isPrinted: true },
  { key: "priority", in: "pod", since: "1.2", isPrinted: true },
  { key: "topologySpreadConstraints", in: "pod", since: "1.3" },
  { key: "restartPolicy", in: "pod", since: "1.2", isPrinted: true },
  { key: "runtimeClassName", in: "pod", since: "1.6", isPrinted: true },
  { key: "serviceAccountName", in: "pod", isPrinted: true },
  { key: "podSecurityContext", in: "pod", field: "securityContext", since: "1.2" },
  { key: "resourceClaims", in: "pod", since: "1.6" },
];

/** The slots of every version, with what differs by role and by version worked in. */
export function slotsOf(role: Role, version: Version): Slot[] {
  return SLOTS.map((slot) => {
    if (slot.key === "ports" && role === "head") return { ...slot, nullBefore: undefined };
    if (slot.key === "topologySpreadConstraints" && role !== "additional") return { ...slot, since: "1.4" };
    if (slot.key.startsWith("priority") && version.before("1.4")) return { ...slot, isPrinted: undefined };
    return slot;
  });
}

const IMAGE_KEYS = ["repository", "tag", "pullPolicy"];
export const FAULT_TOLERANCE_KEYS = ["redisAddress", "externalStorageNamespace", "redisPassword", "redisUsername"];

/** A key that the chart reads. Without `keys`, it takes all that is under it. */
export interface ReadKey {
  since?: string;
  keys?: ReadonlyMap<string, ReadKey>;
  /** For a map whose keys are the user's. */
  each?: ReadKey;
}

function withKeys(plain: readonly string[], others: Record<string, ReadKey> = {}): ReadKey {
  return { keys: new Map([...plain.map((key): [string, ReadKey] => [key, {}]), ...Object.entries(others)]) };
}

export function readKeysOf(version: Version): ReadKey {
  const image = withKeys(IMAGE_KEYS);
  const group = (role: Role, own: string[]): ReadKey =>
    withKeys([...own, "rayStartParams", "initArgs", "labels", "containerEnv", "sidecarContainers"], {
      image,
      ...Object.fromEntries(slotsOf(role, version).map(({ key, since }) => [key, { since }])),
    });
  const scaling = ["disabled", "replicas", "minReplicas", "maxReplicas", "numOfHosts"];
  return withKeys(["nameOverride", "fullnameOverride", "annotations", "imagePullSecrets"], {
    image,
    common: withKeys(["containerEnv"]),
    service: withKeys(["type"]),
    gcsFaultTolerance: { ...withKeys(["enabled", ...FAULT_TOLERANCE_KEYS]), since: "1.5" },
    head: group("head", ["rayVersion", "enableInTreeAutoscaling", "autoscalerOptions", "headService"]),
    worker: group("worker", [...scaling, "groupName"]),
    additionalWorkerGroups: { each: group("additional", scaling) },
  });
}
