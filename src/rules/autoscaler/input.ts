import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { jsonObject, pythonInt } from "../../model/formats/python.js";
import { envNamesOf, limitOf, limitRef } from "../../model/kubernetes/containers.js";
import { amountOf } from "../../model/kubernetes/quantity.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { autoscalerRayVersion } from "../../model/ray/autoscaler.js";
import { devicesOf, isMigSlice, isPlainGpu, SHARED_GPU, TPU } from "../../model/ray/devices.js";
import { DEFAULT_PORTS } from "../../model/ray/flags.js";
import { builtInResource, quotedJson } from "../../model/ray/params.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import type { StartCommand } from "../../model/ray/start.js";
import {
  type Context,
  type Hooks,
  remove,
  rename,
  type RuleFix,
  type RuleTable,
  safeFix,
  set,
  unsafeFix,
} from "../rule.js";
import { fixOfGuess } from "../shared/guess.js";
import { autoscalerError } from "../shared/ray-releases.js";
import { gpuCountAdvice, groupTitle, onStart } from "../shared/ray-start.js";

/** A `group` hook for clusters that run Ray's own autoscaler. Its reports also point at `enableInTreeAutoscaling`. */
function onScaled(hook: (start: StartCommand, context: Context) => void): Hooks["group"] {
  return onStart((start, context) => {
    const { spec } = start.group.cluster;
    const options = spec.autoscalerOptions;
    if (!spec.enableInTreeAutoscaling || has(options, "command") || has(options, "args")) return;
    const also = [{ at: at(spec, "enableInTreeAutoscaling"), message: "This starts the autoscaler." }];
    hook(start, { ...context, report: (report) => context.report({ also, ...report }) });
  });
}

function checkReadable(start: StartCommand, key: string, context: Context): void {
  const ref = start.paramRef(key);
  const problem = `The autoscaler reads ${code(key)} from the manifest, without a shell`;
  const variable = start.paramVariable(key);
  if (variable !== undefined && envNamesOf(start.container).has(variable)) {
    const message = `${problem}, so it crashes on the variable ${code(variable)}. Use a literal value, or remove the parameter to use the container's limit.`;
    return context.report({ at: ref, severity: "warning", message });
  }
  const written = start.param(key) ?? "";
  // What `ray start` rejects has a finding already.
  const resources = key === "resources" ? jsonObject(start.paramText(key)) : undefined;
  if (/^false$/i.test(written))
    return context.report(
      autoscalerError(start.group, {
        at: ref,
        message: `${problem}, so it crashes on \`false\`. Remove the parameter.`,
      }),
    );
  const meant = resources ? quotedJson(resources) : pythonInt(start.paramText(key))?.toString();
  const isReadable = resources
    ? jsonObject(written.slice(1, -1).replaceAll("\\", "")) && !/:\s*\d+\.0+\s*[,}]/.test(written)
    : pythonInt(written) !== undefined;
  if (meant === undefined || isReadable) return;
  const wanted = resources ? "JSON with whole numbers inside exactly one pair of quotes" : "a plain whole number";
  const message = `${problem}, and crashes unless it is ${wanted}.`;
  const fix = safeFix("Use the format that the autoscaler reads", set(ref, meant));
  context.report(autoscalerError(start.group, { at: ref, message, fix }));
}

function checkTpuSelector(start: StartCommand, { report }: Context): void {
  const { group, pod, container } = start;
  const { certain } = autoscalerRayVersion(group.cluster);
  if (!certain?.before(RAY_FACTS.autoscalerWithoutTpuSelector.from) || certain.before("2.39") || pod.nodeSelector)
    return;
  if (!limitOf(container, TPU) && !has(jsonObject(start.paramText("resources")), "TPU")) return;
  report({
    at: at(pod, "nodeSelector"),
    message: `The autoscaler of Ray ${certain.toString()} crashes on a group with TPUs and no \`nodeSelector\`. Select the TPU's type and topology.`,
  });
}

function checkGroupResources({ group, container }: StartCommand, { report }: Context): void {
  const { resources } = group.spec;
  each(Object.keys(resources ?? {}), (name) => {
    const meant = builtInResource(name);
    if (!resources || !meant || meant === "memory" || has(resources, meant)) return;
    const fallback =
      meant === "GPU"
        ? devicesOf(container).find((device) => isPlainGpu(device.name))?.count
        : (limitOf(container, "cpu") ?? amountOf(container.resources?.requests?.cpu));
    // With no count of CPUs at all it crashes, which has its own rule.
    if (meant === "CPU" && fallback === undefined) return;
    if (Math.ceil(fallback ?? 0) === Math.ceil(amountOf(resources[name]) ?? 0)) return;
    const ref = at(resources, name);
    report({
      at: ref,
      message: `KubeRay reads ${code(name)} as ${meant}s, but the autoscaler of Ray 2.54 recognises only the key ${code(meant)}. It plans with a different number than the nodes have. Use ${code(meant)}.`,
      fix: fixOfGuess(name, meant)(`Rename it to ${code(meant)}`, rename(ref, meant)),
    });
  });
}

function checkDevices(start: StartCommand, { report }: Context): void {
  const { group, container } = start;
  if (group.role === "head" || group.spec.maxReplicas <= group.spec.minReplicas) return;
  const { resources, rayStartParams } = group.spec;
  const devices = devicesOf(container);
  const names = [...Object.keys(resources ?? {}), ...devices.map(({ name }) => name)];
  const isGpuStated = has(rayStartParams, "num-gpus") || names.some((name) => isPlainGpu(name.toLowerCase()));
  const gpu = devices.find(({ name }) => (isMigSlice(name) && !has(resources, name)) || name === SHARED_GPU);
  const isNeuronStated = has(resources, "neuron_cores") || start.param("resources")?.includes("neuron_cores");
  const neuron = devices.find(({ name }) => name.startsWith("aws.amazon.com/neuron"));
  const reportDevice = (name: string, need: string, { field, fix }: { field: string; fix?: RuleFix }): void => {
    const message = `The autoscaler doesn't recognise ${code(name)}, so it never adds a node of ${groupTitle(group)} for work that needs ${need}. Set ${field}.`;
    report({ at: limitRef(container, name), message, fix });
  };
  if (gpu && !isGpuStated) reportDevice(gpu.name, "a GPU", gpuCountAdvice(start, gpu.count));
  else if (neuron && !isNeuronStated && group.spec.minReplicas <= 0)
    reportDevice(neuron.name, "`neuron_cores`", { field: "`neuron_cores` as a custom resource" });
}

const scaledWorker = (fields: string, container = "resources:\n              limits: {cpu: 2, memory: 8Gi}"): string =>
  `enableInTreeAutoscaling: true\nworkerGroupSpecs:\n  - ${fields}\n    maxReplicas: 4\n    template:\n      spec:\n        containers:\n          - name: ray-worker\n            image: rayproject/ray:2.56.0\n            ${container}`;
const MIG = "resources:\n              limits: {cpu: 2, memory: 8Gi, nvidia.com/mig-1g.10gb: 1}";

export const autoscalerInput: RuleTable = {
  title: "What the autoscaler reads from a cluster",
  references: ["ray:python/ray/autoscaler/_private/kuberay/autoscaling_config.py"],
  rules: [
    {
      id: "autoscaler/gcs-port",
      severity: "error",
      summary: "The head's `port` is changed on an autoscaling cluster",
      explanation:
        "The autoscaler's container always looks for the GCS on port 6379. With any other port, it waits forever, and the cluster never scales.",
      references: ["ray:python/ray/autoscaler/_private/kuberay/run_autoscaler.py"],
      example: {
        in: "cluster",
        bad: 'enableInTreeAutoscaling: true\nheadGroupSpec:\n  rayStartParams:\n    port: "6380"',
        good: "enableInTreeAutoscaling: true",
      },
      group: onScaled((start, { report }) => {
        const port = start.group.role === "head" && start.line !== "unused" ? start.port("port") : undefined;
        if (port === undefined || port === DEFAULT_PORTS.port) return;
        const ref = start.paramRef("port");
        const message = `The autoscaler looks for the GCS only on port 6379. With port ${port}, it waits forever, and the cluster never scales. Keep the default port.`;
        const isDeclared = start.container.ports?.some(({ containerPort }) => containerPort === port);
        const fix = isDeclared ? undefined : unsafeFix("Use the default port", remove(ref));
        report(autoscalerError(start.group, { at: ref, message, fix }));
      }),
    },
    {
      id: "autoscaler/no-worker-groups",
      severity: "warning",
      summary: "Autoscaling is enabled, but there is no worker group",
      explanation:
        "The autoscaler has nothing to scale, and crashes on a cluster without `workerGroupSpecs`. Its container is part of the head pod, which then doesn't stay ready.",
      example: {
        in: "cluster",
        bad: "enableInTreeAutoscaling: true\nworkerGroupSpecs: []",
        good: "workerGroupSpecs: []",
      },
      group: onScaled(({ group }, { report }) => {
        const { spec } = group.cluster;
        if (group.role !== "head" || spec.workerGroupSpecs?.length) return;
        report({
          at: at(spec, "enableInTreeAutoscaling"),
          also: [{ at: at(spec, "workerGroupSpecs"), message: "There is no worker group." }],
          message:
            "There is no worker group, so the autoscaler has nothing to scale. If `workerGroupSpecs` is missing, the autoscaler crashes and the head pod doesn't stay ready. Add a group, or disable autoscaling.",
        });
      }),
    },
    {
      id: "autoscaler/group-without-cpu",
      severity: "error",
      summary: "The autoscaler cannot tell how many CPUs a group has",
      explanation:
        "The autoscaler sizes every group, including the head, from the manifest: `CPU` in the group's `resources`, else `num-cpus`, else the Ray container's CPU limit, else its request. If none is set, it crashes. Ray 2.39 and earlier ignore the group's `resources` and the request. A namespace's LimitRange doesn't help, because it changes only the pods.",
      example: {
        in: "cluster",
        bad: scaledWorker("groupName: workers", "resources:\n              limits: {memory: 8Gi}"),
        good: scaledWorker("groupName: workers"),
      },
      group: onScaled((start, { report }) => {
        const { group, container } = start;
        const { resources } = container;
        if (start.hasParam("num-cpus") || has(resources?.limits, "cpu")) return;
        const [isRequested, isStated] = [has(resources?.requests, "cpu"), has(group.spec.resources, "CPU")];
        const { likely } = autoscalerRayVersion(group.cluster);
        if ((isRequested || isStated) && !likely?.before(RAY_FACTS.autoscalerReadsCpuRequest.from)) return;
        const problem =
          isRequested || isStated
            ? `only ${isStated ? "`CPU` in its `resources`" : "a CPU request"}, which Ray ${likely?.toString() ?? ""} ignores`
            : "no CPU limit or request";
        const message = `The autoscaler cannot count the CPUs of ${groupTitle(group)}, so it crashes. The group has ${problem}. Set a CPU limit, or \`num-cpus\` in \`rayStartParams\`.`;
        report(autoscalerError(group, { at: at(container, resources ? "resources" : "name"), message }));
      }),
    },
    {
      id: "autoscaler/unreadable-start-params",
      severity: "error",
      summary: "The autoscaler cannot read a group's start parameters",
      explanation:
        "The autoscaler reads `num-cpus`, `num-gpus`, `memory` and `resources` from the manifest, where no shell has expanded variables or removed quotes. Before Ray 2.45 it also crashes on a group without `rayStartParams`, which KubeRay allows from 1.4.",
      example: {
        in: "cluster",
        bad: scaledWorker(`groupName: workers\n    rayStartParams:\n      resources: "'{\\"licence\\": 1.0}'"`),
        good: scaledWorker(`groupName: workers\n    rayStartParams:\n      resources: "'{\\"licence\\": 1}'"`),
      },
      group: onScaled((start, context) => {
        const { group } = start;
        known(() => checkTpuSelector(start, context));
        if (group.spec.rayStartParams)
          return each(["num-cpus", "num-gpus", "memory", "resources"], (key) => checkReadable(start, key, context));
        const { certain, likely } = autoscalerRayVersion(group.cluster);
        if (!likely?.before(RAY_FACTS.autoscalerWithoutStartParams.from)) return;
        const ref = at(group.spec, "rayStartParams");
        context.report({
          at: ref,
          severity: certain ? "error" : "warning",
          message: `The autoscaler of Ray ${likely.toString()} crashes on a group without \`rayStartParams\`, and ${groupTitle(group)} has none. Add the map, or use Ray 2.45 or later. The \`ray-cluster\` chart drops an empty map, so add an entry if you use it.`,
          fix: safeFix("Add an empty map", set(ref, {})),
        });
      }),
    },
    {
      id: "autoscaler/resource-not-recognised",
      severity: "warning",
      summary: "The autoscaler doesn't see a group's GPUs or CPUs as the operator does",
      explanation:
        "The autoscaler recognises TPUs, and GPUs whose limit has a name that ends in `gpu`. It doesn't recognise MIG slices, shared GPUs or Neuron devices. In a group's `resources`, it recognises only the exact keys `CPU` and `GPU`. It adds no node for a resource that it doesn't see, so work that needs the resource waits forever.",
      example: {
        in: "cluster",
        bad: scaledWorker("groupName: workers", MIG),
        good: scaledWorker('groupName: workers\n    rayStartParams:\n      num-gpus: "1"', MIG),
      },
      group: onScaled((start, context) => {
        if (start.group.role === "worker") checkGroupResources(start, context);
        checkDevices(start, context);
      }),
    },
    {
      id: "autoscaler/group-named-as-head",
      severity: "warning",
      summary: "A worker group has the autoscaler's name for the head",
      explanation:
        "The autoscaler lists the head as a group named `headgroup` (`head-group` in Ray 2.39). A worker group of that name overwrites the head's entry.",
      example: { in: "cluster", bad: scaledWorker("groupName: headgroup"), good: scaledWorker("groupName: workers") },
      group: onScaled(({ group }, { report }) => {
        const { likely } = autoscalerRayVersion(group.cluster);
        const name = likely?.before(RAY_FACTS.autoscalerHeadNamedHeadgroup.from) ? "head-group" : "headgroup";
        if (group.role === "head" || group.spec.groupName !== name) return;
        const message = `${code(name)} is the autoscaler's name for the head, so it treats these workers and the head as the same node type. Choose another name.`;
        report({ at: at(group.spec, "groupName"), message });
      }),
    },
  ],
};
