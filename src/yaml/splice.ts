// The text edits behind a change. Each gives the document's new text, or undefined where no clean edit exists.
import { isMap, isPair, isScalar, isSeq, type YAMLMap, type YAMLSeq } from "yaml";
import { isScalar as isScalarValue, type Path, put, type Value } from "../data/value.js";
import { YamlDocument } from "./document.js";
import { columnOf, lineEnd, lineStart } from "./lines.js";
import { fitsOneLine, INDENT, type Quoting, renderBlock, renderFlow, renderScalar } from "./render.js";
import type { Entry, SyntaxNode } from "./tree.js";
import { afterColon, endOf, endOfEntry, isBlank, isBlockCollection, isBlockScalar, type WalkStep } from "./walk.js";

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
type Item = Entry | SyntaxNode;

export const splice = (text: string, start: number, end: number, insert: string): string =>
  text.slice(0, start) + insert + text.slice(end);

const startOfItem = (item: Item): number => (isPair(item) ? item.key : item).range[0];
const endOfItem = (text: string, item: Item): number => (isPair(item) ? endOfEntry(text, item) : endOf(text, item));
const below = (lines: string[], indent: number): string =>
  lines.map((line) => `\n${" ".repeat(indent)}${line}`).join("");

export function quotingOf(node: SyntaxNode | null | undefined): Quoting {
  if (!isScalar(node)) return "plain";
  return node.type === "QUOTE_DOUBLE" ? "double" : node.type === "QUOTE_SINGLE" ? "single" : "plain";
}

/** Where a block collection's keys or dashes stand. */
function indentOf(text: string, collection: Collection): number {
  const [first] = collection.items;
  return columnOf(text, isPair(first) ? startOfItem(first) : collection.range[0]);
}

/** The comment after a block scalar's `|`, which lies inside the node. */
function headerComment(text: string, node: SyntaxNode | null): string {
  if (!node || !isBlockScalar(node)) return "";
  const header = text.slice(node.range[0], lineEnd(text, node.range[0]));
  return header.includes("#") ? header.slice(header.search(/\s/)) : "";
}

function nested(path: Path, value: Value): Value {
  return path.reduceRight<Value>((inner, key) => {
    if (typeof key === "number") return [inner];
    const map = {};
    put(map, key, inner);
    return map;
  }, value);
}

export function replaceValue(text: string, step: WalkStep, value: Value, flowQuoting: Quoting): string | undefined {
  const { node, written, entry, parent } = step;
  const keepsFlow =
    Boolean(parent?.flow) || ((isMap(node) || isSeq(node)) && Boolean(node.flow) && node.items.length > 0);
  const inline = renderFlow(value, isScalarValue(value) && quotingOf(node) !== "plain" ? quotingOf(node) : flowQuoting);
  const isInline = keepsFlow || fitsOneLine(value);
  if (node && isInline && !isBlank(node) && !isBlockCollection(node))
    return splice(text, node.range[0], endOf(text, node), inline + headerComment(text, node));
  if (node !== written || node?.anchor) return undefined;

  if (entry && parent) {
    const start = afterColon(text, entry);
    const end = endOfEntry(text, entry);
    if (isInline) return splice(text, start, end, ` ${inline}`);
    const trailing = text.slice(end, lineEnd(text, end));
    const comment = trailing + headerComment(text, node);
    return splice(
      text,
      start,
      end + trailing.length,
      comment + below(renderBlock(value), indentOf(text, parent) + INDENT.length),
    );
  }
  if (!node || isBlank(node)) {
    const at = node?.range[0] ?? text.length;
    if (parent) return splice(text, at, at, `${text[at - 1] === " " ? "" : " "}${renderFlow(value, flowQuoting)}`);
    return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${renderBlock(value).join("\n")}\n`;
  }
  const block = below(renderBlock(value), columnOf(text, node.range[0])).trimStart();
  return splice(text, node.range[0], endOf(text, node), block + headerComment(text, node));
}

function insertInFlow(text: string, collection: Collection, rendered: string): string {
  const last = collection.items.at(-1);
  if (!last) return splice(text, collection.range[0] + 1, collection.range[0] + 1, rendered);
  const start = startOfItem(last);
  const ownsLine = text.slice(lineStart(text, start), start).trim() === "";
  const end = endOfItem(text, last);
  return splice(text, end, end, `,${ownsLine ? below([rendered], columnOf(text, start)) : ` ${rendered}`}`);
}

/** A new key goes after the short entries at the top of its map, where it stays close to the comment that suggests it. */
function insertionPoint(text: string, collection: Collection): number | undefined {
  const items: Item[] = collection.items;
  const isShort = (item: Item): boolean => isPair(item) && !isBlockCollection(item.value) && !isBlockScalar(item.value);
  const firstLong = isMap(collection) ? items.findIndex((item) => !isShort(item)) : -1;
  const previous = firstLong === -1 ? items.at(-1) : items[firstLong - 1];
  return previous && lineEnd(text, endOfItem(text, previous));
}

export function insertValue(text: string, step: WalkStep, value: Value, flowQuoting: Quoting): string | undefined {
  const { node, rest } = step;
  const [key, ...deeper] = rest;
  if (key === undefined || step.aliases.length > 0 || deeper.some((part) => typeof part === "number" && part > 0))
    return undefined;
  const addition = nested(rest, value);
  if (!isMap(node) && !isSeq(node)) {
    const isNull = isBlank(node) || (isScalar(node) && node.type === "PLAIN" && /^(?:~|null)$/i.test(node.source));
    return isNull ? replaceValue(text, step, addition, flowQuoting) : undefined;
  }
  if (isSeq(node) ? key !== node.items.length : typeof key !== "string") return undefined;
  if (node.items.length === 0 && step.parent && !step.parent.flow)
    return replaceValue(text, step, addition, flowQuoting);
  if (node.flow) return insertInFlow(text, node, renderFlow(addition, flowQuoting).slice(1, -1));

  const lines = below(renderBlock(addition), indentOf(text, node));
  const after = insertionPoint(text, node);
  if (after !== undefined) return splice(text, after, after, lines);
  const first = startOfItem(node.items[0] ?? node);
  return splice(text, first, first, lines.trimStart() + below([""], indentOf(text, node)));
}

/** The caller empties the parent instead, where this is its only item in block style. */
export function removeItem(text: string, { entry, written, parent, aliases }: WalkStep): string | undefined {
  const item = entry ?? written;
  if (!item || !parent || aliases.some((alias) => alias !== written)) return undefined;
  const items: Item[] = parent.items;
  const [previous, next] = [items[items.indexOf(item) - 1], items[items.indexOf(item) + 1]];
  const end = endOfItem(text, item);
  if (parent.flow) {
    if (next) return splice(text, startOfItem(item), startOfItem(next), "");
    return previous
      ? splice(text, endOfItem(text, previous), end, "")
      : splice(text, parent.range[0] + 1, parent.range[1] - 1, "");
  }
  const start = isPair(item) ? startOfItem(item) : text.lastIndexOf("-", startOfItem(item) - 1);
  const ownsLine = text.slice(lineStart(text, start), start).trim() === "";
  if (!ownsLine)
    return next && isPair(next) ? text.slice(0, start) + text.slice(lineEnd(text, end)).trimStart() : undefined;
  const from = lineStart(text, start);
  const to = lineEnd(text, end);
  return to < text.length ? splice(text, from, to + 1, "") : text.slice(0, Math.max(from - 1, 0));
}

export function renameKey(text: string, { entry }: WalkStep, key: string): string | undefined {
  return entry && splice(text, entry.key.range[0], entry.key.range[1], renderScalar(key, quotingOf(entry.key)));
}

/** Turns a block map into the text that it is written as. An anchor, tag or alias would change its meaning there. */
export function makeLiteral(text: string, { node, written, entry }: WalkStep): string | undefined {
  if (!entry || !isMap(node) || node !== written || node.anchor || node.tag) return undefined;
  const start = afterColon(text, entry);
  const literal = splice(text, start, start, " |");
  const inner = new YamlDocument(text.slice(start, node.range[1]));
  return inner.value === undefined ? undefined : literal;
}

/** What follows an entry's colon, with its comments, shifted to stand under a key at `column`. */
export function valueTextAt(text: string, entry: Entry, column: number): string {
  const shift = column - columnOf(text, entry.key.range[0]);
  const written = text.slice(afterColon(text, entry), lineEnd(text, endOfEntry(text, entry)));
  return written.replace(
    /\n( *)(?=[^\n])/g,
    (_line, indent: string) => `\n${" ".repeat(Math.max(indent.length + shift, 0))}`,
  );
}
