import { isDeepStrictEqual } from "node:util";
import { environmentOf } from "../../config/versions.js";
import type { Footprint, Impact } from "../../data/result.js";
import type { Version } from "../../model/formats/version.js";
import { admit } from "../../model/kuberay/admit.js";
import { effectOfEdit, isAlwaysNew } from "../../model/kuberay/edits.js";
import { footprintOf } from "../../model/kuberay/footprint.js";
import { builtInSchemas, isRayKind, type RayResource } from "../../model/kuberay/schema/kinds.js";
import { type ResourceView, viewOf } from "../../model/kuberay/views.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type Neighbours, NO_NEIGHBOURS } from "../../model/neighbours/lookup.js";
import { gpuTypesOf } from "../../model/ray/node-gpus.js";
import type { Target } from "../../sources/source.js";
import type { LocatedDiagnostic } from "../run/diagnostic.js";
import type { Comparison } from "./comparison.js";
import { isSameObject, type TargetResource } from "./pairing.js";

function admitted({ value }: TargetResource, kuberay: Version): RayResource | undefined {
  const admission = admit(value, kuberay, builtInSchemas(kuberay));
  return admission.type === "ray" ? admission.resource : undefined;
}

const gpuTypes = (view: ResourceView | undefined, neighbours: Neighbours = NO_NEIGHBOURS): string[] =>
  (view && known(() => gpuTypesOf(view, neighbours))) ?? [];

function retyping(before: string[], after: string[]): Pick<Impact, "gpuTypes"> {
  const differs = before.length > 0 && after.length > 0 && !isDeepStrictEqual(before, after);
  return differs ? { gpuTypes: { before, after } } : {};
}

/** What applying a change does to one resource: it is on one side, or on both. Undefined where it stays the same. */
export function impactOf(
  base: TargetResource | undefined,
  head: TargetResource | undefined,
  { sides, lookups }: Pick<Comparison, "sides" | "lookups">,
): Impact | undefined {
  const subject = head ?? base;
  if (!subject || !isRayKind(subject.name.kind) || isDeepStrictEqual(base?.value, head?.value)) return undefined;
  const file = subject.target.root;
  const environment = environmentOf(sides.clustersOf(subject.target, head ? sides.head : sides.base)[0].facts.after);
  const { version } = environment.kuberay;
  const [before, after] = [base && admitted(base, version), head && admitted(head, version)];
  const [earlier, later] = [before && viewOf(before, environment), after && viewOf(after, environment)];
  const footprint = (view: ResourceView | undefined): Footprint => (view ? footprintOf(view) : {});
  const [from, to] = [base && { before: footprint(earlier) }, head && { after: footprint(later) }];
  const sized = { resource: subject.name, file, ...deploymentOf(subject.target), ...from, ...to };
  if (!base || !head) return { ...sized, effect: head ? "created" : "deleted" };
  // With `generateName`, the objects of earlier applies stay as they are.
  if (after && known(() => !has(after.metadata, "name")))
    return { resource: head.name, file, ...deploymentOf(head.target), ...to, effect: "created" };
  const impact = { ...sized, ...retyping(gpuTypes(earlier, lookups.get(base)), gpuTypes(later, lookups.get(head))) };
  if (!isSameObject(base.name, head.name) || (after && known(() => isAlwaysNew(after, head.target.delivery)))) {
    const { name, namespace } = base.name;
    return { ...impact, effect: "replaced", replaces: namespace ? `${namespace}/${name}` : name };
  }
  return { ...impact, effect: after ? effectOfEdit(viewOf(after, environment, before)) : "updated" };
}

/** @param findings Those of the resource's target. */
export function withNotices(
  impact: Impact | undefined,
  findings: readonly LocatedDiagnostic[] = [],
): Impact | undefined {
  const own = findings.filter(({ isEffect, resource }) => isEffect && isDeepStrictEqual(resource, impact?.resource));
  return impact && own.length > 0
    ? { ...impact, notices: own.map(({ rule, message }) => ({ rule, message })) }
    : impact;
}

export function deploymentOf({ root, label = root }: Target): { deployment?: string } {
  return label.startsWith(`${root} (`) ? { deployment: label.slice(root.length + 2, -1) } : {};
}
