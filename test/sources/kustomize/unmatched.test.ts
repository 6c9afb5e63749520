import { expect } from "@jest/globals";
import { testWith } from "../../support/harness.js";
import { reviewed } from "../gitops.js";
import { overlay } from "./overlay.js";

const patch = (target) =>
  `patches:\n  - patch: '- {op: add, path: /metadata/labels, value: {a: b}}'\n    target:\n      ${target.join("\n      ")}`;
const image = (name) => `images:\n  - name: ${name}\n    newTag: 2.56.0`;

testWith("kustomize").each([
  [image("docker.io/rayproject/ray"), "- name: docker.io/rayproject/ray"],
  [patch(["kind: RayCluster", "name: dem"]), "name: dem"],
  [patch(["kind: RayService"]), "kind: RayService"],
  [patch(["kind: Raycluster"]), "kind: Raycluster"],
  [patch(["kind: RayCluster", "version: v1alpha1"]), "version: v1alpha1"],
])("%j matches nothing", async (keys, line) => {
  expect((await reviewed(overlay(keys))).found).toEqual([
    `warning kustomize/matches-nothing prod/kustomization.yaml: ${line}`,
  ]);
});

testWith("kustomize").each([
  [image("rayproject/ray")],
  [image("ray.*")],
  [patch(["kind: RayCluster", "name: de.*"])],
  [patch(["kind: Deployment", "name: other"])],
  [
    patch(["kind: RayCluster", "name: a-demo"]),
    { "base/kustomization.yaml": "resources: [ray.yaml]\nnamePrefix: a-\n" },
  ],
  [`bases: [https://git.example/a]\n${image("other")}`],
])("%j is left alone", async (keys, more = {}) => {
  expect((await reviewed(overlay(keys, more))).found).toEqual([]);
});
