import type { RuleTable } from "../rule.js";
import { application } from "../shared/chart-examples.js";

const job = (cluster: string): Record<string, string> => ({
  "jobs/report.yaml": `apiVersion: ray.io/v1\nkind: RayJob\nmetadata:\n  name: report\nspec:\n  entrypoint: python report.py\n  clusterSelector:\n    ray.io/cluster: ${cluster}\n`,
});

export const deployers: RuleTable = {
  title: "Argo CD and Flux",
  rules: [
    {
      id: "deploy/unfilled-placeholder",
      severity: "warning",
      summary: "A deployed manifest contains a placeholder that nothing substitutes",
      explanation:
        "Argo CD applies a plain folder as it is, and so does a Flux Kustomization without `postBuild`. A `${TAG}`, `{{ tag }}` or `<your-image>` then reaches the cluster as literal text. Variables in commands, `env` and `rayStartParams` are expanded in the pod, and are not reported.",
      references: [
        "argo-cd:reposerver/repository/repository.go",
        "kustomize-controller:internal/controller/kustomization_controller.go",
      ],
      example: {
        files: {
          "apps.yaml":
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: jobs\nspec:\n  path: ./jobs\n",
        },
        bad: job("${CLUSTER}"),
        good: job("shared"),
      },
    },
    {
      id: "deploy/values-ignored",
      severity: "warning",
      summary: "An Application has both `values` and `valuesObject`",
      explanation: "Argo CD does not merge the two. If `valuesObject` is set, `values` is not passed to Helm.",
      references: ["argo-cd:pkg/apis/application/v1alpha1/values.go"],
      example: {
        bad: application("1.7.0", "values: |\n  nameOverride: ray\nvaluesObject:\n  worker: {replicas: 2}"),
        good: application("1.7.0", "valuesObject:\n  nameOverride: ray\n  worker: {replicas: 2}"),
      },
    },
  ],
};
