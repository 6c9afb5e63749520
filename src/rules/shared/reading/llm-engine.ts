// A model's `engine_kwargs`. Ray reads a few of them itself, and hands the rest to vLLM.
import { childOf } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { VLLM_ARGUMENTS } from "../../../model/ray/vllm.js";
import { writeFix } from "../../rule.js";
import { section, within } from "./collections.js";
import { freeMap, SHARE } from "./deployment.js";
import { refusedKey } from "./llm-deployment.js";
import { anything, bool, choiceOf, int, number, POSITIVE, strictInt } from "./scalars.js";
import { checked, nullable, type Shape } from "./shape.js";

/** No vLLM has judged these checks, and the image doesn't show its release. */
const forVllm = <Result>(shape: Shape<Result>): Shape<Result> => nullable(within(shape, { isUnproven: true }));

/** Ray multiplies the sizes to make the bundles, unless the model lays out its own. */
const ranks: Shape<number> = {
  expected: int(POSITIVE).expected,
  read(value, site) {
    const hasOwnBundles = childOf(site.frame?.parent?.written, "placement_group_config");
    return (hasOwnBundles ? forVllm(int(POSITIVE)) : strictInt(POSITIVE)).read(value, site);
  },
};

const memoryShare = checked(number(), (share, site) => {
  if (SHARE.includes(share)) return share;
  const meant = share >= 10 && share <= 100 ? share / 100 : undefined;
  const advice = meant ? `It is a fraction, so use ${code(meant)}.` : "";
  return site.invalid(`a number ${SHARE.words}`, code(share), advice, { fix: writeFix(site.ref, meant) });
});

const dtype = choiceOf(["auto", "bfloat16", "float16", "float32", "half", "float"], {
  bf16: "bfloat16",
  fp16: "float16",
  fp32: "float32",
});

const count = forVllm(int(POSITIVE));
const flag = forVllm(bool);

export const engine = section(
  {
    ...Object.fromEntries(VLLM_ARGUMENTS.map((name) => [name, anything])),
    model: refusedKey("Ray sets it from `model_loading_config.model_source`"),
    served_model_name: refusedKey("Ray sets it from `model_loading_config.model_id`"),
    tensor_parallel_size: ranks,
    pipeline_parallel_size: ranks,
    data_parallel_size: anything,
    distributed_executor_backend: anything,
    disable_log_stats: anything,
    kv_transfer_config: nullable(freeMap),
    gpu_memory_utilization: memoryShare,
    dtype: forVllm(dtype),
    // -1 fits the length to the memory.
    max_model_len: forVllm(int()),
    max_num_seqs: count,
    max_num_batched_tokens: count,
    max_loras: count,
    max_lora_rank: count,
    enforce_eager: flag,
    trust_remote_code: flag,
    enable_lora: flag,
    enable_prefix_caching: flag,
    enable_chunked_prefill: flag,
    enable_auto_tool_choice: flag,
  },
  {
    rejectsOthers: true,
    isOpen: true,
    synonyms: {
      tp: "tensor_parallel_size",
      tp_size: "tensor_parallel_size",
      tensor_parallel: "tensor_parallel_size",
      pp_size: "pipeline_parallel_size",
      max_model_length: "max_model_len",
      context_length: "max_model_len",
      torch_dtype: "dtype",
    },
  },
);
