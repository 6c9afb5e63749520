import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { childOf, Unknown } from "../../data/value.js";
import { code } from "../../data/words.js";
import {
  dropsMetadata,
  labelOf,
  labelRef,
  type TextMap,
  WORKLOAD_METADATA,
  workloadMetadata,
  workloadName,
} from "../../model/kuberay/metadata.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { hasKueueKeys, queueRef } from "../../model/schedulers/kueue-management.js";
import {
  ADMISSION_GATED_BY,
  ELASTIC_JOB,
  MAX_EXEC_TIME,
  PREBUILT_WORKLOAD,
  PRIORITY_CLASS,
  QUEUE_NAME,
  TOPOLOGY,
} from "../../model/schedulers/kueue.js";
import { type Context, renameFix, type RuleTable } from "../rule.js";
import {
  type MetadataSection,
  misplacedKeyReport,
  misplacedKeys,
  moveToMetadata,
  sectionName,
} from "../shared/metadata.js";
import { QUEUED, reportQueued } from "./reporting.js";

/** The keys other than the queue name that Kueue reads from the resource, and what is lost without each. */
const RESOURCE_KEYS: { key: string; home: MetadataSection; loss: string }[] = [
  { key: PRIORITY_CLASS, home: "labels", loss: "The priority has no effect." },
  { key: MAX_EXEC_TIME, home: "labels", loss: "The resource has no time limit." },
  { key: ELASTIC_JOB, home: "annotations", loss: "The resource is not an elastic job." },
  { key: ADMISSION_GATED_BY, home: "annotations", loss: "The gates don't delay admission." },
];
const TOPOLOGY_KEYS = Object.values(TOPOLOGY);
const KNOWN_KEYS = [QUEUE_NAME, PREBUILT_WORKLOAD, ...RESOURCE_KEYS.map(({ key }) => key), ...TOPOLOGY_KEYS];

/** Shorter spellings, which are too far from the key to count as typos. */
const GUESSES = new Map([
  ["queue", QUEUE_NAME],
  ["local-queue", QUEUE_NAME],
  ["priority-class-name", PRIORITY_CLASS],
  ["workload-priority-class", PRIORITY_CLASS],
  ["max-exec-time", MAX_EXEC_TIME],
]);

function meantKey(key: string): string | undefined {
  if (!key.startsWith("kueue") || KNOWN_KEYS.includes(key)) return undefined;
  const [, name] = /^kueue\.(?:x-|sigs\.)?k8s\.io\/(.*)$/.exec(key) ?? [];
  return GUESSES.get(name ?? "") ?? nearest(name === undefined ? key : `kueue.x-k8s.io/${name}`, KNOWN_KEYS);
}

function checkSpelling(map: TextMap | undefined, context: Context): void {
  for (const key of Object.keys(map ?? {})) {
    const meant = meantKey(key);
    if (!map || !meant || has(map, meant)) continue;
    const loss = meant === QUEUE_NAME ? ", so the resource is not in that queue" : "";
    reportQueued(context, {
      at: at(map, key),
      message: `Kueue doesn't read ${code(key)}${loss}. Did you mean ${code(meant)}?`,
      fix: renameFix(at(map, key), meant),
    });
  }
}

/** `isRead` tells whether the key is also set where Kueue reads it. */
function checkTopology(map: TextMap = {}, place: string, isRead: (key: string) => boolean, context: Context): void {
  for (const key of TOPOLOGY_KEYS) {
    if (!has(map, key) || isRead(key)) continue;
    reportQueued(context, {
      at: at(map, key),
      message: `${code(key)} is ${place}, but Kueue reads it from a pod template's annotations. It has no effect on where pods are placed. Move it to \`metadata.annotations\` of each pod template that needs it.`,
    });
  }
}

function withoutQueue(isOnPods: boolean, { resource, kueue }: Context): string {
  const kind = resource.kind === "RayCronJob" ? "RayJob" : resource.kind;
  if (kueue.manageJobsWithoutQueueName) return `The ${kind} stays suspended, unless its namespace has a default queue.`;
  return isOnPods && kueue.version.atLeast("0.16")
    ? `From 0.16, Kueue's default configuration queues these pods one by one instead, so the cluster may start in part and hold quota while its other pods wait.`
    : `The ${kind} runs outside that queue's quota.`;
}

export const kueueUnreadKeys: RuleTable = {
  title: "Labels and annotations that Kueue ignores",
  references: ["kueue:pkg/controller/jobframework/utils.go"],
  rules: [
    {
      id: "kueue/queue-not-read",
      severity: "warning",
      summary: "The queue name is set where Kueue doesn't read it",
      explanation:
        "Kueue reads the label `kueue.x-k8s.io/queue-name` of the resource itself. The label on a pod template doesn't queue the resource, and Kueue 0.15 and later also ignore an annotation. The resource then runs outside the quota, with no warning. From 0.16, Kueue's default configuration queues labelled pods one by one, so they count against the quota but are not admitted together. Before 0.15 the annotation still works, and is reported as a notice. A RayCronJob's jobs get their labels from `jobTemplate.metadata`, which requires KubeRay 1.8.",
      example: { in: "RayCluster", bad: QUEUED.replace("labels", "annotations"), good: QUEUED },
      resource(resource, context) {
        const [owner, metadata] = [workloadName(resource), workloadMetadata(resource)];
        const { report } = context;
        const found = misplacedKeys(QUEUE_NAME, "labels", context);
        const [misplaced] = found;
        if (dropsMetadata(resource)) {
          const map = has(metadata.labels, QUEUE_NAME) ? metadata.labels : misplaced?.map;
          if (!map) return;
          const message =
            "KubeRay doesn't copy a RayCronJob's labels to its jobs, and Kueue reads the queue only from the job. The jobs are not in this queue. To queue them, use a namespace with a LocalQueue named `default`. From KubeRay 1.8, put the label in `jobTemplate.metadata.labels`.";
          return report({ at: at(map, QUEUE_NAME), message });
        }
        if (!misplaced) return;
        if (has(metadata.labels, QUEUE_NAME)) {
          const queue = labelOf(resource, QUEUE_NAME);
          return each(found, ({ map, place }) => {
            if (!queue || map[QUEUE_NAME] === queue) return;
            const message = `This queue name is ${place}, and has no effect. Kueue uses the ${owner}'s own label, which sets the queue ${code(queue)}. Remove this queue name.`;
            reportQueued(context, { at: at(map, QUEUE_NAME), message });
          });
        }
        const finding = {
          at: at(misplaced.map, QUEUE_NAME),
          fix: moveToMetadata(misplaced, context),
          also: [{ at: labelRef(QUEUE_NAME), message: "Kueue looks for the label here." }],
        };
        if (queueRef(context)) {
          const message =
            "The queue name is an annotation, which Kueue 0.15 and later ignore. After the upgrade, the resource will run outside the quota. Make it a label before you upgrade.";
          return report({ ...finding, severity: "notice", message });
        }
        const problem = misplaced.isOnPods
          ? `The queue name is ${misplaced.place}, but Kueue reads it from the ${owner}'s own labels.`
          : `The queue name is an annotation, which Kueue 0.15 and later ignore.`;
        report({
          ...finding,
          message: `${problem} ${withoutQueue(misplaced.isOnPods, context)} Put the name in ${sectionName("labels", context)}.`,
        });
      },
    },
    {
      id: "kueue/key-misplaced",
      severity: "warning",
      summary: "A Kueue label or annotation is in the wrong place",
      explanation:
        "Kueue reads `priority-class` and `max-exec-time-seconds` from the resource's labels, `elastic-job` and `admission-gated-by` from its annotations, and the `podset-…` keys from the annotations of its pod templates. Anywhere else they are accepted but have no effect.",
      example: {
        in: "RayJob",
        bad: `${QUEUED}  annotations:\n    kueue.x-k8s.io/priority-class: high`,
        good: `${QUEUED}    kueue.x-k8s.io/priority-class: high`,
      },
      resource(resource, context) {
        if (dropsMetadata(resource) || !hasKueueKeys(context)) return;
        const [owner, metadata] = [workloadName(resource), workloadMetadata(resource)];
        each(RESOURCE_KEYS, ({ key, home, loss }) => {
          const [misplaced] = has(metadata[home], key) ? [] : misplacedKeys(key, home, context);
          if (misplaced) reportQueued(context, misplacedKeyReport(misplaced, "Kueue", loss, context));
        });
        const isRead = (key: string): boolean =>
          (context.cluster?.groups ?? []).some(({ spec }) => has(spec.template.metadata?.annotations, key));
        checkTopology(metadata.labels, `a label of the ${owner}`, isRead, context);
        checkTopology(metadata.annotations, `an annotation of the ${owner}`, isRead, context);
      },
      pod({ template: { metadata } }, context) {
        if (!hasKueueKeys(context)) return;
        checkTopology(metadata?.labels, "a label", (key) => has(metadata?.annotations, key), context);
      },
    },
    {
      id: "kueue/key-misspelt",
      severity: "warning",
      summary: "A Kueue label or annotation is misspelled",
      explanation:
        "Any key is a valid label, so nothing rejects `kueue.x-k8s.io/queue` or `kueue.k8s.io/queue-name`. Kueue doesn't read them, and the resource runs outside the quota.",
      references: ["kueue:pkg/controller/constants/constants.go"],
      example: { in: "RayJob", bad: QUEUED.replace("queue-name", "queue"), good: QUEUED },
      resource(resource, context) {
        if (!hasKueueKeys(context)) return;
        const metadata = workloadMetadata(resource);
        each(["labels", "annotations"] as const, (section) => checkSpelling(metadata[section], context));
      },
      pod({ template }, context) {
        if (hasKueueKeys(context)) checkSpelling(template.metadata?.annotations, context);
      },
    },
    {
      id: "kueue/queue-required",
      severity: "error",
      offByDefault: true,
      summary: "A resource has no queue name, on a platform that requires one",
      explanation:
        "This rule is for platforms where everything must go through Kueue. Without a queue name, a resource runs outside every quota, or stays suspended if `manageJobsWithoutQueueName` is enabled. Enable the rule with `rules: {kueue/queue-required: error}`. It skips a RayJob on an existing cluster and a RayCronJob before KubeRay 1.8, which cannot have a queue.",
      references: ["kueue:pkg/controller/jobframework/reconciler.go"],
      example: {
        settings: "rules:\n  kueue/queue-required: error",
        in: "RayJob",
        bad: "metadata:\n  name: demo",
        good: QUEUED,
      },
      resource(resource, context) {
        const { job, written, report } = context;
        if (dropsMetadata(resource) || has(workloadMetadata(resource).labels, QUEUE_NAME) || queueRef(context)) return;
        if (hasSelector(job) || childOf(written(at(WORKLOAD_METADATA, "labels")), Unknown.KEY) !== undefined) return;
        report({
          at: labelRef(QUEUE_NAME),
          message: `This ${resource.kind} has no queue name, but this repository requires one. Add the label ${code(QUEUE_NAME)} to its ${sectionName("labels", context)}, with the name of a LocalQueue in the same namespace.`,
        });
      },
    },
  ],
};
