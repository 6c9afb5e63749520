// What an Application or a Flux object changes after the build. It is not applied, so no rule may check what it replaces.
import {
  isMap,
  leavesOf,
  listAt,
  type Path,
  stringAt,
  Unknown,
  type Value,
  valueAt,
  type ValueMap,
} from "../../data/value.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Loaded, OtherObject, Resource } from "../source.js";
import { assign, copyOf } from "../values/assignments.js";

export interface Rewrites {
  /** Keys under `metadata`. */
  metadata: Path[];
  /** The names of the images that are replaced. */
  images: string[];
  /** Patches may change any field. */
  hasPatches: boolean;
  /** The text of all patches, which names the kinds that they may change. `*` where components may change any. */
  patchText: string;
}

const keysAt = (block: Value | undefined, from: Path, to: string): Path[] => {
  const map = valueAt(block, from);
  return Object.keys(isMap(map) ? map : {}).map((key) => [to, key]);
};

export const imageName = (image: string): string => image.replace(/@.*/, "").replace(/:[^/]*$/, "");

/** @param block An Argo CD source's `kustomize`, a Flux object's `spec`, or a post-renderer's `kustomize`. */
export function rewritesOf(block: Value | undefined, hasPatches: boolean): Rewrites {
  const sets = (...keys: string[]): boolean => keys.some((key) => Boolean(valueAt(block, [key])));
  return {
    metadata: [
      ...(sets("namePrefix", "nameSuffix") ? [["name"]] : []),
      ...(sets("namespace", "targetNamespace") ? [["namespace"]] : []),
      ...keysAt(block, ["commonLabels"], "labels"),
      ...keysAt(block, ["commonAnnotations"], "annotations"),
      ...keysAt(block, ["commonMetadata", "labels"], "labels"),
      ...keysAt(block, ["commonMetadata", "annotations"], "annotations"),
    ],
    images: listAt(block, ["images"]).map((entry) =>
      imageName(typeof entry === "string" ? entry.replace(/=.*/, "") : (stringAt(entry, ["name"]) ?? "")),
    ),
    hasPatches,
    patchText: listAt(block, ["components"]).length > 0 ? "*" : JSON.stringify(listAt(block, ["patches"])),
  };
}

export function mergeRewrites(all: readonly (Rewrites | undefined)[]): Rewrites {
  return {
    metadata: all.flatMap((own) => own?.metadata ?? []),
    images: all.flatMap((own) => own?.images ?? []),
    hasPatches: all.some((own) => own?.hasPatches),
    patchText: all.map((own) => own?.patchText).join(" "),
  };
}

const writtenText = (value: Value | undefined): string | undefined =>
  value instanceof Unknown ? value.text : typeof value === "string" ? value : undefined;

/** The resource with whatever its deployer replaces unknown. */
export function rewritten(resource: Resource, rewrites: Rewrites | undefined): Resource {
  const { metadata = [], images = [], hasPatches = false } = rewrites ?? {};
  if (metadata.length + images.length === 0 && !hasPatches) return resource;
  const value = copyOf(resource.value) as ValueMap;
  for (const keys of metadata) {
    const path = ["metadata", ...keys];
    if (valueAt(value, path.slice(0, -1)) instanceof Unknown) continue;
    const written = writtenText(valueAt(value, path));
    // The written name and namespace still tell the resource from its neighbours.
    if (keys.length > 1 || written !== undefined)
      assign(value, path, new Unknown(keys.length > 1 ? undefined : written));
  }
  for (const { leaf, path } of images.length > 0 ? leavesOf(resource.value) : []) {
    const image = path.at(-1) === "image" ? writtenText(leaf) : undefined;
    if (image !== undefined && images.some((name) => name === imageName(image) || isPlaceholder(name)))
      assign(value, path, new Unknown());
  }
  return { ...resource, value, ...(hasPatches && { mayBePatched: true }) };
}

export function objectRewritten(object: OtherObject, rewrites: Rewrites | undefined): OtherObject {
  if (!rewrites) return object;
  const words = rewrites.patchText.split(/\\n|[^\w*]+/);
  const hasPatches = words.includes("*") || words.includes(stringAt(object.value, ["kind"]) ?? "");
  return rewritten(object, { ...rewrites, hasPatches });
}

export function allRewritten(loaded: Loaded, rewrites: Rewrites | undefined): Loaded {
  return {
    ...loaded,
    resources: loaded.resources.map((resource) => rewritten(resource, rewrites)),
    objects: loaded.objects?.map((object) => objectRewritten(object, rewrites)),
  };
}
