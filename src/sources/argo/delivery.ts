import type { Delivery } from "../../model/environment.js";
import type { Node } from "../../repo/node.js";
import { Declaration } from "../declarations.js";
import type { Extraction } from "../source.js";

function ignoredIn(entry: Node): string[] {
  const [group = "", kind = ""] = [entry.at("group").string, entry.at("kind").string];
  if (!["ray.io", "*"].includes(group) || !/^(?:Ray|\*$)/.test(kind)) return [];
  return [
    ...["jsonPointers", "jqPathExpressions"]
      .flatMap((key) => entry.at(key).items)
      .flatMap(({ string }) => string ?? []),
    ...(entry.at("managedFieldsManagers").items.length > 0 ? ["*"] : []),
  ];
}

const OWN_CLUSTER = /^(?:in-cluster|https:\/\/kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?)$/;

/** A cluster's name or address. Undefined for the one that Argo CD runs in. */
export function destinationOf(nameOrServer: string | undefined): string | undefined {
  const cluster = nameOrServer?.replace(/\/$/, "");
  return cluster === undefined || OWN_CLUSTER.test(cluster) ? undefined : cluster;
}

/** @param spec The Application's spec, which in an ApplicationSet is in its template. */
export function deliveryOf(declaration: Node, spec: Node): Delivery {
  const policy = spec.at("syncPolicy");
  const options = policy.at("syncOptions").items;
  const option = (text: string): Node | undefined => options.find(({ value }) => value === text);
  // Replacing takes precedence over applying.
  const serverSide = option("Replace=true") ? undefined : option("ServerSideApply=true");
  const mayBePatched =
    declaration.at("spec", "templatePatch").string?.includes("syncOptions") === true ||
    options.some(({ string }) => string?.includes("{{") ?? true);
  return {
    tool: "Argo CD",
    place: (serverSide ?? policy).place,
    apply: serverSide ? "server-side" : mayBePatched ? undefined : "client-side",
    syncOptions: options.flatMap(({ string }) => string ?? []),
    selfHeal: policy.at("automated", "selfHeal").value === true && policy.at("automated", "enabled").value !== false,
    ignoredDifferences: spec.at("ignoreDifferences").items.flatMap(ignoredIn),
  };
}

/** For a source that contains KubeRay's CRDs. */
export function crdsTooLarge(delivery: Delivery, declaration: Declaration, source: Node): Extraction["mistakes"] {
  const isReplaced = delivery.syncOptions?.includes("Replace=true");
  // A patch may annotate the CRDs with sync options of their own.
  if (delivery.apply !== "client-side" || isReplaced || declaration.isTemplate || source.at("kustomize").exists)
    return [];
  const message =
    "Argo CD applies KubeRay's CRDs client-side here, and they are too large for the annotation that this writes. The sync fails. Add `ServerSideApply=true` to `syncPolicy.syncOptions`.";
  const { place } = source.at(source.at("chart").exists ? "chart" : "path");
  return [{ rule: "install/crds-too-large", place, subject: declaration.name, message, inputs: declaration.files }];
}
