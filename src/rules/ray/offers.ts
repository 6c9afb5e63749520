import { at, type Ref } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { each, has } from "../../model/kubernetes/unknown.js";
import { devicesOf, isGpuName, isMigName, limitRef, memoryLimitOf, sized } from "../../model/ray/containers.js";
import { flagText, jsonObject, numberOf } from "../../model/ray/flags.js";
import { groupTitle, onParams, paramRef, type Start } from "../../model/ray/start.js";
import { rename, type RuleTable, set, unsafeFix } from "../rule.js";

/** Names from `ray start` and from Ray's Python API, with the key of a group's `resources` that each stands for. */
const BUILT_IN_NAMES: [RegExp, string][] = [
  [/^(?:num[-_]?cpus?|cpus)$/i, "CPU"],
  [/^(?:num[-_]?gpus|gpus)$/i, "GPU"],
];
/** A gigabyte is often written for a gibibyte. */
const ROUNDING = 1.1;

const builtInOf = (name: string): string | undefined => BUILT_IN_NAMES.find(([pattern]) => pattern.test(name))?.[1];

/** The memory that Ray is told of in place of the container's limit. */
export function statedMemoryOf(start: Start): { bytes: number | undefined; ref: Ref } {
  const { spec } = start.group;
  const key = Object.keys(spec.resources ?? {}).find((name) => name.toLowerCase() === "memory");
  return key === undefined
    ? { bytes: numberOf(start, "memory"), ref: paramRef(start, "memory") }
    : { bytes: amountOf(spec.resources?.[key]), ref: at(spec, "resources", key) };
}

function isStated({ group: { spec } }: Start, flag: string, key: RegExp): boolean {
  return has(spec.rayStartParams, flag) || Object.keys(spec.resources ?? {}).some((name) => key.test(name));
}

const limits = (fields: string): string => `resources:\n  limits: {${fields}}`;

export const rayOffers: RuleTable = {
  title: "What a node offers to Ray's scheduler",
  rules: [
    {
      id: "ray/memory-above-limit",
      severity: "warning",
      summary: "Ray is told of more memory than the container may use",
      explanation:
        "The `memory` start parameter, or `memory` in a group's `resources`, is what Ray hands out to tasks and actors. The container's limit still holds, so work that Ray admits is killed. Without either, the operator passes on the limit.",
      example: { in: "worker", bad: 'rayStartParams:\n  memory: "32000000000"', good: "rayStartParams: {}" },
      group: onParams((start, { report }) => {
        const [{ bytes, ref }, limit] = [statedMemoryOf(start), memoryLimitOf(start.container)];
        if (bytes === undefined || limit === undefined || bytes <= limit * ROUNDING) return;
        report({
          at: ref,
          message: `Ray is told of ${sized(bytes)} of memory, but the container is limited to ${sized(limit)}, so work that Ray admits is killed for running out of it. Lower this, or leave it out to use the limit.`,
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
      example: {
        settings: 'kuberay:\n  version: "1.2"',
        in: "worker",
        bad: "template:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        resources:\n          requests: {cpu: 2}",
        good: 'rayStartParams:\n  num-cpus: "2"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        resources:\n          requests: {cpu: 2}',
      },
      group: onParams((start, { kuberay, report }) => {
        const { group, container } = start;
        // The autoscaler's reading of the same fields has a rule of its own.
        if (kuberay.version.atLeast("1.3") || group.cluster.spec.enableInTreeAutoscaling) return;
        if (has(container.resources?.limits, "cpu") || isStated(start, "num-cpus", /^cpu$/i)) return;
        const cores = Math.ceil(amountOf(container.resources?.requests?.cpu) ?? 0);
        if (cores === 0) return;
        report({
          at: at(container, "resources", "requests", "cpu"),
          message: `Before 1.3 KubeRay tells Ray only of a CPU limit, so each pod of ${groupTitle(group)} offers all the cores of its Kubernetes node, not ${cores}. Set \`num-cpus\` in \`rayStartParams\`.`,
          fix: unsafeFix(`Tell Ray of ${counted(cores, "CPU")}`, set(paramRef(start, "num-cpus"), String(cores))),
        });
      }),
    },
    {
      id: "ray/gpus-not-passed",
      severity: "warning",
      summary: "The operator doesn't tell Ray of all the GPUs in the container's limits",
      explanation:
        "The operator takes `num-gpus` from one limit: the first by name that ends in `gpu` or, from KubeRay 1.4, is a MIG slice. For slices on an earlier release, and for several kinds in one container, state the number yourself.",
      example: {
        in: "workerContainer",
        bad: limits("nvidia.com/mig-1g.10gb: 1, nvidia.com/mig-2g.20gb: 1"),
        good: limits("nvidia.com/mig-1g.10gb: 2"),
      },
      group: onParams((start, { kuberay, report }) => {
        const { group, container } = start;
        if (isStated(start, "num-gpus", /gpu$|\/mig-/i)) return;
        const gpus = devicesOf(container).filter(({ name }) => name === "nvidia.com/gpu" || isMigName(name));
        const passed = gpus.find(({ name }) => isGpuName(name, kuberay.version));
        const lost = gpus.find((device) => device !== passed);
        // The autoscaler doesn't see slices either, and the same `num-gpus` mends both.
        if (!lost || (group.cluster.spec.enableInTreeAutoscaling && group.role === "worker")) return;
        const total = gpus.reduce((sum, { count }) => sum + count, 0);
        const cause = passed
          ? `KubeRay tells Ray only of ${code(passed.name)}`
          : "Before 1.4 KubeRay doesn't tell Ray of MIG slices";
        report({
          at: limitRef(container, lost.name),
          message: `${cause}, so Ray doesn't count on ${code(lost.name)}. State the container's ${counted(total, "GPU")} as ${group.spec.resources ? "`GPU` in the group's `resources`" : "`num-gpus` in `rayStartParams`"}.`,
          fix: group.spec.resources
            ? undefined
            : unsafeFix("State the number of GPUs", set(paramRef(start, "num-gpus"), String(total))),
        });
      }),
    },
    {
      id: "ray/resource-taken-as-custom",
      severity: "warning",
      summary: "A key of `resources` is meant as a start parameter, but makes a custom resource",
      explanation:
        "A group's `resources` knows CPUs, GPUs and memory by the keys `CPU`, `GPU` and `memory`. Any other key, there or in the `resources` parameter, only declares a custom resource of that name.",
      example: { in: "worker", bad: 'resources:\n  num-cpus: "1"', good: 'resources:\n  CPU: "1"' },
      group: onParams((start, { report }) => {
        const { spec } = start.group;
        const check = (name: string, ref: Ref, isParameter: boolean): void => {
          const meant = builtInOf(name);
          if (!meant && !/^object-store-memory$|^objectStoreMemory$/.test(name)) return;
          const flag = meant ? `num-${meant.toLowerCase()}s` : "object-store-memory";
          const key = isParameter || has(spec.resources, meant ?? "") ? undefined : meant;
          report({
            at: ref,
            message: `${code(name)} only declares a custom resource of that name, and leaves the node's ${meant ? `${meant}s` : "object store"} unchanged. ${meant && !isParameter ? `Write ${code(meant)}` : `Use the start parameter ${code(flag)}`}.`,
            fix: key ? unsafeFix(`Rename it to ${code(key)}`, rename(ref, key)) : undefined,
            offending: name,
          });
        };
        each(Object.keys(spec.resources ?? {}), (name) => check(name, at(spec, "resources", name), false));
        for (const name of Object.keys(jsonObject(flagText(start, "resources")) ?? {}))
          check(name, paramRef(start, "resources"), true);
      }),
    },
  ],
};
