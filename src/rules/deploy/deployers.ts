import { at } from "../../data/ref.js";
import { has } from "../../model/kubernetes/unknown.js";
import type { RuleTable } from "../rule.js";
import { application } from "../shared/chart-examples.js";

const job = (cluster: string): Record<string, string> => ({
  "jobs/report.yaml": `apiVersion: ray.io/v1\nkind: RayJob\nmetadata:\n  name: report\nspec:\n  entrypoint: python report.py\n  clusterSelector:\n    ray.io/cluster: ${cluster}\n`,
});

const argo = (source: string): Record<string, string> => ({
  "app.yaml": `apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: jobs\nspec:\n  source: {${source}}\n`,
});
const flux = (rest = ""): Record<string, string> => ({
  "apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: jobs\nspec:\n  path: ./jobs\n${rest}`,
});
const kustomization = (text: string, folder = "jobs"): Record<string, string> => ({
  [`${folder}/kustomization.yaml`]: `${text}\n`,
});
const listed = kustomization("resources: [report.yaml]");
const withArgument = (argument: string): Record<string, string> => ({
  "jobs/report.yaml": (job("shared")["jobs/report.yaml"] ?? "").replace("report.py", () => `report.py ${argument}`),
});

export const deployers: RuleTable = {
  title: "Argo CD and Flux",
  rules: [
    {
      id: "deploy/unfilled-placeholder",
      severity: "warning",
      summary: "A deployed manifest contains a placeholder that nothing substitutes",
      explanation:
        "Argo CD applies a plain folder as it is, and so does a Flux Kustomization without `postBuild`. A `${TAG}`, `{{ tag }}` or `<your-image>` then reaches the cluster as literal text. Variables in commands, `env` and `rayStartParams` are expanded in the pod, and are not reported. A template that is not YAML makes the whole sync fail.",
      references: [
        "argo-cd:reposerver/repository/repository.go",
        "kustomize-controller:internal/controller/kustomization_controller.go",
      ],
      example: {
        files: flux(),
        bad: job("${CLUSTER}"),
        good: job("shared"),
      },
    },
    {
      id: "deploy/shell-variable-replaced",
      severity: "warning",
      summary: "Flux replaces a variable that is meant for the shell",
      explanation:
        "`postBuild` replaces every `${NAME}`, also in `entrypoint`, `command` and `args`. Where variables also come from a ConfigMap or a Secret, only those that the pod evidently sets are reported.",
      references: ["kustomize-controller:docs/spec/v1/kustomizations.md"],
      example: {
        files: flux("  postBuild:\n    substitute: {CLUSTER: prod}\n"),
        bad: withArgument("${HOME}"),
        good: withArgument("$HOME"),
      },
    },
    {
      id: "deploy/missing-path",
      severity: "warning",
      summary: "A deployer's path names nothing",
      explanation:
        "Argo CD and Flux stop syncing, and leave the cluster as it is. It is an error where Ray was deployed from the path before the change. A new path is a warning if it is named for Ray and other paths show that the repository is this one. A path at a tag or a commit is not reported.",
      references: ["argo-cd:util/app/path/path.go"],
      example: { files: job("shared"), before: argo("path: jobs"), bad: argo("path: job"), good: argo("path: ./jobs") },
    },
    {
      id: "deploy/no-longer-deployed",
      severity: "notice",
      summary: "A change leaves a resource's files, and removes what deploys them",
      explanation:
        'It is shown as deleted under "What merging will do". Whether the live object goes depends on the deployer\'s pruning and finalizers.',
      references: ["argo-cd:docs/user-guide/app_deletion.md"],
      example: {
        files: job("shared"),
        before: argo("path: jobs"),
        bad: { "app.yaml": "# Retired\n" },
        good: argo("path: ./jobs"),
      },
    },
    {
      id: "deploy/generated-name",
      severity: "warning",
      summary: "A resource that Argo CD or Flux deploys has only a `generateName`",
      explanation:
        "Both apply a resource by its name. Argo CD takes `generateName` only for a hook, which it creates anew on each sync.",
      references: ["argo-cd:docs/user-guide/sync-waves.md"],
      example: {
        files: argo("path: jobs"),
        bad: {
          "jobs/report.yaml": (job("shared")["jobs/report.yaml"] ?? "").replace(
            "name: report",
            "generateName: report-",
          ),
        },
        good: job("shared"),
      },
      resource({ metadata }, { delivery, report }) {
        const isHook = ["argocd.argoproj.io/hook", "helm.sh/hook"].some((key) => has(metadata.annotations, key));
        if (!delivery || metadata.name || !metadata.generateName || isHook) return;
        const advice =
          delivery.tool === "Flux" ? "" : ", or make it a hook with the annotation `argocd.argoproj.io/hook: Sync`";
        report({
          at: at(metadata, "generateName"),
          message: `${delivery.tool} applies a resource by its name, so with only \`generateName\` the sync fails. Use \`name\`${advice}.`,
        });
      },
    },
    {
      id: "deploy/values-file-missing",
      severity: "warning",
      summary: "A release names a values file that its deployer will not find",
      explanation:
        "The file doesn't exist, its `$ref` is the name of no source, or it lacks a `$ref` although the chart comes from a Helm repository. It is an error where the change removes the file, or where the release could be checked before.",
      references: ["argo-cd:reposerver/repository/repository.go"],
      example: {
        files: { "prod.yaml": "worker: {replicas: 2}\n" },
        bad: application("1.7.0", "valueFiles: [prod.yaml]"),
        good: {
          "app.yaml":
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: train\nspec:\n  sources:\n    - {chart: ray-cluster, targetRevision: 1.7.0, helm: {valueFiles: [$values/prod.yaml]}}\n    - {repoURL: https://git.example/ml.git, ref: values}\n",
        },
      },
    },
    {
      id: "deploy/file-outside-folder",
      severity: "warning",
      summary: "A kustomization that Argo CD builds reads a file outside its folder",
      explanation:
        "Kustomize allows other folders only through their own kustomizations. Flux lifts this limit, and so can Argo CD's settings. It is not reported if any YAML file of the repository contains `LoadRestrictionsNone`.",
      references: ["kustomize:api/internal/loader/loadrestrictions.go"],
      example: {
        files: { ...job("shared"), ...listed, ...argo("path: prod") },
        bad: kustomization("resources: [../jobs/report.yaml]", "prod"),
        good: kustomization("resources: [../jobs]", "prod"),
        needs: "kustomize",
      },
    },
    {
      id: "deploy/kustomization-not-built",
      severity: "warning",
      summary: "An Application's `directory` block turns off its folder's kustomization",
      explanation:
        "With `directory`, Argo CD applies every file as it is. Patches and transformers have no effect, and the sync usually fails on the kustomization itself.",
      references: ["argo-cd:docs/user-guide/directory.md"],
      example: {
        files: { ...job("shared"), ...listed },
        bad: argo("path: jobs, directory: {recurse: true}"),
        good: argo("path: jobs"),
        needs: "kustomize",
      },
    },
    {
      id: "deploy/helm-disabled",
      severity: "error",
      summary: "A kustomization that Flux builds has `helmCharts`",
      explanation: "Flux runs Kustomize with Helm turned off, and has no setting to turn it on.",
      references: ["kustomize-controller:internal/controller/kustomization_controller.go"],
      example: {
        files: { ...job("shared"), ...flux() },
        bad: kustomization("resources: [report.yaml]\nhelmCharts:\n  - {name: ray-cluster, version: 1.7.0}"),
        good: listed,
        needs: "kustomize",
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
