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
      summary: "The chart renders a null, which server-side apply refuses",
      explanation:
        "The chart writes some fields even where their values are unset. Chart 1.1 renders `env: null` by default, and charts up to 1.2.1 `ports: null`. Up to 1.3, a new group in `additionalWorkerGroups` gets a null for each of `resources`, `securityContext`, `affinity`, `tolerations`, `nodeSelector` and `annotations` that it leaves out. Every version renders one for a group's `image` without `pullPolicy`, and for a cluster without worker groups.\n\nServer-side apply, which Helm 4 uses and Argo CD does with `ServerSideApply=true`, has the resource refused. So this is an error there, and nothing under client-side apply. Where the mode is unknown it is a warning, or a notice if only the chart's defaults cause it. One fix sets all the values.",
      example: {
        bad: withValues("1.2.1", "worker:\n  replicas: 2", SERVER_SIDE),
        good: withValues("1.7.0", "worker:\n  replicas: 2", SERVER_SIDE),
      },
    },
    {
      id: "chart/unread-key",
      severity: "warning",
      summary: "The chart does not read a key of the values",
      explanation:
        "The chart has no schema for its values, so Helm accepts any key and the chart ignores those that it doesn't know: a misspelt one, one at the wrong level, the RayCluster's own name for a field, or one that only a later chart version reads.\n\nEmpty keys, `global`, keys that hold a YAML anchor or start with `x-`, and top-level keys of a file that another chart reads too are left alone.",
      example: values("worker:\n  replica: 2", "worker:\n  replicas: 2"),
    },
    {
      id: "chart/render-fails",
      severity: "error",
      summary: "Helm cannot render the chart with these values",
      explanation:
        "The template stops on a value of the wrong shape, so nothing is deployed. The usual causes are a block such as `head:` with nothing under it, which deletes that block's defaults; `containerEnv` as a map, or as the `{}` that chart 1.1 had for a default; and, on chart 1.2, an additional group without `containerEnv`.",
      example: values("common:\n  containerEnv: {}", "common:\n  containerEnv: []"),
    },
    {
      id: "chart/map-for-list",
      severity: "error",
      summary: "A map stands where the chart prints a list",
      explanation:
        "The chart prints `volumeMounts`, and from 1.4 most other lists, level with their key. An item without its `-` is then no part of the list: its keys become fields of the container or the pod, which has none of that name.",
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
        'The chart prints `rayVersion` and a few names as bare text, whether or not the values quote them. `"2.52"` then reaches the API server as a number, and is refused. A version with three parts stays a string.',
      example: values('head:\n  rayVersion: "2.52"', "head:\n  rayVersion: 2.52.0"),
    },
    {
      id: "chart/number-rewritten",
      severity: "warning",
      summary: "Helm prints a number in another form than it is written",
      explanation:
        "Helm reads each number in a values file as a float. From a million on it prints one with an exponent, such as `1e+09`, which `ray start` refuses for `memory` and `object-store-memory`; there this is an error. A quoted number stays as it is.",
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
      summary: "An `image` block lacks its repository or its tag",
      explanation:
        "A group's `image` replaces the top-level one whole. Without `repository` the pods get an image that cannot be pulled, and without `tag` Helm cannot render the chart.",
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
        "The chart takes 0 for an unset value and writes 2147483647, so the autoscaler may add any number of workers. A quoted zero gets through, and `disabled: true` drops the group.",
      example: values(
        "head:\n  enableInTreeAutoscaling: true\nworker:\n  replicas: 0\n  minReplicas: 0\n  maxReplicas: 0",
        "head:\n  enableInTreeAutoscaling: true\nworker:\n  replicas: 0\n  minReplicas: 0\n  maxReplicas: 2",
      ),
    },
  ],
};
