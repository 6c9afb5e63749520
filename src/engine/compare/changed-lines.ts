// Where a change to another file brings a finding about, so that the comment can stand on that line.
import { type ChangeObject, diffLines } from "diff";
import { getOrCreate } from "../../data/collections.js";
import { linesOfText, type Place, placeOnly, type RelatedPlace, startOf } from "../../data/place.js";
import { Tree } from "../../repo/tree.js";
import type { LocatedDiagnostic } from "../run/diagnostic.js";

const MAX_EDITED_LINES = 5000;

/** The runs of added, removed and kept lines. None where the texts differ too much to compare. */
export const lineRuns = (before: string, after: string): ChangeObject<string>[] =>
  diffLines(before, after, { maxEditLength: MAX_EDITED_LINES }) ?? [];

export class ChangedLines {
  private readonly lines = new Map<string, Promise<number[]>>();

  constructor(
    private readonly base: Tree,
    private readonly head: Tree,
  ) {}

  /** The head's lines that are new, or that follow a deletion. */
  private of(file: string): Promise<number[]> {
    return getOrCreate(this.lines, file, async () => {
      if (!this.head.has(file) || this.head.snapshot.files.get(file) === this.base.snapshot.files.get(file)) return [];
      const [before = "", after = ""] = await Promise.all([this.base.text(file), this.head.text(file)]);
      const last = linesOfText(after.trimEnd()).length;
      const changed: number[] = [];
      let line = 1;
      for (const { added, removed, count } of lineRuns(before, after)) {
        for (let offset = 0; offset < (added ? count : Number(removed)); offset++)
          changed.push(Math.min(last, line + offset));
        if (!removed) line += count;
      }
      return changed;
    });
  }

  private async nearest(file: string, line: number): Promise<Place | undefined> {
    const [found] = (await this.of(file)).toSorted((a, b) => Math.abs(a - line) - Math.abs(b - line));
    return found === undefined ? undefined : { ...startOf(file), line: found, endLine: found };
  }

  /**
   * Undefined where the finding's own line changed, or nothing that it rests on did.
   * @param isEdited The resource changed too, so only a change of the very line that the finding cites counts.
   */
  async causeOf({ place, witnesses = [] }: LocatedDiagnostic, isEdited: boolean): Promise<RelatedPlace | undefined> {
    if (witnesses.length === 0 || (await this.of(place.file)).includes(place.line)) return undefined;
    const found: (RelatedPlace & { distance: number })[] = [];
    for (const { title, inputs, place: own } of witnesses) {
      const others = isEdited ? [] : inputs.filter((file) => file !== own.file);
      for (const file of [own.file, ...others]) {
        const near = await this.nearest(file, file === own.file ? own.line : 1);
        const distance = file === own.file ? Math.abs((near?.line ?? 0) - own.line) : Infinity;
        if (near && (!isEdited || distance === 0)) found.push({ ...near, message: `Changing ${title}`, distance });
      }
    }
    const [best] = found.sort((a, b) => Math.sign(a.distance - b.distance) || 0);
    return best && { ...placeOnly(best), message: best.message };
  }
}
