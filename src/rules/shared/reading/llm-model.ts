// The arguments of `ray.serve.llm:build_openai_app`.
import { isMap } from "../../../data/value.js";
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { listOf, section, within } from "./collections.js";
import { environment, freeMap, scaling } from "./deployment.js";
import { APPLICATION_FAILS } from "./document.js";
import { anything, strictStr } from "./scalars.js";
import { nullable, required, type Shape, type ShapeType } from "./shape.js";

const BUILDER = /^ray\.serve\.llm[:.]build_openai_app$/;

/** The engine accepts many more. These size a replica, or are often written one level too high. */
const engine = section(
  {
    tensor_parallel_size: anything,
    pipeline_parallel_size: anything,
    max_model_len: anything,
    gpu_memory_utilization: anything,
    dtype: anything,
    trust_remote_code: anything,
  },
  { isOpen: true },
);

const loading = section(
  { model_id: required(strictStr), model_source: anything, tokenizer_source: anything },
  { rejectsOthers: true, synonyms: { model: "model_source", model_name: "model_id", model_path: "model_source" } },
);

const model = section(
  {
    model_loading_config: required(loading),
    accelerator_type: nullable(strictStr),
    runtime_env: nullable(environment),
    deployment_config: section({ ...scaling, max_ongoing_requests: anything }, { isOpen: true }),
    engine_kwargs: engine,
    placement_group_config: anything,
    resources_per_bundle: anything,
    accelerator_config: anything,
    use_cpu: anything,
    llm_engine: anything,
    lora_config: anything,
    server_cls: anything,
    experimental_configs: anything,
    log_engine_metrics: anything,
    callback_config: anything,
  },
  { rejectsOthers: true, synonyms: { engine_args: "engine_kwargs", engine_config: "engine_kwargs" } },
);

export type LlmModel = ShapeType<typeof model>;

const modelOrFile: Shape<LlmModel> = {
  expected: "a map or a file name",
  fields: model.fields,
  read: (value, site) => (isMap(value) ? model.read(value, site) : undefined),
};

const llmArguments = within(
  section(
    { llm_configs: required(listOf(modelOrFile)), ingress_cls_config: anything, ingress_deployment_config: anything },
    { rejectsOthers: true, synonyms: { llm_config: "llm_configs", models: "llm_configs" } },
  ),
  { outcome: APPLICATION_FAILS, verified: RAY_FACTS.serveLlm },
);

/** Only a builder that ships with Ray gives `args` a known meaning. */
export const builderArguments: Shape<ShapeType<typeof llmArguments>> = {
  expected: "a map",
  read(value, site) {
    const builder = site.frame?.written.import_path;
    const isLlm = typeof builder === "string" && BUILDER.test(builder);
    return isLlm ? llmArguments.read(value, site) : freeMap.read(value, site) && { ref: site.ref };
  },
};
