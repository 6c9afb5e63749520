import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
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
import { type Context, type RuleTable, writeFix } from "../rule.js";
import { Checks, invalid } from "../shared/checks.js";

const checksOf = (context: Context): Checks =>
  new Checks(context, () => ({ sentence: "The API server rejects the resource." }));

function checkFinalizers(finalizers: string[] | undefined, check: Checks): void {
  check.eachSyntax(finalizers, QUALIFIED_NAME, "finalizer");
  if (finalizers?.includes("orphan") && finalizers.includes("foregroundDeletion"))
    check.reject(at(finalizers), "The finalizers `orphan` and `foregroundDeletion` cannot be used together");
}

function checkOwners(owners: OwnerReference[] | undefined, check: Checks): void {
  each(owners, (owner) => {
    for (const key of ["apiVersion", "kind", "name", "uid"] as const) check.required(owner, key, "The owner");
  });
  // The API server drops a repeated owner before it counts them.
  const controllers = owners?.filter(({ controller }) => controller) ?? [];
  const second = controllers.find(({ uid }) => uid !== controllers[0]?.uid);
  if (second) check.reject(at(second, "controller"), "Two owners set `controller: true`", { advice: "Keep only one." });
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
        "A label's value must have at most 63 characters, contain only letters, digits, `-`, `_` and `.`, and start and end with a letter or digit. The same applies to its key, after an optional DNS prefix and slash.",
      references: ["apimachinery:pkg/apis/meta/v1/validation/validation.go"],
      example: {
        in: "RayCluster",
        bad: "metadata:\n  labels:\n    team: ml platform",
        good: "metadata:\n  labels:\n    team: ml-platform",
      },
      resource({ metadata: { labels } }, context) {
        if (!labels) return;
        const check = checksOf(context);
        // Not `check.labels`: the message omits the value, and an invalid key's fingerprint includes it.
        each(Object.keys(labels), (key) => {
          const [ref, keyError] = [at(labels, key), QUALIFIED_NAME.fault(key)];
          if (keyError) return check.reject(ref, invalid(key, "label key", keyError));
          const value = labels[key] ?? "";
          const [error, fix] = [LABEL_VALUE.fault(value), writeFix(ref, repaired(value, LABEL_VALUE))];
          if (error) check.reject(ref, `The value of the label ${code(key)} is invalid: it ${error}`, { fix });
        });
      },
    },
    {
      id: "schema/invalid-annotation",
      severity: "error",
      summary: "An annotation of the resource has an invalid key, or the annotations are too large",
      explanation:
        "An annotation's key has the same syntax as a label's key. All annotations together must not exceed 256 KiB.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  annotations:\n    example.com/ml/owner: vision",
        good: "metadata:\n  annotations:\n    example.com/owner: vision",
      },
      resource: ({ metadata }, context) =>
        checksOf(context).annotations(metadata.annotations, { fault: ANNOTATION_KEY.fault }),
    },
    {
      id: "schema/invalid-namespace",
      severity: "error",
      summary: "The namespace's name is invalid",
      explanation:
        "A namespace's name must have at most 63 characters, contain only lowercase letters, digits and `-`, and start and end with a letter or digit. A namespace with any other name cannot exist.",
      example: { in: "RayCluster", bad: "metadata:\n  namespace: ml_prod", good: "metadata:\n  namespace: ml-prod" },
      resource: ({ metadata }, context) =>
        checksOf(context).syntax(metadata, "namespace", { ...DNS_LABEL, repair: toDnsLabel }, "namespace"),
    },
    {
      id: "schema/invalid-metadata",
      severity: "error",
      summary: "A finalizer, owner or name prefix of the resource is invalid",
      explanation:
        "A finalizer has the same syntax as a label's key. `orphan` and `foregroundDeletion` cannot be used together. An owner requires `apiVersion`, `kind`, `name` and `uid`, and only one owner can be the controller. `generateName` must be valid even if `name` is set.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  finalizers: [example.com/ray/cleanup]",
        good: "metadata:\n  finalizers: [example.com/ray-cleanup]",
      },
      resource({ metadata }, context) {
        const check = checksOf(context);
        known(() => checkFinalizers(metadata.finalizers, check));
        known(() => checkOwners(metadata.ownerReferences, check));
        // Without a name, the prefix is checked as a part of the name that it produces.
        if (metadata.name) check.syntax(metadata, "generateName", NAME_PREFIX, "name prefix");
      },
    },
  ],
};
