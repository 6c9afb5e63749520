// A deployment's options, and the shapes that the rest of a Serve config shares with them.
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { listOf, mapOf, section, within } from "./collections.js";
import { APPLICATION_FAILS } from "./document.js";
import { fallbackStrategy, labelSelector } from "./label-selectors.js";
import { runtimeEnv } from "./runtime-env.js";
import {
  anything,
  between,
  bool,
  choiceOf,
  importable,
  int,
  INT32,
  NOT_NEGATIVE,
  number,
  type NumberRange,
  POSITIVE,
  POSITIVE_OR_UNLIMITED,
  str,
  strictInt,
  UINT32,
} from "./scalars.js";
import { added, after239, after252, nullable, required, type Shape, type ShapeType } from "./shape.js";
import type { KeyPolicy } from "./unknown-keys.js";

/** For what Serve only checks once it has imported the application. */
const onDeploy = <Result>(shape: Shape<Result>): Shape<Result> => within(shape, { outcome: APPLICATION_FAILS });
const accepted = (words: string): Record<string, string> =>
  Object.fromEntries(words.split(" ").map((word) => [word, word]));

export const freeMap = mapOf(anything);
export const environment = within(runtimeEnv, { family: "env", outcome: APPLICATION_FAILS });
const positive = number(POSITIVE);
export const notNegative = number(NOT_NEGATIVE);
export const strictAmount = number(NOT_NEGATIVE, { isStrict: true });

export const SHARE: NumberRange = { words: "above 0 and at most 1", includes: (value) => value > 0 && value <= 1 };
const LOG_RECORD_ATTRIBUTES =
  "args asctime created exc_info exc_text filename funcName levelname levelno lineno message module msecs msg name pathname process processName relativeCreated stack_info thread threadName taskName";

const levelName = choiceOf(["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], {
  ...accepted("WARN FATAL NOTSET 0 10 20 30 40 50"),
  warn: "WARNING",
});
/** Whatever Python can make a whole number of is tried as a level's number. */
const logLevel: Shape<string> = {
  expected: levelName.expected,
  read: (value, site) =>
    levelName.read(value === false ? 0 : typeof value === "number" ? Math.trunc(value) : value, site),
};

export const logging = section(
  {
    encoding: choiceOf(["TEXT", "JSON"]),
    log_level: logLevel,
    logs_dir: nullable(str),
    enable_access_log: bool,
    additional_log_standard_attrs: after239(listOf(choiceOf(LOG_RECORD_ATTRIBUTES.split(" ")))),
  },
  { rejectsOthers: true, synonyms: { level: "log_level", format: "encoding", access_log: "enable_access_log" } },
);

/** For the maps of `ray.serve.llm`. */
export const CLOSED = { rejectsOthers: true, listedFor: RAY_FACTS.serveLlmDetails } as const;

const ACTOR_SYNONYMS = {
  cpu: "num_cpus",
  cpus: "num_cpus",
  gpu: "num_gpus",
  gpus: "num_gpus",
  accelerator: "accelerator_type",
};

const actorFields = {
  num_cpus: nullable(notNegative),
  num_gpus: nullable(notNegative),
  memory: nullable(notNegative),
  resources: mapOf(onDeploy(strictAmount)),
  accelerator_type: nullable(str),
  runtime_env: environment,
  label_selector: after252(nullable(labelSelector)),
  fallback_strategy: after252(nullable(fallbackStrategy)),
};

const actorOptions = section(actorFields, { removed: { object_store_memory: null }, synonyms: ACTOR_SYNONYMS });

/** The same options where they reach Ray as a Python argument, with nothing converted and nothing ignored. */
export function actorArguments(amount: Shape<number>): typeof actorOptions {
  const fields = { ...actorFields, num_cpus: amount, num_gpus: amount, memory: amount };
  return within(section(fields, { ...CLOSED, synonyms: ACTOR_SYNONYMS }), { convertsLess: true });
}

export const autoscalingPolicy = section({ policy_function: importable }, { isOpen: true });

const router = section(
  {
    request_router_class: importable,
    request_router_kwargs: freeMap,
    request_routing_stats_period_s: positive,
    request_routing_stats_timeout_s: positive,
  },
  { isOpen: true },
);

export const autoscalingFields = {
  min_replicas: int(NOT_NEGATIVE, UINT32),
  max_replicas: int(POSITIVE, UINT32),
  initial_replicas: nullable(int(NOT_NEGATIVE, UINT32)),
  target_ongoing_requests: added(RAY_FACTS.fieldsAfter29, positive),
  metrics_interval_s: positive,
  look_back_period_s: positive,
  upscale_delay_s: notNegative,
  downscale_delay_s: notNegative,
  upscaling_factor: nullable(positive),
  downscaling_factor: nullable(positive),
  smoothing_factor: positive,
  upscale_smoothing_factor: nullable(positive),
  downscale_smoothing_factor: nullable(positive),
  downscale_to_zero_delay_s: after239(nullable(notNegative)),
  aggregation_function: after239(choiceOf(["mean", "max", "min"], accepted("MEAN MAX MIN Mean Max Min"))),
  policy: after239(autoscalingPolicy),
};

export const AUTOSCALING_KEYS: KeyPolicy = {
  removed: { target_num_ongoing_requests_per_replica: "target_ongoing_requests" },
  synonyms: {
    target_num_ongoing_requests: "target_ongoing_requests",
    target_ongoing_requests_per_replica: "target_ongoing_requests",
    max_concurrent_queries: "max_ongoing_requests",
  },
};

const REPLICA_COUNT: NumberRange = { ...POSITIVE, words: "above 0, or `auto`" };
const auto = choiceOf(["auto"]);
const replicas: Shape<number | string> = {
  expected: int(REPLICA_COUNT).expected,
  nullable: true,
  read(value, site) {
    if (typeof value === "string" && /^auto$/i.test(value)) return auto.read(value, site);
    return (site.isPydantic2 ? strictInt : int)(REPLICA_COUNT, INT32).read(value, site);
  },
};

const gang = section({
  gang_size: required(int(POSITIVE)),
  gang_placement_strategy: choiceOf(["PACK", "SPREAD"]),
  runtime_failure_policy: str,
});

export const strategy = choiceOf(["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"]);

export const deploymentFields = {
  name: required(str),
  num_replicas: replicas,
  autoscaling_config: nullable(onDeploy(section(autoscalingFields, AUTOSCALING_KEYS))),
  max_ongoing_requests: added(RAY_FACTS.fieldsAfter29, int(POSITIVE, INT32)),
  max_queued_requests: added(RAY_FACTS.fieldsAfter29, strictInt(POSITIVE_OR_UNLIMITED, INT32)),
  user_config: nullable(freeMap),
  graceful_shutdown_wait_loop_s: notNegative,
  graceful_shutdown_timeout_s: notNegative,
  health_check_period_s: positive,
  health_check_timeout_s: positive,
  ray_actor_options: actorOptions,
  placement_group_bundles: listOf(mapOf(notNegative)),
  placement_group_strategy: onDeploy(strategy),
  max_replicas_per_node: onDeploy(int(between(1, 100))),
  logging_config: logging,
  placement_group_bundle_label_selector: after252(listOf(labelSelector)),
  request_router_config: after239(onDeploy(router)),
  gang_scheduling_config: added(RAY_FACTS.fieldsAfter254, nullable(gang)),
  backpressure_config: added(RAY_FACTS.fieldsAfter254, freeMap),
  deployment_actors: added(RAY_FACTS.fieldsAfter254, anything),
  rolling_update_percentage: added(RAY_FACTS.fieldsAfter254, number(SHARE)),
};

export const DEPLOYMENT_SYNONYMS = {
  replicas: "num_replicas",
  autoscaling: "autoscaling_config",
  actor_options: "ray_actor_options",
  max_concurrent_requests: "max_ongoing_requests",
  target_num_ongoing_requests_per_replica: "target_ongoing_requests",
};

export const deployment = section(deploymentFields, {
  removed: { max_concurrent_queries: "max_ongoing_requests", route_prefix: null, is_driver_deployment: null },
  synonyms: DEPLOYMENT_SYNONYMS,
});

export type Deployment = ShapeType<typeof deployment>;
export type Scaling = Pick<Deployment, "ref" | "num_replicas" | "autoscaling_config">;
