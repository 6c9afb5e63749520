// A queue for the manual's examples.
import { QUEUE_NAME } from "../../model/schedulers/kueue.js";
import type { Example } from "../rule.js";
import { indented } from "../shared/cluster-examples.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";

const KUEUE_API = "kueue.x-k8s.io/v1beta2";

interface QueueParts {
  /** The ClusterQueue's fields other than its resource groups. */
  fields?: string;
  flavor?: string;
  /** The name under which the ClusterQueue lists the flavor. */
  flavorName?: string;
}

export function queues({
  fields = "namespaceSelector: {}",
  flavor = "",
  flavorName = "general",
}: QueueParts = {}): Record<string, string> {
  const quotas = "- {name: cpu, nominalQuota: 16}\n- {name: memory, nominalQuota: 64Gi}";
  const groups = `resourceGroups:\n  - coveredResources: [cpu, memory]\n    flavors:\n      - name: ${flavorName}\n        resources:\n${indented(quotas, 10)}`;
  return beside(
    objectText(KUEUE_API, "LocalQueue", "research", "spec:\n  clusterQueue: shared", "ml"),
    objectText(KUEUE_API, "ClusterQueue", "shared", `spec:\n${indented(`${fields}\n${groups}`.trim(), 2)}`),
    objectText(KUEUE_API, "ResourceFlavor", "general", flavor && `spec:\n${indented(flavor, 2)}`),
  );
}

export const queued = (yaml = workersInNamespace(""), queue = "research"): string =>
  yaml.replace("namespace: ml", `namespace: ml\n  labels:\n    ${QUEUE_NAME}: ${queue}`);

/** An example in which only the queue differs. */
export const queueExample = (bad: QueueParts): Example => ({
  in: "RayCluster",
  bad: queued(),
  good: queued(),
  beside: queues(bad),
  besideGood: queues(),
});
