import { testRule } from "../../support/harness.js";
import { config, model } from "../../support/serve-cases.js";

const building = (builder, args, rest) =>
  config(
    `applications:\n  - import_path: ray.serve.llm:${builder}${args ? `\n    args:\n${args.replace(/^/gm, "      ")}` : ""}`,
    rest,
  );
/** The mistake is on the last line. */
const last = (yaml, rest) => model(yaml, { line: yaml.split("\n").at(-1).trim(), ...rest });
const engine = (line, rest) => last(`engine_kwargs:\n  ${line}`, rest);
const options = (line, rest) => last(`deployment_config:\n  ${line}`, rest);
const CHAT = "model_loading_config: {model_id: chat}";

testRule("serve/invalid-value", {
  reports: {
    "a quoted number of ranks": engine('tensor_parallel_size: "2"', { fixed: "tensor_parallel_size: 2" }),
    "a share of memory in percent": engine("gpu_memory_utilization: 90", { fixed: "gpu_memory_utilization: 0.9" }),
    "the same with its sign": engine("gpu_memory_utilization: 85%", { fixed: "gpu_memory_utilization: 0.85" }),
    "a short name for a type": engine("dtype: bf16", { severity: "warning", fixed: "dtype: bfloat16" }),
    "a length as on vLLM's command line": engine("max_model_len: 32k", {
      severity: "warning",
      fixed: "max_model_len: 32000",
    }),
    "ranks with a unit, without a fix": engine("tensor_parallel_size: 8Gi"),
    "a GPU by its label's name": last("accelerator_type: A100-80GB", { fixed: "accelerator_type: A100" }),
    "a number for a GPU, which quotes would not help": last("accelerator_type: 4"),
    "a type that only a later release lists": last("accelerator_type: MXC500", { ray: "2.52.1" }),
    "the engine in lowercase": last("llm_engine: vllm", { fixed: "llm_engine: vLLM" }),
    "`auto` replicas": options("num_replicas: auto", { message: "only `autoscaling_config`" }),
    "a quoted number of CPUs": options('ray_actor_options:\n    num_cpus: "2"', { fixed: "num_cpus: 2" }),
    "adapters in a folder": last("lora_config:\n  dynamic_lora_loading_path: /mnt/lora"),
    "a strategy in lowercase": last("placement_group_config:\n  bundles: [{GPU: 1}]\n  strategy: pack", {
      fixed: "strategy: PACK",
    }),
    "no model": building("build_openai_app", "llm_configs: []", { line: "llm_configs: []" }),
  },
  quiet: {
    "`auto` replicas on a later release": options("num_replicas: auto", { ray: "2.58.0" }),
    "another engine on a later release": last("llm_engine: SGLang", { ray: "2.58.0" }),
    "a newer GPU on a later release": last("accelerator_type: B300", { ray: "2.58.0" }),
    "a GPU that Ray renames": last("accelerator_type: A10"),
    "a quoted number that vLLM converts": engine('max_num_seqs: "64"'),
    "a model in a file": building("build_openai_app", "llm_configs: [models/chat.yaml]"),
  },
});

testRule("serve/refused-key", {
  reports: {
    "dashes for underscores": engine("max-model-len: 4096", { fixed: "max_model_len: 4096" }),
    "a flag that is not listed": engine("--some-new-flag: true", { fixed: "some_new_flag: true" }),
    "a misspelled argument": engine("tensor_paralel_size: 2", {
      severity: "warning",
      fixed: "tensor_parallel_size: 2",
    }),
    "an argument that Ray sets": engine("served_model_name: chat", { message: "`model_loading_config.model_id`" }),
    "a deployment's own bundles": options("placement_group_bundles: [{GPU: 1}]", {
      message: "`placement_group_config`",
    }),
    "a key that the release doesn't have yet": last("use_cpu: true", { ray: "2.52.1" }),
    "a key that the release has dropped": last("resources_per_bundle: {GPU: 1}"),
    "an unknown option on a later release": options("colour: red", { ray: "2.56.0", severity: "warning" }),
  },
  quiet: {
    "an argument of a newer vLLM": engine("enable_something_new: true"),
    "the server's own `host`": engine("host: 0.0.0.0"),
    "a key of an earlier release": last("resources_per_bundle: {GPU: 1}", { ray: "2.46.0" }),
    "a bundle for each worker": last("placement_group_config:\n  bundle_per_worker: {GPU: 1}", { ray: "2.59.0" }),
  },
});

testRule("serve/llm-builder", {
  reports: {
    "no arguments": building("build_openai_app", "", { line: "- import_path: ray.serve.llm:build_openai_app" }),
    "a builder for Python code": building("build_llm_deployment", CHAT, {
      line: "- import_path: ray.serve.llm:build_llm_deployment",
    }),
  },
  quiet: { "a builder of a later release": building("build_anthropic_app", "llm_configs: []") },
});

testRule("serve/llm-engine-conflict", {
  reports: {
    "another executor": last("engine_kwargs:\n  dtype: auto\n  distributed_executor_backend: mp", { fixed: "" }),
  },
  quiet: {
    "another executor on CPUs": last("use_cpu: true\nengine_kwargs:\n  distributed_executor_backend: mp"),
    "a later release": engine("disable_log_stats: true", { ray: "2.58.0" }),
  },
});

const SPREAD = `llm_config:\n  ${CHAT}\n  engine_kwargs: {data_parallel_size: 2}\n  experimental_configs: {dp_size_per_node: 2}`;
testRule("serve/llm-data-parallel", {
  reports: {
    "replicas of its own": building("build_dp_openai_app", `${SPREAD}\n  deployment_config:\n    num_replicas: 2`, {
      line: "num_replicas: 2",
    }),
  },
  quiet: { "the size alone under the plain builder": engine("data_parallel_size: 2") },
});

const half = (part, id) =>
  `${part}_config:\n  engine_kwargs: {kv_transfer_config: {kv_connector: NixlConnector}}\n  model_loading_config:\n    model_id: ${id}`;
testRule("serve/llm-prefill-decode", {
  reports: {
    "two ids": building("build_pd_openai_app", `${half("prefill", "chat")}\n${half("decode", "code")}`, {
      line: "model_id: code",
    }),
  },
  quiet: { "one id": building("build_pd_openai_app", `${half("prefill", "chat")}\n${half("decode", "chat")}`) },
});
