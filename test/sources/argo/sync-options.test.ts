import { expect, test } from "@jest/globals";
import { manifest } from "../../support/manifests.js";
import { argo, reviewed } from "../gitops.js";

const withNull = (options) =>
  manifest("workerContainer", "env:").replace(
    /^metadata:\n/m,
    `metadata:\n  annotations: {argocd.argoproj.io/sync-options: "${options}"}\n`,
  );

test.each([
  ["ServerSideApply=true", "Prune=false", true],
  ["ServerSideApply=true", "Force=true, Replace=true", false],
  ["ServerSideApply=true", "ServerSideApply=false", false],
  ["CreateNamespace=true", "ServerSideApply=true", true],
  ["CreateNamespace=true", "ServerSideApply=true,Replace=true", false],
  ["Replace=true", "ServerSideApply=true", false],
])("with %s on the Application and %s on the resource, a null is rejected: %s", async (general, own, isRejected) => {
  const { found } = await reviewed({
    "app.yaml": argo(`source: {path: ml}\nsyncPolicy: {syncOptions: [${general}]}`),
    "ml/cluster.yaml": withNull(own),
  });
  expect(found).toEqual(isRejected ? ["error schema/null-field ml/cluster.yaml: env:"] : []);
});
