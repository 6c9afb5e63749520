import type { Example, RuleTable } from "../rule.js";
import { withValues } from "../shared/chart-examples.js";

const SERVER_SIDE = "syncPolicy:\n  syncOptions: [ServerSideApply=true]";

const values = (bad: string, good: string): Example => ({
  bad: withValues("1.7.0", bad),
  good: withValues("1.7.0", good),
});

export const chartValues: RuleTable = {
  title: "Values of the ray-cluster chart",
  references: ["kuberay:helm-chart/ray-cluster/templates/raycluster-cluster.yaml"],
  rules: [
    {
      id: "chart/renders-null",
      severity: "error",
      summary: "The chart renders a null, which server-side apply rejects",
      explanation:
        "The chart renders some fields even if their values are not set. Chart 1.1 renders `env: null` by default, and charts up to 1.2.1 render `ports: null`. Up to 1.3, a new group in `additionalWorkerGroups` gets a null for each of `resources`, `securityContext`, `affinity`, `tolerations`, `nodeSelector` and `annotations` that it omits. Every version renders a null for a group's `image` without `pullPolicy`, and for a cluster without worker groups.\n\nServer-side apply rejects the resource. Helm 4 uses it, and so does Argo CD with `ServerSideApply=true`. This is an error with server-side apply, and is not reported with client-side apply. If the mode is unknown, it is a warning, or a notice if only the chart's defaults cause it. One fix sets all the values.",
      example: {
        bad: withValues("1.2.1", "worker:\n  replicas: 2", SERVER_SIDE),
        good: withValues("1.7.0", "worker:\n  replicas: 2", SERVER_SIDE),
      },
    },
    {
      id: "chart/unread-key",
      severity: "warning",
      summary: "The chart does not read a key in the values",
      explanation:
        "The chart has no schema for its values, so Helm accepts any key and the chart ignores unknown keys. Such a key may be misspelled, at the wrong level, the name of a RayCluster field, or only read by a later chart version.\n\nThese are not reported: empty keys, `global`, keys that have a YAML anchor or start with `x-`, and top-level keys of a file that another chart also reads.",
      example: values("worker:\n  replica: 2", "worker:\n  replicas: 2"),
    },
    {
      id: "chart/render-fails",
      severity: "error",
      summary: "Helm cannot render the chart with these values",
      explanation:
        "The template fails on a value of the wrong type, so nothing is deployed. One common cause is a block such as `head:` with nothing under it, which deletes that block's defaults. Another is a `containerEnv` that is a map, including the `{}` that was the default in chart 1.1. On chart 1.2, an additional group without `containerEnv` also fails.",
      example: values("common:\n  containerEnv: {}", "common:\n  containerEnv: []"),
    },
    {
      id: "chart/map-for-list",
      severity: "error",
      summary: "A value is a map, but the chart expects a list",
      explanation:
        "The chart prints `volumeMounts`, and in 1.4 and later most other lists, at the same indentation as their key. An item without its `-` is then not part of the list. Its keys become unknown fields of the container or the pod.",
      example: values(
        "worker:\n  tolerations:\n    key: spot\n    operator: Exists",
        "worker:\n  tolerations:\n    - key: spot\n      operator: Exists",
      ),
    },
    {
      id: "chart/quotes-dropped",
      severity: "error",
      summary: "The chart prints a string without its quotes, and it becomes a number",
      explanation:
        'The chart prints `rayVersion` and a few names without quotes, even if they are quoted in the values. `"2.52"` then reaches the API server as a number, and is rejected. A version with three parts stays a string.',
      example: values('head:\n  rayVersion: "2.52"', "head:\n  rayVersion: 2.52.0"),
    },
    {
      id: "chart/number-rewritten",
      severity: "warning",
      summary: "Helm changes the format of a number",
      explanation:
        "Helm reads each number in a values file as a float. It prints numbers of a million or more with an exponent, such as `1e+09`. `ray start` rejects this for `memory` and `object-store-memory`, so for those options this is an error. A quoted number is not changed.",
      references: [
        "kuberay:helm-chart/ray-cluster/templates/raycluster-cluster.yaml",
        "helm:pkg/chart/v2/loader/load.go",
      ],
      example: values(
        "worker:\n  rayStartParams:\n    object-store-memory: 200000000",
        'worker:\n  rayStartParams:\n    object-store-memory: "200000000"',
      ),
    },
    {
      id: "chart/partial-image",
      severity: "error",
      summary: "An `image` block has no repository or no tag",
      explanation:
        "A group's `image` completely replaces the top-level `image`. Without `repository` the pods get an image that cannot be pulled, and without `tag` Helm cannot render the chart.",
      example: values(
        "worker:\n  image:\n    tag: 2.52.0-py312\n    pullPolicy: Always",
        "image:\n  tag: 2.52.0-py312\n  pullPolicy: Always",
      ),
    },
    {
      id: "chart/zero-max-replicas",
      severity: "warning",
      summary: "`maxReplicas: 0` removes the limit",
      explanation:
        "The chart treats 0 as unset and renders 2147483647, so the autoscaler may add any number of workers. A quoted zero is kept, and `disabled: true` removes the group.",
      example: values(
        "head:\n  enableInTreeAutoscaling: true\nworker:\n  replicas: 0\n  minReplicas: 0\n  maxReplicas: 0",
        "head:\n  enableInTreeAutoscaling: true\nworker:\n  replicas: 0\n  minReplicas: 0\n  maxReplicas: 2",
      ),
    },
  ],
};
