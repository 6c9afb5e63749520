import { at } from "../../data/ref.js";
import { capitalised, code } from "../../data/words.js";
import { builtPodsOf } from "../../model/kuberay/built-pods.js";
import { labelOf, labelRef } from "../../model/kuberay/metadata.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { KUEUE_KINDS, type NeighbourKind } from "../../model/neighbours/kinds.js";
import { findIn } from "../../model/neighbours/lookup.js";
import { Field, fieldOf } from "../../model/neighbours/neighbour.js";
import { type Flavor, flavorsOf, type Queueing, resourceGroupsOf } from "../../model/neighbours/queues.js";
import { namespaceLabels, selects } from "../../model/neighbours/selectors.js";
import { isKueueGateEnabled, PRIORITY_CLASS, TOPOLOGY } from "../../model/schedulers/kueue.js";
import type { Context, RuleTable } from "../rule.js";
import { becauseOf, cited, podsOf, provenBy, reportMissing, subjectOf } from "../shared/neighbours.js";
import { queued, queueExample, queues } from "./examples.js";
import { STAYS_SUSPENDED, whenQueued } from "./hooks.js";

function checkNames({ ref, name, local, cluster }: Queueing, context: Context): void {
  const missing = (kind: NeighbourKind, namedBy: Field, outcome = STAYS_SUSPENDED): void =>
    reportMissing(context, { kind, name: namedBy.text ?? "", ref, namedBy, outcome });
  if (!local) return reportMissing(context, { kind: "LocalQueue", name, ref, outcome: STAYS_SUSPENDED });
  if (!cluster) return missing("ClusterQueue", fieldOf(local, "spec", "clusterQueue"));
  const inactive = "The whole ClusterQueue is then inactive, and admits nothing.";
  const spec = fieldOf(cluster, "spec");
  const checks = spec.at("admissionChecksStrategy", "admissionChecks").items.map((check) => check.at("name"));
  each([...spec.at("admissionChecks").items, ...checks], (check) => missing("AdmissionCheck", check, inactive));
  const flavors = resourceGroupsOf(cluster).flatMap((group) => flavorsOf(group, context.neighbours));
  each(flavors, ({ entry, object }) => {
    const topology = object && fieldOf(object, "spec", "topologyName");
    if (!topology) missing("ResourceFlavor", entry.at("name"), inactive);
    else if (topology.exists) missing("Topology", topology, inactive);
  });
}

function checkSelector({ ref, cluster, local, isDefault }: Queueing, context: Context): void {
  const { neighbours } = context;
  if (!cluster) return;
  const selector = fieldOf(cluster, "spec", "namespaceSelector");
  const common = { at: ref, because: becauseOf(selector), offending: cluster.name };
  if (!selector.exists) {
    const message = `${cited(selector)} has no \`namespaceSelector\`, and so admits nothing from any namespace. ${capitalised(subjectOf(context))} stays suspended. Set \`namespaceSelector: {}\` there to admit all.`;
    return context.report(
      provenBy([local, cluster], { ...common, message, severity: isDefault ? "warning" : undefined }),
    );
  }
  if (selects(selector, namespaceLabels(neighbours.namespace, neighbours.all("Namespace"))) !== false) return;
  const message = `The \`namespaceSelector\` of ${cited(selector)} doesn't match the namespace ${code(neighbours.namespace ?? "")} as the repository defines it, so ${subjectOf(context)} stays suspended. Label the namespace, or use another queue.`;
  context.report({ ...common, message, severity: "warning" });
}

function checkTopology({ cluster }: Queueing, context: Context): void {
  const { neighbours, kueue } = context;
  if (!cluster || !isKueueGateEnabled("TopologyAwareScheduling", kueue)) return;
  const flavors = resourceGroupsOf(cluster).flatMap((group) => flavorsOf(group, neighbours));
  const hasLevel = ({ object }: Flavor, level: string): boolean => {
    const name = object && fieldOf(object, "spec", "topologyName").text;
    const topology = findIn(neighbours, "Topology", name);
    if (!topology) return !object || name !== undefined;
    return fieldOf(topology, "spec", "levels").items.some((own) => own.at("nodeLabel").text === level);
  };
  each(builtPodsOf(context), (pod) => {
    const annotations = pod.template?.metadata?.annotations;
    const key = [TOPOLOGY.required, TOPOLOGY.preferred].find((own) => annotations?.[own]);
    const level = key && annotations?.[key];
    if (!annotations || !key || !level || flavors.some((flavor) => hasLevel(flavor, level))) return;
    const witness = fieldOf(cluster, "spec", "resourceGroups");
    context.report({
      at: at(annotations, key),
      message: `No flavor of ${cited(witness)} has a Topology with the level ${code(level)}, which ${podsOf(pod, context)} ask for. ${STAYS_SUSPENDED} Use one of the Topology's levels, and set \`topologyName\` in the flavor.`,
      because: becauseOf(witness),
    });
  });
}

const withTopology = (annotations: string): string =>
  queued().replace("template:", `template:\n        metadata:\n          annotations: {${annotations}}`);

export const queueAdmission: RuleTable = {
  title: "Queues that admit nothing",
  references: ["kueue:pkg/controller/core/workload_controller.go", "kueue:pkg/cache/scheduler/clusterqueue.go"],
  rules: [
    {
      id: "queue/missing-object",
      severity: "warning",
      summary: "A queue, a flavor or a priority class is evidently missing",
      explanation:
        "The queue name must be that of a LocalQueue in the resource's own namespace, which names a ClusterQueue. That is inactive while any of its ResourceFlavors, AdmissionChecks or Topologies is missing. The label `kueue.x-k8s.io/priority-class` names a WorkloadPriorityClass, and not a PriorityClass. Queues are often kept in another repository, so a name is only reported on [evidence](../../neighbours.md#missing-objects).",
      example: { in: "RayCluster", beside: queues(), bad: queued(undefined, "reserch"), good: queued() },
      needs: [...KUEUE_KINDS, "WorkloadPriorityClass", "PriorityClass"],
      ...whenQueued((queueing, context) => {
        known(() => checkNames(queueing, context));
        const [kind, name] = ["WorkloadPriorityClass" as const, labelOf(context.resource, PRIORITY_CLASS)];
        if (name) reportMissing(context, { kind, name, ref: labelRef(PRIORITY_CLASS), outcome: STAYS_SUSPENDED });
      }),
    },
    {
      id: "queue/namespace-not-selected",
      severity: "error",
      summary: "The ClusterQueue doesn't admit the resource's namespace",
      explanation:
        "A ClusterQueue without a `namespaceSelector` selects no namespace, and `{}` selects all. A selector that doesn't match the labels in the repository is only a warning, because other tools label namespaces too.",
      example: queueExample({ fields: "" }),
      needs: ["ClusterQueue"],
      ...whenQueued(checkSelector),
    },
    {
      id: "queue/on-hold",
      severity: "warning",
      summary: "The queue is stopped",
      explanation:
        "With the `stopPolicy` `Hold` or `HoldAndDrain`, a LocalQueue or a ClusterQueue admits nothing. This is only a warning because a queue is stopped on purpose, and usually not for long.",
      example: queueExample({ fields: "namespaceSelector: {}\nstopPolicy: Hold" }),
      needs: ["LocalQueue"],
      ...whenQueued(({ ref, local, cluster }, context) => {
        const queues = [context.kueue.version.atLeast("0.8") ? local : undefined, cluster];
        const policy = queues
          .flatMap((queue) => (queue ? fieldOf(queue, "spec", "stopPolicy") : []))
          .find(({ text }) => text?.startsWith("Hold"));
        if (!policy) return;
        const message = `${cited(policy)} has ${code(`stopPolicy: ${policy.text ?? ""}`)}, so ${subjectOf(context)} is not admitted until that is lifted.`;
        context.report({ at: ref, message, because: becauseOf(policy), offending: policy.object.name });
      }),
    },
    {
      id: "queue/no-such-topology",
      severity: "warning",
      summary: "No flavor of the queue has the topology that a pod asks for",
      explanation:
        "A pod template that requires or prefers a topology level can only take a flavor whose `topologyName` leads to a Topology with that level.",
      example: {
        in: "RayCluster",
        beside: queues(),
        bad: withTopology(`${TOPOLOGY.required}: kubernetes.io/hostname`),
        good: queued(),
      },
      needs: ["ResourceFlavor"],
      ...whenQueued(checkTopology),
    },
  ],
};
