import { at } from "../../data/ref.js";
import { capitalised, code, listed } from "../../data/words.js";
import { has } from "../../model/kubernetes/unknown.js";
import { fieldOf } from "../../model/neighbours/neighbour.js";
import { type RuleTable, WHERE } from "../rule.js";
import { indented } from "../shared/cluster-examples.js";
import { objectText } from "../shared/neighbour-examples.js";
import { becauseOf, subjectOf } from "../shared/neighbours.js";

function application(helm: string, syncOption = "ServerSideApply=true"): Record<string, string> {
  const source = `repoURL: https://ray-project.github.io/kuberay-helm/\nchart: kuberay-operator\ntargetRevision: 1.7.0${helm && `\nhelm:\n  valuesObject:\n${indented(helm, 4)}`}`;
  const spec = `spec:\n  destination: {name: prod, namespace: ray-system}\n  source:\n${indented(source, 4)}\n  syncPolicy:\n    syncOptions: [${syncOption}]`;
  return { "operator.yaml": objectText("argoproj.io/v1alpha1", "Application", "kuberay-operator", spec) };
}

export const installOperator: RuleTable = {
  title: "The operator's own install",
  references: ["kuberay:helm-chart/kuberay-operator/templates/deployment.yaml"],
  rules: [
    {
      id: "install/namespace-not-watched",
      severity: "warning",
      summary: "The operator doesn't watch the resource's namespace",
      explanation:
        "With `watchNamespace`, `singleNamespaceInstall` or the flag `--watch-namespace`, the operator only sees some namespaces. A resource in any other is accepted and then ignored, without an event or a status. This is only a warning because the cluster may have another operator.",
      example: {
        in: "RayCluster",
        beside: application("watchNamespace: [search, ml]"),
        bad: "metadata:\n  namespace: ranking",
        good: "metadata:\n  namespace: ml",
      },
      needs: ["Operator"],
      resource(resource, context) {
        if (!context.neighbours.has("Operator", ({ watches }) => Array.isArray(watches) && watches.length > 0)) return;
        const { namespace } = context.neighbours;
        const watched = context.neighbours.all("Operator").map((operator) => fieldOf(operator, "watches"));
        const [first] = watched;
        if (!first || !namespace || watched.some(({ texts }) => texts.length === 0 || texts.includes(namespace)))
          return;
        const names = [...new Set(watched.flatMap(({ texts }) => texts))];
        context.report({
          at: at(resource, "metadata", has(resource.metadata, "namespace") ? "namespace" : "name"),
          message: `${capitalised(subjectOf(context))} goes to the namespace ${code(namespace)}, but KubeRay's operator only watches ${names.length > 6 ? `${names.length} others` : listed(names.map(code))} (${WHERE}). It is accepted and then ignored. Add the namespace to the operator's \`watchNamespace\`.`,
          because: becauseOf(first),
          offending: namespace,
        });
      },
    },
    {
      id: "install/crds-too-large",
      severity: "warning",
      component: "deployer",
      summary: "Argo CD applies KubeRay's CRDs client-side",
      explanation:
        "A client-side apply copies the whole object into an annotation, and the API server allows 256 KiB of those. The RayJob CRD is larger than that in every known release. The Application needs `ServerSideApply=true` or `Replace=true`, or `skipCrds` where the CRDs are installed in another way. This is only a warning because CRDs that are already in the cluster and don't change are not applied again.",
      references: ["apimachinery:pkg/api/validation/objectmeta.go"],
      example: { bad: application("", "CreateNamespace=true"), good: application("") },
    },
    {
      id: "install/dashboard-variable",
      severity: "warning",
      summary: "A variable for Ray's dashboard is set on the operator",
      explanation:
        "The dashboard runs in the head pod, and reads `RAY_GRAFANA_HOST`, `RAY_PROMETHEUS_HOST` and their like there. The `env` of the operator's chart only reaches the operator's own container.",
      example: {
        bad: application("env:\n  - {name: RAY_GRAFANA_HOST, value: 'http://grafana.monitoring'}"),
        good: application(""),
      },
    },
  ],
};
