import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { exceedsSizeLimit } from "../../model/kuberay/metadata.js";
import type { OwnerReference } from "../../model/kubernetes/generated/kubernetes-types.js";
import {
  ANNOTATION_KEY,
  DNS_LABEL,
  LABEL_VALUE,
  NAME_PREFIX,
  QUALIFIED_NAME,
  repaired,
  toDnsLabel,
} from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { type RuleTable, writeFix } from "../rule.js";
import { Checks } from "../shared/checks.js";

const REJECTED = "so the API server refuses the resource.";

function checkFinalizers(finalizers: string[] | undefined, check: Checks): void {
  check.eachSyntax(finalizers, QUALIFIED_NAME, "finalizer");
  if (finalizers?.includes("orphan") && finalizers.includes("foregroundDeletion"))
    check.reject(at(finalizers), "The finalizers `orphan` and `foregroundDeletion` exclude each other");
}

function checkOwners(owners: OwnerReference[] | undefined, check: Checks): void {
  each(owners, (owner) => {
    for (const key of ["apiVersion", "kind", "name", "uid"] as const) check.required(owner, key, "The owner");
  });
  // The API server drops a repeated owner before it counts them.
  const controllers = owners?.filter(({ controller }) => controller) ?? [];
  const second = controllers.find(({ uid }) => uid !== controllers[0]?.uid);
  if (second) check.reject(at(second, "controller"), "Two owners are the controller", { advice: "Keep one." });
}

export const schemaMetadata: RuleTable = {
  title: "The resource's own metadata",
  references: ["apimachinery:pkg/api/validation/objectmeta.go"],
  rules: [
    {
      id: "schema/invalid-label",
      severity: "error",
      summary: "A label of the resource has an invalid key or value",
      explanation:
        "A label's value, and its key after an optional DNS prefix and slash, hold at most 63 letters, digits, and inner hyphens, underscores and dots.",
      references: ["apimachinery:pkg/apis/meta/v1/validation/validation.go"],
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    team: ml platform",
        good: "metadata:\n  labels:\n    team: ml-platform",
      },
      resource({ metadata: { labels } }, { report }) {
        if (!labels) return;
        each(Object.keys(labels), (key) => {
          const ref = at(labels, key);
          const keyFault = QUALIFIED_NAME.fault(key);
          if (keyFault) return report({ at: ref, message: `The label key ${code(key)} ${keyFault}, ${REJECTED}` });
          const value = labels[key] ?? "";
          const fault = LABEL_VALUE.fault(value);
          const fix = writeFix(ref, repaired(value, LABEL_VALUE));
          if (fault) report({ at: ref, fix, message: `The value of the label ${code(key)} ${fault}, ${REJECTED}` });
        });
      },
    },
    {
      id: "schema/invalid-annotation",
      severity: "error",
      summary: "An annotation of the resource has an invalid key, or all are too large",
      explanation:
        "An annotation's key has the syntax of a label's. A resource's annotations may hold 256 KiB together.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  annotations:\n    example.com/ml/owner: vision",
        good: "metadata:\n  annotations:\n    example.com/owner: vision",
      },
      resource({ metadata: { annotations } }, { report }) {
        if (!annotations) return;
        for (const key of Object.keys(annotations)) {
          const fault = ANNOTATION_KEY.fault(key);
          if (fault)
            report({
              at: at(annotations, key),
              offending: "",
              message: `The annotation key ${code(key)} ${fault}, ${REJECTED}`,
            });
        }
        if (exceedsSizeLimit(annotations))
          report({ at: at(annotations), message: `The annotations hold more than 256 KiB, ${REJECTED}` });
      },
    },
    {
      id: "schema/invalid-namespace",
      severity: "error",
      summary: "The namespace's name is invalid",
      explanation:
        "A namespace's name is at most 63 lower-case letters, digits and inner hyphens, so no other can exist.",
      example: { in: "RayCluster", bad: "metadata:\n  namespace: ml_prod", good: "metadata:\n  namespace: ml-prod" },
      resource({ metadata }, { report }) {
        const { namespace } = metadata;
        const fault = namespace && DNS_LABEL.fault(namespace);
        if (!namespace || !fault) return;
        const [ref, repaired] = [at(metadata, "namespace"), toDnsLabel(namespace)];
        report({
          at: ref,
          message: `The namespace ${code(namespace)} ${fault}, ${REJECTED}`,
          fix: writeFix(ref, repaired),
        });
      },
    },
    {
      id: "schema/invalid-metadata",
      severity: "error",
      summary: "A finalizer, owner or name prefix of the resource is invalid",
      explanation:
        "A finalizer has the syntax of a label's key, and `orphan` and `foregroundDeletion` exclude each other. An owner needs its `apiVersion`, `kind`, `name` and `uid`, and only one can be the controller. `generateName` must be valid even beside a `name`.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  finalizers: [example.com/ray/cleanup]",
        good: "metadata:\n  finalizers: [example.com/ray-cleanup]",
      },
      resource({ metadata }, context) {
        const check = new Checks(context, () => ({ sentence: "The API server refuses the resource." }));
        known(() => checkFinalizers(metadata.finalizers, check));
        known(() => checkOwners(metadata.ownerReferences, check));
        // Without a name, the prefix is checked as a part of the name that it makes.
        if (metadata.name) check.syntax(metadata, "generateName", NAME_PREFIX, "name prefix");
      },
    },
  ],
};
