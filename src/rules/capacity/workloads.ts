// What the replicas of a Serve config request from the cluster.
import { type Ref, under } from "../../data/ref.js";
import { derived } from "../../model/derived.js";
import { known } from "../../model/kubernetes/unknown.js";
import { configRayVersion } from "../../model/ray/image.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import type { Context } from "../rule.js";
import { actorNeeds, bundleNeeds, type Need, summed } from "../shared/demands.js";
import { modelBundles } from "../shared/model-bundles.js";
import type { Deployment, Scaling } from "../shared/reading/deployment.js";
import { isDataParallel } from "../shared/reading/llm-builders.js";
import { eachDeployment, eachModel } from "../shared/reading/serve-config.js";

export interface Workload {
  /** What one replica requests. Each part must fit on one node. */
  parts: Need[][];
  /** What messages call one part. */
  partName: string;
  /** The replicas that must run before the application does. */
  fewest: number;
  fewestRef?: Ref;
  /** The most parts that may share a node, and the field that says so. */
  perNode?: { most: number; ref: Ref };
  /** Each part of a replica needs a separate node. */
  isSpread?: boolean;
  /** Ray makes the parts, in a way that depends on its release. */
  isModel?: true;
}

/** Where the number is unknown or left to the code, it is assumed to be 1. */
function fewestOf(scaling: Scaling | undefined): Pick<Workload, "fewest" | "fewestRef"> {
  const stated = known(() => {
    const { num_replicas: count, autoscaling_config: autoscaling } = scaling ?? {};
    if (scaling && typeof count === "number") return { fewest: count, fewestRef: under(scaling.ref, "num_replicas") };
    return autoscaling?.min_replicas === undefined
      ? undefined
      : { fewest: autoscaling.min_replicas, fewestRef: under(autoscaling.ref, "min_replicas") };
  });
  return stated ?? { fewest: 1 };
}

function placed(bundles: Need[][], strategy: string | undefined, partName: string): Omit<Workload, "fewest"> {
  return strategy === "STRICT_PACK"
    ? { parts: [summed(bundles.flat())], partName: "With `STRICT_PACK`, each replica" }
    : { parts: bundles, partName, isSpread: strategy === "STRICT_SPREAD" };
}

function deploymentWorkload(deployment: Deployment): Workload {
  const size = fewestOf(deployment);
  const bundles = bundleNeeds(deployment);
  if (!bundles) {
    const most = known(() => deployment.max_replicas_per_node);
    const perNode = most === undefined ? undefined : { most, ref: under(deployment.ref, "max_replicas_per_node") };
    return { ...size, parts: [actorNeeds(deployment) ?? []], partName: "Each replica", perNode };
  }
  return {
    ...size,
    ...placed(
      bundles,
      known(() => deployment.placement_group_strategy),
      "The bundle",
    ),
  };
}

function deploymentWorkloads(context: Context): Workload[] {
  const workloads: Workload[] = [];
  eachDeployment(context, (deployment) => workloads.push(deploymentWorkload(deployment)));
  return workloads;
}

function modelWorkloads(context: Context): Workload[] {
  const { likely } = configRayVersion(context.cluster);
  const workloads: Workload[] = [];
  eachModel(context, (model, args) => {
    const bundles = modelBundles(model, likely);
    if (!bundles) return;
    const ranks = isDataParallel(model, args, likely) ? Number(model.engine_kwargs?.data_parallel_size) : 1;
    const isPacked = ranks > 1 && isRayIn(likely, RAY_FACTS.serveLlmDetails);
    const strategy = isPacked ? "STRICT_PACK" : model.placement_group_config?.strategy;
    const size =
      ranks > 1
        ? { fewest: ranks, fewestRef: under(model.ref, "engine_kwargs", "data_parallel_size") }
        : fewestOf(model.deployment_config);
    workloads.push({ ...size, ...placed(bundles, strategy, "A bundle of the model"), isModel: true });
  });
  return workloads;
}

export const workloadsOf = derived((context: Context): Workload[] => [
  ...deploymentWorkloads(context),
  ...modelWorkloads(context),
]);
