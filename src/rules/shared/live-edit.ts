import { atPath } from "../../data/ref.js";
import type { Path } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { type LiveEdit, liveEditOf } from "../../model/kuberay/edits.js";
import type { RayKind } from "../../model/kuberay/schema/kinds.js";
import { type Difference, isUnder } from "../../model/kubernetes/differences.js";
import type { Context, Hooks, Report } from "../rule.js";

const MAX_RELATED = 10;
const MAX_NAMED = 3;

/** A hook for the edits of one kind that the API server accepts. */
export function onStoredEdit<Kind extends RayKind>(
  kind: Kind,
  check: (edit: LiveEdit<Kind>, context: Context) => void,
): Hooks["edit"] {
  return (before, context) => {
    const edit = before.resource.kind === kind ? liveEditOf(context) : undefined;
    if (edit?.rejected.length === 0) check(edit as unknown as LiveEdit<Kind>, context);
  };
}

export function isUnderAny({ path }: Difference, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => isUnder(path, pattern));
}

export function changesAnnotation({ path }: Difference, keys: readonly string[]): boolean {
  return isUnder(path, "metadata.annotations") && keys.includes(String(path[2]));
}

/** The first few distinct names: "`a`, `b`, `c` and more". */
export function namesOf<Item>(items: readonly Item[], nameOf: (item: Item) => Path[number] | undefined): string {
  const names = [...new Set(items.map((item) => String(nameOf(item))))].map(code);
  return listed(names.length > MAX_NAMED ? [...names.slice(0, MAX_NAMED), "more"] : names);
}

/** One finding for changes with one cause. It goes on a line that is still there, where there is one. */
export function reportChanges(
  { report }: Context,
  changes: readonly Difference[],
  message: string,
  severity?: Report["severity"],
): void {
  const first = changes.find(({ type }) => type === "changed" || type === "added") ?? changes[0];
  if (!first) return;
  const others = changes.filter((change) => change !== first).slice(0, MAX_RELATED);
  report({
    at: atPath(first.path),
    message,
    severity,
    also: others.map(({ path }) => ({ at: atPath(path), message: "The same applies to this change" })),
  });
}
