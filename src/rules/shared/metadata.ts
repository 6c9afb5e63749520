// Finding a misplaced label or annotation, and the fixes that move or remove one.
import type { Change } from "../../data/change.js";
import { at, type Ref } from "../../data/ref.js";
import { formatPath, isMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import {
  metadataKeysOf,
  type TextMap,
  WORKLOAD_METADATA,
  workloadMetadata,
  workloadName,
} from "../../model/kuberay/metadata.js";
import type { Group } from "../../model/kuberay/views.js";
import { MAX_SUBDOMAIN_LENGTH, toDnsLabel } from "../../model/kubernetes/syntaxes.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type Report, type RuleFix, set, unsafeFix, writeFix } from "../rule.js";

export type MetadataSection = "labels" | "annotations";

/** A section as a message names it: `metadata.labels`, or the same in a job template. */
export const sectionName = (section: MetadataSection, { pathOf }: Context): string =>
  code(formatPath(pathOf(at(WORKLOAD_METADATA, section))));

/** Sets the closest valid object name. */
export function objectNameFix(ref: Ref, name = ""): RuleFix | undefined {
  const parts = name.length > MAX_SUBDOMAIN_LENGTH ? [] : name.toLowerCase().split(".");
  const valid = parts
    .map((part) => toDnsLabel(part))
    .filter(Boolean)
    .join(".");
  return writeFix(ref, valid);
}

interface MisplacedKey {
  map: TextMap;
  key: string;
  /** The section of the resource's metadata that the key is read from. */
  home: MetadataSection;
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

/** The places that contain a key which is only read from one section of the resource's own metadata. */
export function misplacedKeys(key: string, home: MetadataSection, context: Context): MisplacedKey[] {
  if (!metadataKeysOf(context).includes(key)) return [];
  const { resource, cluster } = context;
  const other = workloadMetadata(resource)[home === "labels" ? "annotations" : "labels"];
  const place = home === "labels" ? "an annotation" : "a label";
  const misplaced: MisplacedKey[] = other && has(other, key) ? [{ map: other, key, home, place, isOnPods: false }] : [];
  each(cluster?.groups, (group) => {
    for (const [map, onPods] of mapsOf(group))
      if (map && has(map, key)) misplaced.push({ map, key, home, place: onPods, isOnPods: true });
  });
  return misplaced;
}

/** What to remove to delete a key: the whole map, if it would be left empty. */
export function withoutKey(map: object, key: string, { written }: Context): Ref {
  const siblings = written(at(map));
  return isMap(siblings) && Object.keys(siblings).length === 1 ? at(map) : at(map, key);
}

export const annotationRemoval = (context: Context, key: string): Change<Ref> =>
  remove(withoutKey(workloadMetadata(context.resource).annotations ?? {}, key, context));

/** Sets the value where it is read. On pods the old key stays, since a selector may use it. */
export function moveToMetadata({ map, key, home, isOnPods }: MisplacedKey, context: Context): RuleFix | undefined {
  const value = known(() => map[key]);
  if (value === undefined) return undefined;
  const added = set(at(WORKLOAD_METADATA, home, key), value);
  return isOnPods
    ? unsafeFix(`Add it to the resource's ${home}`, added)
    : unsafeFix(`Move it to the resource's ${home}`, added, remove(withoutKey(map, key, context)));
}

/** `outcome` says what happens while `reader` doesn't see the key. */
export function misplacedKeyReport(misplaced: MisplacedKey, reader: string, outcome: string, context: Context): Report {
  const { map, key, home, place } = misplaced;
  const message = `${code(key)} is ${place}, but ${reader} reads it from the ${workloadName(context.resource)}'s own ${home}. ${outcome} Put the key in ${sectionName(home, context)}.`;
  return { at: at(map, key), message, fix: moveToMetadata(misplaced, context) };
}
