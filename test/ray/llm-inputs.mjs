// The arguments of the builders of `ray.serve.llm`.
import { ANY_VALUES, combinations, flow, items, lines } from "./manifests.mjs";
import { ACTOR, AUTOSCALING, DEPLOYMENT, ENVIRONMENT, SCALINGS } from "./serve-inputs.mjs";

const model = (fields) => lines({ model_loading_config: "{model_id: chat}", ...fields });
const TRANSFER = "{kv_connector: NixlConnector, kv_role: kv_both}";
const PLACES = ["s3://b/m", "gs://b/m", "gcs://b/m", "abfss://c@d/m", "azure://c/m", "https://example.com/m", "/mnt/m"];

/** vLLM is not installed, so only the arguments that Ray itself reads get every value. */
const ENGINE = ["model", "served_model_name", "distributed_executor_backend", "disable_log_stats"];

function addModels(inputs) {
  const serving = (fields) => inputs.llm("build_openai_app", lines({ llm_configs: items(model(fields)) }));
  const under =
    (key, base, outer = serving) =>
    (fields) =>
      outer({ [key]: lines({ ...base, ...fields }) });
  const [loading, deployment] = [under("model_loading_config", { model_id: "chat" }), under("deployment_config")];
  inputs.fields("llm model", "LLMConfig", serving, {
    accelerator_type: [
      ...inputs.schemas.accelerators,
      "A10",
      "l4",
      "nvidia-l4",
      "A100-80GB",
      "H100-80G",
      "A40",
      "GPU",
      "MXC500",
    ],
    llm_engine: ["vLLM", "vllm", "sglang"],
    experimental_configs: ["{num_ingress_replicas: 2}", "{num_router_replicas: 2}"],
    use_cpu: ["true"],
    accelerator_config: ["{kind: gpu}"],
    resources_per_bundle: ["{GPU: 1}"],
    engine_args: ["{}"],
    tensor_parallel_size: ["2"],
  });
  inputs.fields("llm model_loading_config", "ModelLoadingConfig", loading, { model_source: ["org/model", ...PLACES] });
  inputs.fields("llm model_source", "CloudMirrorConfig", under("model_source", {}, loading), {
    bucket_uri: PLACES,
    extra_files: ["[{bucket_uri: s3://b/f, destination_path: /f}]", "[{bucket_uri: s3://b/f}]"],
  });
  inputs.fields("llm lora_config", "LoraConfig", under("lora_config"), { dynamic_lora_loading_path: PLACES });
  inputs.fields("llm callback_config", "CallbackConfig", under("callback_config"));
  inputs.fields(
    "llm placement_group_config",
    "PlacementGroupConfig",
    under("placement_group_config", { bundles: "[{GPU: 1}]" }),
    {
      strategy: ["STRICT_PACK", "SPREAD", "pack"],
      bundles: ["[{GPU: 1}, {GPU: 1}]", "{GPU: 1}", "[{}]", "[{GPU: 1}, {GPU: 0}]"],
      bundle_per_worker: ["{GPU: 1}"],
    },
  );
  inputs.fields(
    "llm bundle",
    "BundleConfig",
    (fields) => under("placement_group_config")({ bundles: items(lines(fields)) }),
    { licence: ["1", "-1", '"1"'], memory: ["8Gi"] },
  );
  // Ray makes a bundle for each rank, and would run out of memory on the largest number.
  const sizes = ANY_VALUES.filter((value) => !(Number(value) > 100));
  inputs.fields("llm engine_kwargs", ENGINE, under("engine_kwargs"), {
    tensor_parallel_size: sizes,
    pipeline_parallel_size: sizes,
    distributed_executor_backend: ["ray", "mp"],
    max_model_len: ["4096"],
    gpu_memory_utilization: ["0.9", "1", "90"],
    enable_prefix_caching: ["true"],
    maxModelLen: ["4096"],
    "--dtype": ["half"],
  });
  inputs.fields("llm deployment_config", "deployment", deployment, {
    ...DEPLOYMENT,
    min_replicas: ["1"],
    num_gpus: ["1"],
  });
  inputs.fields("llm ray_actor_options", "RayActorOptionsSchema", under("ray_actor_options", {}, deployment), ACTOR);
  inputs.fields(
    "llm autoscaling_config",
    "AutoscalingConfig",
    under("autoscaling_config", { max_replicas: "4" }, deployment),
    AUTOSCALING,
  );
  inputs.fields("llm runtime_env", ["working_dir", "pip", "env_vars"], under("runtime_env"), ENVIRONMENT);
  inputs.each("llm deployment_config", SCALINGS.slice(1), deployment);
  const crossed = [
    ...combinations({ engine_kwargs: ["{disable_log_stats: true}"], log_engine_metrics: ["true", "false", "null"] }),
    ...combinations({
      engine_kwargs: ["{distributed_executor_backend: mp}", '{tensor_parallel_size: "2"}'],
      use_cpu: [undefined, "true"],
      placement_group_config: [undefined, "{bundles: [{CPU: 1, GPU: 0}]}", "{bundles: [{CPU: 1}]}"],
    }),
  ];
  inputs.each("llm model", crossed, serving);
}

function addBuilders(inputs) {
  const [plain, transferring] = [model({}), model({ engine_kwargs: flow({ kv_transfer_config: TRANSFER }) })];
  const parallel = model({ engine_kwargs: "{data_parallel_size: 2}", experimental_configs: "{dp_size_per_node: 2}" });
  const builder = (name, base) => (fields) => inputs.llm(name, lines({ ...base, ...fields }));
  const openai = builder("build_openai_app", { llm_configs: items(plain) });
  const split = builder("build_pd_openai_app", { prefill_config: transferring, decode_config: transferring });
  const spread = builder("build_dp_openai_app", { llm_config: parallel });
  const other = model({
    model_loading_config: "{model_id: code}",
    engine_kwargs: flow({ kv_transfer_config: TRANSFER }),
  });
  inputs.fields("llm build_openai_app", "LLMServingArgs", openai, {
    llm_configs: [plain, items(plain, plain), items(plain, other)],
    llm_config: [plain],
  });
  inputs.fields("llm build_pd_openai_app", "PDServingArgs", split, { decode_config: [plain, other] });
  inputs.fields("llm build_dp_openai_app", "DPOpenAiServingArgs", spread, { llm_config: [plain] });
  inputs.fields("llm ingress_cls_config", "IngressClsConfig", (fields) =>
    openai({ ingress_cls_config: lines(fields) }),
  );
  inputs.fields("llm proxy_cls_config", "ProxyClsConfig", (fields) => split({ proxy_cls_config: lines(fields) }));
  inputs.fields(
    "llm ingress_deployment_config",
    "deployment",
    (fields) => openai({ ingress_deployment_config: lines(fields) }),
    DEPLOYMENT,
  );
  const scalings = [
    "{num_replicas: 2}",
    "{num_replicas: auto}",
    "{autoscaling_config: {min_replicas: 2}}",
    "{autoscaling_config: {max_replicas: 2}}",
  ];
  for (const [name, build] of Object.entries({ openai, split, spread }))
    inputs.each(`llm ${name} ingress_deployment_config`, scalings, (value) =>
      build({ ingress_deployment_config: value }),
    );
  inputs.each("llm split proxy_deployment_config", scalings, (value) => split({ proxy_deployment_config: value }));
  const parallels = combinations({
    engine_kwargs: ["1", "2", '"2"', "0"].map((size) =>
      flow({ data_parallel_size: size, kv_transfer_config: TRANSFER }),
    ),
    experimental_configs: [undefined, "{dp_size_per_node: 2}"],
    deployment_config: [undefined, "{num_replicas: 2}", "{autoscaling_config: {max_replicas: 2}}"],
  });
  inputs.each("llm spread", parallels, (fields) => spread({ llm_config: model(fields) }));
  inputs.each("llm split", parallels, (fields) => split({ decode_config: model(fields) }));
  for (const name of [
    "build_openai_app",
    "build_pd_openai_app",
    "build_dp_openai_app",
    "build_llm_deployment",
    "build_dp_deployment",
    "build_open_ai_app",
  ])
    inputs.each(`llm ${name} args`, [undefined, "{}", plain, lines({ llm_configs: items(plain) })], (args) =>
      inputs.llm(name, args),
    );
}

export function addLlmInputs(inputs) {
  if (inputs.schemas.fields.LLMConfig.length === 0) return;
  addModels(inputs);
  addBuilders(inputs);
}
