// When a cluster runs Ray's autoscaler, or is clearly meant to.
import { at, type Ref } from "../../data/ref.js";
import { type Cluster, type Group, hasSelector, jobOf, rayContainerOf } from "../kuberay/views.js";
import { envEntryOf } from "../kubernetes/containers.js";
import { has, known } from "../kubernetes/unknown.js";
import { devicesOf } from "./devices.js";
import { type RayVersion, rayVersionOf, versionedImage } from "./image.js";
import { startCommand } from "./start.js";

/** The release in the autoscaler's container, which has the head's image unless it sets one. */
export function autoscalerRayVersion(cluster: Cluster): RayVersion {
  const [options, { head }] = [cluster.spec.autoscalerOptions, cluster];
  const shown = known(() =>
    has(options, "image") ? versionedImage(options?.image, cluster)?.ray : head && startCommand(head)?.ray,
  );
  return rayVersionOf(cluster, shown);
}

const isEmpty = (group: Group): boolean =>
  group.role === "worker" && group.spec.replicas === 0 && group.spec.minReplicas === 0;

const hasDevices = ({ spec }: Group): boolean => devicesOf(rayContainerOf(spec) ?? {}).length > 0;

/** The group that is clearly meant to grow from zero, on a cluster that says nothing of autoscaling. */
export function groupAwaitingAutoscaler(
  { resource, spec, groups, workers }: Cluster,
  written: (ref: Ref) => unknown,
): Group | undefined {
  // Options without `enableInTreeAutoscaling` have their own finding.
  if (has(spec, "enableInTreeAutoscaling") || has(spec, "autoscalerOptions") || hasSelector(jobOf(resource)))
    return undefined;
  if (spec.suspend || workers.length !== spec.workerGroupSpecs?.length) return undefined;
  const waiting = workers.filter(
    (group) =>
      isEmpty(group) &&
      !group.spec.suspend &&
      typeof written(at(group.spec, "maxReplicas")) === "number" &&
      group.spec.maxReplicas > 0,
  );
  const hasNoDevices = (): boolean => groups.every((group) => isEmpty(group) || !hasDevices(group));
  const group = workers.every(isEmpty) ? waiting[0] : hasNoDevices() ? waiting.find(hasDevices) : undefined;
  const [ray, ...sidecars] = spec.headGroupSpec.template.spec?.containers ?? [];
  if (!group || sidecars.some(({ name }) => name.includes("autoscaler"))) return undefined;
  // Like the options, this variable has its own finding.
  if (/^(?:1|true)$/i.test(envEntryOf(ray ?? {}, "RAY_enable_autoscaler_v2")?.value ?? "")) return undefined;
  return group;
}
