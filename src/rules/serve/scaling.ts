import { type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { configRayVersion } from "../../model/ray/image.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { type Context, remove, type RuleTable, unsafeFix } from "../rule.js";
import { reportConfigError } from "../shared/ray-releases.js";
import type { Scaling } from "../shared/reading/deployment.js";
import { APPLICATION_FAILS, CONFIG_REJECTED } from "../shared/reading/document.js";
import { eachDeployment, eachLlmDeployment, onDeployment } from "../shared/reading/serve-config.js";
import { deploymentExample } from "../shared/serve-examples.js";

const DEFAULT_MAX_ONGOING = 5;
const DEFAULT_TARGET_ONGOING = 2;
const AUTO_MAX_REPLICAS = 100;

type Bound = "min_replicas" | "initial_replicas" | "max_replicas";

const ORDERED_BOUNDS: [low: Bound, high: Bound][] = [
  ["min_replicas", "max_replicas"],
  ["min_replicas", "initial_replicas"],
  ["initial_replicas", "max_replicas"],
];

/** @param hasServeDefaults False where a builder may merge the settings over its own defaults. */
function checkBounds(scaled: Scaling, hasServeDefaults: boolean, { report }: Context): void {
  const { autoscaling_config: autoscaling } = scaled;
  if (!autoscaling || typeof scaled.num_replicas === "number") return;
  const defaultMax = scaled.num_replicas === "auto" ? AUTO_MAX_REPLICAS : 1;
  const defaults: Partial<Record<Bound, number>> = hasServeDefaults
    ? { min_replicas: 1, max_replicas: defaultMax }
    : {};
  const valueOf = (key: Bound): number | undefined => known(() => autoscaling[key] ?? defaults[key]);
  const [low, high] = ORDERED_BOUNDS.find(([a, b]) => (valueOf(a) ?? 0) > (valueOf(b) ?? Infinity)) ?? [];
  if (!low || !high) return;
  const isDefault = (key: Bound): boolean => autoscaling[key] === undefined;
  const [reported, other] = isDefault(low) || high === "initial_replicas" ? [high, low] : [low, high];
  const shown = (key: Bound): string => `${code(key)} (${valueOf(key)}${isDefault(key) ? " by default" : ""})`;
  report({
    at: under(autoscaling.ref, reported),
    message: `${shown(low)} is greater than ${shown(high)}. ${APPLICATION_FAILS}. ${isDefault(other) ? `Set ${code(other)} too` : "Change one of them"}.`,
    also: isDefault(other) ? [] : [{ at: under(autoscaling.ref, other), message: "The other bound" }],
  });
}

function checkFixed(scaled: Scaling, outcome: string, { report }: Context): void {
  const { ref, num_replicas: count, autoscaling_config: autoscaling } = scaled;
  if (typeof count !== "number" || !autoscaling) return;
  const at = under(ref, "num_replicas");
  const isEmpty = Object.keys(autoscaling).every((key) => key === "ref");
  const [min = 1, max = 1] = [known(() => autoscaling.min_replicas), known(() => autoscaling.max_replicas)];
  const initial = known(() => autoscaling.initial_replicas) ?? min;
  const autoscaled = min <= initial && initial <= max ? unsafeFix("Remove `num_replicas`", remove(at)) : undefined;
  report({
    at,
    message: `\`num_replicas\` is a fixed number, but the deployment also has \`autoscaling_config\`. ${outcome}. Remove one of them.`,
    also: [{ at: autoscaling.ref, message: "Autoscaling is configured here" }],
    fix: isEmpty ? unsafeFix("Remove `autoscaling_config`", remove(autoscaling.ref)) : autoscaled,
  });
}

export const serveScaling: RuleTable = {
  title: "Serve replicas and autoscaling",
  rules: [
    {
      id: "serve/fixed-and-autoscaled",
      severity: "error",
      summary: "A deployment has both a number of replicas and `autoscaling_config`",
      explanation:
        "Serve rejects the whole config, even if `autoscaling_config` is an empty map. Only `num_replicas: auto` can be combined with it. To start from a given number, use `initial_replicas`.",
      references: ["ray:python/ray/serve/schema.py"],
      example: deploymentExample(
        "num_replicas: 2\nautoscaling_config:\n  max_replicas: 4",
        "autoscaling_config:\n  initial_replicas: 2\n  max_replicas: 4",
      ),
      service(_service, context) {
        eachDeployment(context, (deployment) => checkFixed(deployment, CONFIG_REJECTED, context));
        eachLlmDeployment(context, (options) => checkFixed(options, APPLICATION_FAILS, context));
      },
    },
    {
      id: "serve/replica-bounds",
      severity: "error",
      summary: "An autoscaled deployment's bounds are out of order",
      explanation:
        "Serve requires `min_replicas` ≤ `initial_replicas` ≤ `max_replicas`. The minimum and the maximum both default to 1, so `min_replicas: 2` alone is invalid. With `num_replicas: auto`, `max_replicas` defaults to 100. The config's `autoscaling_config` completely replaces the one in the code.",
      references: ["ray:python/ray/serve/config.py"],
      example: deploymentExample(
        "autoscaling_config:\n  min_replicas: 2",
        "autoscaling_config:\n  min_replicas: 2\n  max_replicas: 4",
      ),
      service(_service, context) {
        eachDeployment(context, (deployment) => checkBounds(deployment, true, context));
        const isKnown = isRayIn(configRayVersion(context.cluster).certain, RAY_FACTS.serveLlmDetails);
        eachLlmDeployment(context, (options) => checkBounds(options, isKnown, context));
      },
    },
    {
      id: "serve/invalid-gang",
      severity: "error",
      summary: "A deployment's options conflict with its `gang_scheduling_config`",
      explanation:
        "Replicas start in whole gangs, so their number must be a positive multiple of `gang_size`. With `num_replicas: auto`, the same applies to each bound. A gang cannot be combined with `max_replicas_per_node` or `placement_group_strategy`. This was verified for Ray 2.58, and is a warning on other releases.",
      references: ["ray@ray-2.58.0:python/ray/serve/schema.py"],
      example: deploymentExample(
        "num_replicas: 3\ngang_scheduling_config:\n  gang_size: 2",
        "num_replicas: 4\ngang_scheduling_config:\n  gang_size: 2",
      ),
      service: onDeployment((deployment, context) => {
        const gang = deployment.gang_scheduling_config;
        if (!gang) return;
        const also = [{ at: gang.ref, message: "Gang scheduling is configured here" }];
        const reject = (owner: Ref, key: string, problem: string, advice: string): void => {
          const message = `${code(key)} ${problem}. ${CONFIG_REJECTED}. ${advice}`;
          reportConfigError(context, { at: under(owner, key), message, also }, RAY_FACTS.fieldsAfter254);
        };
        each(["max_replicas_per_node", "placement_group_strategy"] as const, (key) => {
          if (deployment[key] !== undefined)
            reject(deployment.ref, key, "cannot be combined with gang scheduling", "Remove the option.");
        });
        const { gang_size: size = 1 } = gang;
        const checkCount = (owner: Ref, key: string, count: number | string | undefined): void => {
          if (typeof count !== "number" || (count === 0 ? key !== "min_replicas" : count % size === 0)) return;
          const problem = `is ${count}, but replicas start in gangs of ${size}`;
          reject(owner, key, problem, `Use a positive multiple of ${size}.`);
        };
        checkCount(deployment.ref, "num_replicas", deployment.num_replicas);
        const autoscaling = deployment.num_replicas === "auto" && deployment.autoscaling_config;
        if (autoscaling)
          each(["min_replicas", "initial_replicas", "max_replicas"] as const, (key) =>
            checkCount(autoscaling.ref, key, autoscaling[key]),
          );
      }),
    },
    {
      id: "serve/autoscaling-never-grows",
      severity: "warning",
      summary: "An autoscaled deployment cannot add replicas as its settings intend",
      explanation:
        "Without `num_replicas: auto`, `max_replicas` defaults to 1. Also, a replica never handles more than `max_ongoing_requests` requests at once (5 by default), so it cannot reach a higher `target_ongoing_requests`. Requests queue up instead, and Serve only logs a warning.",
      references: ["ray:python/ray/serve/_private/application_state.py"],
      example: deploymentExample(
        "max_ongoing_requests: 5\nautoscaling_config:\n  max_replicas: 4\n  target_ongoing_requests: 10",
        "max_ongoing_requests: 15\nautoscaling_config:\n  max_replicas: 4\n  target_ongoing_requests: 10",
      ),
      service(_service, context) {
        eachDeployment(context, ({ num_replicas: count, autoscaling_config: autoscaling }) => {
          if (count !== undefined || !autoscaling || autoscaling.max_replicas !== undefined) return;
          if ((autoscaling.min_replicas ?? 1) !== 1 || (autoscaling.initial_replicas ?? 1) !== 1) return;
          context.report({
            at: autoscaling.ref,
            message:
              "`autoscaling_config` does not set `max_replicas`, which defaults to 1. The deployment never gets a second replica. Set `max_replicas`.",
          });
        });
        const { likely } = configRayVersion(context.cluster);
        eachDeployment(context, (deployment) => {
          const { ref, max_ongoing_requests: stated, autoscaling_config: autoscaling } = deployment;
          if (!autoscaling && deployment.num_replicas !== "auto") return;
          if (stated === undefined && likely?.before(RAY_FACTS.configErrors.from)) return;
          const target = autoscaling?.target_ongoing_requests;
          const most = stated ?? DEFAULT_MAX_ONGOING;
          if (most >= (target ?? DEFAULT_TARGET_ONGOING)) return;
          const limitRef = under(ref, "max_ongoing_requests");
          context.report({
            at: target === undefined ? limitRef : under(ref, "autoscaling_config", "target_ongoing_requests"),
            message: `\`target_ongoing_requests\` is ${target ?? `${DEFAULT_TARGET_ONGOING} by default`}, but \`max_ongoing_requests\` is ${stated ?? `${most} unless the code raises it`}. No replica can reach the target, so requests queue up before Serve adds a replica. Keep the target below \`max_ongoing_requests\`.`,
            also: target === undefined ? [] : [{ at: limitRef, message: "The limit for each replica" }],
          });
        });
      },
    },
  ],
};
