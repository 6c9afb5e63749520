// A batch's objects, each in the namespace that it reaches.
import { chunked } from "../../data/collections.js";
import type { Place } from "../../data/place.js";
import { isMap, type Path, stringAt, Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import { isClusterWide, isObjectKind } from "../../model/neighbours/kinds.js";
import type { RenderedObject } from "../../model/neighbours/neighbour.js";
import { mappedOrigin } from "../../repo/origin.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import { Tree } from "../../repo/tree.js";
import { knownText } from "../declarations.js";
import type { Placement } from "../deployers.js";
import { type Loaded, loadOnce, LOADS_AT_ONCE, nothingLoaded, type OtherObject } from "../source.js";
import type { Batch } from "./batches.js";

export interface PlacedObject extends RenderedObject {
  batch: Batch;
  /** Something that is not applied here may change it. */
  mayDiffer: boolean;
}

export interface BatchContents {
  objects: PlacedObject[];
  /** It may have others. */
  isPartial: boolean;
  /** The kinds of the objects whose names are unknown. */
  unnamed: ReadonlySet<string>;
  hasRay: boolean;
}

const NAMESPACE = ["metadata", "namespace"];

/** It may be a placeholder. Undefined where that is left to whoever applies it. */
export function namespaceOf(value: ValueMap, placement: Placement | undefined): string | undefined {
  const own = valueAt(value, NAMESPACE);
  if (placement?.isForced) return placement.namespace;
  // A chart prints the release's namespace like this where that is not known.
  if (own instanceof Unknown)
    return own.text === "…" ? undefined : `<${own.text === undefined ? "unknown" : "placeholder"}> ${own.text ?? ""}`;
  return stringAt(value, NAMESPACE) || placement?.namespace;
}

/** An ExternalSecret goes by the name of the Secret that it makes. */
function nameOf(value: ValueMap, placement: Placement | undefined): Value | undefined {
  if (value.kind === "Namespace" && placement?.isForced) return knownText(placement.namespace);
  const target = value.kind === "ExternalSecret" ? valueAt(value, ["spec", "target", "name"]) : undefined;
  return target ?? valueAt(value, ["metadata", "name"]);
}

function managedNamespace({ namespace, namespaceMetadata: metadata }: Placement = {}): OtherObject[] {
  if (!metadata || !isMap(metadata.value) || namespace === undefined) return [];
  const value = markPlaceholders({ kind: "Namespace", metadata: { ...metadata.value, name: namespace } }) as ValueMap;
  return [{ value, origin: mappedOrigin(metadata.origin, (path) => path.slice(1)) }];
}

function contentsOf(batch: Batch, loaded: Loaded): BatchContents {
  const { placement, inputs } = batch.target;
  const unnamed = new Set<string>();
  const all = [...loaded.resources, ...(loaded.objects ?? []), ...managedNamespace(placement)];
  const objects = all.flatMap(({ value, origin, writtenName, mayBePatched }): PlacedObject[] => {
    const [kind = "", name] = [stringAt(value, ["kind"]), nameOf(value, placement)];
    if (typeof name !== "string") unnamed.add(kind);
    if (!isObjectKind(kind) || typeof name !== "string") return [];
    const namespace = isClusterWide(kind) ? undefined : namespaceOf(value, placement);
    const locate = async (path: Path): Promise<Place> => (await origin.locate(path)).place;
    const isOwnName = name === stringAt(value, ["metadata", "name"]);
    const mayDiffer = mayBePatched === true;
    return [
      {
        kind,
        name,
        namespace,
        value,
        writtenName: isOwnName ? writtenName : undefined,
        locate,
        inputs,
        batch,
        mayDiffer,
      },
    ];
  });
  const isUnread = batch.isBuilt && !loaded.objects && loaded.resources.length === 0;
  return {
    objects,
    isPartial: isUnread || loaded.hasMoreObjects === true,
    unnamed,
    hasRay: loaded.resources.length > 0,
  };
}

/** Each takes a run of helm or kustomize. */
const MAX_BUILDS = 30;
/** An overlay that puts a whole platform together takes many seconds. */
const MAX_FILES_IN_A_BUILD = 150;

/** @param loaded Batches that are loaded anyway, and so don't count towards the limit. */
export async function loadBatches(
  tree: Tree,
  batches: readonly Batch[],
  loaded: ReadonlySet<Batch> = new Set(),
): Promise<Map<Batch, BatchContents>> {
  const builds = batches.filter((batch) => batch.isBuilt && !loaded.has(batch));
  const built = new Set(builds.filter(({ files }) => files.length <= MAX_FILES_IN_A_BUILD).slice(0, MAX_BUILDS));
  const skipped = new Set(builds.filter((batch) => !built.has(batch)));
  await tree.read(batches.map(({ target }) => target.root));
  const contents = new Map<Batch, BatchContents>();
  for (const chunk of chunked(batches, LOADS_AT_ONCE)) {
    const load = (batch: Batch): Promise<Loaded> =>
      skipped.has(batch) ? Promise.resolve(nothingLoaded()) : loadOnce(batch.target, tree);
    for (const [batch, own] of await Promise.all(chunk.map(async (batch) => [batch, await load(batch)] as const)))
      contents.set(batch, contentsOf(batch, own));
  }
  return contents;
}
