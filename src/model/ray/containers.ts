// Which container runs Ray, going by its place, name and image.
import type { ClusterSpec } from "../kuberay/schema/cluster-spec.js";
import { rayContainerOf } from "../kuberay/views.js";
import type { Container, PodSpec } from "../kubernetes/generated/kubernetes-types.js";
import { known } from "../kubernetes/unknown.js";
import { officialImage } from "./image.js";

const RAY_NAME = /^(?:ray[-_]?(?:head|worker|node|container)?|head|worker)$/i;
/** Base images without Ray. */
const BARE_IMAGE =
  /^(?:docker\.io\/|nvcr\.io\/)?(?:library\/)?(?:python|ubuntu|debian|bash|alpine|busybox|nvidia\/cuda)(?:[:@]|$)/;
const HELPER_IMAGE =
  /(?:^|\/)(?:fluent-?bit|aws-for-fluent-bit|fluentd|filebeat|promtail|vector|nginx|envoy|haproxy|busybox|alpine|redis|oauth2-proxy|kube-rbac-proxy|cloud-?sql-proxy|git-sync|dcgm-exporter|opentelemetry-collector(?:-contrib)?)(?:[:@]|$)/;

export const isBareImage = ({ image = "" }: Container): boolean => BARE_IMAGE.test(image);

export function isHelperImage(container: Container): boolean {
  return HELPER_IMAGE.test(known(() => container.image) ?? "");
}

/** The container that is clearly meant to run Ray, where that is not the first. */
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

export function headContainerOf(spec: ClusterSpec): Container | undefined {
  return rayContainerOf(spec.headGroupSpec);
}
