import { describe } from "@jest/globals";
import { application, operatorApplication, testPins } from "../../support/pins.js";

const CRON_GATE = "featureGates:\n  - {name: RayCronJob, enabled: true}";
const inGit = (path, revision = "v1.5.1", repository = "https://github.com/ray-project/kuberay.git") =>
  application(`source:\n  repoURL: ${repository}\n  path: ${path}\n  targetRevision: ${revision}`);
const ofChart = (chart, revision) =>
  application(`source:\n  repoURL: registry.example.com/charts\n  chart: ${chart}\n  targetRevision: ${revision}`);
const WRAPPER = "name: operators\nversion: 9.9.9\ndependencies:\n  - name: kuberay-operator\n    version: 1.4.2\n";

describe("Argo CD", () => {
  testPins({
    "a chart": [{ "app.yaml": operatorApplication("1.4.2") }, "kuberay 1.4.2 at targetRevision: 1.4.2"],
    "a minor that YAML reads as a number": [
      { "app.yaml": ofChart("kueue", "0.10") },
      "kueue 0.10 at targetRevision: 0.10",
    ],
    YuniKorn: [{ "app.yaml": ofChart("yunikorn", "1.6.3") }, "yunikorn 1.6.3 at targetRevision: 1.6.3"],
    "an OCI URL": [
      { "app.yaml": inGit(".", "0.14.2", "oci://registry.example.com/kueue/charts/kueue") },
      "kueue 0.14.2 at targetRevision: 0.14.2",
    ],
    "upstream's chart in Git, beside its CRDs": [
      { "crds.yaml": inGit("helm-chart/kuberay-operator/crds"), "app.yaml": inGit("helm-chart/kuberay-operator") },
      "kuberay 1.5.1 at targetRevision: v1.5.1",
    ],
    "CRDs alone": [
      { "crds.yaml": inGit("ray-operator/config/crd") },
      "kuberay 1.5.1 at targetRevision: v1.5.1; incomplete",
    ],
    "a branch": [
      { "app.yaml": inGit("ray-operator/config/default", "master") },
      "kuberay unpinned at targetRevision: master",
    ],
    "other charts, and the team's own tags": [
      {
        "a.yaml": ofChart("ray-cluster", "1.1.0"),
        "b.yaml": ofChart("kuberay-apiserver", "1.1.0"),
        "c.yaml": ofChart("kuberay", "1.4.20"),
        "d.yaml": ofChart("kueue-operator", "1.0.0"),
        "e.yaml": inGit("helm-chart/ray-cluster"),
        "f.yaml": inGit("apps/kuberay-operator", "v2.3.0", "https://example.com/team/infra.git"),
        "g.yaml": operatorApplication("1.4.2").replace(/^/gm, "# "),
      },
    ],
    "values in a string": [
      {
        "app.yaml": operatorApplication(
          "1.6.0",
          `values: |\n  batchScheduler:\n    name: yunikorn\n${CRON_GATE.replace(/^/gm, "  ")}`,
        ),
      },
      "kuberay 1.6.0 at targetRevision: 1.6.0; RayCronJob=true; yunikorn at name: yunikorn",
    ],
    "parameters over valuesObject": [
      {
        "app.yaml": operatorApplication(
          "1.6.0",
          'valuesObject:\n  featureGates: [{name: RayCronJob, enabled: false}]\nparameters:\n  - name: featureGates[0].enabled\n    value: "true"\n  - name: batchScheduler.enabled\n    value: "True"',
        ),
      },
      'kuberay 1.6.0 at targetRevision: 1.6.0; RayCronJob=true; volcano at value: "True"',
    ],
    "a values file from another source": [
      {
        "app.yaml": application(
          "sources:\n  - {repoURL: https://example.com/infra.git, ref: values}\n  - chart: kuberay-operator\n    targetRevision: 1.6.0\n    helm: {valueFiles: [$values/env/operator.yaml]}",
        ),
        "env/operator.yaml": `image:\n  repository: quay.io/kuberay/operator\n  tag: v1.6.2\n${CRON_GATE}`,
      },
      "kuberay 1.6.2 at tag: v1.6.2; RayCronJob=true",
    ],
    "a values file that is elsewhere": [
      { "app.yaml": operatorApplication("1.6.0", "valueFiles: [$values/gone.yaml]") },
      "kuberay 1.6.0 at targetRevision: 1.6.0; incomplete",
    ],
    "an image of another minor": [
      { "app.yaml": operatorApplication("1.3.2", "valuesObject:\n  image:\n    tag: v1.4.0") },
      "kuberay 1.3.2 at targetRevision: 1.3.2",
      "kuberay 1.4.0 at tag: v1.4.0",
    ],
    "an image with the team's own number": [
      { "app.yaml": operatorApplication("1.3.2", "valuesObject: {image: {tag: 0.0.7}}") },
      "kuberay 1.3.2 at targetRevision: 1.3.2",
    ],
    "a local chart with the Application's values": [
      {
        "app.yaml": `${inGit("charts/operators", "HEAD", "https://example.com/infra.git")}    helm: {valueFiles: [prod.yaml]}\n`,
        "charts/operators/Chart.yaml": WRAPPER,
        "charts/operators/prod.yaml": "kuberay-operator:\n  batchScheduler:\n    name: volcano",
      },
      "kuberay 1.4.2 at version: 1.4.2; volcano at name: volcano",
    ],
    "an ApplicationSet's elements": [
      {
        "set.yaml": `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
spec:
  generators:
    - matrix:
        generators:
          - list: {elements: [{cluster: a}]}
          - list:
              elements:
                - {chart: ray-cluster, version: 1.1.0}
                - chart: kuberay-operator
                  version: 1.5.1
  template:
    spec:
      source:
        chart: "{{chart}}"
        targetRevision: "{{ .version }}"
`,
      },
      "kuberay 1.5.1 at version: 1.5.1",
    ],
    "an Application in a chart's template": [
      { "templates/app.yaml": `{{- if .Values.ray }}\n${operatorApplication("1.4.2")}{{- end }}\n` },
      "kuberay 1.4.2 at targetRevision: 1.4.2; incomplete",
    ],
    "Kueue's settings": [
      {
        "app.yaml": `${ofChart("kueue", "0.14.2")}    helm:
      valuesObject:
        controllerManager:
          featureGates: [{name: ElasticJobsViaWorkloadSlices, enabled: true}]
        managerConfig:
          controllerManagerConfigYaml: |
            apiVersion: config.kueue.x-k8s.io/v1beta1
            manageJobsWithoutQueueName: true
`,
      },
      "kueue 0.14.2 at targetRevision: 0.14.2; ElasticJobsViaWorkloadSlices=true; manages=true at manageJobsWithoutQueueName: true",
    ],
  });
});

const flux = (kind, spec, name = "kuberay") =>
  `---\napiVersion: ${{ HelmRelease: "helm", Kustomization: "kustomize" }[kind] ?? "source"}.toolkit.fluxcd.io/v2\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n${spec.replace(/^/gm, "  ")}\n`;
const release = (version, rest = "") =>
  flux("HelmRelease", `chart:\n  spec:\n    chart: kuberay-operator\n    version: ${version}\n${rest}`);
const UPSTREAM = flux("GitRepository", "url: https://github.com/ray-project/kuberay\nref:\n  tag: v1.3.2");
const FROM_GIT = "sourceRef: {kind: GitRepository, name: kuberay}";

describe("Flux", () => {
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
});

describe("Chart.yaml", () => {
  testPins({
    "a dependency, and not the chart's own version": [{ "Chart.yaml": WRAPPER }, "kuberay 1.4.2 at version: 1.4.2"],
    "values under an alias, with each file beside them": [
      {
        "c/Chart.yaml": `${WRAPPER}    alias: operator\n`,
        "c/values.yaml": "operator:\n  batchScheduler: {name: volcano}",
        "c/values-dev.yaml": "operator:\n  featureGates: [{name: RayCronJob, enabled: true}]",
      },
      "kuberay 1.4.2 at version: 1.4.2; volcano at batchScheduler: {name: volcano}",
      "kuberay 1.4.2 at version: 1.4.2; RayCronJob=true; volcano at batchScheduler: {name: volcano}",
    ],
    "a dependency that is switched off": [
      { "Chart.yaml": `${WRAPPER}    condition: ray.enabled\n`, "values.yaml": "ray: {enabled: false}" },
    ],
    "a range with a lock": [
      {
        "Chart.yaml": WRAPPER.replace("1.4.2", "^1.0.0"),
        "Chart.lock": "dependencies:\n  - name: kuberay-operator\n    version: 1.5.1\n",
      },
      "kuberay 1.5.1 at version: 1.5.1",
    ],
    "a copy of upstream's chart": [
      {
        "c/Chart.yaml": "name: kuberay-operator\nversion: 0.1.0",
        "c/values.yaml": "image:\n  repository: quay.io/kuberay/operator\n  tag: v1.2.2",
      },
      "kuberay 1.2.2 at tag: v1.2.2",
    ],
    "a chart of queues that is called kueue": [{ "Chart.yaml": 'name: kueue\nversion: 1.0.0\nappVersion: "1.16.0"' }],
  });
});

describe("helmfile and k3s", () => {
  testPins({
    releases: [
      {
        "infra/helmfile.yaml.gotmpl": `releases:
  - name: cluster
    chart: kuberay/ray-cluster
    version: 1.1.0
  - name: operator
    chart: kuberay/kuberay-operator
    version: ~1.6.0
    values: [operator.yaml]
    set:
      - name: batchScheduler.name
        value: kai-scheduler
  - name: kueue
    chart: oci://example.com/kueue/charts/kueue:0.13.4
  - {name: yunikorn, chart: yunikorn/yunikorn, version: 1.5.0, installed: false}
`,
        "infra/operator.yaml": CRON_GATE,
      },
      "kuberay 1.6 at version: ~1.6.0; RayCronJob=true; kai-scheduler at value: kai-scheduler",
      "kueue 0.13.4 at chart: oci://example.com/kueue/charts/kueue:0.13.4",
    ],
    "a HelmChart": [
      {
        "chart.yaml":
          "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nspec:\n  chart: kuberay-operator\n  version: 1.4.2\n  set:\n    batchScheduler.name: volcano",
      },
      "kuberay 1.4.2 at version: 1.4.2; volcano at batchScheduler.name: volcano",
    ],
  });
});
