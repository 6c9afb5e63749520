import type { RuleTable } from "../rule.js";

const settings = (text: string): Record<string, string> => ({ ".github/ray-review.yml": `${text}\n` });
const install = (version: string): Record<string, string> => ({
  "install.sh": `helm install kuberay kuberay/kuberay-operator --version ${version}\n`,
});
const SELECTOR_JOB = `apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train
spec:
  entrypoint: python train.py
  clusterSelector: {ray.io/cluster: shared}
`;
const OPEN_CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayjobs.ray.io
spec:
  group: ray.io
  names: {kind: RayJob, plural: rayjobs}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`;

export const settingsFile: RuleTable = {
  title: "The settings file",
  rules: [
    {
      id: "settings/unreadable",
      severity: "error",
      summary: "The settings file is not valid YAML",
      explanation: "Every setting falls back to its default. It blocks only the pull request that introduces it.",
      example: { bad: settings("kuberay: {version: 1.7"), good: settings("kuberay: {version: 1.7}") },
    },
    {
      id: "settings/misplaced",
      severity: "warning",
      summary: "The settings file has a name that is not read",
      explanation:
        "Settings are read from `.github/ray-review.yml` only. This is reported where that file is missing and a file with a similar name exists.",
      example: { bad: { ".github/ray-review.yaml": "failOn: warning\n" }, good: settings("failOn: warning") },
    },
    {
      id: "settings/unknown-key",
      severity: "error",
      summary: "The setting is unknown",
      explanation: "The key has no effect. It blocks only the pull request that introduces it.",
      example: { bad: settings("failon: warning"), good: settings("failOn: warning") },
    },
    {
      id: "settings/invalid-value",
      severity: "error",
      summary: "A setting has an invalid value",
      explanation:
        "That setting falls back to its default, and the others still apply. It blocks only the pull request that introduces it.",
      example: { bad: settings("kuberay: {version: latest}"), good: settings('kuberay: {version: "1.7"}') },
    },
    {
      id: "settings/invalid-crd",
      severity: "error",
      summary: "A file in `kuberay.crds` is missing, invalid or not a Ray CRD",
      explanation:
        "Each glob must match a file that contains a CRD of the group `ray.io`, and every file that matches must be readable. Otherwise resources are checked against the built-in schema. It blocks only the pull request that introduces it.",
      example: {
        files: { "crds/rayjobs.yaml": OPEN_CRD },
        bad: settings('kuberay: {crds: ["crd/*.yaml"]}'),
        good: settings('kuberay: {crds: ["crds/*.yaml"]}'),
      },
    },
    {
      id: "settings/stale-version",
      severity: "warning",
      summary: "A change moves a pin away from the version that the settings state",
      explanation:
        "A stated version wins over every pin, so after the merge resources would be checked against a release that no longer runs. The change itself is reviewed as an upgrade to the pin's version.",
      example: {
        files: { "ray.yaml": SELECTOR_JOB },
        before: { ...settings('kuberay: {version: "1.4"}'), ...install("1.4.2") },
        bad: { ...settings('kuberay: {version: "1.4"}'), ...install("1.5.1") },
        good: { ...settings('kuberay: {version: "1.5"}'), ...install("1.5.1") },
      },
    },
    {
      id: "settings/unused-glob",
      severity: "notice",
      summary: "A glob of `ignore` or `overrides` governs nothing",
      explanation:
        "These globs match a deployment's root, such as its manifest, kustomization or Application, or a values file that only it reads. This is reported by a check of the whole repository, and not on a pull request.",
      example: {
        files: { "jobs/train.yaml": SELECTOR_JOB },
        bad: settings('overrides:\n  - {files: ["job/**"], failOn: warning}'),
        good: settings('overrides:\n  - {files: ["jobs/**"], failOn: warning}'),
      },
    },
    {
      id: "settings/unknown-name",
      severity: "warning",
      summary: "The settings refer to an unknown rule or feature gate",
      explanation:
        "The entry has no effect. It only warns, because a later release of ray-review or KubeRay may know the name.",
      example: { bad: settings("rules: {names/to-long: off}"), good: settings("rules: {names/too-long: off}") },
    },
  ],
};
