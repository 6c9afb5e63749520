import { describe } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { edited, testCases } from "../sandbox/cases.js";
import { BASE, baseOf, HEAD_CONTAINER, mergePatch, operations, overlay, partial, PATCH, PROD } from "./overlay.js";

const MEMORY = `${HEAD_CONTAINER}/resources/limits/memory`;
const quantity = (at, fixed) => ({ rule: "schema/invalid-quantity", at, fixed });
const unknownField = (at, fixed) => ({ rule: "schema/unknown-field", at, fixed });
const wrongType = (at, fixed) => ({ rule: "schema/wrong-type", at, fixed });
const BAD_BASE = { [BASE]: manifest("workerContainer", "resources: {limits: {memory: 9GiB}}") };
const IN_BASE = quantity(`${BASE}: memory: 9GiB`, "memory: 9Gi");

const group = (name, memory = "8Gi") => `  - groupName: ${name}
    replicas: 1
    maxReplicas: 2
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: ray-worker
            image: rayproject/ray:2.56.0
            resources:
              limits: {cpu: "2", memory: ${memory}}`;

describe("a field is traced to the patch that set it", () => {
  testCases("kustomize", {
    "a partial patch is no resource of its own": { files: mergePatch("suspend: true"), checked: ["demo"] },
    "a merge patch's value": {
      files: mergePatch('suspend: "true"'),
      findings: [wrongType(`${PATCH}: suspend: "true"`, "suspend: true")],
    },
    "a merge patch's key": {
      files: mergePatch("headGroupSpec:\n  servicetype: NodePort"),
      findings: [unknownField(`${PATCH}: servicetype: NodePort`, "serviceType: NodePort")],
    },
    "an inline merge patch": {
      files: overlay(`patches:\n  - patch: |\n${partial("suspended: true").replace(/^(?=.)/gm, "      ")}`),
      findings: [unknownField(`${PROD}: suspended: true`, "suspend: true")],
    },
    patchesStrategicMerge: {
      files: overlay("patchesStrategicMerge: [patch.yaml]", { [PATCH]: partial("suspended: true") }),
      findings: [unknownField(`${PATCH}: suspended: true`, "suspend: true")],
    },
    "a JSON patch's value": {
      files: overlay(operations(["add", "/spec/suspend", " false"], ["replace", MEMORY, " 9GiB"])),
      findings: [quantity(`${PROD}: value: 9GiB`, "value: 9Gi")],
    },
    "a JSON patch's path": {
      files: overlay(operations(["add", "/spec/suspended", " true"])),
      findings: [unknownField(`${PROD}: path: /spec/suspended`, "path: /spec/suspend")],
    },
    "an item that a JSON patch appends": {
      files: overlay(operations(["add", "/spec/workerGroupSpecs/-", `\n${group("gpu", "9GiB").replace("- ", "  ")}`])),
      findings: [quantity(`${PROD}: limits: {cpu: "2", memory: 9GiB}`, 'limits: {cpu: "2", memory: 9Gi}')],
    },
    "a field that a JSON patch removes": {
      files: overlay(operations(["remove", "/spec/workerGroupSpecs/0/groupName"])),
      findings: [{ rule: "schema/missing-field", at: `${PROD}: path: /spec/workerGroupSpecs/0/groupName` }],
    },
    "patchesJson6902, from a JSON file": {
      files: overlay(
        "patchesJson6902:\n  - target: {group: ray.io, version: v1, kind: RayCluster, name: demo}\n    path: p.json",
        {
          "prod/p.json": `[\n  {"op": "replace", "path": "${MEMORY}",\n   "value": "9GiB"}\n]\n`,
        },
      ),
      findings: [quantity('prod/p.json: "value": "9GiB"}', '"value": "9Gi"}')],
    },
    "the later of two": {
      files: overlay("patches:\n  - path: first.yaml\n  - path: patch.yaml", {
        "prod/first.yaml": partial("suspend: never"),
        [PATCH]: partial('suspend: "true"'),
      }),
      findings: [wrongType(`${PATCH}: suspend: "true"`, "suspend: true")],
    },
    "a component's": {
      files: overlay("components: [../big]", {
        "big/kustomization.yaml": `apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n${operations(["replace", MEMORY, " 9GiB"])}`,
      }),
      findings: [quantity("big/kustomization.yaml: value: 9GiB", "value: 9Gi")],
    },
    "one in an overlay that is itself a base": {
      files: mergePatch("suspended: true", { "eu/kustomization.yaml": "resources: [../prod]\nnamePrefix: eu-\n" }),
      checked: ["eu-demo"],
      findings: [unknownField(`${PATCH}: suspended: true`, "suspend: true")],
    },
    "a Serve config that it replaces": {
      files: overlay("patches:\n  - path: patch.yaml", {
        [BASE]: manifest("RayService"),
        [PATCH]: partial(
          "serveConfigV2: |\n  applications:\n    - name: app\n      import_path: app:entry\n      route_prefix: api",
        ).replace("RayCluster", "RayService"),
      }),
      findings: [{ rule: "serve/invalid-route", at: `${PATCH}: route_prefix: api`, fixed: "route_prefix: /api" }],
    },
  });
});

describe("a field is traced to the transformer that set it", () => {
  const label = (at, fixed) => ({ rule: "schema/invalid-label", at, fixed });
  testCases("kustomize", {
    namePrefix: {
      files: overlay("namePrefix: 3d-"),
      findings: [{ rule: "names/invalid", at: `${PROD}: namePrefix: 3d-`, related: [`${BASE}: name: demo`] }],
    },
    nameSuffix: {
      files: overlay(`namePrefix: eu-\nnameSuffix: -${"x".repeat(50)}`),
      findings: [{ rule: "names/too-long", at: `${PROD}: nameSuffix: -${"x".repeat(50)}` }],
    },
    "the prefix that makes a name too long, before a short suffix": {
      files: overlay(`namePrefix: ${"x".repeat(50)}-\nnameSuffix: -eu`),
      findings: [{ rule: "names/too-long", at: `${PROD}: namePrefix: ${"x".repeat(50)}-` }],
    },
    namespace: {
      files: overlay("namespace: Ray_Prod"),
      findings: [
        { rule: "schema/invalid-namespace", at: `${PROD}: namespace: Ray_Prod`, fixed: "namespace: ray-prod" },
      ],
    },
    labels: {
      files: overlay("labels:\n  - pairs:\n      env: prod\n      team: machine vision"),
      findings: [label(`${PROD}: team: machine vision`, "team: machine-vision")],
    },
    commonLabels: {
      files: overlay("commonLabels:\n  team: machine vision"),
      findings: [label(`${PROD}: team: machine vision`, "team: machine-vision")],
    },
    images: {
      files: overlay("images:\n  - name: worker\n    newName: rayproject/ray\n    newTag: 2.40.0", {
        [BASE]: manifest("workerContainer", "image: worker"),
      }),
      findings: [{ rule: "ray/version-mismatch", at: `${PROD}: newTag: 2.40.0` }],
    },
    "a transformer's own file": {
      files: overlay("transformers: [labels.yaml]", {
        "prod/labels.yaml":
          "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: team}\nlabels:\n  team: machine vision\nfieldSpecs: [{path: metadata/labels, create: true}]\n",
      }),
      findings: [label("prod/labels.yaml: team: machine vision", "team: machine-vision")],
    },
    "a replacement": {
      files: overlay(`configMapGenerator:
  - {name: sizes, literals: [memory=9GiB]}
replacements:
  - source: {kind: ConfigMap, name: sizes, fieldPath: data.memory}
    targets:
      - select: {kind: RayCluster}
        fieldPaths: [${MEMORY.slice(1).replaceAll("/", ".")}]`),
      findings: [quantity(`${PROD}: - source: {kind: ConfigMap, name: sizes, fieldPath: data.memory}`)],
    },
  });
});

describe("a field that no step changes is traced to the base", () => {
  const dev = { "dev/kustomization.yaml": "resources: [../base]\nnamePrefix: dev-\n" };
  testCases("kustomize", {
    "as one finding for all overlays": {
      base: overlay("namePrefix: prod-", dev),
      files: overlay("namePrefix: prod-", { ...dev, ...BAD_BASE }),
      findings: [{ ...IN_BASE, introduced: true, deployments: ["dev/kustomization.yaml", PROD] }],
    },
    "past a patch that moves its list item": {
      files: overlay(
        operations(["add", "/spec/workerGroupSpecs/0", `\n${group("first").replace("- ", "  ")}`]),
        BAD_BASE,
      ),
      findings: [IN_BASE],
    },
    "a name that is invalid before its suffix": {
      files: overlay("nameSuffix: -prod", { [BASE]: manifest("RayCluster", "metadata: {name: 3d}") }),
      findings: [{ rule: "names/invalid", at: `${BASE}: name: 3d` }],
    },
    "in the second of two resources in a file": {
      files: overlay("namespace: ray", { [BASE]: `${manifest("RayJob")}---\n${BAD_BASE[BASE]}` }),
      findings: [IN_BASE],
    },
    "but not where the overlay fixes it": {
      files: overlay(
        operations(["replace", "/spec/workerGroupSpecs/0/template/spec/containers/0/resources/limits/memory", " 9Gi"]),
        BAD_BASE,
      ),
    },
    "nor where the overlay deletes the resource": {
      files: overlay("  - job.yaml\npatches:\n  - path: patch.yaml", {
        ...BAD_BASE,
        "prod/job.yaml": manifest("RayJob", "metadata: {name: job}"),
        [PATCH]: "$patch: delete\napiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: demo}\n",
      }),
      checked: ["job"],
    },
    "a file beside it that no kustomization lists is a manifest": {
      files: { ...baseOf(), "base/other.yaml": BAD_BASE[BASE] },
      findings: [{ ...IN_BASE, at: "base/other.yaml: memory: 9GiB" }],
    },
  });
});

describe("a merge patch replaces a list", () => {
  const twoGroups = { [BASE]: `${manifest("RayCluster")}${group("gpu").replace(/^/gm, "  ")}\n` };
  const image = (text) =>
    `headGroupSpec:\n  template:\n    spec:\n      containers:\n        - name: ray-head\n          ${text}`;
  testCases("kustomize", {
    "so a group loses its template": {
      files: mergePatch("workerGroupSpecs:\n  - groupName: workers\n    replicas: 3"),
      findings: [
        {
          rule: "schema/missing-field",
          at: `${PATCH}: - groupName: workers`,
          message: "A merge patch replaces the whole `workerGroupSpecs` list",
        },
      ],
    },
    "so a group is dropped": {
      files: mergePatch(`workerGroupSpecs:\n${group("workers")}`, twoGroups),
      findings: [{ rule: "kustomize/list-replaced", at: `${PATCH}: workerGroupSpecs:`, message: "group `gpu`" }],
    },
    "so a container loses its resources": {
      files: mergePatch(image("image: rayproject/ray:2.56.0-gpu")),
      findings: [
        { rule: "kustomize/list-replaced", at: `${PATCH}: - name: ray-head`, message: "loses its `resources`" },
      ],
    },
    "which is valid where it is whole": { files: mergePatch(`workerGroupSpecs:\n${group("workers", "16Gi")}`) },
    "and has its own errors": {
      files: edited(mergePatch(`workerGroupSpecs:\n${group("workers")}`), PATCH, "replicas: 1", 'replicas: "1"'),
      findings: [wrongType(`${PATCH}: replicas: "1"`, "replicas: 1")],
    },
  });
});
