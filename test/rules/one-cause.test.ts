import { expect, test } from "@jest/globals";
import { applyFix, checkAndVerify } from "../support/harness.js";
import { manifest } from "../support/manifests.js";
import { deployment, GPU_WORKERS } from "../support/serve-cases.js";
import { queued } from "./kueue/cases.js";

const KEEPS = "shutdownAfterJobFinishes: (left out)\nsuspend: true\nttlSecondsAfterFinished: 60";
const CONFIG_MAP = "volumes:\n  - name: code\n    configMap:\n      Name: code";
const POD_RESOURCES = "resources:\n  limits: {cpu: 2, nvidia.com/gpu: 1}\n  requests: {nvidia.com/gpu: 1}";
const outdented = (text, key) =>
  text.replace(new RegExp(`^    ${key}:\n(?:      .*\n)+`, "m"), (block) => block.replace(/^ {2}/gm, ""));

test.each(
  [
    ["a suspended job with a TTL keeps its cluster", manifest("job", KEEPS), "job/suspend-without-shutdown"],
    ["a queued one does", queued("RayJob", "job", KEEPS), "kueue/job-keeps-cluster"],
    ["a field with a default is misspelt", queued("RayCluster").replace("replicas: 2", "replica: 2")],
    ["a reference's `name` is misspelt", manifest("headPod", CONFIG_MAP)],
    ["`serveConfigV2` is misspelt", manifest("service").replace("serveConfigV2", "seveConfigV2")],
    ["the head's template is outdented", outdented(manifest("cluster"), "template")],
    [
      "a group's name is outdented",
      `${manifest("cluster").replace("groupName: workers\n      ", "")}  groupName: workers\n`,
    ],
    [
      "a container's resources are on the pod",
      manifest("workerPod", POD_RESOURCES, "workerContainer", "resources: (left out)"),
      "pod/invalid-pod-resources",
    ],
    [
      "Serve needs the autoscaler that was forgotten",
      deployment("num_replicas: 4\nray_actor_options:\n  num_gpus: 1", {
        cluster: [...GPU_WORKERS, "cluster", "autoscalerOptions:\n  idleTimeoutSeconds: 60"],
      }).text,
      "cluster/autoscaler-options-unused",
    ],
  ].map(([name, text, rule = "schema/unknown-field"]) => ({ name, text, rule })),
)("one finding, whose fix leaves none, where $name", async ({ text, rule }) => {
  const input = { files: { "ray.yaml": text }, config: { kuberay: { version: "1.6" } } };
  const { findings } = await checkAndVerify(input);
  expect(findings.map((finding) => finding.rule)).toEqual([rule]);
  const after = await checkAndVerify({ ...input, files: applyFix(input.files, findings[0].fix) });
  expect(after.findings).toEqual([]);
});

test.each([
  ["minReplicas: 3", "kueue/pods-outside-quota"],
  ["minReplicas: 5", "cluster/min-above-max"],
])("a queued group with `%s` gets only %s", async (yaml, rule) => {
  const { findings } = await checkAndVerify({ files: { "ray.yaml": queued("RayCluster", "worker", yaml) } });
  expect(findings.map((finding) => finding.rule)).toEqual([rule]);
});
