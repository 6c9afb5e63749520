// The placement group of a replica of `ray.serve.llm`, built as Ray builds it.
import { type Ref, under } from "../../data/ref.js";
import { stringAt } from "../../data/value.js";
import { Version } from "../../model/formats/version.js";
import { has } from "../../model/kubernetes/unknown.js";
import { LLM_GPU_TYPES, rayNameOf } from "../../model/ray/accelerator-types.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { actorNeeds, namedNeeds, type Need, summed, typeNeed } from "./demands.js";
import type { LlmModel } from "./reading/llm-model.js";

/** No model has this many, and each is an item of a list. */
const MOST_RANKS = 4096;

/** A bundle that doesn't name `GPU` gets one on these releases. */
const defaultGpus = (ray: Version | undefined): number => (isRayIn(ray, RAY_FACTS.serveLlmDetails) ? 1 : 0);

/** What the engine's workers run on. Undefined for a kind of accelerator whose bundles are not known. */
export function deviceOf(model: LlmModel, ray: Version | undefined): "CPU" | "GPU" | undefined {
  const { accelerator_type: type, use_cpu: usesCpu } = model;
  if (usesCpu !== undefined) return usesCpu ? "CPU" : "GPU";
  const kind = stringAt(model.accelerator_config, ["kind"]);
  if (kind) return kind === "cpu" ? "CPU" : kind === "gpu" ? "GPU" : undefined;
  const { bundles = [], bundle_per_worker: repeated } = model.placement_group_config ?? {};
  const own = repeated ? [repeated] : bundles;
  if (own.length > 0) return own.some(({ GPU = defaultGpus(ray) }) => GPU > 0) ? "GPU" : "CPU";
  return !type || LLM_GPU_TYPES.includes(type) || rayNameOf(type) ? "GPU" : undefined;
}

/** Where the number of ranks is written, or else what shows best that the model needs a device. */
function ranksOf(model: LlmModel): { count: number; ref: Ref } {
  const { tensor_parallel_size: tensor = 1, pipeline_parallel_size: pipeline = 1 } = model.engine_kwargs ?? {};
  const key = tensor > 1 ? "tensor_parallel_size" : pipeline > 1 && "pipeline_parallel_size";
  const otherwise = model.accelerator_type ? under(model.ref, "accelerator_type") : model.ref;
  const count = Math.min(tensor * pipeline, MOST_RANKS);
  return { count, ref: key ? under(model.ref, "engine_kwargs", key) : otherwise };
}

function engineBundles(model: LlmModel, ray: Version | undefined): Need[][] | undefined {
  const { accelerator_type: type, placement_group_config: config } = model;
  const device = deviceOf(model, ray);
  const typed = type && device === "GPU" ? [typeNeed(type, under(model.ref, "accelerator_type"))] : [];
  const written = (bundle: Record<string, number>, ref: Ref): Need[] => {
    const isImplied = !has(bundle, "GPU") && defaultGpus(ray) > 0;
    const implied: Need[] = isImplied ? [{ resource: "GPU", amount: 1, ref, isDefault: true }] : [];
    return [...implied, ...namedNeeds(bundle, ref), ...typed.filter(({ resource }) => !has(bundle, resource))];
  };
  if (config?.bundles)
    return config.bundles.map((bundle, index) => written(bundle, under(config.ref, "bundles", index)));
  const { count, ref } = ranksOf(model);
  const one = config?.bundle_per_worker
    ? written(config.bundle_per_worker, under(config.ref, "bundle_per_worker"))
    : device && [{ resource: device, amount: 1, ref }, ...typed];
  return one && Array.from({ length: count }, () => one);
}

/** Undefined where other code decides. */
export function modelBundles(model: LlmModel, ray: Version | undefined): Need[][] | undefined {
  const isOwn =
    Boolean(model.server_cls) || has(model, "resources_per_bundle") || (model.llm_engine ?? "vLLM") !== "vLLM";
  const bundles = isOwn ? undefined : engineBundles(model, ray);
  if (!bundles) return undefined;
  const actor =
    actorNeeds({ ray_actor_options: model.deployment_config?.ray_actor_options ?? { ref: model.ref } }) ?? [];
  if (ray?.before(RAY_FACTS.replicaInFirstBundle.from)) return [...bundles, actor];
  const [first = [], ...others] = bundles;
  return [summed([...first, ...actor]), ...others];
}
