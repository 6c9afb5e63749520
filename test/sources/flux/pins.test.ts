import { CRON_GATE, testPins } from "../../support/pins.js";

const flux = (kind, spec, name = "kuberay") =>
  `---\napiVersion: ${{ HelmRelease: "helm", Kustomization: "kustomize" }[kind] ?? "source"}.toolkit.fluxcd.io/v2\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec.replace(/^/gm, "  ")}\n`;
const release = (version, rest = "") =>
  flux("HelmRelease", `chart:\n  spec:\n    chart: kuberay-operator\n    version: ${version}\n${rest}`);
const UPSTREAM = flux("GitRepository", "url: https://github.com/ray-project/kuberay\nref:\n  tag: v1.3.2");
const FROM_GIT = "sourceRef: {kind: GitRepository, name: kuberay}";

testPins({
  "a HelmRelease": [
    { "hr.yaml": release("1.6.1", `values:\n  ${CRON_GATE}`) },
    "kuberay 1.6.1 at version: 1.6.1; RayCronJob=true",
  ],
  "values from a ConfigMap": [
    { "hr.yaml": release("1.6.1", "valuesFrom: [{kind: ConfigMap, name: operator}]") },
    "kuberay 1.6.1 at version: 1.6.1; incomplete",
  ],
  "a variable": [{ "hr.yaml": release("${VERSION}") }, "kuberay unpinned at version: ${VERSION}"],
  "the nearest OCIRepository": [
    {
      "a/hr.yaml": flux("HelmRelease", "chartRef: {kind: OCIRepository, name: kueue}"),
      "a/oci.yaml": flux("OCIRepository", "url: oci://example.com/charts/kueue\nref:\n  semver: 0.15.x", "kueue"),
      "0/oci.yaml": flux("OCIRepository", "url: oci://example.com/charts/kueue\nref:\n  tag: 0.11.0", "kueue"),
    },
    "kueue 0.15 at semver: 0.15.x",
  ],
  "a chart in upstream's repository": [
    {
      "hr.yaml":
        UPSTREAM + flux("HelmRelease", `chart:\n  spec:\n    chart: ./helm-chart/kuberay-operator\n    ${FROM_GIT}`),
    },
    "kuberay 1.3.2 at tag: v1.3.2",
  ],
  "a Kustomization of upstream's repository": [
    { "k.yaml": UPSTREAM + flux("Kustomization", `path: ./ray-operator/config/default\n${FROM_GIT}`) },
    "kuberay 1.3.2 at tag: v1.3.2",
  ],
  "an overlay's patch": [
    {
      "base/hr.yaml": release("1.6.1", `values:\n  ${CRON_GATE}`),
      "dev/patch.yaml": flux("HelmRelease", "chart:\n  spec:\n    version: 1.7.0"),
    },
    "kuberay 1.6.1 at version: 1.6.1; RayCronJob=true",
    "kuberay 1.7.0 at version: 1.7.0; RayCronJob=true",
  ],
});

const FROM_MAP = release("1.6.1", "valuesFrom: [{kind: ConfigMap, name: operator}]");

testPins({
  "values from a ConfigMap that the repository holds": [
    {
      "hr.yaml": FROM_MAP,
      "map.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: operator}\ndata:\n  values.yaml: |\n${CRON_GATE.replace(/^/gm, "    ")}\n`,
    },
    "kuberay 1.6.1 at version: 1.6.1; RayCronJob=true",
  ],
  "values from a ConfigMap that a kustomization generates": [
    {
      "op/hr.yaml": FROM_MAP,
      "op/kustomization.yaml":
        "resources: [hr.yaml]\nconfigMapGenerator: [{name: operator, files: [values.yaml=v.yaml]}]",
      "op/v.yaml": `image: {repository: quay.io/kuberay/operator, tag: v1.6.2}\n${CRON_GATE}`,
    },
    "kuberay 1.6.2 at image: {repository: quay.io/kuberay/operator, tag: v1.6.2}; RayCronJob=true",
  ],
  "an overlay's patch of the OCIRepository, with a number as it is spelled": [
    {
      "base/hr.yaml": flux("HelmRelease", "chartRef: {kind: OCIRepository, name: kueue}"),
      "base/oci.yaml": flux("OCIRepository", "url: oci://example.com/charts/kueue\nref:\n  tag: 0.9.0", "kueue"),
      "base/kustomization.yaml": "resources: [hr.yaml, oci.yaml]",
      "prod/kustomization.yaml":
        "resources: [../base]\npatches:\n  - target: {kind: OCIRepository}\n    patch: |\n      - op: replace\n        path: /spec/ref/tag\n        value: 0.10\n",
    },
    "kueue 0.10 at value: 0.10",
  ],
});
