import { isAlias, isMap, isScalar, isSeq, type YAMLMap, type YAMLSeq } from "yaml";
import type { Path } from "../data/value.js";
import type { Entry, SyntaxNode, SyntaxTree } from "./tree.js";

/** How far a path leads in a syntax tree. */
export interface WalkStep {
  /** The deepest node on the path, with aliases followed. */
  node: SyntaxNode | null;
  /** The same node as it is written: perhaps an alias. */
  written: SyntaxNode | null;
  entry?: Entry;
  parent?: YAMLMap.Parsed | YAMLSeq.Parsed;
  /** What is left of the path. */
  rest: Path;
  /** The aliases that were followed, outermost first. */
  aliases: SyntaxNode[];
}

export function walk(tree: SyntaxTree, path: Path): WalkStep {
  let step: WalkStep = { node: tree.root, written: tree.root, rest: path, aliases: [] };
  for (const [depth, key] of path.entries()) {
    const { node } = step;
    const found = isMap(node) ? tree.entryOf(node, String(key)) : undefined;
    const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
    if (!found && !item) break;
    const written = found ? found.entry.value : (item ?? null);
    step = {
      node: tree.resolve(written),
      written,
      entry: found?.entry,
      parent: found?.holder ?? (isSeq(node) ? node : undefined),
      rest: path.slice(depth + 1),
      aliases: [...step.aliases, ...(found?.via ? [found.via] : []), ...(isAlias(written) ? [written] : [])],
    };
  }
  return step;
}

/** Whether what a path leads to may also stand elsewhere, through an alias. */
export function isAnchored(tree: SyntaxTree, path: Path): boolean {
  return path.some((_key, depth) => {
    const { node, parent, aliases } = walk(tree, path.slice(0, depth + 1));
    return aliases.length > 0 || Boolean(node?.anchor ?? parent?.anchor);
  });
}

export function isBlockScalar(node: SyntaxNode | null): boolean {
  return isScalar(node) && (node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED");
}

export function isBlockCollection(node: SyntaxNode | null | undefined): node is YAMLMap.Parsed | YAMLSeq.Parsed {
  return (isMap(node) || isSeq(node)) && !node.flow;
}

export function isBlank(node: SyntaxNode | null): boolean {
  return !node || (isScalar(node) && node.range[0] === node.range[1]);
}

/** The offset after a node's last character, leaving out the comments and blank lines that follow it. */
export function endOf(text: string, node: SyntaxNode): number {
  if (isBlockCollection(node)) {
    const last = node.items.at(-1);
    if (last) return "key" in last ? endOfEntry(text, last) : endOf(text, last);
  }
  let end = node.range[1];
  while (end > 0 && /\s/.test(text.charAt(end - 1))) end--;
  return end;
}

export function afterColon(text: string, { key }: Entry): number {
  return key.range[1] + (/^[ \t]*:/.exec(text.slice(key.range[1], key.range[1] + 200))?.[0].length ?? 0);
}

export function endOfEntry(text: string, entry: Entry): number {
  return entry.value && !isBlank(entry.value) ? endOf(text, entry.value) : afterColon(text, entry);
}
