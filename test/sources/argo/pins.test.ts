import { application, CRON_GATE, operatorApplication, testPins, WRAPPER } from "../../support/pins.js";
import { applicationSet } from "../gitops.js";

const inGit = (path, revision = "v1.5.1", repository = "https://github.com/ray-project/kuberay.git") =>
  application(`source:\n  repoURL: ${repository}\n  path: ${path}\n  targetRevision: ${revision}`);
const ofChart = (chart, revision) =>
  application(`source:\n  repoURL: registry.example.com/charts\n  chart: ${chart}\n  targetRevision: ${revision}`);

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
    "kuberay master at targetRevision: master",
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

const CHART = 'source:\n  chart: "{{chart}}"\n  targetRevision: "{{version}}"';

testPins({
  "a Git generator's files, with a number as it is spelled": [
    {
      "set.yaml": applicationSet("- git:\n    files: [{path: addons/*.yaml}]", CHART),
      "addons/queue.yaml": "name: queue\nchart: kueue\nversion: 0.10\n",
      "addons/ray.yaml": "name: ray\nchart: kuberay-operator\nversion: 1.5.1\n",
      "addons/redis.yaml": "name: redis\nchart: redis\nversion: 20.0.0\n",
    },
    "kueue 0.10 at version: 0.10",
    "kuberay 1.5.1 at version: 1.5.1",
  ],
  "a list that is merged over clusters that the repository doesn't show": [
    {
      "set.yaml": applicationSet(
        "- merge:\n    mergeKeys: [name]\n    generators:\n      - clusters: {}\n      - list:\n          elements:\n            - name: a\n              chart: kuberay-operator\n              version: 1.4.2",
        CHART,
      ),
    },
    "kuberay 1.4.2 at version: 1.4.2",
  ],
  "a Git generator's folders, with the values that each is deployed with": [
    {
      "set.yaml": applicationSet(
        "- git:\n    directories: [{path: addons/*}]",
        'source:\n  path: "{{path}}"\n  helm: {valueFiles: [prod.yaml]}',
      ),
      "addons/operators/Chart.yaml": WRAPPER,
      "addons/operators/prod.yaml": "kuberay-operator:\n  batchScheduler:\n    name: volcano",
    },
    "kuberay 1.4.2 at version: 1.4.2; volcano at name: volcano",
  ],
});
