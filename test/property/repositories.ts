// Small repositories that deploy Ray in each form. `builds` lists what the real tools are asked in order to deploy one.
import { argo, fluxKustomization, indent } from "../sources/gitops.js";
import { CHART } from "../sources/helm/chart.js";
import { partial } from "../sources/kustomize/overlay.js";
import { SOUND } from "../support/review.js";

const REPOSITORY = "repoURL: https://git.example/platform.git";
const CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\ndata:\n  owner: vision\n";
const under = (folder, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [folder + path, text]));
const application = (source) => argo(`source:\n${indent(`${REPOSITORY}\n${source}`, 2)}`);
const parses = (...paths) => paths.map((path) => ["kubectl", "label", "--local", "-f", path, "x=y", "-o", "name"]);

const overlays = (root) => ({
  files: under(root, {
    "base/kustomization.yaml": "resources:\n  - ray.yaml\n  - notes.yaml\n",
    "base/ray.yaml": SOUND,
    "base/notes.yaml": CONFIG_MAP,
    "scaling/kustomization.yaml":
      "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n  - path: on.yaml\n",
    "scaling/on.yaml": partial("enableInTreeAutoscaling: true"),
    "prod/kustomization.yaml":
      "namePrefix: prod-\nresources:\n  - ../base\ncomponents:\n  - ../scaling\npatches:\n  - path: size.yaml\n    target:\n      kind: RayCluster\nconfigMapGenerator:\n  - name: code\n    envs:\n      - run.env\n",
    "prod/size.yaml": "- op: replace\n  path: /spec/workerGroupSpecs/0/replicas\n  value: 3\n",
    "prod/run.env": "MODE=train\n",
  }),
  builds: [["kustomize", "build", `${root}prod`]],
  path: `${root}prod`,
});

const plain = (root) => ({
  files: under(root, {
    "prod/ray.yaml": `${CONFIG_MAP}---\n${SOUND}`,
    "prod/notes.yaml": CONFIG_MAP.replace("notes", "more"),
  }),
  builds: parses(`${root}prod`),
  path: `${root}prod`,
});

const chart = (root, values = []) => ({
  files: under(root, {
    ...CHART,
    "chart/values.schema.json": '{\n  "type": "object",\n  "required": ["team"]\n}\n',
    ...Object.fromEntries(values.map((path) => [path, "team: ads\nimage:\n  pullPolicy: Always\n"])),
  }),
  builds: [["helm", "template", `${root}chart`, ...values.flatMap((path) => ["-f", root + path])]],
  path: `${root}chart`,
});

/** A deployer's own file is deployed by nothing here, so it only has to be readable while it is there. */
const deployedBy = (deployer, { files, builds, path }) => ({
  files: { ...files, "apps/ray.yaml": deployer(path) },
  builds: [...builds, ...parses("apps")],
  entry: "apps/ray.yaml",
});
const byArgo = (path) => application(`path: ${path}`);
const byFlux = (path) => fluxKustomization(`path: ./${path}`);

export const FORMS = {
  "a manifest": (root) => ({
    files: { [`${root}ray.yaml`]: SOUND },
    builds: parses(`${root}ray.yaml`),
    entry: `${root}ray.yaml`,
  }),
  "a folder by Argo CD": (root) => deployedBy(byArgo, plain(root)),
  "a folder by Flux": (root) => deployedBy(byFlux, plain(root)),
  "an overlay": (root) => ({ ...overlays(root), entry: `${root}prod/kustomization.yaml` }),
  "an overlay by Argo CD": (root) => deployedBy(byArgo, overlays(root)),
  "an overlay by Flux": (root) => deployedBy(byFlux, overlays(root)),
  "a chart": (root) => chart(root),
  "a chart by Argo CD": (root) =>
    deployedBy(
      (path) => application(`path: ${path}\nhelm:\n  valueFiles:\n    - prod.yaml`),
      chart(root, ["chart/prod.yaml"]),
    ),
  "a chart by an ApplicationSet": (root) =>
    deployedBy(
      (path) =>
        `apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata:\n  name: all\nspec:\n  generators:\n    - list:\n        elements:\n          - env: prod\n  template:\n    metadata:\n      name: "ray-{{env}}"\n    spec:\n      source:\n        ${REPOSITORY}\n        path: ${path}\n        helm:\n          valueFiles:\n            - "{{env}}.yaml"\n`,
      chart(root, ["chart/prod.yaml"]),
    ),
  "a chart by Flux": (root) =>
    deployedBy(
      (path) =>
        `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: demo\nspec:\n  chart:\n    spec:\n      chart: ./${path}\n      sourceRef: {kind: GitRepository, name: flux-system}\n      valuesFiles:\n        - ${path}/values.yaml\n        - ${root}prod.yaml\n`,
      chart(root, ["prod.yaml"]),
    ),
  "the published chart by Argo CD": (root) => ({
    files: {
      [`${root}prod.yaml`]: "worker:\n  replicas: 2\n  minReplicas: 1\n",
      "apps/ray.yaml": argo(
        `sources:\n  - ${REPOSITORY}\n    ref: values\n  - repoURL: https://ray-project.github.io/kuberay-helm/\n    chart: ray-cluster\n    targetRevision: 1.7.0\n    helm:\n      valueFiles:\n        - $values/${root}prod.yaml`,
      ),
      "empty/Chart.yaml": "apiVersion: v2\nname: empty\nversion: 1.0.0\n",
    },
    // Helm reads the values alike for any chart.
    builds: [["helm", "template", "empty", "-f", `${root}prod.yaml`], ...parses("apps")],
    entry: "apps/ray.yaml",
    unread: "empty/Chart.yaml",
  }),
};
