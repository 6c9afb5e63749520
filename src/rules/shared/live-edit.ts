import { getOrCreate, uniqueBy } from "../../data/collections.js";
import { atPath } from "../../data/ref.js";
import { formatPath, type Path } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { isAlwaysNew } from "../../model/kuberay/impact.js";
import { builtInSchemas, type RayKind, type RayResource } from "../../model/kuberay/schema/kinds.js";
import { type Difference, differences, isUnder } from "../../model/kubernetes/differences.js";
import { schemaAt } from "../../model/kubernetes/schema/schema.js";
import { known } from "../../model/kubernetes/unknown.js";
import { wasNeverCreated } from "../kueue/never-created.js";
import type { Context, Hooks } from "../rule.js";

/** A change of an object that may already be in the cluster. */
export interface LiveEdit<Kind extends RayKind = RayKind> {
  before: Extract<RayResource, { kind: Kind }>;
  after: Extract<RayResource, { kind: Kind }>;
  /** With paths from the resource's root. */
  changes: Difference[];
  /** The fields that have another value than before, and may not. */
  refused: Path[];
}

const MAX_RELATED = 10;
const MAX_NAMED = 3;

/** The annotations on a resource that go into the pods which are made for it. */
export const POD_SHAPING_ANNOTATIONS = [
  "ray.io/ft-enabled",
  "ray.io/external-storage-namespace",
  "ray.io/overwrite-container-cmd",
];

/** A name that is filled in on the way is how a pipeline makes a new job for each run. */
export function mayBeLive(resource: RayResource): boolean {
  return !isAlwaysNew(resource) && (resource.kind !== "RayJob" || known(() => resource.metadata.name) !== undefined);
}

/** Setting or removing an immutable field is allowed, and under a plain list the API server compares nothing. */
function refusedAmong(changes: readonly Difference[], { resource, kuberay }: Context): Path[] {
  const schema = builtInSchemas(kuberay.version)(resource.kind, resource.apiVersion);
  const fields = changes.flatMap(({ path, type }) => {
    for (let length = 1; type === "changed" && typeof path[length - 1] === "string"; length++)
      if (schemaAt(schema, path.slice(0, length))?.immutable) return [path.slice(0, length)];
    return [];
  });
  return uniqueBy(fields, formatPath);
}

const edits = new WeakMap<Context, LiveEdit>();

export function liveEditOf(before: RayResource, context: Context): LiveEdit | undefined {
  const after = context.resource;
  if (before.kind !== after.kind || !mayBeLive(after) || wasNeverCreated(before, context.kueue)) return undefined;
  return getOrCreate(edits, context, () => {
    const changes = differences(before, after);
    return { before, after, changes, refused: refusedAmong(changes, context) };
  });
}

/** A hook for the edits of one kind that the API server lets through. */
export function onStoredEdit<Kind extends RayKind>(
  kind: Kind,
  check: (edit: LiveEdit<Kind>, context: Context) => void,
): Hooks["edit"] {
  return (before, context) => {
    const edit = before.kind === kind ? liveEditOf(before, context) : undefined;
    if (edit?.refused.length === 0) check(edit as unknown as LiveEdit<Kind>, context);
  };
}

export function isUnderAny({ path }: Difference, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => isUnder(path, pattern));
}

export function changesAnnotation({ path }: Difference, keys: readonly string[]): boolean {
  return isUnder(path, "metadata.annotations") && keys.includes(String(path[2]));
}

/** Names the fields at one depth of the changes' paths: "`a`, `b` and more". */
export function namesOf(changes: readonly Difference[], nameOf: (path: Path) => Path[number] | undefined): string {
  const names = [...new Set(changes.map(({ path }) => String(nameOf(path))))].map(code);
  return listed(names.length > MAX_NAMED ? [...names.slice(0, MAX_NAMED), "more"] : names);
}

/** One finding for changes with one cause. It goes on a line that is still there, where there is one. */
export function reportChanges({ report }: Context, changes: readonly Difference[], message: string): void {
  const first = changes.find(({ type }) => type === "changed" || type === "added") ?? changes[0];
  if (!first) return;
  const others = changes.filter((change) => change !== first).slice(0, MAX_RELATED);
  report({
    at: atPath(first.path),
    message,
    also: others.map(({ path }) => ({ at: atPath(path), message: "The same goes for this change" })),
  });
}
