// What the rules of every scheduler need to find a label or annotation, and to put it where it is read.
import { getOrCreate } from "../../data/collections.js";
import { at, atPath, type Ref } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { RayResource } from "../../model/kuberay/schema/kinds.js";
import type { Group } from "../../model/kuberay/views.js";
import { MAX_SUBDOMAIN_LENGTH, toDnsLabel } from "../../model/kubernetes/names.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type RuleFix, set, unsafeFix } from "../rule.js";

export type TextMap = Readonly<Record<string, string>>;
export type MetadataSection = "labels" | "annotations";

export const labelRef = (key: string): Ref => atPath(["metadata", "labels", key]);
export const annotationRef = (key: string): Ref => atPath(["metadata", "annotations", key]);

/** The labels that KubeRay hands down to the resource's cluster. A RayCronJob hands down none. */
export function inheritedLabels(resource: RayResource): TextMap | undefined {
  return resource.kind === "RayCronJob" ? undefined : resource.metadata.labels;
}

/** Writes the nearest name that an object can have. */
export function respell(ref: Ref, name = ""): RuleFix | undefined {
  const parts = name.length > MAX_SUBDOMAIN_LENGTH ? [] : name.toLowerCase().split(".");
  const valid = parts
    .map((part) => toDnsLabel(part))
    .filter(Boolean)
    .join(".");
  return valid ? unsafeFix(`Write ${code(valid)}`, set(ref, valid)) : undefined;
}

export interface MisplacedKey {
  map: TextMap;
  /** Completes "It is …". */
  place: string;
  isOnPods: boolean;
}

function mapsOf({ spec }: Group): [TextMap | undefined, string][] {
  const { metadata } = spec.template;
  return [
    [spec.labels, "a label of a group's pods"],
    [metadata?.labels, "a label of a pod template"],
    [metadata?.annotations, "an annotation of a pod template"],
  ];
}

const keysByContext = new WeakMap<Context, string[]>();

function collectKeys({ resource, cluster, job }: Context): string[] {
  const keys: string[] = [];
  const add = (read: () => TextMap | undefined): void => {
    for (const key in known(read)) keys.push(key);
  };
  add(() => resource.metadata.labels);
  add(() => resource.metadata.annotations);
  add(() => job?.submitterPodTemplate?.metadata?.labels);
  add(() => job?.submitterPodTemplate?.metadata?.annotations);
  for (const { spec } of cluster?.groups ?? []) {
    add(() => spec.labels);
    add(() => spec.template.metadata?.labels);
    add(() => spec.template.metadata?.annotations);
  }
  return keys;
}

/** The keys of all labels and annotations of the resource and its pods. Most resources have none for any scheduler. */
export function keysOf(context: Context): readonly string[] {
  return getOrCreate(keysByContext, context, () => collectKeys(context));
}

/** The places that hold a key which is only read from one section of the resource's own metadata. */
export function misplacedKeys(key: string, home: MetadataSection, context: Context): MisplacedKey[] {
  if (!keysOf(context).includes(key)) return [];
  const { resource, cluster } = context;
  const other = resource.metadata[home === "labels" ? "annotations" : "labels"];
  const place = home === "labels" ? "an annotation" : "a label";
  const misplaced: MisplacedKey[] = other && has(other, key) ? [{ map: other, place, isOnPods: false }] : [];
  each(cluster?.groups, (group) => {
    for (const [map, onPods] of mapsOf(group))
      if (map && has(map, key)) misplaced.push({ map, place: onPods, isOnPods: true });
  });
  return misplaced;
}

/** What to remove to be rid of a key: the whole map, where it would be left empty. */
export function withoutKey(map: TextMap, key: string, { written }: Context): Ref {
  const siblings = written(at(map));
  return isMap(siblings) && Object.keys(siblings).length === 1 ? at(map) : at(map, key);
}

/** Writes the value where it is read. On pods the old one stays, since something may select them by it. */
export function moveToMetadata(
  { map, isOnPods }: MisplacedKey,
  key: string,
  home: MetadataSection,
  context: Context,
): RuleFix | undefined {
  const value = map[key];
  if (value === undefined) return undefined;
  const added = set(atPath(["metadata", home, key]), value);
  return isOnPods
    ? unsafeFix(`Add it to the resource's ${home}`, added)
    : unsafeFix(`Move it to the resource's ${home}`, added, remove(withoutKey(map, key, context)));
}
