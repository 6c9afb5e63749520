// What the replicas of a Serve config request from the cluster.
import { type Ref, under } from "../../data/ref.js";
import { known } from "../../model/kubernetes/unknown.js";
import type { Context } from "../rule.js";
import { actorNeeds, bundleNeeds, type Need, summed } from "../shared/demands.js";
import type { Deployment, Scaling } from "../shared/reading/deployment.js";
import type { LlmModel } from "../shared/reading/llm-model.js";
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

function deploymentWorkload(deployment: Deployment): Workload {
  const size = fewestOf(deployment);
  const bundles = bundleNeeds(deployment);
  if (!bundles) {
    const most = known(() => deployment.max_replicas_per_node);
    const perNode = most === undefined ? undefined : { most, ref: under(deployment.ref, "max_replicas_per_node") };
    return { ...size, parts: [actorNeeds(deployment) ?? []], partName: "Each replica", perNode };
  }
  const strategy = known(() => deployment.placement_group_strategy);
  return strategy === "STRICT_PACK"
    ? { ...size, parts: [summed(bundles.flat())], partName: "With `STRICT_PACK`, each replica" }
    : { ...size, parts: bundles, partName: "The bundle", isSpread: strategy === "STRICT_SPREAD" };
}

/** An engine uses one GPU for each rank, on any nodes, unless the model lays out its own bundles or runs elsewhere. */
function modelGpus(model: LlmModel): Need | undefined {
  const { accelerator_type: type, engine_kwargs: engine } = model;
  if (model.placement_group_config ?? model.resources_per_bundle ?? model.accelerator_config ?? model.use_cpu)
    return undefined;
  if (type && /^(?:TPU|CPU|aws-|Intel|Ascend)/i.test(type)) return undefined;
  const [tensor, pipeline] = [Number(engine?.tensor_parallel_size ?? 1), Number(engine?.pipeline_parallel_size ?? 1)];
  if (!(tensor * pipeline >= 1)) return undefined;
  const key = tensor > 1 ? "tensor_parallel_size" : pipeline > 1 && "pipeline_parallel_size";
  const amount = tensor * pipeline;
  if (engine && key) return { resource: "GPU", amount, ref: under(engine.ref, key) };
  return type
    ? { resource: "GPU", amount, ref: under(model.ref, "accelerator_type") }
    : { resource: "GPU", amount, ref: model.ref, isDefault: true };
}

export function deploymentWorkloads(context: Context): Workload[] {
  const workloads: Workload[] = [];
  eachDeployment(context, (deployment) => workloads.push(deploymentWorkload(deployment)));
  return workloads;
}

/** The models of `ray.serve.llm`. Their one part may span nodes, so it only counts towards totals. */
export function modelWorkloads(context: Context): Workload[] {
  const workloads: Workload[] = [];
  eachModel(context, (model) => {
    const gpus = modelGpus(model);
    if (gpus) workloads.push({ ...fewestOf(model.deployment_config), parts: [[gpus]], partName: "Each replica" });
  });
  return workloads;
}
