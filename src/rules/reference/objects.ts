import { groupBy } from "../../data/collections.js";
import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { capitalised, code, listed } from "../../data/words.js";
import { CLUSTER_LABEL } from "../../model/kuberay/metadata.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import type { NeighbourKind } from "../../model/neighbours/kinds.js";
import { findIn, type Neighbours } from "../../model/neighbours/lookup.js";
import { fieldOf, nameFieldOf, type Neighbour } from "../../model/neighbours/neighbour.js";
import { keysOf, type Reference, referencesOf } from "../../model/neighbours/references.js";
import { type Context, type RuleTable, writeFix } from "../rule.js";
import { beside, objectText, workersInNamespace } from "../shared/neighbour-examples.js";
import { becauseOf, cited, reportMissing, subjectOf } from "../shared/neighbours.js";

const OUTCOMES: Partial<Record<NeighbourKind, string>> = {
  ServiceAccount: "Kubernetes creates no pod without it.",
  PriorityClass: "Kubernetes creates no pod without it.",
  RuntimeClass: "Kubernetes creates no pod without it.",
};

const withToken = (name: string, key: string): string =>
  workersInNamespace(
    "",
    `resources:\n  limits: {cpu: 2, memory: 8Gi}\nenv:\n  - name: HF_TOKEN\n    valueFrom:\n      secretKeyRef: {name: ${name}, key: ${key}}`,
  );

const SECRET = beside(
  objectText(
    "external-secrets.io/v1",
    "ExternalSecret",
    "model-hub",
    "spec:\n  data:\n    - secretKey: token\n      remoteRef: {key: ml/hub}",
    "ml",
  ),
);

function checkKeys({ kind, name, keys }: Reference, context: Context): void {
  const { neighbours } = context;
  const object = keys.length > 0 ? findIn(neighbours, kind, name) : undefined;
  const present = object && keysOf(object);
  if (!object || !present?.size) return;
  const earlier = neighbours.earlier && findIn(neighbours.earlier.neighbours, kind, name);
  const before = earlier && known(() => keysOf(earlier));
  for (const { key, ref } of keys.filter((own) => !present.has(own.key))) {
    const added = before?.has(key) ? [...present.keys()].filter((own) => !before.has(own)) : [...present.keys()];
    const meant = nearest(key, present.keys()) ?? (added.length === 1 ? added[0] : undefined);
    const witness = present.get(meant ?? "") ?? nameFieldOf(object);
    const shown = [...present.keys()].slice(0, 5).map(code);
    context.report({
      at: ref,
      message: `${capitalised(subjectOf(context))} reads the key ${code(key)}, but ${cited(witness)} only has ${listed(present.size > 5 ? [...shown, "others"] : shown)}. The pod doesn't start.`,
      because: becauseOf(witness),
      fix: writeFix(ref, meant),
    });
  }
}

const SELECTING =
  "metadata:\n  namespace: ml\nspec:\n  shutdownAfterJobFinishes: false\n  rayClusterSpec: (left out)\n  clusterSelector:\n    ray.io/cluster: ";
const SHARED_CLUSTER =
  "spec:\n  headGroupSpec:\n    template:\n      spec:\n        containers:\n          - name: ray-head\n            image: rayproject/ray:2.56.0\n            resources:\n              limits: {cpu: 2, memory: 8Gi}";

const TOKEN_AUTH =
  "metadata:\n  namespace: ml\nspec:\n  authOptions: {mode: token, enableK8sTokenAuth: true}\n  headGroupSpec:\n    template:\n      spec:\n        serviceAccountName: ray";
const binding = (kind: string, namespace?: string): Record<string, string> =>
  beside(
    objectText(
      "rbac.authorization.k8s.io/v1",
      kind,
      "ray-authenticator",
      "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:auth-delegator'}\nsubjects:\n  - {kind: ServiceAccount, name: ray, namespace: ml}",
      namespace,
    ),
  );

function reviewsTokens(object: Neighbour, neighbours: Neighbours): boolean {
  const [kind, name] = ["kind", "name"].map((key) => fieldOf(object, "roleRef", key).text);
  const role = findIn(neighbours, kind === "Role" ? "Role" : "ClusterRole", name);
  const rules = role ? fieldOf(role, "rules").items : [];
  return name === "system:auth-delegator" || rules.some((rule) => rule.at("resources").texts.includes("tokenreviews"));
}

export const referenceObjects: RuleTable = {
  title: "Objects that a resource names",
  references: ["kubernetes:pkg/kubelet/kubelet_pods.go"],
  rules: [
    {
      id: "reference/missing-object",
      severity: "warning",
      summary: "An object that the pods need is evidently missing",
      explanation:
        "A pod doesn't start without its ServiceAccount, PriorityClass, RuntimeClass, claims, ConfigMaps and Secrets. Many of those are made outside Git, so a name is only reported on [evidence](../../neighbours.md#missing-objects). Kustomize adds its prefixes and hashes to these objects, but only updates the references in kinds that it knows. The message gives the `nameReference` configuration that teaches it Ray's.",
      example: {
        in: "RayCluster",
        beside: SECRET,
        bad: withToken("modelhub", "token"),
        good: withToken("model-hub", "token"),
      },
      needs: [
        "ServiceAccount",
        "PriorityClass",
        "WorkloadPriorityClass",
        "RuntimeClass",
        "PersistentVolumeClaim",
        "ConfigMap",
        "Secret",
      ],
      resource(_resource, context) {
        for (const [{ kind, name, ref }, ...rest] of groupBy(
          referencesOf(context),
          (own) => `${own.kind} ${own.name}`,
        ).values()) {
          const outcome = OUTCOMES[kind] ?? "The pod doesn't start without it.";
          reportMissing(context, { kind, name, ref, others: rest.map((own) => own.ref), outcome });
        }
      },
    },
    {
      id: "reference/missing-key",
      severity: "warning",
      summary: "A ConfigMap or a Secret lacks a key that a pod reads",
      explanation:
        "A pod doesn't start while a key that it reads is missing, unless the reference is `optional`. Keys are known for a ConfigMap, a Secret, a SealedSecret, a generator, and an ExternalSecret without `dataFrom`. This is only a warning because something else may add the key.",
      example: {
        in: "RayCluster",
        beside: SECRET,
        bad: withToken("model-hub", "hf_token"),
        good: withToken("model-hub", "token"),
      },
      needs: ["ConfigMap", "Secret"],
      resource: (_resource, context) => each(referencesOf(context), (reference) => checkKeys(reference, context)),
    },
    {
      id: "reference/missing-cluster",
      severity: "warning",
      component: "kuberay",
      summary: "`clusterSelector` names a RayCluster that is evidently missing",
      explanation:
        "The selector must have the name of a RayCluster in the job's namespace. A chart adds to its release's name, and the cluster of a RayService or a RayJob gets a random suffix. A name is only reported on [evidence](../../neighbours.md#missing-objects).",
      references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
      example: {
        in: "RayJob",
        beside: beside(objectText("ray.io/v1", "RayCluster", "shared-kuberay", SHARED_CLUSTER, "ml")),
        bad: `${SELECTING}shared`,
        good: `${SELECTING}shared-kuberay`,
      },
      job({ clusterSelector: selector }, context) {
        const name = selector?.[CLUSTER_LABEL];
        if (selector && name)
          reportMissing(context, {
            kind: "RayCluster",
            name,
            ref: at(selector, CLUSTER_LABEL),
            outcome: "The job never starts.",
          });
      },
    },
    {
      id: "reference/token-review-not-granted",
      severity: "warning",
      component: "ray",
      summary: "Token review is granted by a RoleBinding, which cannot grant it",
      explanation:
        "With `enableK8sTokenAuth`, Ray asks Kubernetes to review each token. TokenReviews are cluster-wide, so only a ClusterRoleBinding lets the head's ServiceAccount create them.",
      references: ["kubernetes:pkg/registry/authentication/tokenreview/storage.go"],
      example: {
        in: "RayCluster",
        beside: binding("RoleBinding", "ml"),
        besideGood: binding("ClusterRoleBinding"),
        bad: TOKEN_AUTH,
        good: TOKEN_AUTH,
      },
      needs: ["RoleBinding"],
      cluster({ spec: { authOptions }, head }, context) {
        const { neighbours } = context;
        const account = head?.spec.template.spec?.serviceAccountName;
        if (!authOptions?.enableK8sTokenAuth || !account || !neighbours.isComplete("ClusterRoleBinding")) return;
        const isForHead = (object: Neighbour): boolean =>
          fieldOf(object, "subjects").items.some((subject) => subject.at("name").text === account);
        const wrong = neighbours
          .all("RoleBinding")
          .find((object) => isForHead(object) && reviewsTokens(object, neighbours));
        if (!wrong || neighbours.all("ClusterRoleBinding").some(isForHead)) return;
        const witness = fieldOf(wrong, "kind");
        context.report({
          at: at(authOptions, "enableK8sTokenAuth"),
          message: `${cited(witness)} is meant to let the head of ${subjectOf(context)} review tokens, but that right is cluster-wide. Ray then rejects every request. Make it a ClusterRoleBinding of a ClusterRole.`,
          because: becauseOf(witness),
        });
      },
    },
  ],
};
