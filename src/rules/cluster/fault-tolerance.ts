import { at } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import {
  annotationRef,
  clusterAnnotation,
  dropsMetadata,
  FT_ENABLED,
  isFaultTolerant,
  STORAGE_NAMESPACE,
  workloadName,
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
    problem: `The head sets ${listed(names.map(code))}${kind === "password" ? ` together with ${code(OPTIONS)}` : ""}.`,
    advice: `On those versions, set the ${kind} in ${code(`${OPTIONS}.${field}`)}.`,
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
        "`gcsFaultToleranceOptions` replaces the annotations `ray.io/ft-enabled` and `ray.io/external-storage-namespace`, the head's `RAY_REDIS_ADDRESS` and `REDIS_PASSWORD`, and its `redis-password` flag. The operator rejects any of them in combination with it.",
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
            problem: `${subject} is set together with ${code(OPTIONS)}.`,
          });
        const enabled = known(() => clusterAnnotation(context, FT_ENABLED));
        if (enabled) {
          const fixOf = enabled.toLowerCase() === "true" ? safeFix : unsafeFix;
          mixed(`The annotation ${code(FT_ENABLED)}`, {
            at: annotationRef(FT_ENABLED),
            advice: "Remove it: the options alone enable fault tolerance.",
            fix: fixOf("Remove the annotation", annotationRemoval(context, FT_ENABLED)),
          });
        }
        const namespace = known(() => clusterAnnotation(context, STORAGE_NAMESPACE));
        if (namespace) {
          const existing = known(() => options.externalStorageNamespace ?? "");
          const changes = existing ? [] : [set(at(options, "externalStorageNamespace"), namespace)];
          mixed(`The annotation ${code(STORAGE_NAMESPACE)}`, {
            at: annotationRef(STORAGE_NAMESPACE),
            advice: "Move its value to `externalStorageNamespace` in the options.",
            fix:
              existing === "" || existing === namespace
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
            advice: "Set the address only in `redisAddress` in the options.",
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
        "KubeRay 1.3 and later reject `REDIS_USERNAME` in the head's env and `redis-username` in its `rayStartParams`, with or without fault tolerance. Set the username in `gcsFaultToleranceOptions.redisUsername`.",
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
      summary: "The head has a Redis address, but fault tolerance is disabled",
      explanation:
        '`RAY_REDIS_ADDRESS` makes Ray keep its state in Redis, and the operator must be told about this. KubeRay 1.3 and later reject the variable unless the resource itself, not its pod template, has the annotation `ray.io/ft-enabled: "true"`. `gcsFaultToleranceOptions` replaces both, and is the only option for a RayCronJob.',
      example: { in: "cluster", bad: headWith(`env:\n  - name: ${ADDRESS_ENV}\n    value: redis:6379`), good: EXAMPLE },
      cluster({ spec }, context) {
        const env = isFaultTolerant(spec, context) ? undefined : headEnv(spec, ADDRESS_ENV);
        if (!env) return;
        const canAnnotate = !dropsMetadata(context.resource);
        reject(context, {
          at: env.ref,
          also: [{ at: annotationRef(FT_ENABLED), message: "The annotation that enables it" }],
          since: firstClusterCheck(context),
          problem: `The head sets ${code(ADDRESS_ENV)}, but fault tolerance is disabled.`,
          advice: canAnnotate
            ? `Annotate the ${workloadName(context.resource)} with ${code(`${FT_ENABLED}: "true"`)}, or use ${code(OPTIONS)} instead.`
            : `Use ${code(`${OPTIONS}.redisAddress`)} instead: a RayCronJob passes no annotations to its jobs.`,
          fix: canAnnotate ? unsafeFix("Add the annotation", set(annotationRef(FT_ENABLED), "true")) : undefined,
        });
      },
    },
    {
      id: "cluster/fault-tolerance-without-redis",
      severity: "warning",
      summary: "Fault tolerance is enabled, but no Redis address is set",
      explanation:
        "The operator accepts fault tolerance without an address, but Ray then has nowhere to keep its state. Ignore this if you enable it with the annotation, and the image, a command or an admission webhook supplies `RAY_REDIS_ADDRESS`.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: { in: "cluster", bad: `${OPTIONS}:\n  backend: redis`, good: EXAMPLE },
      cluster({ spec }, context) {
        if (!isFaultTolerant(spec, context) || !isClusterBuilt(context) || headEnv(spec, ADDRESS_ENV)) return;
        const options = spec.gcsFaultToleranceOptions;
        // A release without these options gets a separate finding.
        if (!options && context.written(at(spec, OPTIONS))) return;
        const isSupplied = options
          ? options.redisAddress || options.backend === "rocksdb" || options.storage
          : headContainerOf(spec)?.envFrom?.length;
        if (isSupplied) return;
        context.report({
          at: options ? at(options, "redisAddress") : annotationRef(FT_ENABLED),
          message: `Fault tolerance is enabled, but no Redis address is set. The cluster's state is lost when the head fails. Set ${options ? "`redisAddress`" : `${code(ADDRESS_ENV)} on the head`}.`,
        });
      },
    },
  ],
};
