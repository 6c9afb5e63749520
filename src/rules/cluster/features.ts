import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { labelOf } from "../../model/kuberay/metadata.js";
import { type Cluster, isClusterBuilt } from "../../model/kuberay/views.js";
import { each, findKnown, has, known } from "../../model/kubernetes/unknown.js";
import { move, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { requireRayVersion, type VersionRequirement } from "../shared/ray-version.js";
import { firstClusterCheck, reject, requireGate } from "../shared/rejection.js";

const TOKEN = "authOptions:\n  mode: token";

/** The highest minimum in the cluster: meeting it meets the others. */
function requiredVersion({ spec: cluster, workers }: Cluster): VersionRequirement | undefined {
  const ranked = known(() => findKnown(workers, ({ spec }) => Boolean(spec.priority)));
  if (ranked) return { minimum: "2.56.0", feature: "A group's `priority`", ref: at(ranked.spec, "priority") };
  const auth = cluster.authOptions;
  if (auth?.mode !== "token") return undefined;
  return known(() => auth.enableK8sTokenAuth)
    ? { minimum: "2.55.0", feature: "`enableK8sTokenAuth`", ref: at(auth, "enableK8sTokenAuth") }
    : { minimum: "2.52.0", feature: "Token authentication", ref: at(auth, "mode") };
}

export const clusterFeatures: RuleTable = {
  title: "Features with conditions",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/feature-gate-off",
      severity: "error",
      summary: "A field of the cluster requires a feature gate that is disabled",
      explanation: [
        "The schema always accepts these fields, but the operator rejects each of them while its gate is disabled. List your operator's gates in `kuberay.featureGates`. If neither the gate nor the version is known, this is a warning.",
        "",
        "| Field | Gate | Enabled by default |",
        "|---|---|---|",
        "| A worker group's `suspend` | `RayJobDeletionPolicy` | From 1.6 |",
        "| `gcsFaultToleranceOptions.backend: rocksdb` | `GCSFaultToleranceEmbeddedStorage` | No |",
        "| `historyServerOptions` | `RayClusterHistoryServer` | No |",
        "| `networkPolicy` | `RayClusterNetworkPolicy` | No |",
        "| `tlsOptions`, even with `enabled: false` | `RayClusterMTLS` | No |",
      ].join("\n"),
      example: { in: "worker", settings: 'kuberay:\n  version: "1.5"', bad: "suspend: true", good: "suspend: false" },
      cluster({ spec, workers }, context) {
        const gates = [
          ["historyServerOptions", "RayClusterHistoryServer"],
          ["networkPolicy", "RayClusterNetworkPolicy"],
          ["tlsOptions", "RayClusterMTLS"],
        ] as const;
        each(gates, ([field, gate]) => {
          if (spec[field]) requireGate(context, gate, at(spec, field), code(field));
        });
        if (context.kuberay.version.atLeast(firstClusterCheck(context)))
          each(workers, ({ spec: group }) => {
            if (group.suspend) requireGate(context, "RayJobDeletionPolicy", at(group, "suspend"), "A suspended group");
          });
        const options = spec.gcsFaultToleranceOptions;
        if (options?.backend === "rocksdb")
          requireGate(context, "GCSFaultToleranceEmbeddedStorage", at(options, "backend"), "The `rocksdb` backend");
      },
    },
    {
      id: "cluster/ray-version-too-old",
      severity: "error",
      summary: "A feature requires a newer `rayVersion`",
      explanation:
        "The operator rejects these features if `rayVersion` is too old, whichever version the image contains. `authOptions.mode: token` requires 2.52.0, `enableK8sTokenAuth` requires 2.55.0, and a worker group's `priority` requires 2.56.0.",
      example: { in: "cluster", bad: `rayVersion: latest\n${TOKEN}`, good: `rayVersion: 2.56.0\n${TOKEN}` },
      cluster(cluster, context) {
        const requirement = requiredVersion(cluster);
        if (requirement) requireRayVersion(context, cluster, requirement);
      },
    },
    {
      id: "cluster/kubernetes-token-conflict",
      severity: "error",
      summary: "`enableK8sTokenAuth` is used where the operator doesn't allow it",
      explanation:
        "The operator allows `enableK8sTokenAuth` only in a RayCluster, with `mode: token` and without `secretName`.",
      example: {
        in: "cluster",
        bad: "authOptions:\n  enableK8sTokenAuth: true",
        good: `${TOKEN}\n  enableK8sTokenAuth: true`,
      },
      cluster({ spec: { authOptions: auth } }, context) {
        if (!auth?.enableK8sTokenAuth) return;
        const [ref, mode] = [at(auth, "enableK8sTokenAuth"), at(auth, "mode")];
        if (context.resource.kind !== "RayCluster")
          reject(context, {
            at: ref,
            problem: "`enableK8sTokenAuth` works only in a RayCluster.",
            advice: "Remove it, and use `mode: token` with a token from a Secret.",
          });
        else if (auth.mode !== "token")
          reject(context, {
            at: ref,
            also: [{ at: mode, message: "The mode" }],
            problem: "`enableK8sTokenAuth` is set, but token authentication is disabled.",
            advice: "Set `mode: token`.",
            fix: unsafeFix("Set `mode: token`", set(mode, "token")),
          });
        else if (auth.secretName)
          reject(context, {
            at: at(auth, "secretName"),
            also: [{ at: ref, message: "Tokens come from Kubernetes" }],
            problem: "`secretName` provides a token, but with `enableK8sTokenAuth` the tokens come from Kubernetes.",
            advice: "Remove one of them.",
          });
      },
    },
    {
      id: "cluster/token-secret-unused",
      severity: "warning",
      summary: "A token Secret is set, but token authentication is disabled",
      explanation:
        "`authOptions.secretName` is read only with `mode: token`. Without that mode, the cluster is open to anyone who can reach it. An explicit `mode: disabled` is not reported.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "cluster",
        bad: "authOptions:\n  secretName: ray-token",
        good: `${TOKEN}\n  secretName: ray-token`,
      },
      cluster({ spec: { authOptions: auth } }, context) {
        if (!auth?.secretName || has(auth, "mode") || auth.enableK8sTokenAuth || !isClusterBuilt(context)) return;
        context.report({
          at: at(auth, "secretName"),
          also: [{ at: at(auth, "mode"), message: "The missing mode" }],
          message: "`secretName` has no effect without `mode`, so the cluster requires no token. Set `mode: token`.",
          fix: unsafeFix("Set `mode: token`", set(at(auth, "mode"), "token")),
        });
      },
    },
    {
      id: "cluster/nested-upgrade-strategy",
      severity: "error",
      summary: "The cluster of a job or service has its own `upgradeStrategy`",
      explanation:
        "A cluster's `upgradeStrategy` is for a RayCluster that you create yourself. Inside a RayJob or RayService, the operator accepts the parent but rejects the RayCluster created from it, so the parent waits forever. A RayService has a separate `upgradeStrategy`, next to `rayClusterConfig`.",
      example: {
        in: "service",
        bad: "rayClusterConfig:\n  upgradeStrategy:\n    type: Recreate",
        good: "upgradeStrategy:\n  type: NewCluster",
      },
      cluster({ spec }, context) {
        const { resource } = context;
        const type = spec.upgradeStrategy?.type;
        if (!type || !isClusterBuilt(context)) return;
        // A RayCluster that was exported from a job or service keeps the label that identifies its owner.
        const owner = resource.kind === "RayCluster" ? labelOf(resource, "ray.io/originated-from-crd") : resource.kind;
        if (owner !== "RayJob" && owner !== "RayService" && resource.kind !== "RayCronJob") return;
        const ref = at(spec, "upgradeStrategy");
        const isMisplaced = resource.kind === "RayService" && type === "None" && !has(resource.spec, "upgradeStrategy");
        context.report({
          at: at(spec, "upgradeStrategy", "type"),
          message: `The cluster of a job or service cannot have its own \`upgradeStrategy\`. The operator rejects the RayCluster, so no pod starts. ${isMisplaced ? "Move it up, next to `rayClusterConfig`." : "Remove it."}`,
          fix: isMisplaced
            ? unsafeFix("Move it to the RayService", move(ref, at(resource.spec, "upgradeStrategy")))
            : unsafeFix("Remove `upgradeStrategy`", remove(ref)),
        });
      },
    },
  ],
};
