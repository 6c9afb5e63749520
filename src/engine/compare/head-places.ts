// A merge's findings are shown on the pull request's own files, whose lines the base branch may have shifted.
import type { LineEdit } from "../../data/place.js";
import type { CheckResult, Finding, Fix } from "../../data/result.js";
import { decode, type Snapshot } from "../../repo/snapshot.js";
import { lineRuns } from "./changed-lines.js";

/** For each line of the merge, the head's. A line that only the base branch has is `isOwn: false`, at the nearest above. */
type Lines = { line: number; isOwn: boolean }[];

const FROM_BASE = "This line is on the base branch, and not yet in this one.";

function linesBetween(merged: string, head: string): Lines {
  const lines: Lines = [];
  let line = 0;
  for (const { added, removed, count } of lineRuns(head, merged)) {
    if (removed) line += count;
    else
      for (let index = 0; index < count; index++)
        lines.push({ line: added ? Math.max(1, line) : ++line, isOwn: !added });
  }
  return lines;
}

/** @param paths The head's path for each of the merge's that may differ. */
export async function inHead(
  result: CheckResult,
  merge: Snapshot,
  head: Snapshot,
  paths: ReadonlyMap<string, string>,
): Promise<CheckResult> {
  const pathOf = (file: string): string => paths.get(file) ?? file;
  const { findings, notChecked, addedIgnores, versions } = result;
  const places = [
    ...findings.flatMap((own) => [own, ...own.related, ...(own.cause ? [own.cause] : []), ...(own.fix?.edits ?? [])]),
    ...notChecked,
    ...addedIgnores,
    ...versions.flatMap(({ place }) => place ?? []),
  ];
  const shifted = new Map<string, Lines>();
  for (const file of new Set(places.map((place) => place.file))) {
    const [own, other] = [head.files.get(pathOf(file)), merge.files.get(file)];
    if (own === other || other === undefined) continue;
    const [[after], [before]] = [await merge.read([file]), own === undefined ? [] : await head.read([pathOf(file)])];
    shifted.set(file, own === undefined ? [] : linesBetween(decode(after ?? ""), decode(before ?? "")));
  }

  const lineOf = (file: string, line: number): Lines[number] =>
    shifted.get(file)?.[line - 1] ?? { line, isOwn: !shifted.has(file) };
  const moved = <Item extends { file: string; line: number; endLine?: number }>(item: Item): Item => ({
    ...item,
    file: pathOf(item.file),
    line: lineOf(item.file, item.line).line,
    ...(item.endLine !== undefined && { endLine: lineOf(item.file, item.endLine).line }),
  });
  const isIntact = ({ file, line, endLine }: LineEdit): boolean =>
    Array.from({ length: endLine - line + 1 }, (_, offset) => lineOf(file, line + offset)).every(
      (own, offset) => own.isOwn && own.line === lineOf(file, line).line + offset,
    );
  const movedFix = (fix: Fix | undefined): Fix | undefined =>
    fix?.edits.every(isIntact) ? { ...fix, edits: fix.edits.map(moved) } : undefined;
  const movedFinding = (finding: Finding): Finding => ({
    ...moved(finding),
    message: lineOf(finding.file, finding.line).isOwn ? finding.message : `${finding.message} ${FROM_BASE}`,
    related: finding.related.map(moved),
    cause: finding.cause && moved(finding.cause),
    fix: movedFix(finding.fix),
    jointFix: movedFix(finding.jointFix),
  });
  return {
    ...result,
    findings: findings.map(movedFinding),
    notChecked: notChecked.map(moved),
    addedIgnores: addedIgnores.map(moved),
    versions: versions.map((version) => (version.place ? { ...version, place: moved(version.place) } : version)),
  };
}
