import { diffArrays } from "diff";
import { isMap, isScalar } from "yaml";
import { type Change, retarget } from "../data/change.js";
import type { LineEdit } from "../data/place.js";
import { type Path, samePath, valueAt } from "../data/value.js";
import { YamlDocument } from "./document.js";
import { columnOf, lineEnd, lineStart } from "./lines.js";
import { differsOnlyAt, isOutcomeOf } from "./outcome.js";
import {
  insertValue,
  makeLiteral,
  quotingOf,
  removeItem,
  renameKey,
  replaceValue,
  splice,
  valueTextAt,
} from "./splice.js";
import type { SyntaxTree } from "./tree.js";
import { afterColon, endOf, endOfEntry, isAnchored, isBlockCollection, walk, type WalkStep } from "./walk.js";

/** Nobody reviews a larger suggestion, and the time to find it grows with the square. */
const MAX_EDITED_LINES = 2000;

function changeInBlock(document: YamlDocument, change: Change, depth: number): YamlDocument | undefined {
  const { tree, text } = document;
  const path = change.at.slice(0, depth);
  const node = tree && walk(tree, path).node;
  const block = node && document.blockAt(node);
  if (!block) return undefined;
  const inner = applyChange(
    block.document,
    retarget(change, (path) => path.slice(depth)),
  );
  if (inner === undefined) return undefined;
  const indented = inner.text.replace(/(?<=^|\n)(?=[^\n])/g, " ".repeat(block.indent));
  const changed = new YamlDocument(splice(text, block.start, node.range[1], indented));
  if (changed.value === undefined) return undefined;
  return isAnchored(tree, path) || differsOnlyAt(tree.value, changed.value, path) ? changed : undefined;
}

/** Puts a value one level down, under a new key. */
function nest(document: YamlDocument, { entry, node }: WalkStep, path: Path, key: string): string | undefined {
  const { text } = document;
  if (!entry || !isBlockCollection(node))
    return applyChange(document, { op: "set", at: path, value: { [key]: valueAt(document.value, path) ?? null } })
      ?.text;
  const column = columnOf(text, node.range[0]);
  const [comment = "", ...lines] = valueTextAt(text, entry, column).split("\n");
  const nested = [comment, `${" ".repeat(column)}${key}:`, ...lines].join("\n");
  return splice(text, afterColon(text, entry), lineEnd(text, endOfEntry(text, entry)), nested);
}

/** Puts a value in the place of its parent, whose only entry it is. */
function unnest(document: YamlDocument, tree: SyntaxTree, path: Path): string | undefined {
  const { text } = document;
  const { entry, node, parent } = walk(tree, path);
  const outer = walk(tree, path.slice(0, -1)).entry;
  if (!entry || !outer || parent?.items.length !== 1) return undefined;
  if (!isBlockCollection(node))
    return applyChange(document, { op: "set", at: path.slice(0, -1), value: valueAt(document.value, path) ?? null })
      ?.text;
  const column = columnOf(text, outer.key.range[0]);
  const start = lineStart(text, entry.key.range[0]) - 1;
  return splice(text, start, lineEnd(text, endOfEntry(text, entry)), valueTextAt(text, entry, column));
}

/** Sets the target, removes the source, and carries the source's own text over where both are in block style. */
function move(document: YamlDocument, from: Path, to: Path): string | undefined {
  const { tree, text } = document;
  const source = tree && walk(tree, from);
  const value = valueAt(document.value, from);
  if (!source?.entry || value === undefined || (valueAt(document.value, to) ?? null) !== null) return undefined;
  const moved = applyChanges(document, [
    { op: "set", at: to, value },
    { op: "remove", at: from },
  ]);
  const target = moved?.tree && walk(moved.tree, to);
  if (!moved || !target?.entry || target.rest.length > 0) return undefined;
  if (!isBlockCollection(source.parent) || !isBlockCollection(target.parent)) return moved.text;
  const ownText = valueTextAt(text, source.entry, columnOf(moved.text, target.entry.key.range[0]));
  return splice(moved.text, afterColon(moved.text, target.entry), endOfEntry(moved.text, target.entry), ownText);
}

function changedText(document: YamlDocument, tree: SyntaxTree, step: WalkStep, change: Change): string | undefined {
  const { text } = document;
  const { node, rest, parent } = step;
  const flowQuoting = isMap(tree.root) && tree.root.flow ? quotingOf(tree.root.items[0]?.key) : "plain";
  if (change.op === "set") return (rest.length > 0 ? insertValue : replaceValue)(text, step, change.value, flowQuoting);
  if (rest.length > 0) return undefined;

  switch (change.op) {
    case "rename":
      return isMap(parent) && tree.entryOf(parent, change.key) ? undefined : renameKey(text, step, change.key);
    case "quote":
      if (isBlockCollection(node)) return makeLiteral(text, step);
      return isScalar(node) && node.type === "PLAIN"
        ? splice(text, node.range[0], endOf(text, node), JSON.stringify(tree.textOf(node)))
        : undefined;
    case "move":
      if (samePath(change.to.slice(0, -1), change.at)) return nest(document, step, change.at, String(change.to.at(-1)));
      if (samePath(change.at.slice(0, -1), change.to)) return unnest(document, tree, change.at);
      return move(document, change.at, change.to);
    case "remove":
      if (!isBlockCollection(parent) || parent.items.length > 1 || step.aliases.length > 0)
        return removeItem(text, step);
      return applyChange(document, { op: "set", at: change.at.slice(0, -1), value: isMap(parent) ? {} : [] })?.text;
  }
}

function applyChange(document: YamlDocument, change: Change): YamlDocument | undefined {
  const { tree } = document;
  if (!tree) return undefined;
  const step = walk(tree, change.at);
  if (step.rest.length > 0 && document.blockAt(step.node))
    return changeInBlock(document, change, change.at.length - step.rest.length);
  const text = changedText(document, tree, step, change);
  if (text === undefined) return undefined;
  const changed = new YamlDocument(text);
  const isShared = isAnchored(tree, change.at) || (change.op === "move" && isAnchored(tree, change.to));
  return changed.value !== undefined && isOutcomeOf(change, tree.value, changed.value, isShared) ? changed : undefined;
}

function applyChanges(original: YamlDocument, changes: readonly Change[]): YamlDocument | undefined {
  return changes.reduce<YamlDocument | undefined>(
    (document, change) => document && applyChange(document, change),
    original,
  );
}

/** The lines that differ. An insertion repeats the line beside it, since an edit must replace at least one. */
function differingLines(before: string[], after: string[]): Omit<LineEdit, "file">[] | undefined {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITED_LINES });
  if (!parts) return undefined;
  const edits: Omit<LineEdit, "file">[] = [];
  let line = 1;
  let open: Omit<LineEdit, "file"> | undefined;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open) edits.push((open = { line, endLine: line - 1, lines: [] }));
    if (added) open?.lines.push(...value);
    else line += value.length;
    if (open) open.endLine = line - 1;
  }
  const anchored: Omit<LineEdit, "file">[] = [];
  for (const edit of edits) {
    if (edit.endLine >= edit.line) anchored.push(edit);
    else if (edit.line === 1) anchored.push({ line: 1, endLine: 1, lines: [...edit.lines, ...before.slice(0, 1)] });
    else if (anchored.at(-1)?.endLine === edit.endLine) anchored.at(-1)?.lines.push(...edit.lines);
    else
      anchored.push({
        line: edit.endLine,
        endLine: edit.endLine,
        lines: [...before.slice(edit.endLine - 1, edit.endLine), ...edit.lines],
      });
  }
  return anchored;
}

/** The smallest edits of the file's lines that make the changes, or undefined where they cannot be made cleanly. */
export function editDocument(document: YamlDocument, changes: readonly Change[]): Omit<LineEdit, "file">[] | undefined {
  const changed = applyChanges(document, changes);
  if (!changed || changed.text === document.text) return undefined;
  const linesOf = (text: string): string[] => text.replace(/\n$/, "").split("\n");
  return differingLines(linesOf(document.text), linesOf(changed.text))?.map(({ line, endLine, lines }) => ({
    line: line + document.linesAbove,
    endLine: endLine + document.linesAbove,
    lines,
  }));
}
