import { describe, expect, test } from "@jest/globals";
import { footprintOf } from "../../../src/model/kuberay/footprint.js";
import { manifest } from "../../support/manifests.js";
import { viewOfText } from "../../support/views.js";

const GI = 2 ** 30;
const AUTOSCALING = ["cluster", "enableInTreeAutoscaling: true"];
const GPUS = ["workerContainer", "resources: {limits: {nvidia.com/gpu: 4}}"];

const footprint = (...parts) => footprintOf(viewOfText(manifest(...parts)));
const fixed = (amount) => ({ min: amount, max: amount });

describe("footprintOf", () => {
  test.each([
    ["0.14", 8],
    ["0.15", 0],
  ])("on Kueue %s, a suspended cluster with its queue in an annotation has %d GPUs", (kueue, gpus) => {
    const text = manifest(
      "RayCluster",
      "metadata: {annotations: {kueue.x-k8s.io/queue-name: a}}\nspec: {suspend: true}",
      ...GPUS,
    );
    expect(footprintOf(viewOfText(text, { kueue })).gpus).toEqual(fixed(gpus));
  });

  test.each(["RayCluster", "RayJob", "RayService", "RayCronJob"])("adds up a %s's head and workers", (kind) => {
    expect(footprint(kind)).toEqual({ cpus: fixed(6), memory: fixed(24 * GI), gpus: fixed(0) });
  });

  test.each([
    ["replicas above the maximum", ["worker", "replicas: 9"], fixed(16)],
    ["replicas below the minimum", ["worker", "replicas: 0"], fixed(4)],
    ["a minimum above the maximum", ["worker", "minReplicas: 6"], fixed(16)],
    ["several hosts", ["worker", "numOfHosts: 2"], fixed(16)],
    ["a suspended group", ["worker", "suspend: true"], fixed(0)],
    ["a suspended cluster", ["cluster", "suspend: true"], fixed(0)],
    [
      "a cluster that waits for Kueue",
      ["RayCluster", "metadata: {labels: {kueue.x-k8s.io/queue-name: a}}\nspec: {suspend: true}"],
      fixed(8),
    ],
    ["autoscaling", AUTOSCALING, { min: 4, max: 16 }],
    ["autoscaling without a maximum", [...AUTOSCALING, "worker", "maxReplicas: (left out)"], { min: 4, max: null }],
  ])("counts GPUs with %s", (_name, parts, gpus) => {
    expect(footprint(...parts, ...GPUS).gpus).toEqual(gpus);
  });

  test("an unbounded group without GPUs leaves them bounded", () => {
    const { cpus, gpus } = footprint(...AUTOSCALING, "worker", "maxReplicas: (left out)");
    expect([cpus, gpus]).toEqual([{ min: 4, max: null }, fixed(0)]);
  });

  test("takes a request before a limit, and sums fractions exactly", () => {
    const request = "resources: {requests: {cpu: 100m}}";
    expect(footprint("headContainer", request, "workerContainer", request)).toMatchObject({
      cpus: fixed(0.3),
      memory: fixed(24 * GI),
    });
  });

  test.each([
    ["containers: [{name: a, resources: {limits: {cpu: 1}}}, {name: b, resources: {requests: {cpu: 2}}}]", 3],
    ["initContainers: [{name: a, resources: {limits: {cpu: 1}}}]", 2],
    ["initContainers: [{name: a, resources: {limits: {cpu: 5}}}]", 5],
    ["initContainers: [{name: a, restartPolicy: Always, resources: {limits: {cpu: 1}}}]", 3],
    ["resources: {requests: {cpu: 7}}", 7],
  ])("counts a pod with %s", (pod, cpus) => {
    expect(footprint("headPod", pod).cpus).toEqual(fixed(cpus + 4));
  });

  test("leaves out only the totals that depend on an unknown value", () => {
    expect(footprint("workerContainer", 'resources: {limits: {cpu: "${CPUS}"}}')).toEqual({
      memory: fixed(24 * GI),
      gpus: fixed(0),
    });
    expect(footprint("worker", 'replicas: "${COUNT}"')).toEqual({ gpus: fixed(0) });
    expect(footprint("cluster", 'workerGroupSpecs: "${GROUPS}"')).toEqual({});
  });

  test("leaves out CPUs and memory that nothing requests", () => {
    const none = "resources: (left out)";
    expect(footprint("headContainer", none, "workerContainer", none)).toEqual({ gpus: fixed(0) });
  });

  test("a job on a selected cluster adds nothing", () => {
    expect(footprint("job", "clusterSelector: {ray.io/cluster: shared}")).toEqual({
      cpus: fixed(0),
      memory: fixed(0),
      gpus: fixed(0),
    });
  });

  test.each([
    ["amd.com/gpu", 8],
    ["nvidia.com/mig-1g.5gb", 8],
    ["nvidia.com/gpu.shared", 8],
    ["gpu.intel.com/i915", 8],
    ["gpu.intel.com/xe", 8],
    ["gpu.intel.com/millicores", 0],
    ["nvidia.com/gpumem", 0],
  ])("four of %s on two workers are %d GPUs", (name, gpus) => {
    expect(footprint("workerContainer", `resources: {limits: {${name}: 4}}`).gpus).toEqual(fixed(gpus));
  });
});
