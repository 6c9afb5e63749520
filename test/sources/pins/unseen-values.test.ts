// A gate that may be enabled in values that were not read must not block.
import { application, operatorApplication, testPins, WRAPPER } from "../../support/pins.js";
import { applicationSet } from "../gitops.js";

const GATE = "featureGates: [{name: RayJobDeletionPolicy, enabled: true}]";
const INCOMPLETE = "kuberay 1.4.2 at targetRevision: 1.4.2; incomplete";

const patchedConfigMap = (patch) => ({
  "base/kustomization.yaml": "resources: [release.yaml, values.yaml]",
  "base/release.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: operator}
spec:
  chart:
    spec:
      chart: kuberay-operator
      version: 1.4.2
  valuesFrom: [{kind: ConfigMap, name: operator}]`,
  "base/values.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: operator}\ndata:\n  values.yaml: 'a: 1'",
  "prod/kustomization.yaml": `resources: [../base]\npatches:\n  - target: {kind: ConfigMap, name: operator}\n    patch: |\n      ${patch}`,
});

testPins({
  "a values file of a deployed chart that no known release reads": [
    {
      "dev.yaml": application("source: {path: operators}"),
      "operators/Chart.yaml": WRAPPER,
      "operators/values-prod.yaml": `kuberay-operator: {${GATE}}`,
    },
    "kuberay 1.4.2 at version: 1.4.2",
    "kuberay 1.4.2 at version: 1.4.2; RayJobDeletionPolicy=true",
  ],
  "an overlay's merge patch of the ConfigMap with the values": [
    patchedConfigMap(`{apiVersion: v1, kind: ConfigMap, metadata: {name: operator}, data: {values.yaml: '${GATE}'}}`),
    "kuberay 1.4.2 at version: 1.4.2; incomplete",
  ],
  "its JSON patch": [
    patchedConfigMap(`[{op: replace, path: /data/values.yaml, value: '${GATE}'}]`),
    "kuberay 1.4.2 at version: 1.4.2; incomplete",
  ],
  "an optional values file that may be in another repository": [
    { "a.yaml": operatorApplication("1.4.2", "ignoreMissingValueFiles: true\nvalueFiles: [$values/operator.yaml]") },
    INCOMPLETE,
  ],
  "a values file inside the published chart, whose name a file at the root also has": [
    { "a.yaml": operatorApplication("1.4.2", "valueFiles: [prod.yaml]"), "prod.yaml": "image: {tag: v1.2.0}" },
    INCOMPLETE,
  ],
  "a placeholder for `valuesInline`": [
    { "kustomization.yaml": "helmCharts:\n  - name: kuberay-operator\n    version: 1.4.2\n    valuesInline: ${X}" },
    "kuberay 1.4.2 at version: 1.4.2; incomplete",
  ],
  "a gate that is set as a string": [
    {
      "a.yaml": operatorApplication(
        "1.4.2",
        `parameters:
  - {name: "featureGates[0].name", value: RayJobDeletionPolicy}
  - {name: "featureGates[0].enabled", value: "true", forceString: true}`,
      ),
    },
    "kuberay 1.4.2 at targetRevision: 1.4.2; RayJobDeletionPolicy=true",
  ],
  "a matrix whose Git generator reads another repository": [
    {
      "set.yaml": applicationSet(
        "- matrix:\n    generators:\n      - git: {files: [{path: clusters/*.json}]}\n      - list:\n          elements:\n            - operator: 1.4.2",
        'source:\n  chart: kuberay-operator\n  targetRevision: "{{operator}}"',
      ),
    },
    'kuberay unpinned at targetRevision: "{{operator}}"',
    "kuberay 1.4.2 at - operator: 1.4.2",
  ],
});
