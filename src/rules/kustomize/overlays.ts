import type { RuleTable } from "../rule.js";

const headWith = (container: string): string => `apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: demo
spec:
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: ray-head
            ${container}
`;

const files = {
  "ray.yaml": headWith(
    'image: rayproject/ray:2.55.0\n            resources:\n              limits: {cpu: "2", memory: 8Gi}',
  ),
};

const kustomization = (text: string): Record<string, string> => ({
  "kustomization.yaml": `resources:\n  - ray.yaml\n${text}`,
});

const setImage = (field: string): Record<string, string> =>
  kustomization(`patches:
  - target: {kind: RayCluster}
    patch: |
      - op: replace
        path: /spec/headGroupSpec/template/spec/${field}/image
        value: rayproject/ray:2.56.0
`);

export const kustomizeOverlays: RuleTable = {
  title: "Kustomize",
  references: ["kustomize:api/internal/target/kusttarget.go"],
  rules: [
    {
      id: "kustomize/build-fails",
      severity: "error",
      summary: "An overlay with Ray in it cannot be built",
      explanation:
        "`kustomize build` refuses it, so nothing in it is applied. The finding is on the patch or entry at which the build first fails. Where a part of the overlay is remote or is a template, a failure may not be the overlay's fault, and it is listed as not checked instead.",
      example: { files, bad: setImage("containers/1"), good: setImage("containers/0"), needs: "kustomize" },
    },
    {
      id: "kustomize/missing-resource",
      severity: "warning",
      summary: "A kustomization lists a resource that is not in the repository",
      explanation:
        "The overlay cannot be built unless something makes the file first. Its other resources are still checked. A file that is named as a secret, or has an `.example` copy beside it, is taken to be kept out of Git on purpose and is only listed as not checked. Where Argo CD or Flux builds the overlay straight from Git, this is `kustomize/build-fails`.",
      example: { files, bad: kustomization("  - queue.yaml\n"), good: kustomization(""), needs: "kustomize" },
    },
    {
      id: "kustomize/list-replaced",
      severity: "warning",
      summary: "A merge patch replaces a list, and what it leaves out is lost",
      explanation:
        "Kustomize merges `containers` by name in a Deployment, but it has no schema for Ray's kinds, so there a patch's `containers` or `workerGroupSpecs` replaces the base's whole list. This warns where a container so loses its resources, and gives a notice where some of the base's worker groups are dropped. Where the result is invalid, that finding says the same. Change single fields with a JSON patch, or give Kustomize the merge keys through `openapi`.",
      references: ["kustomize:kyaml/yaml/merge2/merge2.go"],
      example: {
        files,
        bad: {
          ...kustomization("patches:\n  - path: image.yaml\n"),
          "image.yaml": headWith("image: rayproject/ray:2.56.0"),
        },
        good: setImage("containers/0"),
        needs: "kustomize",
      },
    },
  ],
};
