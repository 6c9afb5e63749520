// Ray's names for accelerators, and the GPU that a node's label stands for.
import type { Version } from "../formats/version.js";

/** What the name of an accelerator type's resource starts with. */
export const ACCELERATOR_TYPE = "accelerator_type:";

/** On Ray 2.52 to 2.54, a model with any other type gets bundles of CPUs. */
export const LLM_GPU_TYPES = "V100 P100 T4 P4 K80 A10G L4 L40S A100 A100-40G A100-80G H100 H200 H20".split(" ");
const OTHER_TYPES = `B200 Intel-GPU-Max-1550 Intel-GPU-Max-1100 Intel-GAUDI AMD-Instinct-MI100 AMD-Instinct-MI210
  AMD-Instinct-MI250X AMD-Instinct-MI250X-MI250 AMD-Instinct-MI300A AMD-Instinct-MI300X-OAM AMD-Instinct-MI300X-HF
  AMD-Instinct-MI308X AMD-Instinct-MI325X-OAM AMD-Instinct-MI350X-OAM AMD-Instinct-MI355X-OAM AMD-Radeon-R9-200-HD-7900
  AMD-Radeon-HD-7900 aws-neuron-core TPU-V2 TPU-V3 TPU-V4 TPU-V5P TPU-V5LITEPOD TPU-V6E Ascend910B Ascend910B4`;
const TYPES_AFTER_252 = ["TPU-V7X", "MXC500", "MXC550"];

/** What a model's `accelerator_type` may be on Ray 2.52 to 2.54. */
export function llmTypesOf(ray: Version): string[] {
  return [...LLM_GPU_TYPES, ...OTHER_TYPES.split(/\s+/), ...(ray.atLeast("2.53") ? TYPES_AFTER_252 : [])];
}

const MODELS = "v100|p100|t4|p4|k80|a10g|l4|l40s|a100|h100|h200|b200";
const NVIDIA_MODEL = new RegExp(String.raw`^(?:nvidia[-_ ])?(?:tesla[-_ ])?(${MODELS})(?:[-_ ]\d{2,3}gb?)?$`, "i");
const MODEL_IN_NAME = new RegExp(`(?:^|[-_ ])(${MODELS})(?:[-_ ]|$)`, "i");

/** Ray's name for a GPU, where it is written as a cloud or a node label has it. */
export function rayNameOf(type: string): string | undefined {
  return LLM_GPU_TYPES.includes(type) || type === "B200" ? undefined : NVIDIA_MODEL.exec(type)?.[1]?.toUpperCase();
}

/** The NVIDIA model in a name such as `A100-80G`, `nvidia-tesla-t4` or `NVIDIA-H100-80GB-HBM3`. */
export const gpuModelIn = (name: string): string | undefined => MODEL_IN_NAME.exec(name)?.[1]?.toUpperCase();

const GPU_LABELS = [
  "cloud.google.com/gke-accelerator",
  "eks.amazonaws.com/instance-gpu-name",
  "k8s.amazonaws.com/accelerator",
  "karpenter.azure.com/sku-gpu-name",
  "karpenter.k8s.aws/instance-gpu-name",
  "nvidia.com/gpu.product",
];
const INSTANCE_LABELS = [
  "beta.kubernetes.io/instance-type",
  "cloud.google.com/machine-family",
  "eks.amazonaws.com/instance-family",
  "karpenter.k8s.aws/instance-family",
  "node.kubernetes.io/instance-type",
];
export const LABELS_OF_GPUS: readonly string[] = [...GPU_LABELS, ...INSTANCE_LABELS];

/** AWS's and Google's machine families. Azure's sizes have the model in their names. */
const INSTANCES: [RegExp, string][] = [
  [/^g4dn(?:\.|$)/, "T4"],
  [/^g5(?:\.|$)/, "A10G"],
  [/^gr?6(?:\.|$)|^g2(?:-|$)/, "L4"],
  [/^g6e(?:\.|$)/, "L40S"],
  [/^p3(?:dn)?(?:\.|$)/, "V100"],
  [/^p4de?(?:\.|$)|^a2(?:-|$)/, "A100"],
  [/^p5(?:\.|$)|^a3-(?:high|mega|edge)gpu/, "H100"],
  [/^p5en?(?:\.|$)|^a3-ultragpu/, "H200"],
  [/^p6-b200|^a4-highgpu/, "B200"],
];

/** The GPU of a node with this label. Undefined where the label doesn't tell. */
export function gpuModelOf(key: string, value: string): string | undefined {
  if (GPU_LABELS.includes(key)) return gpuModelIn(value);
  if (!INSTANCE_LABELS.includes(key)) return undefined;
  return value.startsWith("Standard_") ? gpuModelIn(value) : INSTANCES.find(([family]) => family.test(value))?.[1];
}
