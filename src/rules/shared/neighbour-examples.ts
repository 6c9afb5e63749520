// The other objects in the manual's examples.
import { indented } from "./cluster-examples.js";

export function objectText(apiVersion: string, kind: string, name: string, rest = "", namespace?: string): string {
  const metadata = `metadata:\n  name: ${name}\n${namespace ? `  namespace: ${namespace}\n` : ""}`;
  return `apiVersion: ${apiVersion}\nkind: ${kind}\n${metadata}${rest ? `${rest}\n` : ""}`;
}

export const beside = (...objects: string[]): Record<string, string> => ({ "platform.yaml": objects.join("---\n") });

/** A worker group's pod with these fields, and its Ray container with those, in a resource of the namespace `ml`. */
export function workersInNamespace(
  podFields: string,
  containerFields = "resources:\n  limits: {cpu: 2, memory: 8Gi}",
): string {
  const container = `- name: ray-worker\n  image: rayproject/ray:2.56.0\n${indented(containerFields, 2)}`;
  const pod = `${podFields}\ncontainers:\n${indented(container, 2)}`.trim();
  const group = `- groupName: workers\n  replicas: 2\n  minReplicas: 2\n  maxReplicas: 2\n  template:\n    spec:\n${indented(pod, 6)}`;
  return `metadata:\n  namespace: ml\nspec:\n  workerGroupSpecs:\n${indented(group, 4)}`;
}
