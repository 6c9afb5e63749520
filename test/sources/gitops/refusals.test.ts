import { expect, test } from "@jest/globals";
import { testWith } from "../../support/harness.js";
import { change, job, SOUND } from "../../support/review.js";
import { argo, fluxKustomization, reviewed } from "../gitops.js";
import { CHART, deployed } from "../helm/chart.js";
import { baseOf } from "../kustomize/overlay.js";

const application = (path, more = "") =>
  argo(`source:\n  repoURL: https://git.example/platform.git\n  path: ${path}\n${more}`);
const DEPLOYERS = [
  ["Argo CD", application],
  ["Flux", (path) => fluxKustomization(`path: ./${path}`)],
];

test.each(DEPLOYERS)("a path of %s that names nothing blocks", async (_name, deployer) => {
  const base = { "app.yaml": deployer("prod"), "prod/ray.yaml": SOUND };
  const blocked = ["blocking error deploy/missing-path app.yaml"];
  expect(await change(base, { ...base, "app.yaml": deployer("prdo") })).toEqual(blocked);
  expect(await change(base, { "app.yaml": deployer("prod"), "live/ray.yaml": SOUND })).toEqual(blocked);
  expect(await change(base, { "app.yaml": deployer("prod") })).toEqual(blocked);
  expect(await change(base, { "app.yaml": deployer("live"), "live/ray.yaml": SOUND })).toEqual([]);
  expect(await change(base, {})).toEqual([]);
});

test.each(DEPLOYERS)("a broken file blocks only in the folder that %s applies with Ray", async (_name, deployer) => {
  const base = { "app.yaml": deployer("prod"), "prod/ray.yaml": SOUND };
  const broken = "apiVersion: v1\nkind: Service\nmetadata:\n  name: a: b\n";
  expect(await change(base, { ...base, "prod/service.yaml": broken, "other/service.yaml": broken })).toEqual([
    "blocking error source/invalid-yaml prod/service.yaml",
  ]);
});

test.each([
  ["${OUTPUT}", "substitute: {REGION: eu}", 1],
  ["$${OUTPUT} $OUTPUT ${REGION}", "substitute: {REGION: eu}", 0],
  ["${OUTPUT}", "substituteFrom: [{kind: ConfigMap, name: all}]", 0],
  ["${HOME}", "substituteFrom: [{kind: ConfigMap, name: all}]", 1],
])("`%s` under Flux's `%s` gets %d warnings", async (argument, postBuild, count) => {
  const { found } = await reviewed({
    "app.yaml": fluxKustomization(`path: ./prod\npostBuild:\n  ${postBuild}`),
    "prod/job.yaml": job().replace("report.py", () => `report.py ${argument}`),
  });
  expect(found).toEqual(Array(count).fill(expect.stringContaining("warning deploy/shell-variable-replaced")));
});

testWith("kustomize")("a file outside the overlay is fine where Argo CD is set up for it", async () => {
  const files = {
    ...baseOf(),
    "app.yaml": application("prod"),
    "prod/kustomization.yaml": "resources: [../base/ray.yaml]\n",
  };
  expect((await reviewed(files)).found).toEqual([expect.stringContaining("warning deploy/file-outside-folder")]);
  const settings =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata:\n  kustomize.buildOptions: --load-restrictor LoadRestrictionsNone\n";
  expect((await reviewed({ ...files, "argocd/cm.yaml": settings })).found).toEqual([]);
});

testWith("helm")("deleting a values file that an Application lists blocks, unless it may be missing", async () => {
  const withValues = (files) => change({ ...files, "chart/prod.yaml": "team: ads\n" }, files);
  expect(await withValues({ ...CHART, ...deployed("prod", "valueFiles: [prod.yaml]") })).toEqual([
    "blocking error deploy/values-file-missing apps/prod.yaml",
  ]);
  expect(
    await withValues({ ...CHART, ...deployed("prod", "valueFiles: [prod.yaml]\nignoreMissingValueFiles: true") }),
  ).toEqual([]);
});
