// Carries an edit of rendered output over to the template lines that printed it.
import type { LineEdit, Place } from "../../data/place.js";
import type { TemplateLine } from "./template-lines.js";

const indentOf = (text: string): number => text.length - text.trimStart().length;

/** A line whose whole value is one action: `key: {{ … }}`, perhaps in quotes. */
const ACTION_AS_VALUE = /^(\s*(?:- +)*(?:[\w./"-]+: +)?)(["']?)\{\{(-? *)([^{}]*?[^{}\s-])( *-?)\}\}\2(\s*(?:#.*)?)$/;

export function hasActionAsValue({ text }: TemplateLine): boolean {
  return text.length < 1000 && /^[\s-]*[\w./"-]+: |^\s*- /.test(text) && ACTION_AS_VALUE.test(text);
}

const replaced = ({ file, line }: Place, text: string): LineEdit[] => [{ file, line, endLine: line, lines: [text] }];

/** Makes the line print its value as a string, or as the number or boolean that it is. */
export function withQuoting(line: TemplateLine, isQuoted: boolean): LineEdit[] | undefined {
  const [, before, , open, pipeline = "", close, after] =
    (hasActionAsValue(line) && ACTION_AS_VALUE.exec(line.text)) || [];
  if (before === undefined) return undefined;
  const bare = pipeline.replace(/ *\| *s?quote$/, "").replace(/^s?quote +/, "");
  return replaced(line.place, `${before}{{${open}${bare}${isQuoted ? " | quote" : ""}${close}}}${after}`);
}

/** Changes a value that an action has a part in, where the change falls in a literal: `{{ .gb }}GiB`, `default "8GiB"`. */
export function withLiteralChanged({ text, place }: TemplateLine, from: string, to: string): LineEdit[] | undefined {
  if (/["\\\n]|\{\{/.test(to)) return undefined;
  const around = text.split(`"${from}"`);
  if (around.length === 2) return replaced(place, around.join(`"${to}"`));
  const tail = literalEnding(text);
  const printed = from.slice(0, -tail.length);
  if (tail === "" || !from.endsWith(tail) || !to.startsWith(printed)) return undefined;
  const start = text.lastIndexOf("}}") + 2;
  return replaced(place, text.slice(0, start) + to.slice(printed.length) + text.slice(start + tail.length));
}

/** What a line writes straight after its last action. */
export function literalEnding(text: string): string {
  return text.includes("}}") ? (/^[^\s"']*/.exec(text.slice(text.lastIndexOf("}}") + 2))?.[0] ?? "") : "";
}

/**
 * @param printed The lines of output that the edit replaces.
 * @param sources The template line behind each of them.
 */
export function editInTemplate(
  printed: readonly string[],
  sources: readonly TemplateLine[],
  lines: readonly string[],
): LineEdit | undefined {
  const [[first], [firstPrinted = ""]] = [sources, printed];
  if (!first) return undefined;
  const { file, line } = first.place;
  if (sources.some(({ place }, index) => place.file !== file || place.line !== line + index)) return undefined;
  // A named template's lines are indented by whoever includes it.
  const shift = indentOf(firstPrinted) - indentOf(first.text);
  const written = new Map(sources.map(({ text }, index) => [printed[index], text]));
  const isLiteral = sources.every(({ text }, index) => text.trim() === printed[index]?.trim());
  const keyOf = (text: string): string | undefined => /^\s*(?:- +)*[\w./-]+:/.exec(text)?.[0];
  const hasOwnKeys = sources.every(
    ({ text }, index) =>
      text.trim() === printed[index]?.trim() ||
      (keyOf(text) !== undefined && keyOf(text)?.trim() === keyOf(printed[index] ?? "")?.trim()),
  );
  if (
    shift < 0 ||
    !hasOwnKeys ||
    lines.some((text) => text.includes("{{") || (text.trim() !== "" && indentOf(text) < shift))
  )
    return undefined;

  const edit = (texts: string[]): LineEdit => ({ file, line, endLine: line + sources.length - 1, lines: texts });
  const keepsActions = printed.every(
    (text, index) => sources[index]?.text.trim() === text.trim() || lines.includes(text),
  );
  if (isLiteral || keepsActions || lines.length === 0)
    return edit(lines.map((text) => written.get(text) ?? text.slice(shift)));

  // What is left is a new key for a value that an action prints.
  const [[changed = ""], oldKey = ""] = [lines, keyOf(firstPrinted)];
  const newKey = keyOf(changed) ?? "";
  const isRename =
    printed.length === 1 && lines.length === 1 && changed.slice(newKey.length) === firstPrinted.slice(oldKey.length);
  return isRename ? edit([newKey.slice(shift) + first.text.slice(oldKey.length - shift)]) : undefined;
}
