// One model of `ray.serve.llm`.
import { differsOnlyInCase, nearest } from "../../../data/nearest.js";
import { isMap } from "../../../data/value.js";
import { code } from "../../../data/words.js";
import { has } from "../../../model/kubernetes/unknown.js";
import { llmTypesOf, rayNameOf } from "../../../model/ray/accelerator-types.js";
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { set, unsafeFix, writeFix } from "../../rule.js";
import { listOf, mapOf, section, within } from "./collections.js";
import { CLOSED, environment, freeMap, notNegative, strategy, strictAmount } from "./deployment.js";
import { modelDeployment, onDetailedRelease, refusedKey } from "./llm-deployment.js";
import { engine } from "./llm-engine.js";
import { anything, bool, choiceOf, importable, int, number, optional, POSITIVE, strictStr } from "./scalars.js";
import { added, after252, checked, nullable, required, type Shape, type ShapeType } from "./shape.js";

/** No message shows the text, which may contain a token. */
const bucket = checked(strictStr, (uri, site) => {
  if (/^(?:(?:s3|gs|abfss|azure):\/\/|pyarrow-)/.test(uri)) return uri;
  const meant = uri.startsWith("gcs://") ? uri.replace("gcs", "gs") : undefined;
  const isPath = uri.startsWith("/") && site.path.at(-1) === "bucket_uri";
  const advice = meant
    ? "Use `gs://`."
    : isPath
      ? "For a local folder, make the path the value of `model_source`."
      : "";
  const found = uri.includes("://") ? "another kind of URI" : "not a URI";
  return site
    .with({ verified: RAY_FACTS.serveLlmDetails })
    .invalid("a URI with `s3://`, `gs://`, `abfss://` or `azure://`", found, advice, {
      fix: meant ? unsafeFix("Use `gs://`", set(site.ref, meant)) : undefined,
      offending: found,
    });
});

const extraFile = section({ bucket_uri: required(strictStr), destination_path: required(strictStr) }, CLOSED);
const mirror = section(
  { bucket_uri: nullable(bucket), extra_files: listOf(extraFile) },
  { ...CLOSED, synonyms: { uri: "bucket_uri", bucket: "bucket_uri", path: "bucket_uri" } },
);

const source: Shape<unknown> = {
  expected: "a model's name, a path or a map",
  nullable: true,
  fields: mirror.fields,
  read: (value, site) => (isMap(value) ? mirror : strictStr).read(value, site),
};

const loading = section(
  { model_id: required(strictStr), model_source: source, tokenizer_source: nullable(strictStr) },
  { rejectsOthers: true, synonyms: { model: "model_source", model_name: "model_id", model_path: "model_source" } },
);

const lora = section(
  {
    dynamic_lora_loading_path: nullable(bucket),
    max_num_adapters_per_replica: int(POSITIVE),
    download_timeout_s: nullable(number()),
    max_download_tries: int(),
  },
  CLOSED,
);

const acceleratorType = checked(strictStr, (type, outer) => {
  // Ray renames this one.
  if (type === "A10") return "A10G";
  const [site, { likely }] = [onDetailedRelease(outer), outer.reader.ray];
  const types = likely && llmTypesOf(likely);
  if (!site || !types || types.includes(type)) return type;
  const meant = rayNameOf(type) ?? types.find((own) => differsOnlyInCase(own, type));
  const advice = meant ? `Use ${code(meant)}.` : "Remove it, and select the nodes in the worker group.";
  return site.invalid("a type that Ray lists, such as `L4` or `A100`", code(type), advice, {
    fix: writeFix(site.ref, meant),
  });
});

const engineName = checked(strictStr, (name, outer) => {
  const site = nearest(name, ["vLLM"]) ? outer : onDetailedRelease(outer);
  return site ? choiceOf(["vLLM"]).read(name, site) : name;
});

/** Only the two declared resources are converted from strings. */
const bundle = mapOf<number>({
  expected: notNegative.expected,
  read: (value, site) => (/^[CG]PU$/.test(String(site.path.at(-1))) ? notNegative : strictAmount).read(value, site),
});

const placement = checked(
  section({ bundles: listOf(bundle), bundle_per_worker: added(RAY_FACTS.fieldsAfter254, bundle), strategy }, CLOSED),
  (config, site) => {
    const given = ["bundles", "bundle_per_worker"].filter((key) => has(config, key));
    if (given.length === 1) return config;
    const problem = given.length === 0 ? "has no `bundles`" : "has both `bundles` and `bundle_per_worker`";
    const advice = given.length === 0 ? "List the bundles, or remove the map" : "Keep only one";
    return site.reject(given.length === 0 ? "missing-field" : "refused-key", {
      message: `\`placement_group_config\` ${problem}. ${site.outcome}. ${advice}.`,
    });
  },
);

const experiments = section(
  { dp_size_per_node: anything, num_router_replicas: refusedKey("Ray has dropped it", true) },
  { isFree: true },
);

const callback = section(
  { callback_class: strictStr, callback_kwargs: freeMap, raise_error_on_callback: bool },
  CLOSED,
);

const model = section(
  {
    model_loading_config: required(loading),
    accelerator_type: nullable(acceleratorType),
    runtime_env: nullable(within(environment, { convertsLess: true })),
    deployment_config: modelDeployment,
    engine_kwargs: engine,
    placement_group_config: nullable(placement),
    resources_per_bundle: refusedKey("`placement_group_config` has replaced it", true),
    accelerator_config: added(RAY_FACTS.fieldsAfter254, anything),
    use_cpu: after252(nullable(bool)),
    llm_engine: engineName,
    lora_config: nullable(lora),
    server_cls: after252(optional(importable)),
    experimental_configs: experiments,
    log_engine_metrics: nullable(bool),
    callback_config: callback,
  },
  { rejectsOthers: true, synonyms: { engine_args: "engine_kwargs", engine_config: "engine_kwargs" } },
);

export type LlmModel = ShapeType<typeof model>;

/** A file's model is unknown. */
export const modelOrFile: Shape<LlmModel> = {
  expected: "a map or a file name",
  fields: model.fields,
  read: (value, site) => (typeof value === "string" && value !== "" ? undefined : model.read(value, site)),
};
