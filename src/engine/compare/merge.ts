// The tree that merging a change into the base branch's tip would give, a file at a time as Git does it.
import { diff3Merge } from "node-diff3";
import type { CheckResult } from "../../data/result.js";
import { changedPaths, decode, type Snapshot } from "../../repo/snapshot.js";
import { isCandidate, isReadBySource, traitsOf } from "../../sources/index.js";
import { inHead } from "./head-places.js";

interface Trees {
  head: Snapshot;
  base: Snapshot;
  tip: Snapshot;
}

/** A file of another tree, a merged text, or `null` for no file. */
type Replacement = { from: Snapshot; path: string } | { text: string } | null;

export interface Merge {
  /** `tip` is only there where a conflict keeps `base` from being it. */
  sides: { head: Snapshot; base: Snapshot; tip: Snapshot | undefined };
  /** Moves a result's places to the head's own files and lines, where comments stand. */
  inHead(result: CheckResult): Promise<CheckResult>;
}

/** The time to merge grows with the square. */
const MAX_MERGED_LINES = 10_000;

/** @param linked Has those of `links` that `tree` doesn't. */
function withReplacements(
  tree: Snapshot,
  replaced: ReadonlyMap<string, Replacement>,
  linked = tree,
  links = tree.links,
): Snapshot {
  const files = new Map(tree.files);
  for (const [path, own] of replaced) {
    if (own) files.set(path, "text" in own ? own.text : (own.from.files.get(own.path) ?? ""));
    else files.delete(path);
  }
  return {
    files,
    links,
    async read(paths) {
      const wanted = paths.map(
        (path) => replaced.get(path) ?? { from: links?.get(path) === tree.links?.get(path) ? tree : linked, path },
      );
      const stored = wanted.filter((own) => "from" in own);
      const contents = new Map<unknown, Awaited<ReturnType<Snapshot["read"]>>[number] | undefined>();
      for (const from of new Set(stored.map((own) => own.from))) {
        const batch = stored.filter((own) => own.from === from);
        for (const [index, content] of (await from.read(batch.map(({ path }) => path))).entries())
          contents.set(batch[index], content);
      }
      return wanted.map((own) => ("text" in own ? own.text : (contents.get(own) ?? null)));
    },
    async index() {
      const index = new Map(await tree.index());
      const indexes = new Map<Snapshot, Awaited<ReturnType<Snapshot["index"]>>>();
      for (const [path, own] of replaced) {
        if (own && "from" in own && !indexes.has(own.from)) indexes.set(own.from, await own.from.index());
        const traits =
          own && ("text" in own ? isCandidate(path) && traitsOf(path, own.text) : indexes.get(own.from)?.get(own.path));
        if (traits && traits.length > 0) index.set(path, traits);
        else index.delete(path);
      }
      return index;
    },
  };
}

/** Undefined where the two sides conflict. */
async function mergedText(versions: [Snapshot, string][]): Promise<string | undefined> {
  const contents = await Promise.all(
    versions.map(async ([tree, path]) => (tree.files.has(path) ? (await tree.read([path]))[0] : "")),
  );
  const [ours = [], original = [], theirs = []] = contents.map((content) => decode(content ?? "").split(/(?<=\n)/));
  if (contents.includes(null) || Math.max(ours.length, theirs.length) > MAX_MERGED_LINES) return undefined;
  const regions = diff3Merge(ours, original, theirs);
  return regions.some(({ conflict }) => conflict) ? undefined : regions.flatMap(({ ok = [] }) => ok).join("");
}

/** The new path of each file that the base branch has moved without changing it. */
function movedIn({ base, tip }: Trees): (path: string) => string {
  const added = new Map(
    [...tip.files].flatMap(([path, hash]) => (base.files.has(path) ? [] : [[hash, path] as const])),
  );
  return (path) => (tip.files.has(path) ? undefined : added.get(base.files.get(path) ?? "")) ?? path;
}

function mergedLinks({ head, base, tip }: Trees): Snapshot["links"] {
  const links = new Map(tip.links);
  for (const path of base.links?.keys() ?? []) if (!head.links?.has(path)) links.delete(path);
  for (const [path, hash] of head.links ?? []) if (base.links?.get(path) !== hash) links.set(path, hash);
  return links;
}

/**
 * GitHub merges no conflict. Until its author resolves one, that file is taken as the change has it, before and after.
 * @param renames The earlier path of each file that the change moves.
 */
export async function merged(trees: Trees, renames: ReadonlyMap<string, string> = new Map()): Promise<Merge> {
  const { head, base, tip } = trees;
  const [after, before] = [new Map<string, Replacement>(), new Map<string, Replacement>()];
  const [pathAtTip, pathsInHead] = [movedIn(trees), new Map<string, string>()];
  const renamed = new Set(renames.values());
  for (const path of changedPaths(base, head)) {
    const original = renames.get(path) ?? path;
    const atTip = pathAtTip(original);
    const to = original === path ? atTip : path;
    const own = head.files.has(path) ? { from: head, path } : null;
    after.set(to, own);
    pathsInHead.set(to, path);
    const theirs = tip.files.get(atTip);
    if (theirs === base.files.get(original) || theirs === head.files.get(path) || (!own && renamed.has(path))) continue;
    const isMergeable = own !== null && theirs !== undefined && isReadBySource(path);
    const text = isMergeable
      ? await mergedText([
          [head, path],
          [base, original],
          [tip, atTip],
        ])
      : undefined;
    if (text !== undefined) after.set(to, { text });
    else before.set(atTip, base.files.has(original) ? { from: base, path: original } : null);
  }
  const result = withReplacements(tip, after, head, mergedLinks(trees));
  return {
    sides: {
      head: result,
      base: before.size > 0 ? withReplacements(tip, before) : tip,
      tip: before.size > 0 ? tip : undefined,
    },
    inHead: (found) => inHead(found, result, head, pathsInHead),
  };
}
