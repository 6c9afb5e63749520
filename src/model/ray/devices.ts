// Which of a container's extended resources are GPUs and other accelerators.
import type { Version } from "../formats/version.js";
import { limitOf } from "../kubernetes/containers.js";
import type { Container } from "../kubernetes/generated/kubernetes-types.js";

export const NVIDIA_GPU = "nvidia.com/gpu";
export const SHARED_GPU = "nvidia.com/gpu.shared";
export const TPU = "google.com/tpu";

/** What the usual device plugins offer. Without a count, `ray start` asks their drivers for the container's devices. */
export const USUAL_DEVICES = [NVIDIA_GPU, "amd.com/gpu", TPU];

/** Devices that the operator turns into a Ray resource of another name, from KubeRay 1.3. */
export const ACCELERATORS: ReadonlyMap<string, string> = new Map([
  [TPU, "TPU"],
  ["aws.amazon.com/neuroncore", "neuron_cores"],
]);

/** The only GPUs that the autoscaler knows, and the operator before 1.4. */
export const isPlainGpu = (name: string): boolean => name.endsWith("gpu");
export const isMigSlice = (name: string): boolean => /nvidia\.com\/mig-\d+g\.\d+gb$/.test(name);
export const isGpu = (name: string): boolean => isPlainGpu(name) || isMigSlice(name);
export const isPassedAsGpu = (name: string, kuberay: Version): boolean =>
  kuberay.atLeast("1.4") ? isGpu(name) : isPlainGpu(name);

/** One unit is one device, unlike a share such as `vgpu`. */
export const isWholeGpu = (name: string): boolean => name.endsWith("/gpu");

/** Also those that the operator doesn't tell Ray of. */
export const isAnyGpu = (name: string): boolean =>
  isPlainGpu(name) || name === SHARED_GPU || /^nvidia\.com\/mig-|^gpu\.intel\.com\/(?:i915|xe)$/.test(name);

/** The limits above zero on anything but CPU, memory and storage, in the order in which the operator looks at them. */
export function devicesOf(container: Pick<Container, "resources">): { name: string; count: number }[] {
  return Object.keys(container.resources?.limits ?? {})
    .filter((name) => name.includes("/"))
    .sort()
    .map((name) => ({ name, count: limitOf(container, name) ?? 0 }))
    .filter(({ count }) => count > 0);
}

/** The limit that the operator uses for a Ray resource such as `GPU` or `TPU`. */
export function deviceCount(container: Container, resource: string, kuberay: Version): number | undefined {
  return devicesOf(container).find(({ name }) =>
    resource === "GPU" ? isPassedAsGpu(name, kuberay) : kuberay.atLeast("1.3") && ACCELERATORS.get(name) === resource,
  )?.count;
}
