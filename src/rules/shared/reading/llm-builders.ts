// The `args` of the builders that ship with Ray.
import { Version } from "../../../model/formats/version.js";
import { each, has, known } from "../../../model/kubernetes/unknown.js";
import { isRayIn, RAY_FACTS } from "../../../model/ray/releases.js";
import { listOf, section, within } from "./collections.js";
import { CLOSED, freeMap } from "./deployment.js";
import { APPLICATION_FAILS } from "./document.js";
import { frontDeployment } from "./llm-deployment.js";
import { type LlmModel, modelOrFile } from "./llm-model.js";
import { importable } from "./scalars.js";
import { checked, nullable, required, type Shape, type ShapeType } from "./shape.js";

const ingress = {
  ingress_cls_config: section({ ingress_cls: importable, ingress_extra_kwargs: freeMap }, CLOSED),
  ingress_deployment_config: nullable(frontDeployment),
};

const models = checked(listOf(modelOrFile), (list, site) =>
  list.length > 0 ? list : site.invalid("a list with at least one model", "empty"),
);

const openAi = section(
  { llm_configs: required(models), ...ingress, ingress_deployment_config: frontDeployment },
  { rejectsOthers: true, synonyms: { llm_config: "llm_configs", models: "llm_configs" } },
);

const dataParallel = section(
  { llm_config: required(modelOrFile), ...ingress },
  { ...CLOSED, synonyms: { llm_configs: "llm_config" } },
);

const prefillDecode = section(
  {
    prefill_config: required(modelOrFile),
    decode_config: required(modelOrFile),
    proxy_cls_config: section({ proxy_cls: importable, proxy_extra_kwargs: freeMap }, CLOSED),
    proxy_deployment_config: nullable(frontDeployment),
    ...ingress,
  },
  CLOSED,
);

export type LlmArguments = ShapeType<typeof openAi> & ShapeType<typeof dataParallel> & ShapeType<typeof prefillDecode>;

export const LLM_BUILDERS: ReadonlyMap<string, Shape<LlmArguments>> = new Map<string, Shape<LlmArguments>>([
  ["build_openai_app", openAi],
  ["build_dp_openai_app", dataParallel],
  ["build_pd_openai_app", prefillDecode],
]);

/** The name that an import path takes from `ray.serve.llm`. */
export const llmImportOf = (path: unknown): string | undefined =>
  typeof path === "string" ? /^ray\.serve\.llm[:.](\w+)$/.exec(path)?.[1] : undefined;

/** Only a builder that ships with Ray gives `args` a known meaning. */
export const builderArguments: Shape<LlmArguments> = {
  expected: "a map",
  read(value, site) {
    const builder = LLM_BUILDERS.get(llmImportOf(site.frame?.written.import_path) ?? "");
    if (!builder) return freeMap.read(value, site) && { ref: site.ref };
    const differences = { outcome: APPLICATION_FAILS, verified: RAY_FACTS.serveLlm, convertsLess: true };
    return within(builder, differences).read(value, site);
  },
};

/** The models that are known. */
export function modelsIn(args: LlmArguments | undefined): LlmModel[] {
  const found: LlmModel[] = [];
  known(() => each(args?.llm_configs, (model) => found.push(model)));
  each(["llm_config", "prefill_config", "decode_config"] as const, (key) => args?.[key] && found.push(args[key]));
  return found;
}

/** Whether a model has a replica for each rank of `data_parallel_size`. */
export function isDataParallel(model: LlmModel, args: LlmArguments, ray: Version | undefined): boolean {
  if (has(args, "llm_config")) return true;
  const isSplit = has(args, "prefill_config") && isRayIn(ray, RAY_FACTS.fieldsAfter252);
  return isSplit && Number(model.engine_kwargs?.data_parallel_size) > 1;
}
