import { nearest } from "../../data/nearest.js";
import { at } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import { limitOf, limitRef } from "../../model/kubernetes/containers.js";
import { QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { each } from "../../model/kubernetes/unknown.js";
import { TPU, USUAL_DEVICES } from "../../model/ray/devices.js";
import { isManaged } from "../../model/schedulers/kueue-management.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { inContainers, inPods } from "../shared/hooks.js";
import { misnamed, namesIn } from "./resources.js";

const NVIDIA = "nvidia.com";
const TOPOLOGY = "cloud.google.com/gke-tpu-topology";

/** Vendors have many names one letter apart, such as `nvidia.com/vgpu`, so only the domain may be a near miss. */
function meantDevice(name: string): string | undefined {
  const [domain = "", device] = name.split("/");
  if (device === undefined || USUAL_DEVICES.includes(name) || QUALIFIED_NAME.fault(name)) return undefined;
  const vendor = domain.includes(".") ? (nearest(domain, [NVIDIA]) ?? domain) : `${domain}.com`;
  return USUAL_DEVICES.find((usual) => usual === `${vendor}/${device.toLowerCase().replace(/s$/, "")}`);
}

function chipsIn(topology: string): number | undefined {
  if (!/^[1-9]\d{0,2}(?:x[1-9]\d{0,2}){1,2}$/.test(topology)) return undefined;
  return topology.split("x").reduce((product, side) => product * Number(side), 1);
}

const slice = (hosts: number): string =>
  `numOfHosts: ${hosts}\ntemplate:\n  spec:\n    nodeSelector:\n      ${TOPOLOGY}: 4x4\n    containers:\n      - name: ray-worker\n        image: rayproject/ray:2.56.0\n        resources:\n          limits: {cpu: 24, memory: 40Gi, ${TPU}: 4}`;

export const podDevices: RuleTable = {
  title: "GPUs and TPUs that no node provides",
  rules: [
    {
      id: "pod/misspelt-device",
      severity: "warning",
      summary: "The name of a GPU or TPU resource is misspelled",
      explanation:
        "Kubernetes accepts any resource name that has a domain, and then waits for a node that offers it. The device plugins offer `nvidia.com/gpu`, `amd.com/gpu` and `google.com/tpu`, in exactly that spelling. This is only a warning because a plugin can be given another name.",
      references: ["k8s-device-plugin:README.md"],
      example: {
        in: "workerContainer",
        bad: "resources:\n  limits:\n    nvidia.com/gpus: 1",
        good: "resources:\n  limits:\n    nvidia.com/gpu: 1",
      },
      ...inContainers(({ spec: { resources } }, { context: { report } }) => {
        if (!resources) return;
        each(namesIn(resources), (name) => {
          const meant = meantDevice(name);
          if (!meant) return;
          const message = `No common device plugin offers ${code(name)}, so the pod stays pending. Did you mean ${code(meant)}?`;
          report({ ...misnamed(resources, name, meant), message });
        });
      }),
    },
    {
      id: "pod/tpu-topology-missing",
      severity: "warning",
      summary: "A TPU group selects no valid topology",
      explanation:
        "GKE's TPU webhook for KubeRay reads a group's topology from `nodeSelector`, and not from an affinity. It rejects a cluster whose TPU group has none, or one that is not whole numbers joined by `x`. For a RayJob or a RayService, that only shows once the operator creates the cluster. This is only a warning because the files don't show whether that webhook is installed.",
      references: ["kuberay-tpu-webhook:main.go"],
      example: {
        in: "worker",
        bad: slice(4).replace(`${TOPOLOGY}: 4x4`, "cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice"),
        good: slice(4),
      },
      ...inPods(({ group, spec }, { context }) => {
        const [topology, owner] = [spec.nodeSelector?.[TOPOLOGY], spec.containers.find((own) => limitOf(own, TPU))];
        // Kueue adds the selector of a flavor.
        if (
          group?.role !== "worker" ||
          !owner ||
          /^\d+(?:x\d+)+$/.test(topology ?? "") ||
          (!topology && isManaged(context))
        )
          return;
        const problem = topology
          ? `${code(topology)} is not a topology`
          : `The group requests TPUs, but its \`nodeSelector\` has no \`${TOPOLOGY}\``;
        context.report({
          at: topology ? at(spec, "nodeSelector", TOPOLOGY) : limitRef(owner, TPU),
          message: `${problem}. GKE's TPU webhook rejects the cluster. Select the slice's shape, such as \`2x2\`.`,
        });
      }),
    },
    {
      id: "pod/tpu-hosts-mismatch",
      severity: "warning",
      summary: "`numOfHosts` is not the number of hosts in the TPU slice",
      explanation:
        "One replica of a TPU group is one slice, with a pod on each of its hosts. The number of hosts is the number of chips in the topology, divided by the chips per pod. GKE's TPU webhook for KubeRay rejects a cluster with any other `numOfHosts`. This is only a warning because the files don't show whether that webhook is installed.",
      references: ["kuberay-tpu-webhook:main.go"],
      example: { in: "worker", bad: slice(1), good: slice(4) },
      ...inPods(({ group, spec, template }, { context: { report } }) => {
        const topology = spec.nodeSelector?.[TOPOLOGY];
        if (group?.role !== "worker" || topology === undefined) return;
        // An annotation can request a part of the slice.
        if (Object.keys(template.metadata?.annotations ?? {}).some((key) => /tpu.*topology/.test(key))) return;
        const perPod = spec.containers.reduce((sum, container) => sum + (limitOf(container, TPU) ?? 0), 0);
        const [hosts, actual] = [(chipsIn(topology) ?? 0) / perPod, group.spec.numOfHosts];
        if (!Number.isInteger(hosts) || hosts < 1 || actual === undefined || actual < 1 || actual === hosts) return;
        const ref = at(group.spec, "numOfHosts");
        report({
          at: ref,
          message: `A ${code(topology)} slice has ${counted(hosts, "host")} with ${counted(perPod, "chip")} per host, but \`numOfHosts\` is ${actual}. GKE's TPU webhook rejects the cluster. Set \`numOfHosts\` to ${hosts}, and \`replicas\` to the number of whole slices.`,
          also: [{ at: at(spec, "nodeSelector", TOPOLOGY), message: "The slice's topology" }],
          fix: unsafeFix(`Set \`numOfHosts\` to ${hosts}`, set(ref, hosts)),
        });
      }),
    },
  ],
};
