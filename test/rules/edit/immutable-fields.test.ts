import { expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { edit } from "../../support/edits.js";
import { testRule } from "../../support/harness.js";

const [KUEUE, OPERATOR] = ["managedBy: kueue.x-k8s.io/multikueue", "managedBy: ray.io/kuberay-operator"];
const backend = (name) => ["cluster", `gcsFaultToleranceOptions:\n  backend: ${name}`];
const FORCED = ["RayCluster", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/force: Enabled}}"];

testRule("edit/immutable-field", {
  reports: {
    "a RayCluster's managedBy": edit("RayCluster", ["cluster", KUEUE], ["cluster", OPERATOR], {
      line: OPERATOR,
      message: "`managedBy` is immutable",
    }),
    "a RayJob's managedBy": edit("RayJob", ["job", OPERATOR], ["job", KUEUE], { kuberay: "1.3", line: KUEUE }),
    "a RayService's managedBy": edit("RayService", ["service", OPERATOR], ["service", KUEUE], { line: KUEUE }),
    "a cron job's template": edit("RayCronJob", ["cluster", OPERATOR], ["cluster", KUEUE], {
      kuberay: "1.7",
      line: KUEUE,
    }),
    "the fault-tolerance backend": edit("RayService", backend("rocksdb"), backend("redis"), {
      line: "backend: redis",
      message: "`gcsFaultToleranceOptions.backend` is immutable",
    }),
  },
  quiet: {
    "adding the field": edit("RayCluster", [], ["cluster", KUEUE]),
    "removing the field": edit("RayCluster", ["cluster", KUEUE], []),
    "a version without the field": edit("RayCluster", ["cluster", KUEUE], ["cluster", OPERATOR], { kuberay: "1.2" }),
    "a new name": edit("RayCluster", ["cluster", KUEUE], ["cluster", OPERATOR, "RayCluster", "metadata: {name: b}"]),
    "a placeholder": edit("RayCluster", ["cluster", KUEUE], ["cluster", 'managedBy: "${MANAGER}"']),
    "an object that Flux replaces": edit("RayCluster", ["cluster", KUEUE], ["cluster", OPERATOR, ...FORCED]),
  },
});

test("a rejected edit gets no warning about what it would have done", async () => {
  const { before, text } = edit("RayCluster", ["cluster", KUEUE], ["cluster", OPERATOR, "worker", "groupName: b"]);
  const { findings } = await check({ base: { "ray.yaml": before }, files: { "moved/ray.yaml": text } });
  expect(findings.map(({ rule }) => rule).filter((rule) => rule.startsWith("edit/"))).toEqual(["edit/immutable-field"]);
});
