import { parsePatch } from "diff";
import { getOrCreate } from "../data/collections.js";

export interface ChangedFile {
  filename: string;
  previous_filename?: string;
  status: string;
  patch?: string;
}

/** The head's side of a hunk. */
interface Hunk {
  start: number;
  lines: string[];
  /** Lines that were added, or that stand beside a deletion. */
  changed: Set<number>;
  /** Lines that come right after deleted ones. */
  afterDeletion: Set<number>;
}

export interface LineRange {
  file: string;
  line: number;
  endLine: number;
}

function hunksOf(patch: string): Hunk[] {
  try {
    return parsePatch(`${patch}\n`)
      .flatMap(({ hunks }) => hunks)
      .map(({ newStart, lines }) => {
        const hunk: Hunk = { start: newStart, lines: [], changed: new Set(), afterDeletion: new Set() };
        const rows = lines.filter((row) => !row.startsWith("\\"));
        for (const [index, row] of rows.entries()) {
          const next = newStart + hunk.lines.length;
          if (row.startsWith("+")) hunk.changed.add(next);
          if (row.startsWith("-")) hunk.afterDeletion.add(next);
          if (!row.startsWith("-")) hunk.lines.push(row.slice(1).replace(/\r$/, ""));
          else if (!/^[-+]/.test(rows[index + 1] ?? "")) hunk.changed.add(next - 1).add(next);
        }
        return hunk;
      });
  } catch {
    // A patch that GitHub cut short anchors nothing, like one that it left out.
    return [];
  }
}

/** Which lines of a pull request's diff can take a comment. */
export class Diff {
  private readonly patches: Map<string, string | undefined>;
  private readonly hunks = new Map<string, Hunk[]>();

  constructor(files: readonly ChangedFile[]) {
    this.patches = new Map(files.map(({ filename, patch }) => [filename, patch]));
  }

  /** The lines' text, if they all lie in one hunk. */
  linesIn({ file, line, endLine }: LineRange): string[] | undefined {
    const hunk = this.hunksIn(file).find(({ start, lines }) => line >= start && endLine < start + lines.length);
    return hunk?.lines.slice(line - hunk.start, endLine - hunk.start + 1);
  }

  isChanged({ file, line }: { file: string; line: number }): boolean {
    return (
      this.linesIn({ file, line, endLine: line }) !== undefined &&
      this.hunksIn(file).some(({ changed }) => changed.has(line))
    );
  }

  /** GitHub shows a suggestion on such lines, but rejects to commit it. */
  spansDeletion({ file, line, endLine }: LineRange): boolean {
    return this.hunksIn(file).some(({ afterDeletion }) =>
      [...afterDeletion].some((after) => after > line && after <= endLine),
    );
  }

  private hunksIn(file: string): Hunk[] {
    return getOrCreate(this.hunks, file, () => hunksOf(this.patches.get(file) ?? ""));
  }
}
