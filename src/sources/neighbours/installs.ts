// The operators' own settings, as objects that rules can look up.
import type { Pin, Route } from "../../data/pin.js";
import { type Place, startOf } from "../../data/place.js";
import { Unknown, type ValueMap } from "../../data/value.js";
import type { NeighbourKind } from "../../model/neighbours/kinds.js";
import { folderOf } from "../../repo/paths.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import { Tree } from "../../repo/tree.js";
import { withoutComments } from "../pins/flags.js";
import { uncheckedTarget } from "../source.js";
import type { PlacedObject } from "./objects.js";

function standIn(kind: NeighbourKind, value: ValueMap, place: Place, routes: Route[] = []): PlacedObject {
  const target = uncheckedTarget(`${place.file}#${kind}`, place.file);
  const batch = { target, folder: folderOf(place.file), routes, files: [place.file], isBuilt: false };
  return { kind, name: "", value, locate: () => place, inputs: [place.file], batch, mayDiffer: false };
}

/** An empty `watches` means every namespace. */
export function operatorsOf(pins: readonly Pin[]): PlacedObject[] {
  return pins.flatMap(({ component, namespace = null, watches, incomplete, place, routes }) => {
    const value = markPlaceholders({ namespace, watches: incomplete ? new Unknown() : (watches?.value ?? []) });
    return component === "kuberay" ? standIn("Operator", value as ValueMap, watches?.place ?? place, routes) : [];
  });
}

const EXCLUDED = /excludeResourcePrefixes["']?: *(\[[^\]]*\]|(?:\s+- .*)+)/g;
const TRANSFORMED = /\binput["']?: *["']?([\w./-]+)/g;

/** Read from the text, since the configuration is mostly a string inside a ConfigMap or a chart's values. */
export async function kueueConfigurationsOf(tree: Tree): Promise<PlacedObject[]> {
  const paths = await tree.withTrait("kueue-resources");
  return (await tree.texts(paths)).map(withoutComments).map((text, index) => {
    const prefixes = [
      ...[...text.matchAll(EXCLUDED)].flatMap(([, list = ""]) => list.match(/\w[\w./-]*/g) ?? []),
      ...[...text.matchAll(TRANSFORMED)].map(([, name = ""]) => name),
    ];
    const value = { prefixes, ignoresUndeclared: text.includes("IgnoreUndeclared") };
    return standIn("KueueConfiguration", value, startOf(paths[index] ?? ""));
  });
}
