// Each fix is verified alone, but a reviewer may commit any of a file's suggestions in one batch.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../data/collections.js";
import { applyLineEdits, type LineEdit, overlap } from "../../data/place.js";
import type { Finding } from "../../data/result.js";
import { leavesOf } from "../../data/value.js";
import type { Tree } from "../../repo/tree.js";
import { splitDocuments } from "../../yaml/document.js";

/** Past this much reading, the remaining fixes of a file wait for the next review. */
const MAX_BYTES_READ = 4 * 1024 * 1024;

/** Broken documents, keys that are given twice, and blocks that are left empty. */
function faultsIn(text: string): number[] {
  const documents = splitDocuments(text);
  return [
    documents.filter(({ error }) => error).length,
    documents.flatMap(({ duplicates }) => duplicates).length,
    documents.flatMap(({ value }) => leavesOf(value ?? {})).filter(({ leaf }) => leaf === null).length,
  ];
}

function dropInFile(text: string, findings: readonly Finding[], file: string): void {
  const taken: LineEdit[] = [];
  let [faults, bytesLeft] = [faultsIn(text), MAX_BYTES_READ];
  for (const finding of findings) {
    const edits = (finding.jointFix ?? finding.fix)?.edits.filter((edit) => edit.file === file) ?? [];
    const fresh = edits.filter((edit) => !taken.some((other) => isDeepStrictEqual(edit, other)));
    // Fixes of the same lines share a comment, which proposes one of them.
    if (fresh.length === 0 || fresh.some((edit) => taken.some((other) => overlap(edit, other)))) continue;
    bytesLeft -= text.length;
    const together = bytesLeft < 0 ? undefined : faultsIn(applyLineEdits(text, [...taken, ...fresh]));
    if (together && (taken.length === 0 || together.every((count, kind) => count <= (faults[kind] ?? 0)))) {
      taken.push(...fresh);
      faults = together;
    } else {
      delete finding.fix;
      delete finding.jointFix;
    }
  }
}

/** Takes away each fix that would spoil its file together with those before it. */
export async function dropClashingFixes(findings: readonly Finding[], tree: Tree): Promise<void> {
  const fixable = findings.filter(({ fix, introduced }) => fix && introduced);
  for (const [file = "", own] of groupBy(fixable, ({ fix }) => fix?.edits[0]?.file))
    if (own.length > 1) dropInFile((await tree.text(file)) ?? "", own, file);
}
