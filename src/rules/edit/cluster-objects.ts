import { at } from "../../data/ref.js";
import { APP_NAME_LABEL } from "../../model/kuberay/metadata.js";
import { type Difference, isUnder } from "../../model/kubernetes/differences.js";
import { has } from "../../model/kubernetes/unknown.js";
import type { RuleTable } from "../rule.js";
import { isUnderAny, namesOf, onStoredEdit, reportChanges } from "../shared/live-edit.js";

const HEAD_SERVICE_FIELDS = [
  "spec.headServiceAnnotations",
  "spec.headGroupSpec.serviceType",
  "spec.headGroupSpec.headService",
  "spec.headGroupSpec.template.spec.containers.0.ports",
];
const STORAGE_FIELDS = ["size", "storageClassName", "accessModes"].map(
  (field) => `spec.gcsFaultToleranceOptions.storage.${field}`,
);

const isSelectedLabel = ({ path }: Difference): boolean =>
  isUnder(path, "spec.headGroupSpec.template.metadata.labels") && path.at(-1) === APP_NAME_LABEL;

export function isHeadServiceChange(change: Difference): boolean {
  return isUnderAny(change, HEAD_SERVICE_FIELDS) || isSelectedLabel(change);
}

export function isStorageChange(change: Difference): boolean {
  return isUnderAny(change, STORAGE_FIELDS);
}

const onRocksDb = (size: string): string =>
  `gcsFaultToleranceOptions:\n  backend: rocksdb\n  storage:\n    size: ${size}`;

export const editClusterObjects: RuleTable = {
  title: "Edits of a RayCluster's Service, Ingress and storage",
  references: ["kuberay:ray-operator/controllers/ray/raycluster_controller.go"],
  rules: [
    {
      id: "edit/head-service-not-updated",
      severity: "notice",
      summary: "An edit of a RayCluster doesn't update its head Service",
      explanation:
        "The operator creates a RayCluster's head Service once and never updates it, not even with `upgradeStrategy.type: Recreate`. This applies to `serviceType`, `headService`, `headServiceAnnotations` and the head container's ports. The Service also keeps selecting the head's old `app.kubernetes.io/name` label, so a head with a different value becomes unreachable, which is a warning. Delete the Service after the change, and the operator creates it again.",
      example: {
        in: "RayCluster",
        before: "spec:\n  headGroupSpec:\n    serviceType: ClusterIP",
        bad: "spec:\n  headGroupSpec:\n    serviceType: NodePort",
        good: "metadata:\n  name: demo-2\nspec:\n  headGroupSpec:\n    serviceType: NodePort",
      },
      edit: onStoredEdit("RayCluster", ({ before, after, changes }, context) => {
        const typeOf = ({ spec }: typeof after): string => spec.headGroupSpec.serviceType || "ClusterIP";
        const stale = changes.filter(
          (change) =>
            isHeadServiceChange(change) &&
            change.type !== "reordered" &&
            !(change.path[2] === "serviceType" && typeOf(before) === typeOf(after)) &&
            !(change.path.at(-1) === "protocol" && change.path[2] === "template"),
        );
        const outcome = stale.some(isSelectedLabel)
          ? "The Service keeps selecting the old `app.kubernetes.io/name`, so the workers cannot reach the next head pod."
          : "This change is not applied to the Service.";
        reportChanges(
          context,
          stale,
          `If this RayCluster already exists, KubeRay never updates its head Service. ${outcome} After you apply this change, delete the Service so that KubeRay creates it again.`,
          stale.some(isSelectedLabel) ? "warning" : undefined,
        );
      }),
    },
    {
      id: "edit/ingress-left-behind",
      severity: "notice",
      summary: "Disabling `enableIngress` doesn't delete the Ingress",
      explanation:
        "The operator creates the dashboard's Ingress, or its Route on OpenShift, but never deletes it while the RayCluster exists. The dashboard, through which anyone can run code on the cluster, stays reachable. Delete the Ingress after the change.",
      example: {
        in: "RayCluster",
        before: "spec:\n  headGroupSpec:\n    enableIngress: true",
        bad: "spec:\n  headGroupSpec:\n    enableIngress: false",
        good: "metadata:\n  name: demo-2\nspec:\n  headGroupSpec:\n    enableIngress: false",
      },
      edit: onStoredEdit("RayCluster", ({ before, after }, { report }) => {
        if (!before.spec.headGroupSpec.enableIngress || after.spec.headGroupSpec.enableIngress) return;
        report({
          at: at(after.spec.headGroupSpec, "enableIngress"),
          message:
            "If this RayCluster already exists, KubeRay doesn't delete its Ingress when `enableIngress` is disabled, so the dashboard stays reachable. After you apply this change, delete the Ingress.",
        });
      }),
    },
    {
      id: "edit/storage-not-updated",
      severity: "notice",
      summary: "An edit of a RayCluster doesn't update its fault-tolerance volume",
      explanation:
        "With the `rocksdb` backend the operator creates the head's PersistentVolumeClaim once. It doesn't apply a new size, storage class or access mode, and a cluster with the same name reuses a retained claim. Expand the claim manually, or create your own claim and set `storage.claimName` to its name.",
      example: {
        settings: 'kuberay:\n  version: "1.7"\n  featureGates: {GCSFaultToleranceEmbeddedStorage: true}',
        in: "cluster",
        before: onRocksDb("1Gi"),
        bad: onRocksDb("5Gi"),
        good: `${onRocksDb("1Gi")}\n    deletionPolicy: Retain`,
      },
      edit: onStoredEdit("RayCluster", ({ before, after, changes }, context) => {
        const hasOwnClaim = [before, after].every(({ spec: { gcsFaultToleranceOptions: options } }) => {
          return options?.backend === "rocksdb" && !has(options.storage, "claimName");
        });
        const stale = hasOwnClaim ? changes.filter(isStorageChange) : [];
        reportChanges(
          context,
          stale,
          `If this RayCluster already exists, KubeRay doesn't apply the new ${namesOf(stale, ({ path }) => path[3])} to its PersistentVolumeClaim. Change the claim manually as well, or create your own claim and set \`claimName\` to its name.`,
        );
      }),
    },
  ],
};
