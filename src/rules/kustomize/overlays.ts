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
      summary: "An overlay with Ray resources cannot be built",
      explanation:
        "`kustomize build` rejects the overlay, so nothing in it is applied. The finding is on the first patch or entry that makes the build fail. If part of the overlay is remote or is a template, the failure may have another cause, so the overlay is listed as not checked instead.",
      example: { files, bad: setImage("containers/1"), good: setImage("containers/0"), needs: "kustomize" },
    },
    {
      id: "kustomize/missing-resource",
      severity: "warning",
      summary: "A kustomization lists a resource that is not in the repository",
      explanation:
        "The overlay cannot be built unless something creates the file first. Its other resources are still checked. If the file's name suggests a secret, or there is an `.example` copy next to it, it is assumed to be kept out of Git on purpose and is only listed as not checked. If Argo CD or Flux builds the overlay directly from Git, or if the change removes the file, this is `kustomize/build-fails`.",
      example: { files, bad: kustomization("  - queue.yaml\n"), good: kustomization(""), needs: "kustomize" },
    },
    {
      id: "kustomize/matches-nothing",
      severity: "warning",
      summary: "An `images` entry or a patch's target that is meant for Ray matches nothing",
      explanation:
        "Kustomize skips both without a word, so the edit has no effect. An image's name must be the whole name, with its registry. Entries of a component, patterns and selectors are not judged, and neither is an overlay with remote parts.",
      references: ["kustomize:api/internal/image/image.go"],
      example: {
        files,
        bad: kustomization("images:\n  - {name: ray, newTag: 2.56.0}\n"),
        good: kustomization("images:\n  - {name: rayproject/ray, newTag: 2.56.0}\n"),
        needs: "kustomize",
      },
    },
    {
      id: "kustomize/list-replaced",
      severity: "warning",
      summary: "A merge patch replaces a list, and anything that it omits is lost",
      explanation:
        "Kustomize merges `containers` by name in a Deployment, but it has no schema for Ray's kinds. In a Ray resource, a patch's `containers` or `workerGroupSpecs` replaces the base's whole list. This is a warning if a container loses its resources as a result, and a notice if some of the base's worker groups are removed. If the result is invalid, the finding for that error gives the same explanation. Change individual fields with a JSON patch, or give Kustomize the merge keys through `openapi`.",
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
