import { at, type Ref } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { pythonInt } from "../../model/formats/python.js";
import { isAboveLimit, isWithin, limitOf, limitRef, mayHaveEnv, mountOf } from "../../model/kubernetes/containers.js";
import type { ResourceRequirements, Volume, VolumeMount } from "../../model/kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { devicesOf, isMigSlice, isPlainGpu, isWholeGpu, NVIDIA_GPU } from "../../model/ray/devices.js";
import { imageOf } from "../../model/ray/image.js";
import { isRayIn, RAY_FACTS } from "../../model/ray/releases.js";
import { memoryLimitOf, MIB, SMALLEST_SIZE, statedResource } from "../../model/ray/resources.js";
import type { StartCommand } from "../../model/ray/start.js";
import { type Context, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { startError } from "../shared/ray-releases.js";
import { groupTitle, onParams, onStart } from "../shared/ray-start.js";

const STORE = "object-store-memory";
const STORE_SHARE_ENV = "RAY_DEFAULT_OBJECT_STORE_MEMORY_PROPORTION";
const SMALLEST_STORE = 75 * MIB;
const DEFAULT_STORE_SHARE = 0.3;
/** About what Python and Ray have taken by the time that they size the store. */
const USED_AT_START = 1e8;
const LARGEST_STORE_ON_DISK = 1e10;
const MOST_CORES = 500;

export function sized(bytes: number): string {
  if (bytes < MIB) return counted(bytes, "byte");
  const [amount, unit] = bytes < 1024 * MIB ? [bytes / MIB, "MiB"] : [bytes / 1024 / MIB, "GiB"];
  return `${Number(amount.toFixed(1))} ${unit}`;
}

function unitFault(name: string, written: string): { means: string; meant?: string } | undefined {
  const amount = amountOf(written) ?? 0;
  const [, digits = "", unit] = /^([\d.]{1,20})(\D*)$/.exec(written) ?? [];
  if (name === "cpu") {
    const meant = unit === "" || unit === "M" || unit === "Mi" ? `${digits}m` : undefined;
    return amount < MOST_CORES ? undefined : { means: `${Math.round(amount)} cores, more than any node has`, meant };
  }
  if (amount <= 0 || amount >= SMALLEST_SIZE) return undefined;
  const meant =
    unit === "m" || (unit === "" && amount >= 128) ? `${digits}Mi` : unit === "" ? `${digits}Gi` : undefined;
  return { means: `${counted(amount, "byte")}${unit === "m" ? ", because `m` is one thousandth" : ""}`, meant };
}

function checkUnits(resources: ResourceRequirements | undefined, { report }: Context): void {
  each(["cpu", "memory", "ephemeral-storage"], (name) => {
    const faults = [resources?.limits, resources?.requests].flatMap((amounts) => {
      const written = known(() => amounts?.[name]);
      const fault = written === undefined ? undefined : unitFault(name, String(written));
      return amounts && fault ? [{ ...fault, written: String(written), ref: at(amounts, name) }] : [];
    });
    const [first, second] = faults;
    if (!first || isAboveLimit(resources, name)) return;
    const changes = faults.flatMap(({ ref, meant }) => (meant ? [set(ref, meant)] : []));
    report({
      at: first.ref,
      message: `${code(`${name}: ${first.written}`)} means ${first.means}. ${first.meant ? `Did you mean ${code(first.meant)}?` : "Check the unit."}`,
      also: second && [{ at: second.ref, message: "The request has the same mistake." }],
      fix: first.meant && changes.length === faults.length ? unsafeFix(`Use ${first.meant}`, ...changes) : undefined,
    });
  });
}

const sharedMountOf = ({ container }: StartCommand): VolumeMount | undefined =>
  container.volumeMounts?.find(({ mountPath }) => mountPath === "/dev/shm");

function sharedVolumeOf(start: StartCommand): Volume["emptyDir"] {
  const mount = sharedMountOf(start);
  return mount && start.pod.volumes?.find(({ name }) => name === mount.name)?.emptyDir;
}

/** The size of `/dev/shm`, where a field other than the memory limit sets it. */
function sharedMemoryOf(start: StartCommand): { size: number; ref: Ref } | undefined {
  const { resources } = start.container;
  if (!sharedMountOf(start)) {
    const size = has(resources?.limits, "memory") ? undefined : amountOf(resources?.requests?.memory);
    return size ? { size, ref: at(start.container, "resources", "requests", "memory") } : undefined;
  }
  const volume = sharedVolumeOf(start);
  const size = volume?.medium === "Memory" ? amountOf(volume.sizeLimit) : undefined;
  return volume && size ? { size, ref: at(volume, "sizeLimit") } : undefined;
}

/** Whether the pod may get GPUs in a way that its limits don't show. */
function mayReachGpus({ group, pod, container }: StartCommand): boolean {
  return (
    devicesOf(container).some(({ name }) => !/efa|rdma/i.test(name)) ||
    Object.keys(container.resources?.requests ?? {}).some(isPlainGpu) ||
    has(container.resources, "claims") ||
    has(pod, "runtimeClassName") ||
    container.securityContext?.privileged === true ||
    Boolean(container.env?.some(({ name }) => name.endsWith("_VISIBLE_DEVICES"))) ||
    Object.keys(group.spec.template.metadata?.annotations ?? {}).some((key) => /gpu|cdi\./i.test(key))
  );
}

/** Demos give a small CPU-only pod fake GPUs, to show scheduling on a laptop. */
function isSimulation({ group, container }: StartCommand): boolean {
  const image = imageOf(group);
  const isCpuOnly = image?.repository === "rayproject/ray" && !image.variants.some((name) => /^(?:gpu|cu)/.test(name));
  return isCpuOnly && (limitOf(container, "memory") ?? amountOf(container.resources?.requests?.memory) ?? 0) < 8e9;
}

const limits = (memory: string): string => `resources:\n  limits:\n    memory: ${memory}`;
const sharedMemory = (fields: string): string =>
  `rayStartParams:\n  object-store-memory: "4000000000"\ntemplate:\n  spec:\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        volumeMounts:\n          - {name: shm, mountPath: /dev/shm}\n    volumes:\n      - name: shm\n        emptyDir: {${fields}}`;

export const raySizes: RuleTable = {
  title: "Memory, CPUs and GPUs",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "ray/wrong-unit",
      severity: "warning",
      summary: "An amount of memory or CPU is clearly in the wrong unit",
      explanation:
        "Kubernetes reads `memory: 512m` as half a byte, `memory: 8` as eight bytes and `cpu: 500` as five hundred cores. It accepts them all, and the pod then never starts or is never scheduled. The `memory` start parameter, and a bare number for `memory` in a group's `resources`, are in bytes too.",
      example: { in: "workerContainer", bad: limits("4096m"), good: limits("4096Mi") },
      container: ({ spec }, context) => checkUnits(spec.resources, context),
      cluster: ({ spec }, context) => checkUnits(spec.autoscalerOptions?.resources, context),
      group: onParams((start, { report }) => {
        const { amount: memory = 0, ref } = statedResource(start, "memory") ?? {};
        // Zero, or one byte, is a way to keep tasks off a node.
        if (!ref || memory <= 1 || memory >= SMALLEST_SIZE) return;
        report({
          at: ref,
          message: `\`memory\` is in bytes, so this node offers ${sized(memory)} and no task that requests memory fits on it. Specify the size in bytes, or remove it to use the container's limit.`,
        });
      }),
    },
    {
      id: "ray/head-memory-low",
      severity: "warning",
      summary: "The head's memory limit is too low for Ray to start",
      explanation:
        "The head runs the GCS, the dashboard, an object store and several agents before any work arrives. This rule reports only a limit at which they fail to start or are soon killed: below 1 GB, or below 2 GB for Ray 2.52 and later. The `2G` of older samples is just enough to start on those releases, and gets a notice. A head that does real work needs several times as much.",
      references: [],
      example: { in: "headContainer", bad: limits("512Mi"), good: limits("8Gi") },
      group: onStart((start, { report }) => {
        const limit = start.group.role === "head" ? memoryLimitOf(start.container) : undefined;
        if (limit === undefined || limit >= (isRayIn(start.ray, RAY_FACTS.largerHead) ? 2048 * MIB : 1e9)) return;
        const isTight = limit >= 2e9;
        const effect = isTight
          ? "which leaves little memory beyond its GCS, dashboard and object store"
          : "which is less than its GCS, dashboard and object store need while idle. It fails to start, or runs out of memory and is killed";
        report({
          at: limitRef(start.container, "memory"),
          severity: isTight ? "notice" : "warning",
          message: `The head is limited to ${sized(limit)}, ${effect}. Give it 5Gi or more.`,
        });
      }),
    },
    {
      id: "ray/object-store-size",
      severity: "error",
      summary: "The object store is too small, or larger than the container",
      explanation:
        "`ray start` exits unless the object store has at least 75 MiB and, without `plasma-directory`, fits in the container's memory limit. `object-store-memory` is in bytes, and defaults to 30% of the free memory.",
      references: ["ray:python/ray/_private/services.py"],
      example: {
        in: "worker",
        bad: 'rayStartParams:\n  object-store-memory: "20000000000"',
        good: 'rayStartParams:\n  object-store-memory: "2000000000"',
      },
      group: onParams((start, { report }) => {
        const store = pythonInt(start.paramText(STORE));
        const ref = start.paramRef(STORE);
        if (store !== undefined && store >= 0 && store < SMALLEST_STORE) {
          const message = `${code(STORE)} is in bytes, and ${counted(store, "byte")} is below Ray's minimum of 75 MiB, so \`ray start\` exits. Use at least \`"${SMALLEST_STORE}"\`.`;
          return report(startError(start, { at: ref, message }));
        }
        const limit = memoryLimitOf(start.container);
        if (limit === undefined) return;
        if (
          !start.hasParam(STORE) &&
          start.group.role === "worker" &&
          (limit - USED_AT_START) * DEFAULT_STORE_SHARE < SMALLEST_STORE
        ) {
          const message = `Ray gives 30% of a worker's free memory to the object store. With a limit of ${sized(limit)}, that is below the minimum of 75 MiB, so \`ray start\` exits. Give the worker 1Gi or more.`;
          return report({ at: limitRef(start.container, "memory"), severity: "warning", message });
        }
        if (store === undefined || store < limit || start.hasParam("plasma-directory")) return;
        // A privileged container may read the node's memory instead of its own limit.
        const exits = store > limit && !start.container.securityContext?.privileged;
        const outcome = exits ? "`ray start` exits" : "the pod is killed as the store fills";
        const message = `The object store size is ${sized(store)}, ${exits ? "but" : "and"} the container is limited to ${sized(limit)}, so ${outcome}. Lower the size, raise the limit, or remove the parameter to use 30% of the memory.`;
        const also = [{ at: limitRef(start.container, "memory"), message: "The container's limit." }];
        report(startError(start, { at: ref, also, message }, exits));
      }),
    },
    {
      id: "ray/shared-memory-small",
      severity: "warning",
      summary: "The object store doesn't fit in `/dev/shm`",
      explanation:
        "The operator sizes `/dev/shm` to the memory limit, or else the request, unless the container mounts its own. An object store that doesn't fit there goes to disk, which is slow. Above 10 GB `ray start` exits, unless `RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE` is set. KubeRay 1.6 and later omit the mount if `plasma-directory` is set, even if it is set to `/dev/shm`.",
      references: ["ray:python/ray/_private/services.py", "kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "worker",
        bad: sharedMemory("medium: Memory, sizeLimit: 1Gi"),
        good: sharedMemory("medium: Memory, sizeLimit: 4Gi"),
      },
      group: onParams((start, { kuberay, report }) => {
        const directory = kuberay.version.atLeast("1.6") ? start.paramText("plasma-directory") : undefined;
        if (directory && isWithin(directory, "/dev/shm") && !mountOf(start.container, directory)) {
          if (start.pod.hostIPC) return;
          const ref = start.paramRef("plasma-directory");
          return report({
            at: ref,
            message:
              "When `plasma-directory` is set, KubeRay 1.6 and later mount nothing at `/dev/shm`. It then has only 64 MiB, so Ray crashes as the object store fills. Remove the parameter: `/dev/shm` is the default.",
            fix: unsafeFix("Let KubeRay add the mount", remove(ref)),
          });
        }
        const shared = start.hasParam("plasma-directory") ? undefined : sharedMemoryOf(start);
        if (!shared || mayHaveEnv(start.container, "RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE")) return;
        const limit = memoryLimitOf(start.container);
        if (!start.hasParam(STORE)) {
          // Ray's own processes take some memory first, and it shrinks a large default store to fit.
          const least = Math.min((limit ?? 0) * DEFAULT_STORE_SHARE * 0.8, LARGEST_STORE_ON_DISK);
          if (limit === undefined || shared.size >= least || mayHaveEnv(start.container, STORE_SHARE_ENV)) return;
          return report({
            at: shared.ref,
            message: `Ray gives the object store up to 30% of the container's ${sized(limit)}, but \`/dev/shm\` has only ${sized(shared.size)}. The store goes to disk, which is slow. Make \`/dev/shm\` larger, set ${code(STORE)}, or let KubeRay add the mount.`,
            also: [{ at: limitRef(start.container, "memory"), message: "This sizes the object store." }],
          });
        }
        const store = pythonInt(start.paramText(STORE));
        if (store === undefined || store <= shared.size || store >= (limit ?? Infinity)) return;
        const outcome = store > LARGEST_STORE_ON_DISK ? "`ray start` exits" : "the store goes to disk, which is slow";
        report({
          at: start.paramRef(STORE),
          message: `The object store size is ${sized(store)}, but \`/dev/shm\` has only ${sized(shared.size)}, so ${outcome}. Lower the size, or make \`/dev/shm\` larger.`,
          also: [{ at: shared.ref, message: "This sizes `/dev/shm`." }],
        });
      }),
    },
    {
      id: "ray/shared-memory-on-disk",
      severity: "warning",
      summary: "`/dev/shm` is a volume on the node's disk",
      explanation:
        "A custom mount at `/dev/shm` replaces the operator's. Unless its `emptyDir` has `medium: Memory`, the object store is on the node's disk, and Ray doesn't warn about it.",
      example: { in: "worker", bad: sharedMemory("sizeLimit: 4Gi"), good: sharedMemory("medium: Memory") },
      group: onStart((start, { report }) => {
        const volume = sharedVolumeOf(start);
        if (!volume || volume.medium || start.hasParam("plasma-directory")) return;
        report({
          at: at(volume),
          message:
            "This volume is mounted at `/dev/shm`, but is on the node's disk, so the object store is slow. Add `medium: Memory`.",
          fix: unsafeFix("Keep it in memory", set(at(volume, "medium"), "Memory")),
        });
      }),
    },
    {
      id: "ray/gpu-count-mismatch",
      severity: "warning",
      summary: "Ray's GPU count doesn't match the container's GPU limit",
      explanation:
        "`num-gpus`, or `GPU` in a group's `resources`, only tells Ray what to schedule; the container's limit decides which devices it gets. With more than the limit, tasks are given GPUs that don't exist. With fewer, a worker reserves GPUs that nothing uses. If neither is set, the operator uses the limit.",
      example: { in: "worker", bad: 'rayStartParams:\n  num-gpus: "1"', good: "rayStartParams: {}" },
      group: onParams((start, { report }) => {
        const { group, container } = start;
        const { amount: told = -1, ref } = statedResource(start, "GPU") ?? {};
        if (!ref || told < 0) return;
        const gpus = devicesOf(container).filter(({ name }) => isWholeGpu(name) || isMigSlice(name));
        const given = gpus.reduce((sum, { count }) => sum + count, 0);
        if (told === given || (told < given && group.role === "head")) return;
        if (given === 0 && (mayReachGpus(start) || isSimulation(start))) return;
        const [device] = gpus;
        const outcome =
          told > given ? "Tasks are placed on GPUs that don't exist" : "The other GPUs are reserved but never used";
        report({
          at: ref,
          message: `Ray is configured with ${counted(told, "GPU")} for ${groupTitle(group)}, but the container gets ${given || "none"}. ${outcome}. ${device ? "Use the same number in both, or remove this field to use the limit." : "Add a limit such as `nvidia.com/gpu`."}`,
          also: [{ at: limitRef(container, device?.name ?? NVIDIA_GPU), message: "The container's GPUs." }],
          fix:
            gpus.length === 1 && device && isWholeGpu(device.name)
              ? unsafeFix(`Configure Ray with ${counted(given, "GPU")}`, set(ref, String(given)))
              : undefined,
        });
      }),
    },
  ],
};
