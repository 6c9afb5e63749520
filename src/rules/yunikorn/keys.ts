import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import {
  dropsMetadata,
  podLabelsOf,
  type TextMap,
  workloadMetadata,
  workloadName,
} from "../../model/kuberay/metadata.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { integrationOf, SCHEDULER_NAME_LABEL, YUNIKORN_PREFIX } from "../../model/schedulers/batch-scheduler.js";
import {
  APPLICATION_ID,
  type Attribute,
  ATTRIBUTES,
  hasYuniKornKeys,
  isAmbiguousLabel,
  QUEUE,
  scheduledGroup,
  type ScheduledPod,
  statementsOf,
  winnerOf,
} from "../../model/schedulers/yunikorn.js";
import { type Context, type ObjectContext, renameFix, type RuleTable, writeFix } from "../rule.js";
import { moveToMetadata } from "../shared/metadata.js";
import { onScheduledPods } from "./hooks.js";

const MAX_QUEUE_PART = 64;
const KEY_NAMES = ["app-id", "queue", "task-groups", "task-group-name"];

const lossOf = (attribute: Attribute): string =>
  attribute === QUEUE ? "the pods are not sent to that queue" : "the pods are not in that application";

/** Whether every group sets the value itself, so that nothing has to be copied. */
function isOnEveryGroup({ key, legacyLabel }: Attribute, { cluster }: Context): boolean {
  return (cluster?.groups ?? []).every(
    (group) =>
      has(group.spec.template.metadata?.annotations, key) ||
      podLabelsOf(group).some((map) => has(map, key) || has(map, legacyLabel)),
  );
}

/** Why KubeRay copies nothing from this resource, whatever its keys. */
function obstacleOf(context: Context): string | undefined {
  const { resource, kuberay } = context;
  if (dropsMetadata(resource)) return "KubeRay doesn't copy a RayCronJob's labels to its jobs";
  if (kuberay.version.before("1.2")) return "KubeRay before 1.2 has no YuniKorn integration";
  if (kuberay.version.before("1.2.2") && integrationOf(context) !== "yunikorn")
    return `KubeRay ${kuberay.version.toString()} copies this value only from a resource with the label \`${SCHEDULER_NAME_LABEL}: yunikorn\``;
  return undefined;
}

/** A key in the resource's own metadata that its pods depend on. */
interface OwnKey {
  attribute: Attribute;
  map: TextMap;
  key: string;
  /** The label that this KubeRay copies. */
  read: string;
}

function ownKeyOf(attribute: Attribute, context: Context): OwnKey | undefined {
  const { resource, kuberay } = context;
  const { labels, annotations } = workloadMetadata(resource);
  const [read, unread] = kuberay.version.before("1.2.2")
    ? [attribute.earlyLabel, attribute.key]
    : [attribute.key, attribute.earlyLabel];
  // Anything may have a label named `queue`.
  const isLegacyMeant =
    integrationOf(context) === "yunikorn" && (attribute !== QUEUE || known(() => labels?.queue?.startsWith("root.")));
  const label = [read, unread, ...(isLegacyMeant ? [attribute.legacyLabel] : [])].find((key) => has(labels, key));
  const annotation = [read, unread].find((key) => has(annotations, key));
  const [map, key] = label ? [labels, label] : [annotations, annotation];
  return map && key && !isOnEveryGroup(attribute, context) ? { attribute, map, key, read } : undefined;
}

function checkOwnKey({ attribute, map, key, read }: OwnKey, context: Context): void {
  const { resource, kuberay, report } = context;
  const { labels, annotations } = workloadMetadata(resource);
  const [ref, label] = [at(map, key), map === labels ? key : undefined];
  if (label === read) {
    const [used, ignored] = [map[key], annotations?.[key]];
    if (!annotations || !used || !ignored || used === ignored) return;
    return report({
      at: at(annotations, key),
      message: `This annotation never reaches YuniKorn. KubeRay reads the ${attribute.noun} from the ${workloadName(resource)}'s label, which is ${code(used)}. Remove the annotation, or put its value in the label.`,
      also: [{ at: ref, message: `Here the ${attribute.noun} is ${code(used)}.` }],
    });
  }
  report({
    at: ref,
    message: `KubeRay ${kuberay.assumed ? "" : `${kuberay.version.toString()} `}reads the ${attribute.noun} from the ${workloadName(resource)}'s label ${code(read)}. ${label ? code(label) : "An annotation"} never reaches YuniKorn, so ${lossOf(attribute)}. ${label ? "Rename it." : "Use the label instead."}`,
    fix: label
      ? renameFix(ref, read)
      : moveToMetadata({ map, key, home: "labels", place: "an annotation", isOnPods: false }, context),
  });
}

function checkResourceKeys(context: Context): void {
  if (!hasYuniKornKeys(context) || (context.kuberay.batchScheduler ?? "yunikorn") !== "yunikorn") return;
  const ownKeys = ATTRIBUTES.flatMap((attribute) => known(() => ownKeyOf(attribute, context)) ?? []);
  const [first, ...others] = ownKeys;
  const obstacle = first && obstacleOf(context);
  if (!obstacle) return each(ownKeys, (ownKey) => checkOwnKey(ownKey, context));

  const loss = others.length > 0 ? "the pods are in neither that application nor that queue" : lossOf(first.attribute);
  context.report({
    at: at(first.map, first.key),
    message: `${obstacle}, so ${loss}. Set ${listed(ownKeys.map(({ attribute }) => `the ${attribute.noun}`))} in each pod template.`,
    also: others.map(({ map, key }) => ({ at: at(map, key), message: "This doesn't reach the pods either." })),
  });
}

function checkSpelling(map: TextMap | undefined, { report }: ObjectContext): void {
  for (const key of Object.keys(map ?? {})) {
    const [, written] = /^yunikorn\.(?:apache\.\w+|org|io)\/(.+)$/.exec(key) ?? [];
    const name = written && nearest(written, KEY_NAMES);
    if (!map || !name || has(map, YUNIKORN_PREFIX + name)) continue;
    report({
      at: at(map, key),
      message: `Neither KubeRay nor YuniKorn reads ${code(key)}. Did you mean ${code(YUNIKORN_PREFIX + name)}?`,
      fix: renameFix(at(map, key), YUNIKORN_PREFIX + name),
    });
  }
}

function checkPodKeys(pod: ScheduledPod, attribute: Attribute, { yunikorn, report }: ObjectContext): void {
  const [only, second] = statementsOf(pod, attribute);
  const winner = winnerOf(pod, attribute, yunikorn.version);
  const version = `YuniKorn ${yunikorn.version.toString()}`;
  if (winner?.slot === "annotation" && attribute === QUEUE && !second && yunikorn.version.before("1.5.2")) {
    const message = `The admission controller of ${version} sets the label \`queue\` to its default queue if a pod doesn't have that label. The label overrides this annotation. Set the queue in the label \`queue\`.`;
    return report({ at: winner.ref, message });
  }
  if (winner) return;
  if (only) {
    const message = `${version} doesn't read the label ${code(attribute.key)}, which was added in 1.6, so ${lossOf(attribute)}. Use ${code(attribute.legacyLabel)}, which every release reads.`;
    return report({ at: only.ref, message, fix: renameFix(only.ref, attribute.legacyLabel) });
  }
  const map = [...pod.labels, pod.annotations].find((candidate) => has(candidate, attribute.earlyLabel));
  if (!map) return;
  const key = map !== pod.annotations && yunikorn.version.before("1.6") ? attribute.legacyLabel : attribute.key;
  const ref = at(map, attribute.earlyLabel);
  const message = `YuniKorn doesn't read ${code(attribute.earlyLabel)}, so ${lossOf(attribute)}. Use ${code(key)}.`;
  report({ at: ref, message, fix: renameFix(ref, key) });
}

/** Completes "… is not a valid queue name: it …". */
function queueError(name: string, { yunikorn }: ObjectContext): string | undefined {
  const isWide = yunikorn.version.atLeast("1.6");
  const parts = name.split(".");
  if (parts.includes("")) return "has an empty part";
  if (parts.some((part) => part.length > MAX_QUEUE_PART)) return `has a part of more than ${MAX_QUEUE_PART} characters`;
  if ((isWide ? /^[\w.:#/@-]+$/ : /^[\w.-]+$/).test(name)) return undefined;
  return `must contain only letters, digits and ${isWide ? "`_ - : # / @`" : "`_ -`"} between the dots`;
}

const inQueue = (name: string): string => `template:\n  metadata:\n    annotations:\n      ${QUEUE.key}: ${name}`;

export const yunikornKeys: RuleTable = {
  title: "YuniKorn: setting the application and queue",
  rules: [
    {
      id: "yunikorn/key-not-copied",
      severity: "warning",
      summary: "The resource sets its application or queue in a way that never reaches its pods",
      explanation:
        "YuniKorn only reads pods. From 1.2.2 KubeRay copies the resource's labels `yunikorn.apache.org/app-id` and `yunikorn.apache.org/queue` to its pods. KubeRay 1.2.0 and 1.2.1 copy `application-id` and `queue-name` instead. KubeRay doesn't copy annotations with these keys, and before 1.8 copies nothing from a RayCronJob.",
      references: ["kuberay:ray-operator/controllers/ray/batchscheduler/yunikorn/yunikorn_scheduler.go"],
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    yunikorn.apache.org/queue-name: root.ml",
        good: "metadata:\n  labels:\n    yunikorn.apache.org/queue: root.ml",
      },
      resource: (_resource, context) => checkResourceKeys(context),
    },
    {
      id: "yunikorn/key-not-read",
      severity: "warning",
      summary: "A pod sets its application or queue with a key that YuniKorn ignores",
      explanation:
        "Before 1.6 YuniKorn reads `yunikorn.apache.org/app-id` and `yunikorn.apache.org/queue` as annotations but not as labels. Up to 1.5.1 its admission controller also adds a default `queue` label, which overrides the annotation. No release reads `yunikorn.apache.org/application-id` or `yunikorn.apache.org/queue-name` from a pod.",
      references: ["yunikorn@v1.5.2:pkg/common/utils/utils.go"],
      example: {
        settings: 'yunikorn:\n  version: "1.5"',
        in: "head",
        bad: inQueue("root.ml").replace("annotations", "labels"),
        good: inQueue("root.ml"),
      },
      ...onScheduledPods((pod, context) => each(ATTRIBUTES, (attribute) => checkPodKeys(pod, attribute, context))),
    },
    {
      id: "yunikorn/key-misspelt",
      severity: "warning",
      summary: "A YuniKorn label or annotation is misspelled",
      explanation:
        "Any key is a valid label, so nothing rejects `yunikorn.apache.org/appId` or `yunikorn.apache.com/queue`. Nothing reads them either, and the pods get the default application or queue.",
      references: ["yunikorn:pkg/common/constants/constants.go"],
      example: { in: "head", bad: inQueue("root.ml").replace("/queue", "/queues"), good: inQueue("root.ml") },
      resource(resource, context) {
        const { labels, annotations } = workloadMetadata(resource);
        if (hasYuniKornKeys(context)) each([labels, annotations], (map) => checkSpelling(map, context));
      },
      ...onScheduledPods(({ labels, annotations }, context) =>
        each([...labels, annotations], (map) => checkSpelling(map, context)),
      ),
    },
    {
      id: "yunikorn/unintended-queue",
      severity: "warning",
      summary: "A `queue` label that may have another purpose selects the cluster's queue",
      explanation:
        "An operator that runs with `--batch-scheduler=yunikorn` sends every pod to YuniKorn, which treats any `queue` label as a queue name. The head is the first pod, so its label decides the queue for the whole cluster. This is reported if the value is not a path from `root`, and the head sets neither YuniKorn as its scheduler nor an `applicationId`. Set the queue in the resource's label `yunikorn.apache.org/queue`, and rename the `queue` label.",
      references: ["yunikorn:pkg/common/utils/utils.go"],
      example: {
        settings: "kuberay:\n  batchScheduler: yunikorn",
        in: "head",
        bad: "template:\n  metadata:\n    labels:\n      queue: orders",
        good: "template:\n  metadata:\n    labels:\n      example.com/queue: orders",
      },
      cluster({ head }, context) {
        if (!head || !hasYuniKornKeys(context) || !context.kuberay.batchScheduler || hasSelector(context.job)) return;
        const pod = scheduledGroup(head, context);
        if (!pod || has(head.spec.template.spec, "schedulerName")) return;
        const [queue, second] = statementsOf(pod, QUEUE);
        if (!queue || second || !isAmbiguousLabel(queue)) return;
        if (pod.labels.some((map) => has(map, APPLICATION_ID.legacyLabel))) return;
        context.report({
          at: queue.ref,
          message: `YuniKorn treats this label as a queue name, and requests the queue ${code(queue.value)} for the whole cluster. If this is intended, set the queue in the resource's label ${code(QUEUE.key)}. If not, rename this label.`,
        });
      },
    },
    {
      id: "yunikorn/invalid-queue-name",
      severity: "warning",
      summary: "The queue name is not a valid YuniKorn queue path",
      explanation:
        "A queue is a path from `root`. Each part has 1 to 64 characters: letters, digits, `_` and `-`, and from 1.6 also `:`, `#`, `/` and `@`. A name with dots that doesn't start with `root.` is treated as a single queue, and its dots are replaced. This is only a warning because the scheduler's placement rules decide whether the name is used.",
      references: ["yunikorn-core:pkg/common/configs/configvalidator.go"],
      example: { in: "head", bad: inQueue("ml.training"), good: inQueue("root.ml.training") },
      ...onScheduledPods((pod, context) => {
        const queue = winnerOf(pod, QUEUE, context.yunikorn.version);
        if (!queue) return;
        const { ref, value } = queue;
        const error = queueError(value, context);
        if (error) {
          const message = `${code(value)} is not a valid queue name: it ${error}. YuniKorn cannot place the pods in this queue, so it rejects them or uses another queue. Use a path such as \`root.team\`.`;
          return context.report({ at: ref, message });
        }
        if (!value.includes(".") || /^root\./i.test(value)) return;
        context.report({
          at: ref,
          message: `The queue ${code(value)} doesn't start with \`root.\`, so YuniKorn treats it as the name of a single queue and replaces its dots. Use the full path.`,
          fix: writeFix(ref, `root.${value}`),
        });
      }),
    },
  ],
};
