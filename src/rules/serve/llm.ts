import { nearest } from "../../data/nearest.js";
import { under } from "../../data/ref.js";
import { Unknown } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { isTruthy } from "../../model/formats/python.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { configRayVersion } from "../../model/ray/image.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, remove, type Report, type RuleTable, set, unsafeFix, writeFix } from "../rule.js";
import { indented } from "../shared/cluster-examples.js";
import { deviceOf } from "../shared/model-bundles.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS } from "../shared/reading/document.js";
import { isDataParallel, LLM_BUILDERS, type LlmArguments, llmImportOf } from "../shared/reading/llm-builders.js";
import type { LlmModel } from "../shared/reading/llm-model.js";
import { type Application, eachModel, onApplication } from "../shared/reading/serve-config.js";
import { withLlm } from "../shared/serve-examples.js";

const MODEL = "model_loading_config: {model_id: chat}";
const building = (builder: string, args: string): string =>
  withLlm(`import_path: ray.serve.llm:${builder}\nargs:\n${indented(args, 2)}`);
const withModel = (yaml: string): string =>
  building("build_openai_app", `llm_configs:\n  - ${MODEL}\n${indented(yaml, 4)}`);
const spread = (yaml: string): string =>
  building(
    "build_dp_openai_app",
    `llm_config:\n  ${MODEL}\n  engine_kwargs: {data_parallel_size: 2}\n${indented(yaml, 2)}`,
  );
const split = (engine: string): string =>
  building(
    "build_pd_openai_app",
    ["prefill", "decode"].map((part) => `${part}_config:\n  ${MODEL}\n  engine_kwargs:\n    ${engine}`).join("\n"),
  );

/** These take a Python object and further parameters, so Serve cannot call them with `args`. */
const FOR_CODE = ["build_llm_deployment", "build_dp_deployment"];

function checkBuilder(app: Application, context: Context): void {
  const name = llmImportOf(app.import_path);
  if (name === undefined) return;
  const at = under(app.ref, "import_path");
  if (LLM_BUILDERS.has(name)) {
    if (has(app, "args")) return;
    const message = `${code(name)} builds the application from \`args\`, which is not set. ${APPLICATION_FAILS}. Add \`args\` with the models.`;
    return reportConfigError(context, { at, message }, RAY_FACTS.serveLlm);
  }
  const meant = FOR_CODE.includes(name) ? undefined : nearest(name, LLM_BUILDERS.keys());
  if (!meant && !FOR_CODE.includes(name)) return;
  const message = `${code(name)} is not a builder that a Serve config can use. ${APPLICATION_FAILS}. Use ${listed((meant ? [meant] : [...LLM_BUILDERS.keys()]).map(code), "or")}.`;
  const fix = writeFix(at, meant && app.import_path?.replace(name, meant));
  reportConfigError(context, { at, message, fix }, RAY_FACTS.serveLlmDetails);
}

/** Later releases lift these limits, so nothing is reported for them. */
function reportDetail(context: Context, report: Report): void {
  const range = RAY_FACTS.serveLlmDetails;
  if (isRayIn(configRayVersion(context.cluster).likely, range)) reportConfigError(context, report, range);
}

function checkLogStats(model: LlmModel, context: Context): void {
  const metrics = under(model.ref, "log_engine_metrics");
  const { engine_kwargs: engine } = model;
  if (!engine || !isTruthy(engine.disable_log_stats) || model.log_engine_metrics === false) return;
  if (context.written(metrics) === null) return;
  reportDetail(context, {
    at: under(engine.ref, "disable_log_stats"),
    message: `\`disable_log_stats\` cannot be set while \`log_engine_metrics\` is on, as it is by default. ${APPLICATION_FAILS}. Remove it, or set \`log_engine_metrics: false\`.`,
    also: [{ at: metrics, message: "The engine's metrics" }],
    fix: unsafeFix("Turn the engine's metrics off too", set(metrics, false)),
  });
}

function checkBackend(model: LlmModel, context: Context): void {
  const { likely } = configRayVersion(context.cluster);
  const at = under(model.ref, "engine_kwargs", "distributed_executor_backend");
  const backend = context.written(at);
  if (backend === undefined || backend === "ray" || backend instanceof Unknown) return;
  if (isRayIn(likely, RAY_FACTS.fieldsAfter252) && deviceOf(model, likely) !== "GPU") return;
  reportDetail(context, {
    at,
    message: `Ray runs the engine's workers itself, so \`distributed_executor_backend\` can only be \`ray\`. ${APPLICATION_FAILS}. Remove it.`,
    fix: unsafeFix("Remove it", remove(at)),
  });
}

function checkDataParallel(model: LlmModel, context: Context): void {
  const sizeRef = under(model.ref, "engine_kwargs", "data_parallel_size");
  const size = model.engine_kwargs?.data_parallel_size ?? 1;
  if (!has(model.experimental_configs, "dp_size_per_node"))
    return reportDetail(context, {
      at: model.ref,
      message: `A data-parallel model requires \`experimental_configs.dp_size_per_node\`. ${APPLICATION_FAILS}. Set it to the number of ranks on one node.`,
      offending: "dp_size_per_node",
    });
  if (!Number.isInteger(size) || Number(size) < 1)
    return reportDetail(context, {
      at: sizeRef,
      message: `\`data_parallel_size\` must be a whole number above 0, without quotes. ${APPLICATION_FAILS}.`,
    });
  const key = ["num_replicas", "autoscaling_config"].find((own) => has(model.deployment_config, own));
  if (size === 1 || !key) return;
  reportDetail(context, {
    at: under(model.ref, "deployment_config", key),
    message: `A data-parallel model has one replica for each rank, so it cannot have ${code(key)}. ${APPLICATION_FAILS}. Remove it.`,
    also: [{ at: sizeRef, message: "The number of ranks" }],
  });
}

function checkSplit(args: LlmArguments, context: Context): void {
  each(["prefill_config", "decode_config"] as const, (key) => {
    const model = args[key];
    if (!model || has(model.engine_kwargs, "kv_transfer_config")) return;
    const message = `${code(key)} has no \`engine_kwargs.kv_transfer_config\`, by which prefill hands its cache to decode. ${APPLICATION_FAILS}. Set it in both models.`;
    reportConfigError(context, { at: model.engine_kwargs?.ref ?? model.ref, message }, RAY_FACTS.serveLlmDetails);
  });
  const [prefill, decode] = [args.prefill_config?.model_loading_config, args.decode_config?.model_loading_config];
  if (!prefill || !decode || prefill.model_id === decode.model_id) return;
  const report = {
    at: under(decode.ref, "model_id"),
    message: `Prefill and decode must have the same \`model_id\`. ${APPLICATION_FAILS}. Use ${code(prefill.model_id ?? "")} in both.`,
    also: [{ at: under(prefill.ref, "model_id"), message: "The prefill model" }],
  };
  reportConfigError(context, report, RAY_FACTS.serveLlmDetails);
}

export const serveLlm: RuleTable = {
  title: "Models of `ray.serve.llm`",
  references: ["ray:python/ray/llm/_internal/serve/core/configs/llm_config.py"],
  rules: [
    {
      id: "serve/llm-builder",
      severity: "error",
      summary: "An application cannot be built by what it imports from `ray.serve.llm`",
      explanation:
        "A Serve config can use `build_openai_app`, `build_pd_openai_app` and `build_dp_openai_app`, each with `args`. `build_llm_deployment` and `build_dp_deployment` are for Python code. The keys and values of `args` are checked by the rules about [the config's structure](config-structure.md).",
      references: ["ray:python/ray/serve/llm/__init__.py"],
      example: {
        in: "service",
        bad: building("build_open_ai_app", `llm_configs:\n  - ${MODEL}`),
        good: building("build_openai_app", `llm_configs:\n  - ${MODEL}`),
      },
      service: onApplication(checkBuilder),
    },
    {
      id: "serve/llm-engine-conflict",
      severity: "error",
      summary: "An engine argument conflicts with how Ray runs the model",
      explanation:
        "Ray's metrics need the engine's statistics, so `disable_log_stats` requires `log_engine_metrics: false`. On GPUs, `distributed_executor_backend` can only be `ray`. This is reported for Ray 2.52 to 2.54.",
      references: ["ray:python/ray/llm/_internal/serve/engines/vllm/vllm_models.py"],
      example: {
        in: "service",
        bad: withModel("engine_kwargs:\n  disable_log_stats: true"),
        good: withModel("engine_kwargs:\n  disable_log_stats: true\nlog_engine_metrics: false"),
      },
      service(_service, context) {
        eachModel(context, (model) => each([checkLogStats, checkBackend], (check) => check(model, context)));
      },
    },
    {
      id: "serve/llm-data-parallel",
      severity: "error",
      summary: "A data-parallel model lacks its size per node, or sets its own replicas",
      explanation:
        "`build_dp_openai_app` starts a replica for each rank of `data_parallel_size`, as does `build_pd_openai_app` from Ray 2.54. The model needs `experimental_configs.dp_size_per_node`, and with several ranks can have neither `num_replicas` nor `autoscaling_config`. This is reported for Ray 2.52 to 2.54.",
      references: ["ray:python/ray/llm/_internal/serve/serving_patterns/data_parallel/builder.py"],
      example: {
        in: "service",
        bad: spread("accelerator_type: L4"),
        good: spread("accelerator_type: L4\nexperimental_configs: {dp_size_per_node: 1}"),
      },
      service(_service, context) {
        const { likely } = configRayVersion(context.cluster);
        eachModel(context, (model, args) => isDataParallel(model, args, likely) && checkDataParallel(model, context));
      },
    },
    {
      id: "serve/llm-prefill-decode",
      severity: "error",
      summary: "The prefill and decode models don't make a pair",
      explanation:
        "Both models of `build_pd_openai_app` must have the same `model_id`, and a `kv_transfer_config` in `engine_kwargs`. This was verified for Ray 2.52 to 2.54, and is a warning on other releases.",
      references: ["ray:python/ray/llm/_internal/serve/serving_patterns/prefill_decode/builder.py"],
      example: {
        in: "service",
        bad: split("max_model_len: 8192"),
        good: split("kv_transfer_config: {kv_connector: NixlConnector, kv_role: kv_both}"),
      },
      service: onApplication(({ args }, context) => args && checkSplit(args, context)),
    },
  ],
};
