import { isCollection, isPair, isScalar } from "yaml";
import { columnOf } from "./lines.js";
import type { SyntaxNode } from "./tree.js";

/** The second branch passes over what lies between two comments, where Kustomize allows a tab. */
const TAB_ON_EMPTY_LINE = /(\t)(?<=^ *\t)[ \t]*(?=#|$)|#.*(?:\n\s*(?=#))?/gm;

/** A value that is not a block collection, and the collection that holds it. */
interface Leaf {
  node: SyntaxNode;
  holder?: SyntaxNode;
}

function* leavesOf(node: SyntaxNode | null, holder?: SyntaxNode): Generator<Leaf> {
  if (!node) return;
  if (!isCollection(node) || node.flow) yield { node, holder };
  else
    for (const item of node.items)
      for (const child of isPair(item) ? [item.key, item.value] : [item]) yield* leavesOf(child, node);
}

/** Whether a tab that follows a value is still read as a part of it. */
function continues(text: string, { node, holder }: Leaf, tab: number): boolean {
  if (!isScalar(node) || node.type?.startsWith("QUOTE")) return false;
  return !holder || columnOf(text, tab) > columnOf(text, holder.range[0]);
}

/**
 * The white space, from its first tab on, that kubectl rejects on a line that is blank or holds only a comment. The
 * YAML specification and our parser allow it.
 */
export function leadingTabs(text: string, root: SyntaxNode | null): { start: number; end: number }[] {
  const tabs = [...text.matchAll(TAB_ON_EMPTY_LINE)].flatMap(({ index, 0: space, 1: tab }) =>
    tab ? { start: index, end: index + space.length } : [],
  );
  // A document that is one flow collection may be read as JSON.
  if (tabs.length === 0 || !isCollection(root) || root.flow) return [];
  const leaves = [...leavesOf(root)].filter(({ node }) => node.range[0] < node.range[1]);
  let [next, following] = [0, 0];
  return tabs.filter(({ start }) => {
    while ((leaves[next]?.node.range[0] ?? Infinity) < start) next++;
    const leaf = leaves[next - 1];
    if (!leaf) return true;
    const end = leaf.node.range[1];
    if (following < end) following = end + text.slice(end).search(/\S|$/);
    return start >= end && !(start < following && continues(text, leaf, start));
  });
}
