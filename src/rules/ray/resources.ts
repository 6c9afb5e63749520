import { at, type Ref } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { jsonObject } from "../../model/formats/python.js";
import { limitRef } from "../../model/kubernetes/containers.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { devicesOf, isMigSlice, isPassedAsGpu, NVIDIA_GPU } from "../../model/ray/devices.js";
import { RESOURCE_FLAGS } from "../../model/ray/flags.js";
import { memoryLimitOf, statedResource } from "../../model/ray/resources.js";
import { renameFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { gpuCountAdvice, groupTitle, onParams } from "../shared/ray-start.js";
import { sized } from "./sizes.js";

/** Names from `ray start` and from Ray's Python API, with the key of a group's `resources` that each means. */
const BUILT_IN_NAMES: [RegExp, string][] = [
  [/^(?:num[-_]?cpus?|cpus)$/i, "CPU"],
  [/^(?:num[-_]?gpus|gpus)$/i, "GPU"],
];
/** A gigabyte is often written for a gibibyte. */
const ROUNDING = 1.1;

export const rayResources: RuleTable = {
  title: "What a node offers to Ray's scheduler",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "ray/memory-above-limit",
      severity: "warning",
      summary: "Ray is configured with more memory than the container may use",
      explanation:
        "The `memory` start parameter, or `memory` in a group's `resources`, is what Ray allocates to tasks and actors. The container's limit still applies, so work that Ray admits is killed. If neither is set, the operator uses the limit.",
      example: { in: "worker", bad: 'rayStartParams:\n  memory: "32000000000"', good: "rayStartParams: {}" },
      group: onParams((start, { report }) => {
        const [stated, limit] = [statedResource(start, "memory"), memoryLimitOf(start.container)];
        if (!stated?.amount || limit === undefined || stated.amount <= limit * ROUNDING) return;
        report({
          at: stated.ref,
          message: `Ray is configured with ${sized(stated.amount)} of memory, but the container is limited to ${sized(limit)}. Work that Ray admits runs out of memory and is killed. Lower this value, or remove it to use the limit.`,
          also: [{ at: limitRef(start.container, "memory"), message: "The container's limit." }],
        });
      }),
    },
    {
      id: "ray/cpu-request-not-passed",
      severity: "notice",
      summary: "A CPU request without a limit doesn't reach Ray",
      explanation:
        "Before KubeRay 1.3 only the CPU limit becomes `num-cpus`. Without one, Ray counts every core of the Kubernetes node, and schedules that much work into each pod. That is harmless where a pod has its node to itself.",
      references: ["kuberay@v1.2.2:ray-operator/controllers/ray/common/pod.go"],
      example: {
        settings: 'kuberay:\n  version: "1.2"',
        in: "worker",
        bad: "template:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        resources:\n          requests: {cpu: 2}",
        good: 'rayStartParams:\n  num-cpus: "2"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        resources:\n          requests: {cpu: 2}',
      },
      group: onParams((start, { kuberay, report }) => {
        const { group, container } = start;
        // The autoscaler's reading of the same fields has its own rule.
        if (kuberay.version.atLeast("1.3") || group.cluster.spec.enableInTreeAutoscaling) return;
        if (has(container.resources?.limits, "cpu") || statedResource(start, "CPU")) return;
        const cores = Math.ceil(amountOf(container.resources?.requests?.cpu) ?? 0);
        if (cores === 0) return;
        report({
          at: at(container, "resources", "requests", "cpu"),
          message: `KubeRay before 1.3 passes only a CPU limit to Ray, not a request, so each pod of ${groupTitle(group)} offers all the cores of its Kubernetes node, not ${cores}. Set \`num-cpus\` in \`rayStartParams\`.`,
          fix: unsafeFix(`Configure Ray with ${counted(cores, "CPU")}`, set(start.paramRef("num-cpus"), String(cores))),
        });
      }),
    },
    {
      id: "ray/gpus-not-passed",
      severity: "warning",
      summary: "The operator doesn't pass all the GPUs in the container's limits to Ray",
      explanation:
        "The operator derives `num-gpus` from one limit: the first by name that ends in `gpu` or, from KubeRay 1.4, is a MIG slice. For slices on an earlier release, and for several kinds in one container, set the number yourself.",
      example: {
        in: "workerContainer",
        bad: "resources:\n  limits: {nvidia.com/mig-1g.10gb: 1, nvidia.com/mig-2g.20gb: 1}",
        good: "resources:\n  limits: {nvidia.com/mig-1g.10gb: 2}",
      },
      group: onParams((start, { kuberay, report }) => {
        const { group, container } = start;
        if (statedResource(start, "GPU")) return;
        const gpus = devicesOf(container).filter(({ name }) => name === NVIDIA_GPU || isMigSlice(name));
        const passed = gpus.find(({ name }) => isPassedAsGpu(name, kuberay.version));
        const lost = gpus.find((device) => device !== passed);
        // The autoscaler doesn't see slices either, and the same `num-gpus` fixes both.
        if (!lost || (group.cluster.spec.enableInTreeAutoscaling && group.role === "worker")) return;
        const total = gpus.reduce((sum, { count }) => sum + count, 0);
        const cause = passed
          ? `KubeRay passes only ${code(passed.name)} to Ray`
          : "KubeRay before 1.4 doesn't pass MIG slices to Ray";
        const { field, fix } = gpuCountAdvice(start, total);
        const message = `${cause}, so Ray doesn't count ${code(lost.name)}. Specify the container's ${counted(total, "GPU")} as ${field}.`;
        report({ at: limitRef(container, lost.name), message, fix });
      }),
    },
    {
      id: "ray/resource-taken-as-custom",
      severity: "warning",
      summary: "A key of `resources` is meant as a start parameter, but creates a custom resource",
      explanation:
        "In a group's `resources`, the keys for CPUs, GPUs and memory are `CPU`, `GPU` and `memory`. Any other key, there or in the `resources` parameter, only declares a custom resource of that name.",
      example: { in: "worker", bad: 'resources:\n  num-cpus: "1"', good: 'resources:\n  CPU: "1"' },
      group: onParams((start, { report }) => {
        const { spec } = start.group;
        const check = (name: string, ref: Ref, isParameter: boolean): void => {
          const meant = BUILT_IN_NAMES.find(([pattern]) => pattern.test(name))?.[1];
          if (!meant && !/^object-store-memory$|^objectStoreMemory$/.test(name)) return;
          const flag = RESOURCE_FLAGS.get(meant ?? "object_store_memory") ?? "";
          const key = isParameter || has(spec.resources, meant ?? "") ? undefined : meant;
          report({
            at: ref,
            message: `${code(name)} only declares a custom resource of that name, and leaves the node's ${meant ? `${meant}s` : "object store"} unchanged. ${meant && !isParameter ? `Use ${code(meant)}` : `Use the start parameter ${code(flag)}`}.`,
            fix: key ? renameFix(ref, key) : undefined,
            offending: name,
          });
        };
        each(Object.keys(spec.resources ?? {}), (name) => check(name, at(spec, "resources", name), false));
        for (const name of Object.keys(jsonObject(start.paramText("resources")) ?? {}))
          check(name, start.paramRef("resources"), true);
      }),
    },
  ],
};
