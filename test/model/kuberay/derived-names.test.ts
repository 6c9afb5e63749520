import { expect, test } from "@jest/globals";
import { builtClusterName } from "../../../src/model/kuberay/derived-names.js";
import { manifest } from "../../support/manifests.js";
import { viewOfText } from "../../support/views.js";

test.each([
  [10, 10],
  [70, 58],
])("of a `generateName` of %d characters, the cluster's name keeps %d", (written, kept) => {
  const text = manifest("RayCluster", `metadata: {name: (left out), generateName: ${"a".repeat(written)}}`);
  expect(builtClusterName(viewOfText(text))).toBe(`${"a".repeat(kept)}xxxxx`);
});
