import { expect, test } from "@jest/globals";
import { argo, FRACTION, WHOLE } from "../sources/gitops.js";
import { overlay } from "../sources/kustomize/overlay.js";
import { BROKEN, installed, named, SOUND } from "../support/app.js";
import { testWith } from "../support/harness.js";
import { manifest } from "../support/manifests.js";

testWith("kustomize")("deleting a generator's source blocks, although its name is no manifest's", async () => {
  const { open } = await installed(
    overlay("configMapGenerator:\n  - {name: code, files: [train.py]}", { "prod/train.py": "" }),
  );
  expect((await open({ "prod/train.py": null })).check.output.title).toContain("1 error");
});

test("a change to what a symbolic link points to lists the deployment that reads the link", async () => {
  const { open } = await installed({
    "app.yaml": argo(
      "sources:\n  - {repoURL: https://git.example/p.git, ref: values}\n  - repoURL: https://ray-project.github.io/kuberay-helm/\n    chart: ray-cluster\n    targetRevision: 1.7.0\n    helm: {valueFiles: [$values/prod/values.yaml]}",
    ),
    "prod/values.yaml": { link: "../common/sizes.yaml" },
    "common/sizes.yaml": WHOLE,
  });
  const { title, summary } = (await open({ "common/sizes.yaml": FRACTION })).check.output;
  expect([title, summary]).toEqual([expect.stringContaining("not checked"), expect.stringContaining("symbolic link")]);
  expect(summary).not.toContain("reaches no Ray resource");
});

test("a line with a secret is in no comment, suggestion, annotation or summary", async () => {
  const { open } = await installed({ "a.yaml": SOUND });
  const pull = await open({
    "a.yaml": manifest("headContainer", "env:\n  - name: DB_PASS\n    value: 73914682"),
    "b.yaml": named(BROKEN, "b").replace('"2"', '"2" # https://a.example/b?sig=x73914682'),
  });
  expect(pull.comments).toHaveLength(2);
  expect(JSON.stringify([pull.comments, pull.reviews, pull.check])).not.toContain("73914682");
});
