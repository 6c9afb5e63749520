import { groupBy } from "../../data/collections.js";
import type { ResourceName } from "../../data/result.js";
import { Unknown, type Value, valueAt, type ValueMap } from "../../data/value.js";
import type { Resource, Target } from "../../sources/source.js";

/** A resource, with the target that it is part of. */
export interface TargetResource extends Resource {
  target: Target;
  name: ResourceName;
}

function textOf(value: Value | undefined): string | undefined {
  if (value instanceof Unknown) return value.text ?? "(unknown)";
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

export function nameOf(object: ValueMap): ResourceName {
  const [name, generateName, namespace] = ["name", "generateName", "namespace"].map((key) =>
    textOf(valueAt(object, ["metadata", key])),
  );
  return {
    kind: textOf(object.kind) ?? "",
    name: name ?? generateName ?? "",
    ...(namespace !== undefined && { namespace }),
  };
}

/** A resource that names no namespace most likely goes to the default one. */
export function isSameObject(a: ResourceName, b: ResourceName): boolean {
  return a.kind === b.kind && a.name === b.name && (a.namespace ?? "default") === (b.namespace ?? "default");
}

/** Pairs head and base items one to one. Each pass pairs, among those still left, the ones with equal keys. */
export function pairUp<Item>(
  base: readonly Item[],
  head: readonly Item[],
  passes: ((item: Item, isHead: boolean) => unknown[] | undefined)[],
): Map<Item, Item> {
  const pairs = new Map<Item, Item>();
  const unpaired = new Set(base);
  for (const keyOf of passes) {
    if (unpaired.size === 0) break;
    const waiting = groupBy([...unpaired].reverse(), (item) => JSON.stringify(keyOf(item, false)));
    for (const item of head) {
      const key = pairs.has(item) ? undefined : keyOf(item, true);
      const partner = key && waiting.get(JSON.stringify(key))?.pop();
      if (partner === undefined) continue;
      pairs.set(item, partner);
      unpaired.delete(partner);
    }
  }
  return pairs;
}

const fileNameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
/** The same for `ray.yaml`, `ray.yml` and `ray.yaml.j2`. */
const stemOf = (path: string): string => path.replace(/(?:\.(?:ya?ml|json))?\.\w+$/i, "");

/** Maps each head target to the one it was: the same, or the same under another path. */
export function pairTargets(
  base: readonly Target[],
  head: readonly Target[],
  renames: ReadonlyMap<string, string>,
  hashOf: (path: string, isHead: boolean) => string | undefined,
): Map<Target, Target> {
  const withoutRoot = ({ id, root }: Target): string => id.replace(root, "");
  return pairUp(base, head, [
    ({ id }) => [id],
    (target, isHead) => [withoutRoot(target), isHead ? renames.get(target.root) : target.root],
    (target, isHead) => [withoutRoot(target), fileNameOf(target.root), hashOf(target.root, isHead)],
    (target, isHead) => [withoutRoot(target), hashOf(target.root, isHead)],
    (target) => [withoutRoot(target), stemOf(target.root)],
  ]);
}

/** By target and name; then across moved files; then renamed in place. */
export function pairResources(
  base: readonly TargetResource[],
  head: readonly TargetResource[],
  earlier: ReadonlyMap<Target, Target>,
): Map<TargetResource, TargetResource> {
  const placeOf = ({ target }: TargetResource, isHead: boolean): string =>
    isHead ? (earlier.get(target)?.id ?? `new ${target.id}`) : target.id;
  const identity = ({ name }: TargetResource): unknown[] => [name.kind, name.namespace, name.name];
  return pairUp(base, head, [
    (item, isHead) => [placeOf(item, isHead), ...identity(item)],
    (item) => [fileNameOf(item.target.root), ...identity(item)],
    identity,
    (item, isHead) => [placeOf(item, isHead), item.name.kind, item.name.name],
    (item, isHead) => [placeOf(item, isHead), item.name.kind, item.value.spec],
    (item, isHead) => [placeOf(item, isHead), item.name.kind],
    ({ target, name, value }) => [target.root, name.kind, value.spec],
    ({ target, name }) => [target.root, name.kind],
  ]);
}

/** Adds the targets that only their resources show to be the same, such as a renamed Application. */
export function pairByResources(
  earlier: Map<Target, Target>,
  pairs: ReadonlyMap<TargetResource, TargetResource>,
): void {
  const taken = new Set(earlier.values());
  for (const [{ target: head }, { target: base }] of pairs) {
    if (earlier.has(head) || taken.has(base)) continue;
    earlier.set(head, base);
    taken.add(base);
  }
}
