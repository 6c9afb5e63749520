import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import {
  annotationRef,
  clusterAnnotation,
  FT_ENABLED,
  isFaultTolerant,
  STORAGE_NAMESPACE,
} from "../../model/kuberay/metadata.js";
import type { ClusterSpec } from "../../model/kuberay/schema/cluster-spec.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { type Context, move, remove, type RuleFix, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { headWith } from "../shared/cluster-examples.js";
import { type FoundEnv, headEnv } from "../shared/env-and-mounts.js";
import { annotationRemoval } from "../shared/metadata.js";
import { firstClusterCheck, reject, type Rejection } from "../shared/rejection.js";

const OPTIONS = "gcsFaultToleranceOptions";
const ADDRESS_ENV = "RAY_REDIS_ADDRESS";
const EXAMPLE = `${OPTIONS}:\n  redisAddress: redis:6379`;

/** A literal credential gets no fix, which would repeat it in a comment. */
function credentialFix(
  spec: ClusterSpec,
  field: "redisPassword" | "redisUsername",
  env: FoundEnv,
): RuleFix | undefined {
  const options = spec.gcsFaultToleranceOptions;
  if (options?.[field]) return unsafeFix("Remove the variable", env.removal);
  if (!options || !env.entry.valueFrom) return undefined;
  const moved = move(at(env.entry, "valueFrom"), at(options, field, "valueFrom"));
  return unsafeFix(`Move it to ${code(field)}`, moved, env.removal);
}

function rejectCredential(spec: ClusterSpec, kind: "password" | "username", context: Context): void {
  const field = kind === "password" ? "redisPassword" : "redisUsername";
  const [param, variable] = [`redis-${kind}`, `REDIS_${kind.toUpperCase()}`];
  const env = known(() => headEnv(spec, variable));
  const params = spec.headGroupSpec.rayStartParams;
  const paramRef = params && known(() => params[param]) ? at(params, param) : undefined;
  // The flag usually just passes the variable on, so the two are one mistake.
  const ref = env?.ref ?? paramRef;
  if (!ref) return;
  const fix = env && known(() => credentialFix(spec, field, env));
  if (fix && paramRef) fix.changes.push(remove(paramRef));
  const names = [...(env ? [variable] : []), ...(paramRef ? [param] : [])];
  reject(context, {
    at: ref,
    also: kind === "password" ? [{ at: at(spec, OPTIONS), message: "The options" }] : [],
    since: firstClusterCheck(context),
    offending: "",
    problem: `The head sets ${listed(names.map(code))}${kind === "password" ? ` beside ${code(OPTIONS)}` : ""}.`,
    advice: `The ${kind} then goes in ${code(`${OPTIONS}.${field}`)}.`,
    fix: !env && has(spec.gcsFaultToleranceOptions, field) ? unsafeFix("Remove the flag", remove(ref)) : fix,
  });
}

export const clusterFaultTolerance: RuleTable = {
  title: "GCS fault tolerance with Redis",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/fault-tolerance-mixed",
      severity: "error",
      summary: "`gcsFaultToleranceOptions` is mixed with the older way to set up Redis",
      explanation:
        "`gcsFaultToleranceOptions` replaces the annotations `ray.io/ft-enabled` and `ray.io/external-storage-namespace`, the head's `RAY_REDIS_ADDRESS` and `REDIS_PASSWORD`, and its `redis-password` flag. The operator refuses any of them beside it.",
      example: {
        in: "RayCluster",
        bad: `metadata:\n  annotations:\n    ${FT_ENABLED}: "true"\nspec:\n  ${OPTIONS}:\n    redisAddress: redis:6379`,
        good: `spec:\n  ${OPTIONS}:\n    redisAddress: redis:6379`,
      },
      cluster({ spec }, context) {
        const options = spec.gcsFaultToleranceOptions;
        if (!options) return;
        const mixed = (subject: string, rejection: Pick<Rejection, "at" | "advice" | "fix">): void =>
          reject(context, {
            ...rejection,
            since: firstClusterCheck(context),
            also: [{ at: at(spec, OPTIONS), message: "The options" }],
            problem: `${subject} is set beside ${code(OPTIONS)}.`,
          });
        const enabled = known(() => clusterAnnotation(context, FT_ENABLED));
        if (enabled) {
          const fixOf = enabled.toLowerCase() === "true" ? safeFix : unsafeFix;
          mixed(`The annotation ${code(FT_ENABLED)}`, {
            at: annotationRef(FT_ENABLED),
            advice: "Remove it: the options alone switch fault tolerance on.",
            fix: fixOf("Remove the annotation", annotationRemoval(context, FT_ENABLED)),
          });
        }
        const namespace = known(() => clusterAnnotation(context, STORAGE_NAMESPACE));
        if (namespace) {
          const stated = known(() => options.externalStorageNamespace ?? "");
          const changes = stated ? [] : [set(at(options, "externalStorageNamespace"), namespace)];
          mixed(`The annotation ${code(STORAGE_NAMESPACE)}`, {
            at: annotationRef(STORAGE_NAMESPACE),
            advice: "Its value goes in the options' `externalStorageNamespace`.",
            fix:
              stated === "" || stated === namespace
                ? safeFix("Keep it only in the options", ...changes, annotationRemoval(context, STORAGE_NAMESPACE))
                : undefined,
          });
        }
        const env = known(() => headEnv(spec, ADDRESS_ENV));
        if (env) {
          const address = known(() => options.redisAddress);
          const fixOf = known(() => env.entry.value) === address ? safeFix : unsafeFix;
          mixed(`The head's ${code(ADDRESS_ENV)}`, {
            at: env.ref,
            advice: "The address goes only in the options' `redisAddress`.",
            fix: address ? fixOf("Remove the variable", env.removal) : undefined,
          });
        }
        rejectCredential(spec, "password", context);
      },
    },
    {
      id: "cluster/redis-username-on-head",
      severity: "error",
      summary: "The Redis username is set on the head",
      explanation:
        "From KubeRay 1.3 the operator refuses `REDIS_USERNAME` in the head's env and `redis-username` in its `rayStartParams`, with or without fault tolerance. The username goes in `gcsFaultToleranceOptions.redisUsername`.",
      example: {
        in: "cluster",
        bad: `${EXAMPLE}\nheadGroupSpec:\n  rayStartParams:\n    redis-username: ray`,
        good: `${EXAMPLE}\n  redisUsername:\n    value: ray`,
      },
      cluster: ({ spec }, context) => rejectCredential(spec, "username", context),
    },
    {
      id: "cluster/redis-without-fault-tolerance",
      severity: "error",
      summary: "The head has a Redis address, but fault tolerance is off",
      explanation:
        '`RAY_REDIS_ADDRESS` makes Ray keep its state in Redis, so the operator has to know. From KubeRay 1.3 it refuses the variable unless the resource itself, not its pod template, has the annotation `ray.io/ft-enabled: "true"`. `gcsFaultToleranceOptions` replaces both, and is the only way for a RayCronJob.',
      example: { in: "cluster", bad: headWith(`env:\n  - name: ${ADDRESS_ENV}\n    value: redis:6379`), good: EXAMPLE },
      cluster({ spec }, context) {
        const env = isFaultTolerant(spec, context) ? undefined : headEnv(spec, ADDRESS_ENV);
        if (!env) return;
        const { kind } = context.resource;
        const canAnnotate = kind !== "RayCronJob";
        reject(context, {
          at: env.ref,
          also: [{ at: annotationRef(FT_ENABLED), message: "The annotation that switches it on" }],
          since: firstClusterCheck(context),
          problem: `The head sets ${code(ADDRESS_ENV)}, but fault tolerance is off.`,
          advice: canAnnotate
            ? `Annotate the ${kind} with ${code(`${FT_ENABLED}: "true"`)}, or use ${code(OPTIONS)} instead.`
            : `Use ${code(`${OPTIONS}.redisAddress`)} instead: annotations don't reach a RayCronJob's jobs.`,
          fix: canAnnotate ? unsafeFix("Add the annotation", set(annotationRef(FT_ENABLED), "true")) : undefined,
        });
      },
    },
    {
      id: "cluster/fault-tolerance-without-redis",
      severity: "warning",
      summary: "Fault tolerance is on, but no Redis address is given",
      explanation:
        "The operator accepts fault tolerance without an address, but Ray then has nowhere to keep its state. Ignore this where the image, a command or an admission webhook supplies `RAY_REDIS_ADDRESS` for the annotation's way of setting it up.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: { in: "cluster", bad: `${OPTIONS}:\n  backend: redis`, good: EXAMPLE },
      cluster({ spec }, context) {
        if (!isFaultTolerant(spec, context) || !isClusterBuilt(context) || headEnv(spec, ADDRESS_ENV)) return;
        const options = spec.gcsFaultToleranceOptions;
        // Options that this release lacks have a finding of their own.
        if (!options && context.written(at(spec, OPTIONS))) return;
        const isSupplied = options
          ? options.redisAddress || options.backend === "rocksdb" || options.storage
          : headContainerOf(spec)?.envFrom?.length;
        if (isSupplied) return;
        context.report({
          at: options ? at(options, "redisAddress") : annotationRef(FT_ENABLED),
          message: `Fault tolerance is on, but no Redis address is given, so the cluster's state doesn't survive the head. Set ${options ? "`redisAddress`" : `${code(ADDRESS_ENV)} on the head`}.`,
        });
      },
    },
  ],
};
