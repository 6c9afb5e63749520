// How one Flux object names another.
import { groupBy } from "../../data/collections.js";
import { nearestTo } from "../../data/pin.js";
import type { Node } from "../../repo/node.js";
import type { Declaration } from "../declarations.js";

/** @param reference A node of `from` with a `name`, and with a `kind` unless that is given. */
export type Lookup = (from: Declaration, reference: Node, kind?: string) => Declaration | undefined;

/** A HelmRelease that names no chart is a patch. */
export const isChartless = (object: Declaration): boolean =>
  object.kind === "HelmRelease" &&
  !object.at("spec", "chart", "spec", "chart").exists &&
  !object.at("spec", "chartRef").exists;

/** Of several with the name, the one in the same file, or else the nearest by path, in the namespace if any is. */
export function lookupIn(objects: readonly Declaration[]): Lookup {
  const byName = groupBy(
    objects.filter((object) => object.at("apiVersion").string?.includes(".toolkit.fluxcd.io/") && !isChartless(object)),
    ({ kind, name }) => `${kind}/${name}`,
  );
  return (from, reference, kind = reference.at("kind").string ?? "") => {
    const named = byName.get(`${kind}/${reference.at("name").string ?? ""}`) ?? [];
    const inNamespace = named.filter(
      ({ namespace }) => namespace === (reference.at("namespace").string ?? from.namespace),
    );
    return (
      named.find(({ address }) => address.file === from.address.file) ??
      nearestTo(from.address.file, inNamespace.length > 0 ? inNamespace : named, ({ address }) => address.file)[0]
    );
  };
}

/** Of a GitRepository or an OCIRepository, in Flux's order of precedence. */
export function revisionOf(source: Node): Node | undefined {
  return ["commit", "name", "semver", "tag", "branch"]
    .map((key) => source.at("spec", "ref", key))
    .find(({ text }) => text !== undefined);
}

/** The Secret or ConfigMap with which a Kustomization or a HelmRelease reaches another cluster. */
export function destinationOf(object: Node): string | undefined {
  const kubeConfig = object.at("spec", "kubeConfig");
  return kubeConfig.at("secretRef", "name").text ?? kubeConfig.at("configMapRef", "name").text;
}
