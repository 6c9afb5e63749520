// Pieces for examples that change a cluster's own fields together with an item of one of its lists.

export const indented = (yaml: string, by: number): string => yaml.replace(/^/gm, " ".repeat(by));

function template(name: string, containerFields: string): string {
  const container = `image: rayproject/ray:2.56.0\nresources:\n  limits: {cpu: 2, memory: 8Gi}\n${containerFields}`;
  return `template:\n  spec:\n    containers:\n      - name: ${name}\n${indented(container.trim(), 8)}`;
}

export function headWith(containerFields: string): string {
  return `headGroupSpec:\n${indented(template("ray-head", containerFields), 2)}`;
}

export function workerWith(groupFields: string): string {
  return `workerGroupSpecs:\n  - groupName: workers\n${indented(`${groupFields}\n${template("ray-worker", "")}`, 4)}`;
}
