// What the API server and the operator do with an edit of a resource.
import { uniqueBy } from "../../data/collections.js";
import { formatPath, type Path } from "../../data/value.js";
import { derived } from "../derived.js";
import type { Delivery } from "../environment.js";
import { type Difference, differences } from "../kubernetes/differences.js";
import { schemaAt } from "../kubernetes/schema/schema.js";
import { has, known } from "../kubernetes/unknown.js";
import { queueRef, wasNeverCreated } from "../schedulers/kueue-management.js";
import { SYNC_OPTIONS } from "../sync-options.js";
import { neverUpgrades, rolloutOf } from "./rollout.js";
import { builtInSchemas, type RayKind, type RayResource } from "./schema/kinds.js";
import type { ResourceView } from "./views.js";

/** A change of an object that may already be in the cluster. */
export interface LiveEdit<Kind extends RayKind = RayKind> {
  before: Extract<RayResource, { kind: Kind }>;
  after: Extract<RayResource, { kind: Kind }>;
  /** With paths from the resource's root. */
  changes: Difference[];
  /** The fields that changed although they are immutable. */
  rejected: Path[];
}

/** Whether each apply creates a new object, so that there is no live one to edit. */
export function isAlwaysNew(resource: RayResource, delivery?: Delivery): boolean {
  const { annotations } = resource.metadata;
  const syncOptions = [known(() => annotations?.[SYNC_OPTIONS]), ...(delivery?.syncOptions ?? [])].join();
  return (
    !has(resource.metadata, "name") ||
    has(annotations, "argocd.argoproj.io/hook") ||
    has(annotations, "helm.sh/hook") ||
    (syncOptions.includes("Replace=true") && syncOptions.includes("Force=true"))
  );
}

/** A name that is filled in on the way is how a pipeline creates a new job for each run. */
export function mayBeLive(resource: RayResource, delivery?: Delivery): boolean {
  return (
    !isAlwaysNew(resource, delivery) &&
    (resource.kind !== "RayJob" || known(() => resource.metadata.name) !== undefined)
  );
}

/** Setting or removing an immutable field is allowed, and under a plain list the API server compares nothing. */
function rejectedAmong(changes: readonly Difference[], { resource, kuberay }: ResourceView): Path[] {
  const schema = builtInSchemas(kuberay.version)(resource.kind, resource.apiVersion);
  const fields = changes.flatMap(({ path, type }) => {
    for (let length = 1; type === "changed" && typeof path[length - 1] === "string"; length++)
      if (schemaAt(schema, path.slice(0, length))?.immutable) return [path.slice(0, length)];
    return [];
  });
  return uniqueBy(fields, formatPath);
}

/** Undefined where there is no live object to edit. */
export const liveEditOf = derived((view: ResourceView): LiveEdit | undefined => {
  const { before, resource: after } = view;
  if (before?.resource.kind !== after.kind || !mayBeLive(after, view.delivery) || wasNeverCreated(before))
    return undefined;
  const changes = differences(before.resource, after);
  return { before: before.resource, after, changes, rejected: rejectedAmong(changes, view) };
});

/** Whether the file itself keeps the resource from having pods. Under a queue, Kueue sets and clears `suspend`. */
export function isSuspended(view: ResourceView): boolean {
  return view.resource.spec.suspend === true && (view.resource.kind === "RayCronJob" || !queueRef(view));
}

export function isOrWasSuspended(view: ResourceView): boolean {
  return (view.before !== undefined && isSuspended(view.before)) || isSuspended(view);
}

export function effectOfEdit(view: ResourceView): "updated" | "second-cluster" {
  const [before, { resource: after, kuberay }] = [view.before?.resource, view];
  if (before?.kind !== "RayService" || after.kind !== "RayService") return "updated";
  const isHeldBack = known(() => neverUpgrades(after.spec, kuberay) || isOrWasSuspended(view));
  return !isHeldBack && known(() => rolloutOf(before.spec, after.spec, kuberay.version).action) === "new-cluster"
    ? "second-cluster"
    : "updated";
}
