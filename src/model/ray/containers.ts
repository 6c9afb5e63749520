// What several rules ask of a container.
import { at, type Ref } from "../../data/ref.js";
import { counted } from "../../data/words.js";
import type { Version } from "../formats/version.js";
import type {
  Container,
  EnvVar,
  PodSpec,
  ResourceRequirements,
  VolumeMount,
} from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { known } from "../kubernetes/unknown.js";
import { officialImage } from "./image.js";

export const MIB = 2 ** 20;
/** Below this a size has lost its unit: no container starts in so little. */
export const SMALLEST_SIZE = MIB;

/** Devices that the operator turns into a Ray resource of another name. */
export const ACCELERATORS = { "google.com/tpu": "TPU", "aws.amazon.com/neuroncore": "neuron_cores" };

const RAY_NAME = /^(?:ray[-_]?(?:head|worker|node|container)?|head|worker)$/i;
/** Base images without Ray. */
const BARE_IMAGE =
  /^(?:docker\.io\/|nvcr\.io\/)?(?:library\/)?(?:python|ubuntu|debian|bash|alpine|busybox|nvidia\/cuda)(?:[:@]|$)/;
const HELPER_IMAGE =
  /(?:^|\/)(?:fluent-?bit|aws-for-fluent-bit|fluentd|filebeat|promtail|vector|nginx|envoy|haproxy|busybox|alpine|redis|oauth2-proxy|kube-rbac-proxy|cloud-?sql-proxy|git-sync|dcgm-exporter|opentelemetry-collector(?:-contrib)?)(?:[:@]|$)/;

export const isMigName = (name: string): boolean => /nvidia\.com\/mig-\d+g\.\d+gb$/.test(name);

/** Whether the operator counts a resource as GPUs. */
export function isGpuName(name: string, kuberay: Version): boolean {
  return name.endsWith("gpu") || (kuberay.atLeast("1.4") && isMigName(name));
}

export function limitOf(container: Pick<Container, "resources">, name: string): number | undefined {
  return amountOf(container.resources?.limits?.[name]);
}

export function limitRef(container: Container, name: string): Ref {
  return at(container, "resources", "limits", name);
}

export function sized(bytes: number): string {
  if (bytes < MIB) return counted(bytes, "byte");
  const [amount, unit] = bytes < 1024 * MIB ? [bytes / MIB, "MiB"] : [bytes / 1024 / MIB, "GiB"];
  return `${Number(amount.toFixed(1))} ${unit}`;
}

/** The API server refuses such a pod, which has a finding of its own. */
export function isAboveLimit(resources: ResourceRequirements | undefined, name: string): boolean {
  return (
    known(() => (amountOf(resources?.requests?.[name]) ?? 0) > (amountOf(resources?.limits?.[name]) ?? Infinity)) ??
    false
  );
}

/** Undefined also where the limit has evidently lost its unit, or is below the request. */
export function memoryLimitOf(container: Container): number | undefined {
  const limit = limitOf(container, "memory");
  return limit !== undefined && limit >= SMALLEST_SIZE && !isAboveLimit(container.resources, "memory")
    ? limit
    : undefined;
}

/** The limits above zero on anything but CPU, memory and storage, in the order in which the operator looks at them. */
export function devicesOf(container: Pick<Container, "resources">): { name: string; count: number }[] {
  return Object.keys(container.resources?.limits ?? {})
    .filter((name) => name.includes("/"))
    .sort()
    .map((name) => ({ name, count: limitOf(container, name) ?? 0 }))
    .filter(({ count }) => count > 0);
}

export function envNamesOf(container: Container | undefined): Set<string> {
  return new Set(container?.env?.map(({ name }) => name));
}

/** Of several entries with one name, the last counts. */
export function envEntryOf(holder: Pick<Container, "env">, name: string): EnvVar | undefined {
  return holder.env?.findLast((entry) => entry.name === name);
}

export function mayHaveEnv(container: Container, name: string): boolean {
  return Boolean(container.envFrom?.length) || envNamesOf(container).has(name);
}

export function isWithin(path: string, directory: string): boolean {
  return `${path}/`.startsWith(directory.endsWith("/") ? directory : `${directory}/`);
}

/** The innermost mount that holds an absolute path. */
export function mountOf(container: Pick<Container, "volumeMounts"> | undefined, path: string): VolumeMount | undefined {
  const holders = container?.volumeMounts?.filter(({ mountPath }) => isWithin(path, mountPath));
  return holders?.sort((a, b) => b.mountPath.length - a.mountPath.length)[0];
}

export const isBareImage = ({ image = "" }: Container): boolean => BARE_IMAGE.test(image);

export function isHelperImage(container: Container): boolean {
  return HELPER_IMAGE.test(known(() => container.image) ?? "");
}

/** The container that is evidently meant to run Ray, where that is not the first. */
export function misplacedRayContainer({ containers }: PodSpec): Container | undefined {
  const [first] = containers;
  if (!first || containers.length < 2) return undefined;
  const isOfficial = (container: Container): boolean => known(() => officialImage(container.image)) !== undefined;
  const isHelper = isHelperImage(first);
  if (isOfficial(first) || (!isHelper && /(?:^|[-_])(?:ray|head|worker)(?:$|[-_])/i.test(first.name))) return undefined;
  const firstImage = known(() => first.image);
  return containers.find(
    (container, index) =>
      index > 0 &&
      known(() => container.image) !== firstImage &&
      (RAY_NAME.test(container.name)
        ? container.name.startsWith("ray") || isHelper || isOfficial(container)
        : isHelper && isOfficial(container)),
  );
}
