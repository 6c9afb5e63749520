import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../data/collections.js";
import { type LineEdit, overlap } from "../data/place.js";
import type { Finding } from "../data/result.js";
import { containsSecret } from "../data/secrets.js";
import type { Proposal } from "../report/comment.js";
import { worstFirst } from "../report/phrases.js";
import type { Diff, LineRange } from "./diff.js";

/** Findings that share a comment, and the lines that it stands on. */
export interface Anchored extends LineRange {
  findings: Finding[];
  proposal?: Proposal;
}

const MAX_SUGGESTED_LINES = 60;
const MAX_SUGGESTED_BYTES = 20_000;

const lineOf = ({ file, line }: { file: string; line: number }): LineRange => ({ file, line, endLine: line });

function spanning(ranges: readonly [LineRange, ...LineRange[]]): LineRange {
  return {
    file: ranges[0].file,
    line: Math.min(...ranges.map(({ line }) => line)),
    endLine: Math.max(...ranges.map(({ endLine }) => endLine)),
  };
}

/** The lines that a suggestion for the finding would replace, all in one hunk. They take in its own line if they can. */
function suggestionRange(finding: Finding, diff: Diff): LineRange | undefined {
  const { fix, file } = finding;
  if (!fix?.edits.every((edit) => edit.file === file)) return undefined;
  const [first = lineOf(finding), ...rest] = fix.edits;
  const ranges = [spanning([lineOf(finding), ...fix.edits]), spanning([first, ...rest])].filter(
    (range) => range.endLine - range.line < MAX_SUGGESTED_LINES && diff.linesIn(range),
  );
  return ranges.find((range) => !diff.spansDeletion(range)) ?? ranges[0];
}

function rangeOf(finding: Finding, diff: Diff): LineRange | undefined {
  if (finding.cause && diff.linesIn(lineOf(finding.cause))) return lineOf(finding.cause);
  if (diff.linesIn(lineOf(finding))) return suggestionRange(finding, diff) ?? lineOf(finding);
  const causing = finding.related.find((place) => diff.isChanged(place));
  return causing && lineOf(causing);
}

/** The edits of as many of the findings as can be applied together. */
function editsOf(
  findings: readonly Finding[],
  fits: (edit: LineEdit) => boolean,
): { edits: LineEdit[]; fixes: Finding[] } {
  const [edits, fixes]: [LineEdit[], Finding[]] = [[], []];
  for (const finding of findings) {
    const own = [finding.jointFix, finding.fix].find((fix) => fix?.edits.every(fits))?.edits;
    const fresh = own?.filter((edit) => !edits.some((taken) => isDeepStrictEqual(taken, edit)));
    if (!fresh || fresh.some((edit) => edits.some((taken) => overlap(taken, edit)))) continue;
    edits.push(...fresh);
    fixes.push(finding);
  }
  return { edits, fixes };
}

function isShowable(lines: readonly string[], fixes: readonly Finding[]): boolean {
  const isTooLong = lines.length > MAX_SUGGESTED_LINES * 2 || Buffer.byteLength(lines.join("\n")) > MAX_SUGGESTED_BYTES;
  // Bytes that are not UTF-8 would be committed as the replacement character.
  const isGarbled = lines.some((line) => /[\r\ufffd]/.test(line));
  return !isTooLong && !isGarbled && !fixes.some(({ field }) => containsSecret(lines, field));
}

/** A fix as lines to read, for where it cannot be a suggestion. */
export function listingOf(findings: readonly Finding[]): Proposal | undefined {
  const finding = findings.find(({ fix }) => fix?.edits.length === 1);
  const lines = finding?.fix?.edits[0]?.lines ?? [];
  return finding && lines.length > 0 && isShowable(lines, [finding])
    ? { form: "listing", lines, fixes: [finding] }
    : undefined;
}

/** What to propose for findings in a comment on `range`. */
export function proposalFor(findings: readonly Finding[], range: LineRange, diff: Diff): Proposal | undefined {
  const { edits, fixes } = editsOf(
    findings,
    (edit) => edit.file === range.file && edit.line >= range.line && edit.endLine <= range.endLine,
  );
  const lines = diff.linesIn(range);
  // To GitHub a file with CR line ends is one line, all of which a suggestion would replace.
  if (!lines || fixes.length === 0 || lines.some((line) => line.includes("\r"))) return listingOf(findings);
  for (const edit of edits.sort((a, b) => b.line - a.line))
    lines.splice(edit.line - range.line, edit.endLine - edit.line + 1, ...edit.lines);
  const above =
    diff
      .linesIn({ ...range, line: range.line - 1, endLine: range.line - 1 })
      ?.filter((line) => /\bname\b/.test(line)) ?? [];
  const form = diff.spansDeletion(range) ? "preview" : "suggestion";
  return isShowable([...above, ...lines], fixes) ? { form, lines, fixes } : undefined;
}

/** Places findings in the diff, errors first. Those whose lines overlap share a comment, as a batch takes one suggestion a line. */
export function anchor(findings: readonly Finding[], diff: Diff): { anchored: Anchored[]; outside: Finding[] } {
  const placed = findings.map((finding) => ({ finding, range: rangeOf(finding, diff) }));
  const inside = placed.flatMap(({ finding, range }) => (range ? [{ ...range, findings: [finding] }] : []));
  const merged: Anchored[] = [];
  for (const inFile of groupBy(
    inside,
    ({ file, findings: [first] }) => `${String(Boolean(first?.cause))} ${file}`,
  ).values()) {
    let last: Anchored | undefined;
    for (const next of inFile.sort((a, b) => a.line - b.line)) {
      if (!last || !overlap(last, next)) merged.push((last = next));
      else {
        last.endLine = Math.max(last.endLine, next.endLine);
        last.findings.push(...next.findings);
      }
    }
  }
  const anchored = merged.map((comment) => {
    const own = worstFirst(comment.findings);
    return {
      ...comment,
      findings: own,
      severity: own[0]?.severity ?? "warning",
      proposal: proposalFor(own, comment, diff),
    };
  });
  return {
    anchored: worstFirst(anchored),
    outside: worstFirst(placed.filter(({ range }) => !range).map(({ finding }) => finding)),
  };
}
