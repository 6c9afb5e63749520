// The labels and annotations that set a pod's application and queue, and which of them YuniKorn uses.
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type { Version } from "../formats/version.js";
import { inheritedLabels, metadataKeysOf, type TextMap } from "../kuberay/metadata.js";
import type { Group, Pod, ResourceView } from "../kuberay/views.js";
import { has } from "../kubernetes/unknown.js";
import { integrationOf, YUNIKORN_PREFIX } from "./batch-scheduler.js";

export const TASK_GROUPS = `${YUNIKORN_PREFIX}task-groups`;

type Slot = "label" | "annotation" | "legacy" | "spark";

export interface Attribute {
  noun: "application id" | "queue";
  /** The key of both the label and the annotation. */
  key: string;
  legacyLabel: string;
  /** The label that KubeRay 1.2.0 and 1.2.1 read from the resource. */
  earlyLabel: string;
  /** What YuniKorn 1.4 and 1.5 read, the strongest first. */
  earlyOrder: Slot[];
}

export const APPLICATION_ID: Attribute = {
  noun: "application id",
  key: `${YUNIKORN_PREFIX}app-id`,
  legacyLabel: "applicationId",
  earlyLabel: `${YUNIKORN_PREFIX}application-id`,
  earlyOrder: ["annotation", "legacy", "spark"],
};

export const QUEUE: Attribute = {
  noun: "queue",
  key: `${YUNIKORN_PREFIX}queue`,
  legacyLabel: "queue",
  earlyLabel: `${YUNIKORN_PREFIX}queue-name`,
  earlyOrder: ["legacy", "annotation"],
};

export const ATTRIBUTES = [APPLICATION_ID, QUEUE];

const SPARK_LABEL = "spark-app-selector";
const SHORT_LABELS = [APPLICATION_ID.legacyLabel, QUEUE.legacyLabel, SPARK_LABEL];

export function hasYuniKornKeys(view: ResourceView): boolean {
  return metadataKeysOf(view).some((key) => key.startsWith("yunikorn.") || SHORT_LABELS.includes(key));
}

const ORDER: Slot[] = ["label", "annotation", "legacy", "spark"];

export interface Statement {
  slot: Slot;
  value: string;
  ref: Ref;
  /** "the label `queue`" */
  source: string;
  /** It is the resource's own label, which KubeRay copies onto every pod. */
  isCopied: boolean;
}

/** Everything that ends up in the metadata of a pod which YuniKorn schedules. */
export interface ScheduledPod {
  /** The strongest first. */
  labels: (TextMap | undefined)[];
  annotations?: TextMap;
  /** The resource's labels, where KubeRay copies from them. */
  copied?: { labels: TextMap; isEarly: boolean };
}

/** Undefined where nothing shows that YuniKorn schedules the pod. */
export function scheduledPod(pod: Omit<Pod, "derived">, view: ResourceView): ScheduledPod | undefined {
  const { kuberay, yunikorn } = view;
  const integration = integrationOf(view);
  const own = {
    labels: [pod.group?.spec.labels, pod.template.metadata?.labels],
    annotations: pod.template.metadata?.annotations,
  };
  if (integration === "yunikorn" && (pod.role !== "submitter" || kuberay.version.atLeast("1.5"))) {
    const labels = inheritedLabels(view);
    return { ...own, copied: labels && { labels, isEarly: kuberay.version.before("1.2.2") } };
  }
  if (integration && integration !== "yunikorn" && kuberay.batchScheduler) return undefined;
  const { schedulerName = "default-scheduler" } = pod.spec;
  if (schedulerName !== "default-scheduler") return schedulerName === "yunikorn" ? own : undefined;
  // YuniKorn's admission controller takes over pods that set no scheduler.
  const keys = [...own.labels, own.annotations].flatMap((map) => Object.keys(map ?? {}));
  return !yunikorn.assumed || keys.some((key) => key.startsWith(YUNIKORN_PREFIX)) ? own : undefined;
}

export function scheduledGroup(group: Group, view: ResourceView): ScheduledPod | undefined {
  const { template } = group.spec;
  return template.spec && scheduledPod({ role: group.role, group, template, spec: template.spec }, view);
}

export function statementsOf({ labels, annotations, copied }: ScheduledPod, attribute: Attribute): Statement[] {
  const read = (slot: Slot, map: TextMap | undefined, key: string, place: string): Statement | undefined => {
    const value = map?.[key];
    const isCopied = map === copied?.labels;
    return map && value ? { slot, value, ref: at(map, key), source: `${place} ${code(key)}`, isCopied } : undefined;
  };
  const label = (slot: Slot, key: string): Statement | undefined => {
    const strongest = labels.find((map) => has(map, key));
    return read(slot, strongest, key, "the label");
  };
  return [
    label("label", attribute.key),
    read("annotation", annotations, attribute.key, "the annotation"),
    read("legacy", copied?.labels, copied?.isEarly ? attribute.earlyLabel : attribute.key, "the resource's label") ??
      label("legacy", attribute.legacyLabel),
    attribute === APPLICATION_ID ? label("spark", SPARK_LABEL) : undefined,
  ].filter((statement) => statement !== undefined);
}

/** Anything may have a label named `queue`. */
export function isAmbiguousLabel({ slot, isCopied, value }: Statement): boolean {
  return slot === "legacy" && !isCopied && !value.includes(".");
}

export function winnerOf(pod: ScheduledPod, attribute: Attribute, yunikorn: Version): Statement | undefined {
  const statements = statementsOf(pod, attribute);
  const order = yunikorn.atLeast("1.6") ? ORDER : attribute.earlyOrder;
  return order.flatMap((slot) => statements.filter((statement) => statement.slot === slot))[0];
}
