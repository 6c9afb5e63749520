// A deployment's options, and the shapes that the rest of a Serve config shares with them.
import { RAY_FACTS } from "../../../model/ray/releases.js";
import { listOf, mapOf, section, within } from "./collections.js";
import { APPLICATION_FAILS } from "./document.js";
import { runtimeEnv } from "./runtime-env.js";
import {
  anything,
  between,
  bool,
  choiceOf,
  int,
  NOT_NEGATIVE,
  number,
  type NumberRange,
  POSITIVE,
  POSITIVE_OR_UNLIMITED,
  str,
  strictInt,
} from "./scalars.js";
import { added, after239, nullable, required, type Shape, type ShapeType } from "./shape.js";

/** For what Serve only checks once it has imported the application. */
const onDeploy = <Result>(shape: Shape<Result>): Shape<Result> => within(shape, { outcome: APPLICATION_FAILS });
const accepted = (words: string): Record<string, string> =>
  Object.fromEntries(words.split(" ").map((word) => [word, word]));

export const freeMap = mapOf(anything);
export const environment = within(runtimeEnv, { family: "env", outcome: APPLICATION_FAILS });
const positive = number(POSITIVE);
const notNegative = number(NOT_NEGATIVE);

const SHARE: NumberRange = { words: "above 0 and at most 1", includes: (value) => value > 0 && value <= 1 };
const LOG_RECORD_ATTRIBUTES =
  "args asctime created exc_info exc_text filename funcName levelname levelno lineno message module msecs msg name pathname process processName relativeCreated stack_info thread threadName taskName";

export const logging = section(
  {
    encoding: choiceOf(["TEXT", "JSON"]),
    log_level: choiceOf(["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], {
      ...accepted("WARN FATAL NOTSET 0 10 20 30 40 50"),
      warn: "WARNING",
    }),
    logs_dir: nullable(str),
    enable_access_log: bool,
    additional_log_standard_attrs: after239(listOf(choiceOf(LOG_RECORD_ATTRIBUTES.split(" ")))),
  },
  { rejectsOthers: true, synonyms: { level: "log_level", format: "encoding", access_log: "enable_access_log" } },
);

const actorOptions = section(
  {
    num_cpus: nullable(notNegative),
    num_gpus: nullable(notNegative),
    memory: nullable(notNegative),
    resources: mapOf(onDeploy(number(NOT_NEGATIVE, { isStrict: true }))),
    accelerator_type: nullable(str),
    runtime_env: environment,
    label_selector: after239(nullable(mapOf(str))),
    fallback_strategy: after239(nullable(listOf(freeMap))),
  },
  {
    removed: { object_store_memory: null },
    synonyms: { cpu: "num_cpus", cpus: "num_cpus", gpu: "num_gpus", gpus: "num_gpus", accelerator: "accelerator_type" },
  },
);

const autoscaling = section(
  {
    min_replicas: int(NOT_NEGATIVE),
    max_replicas: int(POSITIVE),
    initial_replicas: nullable(int(NOT_NEGATIVE)),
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
    policy: after239(freeMap),
  },
  {
    removed: { target_num_ongoing_requests_per_replica: "target_ongoing_requests" },
    synonyms: {
      target_num_ongoing_requests: "target_ongoing_requests",
      target_ongoing_requests_per_replica: "target_ongoing_requests",
      max_concurrent_queries: "max_ongoing_requests",
    },
  },
);

const REPLICA_COUNT: NumberRange = { ...POSITIVE, words: "above 0, or `auto`" };
const auto = choiceOf(["auto"]);
const replicas: Shape<number | string> = {
  expected: int(REPLICA_COUNT).expected,
  nullable: true,
  read(value, site) {
    if (typeof value === "string" && /^auto$/i.test(value)) return auto.read(value, site);
    return (site.isPydantic2 ? strictInt(REPLICA_COUNT) : int(REPLICA_COUNT)).read(value, site);
  },
};

export const scaling = { num_replicas: replicas, autoscaling_config: nullable(onDeploy(autoscaling)) };

const gang = section({
  gang_size: required(int(POSITIVE)),
  gang_placement_strategy: choiceOf(["PACK", "SPREAD"]),
  runtime_failure_policy: str,
});

export const deployment = section(
  {
    name: required(str),
    ...scaling,
    max_ongoing_requests: added(RAY_FACTS.fieldsAfter29, int(POSITIVE)),
    max_queued_requests: added(RAY_FACTS.fieldsAfter29, strictInt(POSITIVE_OR_UNLIMITED)),
    user_config: nullable(freeMap),
    graceful_shutdown_wait_loop_s: notNegative,
    graceful_shutdown_timeout_s: notNegative,
    health_check_period_s: positive,
    health_check_timeout_s: positive,
    ray_actor_options: actorOptions,
    placement_group_bundles: listOf(mapOf(notNegative)),
    placement_group_strategy: onDeploy(choiceOf(["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"])),
    max_replicas_per_node: onDeploy(int(between(1, 100))),
    logging_config: logging,
    placement_group_bundle_label_selector: after239(listOf(mapOf(str))),
    request_router_config: after239(freeMap),
    gang_scheduling_config: added(RAY_FACTS.fieldsAfter254, nullable(gang)),
    backpressure_config: added(RAY_FACTS.fieldsAfter254, freeMap),
    deployment_actors: added(RAY_FACTS.fieldsAfter254, anything),
    rolling_update_percentage: added(RAY_FACTS.fieldsAfter254, number(SHARE)),
  },
  {
    removed: { max_concurrent_queries: "max_ongoing_requests", route_prefix: null, is_driver_deployment: null },
    synonyms: {
      replicas: "num_replicas",
      autoscaling: "autoscaling_config",
      actor_options: "ray_actor_options",
      max_concurrent_requests: "max_ongoing_requests",
      target_num_ongoing_requests_per_replica: "target_ongoing_requests",
    },
  },
);

export type Deployment = ShapeType<typeof deployment>;
export type Scaling = Pick<Deployment, "ref" | "num_replicas" | "autoscaling_config">;
