import { getOrCreate } from "../../data/collections.js";
import { nearest } from "../../data/nearest.js";
import { linesOfText, type Place } from "../../data/place.js";
import type { AddedIgnore } from "../../data/result.js";
import { code } from "../../data/words.js";
import { ownersPolicyTest } from "../../model/policy.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import { perTree, type Tree } from "../../repo/tree.js";
import type { RuleSet } from "../../rules/rule-set.js";
import { isCandidate } from "../../sources/index.js";
import { isInput, type Target } from "../../sources/source.js";
import { pairUp } from "../compare/pairing.js";
import type { Sides } from "../compare/sides.js";

export interface InlineIgnore {
  place: Place;
  rule: string;
  reason: string;
  /** The lines of the field that it stands on or above, and of what is under that. */
  from: number;
  to: number;
  /** The key on the first of those lines. */
  field: string;
}

const MARKER = "ray-review-ignore";
/** Each costs a search of all rule ids for the one that was meant. */
const MAX_DIAGNOSTICS_A_FILE = 100;
const COMMENT = /(?<=^|\s)#[ \t]*ray-review-ignore(?![\w-])[ \t]*([^:]*)(?::(.*))?/;

const isContent = (row: string): boolean => !/^\s*(?:#|$)/.test(row);
const indentOf = (row: string): number => row.search(/\S/);

function lastRowUnder(rows: readonly string[], first: number): number {
  const opening = rows[first] ?? "";
  const indent = indentOf(opening);
  const isItem = (row: string): boolean => /^\s*-(?:\s|$)/.test(row);
  let last = first;
  for (let index = first + 1; index < rows.length; index++) {
    const row = rows[index] ?? "";
    if (!isContent(row)) continue;
    // A list may stand at the same indentation as its key.
    if (indentOf(row) < indent || (indentOf(row) === indent && (isItem(opening) || !isItem(row)))) break;
    last = index;
  }
  return last;
}

export function parseIgnores(file: string, text: string): InlineIgnore[] {
  if (!text.includes(MARKER)) return [];
  const rows = linesOfText(text);
  const ignores: InlineIgnore[] = [];
  const ends = new Map<number, number>();
  let target = rows.length;
  for (let index = rows.length - 1; index >= 0; index--) {
    const row = rows[index] ?? "";
    if (isContent(row)) target = index;
    const match = row.includes(MARKER) ? COMMENT.exec(row) : null;
    if (!match) continue;
    const [, rules = "", reason = ""] = match;
    const place = { file, line: index + 1, column: match.index + 1, endLine: index + 1, endColumn: row.length + 1 };
    const field = (rows[target] ?? "").split(":", 1).join().trim();
    const to = getOrCreate(ends, target, () => lastRowUnder(rows, target)) + 1;
    for (const rule of new Set(rules.split(",").reverse()))
      ignores.push({ place, rule: rule.trim(), reason: reason.trim(), from: target + 1, to, field });
  }
  return ignores.reverse();
}

const isValid = ({ rule, reason }: InlineIgnore, rules: RuleSet): boolean =>
  rules.get(rule) !== undefined && reason !== "";

function diagnosticsIn(ignores: readonly InlineIgnore[], rules: RuleSet): SourceDiagnostic[] {
  const mayBeOwners = ownersPolicyTest(rules.ids);
  return ignores
    .filter((ignore) => !isValid(ignore, rules) && !(ignore.reason && mayBeOwners(ignore.rule)))
    .slice(0, MAX_DIAGNOSTICS_A_FILE)
    .map((ignore) => diagnosticOf(ignore, rules));
}

function diagnosticOf({ place, rule }: InlineIgnore, rules: RuleSet): SourceDiagnostic {
  const diagnostic = { rule: "source/invalid-ignore", place, subject: rule } as const;
  if (!rules.get(rule)) {
    const meant = nearest(rule, rules.ids);
    const advice = meant ? `Did you mean ${code(meant)}?` : `Write ${code(`# ${MARKER} RULE: reason`)}.`;
    return { ...diagnostic, message: `${code(rule)} is not a rule id, so this comment has no effect. ${advice}` };
  }
  return {
    ...diagnostic,
    message: `This comment has no effect, because a reason is required. Write ${code(`# ${MARKER} ${rule}: why`)}.`,
  };
}

const parsedIn = perTree(() => new Map<string, Promise<InlineIgnore[]>>());

function ignoresIn(tree: Tree, file: string): Promise<InlineIgnore[]> {
  return getOrCreate(parsedIn(tree), file, async () => parseIgnores(file, (await tree.text(file)) ?? ""));
}

function linesSilenced(ignores: readonly InlineIgnore[], rule: string): Set<number> {
  const lines = new Set<number>();
  let last = 0;
  for (const { from, to } of ignores.filter((ignore) => ignore.rule === rule && ignore.reason !== "")) {
    for (let line = Math.max(from, last + 1); line <= to; line++) lines.add(line);
    last = Math.max(last, to);
  }
  return lines;
}

const silenced = new WeakMap<InlineIgnore[], Map<string, Set<number>>>();

export async function isSilenced(tree: Tree, rule: string, places: readonly Place[]): Promise<boolean> {
  for (const { file, line } of places) {
    const ignores = await ignoresIn(tree, file);
    const byRule = getOrCreate(silenced, ignores, () => new Map<string, Set<number>>());
    if (getOrCreate(byRule, rule, () => linesSilenced(ignores, rule)).has(line)) return true;
  }
  return false;
}

interface IgnoreReview {
  added: AddedIgnore[];
  diagnostics: SourceDiagnostic[];
  earlierDiagnostics: SourceDiagnostic[];
}

/** Looks at the inline ignores themselves: which are malformed, and which the change adds. */
export async function reviewIgnores(
  { head, base, tip, rules }: Sides,
  targets: readonly Target[],
  changed: ReadonlySet<string>,
  renames?: ReadonlyMap<string, string>,
): Promise<IgnoreReview> {
  const inputs = [...new Set(targets.flatMap((target) => target.inputs))];
  const folders = inputs.filter((input) => !head.tree.has(input));
  const files = [...new Set([...inputs, ...[...changed].filter((path) => isInput(folders, path))])].filter(
    (path) => isCandidate(path) && head.tree.has(path) && tip.settings.enforcementFor(path).inlineIgnores,
  );
  await head.tree.read(files);

  const review: IgnoreReview = { added: [], diagnostics: [], earlierDiagnostics: [] };
  for (const file of files) {
    const ignores = await ignoresIn(head.tree, file);
    if (ignores.length === 0) continue;
    const earlier = base ? await ignoresIn(base.tree, renames?.get(file) ?? file) : [];
    // One that is moved up to cover more counts as added.
    const kept = pairUp(earlier, ignores, [({ rule, reason, field }) => [rule, reason, field]]);
    const added = base ? ignores.filter((ignore) => !kept.has(ignore) && isValid(ignore, rules)) : [];
    for (const { place, rule, reason } of added) review.added.push({ file, line: place.line, rule, reason });
    for (const diagnostic of diagnosticsIn(ignores, rules)) review.diagnostics.push(diagnostic);
    for (const diagnostic of diagnosticsIn(earlier, rules)) review.earlierDiagnostics.push(diagnostic);
  }
  return review;
}
