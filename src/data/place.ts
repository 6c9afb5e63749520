/** Lines and columns count from 1. `endColumn` is the column after the last character. */
export interface Span {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Place extends Span {
  file: string;
}

export interface RelatedPlace extends Place {
  message: string;
}

/** Whole lines, replaced. */
export interface LineEdit {
  file: string;
  line: number;
  endLine: number;
  lines: string[];
}

export function startOf(file: string): Place {
  return { file, line: 1, column: 1, endLine: 1, endColumn: 1 };
}

export function placeOnly({ file, line, column, endLine, endColumn }: Place): Place {
  return { file, line, column, endLine, endColumn };
}

export function overlap(a: Omit<LineEdit, "lines">, b: Omit<LineEdit, "lines">): boolean {
  return a.file === b.file && a.line <= b.endLine && b.line <= a.endLine;
}

/** Whether its lines end in CR alone. In any other text a CR ends no line, as in Git. */
export const hasCrLineEnds = (text: string): boolean => /\r[^\r\n]/.test(text) && !text.trimEnd().includes("\n");

/** Without their endings. */
export const linesOfText = (text: string): string[] => text.split(hasCrLineEnds(text) ? /\r\n?|\n/ : /\r?\n/);

/** Applies edits that don't overlap. Every other line keeps its own line ending. */
export function applyLineEdits(text: string, edits: readonly Omit<LineEdit, "file">[]): string {
  if (hasCrLineEnds(text)) return applyLineEdits(text.replace(/\r\n?/g, "\n"), edits).replaceAll("\n", "\r");
  const rows = text.split(/(?<=\n)/);
  for (const { line, endLine, lines } of [...edits].sort((a, b) => b.line - a.line)) {
    const lastEnding = /\r?\n$/.exec(rows[endLine - 1] ?? "")?.[0] ?? "";
    const ending = lastEnding || (text.includes("\r\n") ? "\r\n" : "\n");
    rows.splice(line - 1, endLine - line + 1, lines.length > 0 ? lines.join(ending) + lastEnding : "");
  }
  // A line that an edit was made from may have been decoded without the file's byte order mark.
  return rows.join("").replace(/^(?!\ufeff)/, text.startsWith("\ufeff") ? "\ufeff" : "");
}
