import type { Container, ResourceRequirements } from "./generated/kubernetes-types.js";
import type { Nanos } from "./quantity.js";

export type SizedContainer = Pick<Container, "resources" | "restartPolicy">;

/** A request defaults to its limit. */
export function requestIn(resources: ResourceRequirements | undefined, name: string): string | number | undefined {
  return resources?.requests?.[name] ?? resources?.limits?.[name];
}

/** As the scheduler counts: sidecars add to what starts after them, and another init container only has to fit while it runs. */
export function totalRequest<Sized extends SizedContainer>(
  pod: { containers: Sized[]; initContainers?: Sized[] },
  requestOf: (container: Sized) => Nanos,
): Nanos {
  let [running, peak] = [0n, 0n];
  for (const container of pod.initContainers ?? []) {
    const needed = running + requestOf(container);
    if (container.restartPolicy === "Always") running = needed;
    if (needed > peak) peak = needed;
  }
  for (const container of pod.containers) running += requestOf(container);
  return running > peak ? running : peak;
}
