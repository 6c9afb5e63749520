// The operator creates the Ingress and the storage claim before any pod, and stops where Kubernetes rejects one.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { dropsMetadata, workloadMetadata } from "../../model/kuberay/metadata.js";
import { embeddedStorageOf } from "../../model/kuberay/pod-additions.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import { parseQuantity } from "../../model/kubernetes/quantity.js";
import { ABSOLUTE_PATH, IP_ADDRESS, SUBDOMAIN, type Syntax } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import type { Context, RuleTable } from "../rule.js";
import { Checks } from "../shared/checks.js";
import { checkAccessModes } from "../shared/common-fields.js";

const INGRESS_CLASS = "kubernetes.io/ingress.class";
const STORAGE = "gcsFaultToleranceOptions:\n  backend: rocksdb\n  storage:\n    accessModes:";

const HOST_NAME: Syntax = {
  fault: (host) => SUBDOMAIN.fault(host.replace(/^\*\./, "x.")),
  repair: (host) => host.toLowerCase().replace(/^https?:\/\/|\/$/g, ""),
};

const ROUTED_HOST: Syntax = {
  ...HOST_NAME,
  fault: (host) => (IP_ADDRESS.fault(host) ? HOST_NAME.fault(host) : "must be a DNS name, not an IP address"),
};

const MATCHED_PATH: Syntax = {
  repair: (path) => `/${path}`,
  fault(path) {
    const [sequence] = /\/\/|\/\.\.?(?:\/|$)|%2f/i.exec(path) ?? [];
    return ABSOLUTE_PATH.fault(path) ?? (sequence && `must not contain ${code(sequence)}`);
  },
};

function checksOf(object: string, context: Context): Checks {
  return new Checks(context, () => ({ sentence: `Kubernetes rejects the ${object}, so no pod is created.` }));
}

export const clusterBuiltObjects: RuleTable = {
  title: "The Ingress and the storage claim",
  rules: [
    {
      id: "cluster/invalid-ingress",
      severity: "error",
      summary: "No valid Ingress can be created for the dashboard",
      explanation: `With \`enableIngress: true\`, the operator creates an Ingress from \`ingressOptions\` and the resource's annotation ${code(INGRESS_CLASS)}. A host must be a DNS name without a scheme or port, and a path must start with a slash. If Kubernetes rejects the Ingress, the operator never creates the pods.`,
      references: [
        "kuberay:ray-operator/controllers/ray/common/ingress.go",
        "kubernetes:pkg/apis/networking/validation/validation.go",
      ],
      example: {
        in: "head",
        bad: "enableIngress: true\ningressOptions:\n  host: https://ray.example.com",
        good: "enableIngress: true\ningressOptions:\n  host: ray.example.com",
      },
      cluster({ spec: { headGroupSpec: head } }, context) {
        if (!head.enableIngress || !isClusterBuilt(context)) return;
        const [check, metadata] = [checksOf("Ingress", context), workloadMetadata(context.resource)];
        if (!dropsMetadata(context.resource))
          known(() => check.syntax(metadata.annotations, INGRESS_CLASS, SUBDOMAIN, "ingress class", "rejected"));
        const options = head.ingressOptions;
        if (!options) return;
        check.syntax(options, "host", ROUTED_HOST, "host");
        known(() => {
          if (options.pathType === "ImplementationSpecific") check.syntax(options, "path", ABSOLUTE_PATH, "path");
          else check.syntax(options, "path", MATCHED_PATH, "path", "rejected");
        });
        each(options.tls, (tls) => {
          check.syntax(tls, "secretName", SUBDOMAIN, "Secret name");
          check.eachSyntax(tls.hosts, HOST_NAME, "host");
        });
      },
    },
    {
      id: "cluster/invalid-storage-claim",
      severity: "error",
      summary: "No valid claim can be created for the embedded storage",
      explanation:
        "With `backend: rocksdb` and no `claimName`, the operator creates a PersistentVolumeClaim from `storage`. Kubernetes requires a size above zero and access modes spelled in full. If it rejects the claim, the operator never creates the pods.",
      references: [
        "kuberay:ray-operator/controllers/ray/common/gcs_ft.go",
        "kubernetes:pkg/apis/core/validation/validation.go",
      ],
      example: {
        in: "cluster",
        settings: "kuberay:\n  featureGates:\n    GCSFaultToleranceEmbeddedStorage: true",
        bad: `${STORAGE} [RWO]`,
        good: `${STORAGE} [ReadWriteOnce]`,
      },
      cluster({ spec }, context) {
        const storage = embeddedStorageOf(spec);
        if (!storage || storage.claimName || !isClusterBuilt(context)) return;
        const check = checksOf("storage claim", context);
        check.syntax(storage, "storageClassName", SUBDOMAIN, "StorageClass name");
        if (known(() => (parseQuantity(storage.size ?? 1) ?? 1n) <= 0n))
          check.reject(at(storage, "size"), "`size` must be above zero", { advice: "Omit it to use the default." });
        checkAccessModes(storage, check);
      },
    },
  ],
};
