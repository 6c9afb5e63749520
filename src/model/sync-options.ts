// Argo CD's sync options, which an Application sets for all of its resources and an annotation for one.
import { stringAt, type ValueMap } from "../data/value.js";
import type { ApplyMode, Delivery } from "./environment.js";

export const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";

/** The apply mode that a resource's own annotation gives it. Undefined where its deployer decides. */
export function ownApplyMode(object: ValueMap | undefined, delivery: Delivery | undefined): ApplyMode | undefined {
  if (delivery?.tool === "Flux") return undefined;
  const annotation = stringAt(object, ["metadata", "annotations", SYNC_OPTIONS]) ?? "";
  const own = annotation.split(",").map((option) => option.trim());
  // A replaced resource is never applied, and its nulls are dropped as in a client-side apply.
  if (own.includes("Replace=true") || own.includes("ServerSideApply=false")) return "client-side";
  if (!own.includes("ServerSideApply=true")) return undefined;
  return delivery?.syncOptions?.includes("Replace=true") ? "client-side" : "server-side";
}
