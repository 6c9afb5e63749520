import { describe, expect, test } from "@jest/globals";
import { effectOfEdit } from "../../../src/model/kuberay/edits.js";
import { manifest } from "../../support/manifests.js";
import { viewOfText } from "../../support/views.js";

describe("effectOfEdit", () => {
  const effect = (before, after, release = "1.7") => effectOfEdit(viewOfText(after, { before, kuberay: release }));
  const service = (...parts) => manifest("RayService", "", ...parts);
  const groups = (...names) =>
    service(
      "cluster",
      `workerGroupSpecs:\n${names.map((name) => `  - {groupName: ${name}, template: {spec: {containers: [{name: ray}]}}}`).join("\n")}`,
    );
  const IMAGE = ["workerContainer", "image: rayproject/ray:2.57.0"];

  test.each([
    ["1.7", IMAGE, "second-cluster"],
    ["1.7", [...IMAGE, "service", "upgradeStrategy: {type: None}"], "updated"],
    ["1.7", [...IMAGE, "service", "suspend: true"], "updated"],
    ["1.7", ["service", "serveConfigV2: 'applications: []'"], "updated"],
    ["1.7", ["workerContainer", "resources: {limits: {cpu: 2000m}}\nenv: []"], "updated"],
    ["1.1", ["worker", "replicas: 3"], "updated"],
    ["1.1", ["worker", "maxReplicas: 9"], "second-cluster"],
    ["1.2", ["worker", "maxReplicas: 9"], "updated"],
    ["1.5.1", ["workerPod", "tolerations: [{operator: Exists}]"], "second-cluster"],
    ["1.5.2", ["workerPod", "tolerations: [{operator: Exists}]"], "updated"],
    ["1.5.1", ["cluster", "suspend: true"], "second-cluster"],
    ["1.5.2", ["cluster", "suspend: true"], "updated"],
    ["1.6.0", ["cluster", "suspend: true"], "second-cluster"],
    ["1.6", ["cluster", "suspend: true"], "updated"],
    ["1.7", ["cluster", "suspend: true"], "updated"],
  ])("on %s, a RayService with %j is %s", (release, parts, expected) => {
    expect(effect(service(), service(...parts), release)).toBe(expected);
  });

  test.each([
    [["a", "b", "c"], "updated"],
    [["c", "a", "b"], "second-cluster"],
    [["a", "c", "b"], "second-cluster"],
    [["b", "a"], "second-cluster"],
    [["a", "c"], "second-cluster"],
    [["a"], "second-cluster"],
  ])("the groups a and b becoming %j is %s", (names, expected) => {
    expect(effect(groups("a", "b"), groups(...names))).toBe(expected);
  });

  test("other kinds are updated in place", () => {
    expect(effect(manifest("RayCluster"), manifest(...IMAGE))).toBe("updated");
  });
});
