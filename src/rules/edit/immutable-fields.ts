import { atPath } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { liveEditOf } from "../../model/kuberay/edits.js";
import type { RayResource } from "../../model/kuberay/schema/kinds.js";
import type { RuleTable } from "../rule.js";

const FLUX_FORCE = "kustomize.toolkit.fluxcd.io/force";

function isReplacedByFlux({ metadata }: RayResource): boolean {
  return (metadata.annotations?.[FLUX_FORCE] ?? metadata.labels?.[FLUX_FORCE])?.toLowerCase() === "enabled";
}

export const editImmutableFields: RuleTable = {
  title: "Edits that the API server rejects",
  rules: [
    {
      id: "edit/immutable-field",
      severity: "warning",
      summary: "An immutable field is changed",
      explanation:
        "Once an object exists, its CRD rejects a change to `managedBy` and, from KubeRay 1.7, to `gcsFaultToleranceOptions.backend`. The whole apply fails, and a GitOps sync fails too. Delete the object before the change is applied, or give it a new name. Adding or removing the field is allowed.",
      references: ["kuberay:ray-operator/apis/ray/v1/raycluster_types.go"],
      example: {
        in: "cluster",
        before: "managedBy: kueue.x-k8s.io/multikueue",
        bad: "managedBy: ray.io/kuberay-operator",
        good: "managedBy: (left out)",
      },
      edit(_before, context) {
        const { resource, report } = context;
        if (isReplacedByFlux(resource)) return;
        for (const path of liveEditOf(context)?.rejected ?? []) {
          const field = path.slice(-2).join(".");
          report({
            at: atPath(path),
            message: `${code(field.replace(/^spec\./, ""))} is immutable. If the ${resource.kind} already exists, the API server rejects this change. Delete the ${resource.kind} before you apply the change, or give it a new name.`,
          });
        }
      },
    },
  ],
};
