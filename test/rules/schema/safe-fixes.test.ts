import { expect, test } from "@jest/globals";
import { nearest } from "../../../src/data/nearest.js";
import { checkAndVerify } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const secret = (mode) => `volumes:\n  - name: key\n    secret:\n      secretName: key\n      defaultMode: ${mode}`;
const memory = (amount) => `resources:\n  limits:\n    memory: ${amount}`;
const scaling = (mode) => `enableInTreeAutoscaling: true\nautoscalerOptions:\n  upscalingMode: ${mode}`;
const serve = (line) =>
  `serveConfigV2: |\n  applications:\n    - name: app\n      import_path: app:entry\n      ${line}\n`;

async function onlyFinding(scope, yaml) {
  const files = { "ray.yaml": manifest(scope, yaml) };
  const { findings } = await checkAndVerify({ files, config: { kuberay: { version: "1.7" } } });
  expect(findings).toHaveLength(1);
  return findings[0];
}

test.each([
  ["cluster", "enableIntreeAutoscaling: true", "enableInTreeAutoscaling: true", true],
  ["cluster", "enableInTreeAutoscalling: true", "enableInTreeAutoscaling: true", false],
  ["cluster", "enable_in_tree_autoscaling: true", "enableInTreeAutoscaling: true", false],
  ["cluster", "disableInTreeAutoscaling: true", "enableInTreeAutoscaling: false", false],
  ["cluster", "disableInTreeAutoscaling: false", "enableInTreeAutoscaling: true", false],
  ["cluster", "unsuspend: true", "suspend: false", false],
  ["cluster", scaling("default"), "upscalingMode: Default", true],
  ["cluster", scaling("Agressive"), "upscalingMode: Aggressive", false],
  ["RayCluster", "kind: Raycluster", "kind: RayCluster", true],
  ["RayCluster", "kind: RayClusters", "kind: RayCluster", false],
  ["RayCluster", "apiVersion: ray.io/v1beta1", "apiVersion: ray.io/v1", false],
  ["headContainer", memory("8gi"), "memory: 8Gi", true],
  ["headContainer", memory("8 GiB"), "memory: 8Gi", true],
  ["headContainer", memory("8GB"), "memory: 8G", false],
  ["headPod", secret('"0644"'), "defaultMode: 420", false],
  ["headPod", secret('"400"'), "defaultMode: 256", false],
  ["headPod", secret('"755"'), "defaultMode: 493", false],
  ["headPod", secret('"420"'), "defaultMode: 420", false],
  ["headPod", secret('"511"'), "defaultMode: 511", false],
  ["headPod", "volumes:\n  - name: data\n    persistentVolumeClaim:", "", false],
  ["headPod", 'terminationGracePeriodSeconds: "400"', "terminationGracePeriodSeconds: 400", true],
  ["service", serve("Route_Prefix: /"), "route_prefix: /", true],
  ["service", serve("route_prefx: /"), "route_prefix: /", false],
])("in the %s, %j becomes %j (safe: %s)", async (scope, yaml, fixed, safe) => {
  const { fix } = await onlyFinding(scope, yaml);
  expect([fix.edits.flatMap(({ lines }) => lines.map((line) => line.trim())).join("\n"), fix.safe]).toEqual([
    fixed,
    safe,
  ]);
});

test.each(["headPod", "headContainer"])("`hostIP` in the %s is sent to a port", async (scope) => {
  const { message, fix } = await onlyFinding(scope, "hostIP: 10.0.0.1");
  expect(message).toContain("It belongs in an item of a container's `ports`.");
  expect(fix).toBeUndefined();
});

test.each([
  ["enable-usage-stats", "disable-usage-stats"],
  ["min_ongoing_requests", "max_ongoing_requests"],
  ["includeHeadPodFromServeSvc", "excludeHeadPodFromServeSvc"],
  ["redirect-output", "no-redirect-output"],
  ["allowEgressRules", "allowIngressRules"],
])("`%s` is no misspelling of `%s`", (word, opposite) => {
  expect(nearest(word, [opposite])).toBeUndefined();
  expect(nearest(opposite.slice(1), [opposite])).toBe(opposite);
});
