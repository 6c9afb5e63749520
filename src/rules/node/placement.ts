import { groupBy, uniqueBy } from "../../data/collections.js";
import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { type BuiltPod, builtPodsOf, countsOf } from "../../model/kuberay/built-pods.js";
import { amountText } from "../../model/kubernetes/quantity.js";
import { each, eachEntry } from "../../model/kubernetes/unknown.js";
import { findIn } from "../../model/neighbours/lookup.js";
import { fieldOf, type Neighbour } from "../../model/neighbours/neighbour.js";
import { isTiedTo, NODE_POOL_LABEL, type Obstacle, obstacleIn } from "../../model/neighbours/node-pools.js";
import { nodeChoicesOf, type NodeRequirement, requirementText, taintText } from "../../model/neighbours/selectors.js";
import { devicesOf } from "../../model/ray/devices.js";
import { type Context, type RuleTable, writeFix } from "../rule.js";
import { indented } from "../shared/cluster-examples.js";
import { outcomeFor } from "../shared/hooks.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";
import { becauseOf, cited, podsOf, provenBy, reportMissing, subjectOf } from "../shared/neighbours.js";

const pool = (template: string): Record<string, string> =>
  beside(
    objectText("karpenter.sh/v1", "NodePool", "accelerated", `spec:\n  template:\n    spec:\n${indented(template, 6)}`),
  );

const onPool = (name: string, more = ""): string =>
  workersInNamespace(`nodeSelector:\n  ${NODE_POOL_LABEL}: ${name}\n${more}`.trim());

function obstacleText(obstacle: Obstacle): string {
  if (obstacle.is === "taint") return `has the taint ${taintText(obstacle.field)}, which they don't tolerate`;
  if (obstacle.is === "limit")
    return `is limited to ${amountText(obstacle.resource, obstacle.field.quantity ?? 0n)} in all, and one pod needs ${amountText(obstacle.resource, obstacle.amount)}`;
  const { allowed, requirement } = obstacle;
  return `${allowed ? `only gives ${requirementText(allowed)}` : `gives no label ${code(requirement.key)}`}, and they require ${requirementText(requirement)}`;
}

/** What keeps each pool that a pod is tied to from making a node. None where it has another way to get one. */
function obstaclesOf(pod: BuiltPod, pools: readonly Neighbour[]): { obstacle: Obstacle; tie: NodeRequirement }[] {
  const all = nodeChoicesOf(pod.spec).map((choice) => {
    const named = choice.find(({ key, operator }) => key === NODE_POOL_LABEL && operator === "In");
    if (named?.values?.some((name) => !pools.some((own) => own.name === name))) return [];
    const tie = named ?? choice.find((requirement) => pools.some((own) => isTiedTo(own, requirement)));
    if (!tie) return [];
    const obstacles = pools.filter((own) => isTiedTo(own, tie)).map((own) => obstacleIn(own, pod, choice));
    return obstacles.every((obstacle) => obstacle !== undefined)
      ? obstacles.map((obstacle) => ({ obstacle, tie }))
      : [];
  });
  return all.every(({ length }) => length > 0) ? all.flat() : [];
}

/** These keep a volume, and so its pods, on one node. */
const LOCAL_STORAGE = /local|host|manual|lvm|zfs|^standard$/i;

function mayShareNode({ spec }: BuiltPod): boolean {
  const isPinned = nodeChoicesOf(spec).every((choice) => choice.some(({ key }) => key === "kubernetes.io/hostname"));
  return isPinned || spec.nodeName !== undefined || spec.affinity?.podAffinity !== undefined;
}

function checkClaim(claim: Neighbour, users: readonly { pod: BuiltPod; ref: Ref }[], context: Context): void {
  const [spec, last] = [fieldOf(claim, "spec"), users.at(-1)];
  const modes = spec.at("accessModes").texts;
  const count = users.reduce((sum, { pod }) => sum + countsOf(pod)[1], 0);
  if (!last || count < 2 || modes.length === 0 || modes.some((mode) => mode.endsWith("Many"))) return;
  const isForOnePod = modes.includes("ReadWriteOncePod");
  const storage = spec.at("storageClassName").text;
  // A cluster with small pods and the default class of storage is often a laptop's, with one node.
  const needsNodes =
    storage === undefined
      ? users.some(({ pod }) => pod.containers.some((part) => devicesOf(part).length > 0))
      : storage !== "" && !LOCAL_STORAGE.test(storage);
  if (!isForOnePod && (!needsNodes || spec.at("volumeName").exists || users.some(({ pod }) => mayShareNode(pod))))
    return;
  const witness = spec.at("accessModes");
  context.report({
    at: last.ref,
    message: `${cited(witness)} is ${code(modes[0] ?? "")}, and ${count === Infinity ? "any number of" : `up to ${count}`} pods of ${subjectOf(context)} mount it. ${isForOnePod ? "Only the first of them starts" : "It attaches to one node, so those on any other never start"}. Use \`ReadWriteMany\` storage, or an \`ephemeral\` volume for each pod.`,
    because: becauseOf(witness),
  });
}

const MOUNTING = workersInNamespace("volumes:\n  - name: models\n    persistentVolumeClaim: {claimName: models}");
const claimOf = (mode: string): Record<string, string> =>
  beside(
    objectText(
      "v1",
      "PersistentVolumeClaim",
      "models",
      `spec:\n  accessModes: [${mode}]\n  storageClassName: fast`,
      "ml",
    ),
  );
const sandboxed = (value: string): string =>
  workersInNamespace(`runtimeClassName: gvisor\nnodeSelector: {pool: ${value}}`);

export const nodePlacement: RuleTable = {
  title: "Pods that no node takes",
  references: ["karpenter:pkg/controllers/provisioning/scheduling/nodeclaim.go"],
  rules: [
    {
      id: "node/missing-pool",
      severity: "warning",
      summary: "A pod selects a Karpenter NodePool that is evidently missing",
      explanation:
        "A pod that selects `karpenter.sh/nodepool` stays pending unless a NodePool has that name. Pools are often made by Terraform, so a name is only reported on [evidence](../../neighbours.md#missing-objects).",
      example: {
        in: "RayCluster",
        beside: pool("requirements: []"),
        bad: onPool("acelerated"),
        good: onPool("accelerated"),
      },
      needs: ["NodePool"],
      resource(_resource, context) {
        each(builtPodsOf(context), ({ spec }) => {
          const [choice = [], ...others] = nodeChoicesOf(spec);
          const { values = [], ref } =
            choice.find(({ key, operator }) => key === NODE_POOL_LABEL && operator === "In") ?? {};
          const [name] = values;
          if (ref && name && values.length === 1 && others.length === 0)
            reportMissing(context, { kind: "NodePool", name, ref, outcome: "The pods stay pending." });
        });
      },
    },
    {
      id: "node/pool-makes-no-node",
      severity: "warning",
      summary: "The NodePools that a pod selects cannot make a node for it",
      explanation:
        "Karpenter makes no node for a pod that doesn't tolerate the pool's `taints`, that requires a label which the pool rules out or doesn't define, or that alone exceeds the pool's `limits`. Only pods that select a pool by name, or by a label of your own that a pool gives, are checked. A taint that is named after a device which the pod requests counts as tolerated, as on EKS and GKE. This is only a warning because a node that Karpenter didn't make may take the pod.",
      example: {
        in: "RayCluster",
        beside: pool("taints:\n  - {key: dedicated, value: ml, effect: NoSchedule}"),
        bad: onPool("accelerated"),
        good: onPool("accelerated", "tolerations:\n  - {key: dedicated, value: ml}"),
      },
      needs: ["NodePool"],
      resource(_resource, context) {
        const { neighbours } = context;
        each(builtPodsOf(context), (pod) => {
          const choices = nodeChoicesOf(pod.spec).flat();
          const named = choices.flatMap(({ key, values = [] }) => (key === NODE_POOL_LABEL ? values : []));
          const isByLabel = named.length === 0 && choices.length > 0;
          if (isByLabel && !neighbours.isComplete("NodePool")) return;
          const pools = isByLabel
            ? neighbours.all("NodePool")
            : named.flatMap((name) => findIn(neighbours, "NodePool", name) ?? []);
          const [first, ...others] = obstaclesOf(pod, pools);
          if (!first) return;
          const { obstacle, tie } = first;
          context.report({
            at: obstacle.is === "label" ? obstacle.requirement.ref : tie.ref,
            message: `Karpenter makes no node for ${podsOf(pod, context)}: ${cited(obstacle.field)} ${obstacleText(obstacle)}.${others.length > 0 ? " No other pool that they select suits them either." : ""} The pods stay pending.`,
            because: becauseOf(obstacle.field, ...others.map((other) => other.obstacle.field)),
          });
        });
      },
    },
    {
      id: "node/runtime-class-conflict",
      severity: "error",
      component: "kubernetes",
      summary: "A pod's `nodeSelector` contradicts its RuntimeClass",
      explanation:
        "The API server merges a RuntimeClass's `scheduling.nodeSelector` into the pod's, and rejects the pod where they give one key different values.",
      references: ["kubernetes:plugin/pkg/admission/runtimeclass/admission.go"],
      example: {
        in: "RayCluster",
        beside: beside(
          objectText(
            "node.k8s.io/v1",
            "RuntimeClass",
            "gvisor",
            "handler: runsc\nscheduling:\n  nodeSelector: {pool: sandbox}",
          ),
        ),
        bad: sandboxed("general"),
        good: sandboxed("sandbox"),
      },
      needs: ["RuntimeClass"],
      resource(_resource, context) {
        each(builtPodsOf(context), (pod) => {
          const runtime = findIn(context.neighbours, "RuntimeClass", pod.spec.runtimeClassName);
          eachEntry(runtime && pod.spec.nodeSelector, (key, value) => {
            const own = runtime && fieldOf(runtime, "scheduling", "nodeSelector", key);
            if (own?.text === undefined || own.text === value) return;
            const { sentence, severity } = outcomeFor(pod);
            const ref = at(pod.spec, "nodeSelector", key);
            const message = `${cited(own)} selects ${code(`${key}: ${own.text}`)}, which contradicts this selector of ${podsOf(pod, context)}. ${sentence}`;
            context.report(
              provenBy([runtime], {
                at: ref,
                message,
                severity,
                because: becauseOf(own),
                fix: writeFix(ref, own.text),
              }),
            );
          });
        });
      },
    },
    {
      id: "node/claim-for-one-node",
      severity: "warning",
      component: "kubernetes",
      summary: "Pods on several nodes share a `ReadWriteOnce` claim",
      explanation:
        "A `ReadWriteOnce` volume attaches to one node at a time, and a pod on another waits for it forever. A `ReadWriteOncePod` volume serves one pod. Nothing is reported where the pods are kept together, by affinity or by local storage, nor where the claim has the default class and no pod has a GPU, as on a laptop.",
      references: ["kubernetes:pkg/controller/volume/attachdetach/reconciler/reconciler.go"],
      example: {
        in: "RayCluster",
        beside: claimOf("ReadWriteOnce"),
        besideGood: claimOf("ReadWriteMany"),
        bad: MOUNTING,
        good: MOUNTING,
      },
      needs: ["PersistentVolumeClaim"],
      resource(_resource, context) {
        const users: { name: string; pod: BuiltPod; ref: Ref }[] = [];
        for (const pod of builtPodsOf(context))
          each(pod.spec.volumes, ({ persistentVolumeClaim: source }) => {
            if (source) users.push({ name: source.claimName, pod, ref: at(source, "claimName") });
          });
        each([...groupBy(users, ({ name }) => name)], ([name, own]) => {
          const claim = findIn(context.neighbours, "PersistentVolumeClaim", name);
          if (claim)
            checkClaim(
              claim,
              uniqueBy(own, ({ pod }) => pod),
              context,
            );
        });
      },
    },
  ],
};
