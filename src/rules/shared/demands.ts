import { groupBy } from "../../data/collections.js";
import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { eachEntry, known } from "../../model/kubernetes/unknown.js";
import { ACCELERATOR_TYPE } from "../../model/ray/accelerator-types.js";
import { MIB } from "../../model/ray/resources.js";
import type { Deployment } from "./reading/deployment.js";

/** An amount of one resource that something requests from a node. */
export interface Need {
  /** Ray's name for it: `CPU`, `GPU`, `memory` or a custom one. */
  resource: string;
  amount: number;
  ref: Ref;
  isDefault?: true;
  /** The field's key is the resource's name. */
  isNamedByKey?: true;
}

/** Ray requests this much of an accelerator type, as a way of picking nodes. */
const TYPE_SHARE = 0.001;

/** The resources that have their own options, and must not be set under `resources`. */
export const OWN_OPTIONS = new Map([
  ["CPU", "num_cpus"],
  ["GPU", "num_gpus"],
  ["memory", "memory"],
]);

export function described(resource: string, amount: number): string {
  const rounded = Number(amount.toFixed(4));
  if (resource === "CPU" || resource === "GPU") return `${rounded} ${resource}${rounded === 1 ? "" : "s"}`;
  if (resource === "memory") return `${Number((amount / 1024 / MIB).toPrecision(4))} GiB of memory`;
  if (resource.startsWith(ACCELERATOR_TYPE)) return `the accelerator ${code(resource.slice(ACCELERATOR_TYPE.length))}`;
  return `${rounded} of ${code(resource)}`;
}

export const typeNeed = (type: string, ref: Ref): Need => ({
  resource: ACCELERATOR_TYPE + type,
  amount: TYPE_SHARE,
  ref,
});

export function namedNeeds(amounts: Record<string, number> | undefined, ref: Ref): Need[] {
  const needs: Need[] = [];
  eachEntry(amounts, (resource, amount) => {
    if (amount > 0) needs.push({ resource, amount, ref: under(ref, resource), isNamedByKey: true });
  });
  return needs;
}

/** What a replica's actor requests, as far as it is known. Undefined where the config leaves that to the code. */
export function actorNeeds({ ray_actor_options: options }: Pick<Deployment, "ray_actor_options">): Need[] | undefined {
  if (!options) return undefined;
  const { ref } = options;
  const option = (resource: string, key: "num_cpus" | "num_gpus" | "memory"): Need | undefined =>
    known(() => {
      const amount = options[key];
      if (amount === undefined && key === "num_cpus") return { resource, amount: 1, ref, isDefault: true };
      return amount ? { resource, amount, ref: under(ref, key) } : undefined;
    });
  const type = known(() => options.accelerator_type);
  const custom = known(() => namedNeeds(options.resources, under(ref, "resources"))) ?? [];
  return [
    option("GPU", "num_gpus"),
    ...custom.filter(({ resource }) => !OWN_OPTIONS.has(resource)),
    type ? typeNeed(type, under(ref, "accelerator_type")) : undefined,
    option("memory", "memory"),
    option("CPU", "num_cpus"),
  ].filter((need) => need !== undefined);
}

export function bundleNeeds({
  ref,
  placement_group_bundles: bundles,
}: Pick<Deployment, "ref" | "placement_group_bundles">): Need[][] | undefined {
  return bundles?.map((bundle, index) => namedNeeds(bundle, under(ref, "placement_group_bundles", index)));
}

/** The needs together, each resource at the place where it is first requested. */
export function summed(needs: readonly Need[]): Need[] {
  return [...groupBy(needs, ({ resource }) => resource).values()].map((same) =>
    same.reduce((total, { amount }) => ({ ...total, amount: total.amount + amount, isDefault: undefined })),
  );
}
